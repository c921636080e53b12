"""Turn one test's case into a proposal, the reasons why there is none, or both."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from bot.core.accuracy.words import describe
from bot.core.ledger.model import Skip
from bot.core.reports.model import Status
from bot.core.runs.choosing import is_for_pull
from bot.features.skips.cases import CaseReader
from bot.features.skips.conditions import as_ledger_platforms
from bot.features.skips.deciding import Action, Decision, TrackedFailure, decide, held_back
from bot.features.skips.green_jobs import GreenJobs
from bot.features.skips.held_back import HeldBack, Why
from bot.features.skips.matching import JobFailure
from bot.features.skips.picks import pick_of
from bot.features.skips.scope import (
    OtherJob,
    conditions_for,
    new_skips,
    obstacle,
    probably_running,
)
from bot.work.machines import applies
from bot.work.proposals.branch import Branch
from bot.work.proposals.model import Proposal, ProposalKind, SeenFailure, StoredSkip

_JOBS_NAMED = 5


@dataclass(slots=True)
class Planner:
    reader: CaseReader
    green: GreenJobs | None = None
    """Read once, and only if a skip is due."""

    async def plan(
        self, test: str, failures: Sequence[JobFailure]
    ) -> tuple[Proposal | None, list[HeldBack]]:
        reader, platforms = self.reader, self.reader.workspace.project.config.platforms
        case = await reader.case(test, failures)
        decision = await asyncio.to_thread(decide, case, platforms, of_pull=is_for_pull(reader.run))
        if decision.action is Action.SKIP:
            return await self._skip(case, decision)
        if decision.action is Action.NOTHING:
            return None, list(decision.held_back)
        seen, target = [self._sighting(test, decision.failures)], reader.branch.name
        pick = await pick_of(reader.workspace, reader.main, case.skips_on_main, target, seen)
        return pick, list(decision.held_back)

    async def _skip(
        self, case: TrackedFailure, decision: Decision
    ) -> tuple[Proposal | None, list[HeldBack]]:
        reader, project = self.reader, self.reader.workspace.project
        platforms, tickets = project.config.platforms, [each.ticket for each in decision.tickets]
        green = self.green = self.green or await GreenJobs.beside(project, reader.run)
        # A job where the test fails in another way must go on showing that.
        unlike = [each.machine for each in case.failures if each not in decision.failures]
        conditions = conditions_for(decision, [*green.machines.values(), *unlike], platforms)
        steps = {step for failure in decision.failures for step in failure.steps}
        others = [
            job
            for job in (
                *await green.reached_by(set(conditions.values()), case.test, steps),
                *(OtherJob(machine, status=Status.FAILED) for machine in unlike),
            )
            if not applies(case.skips_on_branch, job.machine, platforms)
        ]
        held = list(decision.held_back)
        for failure, condition in list(conditions.items()):
            if found := obstacle(failure, condition, decision, others):
                held.append(held_back(case.test, found[0], tickets, [failure], found[1]))
                del conditions[failure]
        if not conditions:
            return None, held
        decision = replace(decision, failures=tuple(conditions))
        where, today = as_ledger_platforms(conditions.values(), platforms), datetime.now(UTC).date()
        wanted = Skip(case.test, tickets[0], "", where)
        if place := await self._skipped_by_hand(reader.commit, wanted):
            why = Why.HAND_SKIP_HAD_NO_EFFECT
            return None, [*held, held_back(case.test, why, tickets, decision.failures, place)]
        base = await self._base(wanted)
        skips = new_skips(case.test, decision, where, base.listed(case.test), platforms, today)
        reached = (job for pair in conditions.items() for job in probably_running(*pair, others))
        unproven = {job.machine.job for job in reached}
        seen = self._sighting(case.test, decision.failures)
        seen = replace(seen, also_reaches=tuple(sorted(unproven))[:_JOBS_NAMED])
        onto = () if base is reader.branch else (reader.branch.name,)
        return Proposal(
            ProposalKind.SKIP, base.name, tuple(map(StoredSkip.of, skips)), (seen,), onto
        ), held

    async def _base(self, skip: Skip) -> Branch:
        """A skip goes to the main branch first, unless that lacks the test or skips it by hand."""
        main, branch = self.reader.main, self.reader.branch
        if branch is main or not await main.compute(main.locate, skip.test):
            return branch
        return branch if await self._skipped_by_hand(main, skip) else main

    async def _skipped_by_hand(self, branch: Branch, skip: Skip) -> str | None:
        platforms = self.reader.workspace.project.config.platforms
        return (await branch.compute(branch.skipped_by_hand, [skip], platforms)).get(skip)

    def _sighting(self, test: str, failures: Sequence[JobFailure]) -> SeenFailure:
        size = failures[0].error.mismatch
        return SeenFailure(
            test,
            self.reader.branch.name,
            self.reader.run.url or "",
            tuple(dict.fromkeys(failure.machine.job for failure in failures))[:_JOBS_NAMED],
            describe(size) if size else None,
            failures[0].test.runner,
            size,
            run=self.reader.run.id,
            is_build=bool(self.reader.run.source),
        )

"""Gather the facts on which a failing test's skip is decided."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from bot.core.accuracy.model import Mismatch
from bot.core.base.plain import one_line
from bot.core.base.pulls import Issue
from bot.core.base.tickets import Ticket, TicketState
from bot.core.config.platforms import terms, with_families
from bot.core.ledger.model import LEDGER_DIR, Skip, split_test
from bot.core.logs.model import FailingTest
from bot.core.runs.choosing import baseline, is_for_pull
from bot.core.runs.model import Run
from bot.edges import tickets
from bot.edges.github import actions, issues, people, pulls
from bot.features.skips.deciding import TrackedFailure
from bot.features.skips.matching import JobFailure, TicketFacts, platforms_in_title
from bot.work.builds.stored import builds_along, find_build
from bot.work.findings.gather.base import MAX_COMMITS
from bot.work.findings.gather.runs import header
from bot.work.findings.tracking import FILED_MARKER, cited_keys, may_mean_file, names
from bot.work.proposals.branch import Branch
from bot.work.proposals.marker import proposal_of
from bot.work.proposals.model import ProposalKind, ticket_branch
from bot.work.proposals.workspace import Workspace

_CITED_KEYS = 3


@dataclass(frozen=True, slots=True)
class CaseReader:
    """A failed run, with its commit and the tips of its branch and of the main branch."""

    workspace: Workspace
    run: Run
    commit: Branch
    branch: Branch
    main: Branch
    issues: Sequence[Issue]

    async def case(self, test: str, failures: Sequence[JobFailure]) -> TrackedFailure:
        naming = await asyncio.to_thread(self._issues_naming, test)
        trusted = [issue for issue in naming if await self._is_trusted(issue)]
        facts = await self._tickets(test, trusted)
        in_run, on_branch, on_main = [
            await each.compute(each.in_force, listed) if (listed := each.listed(test)) else ()
            for each in (self.commit, self.branch, self.main)
        ]
        return TrackedFailure(
            test=test,
            failures=tuple(failures),
            tickets=facts,
            untrusted=tuple(Ticket(number=each.number) for each in naming if each not in trusted),
            skips_in_run=in_run,
            skips_on_branch=on_branch,
            skips_on_main=on_main,
            may_be_fixed=await self._may_be_fixed(test, [each.ticket for each in facts]),
        )

    def _issues_naming(self, test: str) -> list[Issue]:
        path = split_test(test)[0]
        return [
            issue
            for issue in sorted(self.issues, key=lambda issue: issue.number)
            if names(issue, FailingTest(test))
            if path is None or may_mean_file(issue, path, self.branch.tree.paths())
        ]

    async def _is_trusted(self, issue: Issue) -> bool:
        """An issue's author can rewrite it after it was labelled, so the label isn't enough."""
        project = self.workspace.project
        if issue.body.startswith(FILED_MARKER):  # nobody has judged it until a person labels it
            labelled = await issues.labellers(project.repo, issue.number)
            _, login = labelled.get(project.config.tickets.label.lower(), (0, None))
            return login is not None and not login.endswith("[bot]")
        by_app = (issue.author or "").endswith("[bot]")
        return by_app or await people.can_write(project.repo, issue.author)

    async def _tickets(self, test: str, naming: Sequence[Issue]) -> tuple[TicketFacts, ...]:
        """Return the ledger's unfixed tickets, the issues, and the outside keys that they cite."""
        project, listed = self.workspace.project, self.main.listed(test)
        states = await tickets.states(project.repo, (skip.ticket for skip in listed))
        entries = {s.ticket: s for s in listed if states[s.ticket] is not TicketState.FIXED}
        described: dict[Ticket, Issue | None] = {}
        for issue in naming:
            cited = cited_keys(issue, project.config.tickets.links)[:_CITED_KEYS]
            for ticket in (Ticket(number=issue.number), *cited):
                described.setdefault(ticket, issue)
        for ticket in entries:
            if ticket not in described and ticket.number and not ticket.repo:
                found = await issues.find(project.repo, ticket.number)
                described[ticket] = found if found and await self._is_trusted(found) else None
        return tuple(
            [
                await self._facts(test, ticket, entries.get(ticket), described.get(ticket))
                for ticket in dict.fromkeys([*entries, *described])
            ]
        )

    async def _facts(
        self, test: str, ticket: Ticket, entry: Skip | None, issue: Issue | None
    ) -> TicketFacts:
        platforms, title = self.workspace.project.config.platforms, issue.title if issue else ""
        conditions = entry.platforms if entry else ()
        limited_to = (t for each in conditions for t in terms(each, platforms) if t in platforms)
        return TicketFacts(
            ticket,
            reason=entry.reason if entry else one_line(title, 200),
            text=f"{entry.reason if entry else ''}\n{issue.text if issue else ''}",
            sizes=await self._earlier_sizes(test, ticket),
            platforms=with_families(map(str, limited_to), platforms)
            | platforms_in_title(title, platforms),
        )

    async def _earlier_sizes(self, test: str, ticket: Ticket) -> tuple[Mismatch, ...]:
        """Our pull requests for a ticket record how large the failures were that they skip."""
        repo = self.workspace.project.repo
        earlier = [
            proposal_of(pull, repo.name)
            for base in dict.fromkeys([self.main.name, self.branch.name])
            for pull in await pulls.from_branch(
                repo, ticket_branch(ProposalKind.SKIP, ticket, base)
            )
        ]
        seen = (seen for each in earlier if each for seen in each.sightings)
        return tuple(each.size for each in seen if each.test == test and each.size)

    async def _may_be_fixed(self, test: str, its_tickets: Sequence[Ticket]) -> bool:
        sha, project = self.commit.tip, self.workspace.project
        if sha == self.branch.tip or is_for_pull(self.run):
            return False
        if await asyncio.to_thread(self._touched_since, sha, test, its_tickets):
            return True
        if self.run.source:
            return await self._passed_since(sha)
        recent = await actions.recent_runs(
            project.repo, self.run.workflow_id or 0, self.branch.name
        )
        green = (run for run in map(header, recent) if run.conclusion == "success")
        later = baseline(green, project.repo.name)
        if later is None or later.head_sha in (None, sha) or (later.id or 0) < (self.run.id or 0):
            return False
        return await asyncio.to_thread(self.workspace.clone.is_ancestor, sha, later.head_sha or "")

    async def _passed_since(self, sha: str) -> bool:
        """Whether a later commit's build passed the very jobs that failed."""
        project, name = self.workspace.project, self.branch.name
        commits = await actions.recent_commits(project.repo, name, MAX_COMMITS)
        later = list(takewhile(sha.__ne__, commits))
        failed = {job.name for job in self.run.jobs if job.conclusion == "failure"}
        for each in await builds_along(project, self.run, name, later):
            found = await find_build(project, each.id or 0)
            jobs = found.explanation.run.jobs if found else ()
            if failed <= {job.name for job in jobs if job.conclusion == "success"}:
                return True
        return False

    def _touched_since(self, sha: str, test: str, its_tickets: Sequence[Ticket]) -> bool:
        """Whether the test's file changed, or a skip of it was added and removed again."""
        clone, tip = self.workspace.clone, self.branch.tip
        if not clone.is_ancestor(sha, tip) or split_test(test)[0] in clone.changed(sha, tip):
            return True
        files = (f"{LEDGER_DIR}/{ticket.slug}.yml" for ticket in its_tickets)
        added = (clone.introduced(tip, file, test) for file in files)
        return any(commit and not clone.is_ancestor(commit.sha, sha) for commit in added)

"""`/skip`. Everything is checked before the first write, so that a typo files no ticket."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from difflib import get_close_matches

from bot.core.base import markdown as md
from bot.core.base.errors import RefusedError
from bot.core.base.plain import listing, one_line
from bot.core.base.tickets import Ticket
from bot.core.config.platforms import Platforms, checked, terms
from bot.core.edit import editing
from bot.core.ledger.model import Skip
from bot.features.skips.commands.named_tests import NamedTests, only_test_in
from bot.features.skips.commands.request import SkipRequest, results_reply
from bot.features.skips.commands.tickets import NEW, file_ticket, ticket_named, title_of_unfixed
from bot.features.skips.picks import pick_of
from bot.work.commands.frame import Invocation, IssueInvocation, Reply, Who, command
from bot.work.commands.latest import latest
from bot.work.commands.model import SkipWords
from bot.work.commands.read import read_skip
from bot.work.findings.tracking import tests_in
from bot.work.proposals.branch import Branch
from bot.work.proposals.model import (
    MAX_ENTRIES,
    Proposal,
    ProposalKind,
    ProposalState,
    Proposed,
    StoredSkip,
)
from bot.work.proposals.publish import publish
from bot.work.proposals.targets import is_target, objection, spelt_right
from bot.work.proposals.workspace import Workspace, open_workspace
from bot.work.ticket_links import ticket_link


@dataclass(frozen=True, slots=True)
class _Plan:
    """The skips for one branch, under the first ticket."""

    branch: Branch
    skips: list[Skip]
    cautions: list[str]


async def _skip(invocation: Invocation | IssueInvocation) -> Reply:
    call, project = SkipRequest.of(invocation), invocation.project
    async with open_workspace(project) as workspace:
        words = _read(call, await workspace.branches())
        tickets = list(dict.fromkeys(ticket_named(typed, project) for typed in words.tickets))
        titles = [await title_of_unfixed(ticket, project) for ticket in tickets]
        if isinstance(invocation, Invocation):
            failures = NamedTests.of((await latest(invocation))[0], invocation.pull)
        else:
            failures = NamedTests((), tests_in(invocation.issue))
        words = replace(words, reason=words.reason or one_line(next(filter(None, titles), ""), 200))
        branches = await call.branches(workspace)
        typed = (words, tickets[0], call.thread, project.config.platforms)
        plans = await branches[0].compute(_plans, *typed, branches, failures)
        skips = [skip for plan in plans for skip in plan.skips]
        notes = [md.text(caution) for plan in plans for caution in plan.cautions][:10]
        if NEW in tickets:
            seen = [pair for skip in skips for pair in failures.sightings(skip)[:1]]
            filed = tickets[tickets.index(NEW)] = await file_ticket(call, skips, seen)
            notes.insert(0, f"The ticket is {ticket_link(filed, project.config)}.")
        results = []
        for plan in plans:
            proposal = _proposal(call, plan, tickets, words.onto, failures)
            results += await _propose(workspace, plan.branch, proposal)
            if proposal.onto and results[-1].base == proposal.base and results[-1].pull:
                targets = listing([md.code(name) for name in proposal.onto])
                notes.append(f"Once #{results[-1].pull.number} is merged, it goes to {targets}.")
    return results_reply("Not skipped", results, notes)


skip = command(
    "skip",
    "TEST... --ticket T [--on PLATFORM] [--xfail] [--glob] [--onto BRANCH...] [REASON]",
    "Opens the pull request that skips the tests. `--ticket new` files the tracking issue.",
    Who.WRITERS,
    pushes=True,
    on_issue=_skip,
)(_skip)


def _read(call: SkipRequest, branches: Collection[str]) -> SkipWords:
    config = call.project.config
    targets = [name for name in branches if is_target(config, name)]
    words = read_skip(
        call.words,
        lambda word: word in branches or bool(get_close_matches(word, targets, cutoff=0.8)),
    )
    if call.issue:
        tests, own = words.tests or only_test_in(call.issue), f"#{call.thread}"
        words = replace(words, tests=tests, tickets=(own, *words.tickets))
    if not words.tests:
        raise RefusedError("name the tests to skip, as their runner prints them.")
    if not words.tickets:
        raise RefusedError("a skip needs a ticket. Add --ticket #123, or --ticket new to file one.")
    if len(words.tests) * len(words.tickets) > MAX_ENTRIES:
        raise RefusedError(f"one pull request takes {MAX_ENTRIES} skips. --glob may cover more.")
    conditions = (_in_known_case(typed, config.platforms) for typed in words.platforms)
    platforms = checked(conditions, config.platforms)
    onto = spelt_right(words.onto, branches)
    for name in (name for name in onto if name != call.project.main):
        if refused := objection(name, call.project.main, branches, config):
            raise RefusedError(f"--onto {refused.base}: {refused.state}. {refused.detail or ''}")
    return replace(words, platforms=platforms, onto=tuple(onto))


def _in_known_case(condition: str, platforms: Platforms) -> str:
    """Turn `ROCm+Windows` into `rocm+windows`."""
    parts = map(str, terms(condition, platforms))
    return "+".join(spelt_right(parts, platforms))


def _plans(
    words: SkipWords,
    ticket: Ticket,
    thread: int,
    platforms: Platforms,
    branches: Sequence[Branch],
    failures: NamedTests,
) -> list[_Plan]:
    plans, today = {each.name: _Plan(each, [], []) for each in branches}, datetime.now(UTC).date()
    for typed in words.tests:
        branch, located = failures.locate(typed, branches, words.glob)
        skip = Skip(located.test, ticket, "", words.platforms, words.xfail, words.glob, today)
        figures = (seen.mismatch for seen, _ in failures.sightings(skip) if seen.mismatch)
        reason = words.reason or next(figures, f"skipped on request in #{thread}")
        plans[branch.name].skips.append(replace(skip, reason=reason))
        plans[branch.name].cautions.extend(failures.cautions(located, skip))
    for plan in plans.values():  # refuse an impossible edit now, before a ticket is filed
        editing.add(plan.branch.tree, plan.branch.ledger, plan.skips, platforms)
    return [plan for plan in plans.values() if plan.skips]


def _proposal(
    call: SkipRequest,
    plan: _Plan,
    tickets: Sequence[Ticket],
    onto: Sequence[str],
    failures: NamedTests,
) -> Proposal:
    """Whoever asks on a release branch's pull request wants the skip there too."""
    base = [call.base] if call.project.config.is_release(call.base) else []
    return Proposal(
        ProposalKind.SKIP,
        plan.branch.name,
        tuple(
            StoredSkip.of(replace(skip, ticket=ticket)) for skip in plan.skips for ticket in tickets
        ),
        tuple(seen for skip in plan.skips for seen, _ in failures.sightings(skip)),
        tuple(sorted({*onto, *base} - {plan.branch.name})),
        asked_by=call.login,
    )


async def _propose(workspace: Workspace, branch: Branch, proposal: Proposal) -> list[Proposed]:
    """Where the branch has the skip already, no merge is to come, and the picks are due now."""
    results = [await publish(workspace, proposal)]
    if results[0].state is ProposalState.ALREADY_APPLIED:
        skips = [skip for skip in branch.ledger if skip.test in proposal.tests]
        for target in proposal.onto:
            pick = replace(proposal, base=target, onto=())  # a skip by hand has nothing to pick
            if skips:
                pick = await pick_of(workspace, branch, skips, target, proposal.sightings)
            results.append(await publish(workspace, replace(pick, asked_by=proposal.asked_by)))
    return results

"""Decide whether a failure is the one that a ticket is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.core.accuracy.identity import ErrorIdentity, identify
from bot.core.accuracy.model import Likeness, Mismatch
from bot.core.accuracy.sizes import compare_sizes
from bot.core.accuracy.tickets import compare_with_ticket
from bot.core.base.tickets import Ticket
from bot.core.config.platforms import Platforms, with_families
from bot.core.ledger.model import Tracking
from bot.core.logs.model import SCRIPT, FailingTest
from bot.features.skips.held_back import Why
from bot.work.findings.failing import RunTests
from bot.work.findings.model import Findings
from bot.work.findings.tracking import TicketIndex
from bot.work.machines import GENERAL, Machine, machine_of, platforms_named

_UNLIKE = {
    Likeness.WORSE: Why.WORSE,
    Likeness.MILDER: Why.MILDER,
    Likeness.DIFFERENT: Why.DIFFERENT,
}
_CODE = re.compile(r"_|\w\.\w|::")


@dataclass(frozen=True, slots=True)
class JobFailure:
    """A test's failure in one job."""

    machine: Machine
    test: FailingTest
    error: ErrorIdentity
    steps: frozenset[str] = frozenset()
    """The names of the job's steps that failed."""


@dataclass(frozen=True, slots=True)
class TicketFacts:
    """What an unfixed ticket says about a test."""

    ticket: Ticket
    reason: str
    """What a new ledger entry would give as its reason."""
    text: str
    sizes: tuple[Mismatch, ...] = ()
    """The failures for which skips were proposed under this ticket before."""
    platforms: frozenset[str] = frozenset()
    """Those that its title names, or its ledger entry is limited to."""


@dataclass(frozen=True, slots=True)
class Match:
    """The tickets that a failure fits, or why it fits none."""

    tickets: tuple[TicketFacts, ...] = ()
    objection: Why | None = None


def match(failure: JobFailure, tickets: Sequence[TicketFacts], platforms: Platforms) -> Match:
    """Find the tickets that describe a failure.

    Figures decide where a ticket has any, so a vague ticket can't overrule a precise one. Without
    figures, a failure fits unless it is a NaN, or on other hardware than the ticket's.
    """
    found = {each: _likeness(failure.error, each) for each in tickets}
    vague = [each for each in tickets if found[each] is Likeness.UNKNOWN]
    if same := [each for each in tickets if found[each] is Likeness.SAME]:
        return Match(tuple(each for each in tickets if each in same or each in vague))
    if why := next((why for kind, why in _UNLIKE.items() if kind in found.values()), None):
        return Match(objection=why)
    if failure.error.mismatch and failure.error.mismatch.nonfinite:
        return Match(objection=Why.UNEXPECTED_NAN)
    named = frozenset(name for each in vague for name in each.platforms)
    if _is_elsewhere(failure.machine, named, platforms):
        return Match(objection=Why.OTHER_PLATFORM)
    return Match(tuple(vague))


def platforms_in_title(title: str, platforms: Platforms) -> frozenset[str]:
    """Read `MI300` and `[ROCm]`, but not the `cuda` of `test_add_cuda` or `torch.cuda`."""
    words = [word.strip(".,:;!?") for word in title.split() if not _CODE.search(word)]
    return platforms_named(words, platforms)


def tracked_failures(
    found: Findings, tracking: Tracking, platforms: Platforms
) -> tuple[int, dict[JobFailure, tuple[Ticket, ...]]]:
    """Count the run's failing tests, and return the failures that have tickets.

    A name that only a project's own script gave is too uncertain to start a skip, and a job that
    is allowed to fail needs none.
    """
    tests, index, tracked = RunTests(found), TicketIndex(tracking), {}
    by_job = {root.job: tests.failing[root.job] for root in found.explanation.blocking_roots}
    for job, failing in by_job.items():
        machine = machine_of(job, found.explanation.run.name, platforms)
        steps = frozenset(step.name for step in job.steps if step.conclusion == "failure")
        for test in failing:
            if test.runner != SCRIPT and (tickets := index.tickets_of(test)):
                tracked[JobFailure(machine, test, identify(test.message), steps)] = tickets
    distinct = {test.id for failing in by_job.values() for test in failing}
    return max([len(distinct), *map(tests.count, by_job)]), tracked


def _likeness(error: ErrorIdentity, ticket: TicketFacts) -> Likeness:
    found = {compare_with_ticket(error, ticket.text)}
    for size in ticket.sizes:
        found.add(compare_sizes(error.mismatch, size) if error.mismatch else Likeness.DIFFERENT)
    return next((each for each in (Likeness.SAME, *_UNLIKE) if each in found), Likeness.UNKNOWN)


def _is_elsewhere(machine: Machine, named: frozenset[str], platforms: Platforms) -> bool:
    """A job that is only known as `rocm` may be on the ticket's MI300. An MI200 isn't."""
    hardware = named - GENERAL
    if not hardware:
        return bool(named and machine.platforms & GENERAL and not named & machine.platforms)
    wider = {platforms[name].family for name in hardware if name in platforms}
    for name in hardware - wider:
        with_wider = with_families([name], platforms)
        if name in machine.hardware or (machine.hardware and machine.hardware <= with_wider):
            return False
    return True

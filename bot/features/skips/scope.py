"""Limit a new skip so that every job that passed the test keeps running it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from bot.core.base.plain import listing
from bot.core.config.platforms import Platforms
from bot.core.ledger.model import Skip, union
from bot.core.reports.model import Status
from bot.features.skips.conditions import Condition, narrowest
from bot.features.skips.deciding import Decision
from bot.features.skips.held_back import Why
from bot.features.skips.matching import JobFailure
from bot.work.machines import GENERAL, Machine, applies

_SHARD = re.compile(r"(?:(?<![\w.])|(?<=shard)|(?<=shard_))\d+(?![\w.])", re.IGNORECASE)
_RUNS_NO_TESTS = re.compile(r"\b(?:lint\w*|docs?|format\w*|typ(?:es|ing)|mypy|ruff)\b", re.I)


@dataclass(frozen=True, slots=True)
class OtherJob:
    """A job on the same commit that must not lose the test, if it runs it."""

    machine: Machine
    steps: frozenset[str] = frozenset()
    """The names of the steps that it passed."""
    status: Status | None = None
    """What it did with the test. None if no log or report lists it."""


def conditions_for(
    decision: Decision, others: Sequence[Machine], platforms: Platforms
) -> dict[JobFailure, Condition]:
    named = {name for ticket in decision.tickets for name in ticket.platforms}
    return {each: narrowest(each.machine, others, named, platforms) for each in decision.failures}


def obstacle(
    failure: JobFailure, condition: Condition, decision: Decision, others: Sequence[OtherJob]
) -> tuple[Why, str] | None:
    """Say why a skip under this condition would hide more than the failure, and name the jobs.

    A job whose results list the test is proof. One that merely passed the same step counts only
    against a skip for a whole operating system: GPU jobs often divide a suite between them.
    """
    reached = [job for job in others if condition.may_hold_on(job.machine)]
    running = [job for job in reached if job.status in (Status.PASSED, Status.FAILED)]
    if not condition.names_hardware:
        running += probably_running(failure, condition, others)
    if running:
        return Why.PASSES_THERE, listing([job.machine.job for job in running], 3)
    about_hardware = any(ticket.platforms - GENERAL for ticket in decision.tickets)
    if not condition.names_hardware and (failure.machine.has_accelerator or about_hardware):
        return Why.UNKNOWN_PLATFORM, ""
    return None


def probably_running(
    failure: JobFailure, condition: Condition, others: Sequence[OtherJob]
) -> list[OtherJob]:
    """Return the jobs under the condition that passed the step that failed, other shards aside."""
    return [
        job
        for job in others
        if job.status is None and condition.may_hold_on(job.machine) and job.steps & failure.steps
        if not _is_other_shard(job.machine, failure.machine)
        if not _RUNS_NO_TESTS.search(job.machine.job)
    ]


def new_skips(
    test: str,
    decision: Decision,
    where: tuple[str, ...],
    listed: Sequence[Skip],
    platforms: Platforms,
    today: date,
) -> list[Skip]:
    """Return one entry for each ticket. One that is `listed` keeps its words, and only grows."""
    skips = []
    for each in decision.tickets:
        old = next((s for s in listed if (s.test, s.ticket) == (test, each.ticket)), None)
        if old is None:
            skips.append(Skip(test, each.ticket, each.reason, where, added=today))
            continue
        # An entry without platforms that the source lacks only tracks the test.
        is_enough = all(applies([old], f.machine, platforms) for f in decision.failures)
        wanted = old.platforms if is_enough else union(old.platforms, where)
        added = old.added or today
        skips.append(Skip(test, old.ticket, old.reason, wanted or where, old.xfail, added=added))
    return skips


def _is_other_shard(a: Machine, b: Machine) -> bool:
    return a.job != b.job and _SHARD.sub("", a.job) == _SHARD.sub("", b.job)

"""Work out what a proposal's own runs did with its tests, on each platform of its skips."""

from collections.abc import Iterator, Mapping, Sequence

from bot.core.config.platforms import Platforms, holds
from bot.core.ledger.model import Skip
from bot.core.logs.model import FailingTest
from bot.core.reports.model import Status
from bot.core.runs.model import Job
from bot.work.findings.model import Results
from bot.work.findings.tracking import lists
from bot.work.machines import Machine, platforms_named
from bot.work.proposals.model import Trial

_WORST_FIRST = (Status.FAILED, Status.ERROR, Status.PASSED, Status.SKIPPED, Status.SUPPRESSED)


def trials(
    skips: Sequence[Skip],
    jobs: Mapping[Job, Machine],
    results: Sequence[Results],
    platforms: Platforms,
) -> Iterator[Trial]:
    """Say what CI did with each test.

    A job that passed proves nothing about a test: only a result that lists it counts.
    """
    for skip in {(skip.test, skip.platforms): skip for skip in skips}.values():
        outcomes = [
            (_machine(source, jobs, platforms), result.status)
            for source in results
            for result in source.tests
            if lists(skip, FailingTest(result.id, path=result.file))
        ]
        heard = {machine for machine, _ in outcomes}
        silent = [
            machine
            for job, machine in jobs.items()
            if job.conclusion not in ("success", "skipped") and machine not in heard
        ]
        for condition in skip.platforms or [None]:
            here = [(m.job, status) for m, status in outcomes if is_on(m, condition, platforms)]
            worst = min((status for _, status in here), key=_WORST_FIRST.index, default=None)
            where = tuple(dict.fromkeys(job for job, status in here if status is worst))
            unsettled = sum(is_on(machine, condition, platforms) for machine in silent)
            yield Trial(skip.test, condition, worst, where, unsettled)


def is_on(machine: Machine, condition: str | None, platforms: Platforms) -> bool:
    """Whether the condition may hold on the machine. None holds everywhere."""
    return condition is None or holds(condition, machine.platforms, platforms) is not False


def _machine(source: Results, jobs: Mapping[Job, Machine], platforms: Platforms) -> Machine:
    """An artifact that can't be tied to a job may still name its platform."""
    known = jobs.get(source.job) if source.job else None
    return known or Machine(source.label, platforms_named([source.label], platforms))

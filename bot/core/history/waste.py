"""The runner time that went into jobs that didn't pass, by cause."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.core.history.model import Attempt
from bot.core.runs.verdicts import Cause

_JOBS = 5


@dataclass(frozen=True, slots=True)
class Loss:
    name: str
    """A cause, or a job."""
    jobs: int
    minutes: int
    victims: int
    victim_minutes: int


@dataclass(frozen=True, slots=True)
class Waste:
    by_cause: tuple[Loss, ...]
    by_job: tuple[Loss, ...]
    """The costliest roots. A job that only forks have run isn't named."""
    has_times: bool


def waste_in(troubles: Sequence[Attempt]) -> Waste:
    """Add up the lost runner minutes by cause.

    A victim's time is charged to its root, and so to the root's cause.
    """
    lost = [each for each in troubles if each.conclusion != "success"]
    roots = {(r.workflow, r.run, r.attempt, r.job): r for r in lost if _cause(r).is_root}
    charged = [(each, _root_of(each, roots)) for each in lost]
    named = {each.job for each in troubles if not each.fork}
    by_job = [(each, root, root.job) for each, root in charged if _cause(root).is_root]
    return Waste(
        _losses([(each, root, _cause(root).value) for each, root in charged]),
        _losses([entry for entry in by_job if entry[2] in named])[:_JOBS],
        any(each.seconds is not None for each in troubles),
    )


def _cause(attempt: Attempt) -> Cause:
    return attempt.cause or (Cause.FAILED if attempt.conclusion == "failure" else Cause.UNKNOWN)


def _root_of(attempt: Attempt, roots: Mapping[Any, Attempt]) -> Attempt:
    follows = attempt.cause in (Cause.FAIL_FAST, Cause.GATE, Cause.DEPENDENCY)
    key = (attempt.workflow, attempt.run, attempt.attempt, attempt.because)
    return roots.get(key, attempt) if follows else attempt


def _losses(charged: Sequence[tuple[Attempt, Attempt, str]]) -> tuple[Loss, ...]:
    """Each entry is an attempt, its root, and the name under which it is counted."""
    jobs: Counter[tuple[str, bool]] = Counter()
    minutes: dict[tuple[str, bool], float] = {}
    for each, root, name in charged:
        key = name, each is not root
        jobs[key] += 1
        minutes[key] = minutes.get(key, 0) + each.minutes

    def part(name: str, of_victims: bool) -> tuple[int, int]:
        return jobs[name, of_victims], round(minutes.get((name, of_victims), 0))

    losses = [Loss(n, *part(n, False), *part(n, True)) for n in dict.fromkeys(n for n, _ in jobs)]
    return tuple(sorted(losses, key=lambda each: (-each.minutes - each.victim_minutes, -each.jobs)))

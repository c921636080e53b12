"""The tests and jobs that fail now and then, ranked by the harm that they do."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from bot.core.history.model import Attempt, Fault
from bot.core.history.sightings import (
    LASTING,
    Past,
    Sighting,
    outside,
    runs_in,
    sightings_of,
    streaks_in,
)

_MASS_FAILURE = 20
"""A job with more failing tests had one cause for all, which makes none of them flaky."""
_SUSPECTS_OF_A_JOB = 15


@dataclass(frozen=True, slots=True)
class Flake:
    test: str | None
    jobs: tuple[str, ...]
    failed_runs: int
    runs: int
    proofs: int
    """How often the same code both failed and passed."""
    minutes: int | None
    """That the failed attempts ran. None if the history doesn't say."""
    example: Attempt
    """The newest attempt that had it, and that no fork ran."""


def flakes_in(pasts: Iterable[Past]) -> list[Flake]:
    """Find the flakes, the most harmful first.

    A flake has passed on the same code, or has come and gone twice on the branch. A fork's results
    add to the harm, but name no flake.
    """
    groups: dict[tuple[str | None, str], list[Sighting]] = defaultdict(list)
    for past in pasts:
        for test, sightings in _flaky_in(past):
            groups[test, "" if test else sightings[0].last.job] += sightings
    found = (_flake(test, sightings) for (test, _), sightings in groups.items())
    return sorted(found, key=lambda each: (-each.failed_runs, -(each.minutes or 0), -each.proofs))


def _flaky_in(past: Past) -> Iterator[tuple[str | None, list[Sighting]]]:
    runs = [run for run in runs_in(past) if not any(map(_is_mass_failure, run))]
    for test in _suspects(runs, past.branch)[:_SUSPECTS_OF_A_JOB]:
        sightings = sightings_of(Fault(test), runs)
        on_branch = [each for each in sightings if past.branch and each.last.branch == past.branch]
        streaks = streaks_in(on_branch)
        brief = [s for s in streaks if s.length < LASTING and s.last is not on_branch[0].last]
        rated = outside(sightings, [streak for streak in streaks if streak.length >= LASTING])
        if not test:  # a whole job that is red in a pull request is likely that change's doing
            rated = [
                each
                for each in rated
                if each.passed_on_same_code or each.last.branch == past.branch
            ]
        seen = [each for each in rated if each.is_seen and not each.last.fork]
        if seen and (len(brief) > 1 or any(each.passed_on_same_code for each in seen)):
            yield test, rated


def _suspects(runs: Sequence[Sequence[Attempt]], branch: str | None) -> list[str | None]:
    """Return the tests that may be flaky, commonest first. One that only ever fails is left out."""
    seen, onsets = Counter[str | None](), Counter[str | None]()
    proved, previous = set[str | None](), set[str | None]()
    for run in (run for run in runs if not run[-1].fork):
        failed = [fault.test for each in run for fault in each.own_faults]
        retried = [test for each in run for test in each.retried]
        seen.update([*failed, *retried])
        proved.update(retried, failed if run[-1].conclusion == "success" else ())
        if run[-1].branch == branch:
            onsets.update(set(failed) - previous)
            previous = set(failed)
    return [test for test, _ in seen.most_common() if test in proved or onsets[test] > 1]


def _is_mass_failure(attempt: Attempt) -> bool:
    return len(attempt.faults) + attempt.more_faults > _MASS_FAILURE


def _flake(test: str | None, sightings: Sequence[Sighting]) -> Flake:
    failures = [each.failure for each in sightings if each.failure]
    own = [each.failure or each.last for each in sightings if each.is_seen and not each.last.fork]
    has_times = any(each.seconds is not None for each in (*failures, *own))
    return Flake(
        test,
        tuple(dict.fromkeys(each.job for each in own)),
        failed_runs=len(failures),
        runs=len(sightings),
        proofs=sum(each.passed_on_same_code for each in sightings),
        minutes=round(sum(each.minutes for each in failures)) if has_times else None,
        example=max(own, key=lambda each: each.time),
    )

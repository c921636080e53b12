"""Where a job's past results have a fault."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from msgspec.structs import replace

from bot.core.accuracy.identity import compare
from bot.core.accuracy.model import Likeness
from bot.core.accuracy.steady import steady
from bot.core.history.model import TIMED_OUT, Attempt, Fault, Streak
from bot.core.reports.names import name_parts, same_ending

BRANCH_RESULTS = 50
OTHER_RESULTS = 200
"""How far back a job's past reaches: on the branch, and everywhere else."""
LASTING = 3
"""So many failures in a row are a breakage, and say nothing about a rate."""
STALE = 7 * 24 * 3600
"""A result that is older says nothing about what is broken now."""
SURELY = (Likeness.SAME,)
POSSIBLY = (Likeness.SAME, Likeness.UNKNOWN)
"""How alike two errors must be to count as one. Only `SURELY` may excuse a failure."""

_parts = lru_cache(maxsize=1 << 14)(name_parts)


@dataclass(frozen=True, slots=True)
class Past:
    """One job's newest results, in any order."""

    branch: str | None
    results: Sequence[Attempt]
    in_shards: Sequence[Attempt] = ()
    """Failures of the job's other shards, between which a test may move."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """What one run says about a fault."""

    last: Attempt
    """The run's newest attempt."""
    failure: Attempt | None
    """Its newest attempt that has the fault."""
    is_retried: bool

    @property
    def lasts(self) -> bool:
        return self.failure is self.last

    @property
    def is_seen(self) -> bool:
        return self.is_retried or self.failure is not None

    @property
    def has_passed(self) -> bool:
        """Whether the run ended without the fault. A green shard may list other shards' faults."""
        return self.last.conclusion == "success" and not self.lasts

    @property
    def passed_on_same_code(self) -> bool:
        """Whether the same code both had the fault and passed, which proves a flake."""
        return self.is_retried or bool(self.failure and self.has_passed)


def runs_in(past: Past) -> list[list[Attempt]]:
    """Group the results by run, newest first. A test's failure in any shard counts as the job's."""
    moved: dict[Hashable, list[Fault]] = defaultdict(list)
    for each in past.in_shards:
        moved[_run(each), each.attempt] += [fault for fault in each.faults if fault.test]
    runs: dict[Hashable, list[Attempt]] = defaultdict(list)
    for each in sorted(past.results, key=_order_in_run):
        if more := moved.get((_run(each), each.attempt)):
            each = replace(each, faults=(*each.faults, *more))
        runs[_run(each)].append(each)
    return sorted(runs.values(), key=lambda run: (run[0].started, run[0].time), reverse=True)


def sightings_of(
    fault: Fault, runs: Iterable[Sequence[Attempt]], alike: Collection[Likeness] = POSSIBLY
) -> list[Sighting]:
    """Say for each run whether it had the fault.

    For a test, a run is left out if it broke before its tests or has too many failures to list.
    """
    found = []
    for run in runs:
        failure = next((each for each in reversed(run) if has(each, fault, alike)), None)
        retried = (test for each in run for test in each.retried) if fault.test else ()
        sighting = Sighting(run[-1], failure, any(_is_test(fault.test, test) for test in retried))
        if sighting.is_seen or not (fault.test and _may_hide_tests(run[-1])):
            found.append(sighting)
    return found


def has(attempt: Attempt, fault: Fault, alike: Collection[Likeness] = POSSIBLY) -> bool:
    own = attempt.faults if fault.test else attempt.own_faults
    return any(
        _is_test(fault.test, each.test) and _compare_faults(fault, each) in alike for each in own
    )


def streaks_in(on_branch: Sequence[Sighting]) -> list[Streak]:
    """Find the runs of consecutive failures, newest first."""
    streaks, end = [], 0
    for lasts, group in groupby(on_branch, lambda each: each.lasts):
        own = [each.last for each in group]
        end += len(own)
        if lasts:
            before = on_branch[end].last if end < len(on_branch) else None
            streaks.append(Streak(own[-1], own[0], len(own), before))
    return streaks


def outside(sightings: Sequence[Sighting], streaks: Sequence[Streak]) -> list[Sighting]:
    """Leave out what ran during one of the streaks, on the branch or anywhere else."""
    return [
        each
        for each in sightings
        if not any(s.first.started <= each.last.started <= s.last.time for s in streaks)
    ]


@lru_cache(maxsize=1 << 12)
def _compare_faults(new: Fault, known: Fault) -> Likeness:
    """Compare two faults of one test or job, as a failure is compared with the base branch's."""
    if not new.test and new.identity and not known.identity:
        return Likeness.DIFFERENT
    if not (known.message or known.identity):  # a history may have only the names
        return Likeness.SAME
    likeness = compare(new.error, known.error)
    if new.test or likeness is not Likeness.SAME:
        return likeness
    places = {steady(each.message or "") for each in (new, known)}  # where a timeout stood
    return likeness if len(places) == 1 and TIMED_OUT not in places else Likeness.UNKNOWN


def order_on_branch(attempt: Attempt) -> tuple[float, tuple[int, bool, float]]:
    return attempt.started, _order_in_run(attempt)


def _order_in_run(attempt: Attempt) -> tuple[int, bool, float]:
    """Return a sort key for a run's attempts.

    Two jobs of one attempt may share a name. The one that passed is no re-run of the other.
    """
    number = (attempt.attempt or 0) if attempt.run else 0
    return number, bool(number) and attempt.conclusion == "failure", attempt.time


def _is_test(a: str | None, b: str | None) -> bool:
    if a == b or a is None or b is None:
        return a == b
    return same_ending(_parts(a), _parts(b))


def _may_hide_tests(attempt: Attempt) -> bool:
    names_none = not any(fault.test for fault in attempt.faults)
    return attempt.conclusion == "failure" and (names_none or attempt.more_faults > 0)


def _run(attempt: Attempt) -> Hashable:
    """Identify an attempt's run. One commit's two runs may test different merges."""
    return attempt.run or (attempt.commit and (attempt.commit, attempt.voter)) or attempt.time

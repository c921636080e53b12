"""Where a job's past results have a fault."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from msgspec.structs import replace

from bot.core.accuracy.model import Likeness
from bot.core.accuracy.sizes import compare_sizes
from bot.core.history.model import Attempt, Fault, Streak
from bot.core.reports.names import name_parts, same_ending

BRANCH_RESULTS = 50
OTHER_RESULTS = 200
"""How far back a job's past reaches: on the branch, and everywhere else."""
LASTING = 3
"""So many failures in a row are a breakage, and say nothing about a rate."""
STALE = 7 * 24 * 3600
"""A result that is older says nothing about what is broken now."""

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
    def is_proof(self) -> bool:
        """The same code both had the fault and passed."""
        return self.is_retried or bool(self.failure and self.last.conclusion == "success")


def runs_in(past: Past) -> list[list[Attempt]]:
    """Group the results by run, newest first. A test's failure in any shard counts as the job's."""
    moved: dict[Hashable, list[Fault]] = defaultdict(list)
    for each in past.in_shards:
        moved[_run(each), each.attempt] += [fault for fault in each.faults if fault.test]
    runs: dict[Hashable, list[Attempt]] = defaultdict(list)
    for each in sorted(past.results, key=lambda each: each.time):
        if more := moved.get((_run(each), each.attempt)):
            each = replace(each, faults=(*each.faults, *more))
        runs[_run(each)].append(each)
    return sorted(runs.values(), key=lambda run: (run[0].started, run[0].time), reverse=True)


def sightings_of(fault: Fault, runs: Iterable[Sequence[Attempt]]) -> list[Sighting]:
    """A run that broke before its tests, or has too many failures to list, says nothing of one."""
    found = []
    for run in runs:
        failure = next((each for each in reversed(run) if has(each, fault)), None)
        retried = (test for each in run for test in each.retried) if fault.test else ()
        sighting = Sighting(run[-1], failure, any(_is_test(fault.test, test) for test in retried))
        if sighting.is_seen or not (fault.test and _may_hide_tests(run[-1])):
            found.append(sighting)
    return found


def has(attempt: Attempt, fault: Fault) -> bool:
    own = attempt.faults if fault.test else attempt.own_faults
    return any(is_same(fault, known) for known in own)


def is_same(new: Fault, known: Fault) -> bool:
    """What only one of the two says can't be compared, except that a mismatch is not a crash."""
    if not _is_test(new.test, known.test):
        return False
    if new.identity and known.identity and new.identity != known.identity:
        return False
    if new.size and known.size:
        return compare_sizes(new.size, known.size) in (Likeness.SAME, Likeness.UNKNOWN)
    return bool(new.test) or not new.identity or bool(known.identity)


def streaks_in(on_branch: Sequence[Sighting]) -> list[Streak]:
    """Newest first, as the sightings are."""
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


def _is_test(a: str | None, b: str | None) -> bool:
    if a == b or a is None or b is None:
        return a == b
    return same_ending(_parts(a), _parts(b))


def _may_hide_tests(attempt: Attempt) -> bool:
    names_none = not any(fault.test for fault in attempt.faults)
    return attempt.conclusion == "failure" and (names_none or attempt.more_faults > 0)


def _run(attempt: Attempt) -> Hashable:
    """A new run of a pull request's commit tests a new merge, so the commit won't do."""
    return attempt.run or (attempt.commit and (attempt.commit, attempt.voter)) or attempt.time

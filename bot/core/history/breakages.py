"""What is broken on a branch now, and since when."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from bot.core.history.model import Attempt, Fault, Streak
from bot.core.history.sightings import Past, has, runs_in, sightings_of, streaks_in

_FAULTS_OF_A_JOB = 50


@dataclass(frozen=True, slots=True)
class Breakage:
    """One error, in the newest result of each job that has it."""

    fault: Fault
    """As the streak's first result had it."""
    tests: tuple[str, ...]
    jobs: tuple[str, ...]
    streak: Streak
    """The longest of its jobs'."""
    pulls: int
    """How many pull requests have had it since it began."""


@dataclass(frozen=True, slots=True)
class _Red:
    fault: Fault
    streak: Streak
    pulls: frozenset[int]


def breakages_in(pasts: Iterable[Past]) -> list[Breakage]:
    """Find what is broken on a branch, the longest lasting first.

    Tests that began to fail together with one error are one breakage.
    """
    groups: dict[Hashable, list[_Red]] = defaultdict(list)
    for past in pasts:
        for red in _red_in(past):
            fault, first = red.fault, red.streak.first
            vague = fault.message if fault.test else first.job
            own = fault.test if fault.size else fault.identity or vague
            groups[first.commit or first.started, own].append(red)
    found = map(_breakage, groups.values())
    return sorted(found, key=lambda each: (each.streak.length < 2, each.streak.first.started))


def red_streak(past: Past) -> Streak | None:
    """Return the job's newest results on the branch that failed, in whatever way."""
    results = [run[-1] for run in _on_branch(past)]
    red = list(takewhile(lambda each: each.conclusion == "failure", results))
    before = next(iter(results[len(red) :]), None)
    return Streak(red[-1], red[0], len(red), before) if red else None


def _on_branch(past: Past) -> list[list[Attempt]]:
    return [run for run in runs_in(past) if run[-1].branch == past.branch]


def _red_in(past: Past) -> Iterable[_Red]:
    runs = _on_branch(past)
    newest = runs[0][-1] if runs else None
    for fault in newest.own_faults[:_FAULTS_OF_A_JOB] if newest and not newest.allowed else ():
        streak = streaks_in(sightings_of(fault, runs))[0]
        if fault == Fault() and streak.before and streak.before.conclusion == "failure":
            streak = replace(streak, before=None)  # nothing shows that it failed in another way
        later = (each for each in past.results if each.time >= streak.first.started)
        pulls = frozenset(each.pull for each in later if each.pull and has(each, fault))
        yield _Red(_as_in(streak.first, fault), streak, pulls)


def _as_in(attempt: Attempt, fault: Fault) -> Fault:
    return next((each for each in attempt.faults if each.test == fault.test), fault)


def _breakage(group: Sequence[_Red]) -> Breakage:
    longest = max(group, key=lambda red: red.streak.length)
    return Breakage(
        longest.fault,
        tuple(dict.fromkeys(red.fault.test for red in (longest, *group) if red.fault.test)),
        tuple(dict.fromkeys(red.streak.last.job for red in (longest, *group))),
        longest.streak,
        len(frozenset().union(*(red.pulls for red in group))),
    )

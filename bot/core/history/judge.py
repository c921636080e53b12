"""Say from a job's past whether a failure is the change's own. docs/history.md has the method."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.core.history.model import Attempt, Fault, Judgement, Share, Standing, Streak
from bot.core.history.sightings import (
    BRANCH_RESULTS,
    LASTING,
    STALE,
    SURELY,
    Past,
    Sighting,
    has,
    outside,
    runs_in,
    sightings_of,
    streaks_in,
)
from bot.core.runs.verdicts import Cause

_HALF_LIVES = (8, 40)
"""In results. The short one notices an outage, and the long one a rare flake."""
_BRANCH_WEIGHT = 0.3
_COMMON_TEST, _COMMON_JOB = 0.05, 0.25
"""A change rarely breaks the very test that fails elsewhere, but may break any job."""
_COMMON_TWICE = 0.35
"""For a fault that the pull request's previous run, or this run's earlier attempt, had too."""
_PASSES_ELSEWHERE = 3
_ORDER = list(Standing)


def judge(failed: Attempt, past: Past) -> dict[Fault, Judgement]:
    """Judge each of an attempt's faults. `past` may hold the attempt itself, and later results."""
    runs = runs_in(past)
    return {fault: _judge_fault(failed, fault, past, runs) for fault in failed.own_faults}


def weakest(judgements: Iterable[Judgement]) -> Judgement:
    """Return the least excusing verdict, since a job is excused only if all its faults are."""
    return min(judgements, key=lambda each: _ORDER.index(each.standing))


def _judge_fault(
    failed: Attempt, fault: Fault, past: Past, runs: Sequence[Sequence[Attempt]]
) -> Judgement:
    """Give one fault its verdict.

    Failures that can't be compared with this one neither excuse it nor let it be called new.
    """
    if failed.cause is Cause.INFRASTRUCTURE and not fault.test:
        return Judgement(Standing.INFRASTRUCTURE)
    is_on_branch = failed.branch is not None and failed.branch == past.branch
    decide = _on_branch if is_on_branch else _on_pull
    sure = decide(failed, fault, sightings_of(fault, runs, SURELY), past)
    if sure.is_excused:
        return sure
    vague = decide(failed, fault, sightings_of(fault, runs), past)
    if (vague.on_branch, vague.on_pulls) == (sure.on_branch, sure.on_pulls):
        return sure
    standing = Standing.UNKNOWN if vague.is_excused else vague.standing
    return replace(vague, standing=standing, is_vague=True)


def _on_branch(
    failed: Attempt, fault: Fault, sightings: Sequence[Sighting], past: Past
) -> Judgement:
    """Judge a failure on a branch. The first one may be a regression, so it isn't excused."""
    branch = past.branch
    earlier = [
        each
        for each in sightings
        if each.last.branch == branch and each.last.started <= failed.started
        if not _is_same_run(each.last, failed)
    ][:BRANCH_RESULTS]
    counts = _counts(branch, earlier, ())
    streak = _current_streak(earlier, failed)
    if streak and streak.first.commit != failed.commit:
        return replace(counts, standing=Standing.BROKEN, streak=streak)
    is_new = not counts.on_branch.failed and _passes(earlier)
    return replace(counts, standing=Standing.NEW if is_new else Standing.UNKNOWN)


def _on_pull(failed: Attempt, fault: Fault, sightings: Sequence[Sighting], past: Past) -> Judgement:
    branch = past.branch
    on_branch = [each for each in sightings if branch and each.last.branch == branch]
    on_branch = on_branch[:BRANCH_RESULTS]
    votes = _votes(failed, sightings, branch)
    # A change that was reverted and comes back isn't excused by the breakage that it caused.
    over = [
        streak
        for streak in streaks_in(on_branch)
        if streak.length >= LASTING and streak.last is not on_branch[0].last
    ]
    rated = [outside(group, over) for group in (on_branch, votes)]
    counts = _counts(branch, on_branch, votes)
    is_fixed = bool(fault.test or fault.identity) and _is_fixed_since(failed, on_branch)
    counts = replace(counts, repeats=_repeats(failed, sightings), is_fixed_since=is_fixed)
    chance = max(_chance(rated[0], rated[1], half_life) for half_life in _HALF_LIVES)
    enough = _COMMON_TEST if fault.test else _COMMON_JOB
    seen = [each for group in rated for each in group if each.is_seen]
    is_credible = len(seen) > 1 or any(fault.test and not each.last.fork for each in seen)
    is_second = counts.repeats or _failed_before(failed, fault, past)
    is_common = is_credible and chance >= (_COMMON_TWICE if is_second else enough)
    counts = replace(counts, is_common=is_common)
    if streak := _reaching_streak(failed, fault, on_branch, is_common):
        comes_and_goes = counts.proofs or sum(each.is_seen for each in rated[0]) >= LASTING
        is_flake = streak.length == 1 and is_common and comes_and_goes
        standing = Standing.FLAKY if is_flake else Standing.BROKEN
        return replace(counts, standing=standing, streak=streak)
    if is_common:
        return replace(counts, standing=Standing.FLAKY)
    can_compare = _passes(on_branch) or _passes(votes) >= _PASSES_ELSEWHERE
    is_on_base = is_fixed or (on_branch and on_branch[0].lasts)
    is_new = can_compare and chance < enough / 4 and not is_on_base
    return replace(counts, standing=Standing.NEW if is_new else Standing.UNKNOWN)


def _votes(failed: Attempt, sightings: Sequence[Sighting], branch: str | None) -> list[Sighting]:
    """Return the newest run of each other pull request. This one's author has no vote."""
    votes: dict[object, Sighting] = {}
    for each in sorted(sightings, key=lambda each: each.last.time, reverse=True):
        is_own = each.last.voter == failed.voter or _is_same_code(each.last, failed)
        if each.last.voter and not is_own and (branch is None or each.last.branch != branch):
            votes.setdefault(each.last.voter, each)
    return list(votes.values())


def _repeats(failed: Attempt, sightings: Sequence[Sighting]) -> bool:
    own = (
        each
        for each in sightings
        if (each.last.pull, each.last.branch) == (failed.pull, failed.branch)
    )
    earlier = (each for each in own if each.last.started <= failed.started)
    previous = next((each for each in earlier if not _is_same_run(each.last, failed)), None)
    return bool(failed.voter and previous and previous.lasts)


def _is_fixed_since(failed: Attempt, on_branch: Sequence[Sighting]) -> bool:
    """Whether the branch had the fault when this run began, and has passed since.

    A run, and each re-run of it, tests the branch as it was when the run was created.
    """
    then = next((each for each in on_branch if each.last.started <= failed.started), None)
    return bool(then and then.lasts and on_branch[0].has_passed)


def _failed_before(failed: Attempt, fault: Fault, past: Past) -> bool:
    """Say whether an earlier attempt of the same run had the fault."""
    own = (each for each in past.results if _is_same_run(each, failed))
    return any((each.attempt or 1) < (failed.attempt or 1) and has(each, fault) for each in own)


def _reaching_streak(
    failed: Attempt, fault: Fault, on_branch: Sequence[Sighting], is_common: bool
) -> Streak | None:
    """Return the branch's current streak, if it explains this failure.

    Where only the job is known, one red result may well be another failure.
    """
    if not (streak := _current_streak(on_branch, failed)):
        return None
    is_specific = fault.test or fault.identity
    return streak if is_specific or streak.length > 1 or is_common else None


def _current_streak(on_branch: Sequence[Sighting], failed: Attempt) -> Streak | None:
    if not (on_branch and on_branch[0].lasts) or failed.time - on_branch[0].last.time > STALE:
        return None
    return streaks_in(on_branch)[0]


def _chance(on_branch: Sequence[Sighting], votes: Sequence[Sighting], half_life: int) -> float:
    """Estimate how often it fails without the change. One extra pass smooths small samples."""
    failed, total = 0.0, 1.0
    for group, weight in ((on_branch, _BRANCH_WEIGHT), (votes, 1.0)):
        for each in group:
            failed += weight * each.is_seen
            total += weight
            weight *= 0.5 ** (1 / half_life)
    return failed / total


def _counts(
    branch: str | None, on_branch: Sequence[Sighting], votes: Sequence[Sighting]
) -> Judgement:
    proofs = [each for each in (*on_branch, *votes) if each.passed_on_same_code]
    return Judgement(
        Standing.UNKNOWN,
        branch,
        Share(sum(each.is_seen for each in on_branch), len(on_branch)),
        Share(sum(each.is_seen for each in votes), len(votes)),
        counts_branches=any(each.last.branch for each in votes),
        proofs=len(proofs),
        own_proofs=sum(not each.last.fork for each in proofs),
    )


def _passes(sightings: Sequence[Sighting]) -> int:
    return sum(each.has_passed for each in sightings)


def _is_same_run(a: Attempt, b: Attempt) -> bool:
    return a.run == b.run if a.run and b.run else _is_same_code(a, b)


def _is_same_code(a: Attempt, b: Attempt) -> bool:
    return a.commit is not None and a.commit == b.commit

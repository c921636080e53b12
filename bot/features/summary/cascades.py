"""Lead each job that has no result of its own back to the root that stopped it."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from bot.core.runs.model import Job
from bot.core.runs.verdicts import Cause, Explanation, Verdict
from bot.features.summary.model import Cascade, Stopped

_FOLLOWING = (Cause.FAIL_FAST, Cause.DEPENDENCY, Cause.GATE)
_FINE = (Cause.PASSED, Cause.SKIPPED, Cause.RUNNING)


def cascades_of(explanation: Explanation) -> tuple[list[Cascade], list[Stopped]]:
    """Return each root with its followers, and the jobs that lead back to no root."""
    followers = _followers(explanation)
    groups: dict[Hashable, list[Verdict]] = defaultdict(list)
    for verdict in followers.pop(None, ()):
        groups[verdict.cause, verdict.because, verdict.inferred].append(verdict)
    roots = explanation.blocking_roots
    return (
        [_cascade(root, followers.pop(root.job.name, [])) for root in roots],
        [Stopped(explanation.run, tuple(verdicts)) for verdicts in groups.values()],
    )


def _cascade(root: Verdict, followers: Sequence[Verdict]) -> Cascade:
    victims = tuple(verdict for verdict in followers if verdict.cause is Cause.FAIL_FAST)
    blocked = tuple(verdict for verdict in followers if verdict.cause is not Cause.FAIL_FAST)
    minutes = round(sum(_runner_seconds(victim.job) for victim in victims) / 60)
    return Cascade(root, victims, blocked, minutes)


def _runner_seconds(job: Job) -> float:
    """A job that was cancelled in the queue has times too, but it held no runner."""
    return (job.duration or 0) if not job.never_ran else 0


def _followers(explanation: Explanation) -> dict[str | None, list[Verdict]]:
    because = {v.job.name: v.because for v in explanation.verdicts if v.cause in _FOLLOWING}
    roots = {root.job.name for root in explanation.blocking_roots}
    followers: dict[str | None, list[Verdict]] = defaultdict(list)
    for verdict in explanation.verdicts:
        if verdict.cause in _FINE or verdict.cause.is_root:
            continue
        name, seen = verdict.because if verdict.cause in _FOLLOWING else None, set()
        while name is not None and name not in roots:
            seen.add(name)
            name = None if because.get(name) in seen else because.get(name)
        followers[name].append(verdict)
    return followers

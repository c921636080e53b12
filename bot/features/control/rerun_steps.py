"""A request to re-run, one step at a time.

GitHub re-runs one job, the failed jobs or all of them, and only while the run isn't live. Each
step makes one new attempt, so the attempt's number tells whether a step was taken.
"""

from collections import Counter

from msgspec.structs import replace

from bot.core.base.pulls import Pull, PullState
from bot.core.runs.choosing import is_green
from bot.core.runs.model import Run
from bot.core.runs.verdicts import Cause, Explanation
from bot.features.control.model import MAX_RERUNS, End, Ending, Rerun, Scope

_DELIBERATE = (Cause.CANCELLED_BY_ACTOR, Cause.SUPERSEDED)


def is_taken(earlier: Rerun | None, comment: int) -> bool:
    """Whether this comment or a newer one has already asked for the run's re-run."""
    return earlier is not None and earlier.comment >= comment


def outdated(rerun: Rerun, run: Run, pull: Pull, *, newest: bool) -> Ending | None:
    """Return why a request should end now, if it should.

    An old commit's re-run would waste runners, and its concurrency group may stop the new.
    """
    if pull.head_sha != run.head_sha:
        return Ending(End.NEW_COMMIT)
    if pull.state is not PullState.OPEN:
        return Ending(End.CLOSED)
    if not newest or (run.attempt or 1) > rerun.attempt + (rerun.step is not None):
        return Ending(End.OVERTAKEN)
    return None


def next_step(rerun: Rerun, explanation: Explanation) -> Rerun | Ending:
    """For a run that has ended: the request with the step to take now, or how it ends."""
    run = explanation.run
    if rerun.step is None:
        return _first_step(rerun, explanation)
    if (run.attempt or 1) <= rerun.attempt:
        return rerun
    rerun = replace(rerun, attempt=run.attempt, accepted=False)
    if rerun.step is Scope.JOB:
        return _after_a_job(rerun, explanation)
    return Ending(End.PASSED) if is_green(run) else _bad_ending(root_names(explanation))


def _first_step(rerun: Rerun, explanation: Explanation) -> Rerun | Ending:
    run = explanation.run
    if rerun.scope in (Scope.ROOTS, Scope.FAILED) and is_green(run):
        return Ending(End.NOT_NEEDED)
    if rerun.scope is Scope.ALL or not run.jobs:
        return replace(rerun, step=Scope.ALL)
    jobs = root_names(explanation) if rerun.scope is Scope.ROOTS else rerun.jobs
    if not jobs:
        return replace(rerun, step=Scope.FAILED)
    reruns = rerun.attempt - 1 + len(jobs) + (rerun.scope is Scope.ROOTS)
    if len(jobs) > 1 and reruns > MAX_RERUNS:
        return Ending(End.TOO_MANY, jobs)
    return replace(rerun, step=Scope.JOB, jobs=jobs)


def _after_a_job(rerun: Rerun, explanation: Explanation) -> Rerun | Ending:
    run, (done, *waiting) = explanation.run, rerun.jobs
    roots = Counter(root_names(explanation))
    failed = roots - Counter(waiting)  # the job itself, or one that needs it and ran only now
    if rerun.scope is Scope.JOB:
        failed &= Counter([done])
    if failed or _was_cancelled(explanation) or not _has_passed(explanation, done):
        return _bad_ending(tuple(failed))
    if still_failing := tuple(name for name in waiting if name in roots):
        return replace(rerun, jobs=still_failing)
    if is_green(run):
        return Ending(End.PASSED)
    if rerun.scope is Scope.JOB:
        return Ending(End.PASSED, (done,))
    return replace(rerun, step=Scope.FAILED, jobs=())


def _bad_ending(failed: tuple[str, ...]) -> Ending:
    return Ending(End.FAILED, failed) if failed else Ending(End.STOPPED)


def root_names(explanation: Explanation) -> tuple[str, ...]:
    return tuple(root.job.name for root in explanation.blocking_roots)


def _has_passed(explanation: Explanation, name: str) -> bool:
    return any(v.job.name == name and v.cause is Cause.PASSED for v in explanation.verdicts)


def _was_cancelled(explanation: Explanation) -> bool:
    run = explanation.run
    return bool(run.cancel_reason) or any(
        v.cause in _DELIBERATE and v.job.attempt == run.attempt for v in explanation.verdicts
    )

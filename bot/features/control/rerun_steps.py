"""A request to re-run, one step at a time.

GitHub re-runs one job, the failed jobs or all of them, and only while the run isn't live. Each
step makes one new attempt, so the attempt's number tells whether a step was taken.
"""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from bot.core.base.errors import RefusedError, did_you_mean
from bot.core.base.job_names import JobName, named_in_full, named_in_part
from bot.core.base.plain import listing
from bot.core.base.pulls import Pull, PullState
from bot.core.runs.choosing import is_green
from bot.core.runs.model import BAD_ENDS, Run
from bot.core.runs.verdicts import Cause, Explanation
from bot.features.control.may_touch import is_live, is_named
from bot.features.control.model import MAX_RERUNS, End, Ending, Rerun, Scope

Choice = tuple[Explanation, Scope, tuple[str, ...]]
"""A run, what to re-run of it, and for `Scope.JOB` the jobs' names."""

_KEYWORDS = {"": Scope.ROOTS, "roots": Scope.ROOTS, "failed": Scope.FAILED, "all": Scope.ALL}
_DELIBERATE = (Cause.CANCELLED_BY_ACTOR, Cause.SUPERSEDED)
_NEVER_RAN = ("skipped", "startup_failure", "action_required")  # a re-run must not approve a run


def keyword(words: str) -> Scope | None:
    return _KEYWORDS.get(_plain(words).lstrip("-").rstrip(".!"))


def choose(words: str, runs: Sequence[Explanation]) -> list[Choice]:
    """What `/rerun WORDS` means. A keyword comes before a job's name, and that before a run's."""
    names_an_unstarted_run = bool(never_ran(words, runs))
    runs = [each for each in runs if each.run.conclusion not in _NEVER_RAN]
    if scope := keyword(words):
        return [(each, scope, ()) for each in runs if scope is Scope.ALL or _went_wrong(each)]
    if jobs := _named_jobs(_plain(words), runs) or _listed_jobs(_plain(words), runs):
        return jobs
    named = [each for each in runs if is_named(each.run, [words])]
    if named or names_an_unstarted_run:
        return [(each, Scope.ROOTS, ()) for each in named if _went_wrong(each)]
    names = {job.name for each in runs for job in each.run.jobs}
    known = sorted({*names, *(each.run.name or "" for each in runs), *_KEYWORDS} - {""})
    if any(_is_row(name, _plain(words)) for name in names):
        raise RefusedError(f"No job of the matrix {words!r} has failed. Name one in full.")
    if jobs := _by_some_words(words, runs):
        return jobs
    raise RefusedError(f"No job or workflow is called {words!r}.{did_you_mean(words, known)}")


def never_ran(words: str, runs: Sequence[Explanation]) -> list[Run]:
    """The runs that `/rerun WORDS` may mean, but that can't be re-run since they never started."""
    found = [each.run for each in runs if each.run.conclusion in _NEVER_RAN]
    if keyword(words):
        return [run for run in found if run.conclusion != "skipped"]
    return [run for run in found if is_named(run, [words])]


def is_taken(earlier: Rerun | None, comment: int) -> bool:
    """A run follows one request: the newest comment's first."""
    return earlier is not None and earlier.comment >= comment


def outdated(rerun: Rerun, run: Run, pull: Pull, *, newest: bool) -> Ending | None:
    """An old commit's re-run would waste runners, and its concurrency group may stop the new."""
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
    return Ending(End.PASSED) if is_green(run) else _bad_ending(_roots(explanation))


def _first_step(rerun: Rerun, explanation: Explanation) -> Rerun | Ending:
    run = explanation.run
    if rerun.scope in (Scope.ROOTS, Scope.FAILED) and is_green(run):
        return Ending(End.NOT_NEEDED)
    if rerun.scope is Scope.ALL or not run.jobs:
        return replace(rerun, step=Scope.ALL)
    jobs = _roots(explanation) if rerun.scope is Scope.ROOTS else rerun.jobs
    if not jobs:
        return replace(rerun, step=Scope.FAILED)
    reruns = rerun.attempt - 1 + len(jobs) + (rerun.scope is Scope.ROOTS)
    if len(jobs) > 1 and reruns > MAX_RERUNS:
        return Ending(End.TOO_MANY, jobs)
    return replace(rerun, step=Scope.JOB, jobs=jobs)


def _after_a_job(rerun: Rerun, explanation: Explanation) -> Rerun | Ending:
    run, (done, *waiting) = explanation.run, rerun.jobs
    roots = Counter(_roots(explanation))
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


def _roots(explanation: Explanation) -> tuple[str, ...]:
    return tuple(root.job.name for root in explanation.blocking_roots)


def _has_passed(explanation: Explanation, name: str) -> bool:
    return any(v.job.name == name and v.cause is Cause.PASSED for v in explanation.verdicts)


def _was_cancelled(explanation: Explanation) -> bool:
    run = explanation.run
    return bool(run.cancel_reason) or any(
        v.cause in _DELIBERATE and v.job.attempt == run.attempt for v in explanation.verdicts
    )


def _went_wrong(explanation: Explanation) -> bool:
    """A live run that is fine so far wasn't meant: nobody has seen its failures yet."""
    run = explanation.run
    if not is_live(run):
        return run.conclusion in BAD_ENDS
    stopped = any(job.conclusion == "cancelled" for job in run.jobs)
    return stopped or bool(run.cancel_reason or _roots(explanation))


def _named_jobs(name: str, runs: Sequence[Explanation]) -> list[Choice]:
    """The failed jobs of that name or matrix; failing that, the one of that name in each run."""
    failed = [
        (each, tuple(job for job in _roots(each) if _plain(job) == name or _is_row(job, name)))
        for each in runs
    ]
    exact = [
        (each, tuple(job.name for job in each.run.jobs if _plain(job.name) == name)[:1])
        for each in runs
    ]
    found = failed if any(jobs for _, jobs in failed) else exact
    return [(each, Scope.JOB, jobs) for each, jobs in found if jobs]


def _listed_jobs(label: str, runs: Sequence[Explanation]) -> list[Choice]:
    """As the list of checks has them: `WORKFLOW / JOB (EVENT)`."""
    found = []
    for each in runs:
        if label.startswith(workflow := f"{_plain(each.run.name or '')} / "):
            name = label.removeprefix(workflow).removesuffix(f" ({each.run.event})")
            found += _named_jobs(name, [each])
    return found


def _by_some_words(words: str, runs: Sequence[Explanation]) -> list[Choice]:
    """The one job that `/why` would take these words for."""
    jobs = {JobName(each.run.name or "", j.name): each for each in runs for j in each.run.jobs}
    chosen = named_in_full(words, [*jobs]) or named_in_part(words, [*jobs])
    if len(chosen) > 1:
        names = listing([repr(str(name)) for name in chosen], 5)
        raise RefusedError(f"{words[:200]!r} fits several jobs: {names}.")
    return [(jobs[name], Scope.JOB, (name.job,)) for name in chosen]


def _is_row(job: str, matrix: str) -> bool:
    return _plain(job).startswith(f"{matrix} (")


def _plain(name: str) -> str:
    """A typed `-Werror` comes here as `--werror`."""
    return " ".join(name.casefold().split()).replace(" --", " -")

"""Work out which runs and jobs the words after `/rerun` mean."""

from collections.abc import Sequence

from bot.core.base.errors import RefusedError, did_you_mean
from bot.core.base.job_names import (
    JobName,
    folded,
    is_in_matrix,
    job_in_label,
    named_in_full,
    named_in_part,
)
from bot.core.base.plain import listing
from bot.core.runs.model import BAD_ENDS, Run
from bot.core.runs.verdicts import Explanation
from bot.features.control.may_touch import is_live, is_named
from bot.features.control.model import Scope
from bot.features.control.rerun_steps import root_names

RerunTarget = tuple[Explanation, Scope, tuple[str, ...]]
"""A run, what to re-run of it, and for `Scope.JOB` the jobs' names."""

_KEYWORDS = {"": Scope.ROOTS, "roots": Scope.ROOTS, "failed": Scope.FAILED, "all": Scope.ALL}
_NEVER_RAN = ("skipped", "startup_failure", "action_required")  # a re-run must not approve a run


def keyword(words: str) -> Scope | None:
    return _KEYWORDS.get(folded(words).lstrip("-").rstrip(".!"))


def choose(words: str, runs: Sequence[Explanation]) -> list[RerunTarget]:
    """What `/rerun WORDS` means. A keyword comes before a job's name, and that before a run's."""
    names_an_unstarted_run = bool(never_ran(words, runs))
    runs = [each for each in runs if each.run.conclusion not in _NEVER_RAN]
    if scope := keyword(words):
        return [(each, scope, ()) for each in runs if scope is Scope.ALL or _went_wrong(each)]
    if jobs := _named_jobs(folded(words), runs) or _listed_jobs(words, runs):
        return jobs
    named = [each for each in runs if is_named(each.run, [words])]
    if named or names_an_unstarted_run:
        return [(each, Scope.ROOTS, ()) for each in named if _went_wrong(each)]
    names = {job.name for each in runs for job in each.run.jobs}
    known = sorted({*names, *(each.run.name or "" for each in runs), *_KEYWORDS} - {""})
    if any(is_in_matrix(name, words) for name in names):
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


def _went_wrong(explanation: Explanation) -> bool:
    """Whether it has something to re-run. A live run has only once a job failed or stopped."""
    run = explanation.run
    if not is_live(run):
        return run.conclusion in BAD_ENDS
    stopped = any(job.conclusion == "cancelled" for job in run.jobs)
    return stopped or bool(run.cancel_reason or root_names(explanation))


def _named_jobs(name: str, runs: Sequence[Explanation]) -> list[RerunTarget]:
    """The failed jobs of that name or matrix; failing that, the one of that name in each run."""

    def is_meant(job: str) -> bool:
        return folded(job) == name or is_in_matrix(job, name)

    failed = [(each, tuple(filter(is_meant, root_names(each)))) for each in runs]
    exact = [
        (each, tuple(job.name for job in each.run.jobs if folded(job.name) == name)[:1])
        for each in runs
    ]
    found = failed if any(jobs for _, jobs in failed) else exact
    return [(each, Scope.JOB, jobs) for each, jobs in found if jobs]


def _listed_jobs(label: str, runs: Sequence[Explanation]) -> list[RerunTarget]:
    found = []
    for each in runs:
        if name := job_in_label(label, each.run.name, each.run.event):
            found += _named_jobs(name, [each])
    return found


def _by_some_words(words: str, runs: Sequence[Explanation]) -> list[RerunTarget]:
    """The one job that `/why` would take these words for."""
    jobs = {JobName(each.run.name or "", j.name): each for each in runs for j in each.run.jobs}
    chosen = named_in_full(words, [*jobs]) or named_in_part(words, [*jobs])
    if len(chosen) > 1:
        names = listing([repr(str(name)) for name in chosen], 5)
        raise RefusedError(f"{words[:200]!r} fits several jobs: {names}.")
    return [(jobs[name], Scope.JOB, (name.job,)) for name in chosen]

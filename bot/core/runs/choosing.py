"""Which of a commit's runs count, whose they are, and what to compare them with."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime

from bot.core.base.pulls import Pull, PullState
from bot.core.runs.model import Run

_PULL_EVENTS = ("pull_request", "pull_request_target", "pull_request_review")
_BRANCH_EVENTS = ("push", "schedule")  # a manual run may check out anything, a fork's code too
_QUEUE_BRANCH = re.compile(r"gh-readonly-queue/.+/pr-(\d{1,12})-[0-9a-f]+")
_PARTIAL_BASE_RUNS = 3


def is_for_pull(run: Run) -> bool:
    return run.event in _PULL_EVENTS


def is_of_branch(run: Run, repo: str) -> bool:
    """Whether it tested the branch as it is. A fork's `main`, or a merge with it, is not that."""
    return run.event in _BRANCH_EVENTS and run.head_repository == repo


def is_green(run: Run) -> bool:
    return run.conclusion in ("success", "skipped", "neutral")


def newest(runs: Iterable[Run], pulls: int = 1) -> list[Run]:
    """One run of each workflow and event, or one for each of the branch's open pull requests.

    A run that skipped every job replaces no result.
    """
    series: dict[Hashable, list[Run]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: (run.conclusion != "skipped", run.id or 0)):
        series[_series(run)].append(run)
    kept = (
        run for each in series.values() for run in each[-pulls if is_for_pull(each[0]) else -1 :]
    )
    return sorted(kept, key=lambda run: run.id or 0)


def replaced_failure(run: Run, runs: Iterable[Run]) -> Run | None:
    """The last failed run that a green one came after, on the same commit."""
    before = (r for r in runs if _series(r) == _series(run) and (r.id or 0) < (run.id or 0))
    failed = (r for r in before if r.conclusion == "failure" and is_green(run))
    return max(failed, key=lambda r: r.id or 0, default=None)


def reran_failed_jobs(later: Run, failed: Run) -> bool:
    """Whether it ran the jobs that failed. A run that a label started may skip most of them."""
    ran = {job.name for job in later.jobs if job.conclusion != "skipped"}
    return all(job.name in ran for job in failed.jobs if job.conclusion == "failure")


def _series(run: Run) -> Hashable:
    return run.workflow_id, run.event, run.head_repository, run.head_branch


def pulls_of(run: Run, pulls: Sequence[Pull], *, on_trunk: bool) -> list[Pull]:
    """The pull requests that show a run. A push to the main branch is no pull request's."""
    if on_trunk and not is_for_pull(run):
        return []
    own = [pull for pull in pulls if pull.head_repository == run.head_repository]
    if still_open := [pull for pull in own if pull.state is PullState.OPEN]:
        return still_open
    return [pull for pull in own if is_for_pull(run) and pull.head_sha == run.head_sha][:1]


def is_of_other_ref(run: Run, repo: str) -> bool:
    """Whether it may test a pull request's commit under another name, such as a `ciflow/*` tag."""
    return run.event in ("push", "workflow_dispatch") and run.head_repository == repo


def queued_pull(run: Run) -> int | None:
    """The number of the pull request that a run of the merge queue is for."""
    found = _QUEUE_BRANCH.fullmatch(run.head_branch or "")
    return int(found[1]) if found and run.event == "merge_group" else None


def current_base_runs(
    runs: Iterable[Run], repo: str, commits: Sequence[str], since: datetime | None
) -> list[Run]:
    """Choose the runs that show a branch as it is now, given its last commits, newest first.

    They are the newest run with a result, and before it the newer ones that are still running or
    were cancelled, in which some jobs may have a result. A run behind the tip counts only if it
    started after `since`.
    """
    behind = {sha: place for place, sha in enumerate(commits)}

    def is_current(run: Run) -> bool:
        is_recent = not (since and run.created_at) or run.created_at >= since
        return run.head_sha in behind and (is_recent or run.head_sha == commits[0])

    own = [run for run in runs if is_of_branch(run, repo) and is_current(run)]
    partial: list[Run] = []
    for run in sorted(own, key=lambda run: (behind[run.head_sha or ""], -(run.id or 0))):
        if run.conclusion in ("success", "failure", "timed_out"):
            return [*partial[:_PARTIAL_BASE_RUNS], run]
        if run.conclusion in (None, "cancelled"):
            partial.append(run)
    return partial[:_PARTIAL_BASE_RUNS]


def was_red_for(run: Run, base: Run, runs: Iterable[Run], repo: str) -> bool:
    """Whether the branch was failing when `run` began, and `base` only came later.

    A pull request is tested on its base branch as it was then, so that run may lack a later fix.
    """
    then = baseline((each for each in runs if (each.id or 0) < (run.id or 0)), repo)
    return (base.id or 0) > (run.id or 0) and then is not None and then.conclusion == "failure"


def baseline(runs: Iterable[Run], repo: str) -> Run | None:
    """The newest run of the branch itself that got as far as a result."""
    usable = (r for r in runs if is_of_branch(r, repo) and r.conclusion in ("success", "failure"))
    return max(usable, key=lambda run: run.id or 0, default=None)

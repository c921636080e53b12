"""List a commit's newest runs, and the pull requests that they belong to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse

from bot.core.base.pulls import Check, PullState
from bot.core.runs.choosing import is_for_pull, newest, replaced_failure, reran_failed_jobs
from bot.core.runs.model import Run
from bot.edges.github import actions, views
from bot.edges.github.actions import Document
from bot.edges.github.errors import GitHubError
from bot.edges.github.repo import Repo
from bot.work.context import Context, Origin, Project
from bot.work.findings.gather.runs import header, read_run, runs_of


@dataclass(frozen=True, slots=True)
class BranchCommit:
    sha: str
    branch: str
    head_repository: str | None = None
    """Where the branch is, for a commit that may have no run to tell."""
    forced: bool = False
    """A person asked, so there is a comment even where none would have been started."""
    tries: int = 0
    """How often we have come back for something that GitHub didn't have."""
    fork: str = ""
    """The fork that has the branch, where that is known."""
    run: int | None = None
    """The run that the delivery was about, which GitHub's listing may not show yet."""
    run_ended: bool = False
    queue_sha: str | None = None
    """The commit on which the merge queue tested this one."""

    @property
    def lane(self) -> str:
        """A job's delivery names no pull request, but each pull request has one branch."""
        return f"branch:{self.fork}:{self.branch}" if self.fork else f"branch:{self.branch}"


@dataclass(frozen=True, slots=True)
class Survey:
    """A commit's newest runs, and the pull requests that may show them."""

    project: Project
    sha: str
    documents: Mapping[Run, Document]
    """The runs of the branch that was asked about."""
    elsewhere: Mapping[Run, Document]
    """The runs of the commit's other branches and tags."""
    other_checks: Sequence[Check]
    threads: Sequence[views.Thread]


def fork_of(head_repository: str | None, repo: str) -> str:
    """The fork's name, or "" for a branch of the repository itself or of a deleted fork."""
    return head_repository if head_repository and head_repository != repo else ""


def commit_of_run(origin: Origin, run: Document) -> BranchCommit:
    return BranchCommit(
        run["head_sha"],
        run["head_branch"] or "",
        fork=fork_of((run["head_repository"] or {}).get("full_name"), origin.repo),
        run=run["id"],
        run_ended=run["status"] == "completed",
    )


async def listed_runs(repo: Repo, commit: BranchCommit) -> dict[Run, Document]:
    """List the commit's runs. The listing can lag, so the delivery's own run is asked for too."""
    runs = await runs_of(repo, commit.sha)
    own = next((run for run in runs if run.id == commit.run), None)
    if commit.run is None or (own and (own.status == "completed" or not commit.run_ended)):
        return runs
    try:
        fresh = actions.without_own(repo, [await actions.run(repo, commit.run)])
    except GitHubError as error:
        if error.absent:
            return runs
        raise
    return {run: runs[run] for run in runs if run is not own} | {header(d): d for d in fresh}


async def survey(
    context: Context, commit: BranchCommit, documents: Mapping[Run, Document] | None = None
) -> Survey:
    """Find a commit's newest runs and its pull requests.

    `documents` saves listing the commit's runs again.
    """
    documents = await listed_runs(context.reader, commit) if documents is None else documents
    on_branch = [run for run in documents if (run.head_branch or "") == commit.branch]
    heads = {run.head_repository for run in on_branch}
    view = await views.commit(
        context.reader,
        commit.sha,
        commit.branch,
        heads | {commit.head_repository} if commit.head_repository else heads,
        closed_too=bool(commit.head_repository) or any(map(is_for_pull, on_branch)),
    )
    project = await context.project_or_defaults(view.setup)
    runs = newest(filterfalse(project.is_trial, documents), pulls=max(1, count_open(view.threads)))
    for run in list(runs):
        failed = replaced_failure(run, documents)
        if failed and failed not in runs:
            both = [await read_run(project, documents[each]) for each in (run, failed)]
            runs += [] if reran_failed_jobs(*both) else [failed]
    here = {run: documents[run] for run in runs if (run.head_branch or "") == commit.branch}
    elsewhere = {run: documents[run] for run in runs if run not in here}
    return Survey(project, commit.sha, here, elsewhere, view.other_checks, view.threads)


def count_open(threads: Sequence[views.Thread]) -> int:
    return sum(thread.pull.state is PullState.OPEN for thread in threads)

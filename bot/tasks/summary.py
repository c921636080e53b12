"""Keep a pull request's one comment, or a commit's check run, true to its runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bot.decide.runs import answers, is_for_pull, is_green, newest, pulls_of, replaced_failure
from bot.edges.github import checks, comments, views
from bot.edges.github.actions import Document
from bot.model.pulls import Check, PullState
from bot.model.runs import Run
from bot.model.summary import MARKER
from bot.model.tasks import Outcome
from bot.render.summary import comment, headline
from bot.tasks import gather
from bot.tasks.context import Context, Project, handler
from bot.tasks.gather.logs import LOG_WAITS

_SHARED_BRANCH = (
    "This branch has several open pull requests, and GitHub doesn't say which one a run is for."
)


@dataclass(frozen=True, slots=True)
class Commit:
    sha: str
    branch: str
    head_repository: str | None = None
    """Where the branch is, for a commit that may have no run to tell."""
    forced: bool = False
    """A person asked, so there is a comment even where none would have been started."""
    tries: int = 0
    """How often we have come back for a log."""

    @property
    def lane(self) -> str:
        """A job's delivery names no pull request, but each pull request has one branch."""
        return f"branch:{self.branch}"


@dataclass(frozen=True, slots=True)
class Survey:
    """A commit's newest runs on one branch, and the pull requests that may show them."""

    project: Project
    sha: str
    documents: Mapping[Run, Document]
    workflows: Mapping[str, str]
    other_checks: Sequence[Check]
    threads: Sequence[views.Thread]


@handler("summary", Commit)
async def refresh(commit: Commit, context: Context) -> Outcome:
    seen = await survey(context, commit)
    on_trunk = seen.project.is_trunk(commit.branch)
    pulls = [thread.pull for thread in seen.threads]
    shown_on = {run: pulls_of(run, pulls, on_trunk=on_trunk) for run in seen.documents}
    written = []
    for thread in seen.threads if commit.forced or seen.project.config.summary.comment else ():
        runs = [run for run in seen.documents if thread.pull in shown_on[run]]
        if runs or (commit.head_repository and thread.pull.state is PullState.OPEN):
            written.append(await _comment(context, seen, thread, forced=commit.forced))
    alone = [run for run in seen.documents if not shown_on[run] and not is_for_pull(run)]
    if alone and seen.project.config.summary.check_run:
        written.append(await _check_run(seen, commit.branch, alone))
    again = []
    if any(pending for _, pending in written) and commit.tries < len(LOG_WAITS):
        later = replace(commit, tries=commit.tries + 1)
        again.append(refresh.task(context.origin, later, LOG_WAITS[commit.tries]))
    return Outcome(again, commented=any(changed for changed, _ in written))


@dataclass(frozen=True, slots=True)
class BareCommit:
    sha: str

    @property
    def lane(self) -> str:
        return f"commit:{self.sha}"


@handler("summary.locate", BareCommit)
async def locate(commit: BareCommit, context: Context) -> Outcome:
    """Other CI names a commit but not its branch. The commit's own runs do."""
    runs = await gather.runs_of(context.reader, commit.sha)
    branches = sorted({run.head_branch or "" for run in runs})
    return Outcome([refresh.task(context.origin, Commit(commit.sha, name)) for name in branches])


async def survey(context: Context, commit: Commit) -> Survey:
    documents = await gather.runs_of(context.reader, commit.sha)
    on_branch = [run for run in documents if (run.head_branch or "") == commit.branch]
    runs = newest(on_branch)
    heads = {run.head_repository for run in runs}
    view = await views.commit(
        context.reader,
        commit.sha,
        commit.branch,
        heads | {commit.head_repository} if commit.head_repository else heads,
        closed_too=bool(commit.head_repository) or any(map(is_for_pull, runs)),
        with_workflows=not all(map(is_green, on_branch)),
    )
    project = await context.project_or_defaults(view.setup)
    runs = newest(on_branch, pulls=max(1, _open(view.threads)))
    for run in list(runs):
        failed = replaced_failure(run, on_branch)
        if failed and failed not in runs:
            both = [await gather.read_run(project, documents[each], {}) for each in (run, failed)]
            runs += [] if answers(*both) else [failed]
    current = {run: documents[run] for run in runs}
    return Survey(project, commit.sha, current, view.workflows, view.other_checks, view.threads)


def _open(threads: Sequence[views.Thread]) -> int:
    return sum(thread.pull.state is PullState.OPEN for thread in threads)


async def _comment(
    context: Context, seen: Survey, thread: views.Thread, *, forced: bool
) -> tuple[bool, bool]:
    """Return whether the comment changed, and whether a log is still to come."""
    pull = thread.pull
    if pull.head_sha != seen.sha:  # a late delivery: the comment is about the newest commit
        seen = await survey(context, Commit(pull.head_sha, pull.head_branch, pull.head_repository))
    project = seen.project
    on_trunk = project.is_trunk(pull.head_branch)
    runs = [run for run in seen.documents if pulls_of(run, [pull], on_trunk=on_trunk)]
    mine = thread.own_comments
    if mine is None:
        mine = tuple(await comments.own(project.repo, pull.number))
    wanted = forced or bool(comments.marked(mine, MARKER))
    if not wanted and all(map(is_green, runs)):
        return False, False
    findings = [
        await gather.investigate(project, seen.documents[run], seen.workflows, pull) for run in runs
    ]
    summary = await gather.summary_of(project, seen.sha, findings, seen.other_checks)
    if not (wanted or summary.newsworthy):
        return False, False
    if _open(seen.threads) > 1:
        summary = replace(summary, gaps=(*summary.gaps, _SHARED_BRANCH))
    changed = await comments.put(project.repo, pull.number, comment(summary, project.config), mine)
    return changed, any(found.log_pending for found in findings)


async def _check_run(seen: Survey, branch: str, runs: Sequence[Run]) -> tuple[bool, bool]:
    project = seen.project
    name = "firstfail" if branch in (project.main, "") else f"firstfail ({branch})"
    existing = await checks.find(project.repo, seen.sha, name)
    if existing is None and all(map(is_green, runs)):
        return False, False
    findings = [await gather.investigate(project, seen.documents[r], seen.workflows) for r in runs]
    summary = await gather.summary_of(project, seen.sha, findings, seen.other_checks)
    if not (existing or summary.newsworthy):
        return False, False
    text = comment(summary, project.config)
    changed = await checks.put(project.repo, seen.sha, name, headline(summary), text, existing)
    return changed, any(found.log_pending for found in findings)

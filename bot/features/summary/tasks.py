"""Keep a pull request's one comment, or a commit's check run, true to its runs."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from bot.core.base.pulls import Pull, PullState
from bot.core.runs.choosing import is_for_pull, is_of_other_ref, pulls_of, queued_pull
from bot.core.runs.model import Run
from bot.edges.github import pulls, views
from bot.edges.github.errors import GitHubError
from bot.edges.github.repo import Repo
from bot.features.summary.publish import Written, to_check_run, to_comment
from bot.work.builds.stored import builds_of
from bot.work.context import Context, handler
from bot.work.events import BUILD_STORED, RUN_FAILED, BuildEvent, FailedRunEvent
from bot.work.findings.gather.logs import LOG_WAITS
from bot.work.findings.gather.runs import runs_of
from bot.work.findings.survey import BranchCommit, Survey, fork_of, listed_runs, survey
from bot.work.task import Outcome


@handler("summary", BranchCommit)
async def refresh(commit: BranchCommit, context: Context) -> Outcome:
    """Write or update the comments about a commit.

    Each fork's branch has a lane of its own, in which alone its comments are written.
    """
    documents = await listed_runs(context.reader, commit)
    forks = _forks(commit, documents, context.origin.repo)
    later = [] if commit.fork else [(replace(commit, fork=f), 0) for f in sorted(forks) if f]
    written: list[Written] = []
    if commit.fork or "" in forks:
        seen = await survey(context, commit, documents)
        written = await _write(context, seen, commit)
        later += [(other, 0) for other in await _other_pulls(seen, commit)]
    if any(each.incomplete for each in written) and commit.tries < len(LOG_WAITS):
        later.append((replace(commit, tries=commit.tries + 1), LOG_WAITS[commit.tries]))
    tasks = [refresh.task(context.origin, request, delay) for request, delay in later]
    return Outcome(tasks, commented=any(each.changed for each in written))


@RUN_FAILED.listener
async def on_failed_run(event: FailedRunEvent, context: Context) -> Outcome:
    return Outcome([refresh.task(context.origin, event.commit)])


@BUILD_STORED.listener
async def on_build(event: BuildEvent, context: Context) -> Outcome:
    if event.branch is None:
        return Outcome([locate.task(context.origin, BareCommit(event.sha, has_build=True))])
    commit = BranchCommit(event.sha, event.branch, context.origin.repo)
    return Outcome([refresh.task(context.origin, commit)])


@dataclass(frozen=True, slots=True)
class BareCommit:
    sha: str
    has_build: bool = False
    """Another CI's build of it is stored, which is worth a comment even with no run of Actions."""

    @property
    def lane(self) -> str:
        return f"commit:{self.sha}"


@handler("summary.locate", BareCommit)
async def locate(commit: BareCommit, context: Context) -> Outcome:
    """Find the branches of a commit that another CI names, and update their comments."""
    if commit.has_build:
        found = [
            BranchCommit(commit.sha, pull.head_branch, pull.head_repository)
            for pull in await pulls.open_at(context.reader, commit.sha)
            if pull.head_repository
        ]
    else:
        branches = {run.head_branch or "" for run in await runs_of(context.reader, commit.sha)}
        found = [BranchCommit(commit.sha, name) for name in sorted(branches)]
    return Outcome([refresh.task(context.origin, each) for each in found])


def _forks(commit: BranchCommit, runs: Collection[Run], repo: str) -> set[str]:
    """The forks that have the commit on this branch. The repository itself is ""."""
    heads = {run.head_repository for run in runs if (run.head_branch or "") == commit.branch}
    heads |= {commit.head_repository} if commit.head_repository else set()
    return {fork_of(head, repo) for head in heads}


async def _write(context: Context, seen: Survey, commit: BranchCommit) -> list[Written]:
    config, on_trunk = seen.project.config.summary, seen.project.is_trunk(commit.branch)
    candidates = [thread.pull for thread in seen.threads]
    shown_on = {run: pulls_of(run, candidates, on_trunk=on_trunk) for run in seen.documents}
    written = []
    for thread in seen.threads if commit.forced or config.comment else ():
        has_runs = any(thread.pull in shown for shown in shown_on.values())
        is_asked_for = commit.head_repository and thread.pull.state is PullState.OPEN
        in_lane = fork_of(thread.pull.head_repository, context.origin.repo) == commit.fork
        if in_lane and (has_runs or is_asked_for):
            written.append(await _comment(context, seen, thread, commit))
    alone = [run for run in seen.documents if not shown_on[run] and not is_for_pull(run)]
    if config.check_run and not commit.fork:
        builds = await builds_of(seen.project, seen.sha, commit.branch) if on_trunk else []
        if alone or builds:
            written.append(await to_check_run(seen, commit.branch, alone, builds))
    return written


async def _comment(
    context: Context, seen: Survey, thread: views.Thread, commit: BranchCommit
) -> Written:
    pull = thread.pull
    if pull.head_sha != seen.sha:  # a late delivery: the comment is about the newest commit
        head = BranchCommit(pull.head_sha, pull.head_branch, pull.head_repository)
        seen = await survey(context, head)
    return await to_comment(seen, thread, commit)


async def _other_pulls(seen: Survey, commit: BranchCommit) -> list[BranchCommit]:
    """The pull requests that show this ref's runs too, though it isn't their branch."""
    project = seen.project
    if commit.tries or commit.head_repository or not project.config.summary.comment:
        return []
    found = list(_tagged(seen)) if not project.is_trunk(commit.branch) else []
    for number in set(filter(None, map(queued_pull, seen.documents))):
        pull = await _pull(project.repo, number)
        if pull and pull.head_repository:
            head = BranchCommit(pull.head_sha, pull.head_branch, pull.head_repository)
            found.append(replace(head, queue_sha=seen.sha))
    return list(dict.fromkeys(found))


async def _pull(repo: Repo, number: int) -> Pull | None:
    try:
        return await pulls.get(repo, number)
    except GitHubError as error:
        if error.absent:
            return None
        raise


def _tagged(seen: Survey) -> Iterator[BranchCommit]:
    """A tag's run names no pull request, but the same commit's other runs do."""
    if any(is_of_other_ref(run, seen.project.repo.name) for run in seen.documents):
        for run in filter(is_for_pull, seen.elsewhere):
            if run.head_branch and run.head_repository:
                yield BranchCommit(seen.sha, run.head_branch, run.head_repository)

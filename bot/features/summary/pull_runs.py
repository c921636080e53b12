"""Which runs count for a pull request: its branch's, its commit's tags', and the merge queue's."""

from dataclasses import replace

from bot.core.base.pulls import Pull, PullState
from bot.core.runs.choosing import is_of_other_ref, newest, pulls_of, queued_pull
from bot.core.runs.model import Run
from bot.edges.github import comments, views
from bot.edges.github.actions import Document
from bot.features.summary.memory import Memory, recall
from bot.features.summary.model import MARKER
from bot.work.context import Project
from bot.work.findings.gather.runs import runs_of
from bot.work.findings.survey import Survey


async def with_own_comments(project: Project, thread: views.Thread) -> views.Thread:
    if thread.own_comments is not None:
        return thread
    return replace(thread, own_comments=tuple(await comments.own(project.repo, thread.pull.number)))


def summary_text(thread: views.Thread) -> str | None:
    found = comments.marked(thread.own_comments or (), MARKER)
    return found[0].body if found else None


async def runs_for(
    seen: Survey, pull: Pull, text: str | None, queue_sha: str | None = None
) -> tuple[dict[Run, Document], Memory]:
    """Return the runs, and the memory of the comment's `text` with the newest trip to the queue."""
    project, memory = seen.project, recall(text)
    on_trunk = project.is_trunk(pull.head_branch)
    runs = {r: seen.documents[r] for r in seen.documents if pulls_of(r, [pull], on_trunk=on_trunk)}
    if pull.state is PullState.OPEN and not on_trunk:
        runs |= {
            run: document
            for run, document in seen.elsewhere.items()
            if is_of_other_ref(run, project.repo.name) and not project.is_trunk(run.head_branch)
        }
    remembered = memory.queued[1] if memory.queued and memory.queued[0] == seen.sha else None
    trips = [await _queue_runs(seen, pull, sha) for sha in {remembered, queue_sha} if sha]
    last = max(filter(None, trips), key=lambda trip: min(run.id or 0 for run in trip), default={})
    queued = (seen.sha, next(iter(last)).head_sha or "") if last else None
    return runs | last, replace(memory, queued=queued)


async def _queue_runs(seen: Survey, pull: Pull, sha: str) -> dict[Run, Document]:
    """List the merge queue's runs for the pull request.

    A run from before the head commit's first one tested an older commit. Ids only grow.
    """
    documents = await runs_of(seen.project.repo, sha)
    first = min((run.id or 0 for run in seen.documents), default=0)
    own = (run for run in documents if queued_pull(run) == pull.number and (run.id or 0) > first)
    return {run: documents[run] for run in newest(own)}

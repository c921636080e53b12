"""`/rerun` and `/cancel`."""

from collections.abc import Sequence
from datetime import datetime

from bot.core.base.errors import RefusedError
from bot.core.base.pulls import PullState
from bot.core.runs.choosing import is_for_pull, is_green, pulls_of
from bot.core.runs.model import Run
from bot.core.runs.verdicts import Explanation
from bot.edges.github.errors import GitHubError
from bot.features.control import cancels, may_touch, notes, rerun_choice, rerun_steps, reruns, words
from bot.features.control.model import Cancel, End, Ending, Rerun, Scope
from bot.features.control.policies import siblings
from bot.work.commands.frame import Invocation, Reply, Who, command
from bot.work.context import Context
from bot.work.findings.gather.runs import explain_run
from bot.work.findings.survey import BranchCommit, survey


@command(
    "rerun",
    "[roots|failed|all|JOB|WORKFLOW]",
    "Re-runs failed jobs once their run has ended. `roots`, the default, first re-runs the jobs "
    "that really failed, one at a time, and the cancelled ones only if those pass.",
    Who.WRITERS,
)
async def rerun(call: Invocation) -> Reply:
    if call.pull.state is not PullState.OPEN:
        raise RefusedError(f"This pull request is {call.pull.state}, so nothing is re-run.")
    runs = await _newest_runs(call)
    earlier = {each.run.id: await notes.load(call.project, Rerun, each.run.id) for each in runs}
    replies = []
    # Where this very request has notes, it was interrupted, and its runs look different by now.
    own = {run: note for run, note in earlier.items() if note and _is_from(note, call)}
    asked_at = await _asked_at(call)
    for each, scope, jobs in () if own else rerun_choice.choose(call.text, runs):
        if rerun_steps.is_taken(earlier[each.run.id], call.comment):
            replies.append(Reply(words.taken(each.run), failed=True))
        elif may_touch.started_after(each.run, asked_at):
            replies.append(Reply(words.newer(each.run), failed=True))
        else:
            own[each.run.id] = await _save_request(call, each.run, scope, jobs)
    replies += [await _begin(call, own[each.run.id], each) for each in runs if each.run.id in own]
    replies += [
        Reply(words.never_ran(run), failed=True) for run in rerun_choice.never_ran(call.text, runs)
    ]
    if not replies:
        workflow = None if rerun_choice.keyword(call.text) else call.text
        return Reply(words.nothing_to_rerun(call.pull.head_sha, workflow))
    return _joined(replies, words.reply_marker(call.comment))


async def _asked_at(call: Invocation) -> datetime:
    """Return when the comment was written. It may be handled hours later, after newer runs."""
    comment = await call.project.repo.get("/issues/comments/{id}", id=call.comment)
    return datetime.fromisoformat(comment["created_at"])


async def _newest_runs(call: Invocation) -> list[Explanation]:
    """Explain the runs that the summary shows. A green one's jobs matter only by name."""
    project, pull = call.project, call.pull
    commit = BranchCommit(pull.head_sha, pull.head_branch, pull.head_repository)
    seen = await survey(Context(project.edges, project.origin), commit)
    on_trunk = project.is_trunk(pull.head_branch)
    shown = [run for run in seen.documents if pulls_of(run, [pull], on_trunk=on_trunk)]
    if not shown:
        raise RefusedError(f"No workflow has run on the newest commit, {pull.head_sha[:7]}.")
    return [
        Explanation(run, ())
        if is_green(run) and rerun_choice.keyword(call.text)
        else (await explain_run(project, seen.documents[run], pull)).explanation
        for run in shown
    ]


def _is_from(note: Rerun, call: Invocation) -> bool:
    return (note.comment, note.words) == (call.comment, call.text)


async def _save_request(call: Invocation, run: Run, scope: Scope, jobs: tuple[str, ...]) -> Rerun:
    if not notes.are_kept(call.project.edges) and (scope is Scope.ROOTS or len(jobs) > 1):
        scope, jobs = Scope.FAILED, ()  # the only way to take them all in one step
    request = Rerun(
        comment=call.comment,
        words=call.text,
        login=call.login,
        pull=call.pull.number,
        run=run.id or 0,
        scope=scope,
        attempt=run.attempt or 1,
        jobs=jobs,
    )
    await notes.save(call.project, run.id, request)
    return request


async def _begin(call: Invocation, request: Rerun, explanation: Explanation) -> Reply:
    """Take the first step now where it can be taken, so that the reply can tell of a refusal."""
    project, run = call.project, explanation.run
    if request.outcome:
        return Reply(request.outcome)
    can_wait = notes.are_kept(project.edges)
    if may_touch.is_live(run) and not can_wait:
        return Reply(words.cannot_wait(run), failed=True)
    state: Rerun | Ending = rerun_steps.outdated(request, run, call.pull, newest=True) or request
    if state is request and not may_touch.is_live(run):
        state = await reruns.step(project, request, explanation)
    if isinstance(state, Ending):
        line = await reruns.finish(project, request, state, run)
        return Reply(line, failed=state.end.needs_attention)
    # At once, since the run may have ended before its note was there to be found.
    watch = reruns.advance.task(project.origin, reruns.PullRun(request.pull, request.run))
    return Reply(words.progress(state, run), [watch] if can_wait else [])


@command(
    "cancel",
    "[WORKFLOW]",
    "Cancels this pull request's live runs. One that hangs is force-cancelled later, or at once "
    "when asked again.",
    Who.WRITERS,
)
async def cancel(call: Invocation) -> Reply:
    runs = may_touch.asked_to_cancel(await _live_runs(call), call.text)
    if not runs:
        return Reply("This pull request has no live run to cancel.")
    asked_at = await _asked_at(call)
    meant = [run for run in runs if not may_touch.started_after(run, asked_at)]
    spared = [Reply(words.newer(run), failed=True) for run in runs if run not in meant]
    dropped = [reply for run in meant if (reply := await _drop_rerun(call, run))]
    return _joined([*spared, *[await _cancel_run(call, run) for run in meant], *dropped])


async def _live_runs(call: Invocation) -> list[Run]:
    """Return its unfinished runs, except pushes to a trunk and what other pull requests need."""
    project, pull = call.project, call.pull
    is_open = pull.state is PullState.OPEN
    others = [] if is_open else await siblings(project, pull)
    return [
        run
        for run in await cancels.live_runs(project, pull.head_branch)
        if may_touch.belongs_to(run, pull)
        and (is_for_pull(run) or (is_open and not project.is_trunk(pull.head_branch)))
        and not may_touch.is_needed(run, others)
    ]


async def _drop_rerun(call: Invocation, run: Run) -> Reply | None:
    """Drop a re-run that waits for this run's end, since it would undo the cancel."""
    request = await reruns.pending(call.project, run.id)
    if request is None or not _came_before(request, call):
        return None
    return Reply(await reruns.finish(call.project, request, Ending(End.CANCELLED), run))


def _came_before(request: Rerun, call: Invocation) -> bool:
    """Whether the request is older than this command.

    A comment that is tried again finds the notes of its own later commands too.
    """
    if request.comment != call.comment:
        return request.comment < call.comment
    return any(
        (each.name, " ".join(each.words)) == (rerun.name, request.words) for each in call.earlier
    )


async def _cancel_run(call: Invocation, run: Run) -> Reply:
    project, attempt = call.project, run.attempt or 1
    history = await cancels.history(project, run)
    asked = {each.comment for each in history.of(attempt) if each.comment}
    force = any(comment < call.comment for comment in asked)
    by, reason = Cancel(attempt, comment=call.comment), words.asked_reason(call.login)
    try:
        if not (
            call.comment in asked or await cancels.cancel(project, run, reason, by, force=force)
        ):
            return Reply(words.already_ended(run))
    except GitHubError as refusal:
        return Reply(words.not_cancelled(run, str(refusal)), failed=True)
    if force:
        return Reply(words.forced(run))
    if project.repo.dry_run or not notes.are_kept(project.edges):
        return Reply(words.cancelled(run))
    request, delay = cancels.CancelledRun(run.id or 0, attempt), cancels.FORCE_AFTER
    return Reply(
        words.cancelled(run, delay // 60),
        [cancels.force_cancel.task(project.origin, request, delay)],
    )


def _joined(replies: Sequence[Reply], marker: str | None = None) -> Reply:
    return Reply(
        "\n\n".join(reply.text for reply in replies),
        [task for reply in replies for task in reply.follow_ups],
        failed=any(reply.failed for reply in replies),
        marker=marker,
    )

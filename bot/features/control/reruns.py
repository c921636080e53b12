"""Carry a request to re-run through its attempts, and say how it ended."""

from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from bot.core.runs.model import Run
from bot.core.runs.verdicts import Explanation
from bot.edges.github import comments, pulls
from bot.edges.github.errors import GitHubError
from bot.features.control import github, notes, rerun_steps, words
from bot.features.control.may_touch import is_live
from bot.features.control.model import End, Ending, Rerun, Scope
from bot.features.control.policies import was_off
from bot.features.control.retries import retry_infrastructure
from bot.work.context import Context, Project, handler
from bot.work.events import RUN_FAILED, FailedRunEvent
from bot.work.findings.gather.logs import LOG_WAITS
from bot.work.findings.gather.runs import explain_run, header
from bot.work.findings.survey import BranchCommit, survey
from bot.work.task import Outcome, Priority

LOOK_AGAIN = 120
"""Seconds between looks at a live run, in case no delivery tells of its end."""


class EndedRun(Struct, frozen=True, rename={"failed": "badly", "wait_for_log": "patient"}):
    run: int
    branch: str
    failed: bool
    wait_for_log: bool = True
    """We wait only once: a lost runner may never have sent its log."""

    @property
    def lane(self) -> str:
        return f"control:run:{self.run}"


@RUN_FAILED.listener
async def on_failed_run(event: FailedRunEvent, context: Context) -> Outcome:
    if not (event.commit.branch and await _may_matter(context, event.run)):
        return Outcome()
    ended = EndedRun(event.run, event.commit.branch, failed=True)
    return Outcome([run_ended.task(context.origin, ended)])


async def _may_matter(context: Context, run: int) -> bool:
    """Tell, with no request, whether `run_ended` could have anything to do."""
    return not was_off(context, "retry_infrastructure") or bool(await pending(context, run))


@handler("control.run_ended", EndedRun)
async def run_ended(request: EndedRun, context: Context) -> Outcome:
    """Go on with a person's re-run request, or else apply the retry policy."""
    if rerun := await pending(context, request.run):
        return Outcome([advance.task(context.origin, PullRun(rerun.pull, rerun.run))])
    if request.failed and await retry_infrastructure(
        context, request.run, request.branch, wait_for_log=request.wait_for_log
    ):
        again = replace(request, wait_for_log=False)
        return Outcome([run_ended.task(context.origin, again, LOG_WAITS[0])])
    return Outcome()


@dataclass(frozen=True, slots=True)
class PullRun:
    pull: int
    run: int

    @property
    def lane(self) -> str:
        """The commands' lane, since they write the same note."""
        return f"commands:{self.pull}"


@handler("control.rerun", PullRun, Priority.URGENT)
async def advance(request: PullRun, context: Context) -> Outcome:
    if not (rerun := await pending(context, request.run)):
        return Outcome()
    if not (document := await github.find_run(context.reader, rerun.run)):
        return Outcome()
    run = header(document)
    pull = await pulls.get(context.reader, rerun.pull)
    seen = await survey(context, BranchCommit(run.head_sha or "", pull.head_branch))
    project, newest = seen.project, any(each.id == run.id for each in seen.documents)
    state: Rerun | Ending = rerun_steps.outdated(rerun, run, pull, newest=newest) or rerun
    if state is rerun and not is_live(run):
        explanation = (await explain_run(project, document, pull)).explanation
        state = await step(project, rerun, explanation)
    if isinstance(state, Ending):
        await _report(project, rerun, state, run)
        await finish(project, rerun, state, run)
    elif not project.repo.dry_run:
        return Outcome([advance.task(context.origin, request, LOOK_AGAIN)])
    return Outcome()


async def pending(where: Context | Project, run: int | None) -> Rerun | None:
    rerun = await notes.load(where, Rerun, run)
    return rerun if rerun and rerun.outcome is None else None


async def step(project: Project, rerun: Rerun, explanation: Explanation) -> Rerun | Ending:
    """Make the next call for a run that has ended. It is noted first, so it is made only once."""
    state, run = rerun_steps.next_step(rerun, explanation), explanation.run
    if isinstance(state, Ending) or state.accepted:
        return state
    await notes.save(project, run.id, state)
    try:
        if state.step is Scope.JOB:
            await github.rerun_job(project.repo, run, state.jobs[0])
        elif state.step is Scope.FAILED:
            await github.rerun_failed(project.repo, run)
        else:
            await github.rerun_all(project.repo, run)
    except GitHubError as refusal:
        return Ending(End.REFUSED, refusal=str(refusal))
    await notes.save(project, run.id, replace(state, accepted=True))
    return state


async def finish(project: Project, rerun: Rerun, ending: Ending, run: Run) -> str:
    line = words.ending(ending, run)
    await notes.save(project, rerun.run, replace(rerun, outcome=line))
    return line


async def _report(project: Project, rerun: Rerun, ending: Ending, run: Run) -> None:
    """Report a re-run's end by editing the reply. Only trouble gets a new comment."""
    line, is_alert = words.ending(ending, run), ending.end.needs_attention
    marker = (words.alert_marker if is_alert else words.reply_marker)(rerun.comment)
    mine = await comments.own(project.repo, rerun.pull)
    body = next((each.body for each in mine if marker in each.body.splitlines()), None)
    if body is not None and line not in body:
        await comments.put(project.repo, rerun.pull, f"{body.rstrip()}\n\n{line}", mine)
    elif body is None and is_alert:
        await comments.put(project.repo, rerun.pull, words.alert(rerun, line), mine)

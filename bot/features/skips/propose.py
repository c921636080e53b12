"""Read a failed run, and work out the skips and picks that its tracked tests need.

This task downloads logs and writes nothing, so each run has a lane of its own.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from bot.core.base.errors import RefusedError
from bot.core.base.pulls import Issue
from bot.core.base.tickets import Ticket
from bot.core.runs.choosing import is_for_pull, is_of_branch, pulls_of
from bot.core.runs.model import Run
from bot.edges.github import actions, pulls, views
from bot.edges.processes import run_limited
from bot.features.skips.cases import CaseReader
from bot.features.skips.deciding import held_back
from bot.features.skips.held_back import HeldBack, Why
from bot.features.skips.matching import JobFailure, tracked_failures
from bot.features.skips.opening import Plan, open_pulls
from bot.features.skips.planning import Planner
from bot.work.builds.stored import find_build
from bot.work.context import Context, Project, handler
from bot.work.events import BUILD_STORED, RUN_FAILED, BuildEvent, FailedRunEvent
from bot.work.findings.gather.investigate import investigate
from bot.work.findings.gather.logs import LOG_WAITS
from bot.work.findings.gather.results import with_results
from bot.work.findings.gather.runs import header
from bot.work.proposals.branch import Branch
from bot.work.proposals.model import Proposal
from bot.work.proposals.workspace import open_workspace
from bot.work.task import Outcome

_EVERY_LOG = 256  # a skip's platforms come from all the jobs that failed

_Tracked = Mapping[JobFailure, tuple[Ticket, ...]]


@dataclass(frozen=True, slots=True)
class FailedRun:
    run: int
    tries: int = 0
    is_build: bool = False
    """`run` is the id of another CI service's stored build."""

    @property
    def lane(self) -> str:
        return f"skips:{'build:' if self.is_build else ''}{self.run}"


@RUN_FAILED.listener
async def on_failed_run(event: FailedRunEvent, context: Context) -> Outcome:
    return Outcome([propose.task(context.origin, FailedRun(event.run))] if event.may_skip else [])


@BUILD_STORED.listener
async def on_build(event: BuildEvent, context: Context) -> Outcome:
    request = FailedRun(event.build, is_build=True)
    return Outcome([propose.task(context.origin, request)] if event.branch else [])


@handler("skips.propose", FailedRun)
async def propose(request: FailedRun, context: Context) -> Outcome | None:
    project = await context.project_or_defaults()
    if request.is_build:
        build = await find_build(project, request.run)
        if build is None or not build.explanation.roots:
            return None
        run, read = build.explanation.run, partial(with_results, project, build)
    else:
        document = await actions.run(project.repo, request.run)
        run, read = header(document), partial(investigate, project, document, max_logs=_EVERY_LOG)
    config = project.config
    branch = await _branch_tested(project, run)
    if branch is None or run.status != "completed" or not config.skips.enabled:
        return None
    if project.is_trial(run):
        return None
    if project.config_error:
        raise RefusedError(project.config_error)
    tracking = await views.tracking(project.repo, project.main, config.tickets.label)
    if not (tracking.ledger or tracking.issues):
        return None
    found = await read()
    again = []
    if (found.log_pending or found.more_pending) and request.tries < len(LOG_WAITS):
        later = replace(request, tries=request.tries + 1)
        again = [propose.task(context.origin, later, LOG_WAITS[request.tries])]
    if again and found.log_pending:  # that log may show many more failures
        return Outcome(again)
    total, tracked = await run_limited(tracked_failures, found, tracking, config.platforms)
    proposals: list[Proposal] = []
    held: list[HeldBack] = []
    if total > config.skips.max_failures and not is_for_pull(run):
        why = Why.TOO_MANY_FAILURES
        held = [held_back(f.test.id, why, t, [f], f"{total:,}") for f, t in tracked.items()]
    elif tracked and total <= config.skips.max_failures:
        run = found.explanation.run
        proposals, held = await _plan(project, run, branch, tracked, tracking.issues)
    if found.is_withheld:
        held = [replace(each, error="", error_key=None) for each in held]
    plan = Plan(branch, run.head_sha or "", run.name or "", run.url or "", proposals, held)
    return Outcome([open_pulls.task(context.origin, plan), *again] if proposals or held else again)


async def _branch_tested(project: Project, run: Run) -> str | None:
    """Return the main or release branch that the run tested. A fork's run tests none."""
    if is_of_branch(run, project.repo.name):
        return run.head_branch if project.is_trunk(run.head_branch) else None
    if not (is_for_pull(run) and run.head_repository == project.repo.name and run.head_branch):
        return None
    candidates = await pulls.from_branch(project.repo, run.head_branch)
    bases = (pull.base for pull in pulls_of(run, candidates, on_trunk=False))
    return next((b for b in bases if b != project.main and project.config.is_release(b)), None)


async def _plan(
    project: Project, run: Run, name: str, tracked: _Tracked, issues: Sequence[Issue]
) -> tuple[list[Proposal], list[HeldBack]]:
    async with open_workspace(project) as workspace:
        main = await Branch.main(workspace)
        branch = main if name == main.name else await Branch.fetch(workspace, name)
        if branch is None:  # a tag that looks like a release branch, or a deleted branch
            return [], []
        sha = branch.tip if is_for_pull(run) else run.head_sha or branch.tip
        commit = branch if sha == branch.tip else await Branch.at(workspace, name, sha)
        planner = Planner(CaseReader(workspace, run, commit, branch, main, issues))
        by_test, held = await branch.compute(_by_test, branch, tracked)
        plans = [await planner.plan(test, failures) for test, failures in by_test.items()]
    held += [each for _, reasons in plans for each in reasons]
    return [proposal for proposal, _ in plans if proposal], [] if is_for_pull(run) else held


def _by_test(
    branch: Branch, tracked: _Tracked
) -> tuple[dict[str, list[JobFailure]], list[HeldBack]]:
    """Group failures by the ledger's name for each test, whichever runner reported it."""
    groups, held = defaultdict(list), []
    locate = cache(lambda test, path: branch.locate(test, hint=path))
    for failure, tickets in tracked.items():
        test = failure.test
        try:
            if located := locate(test.id, test.path):
                groups[located.test].append(failure)
            else:
                missing = f"{branch.name} has no source for a test of that name."
                held.append(held_back(test.id, Why.REFUSED, tickets, [failure], missing))
        except RefusedError as error:
            held.append(held_back(test.id, Why.REFUSED, tickets, [failure], str(error)))
    return groups, held

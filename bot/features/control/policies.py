"""The policies that cancel and re-run runs without being asked."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.pulls import Pull
from bot.core.config.model import Policy
from bot.core.runs.model import Run
from bot.edges.github import pulls, views
from bot.features.control import cancels, may_touch, words
from bot.features.control.model import Cancel
from bot.work.context import Context, Project, handler
from bot.work.findings.gather.runs import explain_run
from bot.work.findings.survey import BranchCommit, survey
from bot.work.task import Priority


@dataclass(frozen=True, slots=True)
class ActivePolicy:
    """A policy that is on, with a project whose writes honour its dry run."""

    name: str
    policy: Policy
    project: Project
    default_branch: str

    def covers(self, run: Run) -> bool:
        on_trunk = self.project.is_trunk(run.head_branch) or run.head_branch == self.default_branch
        protected = may_touch.is_protected(run, self.project.repo.name, on_trunk=on_trunk)
        return may_touch.covers(self.policy, run, protected=protected)

    async def live_runs(self, branch: str) -> list[Run]:
        return list(filter(self.covers, await cancels.live_runs(self.project, branch)))

    async def cancel(self, runs: Iterable[Run], reason: str) -> None:
        """Try every run, even if GitHub won't cancel one of them."""
        errors = []
        for run in runs:
            if may_touch.may_cancel(self.name, run, await cancels.history(self.project, run)):
                by = Cancel(run.attempt or 1, policy=self.name)
                try:
                    await cancels.cancel(self.project, run, reason, by)
                except (RefusedError, UnavailableError) as error:
                    errors.append(error)
        if errors:
            raise min(errors, key=lambda error: isinstance(error, RefusedError))


def was_off(context: Context, name: str) -> bool:
    """Whether the cached config has the policy off. So a policy starts working within a minute."""
    recent = context.edges.configs.get(context.origin.repo)
    return recent is not None and not getattr(recent.policies, name).enabled


async def active_policy(context: Context, name: str) -> ActivePolicy | None:
    """Return the policy if it is on.

    A broken config gives the defaults, in which every policy is off.
    """
    if was_off(context, name):
        return None
    setup = await views.setup(context.reader)
    project = await context.project_or_defaults(setup)
    policy: Policy = getattr(project.config.policies, name)
    if not policy.enabled:
        return None
    if policy.dry_run:
        project = replace(project, repo=replace(project.repo, dry_run=True))
    return ActivePolicy(name, policy, project, setup.default_branch)


@dataclass(frozen=True, slots=True)
class ClosedPullRuns:
    number: int
    branch: str

    @property
    def lane(self) -> str:
        return f"control:pull:{self.number}"


@handler("control.closed", ClosedPullRuns, Priority.URGENT)
async def cancel_on_close(request: ClosedPullRuns, context: Context) -> None:
    active = await active_policy(context, "cancel_on_close")
    if active and (runs := await active.live_runs(request.branch)):
        pull = await pulls.get(active.project.repo, request.number)
        left = may_touch.left_by_close(runs, pull, await siblings(active.project, pull))
        await active.cancel(left, words.closed_reason(pull))


@dataclass(frozen=True, slots=True)
class MovedPull(ClosedPullRuns):
    pushed_at: datetime


@handler("control.superseded", MovedPull, Priority.URGENT)
async def cancel_superseded(request: MovedPull, context: Context) -> None:
    """Cancel the runs of a pull request's older commits.

    The runs are read before the pull request, so that none is newer than its head.
    """
    active = await active_policy(context, "cancel_superseded")
    if active and (runs := await active.live_runs(request.branch)):
        pull = await pulls.get(active.project.repo, request.number)
        older = may_touch.superseded(
            runs, pull, await siblings(active.project, pull), request.pushed_at
        )
        await active.cancel(older, words.superseded_reason(pull))


async def siblings(project: Project, pull: Pull) -> list[Pull]:
    """List the pull requests from the same branch.

    One branch can have several pull requests, and a run doesn't say which one it is for.
    """
    if pull.head_repository is None:
        return []
    owner = pull.head_repository.partition("/")[0]
    return await pulls.from_branch(project.repo, pull.head_branch, owner)


@dataclass(frozen=True, slots=True)
class FailedJob:
    """It names the run and not the job, so a matrix's failures merge into one task."""

    run: int
    branch: str
    sha: str = ""

    @property
    def lane(self) -> str:
        """The commit's, since two of its runs may fail and want to cancel the same third."""
        return f"control:commit:{self.sha or self.branch}"


@handler("control.fail_fast", FailedJob, Priority.URGENT)
async def fail_fast(request: FailedJob, context: Context) -> None:
    active = await active_policy(context, "fail_fast")
    if not (active and (runs := await active.live_runs(request.branch))):
        return
    source = await cancels.find_run(active.project, request.run)
    if not (source and (runs := may_touch.on_same_change(runs, source))):
        return
    seen = await survey(context, BranchCommit(source.head_sha or "", request.branch))
    document = next((d for run, d in seen.documents.items() if run.id == source.id), None)
    if document is None:  # the workflow has run again on this commit
        return
    explanation = (await explain_run(active.project, document)).explanation
    if job := may_touch.cheap_failure(explanation, active.project.config.policies.fail_fast.jobs):
        earlier = [run for run in runs if may_touch.started_before(run, job.completed_at)]
        await active.cancel(earlier, words.fail_fast_reason(source, job))

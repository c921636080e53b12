"""Read a branch's trial runs, and open the removals that they justify."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from bot.core.config.platforms import Platforms
from bot.core.reports.model import Result
from bot.core.reports.names import short_name
from bot.core.runs.choosing import newest
from bot.core.runs.read.rest import from_rest
from bot.edges.github import actions
from bot.edges.github.actions import Document
from bot.edges.processes import run_limited
from bot.features.skips.retiring import candidates
from bot.features.skips.retiring.deciding import Retirement, Series, TrialRun, TriedSkip, retirement
from bot.work.context import Context, Project, handler
from bot.work.findings.gather.results import results_in
from bot.work.findings.gather.runs import runs_of
from bot.work.machines import Machine, machine_of
from bot.work.proposals.branch import Branch
from bot.work.proposals.model import Proposal, ProposalKind, StoredSkip
from bot.work.proposals.publish import publish
from bot.work.proposals.workspace import BRANCHES_LANE, open_workspace
from bot.work.task import Outcome, Priority


@dataclass(frozen=True, slots=True)
class TrialEnded:
    branch: str
    workflow: int
    name: str
    path: str

    @property
    def lane(self) -> str:
        return f"retire:{self.branch}"


@dataclass(frozen=True, slots=True)
class Removals:
    proposals: Sequence[Proposal]

    @property
    def lane(self) -> str:
        return BRANCHES_LANE


@handler("skips.retire", TrialEnded, Priority.BACKGROUND)
async def read_trials(request: TrialEnded, context: Context) -> Outcome | None:
    """Read a branch's trial runs, and propose the removals that they justify."""
    project = await context.project_or_defaults()
    config, platforms = project.config.skips, project.config.platforms
    is_trial = config.is_trial(request.name, request.path) and project.is_trunk(request.branch)
    if not (is_trial and config.enabled):
        return None
    listed = await _last_runs(project, request)
    if not (ripe := [runs for runs in listed if len(runs) == config.retire_after]):
        return None
    async with open_workspace(project) as workspace:
        if not (branch := await Branch.fetch(workspace, request.branch)):
            return None
        entries = await branch.compute(candidates.on_trial, branch, platforms)
        for sha in {runs[-1]["head_sha"] for runs in ripe} - {branch.tip}:
            then = await Branch.at(workspace, branch.name, sha)
            entries = await then.compute(candidates.still_there, then, entries, platforms)
        if not entries:
            return None
        tried = await branch.compute(candidates.with_namesakes, branch, entries)
    trials = [[await _read(project, run, entries) for run in runs] for runs in listed]
    in_use = await _gpus_in_use(project, branch.tip)
    found = await run_limited(
        _proposals, branch.name, tried, trials, config.retire_after, in_use, platforms
    )
    return Outcome([open_removals.task(context.origin, Removals(found))] if found else [])


@handler("skips.retire_open", Removals, Priority.BACKGROUND)
async def open_removals(request: Removals, context: Context) -> None:
    async with open_workspace(await context.project()) as workspace:
        for proposal in request.proposals:
            await publish(workspace, proposal, automatic=True)


async def _last_runs(project: Project, request: TrialEnded) -> list[list[Document]]:
    """Return the last runs of each trial workflow, since each may stand for another platform."""
    repo, config = project.repo, project.config.skips
    scheduled = await actions.scheduled_runs(repo, request.branch)
    others = (run["workflow_id"] for run in scheduled if config.is_trial(run["name"], run["path"]))
    found = []
    for workflow in sorted({request.workflow, *others}):
        runs = await actions.recent_runs(repo, workflow, request.branch)
        own = (
            run for run in runs if is_trial_event(run, repo.name) and run["conclusion"] != "skipped"
        )
        found.append(sorted(own, key=lambda run: -run["id"])[: config.retire_after])
    return found


def is_trial_event(run: Document, repo: str) -> bool:
    """Whether the run was started as a trial may be.

    Only the default branch has scheduled runs, so a release branch's are started by hand.
    """
    is_own = (run["head_repository"] or {}).get("full_name") == repo
    return is_own and run["event"] in ("schedule", "workflow_dispatch", "push")


async def _read(project: Project, document: Document, entries: Sequence[StoredSkip]) -> TrialRun:
    run = from_rest({"run": document, "jobs": await actions.jobs(project.repo, document)})
    jobs = [job for job in run.jobs if job.conclusion != "skipped"]
    # A function's name stands for its variants, and a class or a file for any name.
    names = (short_name(each.test).partition("[")[0] for each in entries if "::test" in each.test)
    wanted = {f"{name}*" for name in names} if all("::test" in e.test for e in entries) else {"*"}
    machines = {job: machine_of(job, run.name, project.config.platforms) for job in jobs}
    results: dict[Machine, list[Result]] = {
        machines[j]: [] for j in jobs if machines[j].hardware or j.conclusion != "success"
    }
    for each in await results_in(project, run, jobs, wanted):
        if each.job in machines and each.job and each.tests:
            results.setdefault(machines[each.job], []).extend(each.tests)
    return TrialRun(run.url or "", results)


async def _gpus_in_use(project: Project, sha: str) -> set[str]:
    """A skip for everywhere stays on a kind of GPU that no trial run has."""
    documents, platforms = await runs_of(project.repo, sha), project.config.platforms
    names: set[str] = set()
    for run in newest(
        each for each in documents if not project.config.skips.is_trial(each.name, each.path)
    ):
        jobs = from_rest({"jobs": await actions.jobs(project.repo, documents[run])}).jobs
        names.update(*(machine_of(job, run.name, platforms).hardware for job in jobs))
    return {name for name in names if not platforms[name].family}


def _proposals(
    base: str,
    tried: Sequence[TriedSkip],
    trials: Sequence[Series],
    needed: int,
    in_use: set[str],
    platforms: Platforms,
) -> list[Proposal]:
    """One for each ticket, or for skips without one for each file."""
    groups: dict[str, list[Retirement]] = defaultdict(list)
    for candidate in tried:
        if found := retirement(candidate, trials, needed, in_use, platforms):
            groups[found.entry.ticket or found.entry.test.partition("::")[0]].append(found)
    return [
        Proposal(
            ProposalKind.UNSKIP,
            base,
            tuple(each.entry for each in own),
            passes=tuple(dict.fromkeys(chain.from_iterable(each.passes for each in own))),
        )
        for own in groups.values()
    ]

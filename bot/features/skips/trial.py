"""Say on a proposal's pull request what its own runs did with the tests."""

from dataclasses import dataclass

from bot.core.base.pulls import Pull, PullState
from bot.core.reports.model import FAILING
from bot.core.reports.names import short_name
from bot.core.runs.choosing import newest
from bot.core.runs.model import Job
from bot.edges.github import comments, pulls
from bot.features.skips.trial_results import is_on, trials
from bot.features.skips.words import TRIAL_MARKER, trial_comment
from bot.work.builds.stored import builds_of
from bot.work.context import Context, Project, handler
from bot.work.events import BUILD_STORED, BuildEvent
from bot.work.findings.gather.results import results_in
from bot.work.findings.gather.runs import read_run, runs_of
from bot.work.findings.model import Results
from bot.work.machines import Machine, machine_of
from bot.work.proposals.branch import Branch
from bot.work.proposals.doubts import doubts_about
from bot.work.proposals.marker import proposal_of
from bot.work.proposals.model import Proposal, ProposalKind, Trial
from bot.work.proposals.workspace import open_workspace
from bot.work.task import Outcome


@dataclass(frozen=True, slots=True)
class OwnBranch:
    name: str

    @property
    def lane(self) -> str:
        return f"trial:{self.name}"


@BUILD_STORED.listener
async def on_build(event: BuildEvent, context: Context) -> Outcome:
    repo = context.reader
    found = [] if event.branch else await pulls.with_commit(repo, event.sha)
    own = (pull for pull in found if pull.head_sha == event.sha and proposal_of(pull, repo.name))
    return Outcome([report_trial.task(context.origin, OwnBranch(p.head_branch)) for p in own])


@handler("skips.trial", OwnBranch)
async def report_trial(request: OwnBranch, context: Context) -> None:
    project = await context.project()
    history = await pulls.from_branch(project.repo, request.name)
    pull = next((pull for pull in history if pull.state is PullState.OPEN), None)
    if pull is None or not (proposal := proposal_of(pull, project.repo.name)):
        return
    tried = await _trials(project, pull, proposal)
    mine = await comments.own(project.repo, pull.number)
    if (
        proposal.kind is ProposalKind.UNSKIP
        or any(trial.status in FAILING for trial in tried)
        or comments.marked(mine, TRIAL_MARKER)
        or await _has_doubts(project, proposal)
    ):
        body = trial_comment(proposal, tried, pull.head_sha)
        await comments.put(project.repo, pull.number, body, mine)


async def _trials(project: Project, pull: Pull, proposal: Proposal) -> list[Trial]:
    documents = await runs_of(project.repo, pull.head_sha)
    wanted, platforms = [short_name(test) for test in proposal.tests], project.config.platforms
    names = {name for entry in proposal.entries for name in entry.platforms or [None]}
    jobs: dict[Job, Machine] = {}
    results: list[Results] = []
    runs = [await read_run(project, documents[header]) for header in newest(documents)]
    runs += [found.explanation.run for found in await builds_of(project, pull.head_sha, None)]
    for run in runs:
        jobs |= {job: machine_of(job, run.name, platforms) for job in run.jobs}
        there = [job for job in run.jobs if any(is_on(jobs[job], n, platforms) for n in names)]
        ended = [job for job in there if job.steps and job.conclusion]
        red_first = sorted(ended, key=lambda job: job.conclusion != "failure")
        results += await results_in(project, run, red_first, wanted)
    return list(trials([entry.skip() for entry in proposal.entries], jobs, results, platforms))


async def _has_doubts(project: Project, proposal: Proposal) -> bool:
    async with open_workspace(project) as workspace:
        base = await Branch.fetch(workspace, proposal.base)
        doubts = await doubts_about(workspace, base, proposal) if base else []
        return any(doubt.unconfirmed for doubt in doubts)

"""Say on a proposal's pull request what its own runs did with the tests."""

from dataclasses import dataclass

from bot.decide.causes import explain
from bot.decide.matrix import short_name
from bot.decide.runs import newest
from bot.decide.skips.ageing import is_on, trials
from bot.edges.github import comments, pulls
from bot.model.findings import Findings, Results
from bot.model.proposals import Kind, Proposal, Trial
from bot.model.pulls import Pull, PullState
from bot.model.reports import FAILING
from bot.model.runs import Job
from bot.read.proposals import proposal_of
from bot.render.proposals import TRIAL_MARKER, trial_comment
from bot.tasks import gather
from bot.tasks.context import Context, Project, handler
from bot.tasks.gather.results import results_in
from bot.tasks.skips.branch import Branch
from bot.tasks.skips.publish import doubts_about
from bot.tasks.workspace import open_workspace


@dataclass(frozen=True, slots=True)
class OwnBranch:
    name: str

    @property
    def lane(self) -> str:
        return f"trial:{self.name}"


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
        proposal.kind is Kind.UNSKIP
        or any(trial.status in FAILING for trial in tried)
        or comments.marked(mine, TRIAL_MARKER)
        or await _has_doubts(project, proposal)
    ):
        body = trial_comment(proposal, tried, pull.head_sha)
        await comments.put(project.repo, pull.number, body, mine)


async def _trials(project: Project, pull: Pull, proposal: Proposal) -> list[Trial]:
    documents = await gather.runs_of(project.repo, pull.head_sha)
    wanted, platforms = [short_name(test) for test in proposal.tests], project.config.platforms
    names = {name for entry in proposal.entries for name in entry.platforms or [None]}
    jobs: list[Job] = []
    results: list[Results] = []
    for header in newest(documents):
        run = await gather.read_run(project, documents[header], {})
        there = [job for job in run.jobs if any(is_on(job.name, n, platforms) for n in names)]
        ended = [job for job in there if job.steps and job.conclusion]
        red_first = sorted(ended, key=lambda job: job.conclusion != "failure")
        results += await results_in(project, Findings(explain(run)), red_first, wanted)
        jobs += there
    return list(trials([entry.skip() for entry in proposal.entries], jobs, results, platforms))


async def _has_doubts(project: Project, proposal: Proposal) -> bool:
    async with open_workspace(project) as workspace:
        base = await Branch.fetch(workspace, proposal.base)
        return bool(base and await doubts_about(workspace, base, proposal))

"""Open the pull requests that a failed run needs, and say which skips were held back."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bot.core.base.errors import RefusedError
from bot.core.base.tickets import Ticket, TicketState
from bot.edges import tickets
from bot.edges.github import checks, comments
from bot.edges.github.errors import GitHubError, UninstalledError
from bot.features.skips import notices
from bot.features.skips.held_back import HeldBack, Why
from bot.work.context import Context, Project, handler
from bot.work.proposals.model import Proposal, ProposalState, Proposed
from bot.work.proposals.publish import publish
from bot.work.proposals.workspace import BRANCHES_LANE, home_of, open_workspace

log = logging.getLogger(__name__)

_MAX_TICKETS = 10
"""A run that concerns more is a mass breakage, and is reported once, in a check run."""


@dataclass(frozen=True, slots=True)
class Plan:
    branch: str
    sha: str
    workflow: str
    run_url: str
    proposals: Sequence[Proposal] = ()
    held_back: Sequence[HeldBack] = ()

    @property
    def lane(self) -> str:
        return BRANCHES_LANE


@handler("skips.open", Plan)
async def open_pulls(plan: Plan, context: Context) -> None:
    """Open the plan's pull requests.

    What GitHub refuses is said on the ticket too, and then parks the task for the operator.
    """
    project = await context.project()
    held, refusals = list(plan.held_back), []
    async with open_workspace(project) as workspace:
        for proposal in plan.proposals:
            try:
                result = await publish(workspace, proposal, automatic=True)
            except UninstalledError:
                raise
            except RefusedError as error:
                refusals.append(error)
                result = Proposed(proposal.base, ProposalState.REFUSED, detail=str(error))
            held += [] if result.state.is_fine else _not_opened(proposal, result)
    for each in held:
        log.info("no skip", extra={"test": each.test, "reason": each.why, "detail": each.detail})
    await _report(project, plan, held)
    if refusals:
        raise refusals[0]


def _not_opened(proposal: Proposal, result: Proposed) -> list[HeldBack]:
    why, detail = Why.REFUSED, result.detail or f"{result.base}: {result.state}."
    if result.state is ProposalState.DECLINED and result.pull:
        why, detail = Why.DECLINED, str(result.pull.number)
    names = tuple(map(str, proposal.tickets))
    return [HeldBack(s.test, why, names, s.jobs, detail, s.mismatch) for s in proposal.sightings]


async def _report(project: Project, plan: Plan, held: Sequence[HeldBack]) -> None:
    """Tell each open issue of this repository. What no issue takes goes in a check run."""
    by_ticket: dict[Ticket, list[HeldBack]] = defaultdict(list)
    for each in held:
        for ticket in map(Ticket.parse, each.tickets):
            if number := home_of(project).issue(ticket):
                by_ticket[Ticket(number=number)].append(each)
    states = await tickets.states(project.repo, by_ticket if len(by_ticket) <= _MAX_TICKETS else ())
    told: set[HeldBack] = set()
    for ticket, state in states.items():
        own = by_ticket[ticket]
        if state is TicketState.OPEN and await _tell(project, ticket.number or 0, plan, own):
            told.update(own)
    if untold := [each for each in held if each not in told]:
        repo, name = project.repo, notices.check_name(plan.workflow)
        title, text = notices.check_run(untold, plan.branch, plan.run_url, project.config)
        await checks.put(repo, plan.sha, name, title, text, await checks.find(repo, plan.sha, name))


async def _tell(project: Project, issue: int, plan: Plan, held: Sequence[HeldBack]) -> bool:
    """Comment with what the issue hasn't been told yet. False if it is locked."""
    mine = await comments.own(project.repo, issue)
    try:
        if news := notices.untold(held, plan.branch, mine):
            body = notices.comment(news, plan.branch, plan.run_url, project.config)
            await comments.put(project.repo, issue, body, mine)
    except GitHubError:
        return False
    return True

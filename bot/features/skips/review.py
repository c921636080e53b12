"""Look over a repository's skips: remove those that are fixed, and remind of the old ones."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime

from bot.core.base.errors import RefusedError
from bot.core.base.tickets import Ticket
from bot.core.ledger.model import Skip
from bot.edges import tickets
from bot.edges.github import comments, views
from bot.edges.github.errors import GitHubError
from bot.edges.github.repo import Repo
from bot.features.skips.ageing import is_outdated, overdue, removable
from bot.features.skips.removals import open_removals
from bot.features.skips.retiring.fixed import hand_removals
from bot.features.skips.words import overtaken_comment, reminder, reminder_marker
from bot.work.context import Context, Project, handler
from bot.work.proposals.marker import proposal_of
from bot.work.proposals.model import Proposal, ProposalKind, StoredSkip
from bot.work.proposals.publish import publish
from bot.work.proposals.workspace import BRANCHES_LANE, Workspace, home_of, open_workspace
from bot.work.task import Priority

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class AllSkips:
    closed: int | None = None
    """An issue that was just closed as fixed."""

    @property
    def lane(self) -> str:
        return BRANCHES_LANE


@handler("skips.review", AllSkips, Priority.BACKGROUND)
async def review(request: AllSkips, context: Context) -> None:
    """Propose removing the skips of fixed tickets, on each branch that has them."""
    project = await context.project()
    if not project.config.skips.enabled:
        return
    repo, today = project.repo, datetime.now(UTC).date()
    async with open_workspace(project) as workspace:
        names = filter(project.is_trunk, await workspace.branches())
        ledgers = {name: await _ledger(repo, name) for name in names}
        listed = (skip.ticket for ledger in ledgers.values() for skip in ledger)
        states = await tickets.states(repo, listed)
        removals = [
            Proposal(ProposalKind.UNSKIP, name, tuple(map(StoredSkip.of, skips)))
            for name, ledger in ledgers.items()
            for skips in removable(ledger, states)
        ]
        removals += await hand_removals(workspace, list(ledgers), request.closed)
        refusals = await open_removals(workspace, removals)
        await mend_conflicts(workspace)
        await _flag_overtaken(workspace)
    for ticket, old in overdue(ledgers, states, project.config.skips.review_days, today).items():
        await _remind(project, ticket, old, today)
    if refusals:  # only now, so that one branch's rules hold up no other
        raise refusals[0]


async def mend_conflicts(workspace: Workspace, base: str | None = None) -> None:
    """Write afresh those of our open proposals that a neighbour's merge made conflict."""
    for pull in await workspace.own_pulls():
        proposal = proposal_of(pull, workspace.project.repo.name)
        if proposal and base in (None, pull.base):
            await publish(workspace, proposal)


async def _flag_overtaken(workspace: Workspace) -> None:
    """Comment on a proposal whose tickets changed. Closing it would count as a person's refusal."""
    repo = workspace.project.repo
    for pull in await workspace.own_pulls():
        if proposal := proposal_of(pull, repo.name):
            states = await tickets.states(repo, proposal.tickets)
            if is_outdated(proposal, states):
                body = overtaken_comment(proposal, workspace.project.config)
                await comments.put(repo, pull.number, body)


async def _ledger(repo: Repo, branch: str) -> Sequence[Skip]:
    """One branch's broken ledger doesn't hold up the others."""
    try:
        return await views.ledger(repo, branch)
    except RefusedError as error:
        log.warning("ledger not read", extra={"branch": branch, "reason": str(error)})
        return ()


async def _remind(
    project: Project, ticket: Ticket, skips: Sequence[tuple[str, Skip]], today: date
) -> None:
    number, home = home_of(project).issue(ticket), project.repo
    if number is None:
        return  # a ledger's author needn't be able to write to the repository that it names
    store, note = project.edges.store, f"reminded:{home.name}:{ticket}"
    try:
        if not (
            await store.get(note)  # it stays the only one, even if somebody deletes it
            or comments.marked(await comments.own(home, number), reminder_marker(home.name))
        ):
            body = reminder(home.name, skips, today)
            await comments.put(home, number, body, mine=())
    except GitHubError as error:
        log.warning("no reminder", extra={"ticket": str(ticket), "reason": str(error)})
    else:
        if not home.dry_run:
            await store.put(note, True)

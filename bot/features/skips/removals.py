"""Open the removal of each skip whose tickets are fixed, on the branches that have the fix."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from bot.core.base.commits import AlreadyApplied
from bot.core.base.errors import RefusedError
from bot.core.base.tickets import Ticket
from bot.edges.git.clone import Clone
from bot.edges.github import comments, issues
from bot.edges.github.errors import GitHubError
from bot.features.skips import words
from bot.work.proposals.model import Proposal, ProposalState, Proposed
from bot.work.proposals.publish import publish
from bot.work.proposals.workspace import Workspace, home_of


async def open_removals(
    workspace: Workspace,
    removals: Sequence[Proposal],
) -> list[RefusedError]:
    """Return what GitHub refused, so that one branch's rules hold up no other branch."""
    refusals: list[RefusedError] = []
    fixes: dict[Ticket, str | None] = {}
    kept: dict[Ticket, list[Proposed]] = {}
    for removal in sorted(removals, key=lambda each: each.base != workspace.project.main):
        try:
            result = await _lacking_fix(workspace, removal, fixes)
            result = result or await publish(workspace, removal, automatic=True)
        except RefusedError as error:
            refusals.append(error)
            result = Proposed(removal.base, ProposalState.REFUSED, detail=str(error))
        if not result.state.is_fine and result.state is not ProposalState.DECLINED:
            kept.setdefault(removal.tickets[0], []).append(result)
    for ticket, results in kept.items():
        await _tell(workspace, ticket, results)
    return refusals


async def _lacking_fix(
    workspace: Workspace, removal: Proposal, fixes: dict[Ticket, str | None]
) -> Proposed | None:
    """A ticket is closed when the main branch gets the fix. A release may never get it."""
    project = workspace.project
    if removal.base == project.main or not (tip := await workspace.tip(removal.base)):
        return None
    for ticket in removal.tickets:
        if not (number := home_of(project).issue(ticket)):
            continue
        if ticket not in fixes:
            fixes[ticket] = await issues.closing_commit(project.repo, number)
        if (fix := fixes[ticket]) and not await asyncio.to_thread(_has, workspace.clone, tip, fix):
            detail = f"It lacks {fix[:12]}, the commit that closed this issue."
            return Proposed(removal.base, ProposalState.REFUSED, detail=detail)
    return None


def _has(clone: Clone, tip: str, fix: str) -> bool:
    """A fix that was made in another repository reaches every branch alike."""
    try:
        commit = clone.show(fix)
    except RefusedError:
        return True
    if clone.is_ancestor(fix, tip) or clone.mentioning(tip, [f"picked from commit {fix}"], 1, fix):
        return True
    return isinstance(clone.pick(commit, tip, "the fix"), AlreadyApplied)


async def _tell(workspace: Workspace, ticket: Ticket, results: Sequence[Proposed]) -> None:
    """Keep one comment on the issue. One that is locked by now goes without."""
    if number := home_of(workspace.project).issue(ticket):
        with suppress(GitHubError):
            await comments.put(workspace.project.repo, number, words.still_skipped(results))

"""Carry a merged skip over to another branch."""

from dataclasses import replace

from bot.core.base.pulls import Pull
from bot.work.proposals.branch import Branch
from bot.work.proposals.model import (
    PickedFrom,
    Proposal,
    ProposalKind,
    ProposalState,
    Proposed,
    StoredSkip,
)
from bot.work.proposals.publish import publish
from bot.work.proposals.workspace import Workspace


async def pick_merged(
    workspace: Workspace, pull: Pull, proposal: Proposal, target: str
) -> Proposed:
    """Carry over the entries as the base has them now: a reviewer may have changed them."""
    base = await Branch.fetch(workspace, pull.base)
    skips = [skip for skip in (base.ledger if base else ()) if skip.test in proposal.tests]
    if not skips:
        return Proposed(target, ProposalState.REFUSED, detail=f"{pull.base} no longer has the skip")
    source = PickedFrom(pull.merge_commit or "", pull.title, pull.number)
    entries = tuple(map(StoredSkip.of, skips))
    pick = replace(
        proposal, kind=ProposalKind.PICK, base=target, entries=entries, onto=(), source=source
    )
    return await publish(workspace, pick)

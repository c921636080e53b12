"""Find the generated test names that may not mean, on a base branch, the test that failed."""

from bot.work.proposals.branch import Branch
from bot.work.proposals.model import Doubt, Proposal, ProposalKind
from bot.work.proposals.workspace import Workspace


async def doubts_about(workspace: Workspace, base: Branch, proposal: Proposal) -> list[Doubt]:
    if proposal.kind is ProposalKind.UNSKIP:
        return []
    doubts = []
    for test in dict.fromkeys(entry.test for entry in proposal.entries if not entry.glob):
        here = await base.compute(base.locate, test)
        if here is None or here.path is None:
            continue
        seen_on = [seen.branch for seen in proposal.sightings if seen.test == test]
        unconfirmed, differs = not here.confirmed and base.name not in seen_on, None
        other = await Branch.fetch(workspace, seen_on[0]) if seen_on and unconfirmed else None
        if other and (there := await other.compute(other.locate, test)):
            differs = there.generator != here.generator
        if unconfirmed or here.positional:
            doubts.append(Doubt(test, unconfirmed, here.positional, differs))
    return doubts

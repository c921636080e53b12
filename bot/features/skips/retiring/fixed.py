"""Open the removal of hand-written skips when the issue that they cite is closed as fixed.

Only issues that close while the App is installed count. Otherwise its first day would bring a pull
request for every old reference.
"""

from collections import defaultdict
from collections.abc import Sequence

from bot.core.base.tickets import Ticket, TicketState
from bot.edges import tickets
from bot.features.skips.retiring.candidates import citing
from bot.work.proposals.branch import Branch
from bot.work.proposals.model import Proposal, ProposalKind, StoredSkip
from bot.work.proposals.workspace import Workspace


async def hand_removals(
    workspace: Workspace, branches: Sequence[str], closed: int | None
) -> list[Proposal]:
    """Propose removing the hand-written skips that cite a fixed issue.

    An issue is remembered while a skip cites it, since a release may get the fix much later.
    """
    project = workspace.project
    store, note = project.edges.store, f"fixed-by-hand:{project.repo.name}"
    remembered = await store.get(note) or []
    watched = {Ticket(number=number) for number in (*remembered, closed) if number}
    groups: dict[tuple[str, Ticket], list[StoredSkip]] = defaultdict(list)
    cited: set[int] = set()
    for name in branches if watched else ():
        if not (branch := await Branch.fetch(workspace, name)):
            continue
        found = await branch.compute(citing, branch, watched, project.config.platforms)
        states = await tickets.states(project.repo, (t for _, own in found for t in own))
        for entry, own in found:
            cited.update(ticket.number or 0 for ticket in watched.intersection(own))
            if all(states[ticket] is TicketState.FIXED for ticket in own):
                groups[name, own[0]].append(entry)
    if sorted(cited) != remembered:
        await store.put(note, sorted(cited))
    return [Proposal(ProposalKind.UNSKIP, name, tuple(own)) for (name, _), own in groups.items()]

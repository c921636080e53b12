"""Decide which skips can go, which are overdue, and which proposals are out of date."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date

from bot.core.base.tickets import Ticket, TicketState
from bot.core.ledger.model import Skip
from bot.work.proposals.model import Proposal, ProposalKind


def removable(ledger: Sequence[Skip], states: Mapping[Ticket, TicketState]) -> list[list[Skip]]:
    """The entries of each test whose every ticket is closed as fixed, a list for each ticket."""
    by_test: dict[str, list[Skip]] = defaultdict(list)
    for skip in sorted(ledger, key=lambda skip: (str(skip.ticket), skip.test)):
        by_test[skip.test].append(skip)
    by_ticket: dict[Ticket, list[Skip]] = defaultdict(list)
    for skips in by_test.values():
        if all(states.get(skip.ticket) is TicketState.FIXED for skip in skips):
            by_ticket[skips[0].ticket] += skips
    return list(by_ticket.values())


def overdue(
    ledgers: Mapping[str, Sequence[Skip]],
    states: Mapping[Ticket, TicketState],
    review_days: int,
    today: date,
) -> dict[Ticket, list[tuple[str, Skip]]]:
    """The skips past their review age, with their branches, under each issue that isn't fixed."""
    found: dict[Ticket, list[tuple[str, Skip]]] = defaultdict(list)
    for branch, ledger in ledgers.items():
        for skip in ledger:
            old = skip.added is not None and 0 < review_days < (today - skip.added).days
            unfixed = states.get(skip.ticket) in (TicketState.OPEN, TicketState.DROPPED)
            if old and unfixed:
                found[skip.ticket].append((branch, skip))
    return found


def is_outdated(proposal: Proposal, states: Mapping[Ticket, TicketState]) -> bool:
    """Whether its tickets have since been fixed, for a skip, or reopened, for a removal."""
    now = {states.get(ticket) for ticket in proposal.tickets}
    if proposal.kind is ProposalKind.UNSKIP:
        return TicketState.OPEN in now and not (proposal.asked_by or proposal.passes)
    return now == {TicketState.FIXED}

"""A branch's skips as the entries that a removal would have. These functions parse its source."""

import re
from collections.abc import Collection, Sequence
from functools import cache

from bot.core.base.tickets import Ticket
from bot.core.base.trees import ChangedTree
from bot.core.config.platforms import Platforms
from bot.core.retire.by_hand import HandSkips
from bot.core.retire.choosing import for_tickets, for_trial, skips_left, skips_meant
from bot.features.skips.retiring.deciding import TriedSkip
from bot.work.proposals.branch import Branch
from bot.work.proposals.drafting import draft
from bot.work.proposals.model import Proposal, StoredSkip


def on_trial(branch: Branch, platforms: Platforms) -> list[StoredSkip]:
    """List the skips that trial runs can retire.

    A pass proves nothing about a skip that also depends on something that we can't see.
    """
    skips = HandSkips(branch.tree, platforms, branch.home)
    exact = (r for r in for_trial(skips, ()) if all(case.is_exact for case in r.cases))
    return [*map(StoredSkip.of, branch.ledger), *map(StoredSkip.of_removal, exact)]


def still_there(
    branch: Branch, entries: Sequence[StoredSkip], platforms: Platforms
) -> list[StoredSkip]:
    """Return those that an earlier commit had too. A pass from before a skip says nothing of it."""
    paths = {entry.test.partition("::")[0] for entry in entries if entry.by_hand}
    by_hand = {
        (each.test, key)
        for each in HandSkips(branch.tree, platforms, branch.home).in_files(paths)
        for key in each.keys
    }
    listed = {(skip.test, skip.platforms) for skip in branch.ledger}
    return [
        each
        for each in entries
        if (
            (each.test, each.by_hand) in by_hand
            if each.by_hand
            else (each.test, each.platforms) in listed
        )
    ]


def with_namesakes(branch: Branch, entries: Sequence[StoredSkip]) -> list[TriedSkip]:
    @cache
    def defined_in(path: str) -> list[str]:
        source = branch.tree.read(path) or b""
        return [name.decode() for name in re.findall(rb"\b(?:def|class) +(\w+)", source)]

    found = []
    for entry in entries:
        path, *names = entry.test.split("::")
        defined = defined_in(path) if entry.by_hand else []
        longer = (each for each in defined if not names or each.startswith(tuple(names)))
        found.append(TriedSkip(entry, frozenset(longer) - {*names[-1:]}))
    return found


def citing(
    branch: Branch, tickets: Collection[Ticket], platforms: Platforms
) -> list[tuple[StoredSkip, tuple[Ticket, ...]]]:
    """Return each hand-written skip for a fault that cites one of them, with all that it cites."""
    found = for_tickets(HandSkips(branch.tree, platforms, branch.home), tickets)
    return [(StoredSkip.of_removal(each), each.skip.skip.tickets) for each in found]


def named(
    branch: Branch, names: Sequence[str], tickets: Sequence[Ticket], platforms: Platforms
) -> list[StoredSkip]:
    skips = HandSkips(branch.tree, platforms, branch.home)
    listed, by_hand = skips_meant(skips, branch.ledger, names, tickets)
    return [
        *(StoredSkip.of(s) for s in branch.ledger if s in listed),
        *map(StoredSkip.of_removal, by_hand),
    ]


def left_after(
    branch: Branch,
    removal: Proposal,
    names: Sequence[str],
    tickets: Sequence[Ticket],
    platforms: Platforms,
) -> list[str]:
    """Describe the hand-written skips of these tests or tickets that the removal leaves."""
    after = ChangedTree(branch.tree, draft(branch, removal, platforms).changes)
    return skips_left(HandSkips(after, platforms, branch.home), names, tickets)

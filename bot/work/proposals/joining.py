"""How a new proposal relates to the pull requests that its branch has had."""

from collections.abc import Iterable
from dataclasses import replace

from bot.core.base.errors import RefusedError
from bot.core.ledger.model import union
from bot.work.proposals.model import MAX_ENTRIES, Proposal, ProposalKind, StoredSkip


def without_declined(new: Proposal, declined: Iterable[Proposal]) -> Proposal:
    """Leave out what a person turned down, unless a person asks for it now."""
    tests = set() if new.asked_by else {test for old in declined for test in old.tests}
    return replace(new, entries=tuple(entry for entry in new.entries if entry.test not in tests))


def joined(old: Proposal | None, new: Proposal) -> Proposal:
    """Add a new proposal to the open one for the same ticket and branch."""
    old = old or replace(new, entries=(), sightings=())
    entries = {(entry.test, entry.ticket, entry.by_hand): entry for entry in old.entries}
    for entry in new.entries:
        key = entry.test, entry.ticket, entry.by_hand
        widen = key in entries and new.kind is ProposalKind.SKIP and not new.asked_by
        entries[key] = _widened(entries[key], entry) if widen else entry
    # The next review removes the rest of a fixed ticket's skips. Nothing else comes back by itself.
    if len(entries) > MAX_ENTRIES and (new.asked_by or new.kind is not ProposalKind.UNSKIP):
        raise RefusedError(
            f"A ticket's pull request takes {MAX_ENTRIES} skips. firstfail skip has no limit."
        )
    kept = tuple(entries.values())[:MAX_ENTRIES]
    tests = {entry.test for entry in kept}
    # The first sighting on a branch stands, or every failing run would edit the pull request.
    sightings = {(seen.test, seen.branch): seen for seen in (*new.sightings, *old.sightings)}
    passes = {(each.test, each.platform): each for each in (*new.passes, *old.passes)}
    return replace(
        old,
        passes=tuple(passes[key] for key in sorted(passes, key=str) if key[0] in tests),
        entries=kept,
        sightings=tuple(seen for (test, _), seen in sorted(sightings.items()) if test in tests),
        onto=tuple(sorted({*old.onto, *new.onto})),
    )


def _widened(old: StoredSkip, new: StoredSkip) -> StoredSkip:
    return replace(old, platforms=union(old.platforms, new.platforms))

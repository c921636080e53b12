"""Work out the edit that a proposal makes on its base branch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.core.base.trees import ChangedTree, Changes
from bot.core.config.platforms import Platforms
from bot.core.edit import editing
from bot.core.retire.by_hand import HandSkips
from bot.core.retire.removing import remove_by_key
from bot.work.proposals.branch import Branch
from bot.work.proposals.model import Proposal, ProposalKind, StoredSkip


@dataclass(frozen=True, slots=True)
class Draft:
    proposal: Proposal
    """Without the tests that the branch lacks, or skips by hand."""
    changes: Changes
    by_hand: tuple[str, ...] = ()
    """Each `path:line` where the branch's own code skips one of the tests."""
    why_block: Mapping[str, str] = field(default_factory=dict)
    """For each test that gets our block at the end of its file, why no short edit would do."""


def draft(base: Branch, proposal: Proposal, platforms: Platforms) -> Draft:
    if proposal.kind is ProposalKind.UNSKIP:
        return Draft(proposal, _removal(base, proposal.entries, platforms))
    skips = {entry.skip(): entry for entry in proposal.entries}
    present = [skip for skip in skips if not skip.path or base.locate(skip.test, skip.glob)]
    by_hand = base.skipped_by_hand(present, platforms)
    new = [skip for skip in present if skip not in by_hand]
    changes = editing.add(base.tree, base.ledger, new, platforms)
    return Draft(
        replace(proposal, entries=tuple(skips[skip] for skip in new)),
        changes,
        tuple(dict.fromkeys(by_hand.values())),
        editing.reasons_for_block(ChangedTree(base.tree, changes), new, platforms),
    )


def _removal(base: Branch, entries: Sequence[StoredSkip], platforms: Platforms) -> Changes:
    """An entry that only narrows takes its platforms from the skip as the ledger has it now."""
    going = {(e.test, e.skip().ticket): e for e in entries if not e.by_hand}
    kept = []
    for skip in base.ledger:
        if not (entry := going.get((skip.test, skip.ticket))):
            kept.append(skip)
        elif entry.stays:
            newer = set(skip.platforms) - set(entry.platforms)
            kept.append(replace(skip, platforms=tuple(sorted({*entry.stays, *newer}))))
    ours = editing.rewrite(base.tree, base.ledger, kept, platforms)
    by_hand = {(entry.test, entry.by_hand): entry.stays for entry in entries if entry.by_hand}
    skips = HandSkips(ChangedTree(base.tree, ours), platforms, base.home)
    return {**ours, **remove_by_key(skips, by_hand)}

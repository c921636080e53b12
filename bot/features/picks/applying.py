"""Apply a merged change to a branch with git, and find what became of it there before.

These functions block.
"""

from collections.abc import Sequence
from dataclasses import replace

from bot.core.base.commits import AlreadyApplied, Conflict, Person, Picked
from bot.core.base.pulls import Pull
from bot.edges.git.clone import Clone
from bot.features.picks.model import Landed
from bot.work.proposals.messages import pick_message


def apply(
    clone: Clone, landed: Landed, tip: str, signer: Person | None
) -> Picked | AlreadyApplied | Conflict:
    """Cherry-pick a pull request's commits onto `tip`.

    Only the files show whether a branch has a change now: its history may hold a revert.
    """
    if len(landed.commits) > 1:  # on top of the whole, its first commit alone would conflict
        whole = replace(landed.commits[-1], parents=(landed.before,))
        if isinstance(clone.pick(whole, tip, "the whole change"), AlreadyApplied):
            return AlreadyApplied()
    top = tip
    for commit in landed.commits:
        picked = clone.pick(commit, top, pick_message(commit.message, commit.sha, signer))
        if isinstance(picked, Conflict):
            return picked
        top = picked.sha if isinstance(picked, Picked) else top
    return AlreadyApplied() if top == tip else Picked(top)


def earlier_history(clone: Clone, landed: Landed, tip: str, merged: Sequence[Pull]) -> str | None:
    """Say how a branch that lacks the change once had it. `merged` are our earlier picks."""
    sha = landed.after
    picks = clone.mentioning(tip, [f"(cherry picked from commit {sha})"], 5, exclude=sha)
    arrivals = [
        *(commit.sha for commit in picks),
        *(pull.merge_commit for pull in merged if pull.merge_commit),
        *([sha] if clone.is_ancestor(sha, tip) else []),
    ]
    if not arrivals:
        return None
    shas = {*arrivals, *(commit.sha for commit in landed.commits)}
    reverts = clone.mentioning(tip, [f"This reverts commit {each}" for each in sorted(shas)], 1)
    since = f"{reverts[0].sha[:12]} reverted it" if reverts else "its lines have changed since"
    return f"The branch got this change in {arrivals[0][:12]}, and {since}."

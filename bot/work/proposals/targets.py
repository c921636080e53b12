"""Where a pick may go, and which picks are due."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase

from bot.core.base.commits import OWN_PREFIX, Commit
from bot.core.base.pulls import Pull
from bot.core.config.model import CONFIG_PATH, Config
from bot.work.proposals.model import ProposalKind, ProposalState, Proposed

LABEL_PREFIX = "cherry-pick:"


def is_target(config: Config, branch: str) -> bool:
    globs = (*config.release_branches, *config.picks.branches)
    return not branch.startswith(OWN_PREFIX) and any(fnmatchcase(branch, glob) for glob in globs)


def spelt_right(typed: Iterable[str], branches: Collection[str]) -> list[str]:
    """Put the case of each name right, where only one branch can be meant."""
    found = []
    for name in typed:
        same = [branch for branch in branches if branch.lower() == name.lower()]
        found.append(same[0] if len(same) == 1 else name)
    return list(dict.fromkeys(found))


def objection(target: str, base: str, branches: Collection[str], config: Config) -> Proposed | None:
    """Why a change to `base` can't be picked to `target`, as far as the names show."""
    if target not in branches:
        allowed = [branch for branch in branches if is_target(config, branch)]
        near = _nearest(target, allowed)
        advice = f"Did you mean {' or '.join(near)}?" if near else None
        return Proposed(target[:250], ProposalState.NO_SUCH_BRANCH, detail=advice)
    if target == base:
        return Proposed(
            target, ProposalState.REFUSED, detail="The change is made on that branch itself."
        )
    if not is_target(config, target):
        detail = f"It matches neither release_branches nor picks.branches in {CONFIG_PATH}."
        return Proposed(target, ProposalState.REFUSED, detail=detail)
    return None


def label_target(label: str) -> str | None:
    if not label.lower().startswith(LABEL_PREFIX):
        return None
    return label[len(LABEL_PREFIX) :].strip() or None


def original(pull: Pull, repo: str) -> int:
    """A pick of our pick is named after the first pull request, so that no target gets two."""
    number = pull.head_branch.removeprefix(f"{OWN_PREFIX}{ProposalKind.PICK}/").partition("/")[0]
    is_pick = pull.head_repository == repo and pull.head_branch.startswith(OWN_PREFIX)
    return int(number) if is_pick and number.isdecimal() and len(number) < 12 else pull.number


def credited(merge: Commit, merged: Sequence[Commit]) -> Commit:
    """A merge commit's author only pressed the button. `merged` has the real ones, newest first."""
    written = [commit for commit in reversed(merged) if len(commit.parents) == 1]
    if not written:
        return merge
    first, *others = dict.fromkeys(commit.author for commit in written)
    lines = (line for commit in written for line in commit.message.split("\n"))
    named = [line for line in lines if line.lower().startswith("co-authored-by:")]
    credits = "\n".join([*(f"Co-authored-by: {person}" for person in others), *named])
    message = f"{merge.message.rstrip()}\n\n{credits}"
    return replace(merge, author=first, authored_at=written[0].authored_at, message=message)


def _nearest(name: str, branches: Sequence[str]) -> list[str]:
    """People leave out the `release/`, or put `origin/` before it."""
    ends = [b for b in branches if b.endswith(f"/{name}") or name.endswith(f"/{b}")]
    return ends[:3] or get_close_matches(name[:250], branches, n=3)

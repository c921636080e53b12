"""What a merged pull request put on its base, and whether that is only skips."""

import asyncio
from itertools import takewhile

from bot.core.base.commits import Commit
from bot.core.base.errors import RefusedError
from bot.core.base.pulls import Pull
from bot.core.config.platforms import Platforms
from bot.core.ledger.read import is_ledger_file
from bot.edges.github import pulls
from bot.features.picks.model import Landed
from bot.work.proposals.branch import Branch
from bot.work.proposals.drafting import draft
from bot.work.proposals.landing import lands
from bot.work.proposals.marker import proposal_of
from bot.work.proposals.model import MAX_ENTRIES, Proposal, ProposalKind, StoredSkip
from bot.work.proposals.targets import credited
from bot.work.proposals.workspace import Workspace

MAX_COMMITS = 250


async def landed_by(workspace: Workspace, pull: Pull) -> Landed:
    """Find the commits that a pull request added to its branch.

    No field gives the merge method, so it is read from the commits.
    """
    clone = workspace.clone
    if pull.merge_commit is None:
        raise RefusedError("GitHub names no commit for this merge")
    last = await asyncio.to_thread(clone.show, pull.merge_commit)
    if len(last.parents) > 1 and last.sha != pull.head_sha:
        return await _by_merge_commit(workspace, pull, last)
    if lands(last, pull):  # a merge bot marks each commit that it lands
        recent = await asyncio.to_thread(clone.log, last.sha, limit=MAX_COMMITS)
        commits = list(takewhile(lambda commit: lands(commit, pull), recent))[::-1]
    else:
        commits = await _rebased(workspace, pull, last) or [last]
    if any(len(commit.parents) != 1 for commit in commits):
        raise RefusedError("its commits were pushed as they are, and not each has one parent")
    return Landed(tuple(commits))


async def _by_merge_commit(workspace: Workspace, pull: Pull, merge: Commit) -> Landed:
    """One merge commit may land a whole stack. Then only this layer's own commits are taken."""
    own = [commit.sha for commit in await pulls.commits(workspace.project.repo, pull.number)]
    brought = await asyncio.to_thread(workspace.clone.log, merge.parents[1], merge.parents[0])
    by_sha = {commit.sha: commit for commit in brought}
    is_all = by_sha.keys() <= set(own) or len(own) >= MAX_COMMITS
    if merge.parents[1] == pull.head_sha and is_all:
        return Landed((credited(merge, brought[:MAX_COMMITS]),))
    commits = [by_sha[sha] for sha in own if sha in by_sha]
    has_merges = any(len(commit.parents) > 1 for commit in commits)
    if pull.head_sha not in by_sha or len(own) >= MAX_COMMITS or has_merges:
        raise RefusedError(
            f"it was merged as part of {merge.sha[:12]}, and its own change can't be told from "
            "the rest of that merge"
        )
    return Landed(tuple(commits))


async def _rebased(workspace: Workspace, pull: Pull, last: Commit) -> list[Commit]:
    """Return the commits that a rebase landed.

    A rebase keeps each commit's date and message, and a squash doesn't. GitHub's own ties between
    commits and pull requests may lag the merge, so they only rule out the commits that a pull
    request lower in a stack has brought.
    """
    repo = workspace.project.repo
    written = [(c.authored_at, c.message) for c in await pulls.commits(repo, pull.number)]
    if len(written) >= MAX_COMMITS and last.sha == pull.head_sha:
        raise RefusedError(f"it has {MAX_COMMITS} commits or more")
    commits: list[Commit] = []
    for commit in await asyncio.to_thread(workspace.clone.log, last.sha, limit=len(written)):
        if (commit.authored_at, commit.message.strip()) not in written:
            break
        other = await pulls.that_merged(repo, commit.sha) if commits else None
        if other and other.number != pull.number:
            break
        commits.insert(0, commit)
    return commits


async def as_proposal(workspace: Workspace, pull: Pull, landed: Landed) -> Proposal | None:
    """Return the change as skips that can be written afresh, if that would leave nothing out."""
    changed = set(await asyncio.to_thread(workspace.clone.changed, landed.before, landed.after))
    sources = {path for path in changed if not is_ledger_file(path)}
    if sources == changed:
        return None
    own = proposal_of(pull, workspace.project.repo.name)
    if own and sources <= {entry.skip().path for entry in own.entries}:
        return own
    try:
        before = await Branch.at(workspace, pull.base, landed.before)
        after = await Branch.at(workspace, pull.base, landed.after)
        platforms = workspace.project.config.platforms
        return await before.compute(_only_skips, before, after, own, sources, platforms)
    except RefusedError:  # a ledger that we can't read, or a skip that we wouldn't write
        return None


def _only_skips(
    before: Branch, after: Branch, own: Proposal | None, sources: set[str], platforms: Platforms
) -> Proposal | None:
    """Recognise a change that is only skips: writing them afresh gives the very same files."""
    added = [skip for skip in after.ledger if skip not in before.ledger]
    only_adds = 0 < len(added) <= MAX_ENTRIES and set(before.ledger) <= set(after.ledger)
    if not (own or only_adds):
        return None
    proposal = own or Proposal(ProposalKind.SKIP, before.name, tuple(map(StoredSkip.of, added)))
    changes = draft(before, proposal, platforms).changes
    written = {path: data for path, data in changes.items() if not is_ledger_file(path)}
    is_same = written.keys() == sources and written == dict(after.tree.read_many(sources))
    return proposal if is_same else None

"""Create or update a proposal's branch and pull request, writing only what differs.

The edit is always written afresh on the base's tip, from the ledger entries. So a pick never
conflicts, however far the branch has drifted, and the same code mends a conflict.
"""

import asyncio
import logging

from bot.core.base.commits import PushRefusedError
from bot.core.base.errors import RefusedError
from bot.core.base.plain import listing
from bot.core.base.pulls import Pull, PullState
from bot.core.base.trees import Changes
from bot.edges.github import pulls
from bot.edges.github.errors import GitHubError
from bot.work.proposals import words
from bot.work.proposals.branch import Branch
from bot.work.proposals.doubts import doubts_about
from bot.work.proposals.drafting import Draft, draft
from bot.work.proposals.joining import joined, without_declined
from bot.work.proposals.landing import with_bot_merge
from bot.work.proposals.marker import proposal_of
from bot.work.proposals.messages import pick_message
from bot.work.proposals.model import Proposal, ProposalKind, ProposalState, Proposed
from bot.work.proposals.workspace import NotOursError, Workspace

log = logging.getLogger(__name__)


async def publish(workspace: Workspace, proposal: Proposal, *, automatic: bool = False) -> Proposed:
    """An `automatic` proposal has nobody waiting for the result.

    It opens nothing while too many of our pull requests are open, and it raises what GitHub
    refuses, such as for a missing permission, so that the work is parked in plain sight.
    """
    try:
        result = await _publish(workspace, proposal, capped=automatic)
    except RefusedError as error:
        by_github = isinstance(error, GitHubError | PushRefusedError)
        if automatic and by_github and not isinstance(error, NotOursError):
            raise
        state = (
            ProposalState.PUSH_REFUSED
            if isinstance(error, PushRefusedError)
            else ProposalState.REFUSED
        )
        result = Proposed(proposal.base, state, detail=str(error))
    level = logging.INFO if result.state.is_fine else logging.WARNING
    extra = {"branch": proposal.branch, "result": result.state, "detail": result.detail}
    log.log(level, "proposed", extra=extra)
    return result


async def _publish(workspace: Workspace, new: Proposal, *, capped: bool) -> Proposed:
    repo = workspace.project.repo
    # In this order, or a pull request that is merged in between would be opened a second time.
    history = await pulls.from_branch(repo, new.branch)
    if (base := await Branch.fetch(workspace, new.base)) is None:
        return Proposed(new.base, ProposalState.NO_SUCH_BRANCH)
    ended = [] if new.asked_by else [await with_bot_merge(workspace, pull) for pull in history]
    closed = [pull for pull in ended if pull.state is PullState.CLOSED]
    wanted = without_declined(new, [proposal_of(pull, repo.name) or new for pull in closed])
    if not wanted.entries:
        return Proposed(new.base, ProposalState.DECLINED, closed[0])
    pull = next((pull for pull in history if pull.state is PullState.OPEN), None)
    old = proposal_of(pull, repo.name) if pull else None
    if pull and not old and new.kind is ProposalKind.PICK:  # it was picked with git
        return Proposed(new.base, ProposalState.ALREADY_OPEN, pull)
    if pull and not old:
        detail = "Its description has lost its marker, so nothing can be added. Close it first."
        return Proposed(new.base, ProposalState.REFUSED, pull, detail)
    platforms = workspace.project.config.platforms
    drafted = await base.compute(draft, base, joined(old, wanted), platforms)
    proposal, changes = drafted.proposal, drafted.changes
    if not (proposal.entries or drafted.by_hand):
        return Proposed(new.base, ProposalState.NO_SUCH_TEST)
    if not changes:
        by_hand = f"Skipped by hand at {listing(drafted.by_hand, 5)}." if drafted.by_hand else None
        return Proposed(new.base, ProposalState.ALREADY_APPLIED, detail=by_hand)
    if pull is None and capped:
        await _require_room(workspace, new.kind)
    rewrite = not (pull and old and old.entries == proposal.entries) or await _conflicts(
        workspace, base, pull
    )
    if rewrite:
        sha = await asyncio.to_thread(_commit, workspace, base, proposal, changes)
        await workspace.push(sha, new.branch, base.tip, history)
    return await _describe(workspace, base, drafted, pull, changed=rewrite or old != proposal)


async def _describe(
    workspace: Workspace, base: Branch, drafted: Draft, pull: Pull | None, *, changed: bool
) -> Proposed:
    if pull and not changed:
        return Proposed(base.name, ProposalState.ALREADY_OPEN, pull)
    project, proposal = workspace.project, drafted.proposal
    doubts = await doubts_about(workspace, base, proposal)
    title = words.title(proposal)
    starts_ci = project.edges.github.is_app
    body = words.body(proposal, doubts, drafted.why_block, project.config, starts_ci=starts_ci)
    if pull:
        await pulls.update(project.repo, pull, title=title, body=body)
        return Proposed(base.name, ProposalState.UPDATED, pull)
    head = proposal.branch
    pull = await pulls.create(project.repo, title=title, body=body, head=head, base=base.name)
    return Proposed(base.name, ProposalState.OPENED, pull)


def _commit(workspace: Workspace, base: Branch, proposal: Proposal, changes: Changes) -> str:
    clone, message = workspace.clone, words.commit_message(proposal)
    signer = workspace.committer if workspace.project.config.picks.sign_off else None
    if proposal.source:
        original = clone.show(proposal.source.sha)
        message = pick_message(message, original.sha, signer)
        sha = clone.commit(base.tip, changes, message, original.author, original.authored_at)
    else:
        trailer = f"\n\nSigned-off-by: {signer}" if signer else ""
        sha = clone.commit(base.tip, changes, message + trailer)
    if sha is None:
        raise RefusedError("the edit changes nothing")
    return sha


async def _conflicts(workspace: Workspace, base: Branch, pull: Pull | None) -> bool:
    tip = pull and await workspace.tip(pull.head_branch)
    return bool(tip and await asyncio.to_thread(workspace.clone.conflicts, base.tip, tip))


async def _require_room(workspace: Workspace, kind: ProposalKind) -> None:
    """Removals are counted apart from skips and their picks, so neither crowds out the other."""
    project, is_removal = workspace.project, kind is ProposalKind.UNSKIP
    ours = (proposal_of(pull, project.repo.name) for pull in await workspace.own_pulls())
    alike = [each for each in ours if each and (each.kind is ProposalKind.UNSKIP) == is_removal]
    if len(alike) >= (limit := project.config.skips.max_open_pulls):
        what = "removals" if is_removal else "skips"
        raise RefusedError(f"skips.max_open_pulls allows {limit} open pull requests for {what}.")

"""Cherry-picks of skips, and the upkeep of our branches as pull requests close."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from bot.core.base.pulls import Pull, PullState
from bot.core.ledger.model import Skip
from bot.edges.github import comments, pulls
from bot.features.skips.review import AllSkips, mend_conflicts, review
from bot.features.skips.words import picks_comment
from bot.work.context import Context, handler
from bot.work.proposals.branch import Branch
from bot.work.proposals.landing import with_bot_merge
from bot.work.proposals.marker import proposal_of
from bot.work.proposals.model import PickedFrom, Proposal, ProposalKind, SeenFailure, StoredSkip
from bot.work.proposals.picking import pick_merged
from bot.work.proposals.targets import is_target
from bot.work.proposals.workspace import BRANCHES_LANE, Workspace, open_workspace
from bot.work.task import Outcome


@dataclass(frozen=True, slots=True)
class ClosedPull:
    number: int

    @property
    def lane(self) -> str:
        return BRANCHES_LANE


@handler("skips.closed", ClosedPull)
async def own_pull_closed(request: ClosedPull, context: Context) -> Outcome:
    """Pick a skip that was merged, and delete our branch either way."""
    project = await context.project()
    pull = await pulls.get(project.repo, request.number)
    proposal = proposal_of(pull, project.repo.name)
    async with open_workspace(project) as workspace:
        landed = await with_bot_merge(workspace, pull)
        is_merged = landed.state is PullState.MERGED
        if is_merged and proposal and proposal.kind is ProposalKind.SKIP:
            targets = await _targets(workspace, proposal)
            unasked = replace(proposal, asked_by=None)  # so that a closed pick stays closed
            results = [await pick_merged(workspace, landed, unasked, name) for name in targets]
            if not all(result.state.is_fine for result in results):
                await comments.put(project.repo, pull.number, picks_comment(results))
        await _delete_branch(workspace, pull)
    # A pick that isn't a skip may have brought a fix, so that the branch's skip can go.
    may_be_fix = is_merged and proposal is None
    return Outcome([review.task(context.origin, AllSkips())] if may_be_fix else [])


@dataclass(frozen=True, slots=True)
class MovedBranch:
    name: str

    @property
    def lane(self) -> str:
        return BRANCHES_LANE


@handler("skips.refresh", MovedBranch)
async def branch_moved(request: MovedBranch, context: Context) -> None:
    project = await context.project_or_defaults()
    if project.is_trunk(request.name) and not project.config_error:  # else the next round will
        async with open_workspace(project) as workspace:
            await mend_conflicts(workspace, request.name)


async def pick_of(
    workspace: Workspace,
    main: Branch,
    skips: Sequence[Skip],
    target: str,
    seen: Sequence[SeenFailure],
) -> Proposal:
    """A pick of whatever brought these skips to the main branch."""
    source = await _earlier_source(workspace, skips[0].test, target)
    source = source or await _source(workspace, main, skips[0])
    return Proposal(
        ProposalKind.PICK, target, tuple(map(StoredSkip.of, skips)), tuple(seen), source=source
    )


async def _earlier_source(workspace: Workspace, test: str, target: str) -> PickedFrom | None:
    """A skip that was widened has two sources. Its open or declined pick must be found again."""
    repo = workspace.project.repo
    unmerged = (p for p in await pulls.to_branch(repo, target) if p.state is not PullState.MERGED)
    picks = filter(None, (proposal_of(pull, repo.name) for pull in unmerged))
    return next((pick.source for pick in picks if pick.source and test in pick.tests), None)


async def _source(workspace: Workspace, main: Branch, skip: Skip) -> PickedFrom:
    clone, path = workspace.clone, skip.origin[0] if skip.origin else ""
    commit = await asyncio.to_thread(clone.introduced, main.tip, path, skip.test)
    commit = commit or await asyncio.to_thread(clone.show, main.tip)
    if pull := await pulls.that_merged(workspace.project.repo, commit.sha):
        return PickedFrom(commit.sha, pull.title, pull.number)
    return PickedFrom(commit.sha, commit.subject, None)


async def _targets(workspace: Workspace, proposal: Proposal) -> list[str]:
    """The branches where the test failed, and from the main branch those that the config names."""
    project = workspace.project
    globs = project.config.skips.onto if proposal.base == project.main else ()
    branches = await workspace.branches() if globs else {}
    named = [name for name in branches if any(fnmatchcase(name, glob) for glob in globs)]
    failed = [
        name for name in proposal.onto if name == project.main or is_target(project.config, name)
    ]
    return sorted({*failed, *named} - {proposal.base})


async def _delete_branch(workspace: Workspace, pull: Pull) -> None:
    repo, branch = workspace.project.repo, pull.head_branch
    history = await pulls.from_branch(repo, branch)
    tip, base_tip = await workspace.tip(branch), await workspace.tip(pull.base)
    in_use = tip != pull.head_sha or any(other.state is PullState.OPEN for other in history)
    if not tip or not base_tip or in_use or pull.author != workspace.committer.name:
        return
    if await workspace.may_replace(tip, base_tip, history) and repo.may_write(
        f"git push :{branch}"
    ):
        await asyncio.to_thread(workspace.clone.delete, branch, tip)

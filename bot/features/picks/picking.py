"""Take a merged pull request to other branches: skips written afresh, all else with git."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace

from bot.core.base.commits import AlreadyApplied, Conflict, PushRefusedError
from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.pulls import Pull, PullState
from bot.edges.github import pulls
from bot.edges.github.errors import RateLimitedError, UninstalledError
from bot.features.picks import words
from bot.features.picks.applying import apply, earlier_history
from bot.features.picks.landed import as_proposal, landed_by
from bot.features.picks.model import Conflicted, Landed
from bot.work.proposals.messages import pick_title
from bot.work.proposals.model import Proposal, ProposalKind, ProposalState, Proposed, pick_branch
from bot.work.proposals.picking import pick_merged
from bot.work.proposals.publish import publish
from bot.work.proposals.targets import objection, original, spelt_right
from bot.work.proposals.workspace import Workspace


async def pick_all(workspace: Workspace, pull: Pull, asked_by: Mapping[str, str]) -> list[Proposed]:
    """Return a result for each target. A temporary error is raised after the others are done."""
    config, branches = workspace.project.config, await workspace.branches()
    logins = {spelt_right([typed], branches)[0]: login for typed, login in asked_by.items()}
    change, trouble, results = None, None, []
    for target, login in logins.items():
        if refused := objection(target, pull.base, branches, config):
            results.append(refused)
            continue
        try:
            change = change or await _change_of(workspace, pull)
            results.append(await change.pick(target, login))
        except (RateLimitedError, UninstalledError):
            raise
        except UnavailableError as error:
            trouble = error
        except RefusedError as error:
            state = (
                ProposalState.PUSH_REFUSED
                if isinstance(error, PushRefusedError)
                else ProposalState.REFUSED
            )
            results.append(Proposed(target, state, detail=str(error)))
    if trouble:
        raise trouble
    return results


@dataclass(frozen=True, slots=True)
class _Change:
    workspace: Workspace
    pull: Pull
    landed: Landed
    skips: Proposal | None

    async def pick(self, target: str, login: str) -> Proposed:
        if self.skips is None:
            return await self._with_git(target, login)
        proposal = replace(self.skips, asked_by=login)
        if proposal.kind is ProposalKind.UNSKIP:
            return await publish(self.workspace, replace(proposal, base=target))
        return await pick_merged(self.workspace, self.pull, proposal, target)

    async def _with_git(self, target: str, login: str) -> Proposed:
        project, branch = self.workspace.project, pick_branch(self.pull.number, target)
        history = await pulls.from_branch(project.repo, branch)
        if is_open := [pull for pull in history if pull.state is PullState.OPEN]:
            return Proposed(target, ProposalState.ALREADY_OPEN, is_open[0])
        if (tip := await self.workspace.tip(target)) is None:
            return Proposed(target, ProposalState.NO_SUCH_BRANCH)
        clone, merged = self.workspace.clone, [p for p in history if p.state is PullState.MERGED]
        signer = self.workspace.committer if project.config.picks.sign_off else None
        picked = await asyncio.to_thread(apply, clone, self.landed, tip, signer)
        if isinstance(picked, AlreadyApplied):
            return Proposed(target, ProposalState.ALREADY_APPLIED, next(iter(merged), None))
        before = await asyncio.to_thread(earlier_history, clone, self.landed, tip, merged)
        if isinstance(picked, Conflict):
            return Conflicted(
                target, ProposalState.CONFLICT, None, before, picked.files, self.landed
            )
        await self.workspace.push(picked.sha, branch, tip, history)
        starts_ci = project.edges.github.is_app
        opened = await pulls.create(
            project.repo,
            title=pick_title(self.pull.title, target),
            body=words.body(self.pull.number, self.landed, login, before, starts_ci=starts_ci),
            head=branch,
            base=target,
        )
        return Proposed(target, ProposalState.OPENED, opened, before)


async def _change_of(workspace: Workspace, pull: Pull) -> _Change:
    await workspace.tip(pull.base)  # brings the commits in one fetch
    landed = await landed_by(workspace, pull)
    skips = await as_proposal(workspace, pull, landed)
    first = replace(pull, number=original(pull, workspace.project.repo.name))
    return _Change(workspace, first, landed, skips)

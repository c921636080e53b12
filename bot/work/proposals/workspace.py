"""A repository's clone, and the rules for the branches that we make in it."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from bot.core.base.commits import OWN_PREFIX, Person, PushRefusedError
from bot.core.base.pulls import Pull, PullState
from bot.core.base.tickets import HomeRepo
from bot.edges.git.clone import Clone
from bot.edges.github import pulls
from bot.work.context import Project

BRANCHES_LANE = "branches"
"""Skips and removals are written one at a time, since they join and count open pull requests.

A pick needs no such lane. It is the same whoever makes it, and a push that loses a race is retried.
"""


class NotOursError(PushRefusedError):
    """The push is one that we ourselves refuse."""


@dataclass(frozen=True, slots=True)
class Workspace:
    project: Project
    clone: Clone
    committer: Person

    async def branches(self) -> dict[str, str]:
        return await asyncio.to_thread(self.clone.branches)

    async def tip(self, branch: str) -> str | None:
        return await asyncio.to_thread(self.clone.fetch, branch)

    async def own_pulls(self) -> list[Pull]:
        """Our open pull requests. Their branches are few, and the repository's may be thousands."""
        names = [name for name in await self.branches() if name.startswith(OWN_PREFIX)]
        found = [
            pull for name in names for pull in await pulls.from_branch(self.project.repo, name)
        ]
        return [pull for pull in found if pull.state is PullState.OPEN]

    async def may_replace(self, tip: str, base_tip: str, history: Sequence[Pull]) -> bool:
        """Whether we made the branch, and no person's commit would be lost with it."""
        if any(pull.state is PullState.MERGED and pull.head_sha == tip for pull in history):
            return True
        made_it = (await asyncio.to_thread(self.clone.show, tip)).committer == self.committer
        return made_it and await asyncio.to_thread(self.clone.is_ours, tip, base_tip)

    async def push(self, sha: str, branch: str, base_tip: str, history: Sequence[Pull]) -> None:
        """Put `sha` on one of our branches, whose pull requests so far are `history`."""
        tip = await self.tip(branch)
        if tip and not await self.may_replace(tip, base_tip, history):
            raise NotOursError(f"{branch} has commits that a person made, so it was left alone")
        if self.project.repo.may_write(f"git push {branch}", {"commit": sha}):
            await asyncio.to_thread(self.clone.push, sha, branch, tip)


@asynccontextmanager
async def open_workspace(project: Project) -> AsyncIterator[Workspace]:
    github, web = project.edges.github, project.edges.settings.web_url
    login = await github.login()
    committer = Person(login, f"{login}@users.noreply.{urlsplit(web).hostname}")
    token = await project.repo.git_token()
    with project.edges.git.open(f"{web}/{project.repo.name}.git", token or "", committer) as clone:
        yield Workspace(project, clone, committer)


def home_of(project: Project) -> HomeRepo:
    return HomeRepo(project.repo.name, project.edges.settings.web_url.partition("://")[2])

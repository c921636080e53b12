"""Commits, and the branches that they are on."""

from typing import NamedTuple

from bot.core.base.plain import one_line
from bot.edges.github.errors import GitHubError
from bot.edges.github.repo import Repo


class About(NamedTuple):
    parent: str | None = None
    """The first."""
    title: str | None = None
    actor: str | None = None
    """Its author's login."""


async def describe(repo: Repo, sha: str) -> About:
    """Return a commit's parent, title and author.

    It uses the listing, which leaves out the changed files.
    """
    for item in await repo.find("/commits{?sha,per_page}", sha=sha, per_page=1) or ():
        title = one_line(item["commit"]["message"].partition("\n")[0], 200)
        parent = item["parents"][0]["sha"] if item["parents"] else None
        return About(parent, title, (item["author"] or {}).get("login"))
    return About()


async def branches_starting(repo: Repo, prefix: str) -> list[str]:
    listed = await repo.get("/git/matching-refs/heads/{+prefix}", prefix=prefix)
    return [item["ref"].removeprefix("refs/heads/") for item in listed]


async def resolve(repo: Repo, sha: str) -> str | None:
    """Return a commit's whole hash. A pull request's commits are known here too."""
    try:
        found = str((await repo.get("/commits/{sha}{?per_page}", sha=sha, per_page=1))["sha"])
    except GitHubError as error:
        if error.absent or error.status == 422:
            return None
        raise
    return found if found.startswith(sha.lower()) else None  # or it was a branch's name


async def is_on_branch(repo: Repo, sha: str, branch: str) -> bool:
    """Whether a branch contains the commit.

    The branch is looked up first, since a tag can have its name.
    """
    if not (found := await repo.find("/branches/{+name}", name=branch)):
        return False
    if (tip := found["commit"]["sha"]) == sha:
        return True
    # The second page leaves out the changed files, which can be megabytes.
    compared = await repo.find("/compare/{tip}...{sha}?per_page=1&page=2", tip=tip, sha=sha)
    return compared is not None and compared["status"] == "behind"

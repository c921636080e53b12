"""Commits, and the branches that they are on."""

from bot.edges.github.errors import GitHubError
from bot.edges.github.repo import Repo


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
    """The branch is looked up first, since a tag can have its name."""
    if not (found := await repo.find("/branches/{+name}", name=branch)):
        return False
    if (tip := found["commit"]["sha"]) == sha:
        return True
    # The second page leaves out the changed files, which can be megabytes.
    compared = await repo.find("/compare/{tip}...{sha}?per_page=1&page=2", tip=tip, sha=sha)
    return compared is not None and compared["status"] == "behind"

"""Pull requests."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from bot.core.base.errors import UnavailableError
from bot.core.base.pulls import Pull, PullCommit, PullState
from bot.edges.github.errors import GitHubError
from bot.edges.github.repo import Repo

_PAGES_SEARCHED = 5


async def get(repo: Repo, number: int) -> Pull:
    return _pull(await repo.get("/pulls/{number}", number=number))


async def from_branch(repo: Repo, branch: str, owner: str | None = None) -> list[Pull]:
    """Every pull request ever made from a branch, here or in `owner`'s fork, newest first."""
    head = f"{owner or repo.owner}:{branch}"
    return list(map(_pull, await repo.items("/pulls{?state,head}", state="all", head=head)))


async def to_branch(repo: Repo, base: str) -> list[Pull]:
    """The hundred newest pull requests to a branch, open or not."""
    listed = await repo.get("/pulls{?state,base,per_page}", state="all", base=base, per_page=100)
    return list(map(_pull, listed))


async def open_at(repo: Repo, sha: str) -> list[Pull]:
    """The open pull requests whose newest commit this is.

    GitHub finds none by a fork's commit, so then the few hundred last updated are looked through.
    """

    def at_sha(listed: Iterable[Pull]) -> list[Pull]:
        return [pull for pull in listed if pull.head_sha == sha and pull.state is PullState.OPEN]

    if found := at_sha(await with_commit(repo, sha)):
        return found
    template = "/pulls?state=open&sort=updated&direction=desc&per_page=100{&page}"
    for page in range(1, _PAGES_SEARCHED + 1):
        items = await repo.get(template, page=page)
        if (found := at_sha(map(_pull, items))) or len(items) < 100:
            break
    return found


async def with_commit(repo: Repo, sha: str) -> list[Pull]:
    """The pull requests that hold a commit. Those from forks are listed only once merged."""
    return list(map(_pull, await repo.items("/commits/{sha}/pulls", sha=sha)))


async def that_merged(repo: Repo, sha: str) -> Pull | None:
    """The pull request that brought a commit to its branch."""
    found = await with_commit(repo, sha)
    return next((pull for pull in found if pull.state is PullState.MERGED), None)


async def commits(repo: Repo, number: int) -> list[PullCommit]:
    """List its commits, oldest first. GitHub gives the first 250."""
    listed = await repo.items("/pulls/{number}/commits", number=number)
    return [
        PullCommit(
            item["sha"],
            datetime.fromisoformat(item["commit"]["author"]["date"]),
            item["commit"]["message"].strip(),
        )
        for item in listed
    ]


async def changed_files(repo: Repo, number: int) -> set[str]:
    """List the changed paths, of which GitHub gives 3,000 at most. A rename gives both names."""
    listed = await repo.items("/pulls/{number}/files", number=number)
    return {
        item[key] for item in listed for key in ("filename", "previous_filename") if key in item
    }


async def create(repo: Repo, *, title: str, body: str, head: str, base: str) -> Pull | None:
    """Open a pull request. Return None in a dry run.

    If another task has just opened it, ours starts again and finds it.
    """
    data = {"title": title, "body": body, "head": head, "base": base}
    try:
        reply = await repo.write("post", "/pulls", data)
    except GitHubError as error:
        if error.status == 422 and "already exists" in str(error):
            raise UnavailableError(str(error)) from None
        raise
    return None if reply is None else _pull(reply)


async def update(repo: Repo, pull: Pull, *, title: str, body: str) -> None:
    if (pull.title, pull.body) != (title, body):
        data = {"title": title, "body": body}
        await repo.write("patch", "/pulls/{number}", data, number=pull.number)


def _pull(item: Mapping[str, Any]) -> Pull:
    merged = item["merged_at"] is not None
    return Pull(
        number=item["number"],
        url=item["html_url"],
        title=item["title"],
        body=item["body"] or "",
        state=PullState.MERGED if merged else PullState(item["state"]),
        base=item["base"]["ref"],
        head_branch=item["head"]["ref"],
        head_sha=item["head"]["sha"],
        head_repository=(item["head"]["repo"] or {}).get("full_name"),
        author=(item["user"] or {}).get("login"),
        closed_at=item["closed_at"] and datetime.fromisoformat(item["closed_at"]),
        merge_commit=item["merge_commit_sha"] if merged else None,
    )

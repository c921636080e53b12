"""Our comments on issues and pull requests, each found again by the marker on its first line."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from bot.core.base.errors import UnavailableError
from bot.core.base.pulls import Comment
from bot.edges.github.errors import GitHubError, RateLimitedError
from bot.edges.github.repo import Repo
from bot.edges.store.cache import Cached

log = logging.getLogger(__name__)

_POSTED = Cached("posted", int, keep=3600)
"""The ids of new comments, by thread and marker. A listing may lag behind a write."""


async def own(repo: Repo, number: int) -> list[Comment]:
    """List our own comments. Anyone can paste a marker, so the author is checked."""
    login = await repo.client.github.login()
    listed = await repo.items("/issues/{number}/comments", number=number)
    return [
        Comment(item["id"], item.get("body") or "")
        for item in listed
        if (item["user"] or {}).get("login") == login
    ]


async def by_person(repo: Repo, comment: int, login: str) -> str | None:
    """The comment's text, if it is still there and `login`, who is no bot, wrote it."""
    item = await repo.find("/issues/comments/{id}", id=comment)
    user = (item or {}).get("user") or {}
    return item.get("body") if item and user.get("login") == login and is_person(user) else None


def is_person(user: Mapping[str, Any]) -> bool:
    return user.get("type") == "User"


async def acknowledge(repo: Repo, comment: int) -> None:
    """React to a command. This is idempotent, and the command goes on if it fails."""
    try:
        await repo.write("post", "/issues/comments/{id}/reactions", {"content": "eyes"}, id=comment)
    except RateLimitedError:
        raise
    except (GitHubError, UnavailableError) as error:
        log.warning("no reaction", extra={"reason": str(error)})


def marked(comments: Sequence[Comment], marker: str) -> list[Comment]:
    return [comment for comment in comments if comment.body.startswith(marker)]


async def put(repo: Repo, number: int, body: str, mine: Sequence[Comment] | None = None) -> bool:
    """Make `body` our only comment with its marker, and say whether that changed its text.

    `mine` saves listing our comments again. A locked conversation is left alone.
    """
    try:
        return await _put(repo, number, body, await own(repo, number) if mine is None else mine)
    except GitHubError as error:
        if error.status != 403 or "is locked" not in str(error):
            raise
        log.warning("no comment", extra={"reason": f"#{number} is locked"})
        return False


async def _put(repo: Repo, number: int, body: str, mine: Sequence[Comment]) -> bool:
    marker = body.partition("\n")[0]
    found = marked(mine, marker)
    for extra in found[1:]:  # a post that timed out, and landed after its repeat
        await _change(repo, extra.id, None)
    if found and found[0].body.strip() == body.strip():
        return False
    cache, key = repo.client.github.cache, f"{repo.name}#{number}:{marker}"
    known = found[0].id if found else (await cache.get_many(_POSTED, [key])).get(key)
    if known and await _change(repo, known, body):
        return True
    if new := await repo.write("post", "/issues/{number}/comments", {"body": body}, number=number):
        await cache.put(_POSTED, key, new["id"])
    return True


async def _change(repo: Repo, comment: int, body: str | None) -> bool:
    """Edit or delete a comment. False if somebody has just deleted it."""
    try:
        if body is None:
            await repo.write("delete", "/issues/comments/{id}", id=comment)
        else:
            await repo.write("patch", "/issues/comments/{id}", {"body": body}, id=comment)
    except GitHubError as error:
        if error.absent:
            return False
        raise
    return True

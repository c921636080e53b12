"""What a feature's own HTTP endpoints are given."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from aiohttp import web

from bot.edges.github import installations
from bot.edges.outside import Edges
from bot.edges.store.cache import Cached
from bot.work.context import Context, Origin
from bot.work.task import Task

Accept = Callable[[str, Sequence[Task]], Awaitable[bool]]
"""Stores tasks under an id, and returns False if that id was stored before."""

_INSTALLED = Cached("installed", tuple[int, str], keep=300)


@dataclass(frozen=True, slots=True)
class Server:
    edges: Edges
    accept: Accept

    async def context(self, repo: str) -> Context | None:
        """Return a repository's context, or None if the App isn't installed on it."""
        cache, key = self.edges.cache, repo.lower()
        found = (await cache.get_many(_INSTALLED, [key])).get(key)
        if not found and (found := await installations.of_repository(self.edges.github, repo)):
            await cache.put(_INSTALLED, key, found)
        return Context(self.edges, Origin(*found)) if found else None


Endpoints = Callable[[Server], Sequence[web.RouteDef]]

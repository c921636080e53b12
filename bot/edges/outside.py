"""Everything that a task may touch outside its own process."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import aiohttp
from cachetools import TTLCache

from bot.core.base.settings import Settings
from bot.core.config.model import Config
from bot.edges.git.clone import GitCache
from bot.edges.github.client import GitHub
from bot.edges.github.pacing import Pacing
from bot.edges.store import Store
from bot.edges.store.cache import Cache


@dataclass(frozen=True, slots=True)
class Edges:
    settings: Settings
    github: GitHub
    git: GitCache
    store: Store
    cache: Cache
    configs: TTLCache[str, Config] = field(default_factory=lambda: TTLCache(1_000, ttl=60))
    """Each repository's config as last read. It may be stale: use it only to skip work."""


@asynccontextmanager
async def open_edges(
    settings: Settings, store: Store, pacing: Pacing | None = None
) -> AsyncIterator[Edges]:
    async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as session:
        git = GitCache(settings.data / "git")
        github = GitHub(session, settings, store, pacing)
        yield Edges(settings, github, git, store, github.cache)

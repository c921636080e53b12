"""`GET /status/OWNER/REPO`, a test's own view below it, and the way back from signing in."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

import sqlalchemy as sa
from aiohttp import web
from cachetools import TTLCache

from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.history.model import Attempt
from bot.edges.processes import run_limited
from bot.edges.store.cache import Cached
from bot.edges.store.database import Database
from bot.edges.store.history_reader import HistoryReader
from bot.features.dashboard import access, pages, plot
from bot.features.dashboard.overview import Skips
from bot.features.dashboard.rows import read_rows
from bot.features.dashboard.skips import read_skips
from bot.work.context import Project
from bot.work.web import Server

log = logging.getLogger(__name__)

_REPO = r"/status/{owner:[A-Za-z0-9_-]{1,100}}/{name:[A-Za-z0-9_.-]{1,100}}"
_SKIPS = Cached("page-skips", Skips, keep=300)
_MAX_WAITING = 16
_HEADERS = {
    "Content-Security-Policy": f"{pages.POLICY}; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}

_Render = Callable[[web.Request, Project, pages.Site], Awaitable[str]]


def endpoints(server: Server) -> Sequence[web.RouteDef]:
    if not (database := server.edges.store.database):
        return []
    site = _Pages(server, database)
    return [
        web.get("/status/signed-in", site.signed_in),
        web.get(_REPO, partial(site.answer, site.status)),
        web.get(f"{_REPO}/test", partial(site.answer, site.test)),
    ]


class _Pages:
    """Anyone may ask, so what a visit costs GitHub's rate limit and the database is bounded."""

    def __init__(self, server: Server, database: Database) -> None:
        self._server, self._database, self._edges = server, database, server.edges
        seconds = self._edges.github.pacing.page_facts
        self._projects: TTLCache[str, Project | None] = TTLCache(1_000, ttl=seconds)
        self._turn, self._waiting = asyncio.Lock(), 0

    async def answer(self, render: _Render, request: web.Request) -> web.Response:
        settings = self._edges.settings
        if "sign-in" in request.query and access.can_sign_in(settings):
            return access.start_sign_in(request, settings)
        try:
            project = await self._project("{owner}/{name}".format_map(request.match_info))
            if not (project and await access.may_see(request, project)):
                return _page(pages.not_found_page(access.can_sign_in(settings)), 404)
            site = pages.Site(project.repo.name, settings.web_url, project.is_public)
            return _page(await self._in_turn(partial(render, request, project, site)))
        except (RefusedError, UnavailableError) as error:  # its text may name the repository
            log.warning("no page", extra={"error": str(error)})
            return web.Response(status=503, text="Try again soon.", headers={"Retry-After": "10"})

    async def status(self, _: web.Request, project: Project, site: pages.Site) -> str:
        read = partial(read_skips, project)
        skips = await self._edges.cache.get_or_make(_SKIPS, project.key, read)
        rows = await self._database.run(read_rows, project.key, project.main)
        return await run_limited(pages.status_page, site, rows, skips)

    async def test(self, request: web.Request, project: Project, site: pages.Site) -> str:
        name = request.query.get("name", "")
        failures = await self._database.run(_failures_of, project.key, name)
        return await run_limited(pages.test_page, site, name, failures)

    async def signed_in(self, request: web.Request) -> web.Response:
        try:
            return await access.finish_sign_in(request, self._edges.github)
        except (RefusedError, UnavailableError) as error:
            return web.Response(status=400, text=str(error), headers=_HEADERS)

    async def _project(self, name: str) -> Project | None:
        key = name.lower()
        if key in self._projects:
            return self._projects.get(key)
        if await self._edges.store.book("pages", self._edges.github.pacing.pages, only_now=True):
            raise UnavailableError("too many repositories were asked for")
        try:
            context = await self._server.context(name)
            project = await context.project_or_defaults() if context else None
        except RefusedError:  # any other answer would show that a private repository exists
            project = None
        self._projects[key] = project
        return project

    async def _in_turn(self, render: Callable[[], Awaitable[str]]) -> str:
        """Render one page at a time, to leave the database's other connections to the tasks."""
        if self._waiting >= _MAX_WAITING:
            raise UnavailableError("too many pages are being asked for")
        self._waiting += 1
        try:
            async with self._turn:
                return await render()
        finally:
            self._waiting -= 1


def _failures_of(connection: sa.Connection, repo: str, test: str) -> list[Attempt]:
    return HistoryReader(connection, repo).of_test(test, plot.MAX_FAILURES)


def _page(text: str, status: int = 200) -> web.Response:
    return web.Response(status=status, text=text, content_type="text/html", headers=_HEADERS)

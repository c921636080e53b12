"""`POST /results`: check the token, store the result and its task, and only then answer."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web

from bot.core.base.errors import RefusedError, UnavailableError
from bot.edges.store import repositories, tokens
from bot.edges.store.database import Database
from bot.edges.store.tokens import SubmitToken
from bot.features.outside.storing import UnknownCommitError, store
from bot.features.outside.upload import TooLargeError, receive
from bot.work.events import BUILD_STORED, BuildEvent
from bot.work.web import Server

log = logging.getLogger(__name__)

AT_ONCE = 8
"""Uploads of one token that a replica takes at a time. Each may fill 2 GiB of its disk."""
_STATUSES = {TooLargeError: 413, UnknownCommitError: 422}
_SOON = 5  # seconds


def endpoints(server: Server) -> Sequence[web.RouteDef]:
    database = server.edges.store.database
    return [web.post("/results", _Results(server, database).handle)] if database else []


class _Results:
    def __init__(self, server: Server, database: Database) -> None:
        self._server, self._database = server, database
        self._uploading: Counter[int] = Counter()

    async def handle(self, request: web.Request) -> web.Response:
        try:
            return await self._within_limits(request)
        except RefusedError as error:
            return _refuse(_STATUSES.get(type(error), 400), str(error))
        except (UnavailableError, OSError) as error:
            wait = getattr(error, "retry_after", None) or _SOON
            cause = getattr(error, "strerror", None) or error
            return _refuse(503, f"the result wasn't stored: {cause}", wait)

    async def _within_limits(self, request: web.Request) -> web.Response:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return _refuse(401, "send the token in the header `Authorization: Bearer TOKEN`")
        if not (token := await self._database.run(tokens.find, secret.strip())):
            return _refuse(401, "the token is wrong or revoked. `firstfail token create` makes one")
        if self._uploading[token.id] >= AT_ONCE:
            return _refuse(429, f"this token has {AT_ONCE} uploads under way", _SOON)
        self._uploading[token.id] += 1
        try:
            edges = self._server.edges
            rate = edges.github.pacing.results
            if wait := await edges.store.book(f"results:{token.id}", rate, only_now=True):
                return _refuse(429, "this token has sent too many results", wait)
            return await self._store(request, token)
        finally:
            self._uploading[token.id] -= 1

    async def _store(self, request: web.Request, token: SubmitToken) -> web.Response:
        name = await self._database.run(repositories.name_of, token.repo_key) or token.repo
        if not (context := await self._server.context(name)):
            return _refuse(403, f"the App isn't installed on {name}, this token's repository")
        project = await context.project_or_defaults()
        if project.key != token.repo_key:
            return _refuse(403, f"this token is for a repository that is no longer called {name}")
        with TemporaryDirectory(prefix="firstfail-") as folder:
            upload = await receive(request, Path(folder))
            stored = await store(project, self._database, token, upload)
        # Also for a repeat: the first request may have been cut between these two writes.
        task = BUILD_STORED.task(
            context.origin, BuildEvent(stored.build, stored.sha, stored.branch)
        )
        await self._server.accept(f"result-{stored.build}-{stored.place}", [task])
        result = "stored" if stored.is_new else "duplicate"
        log.info(f"result {result}", extra={"repo": project.repo.name, "token": token.id})
        body = {"result": result, "commit": stored.sha, "attempt": stored.attempt}
        body |= {"branch": stored.branch, "warnings": stored.warnings}
        return web.json_response(body, status=202)


def _refuse(status: int, cause: str, wait: float | None = None) -> web.Response:
    log.warning("result refused", extra={"status": status, "error": cause})
    headers = {"Retry-After": str(math.ceil(wait))} if wait else {}
    return web.json_response({"error": cause}, status=status, headers=headers)

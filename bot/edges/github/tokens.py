"""Installation tokens, each narrowed to one repository and to what one kind of request needs."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from weakref import WeakValueDictionary

from cachetools import TLRUCache
from gidgethub.abc import GitHubAPI
from gidgethub.apps import get_jwt
from jwt import PyJWTError

from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.settings import Settings
from bot.edges.github.errors import GitHubError, UninstalledError
from bot.edges.github.pacing import Pacing
from bot.edges.github.transport import HttpReply

PUSH = ("contents", "workflows")
WRITE_PERMISSIONS = {
    "actions": ("actions",),
    "check-runs": ("checks",),
    "git": ("contents",),
    "issues": ("issues", "pull_requests"),  # a pull request's comments are under /issues too
    "labels": ("issues",),
    "pulls": ("pull_requests",),
}
"""What a write needs, by the first part of its path below the repository."""

_READ = ("actions", "checks", "contents", "issues", "metadata", "pull_requests", "statuses")
_RENEW_BEFORE = 15 * 60  # so that a token outlives the task that got it


@dataclass(frozen=True, slots=True)
class TokenScope:
    """What a token may do. Without `repo`, it can only list the installation's repositories."""

    installation: int
    """0 for the App itself, which signs in with a JWT."""
    repo: str = ""
    writes: tuple[str, ...] = ()

    @property
    def permissions(self) -> dict[str, str]:
        reads = _READ if self.repo else ("metadata",)
        return dict.fromkeys(reads, "read") | dict.fromkeys(self.writes, "write")


@dataclass(frozen=True, slots=True)
class Token:
    value: str
    issued_at: float
    renew_at: float


class Tokens:
    """Issues the App's tokens, and caches each until shortly before it expires."""

    def __init__(self, settings: Settings, app: GitHubAPI, pacing: Pacing) -> None:
        self._lag_waits = pacing.lag_waits
        self._settings = settings
        self._app = app
        self._cached: TLRUCache[TokenScope, Token] = TLRUCache(
            10_000, lambda _, token, __: token.renew_at, time.time
        )
        self._issuing: WeakValueDictionary[TokenScope, asyncio.Lock] = WeakValueDictionary()
        self._cached[TokenScope(0)] = self._sign()  # a bad key is refused at the start

    async def get(self, scope: TokenScope) -> Token:
        async with self._issuing.setdefault(scope, asyncio.Lock()):
            if (token := self._cached.get(scope)) is None:
                token = await self._issue(scope) if scope.installation else self._sign()
                self._cached[scope] = token
            return token

    async def use(
        self, scope: TokenScope, send: Callable[[str], Awaitable[HttpReply]]
    ) -> HttpReply:
        """Send a request, and again after a 401, which means that GitHub didn't act on it."""
        token = await self.get(scope)
        reply = await send(token.value)
        if not scope.installation:
            return reply
        if reply.status == 401 and time.time() - token.issued_at > sum(self._lag_waits):
            if self._cached.get(scope) is token:  # revoked early, and not yet replaced
                self.forget(scope)
            token = await self.get(scope)
            reply = await send(token.value)
        for wait in self._lag_waits:
            if reply.status == 401:
                await asyncio.sleep(wait)
                reply = await send(token.value)
        if reply.status == 401:
            self.forget(scope)
            raise UnavailableError("GitHub answered 401 to a token that it had just issued")
        if reply.status == 403 and "x-accepted-github-permissions" in reply.headers:
            self.forget(scope)
        return reply

    def forget(self, scope: TokenScope) -> None:
        """Drop a refused token. The next has any permission that was granted meanwhile."""
        self._cached.pop(scope, None)

    def _sign(self) -> Token:
        app_id, key = self._settings.app_id or "", self._settings.private_key or ""
        try:
            value = get_jwt(app_id=app_id, private_key=key, expiration=9 * 60)
        except (PyJWTError, ValueError, TypeError, AttributeError):
            raise RefusedError("GH_PRIVATE_KEY is not an RSA private key in PEM form") from None
        return Token(value, time.time(), time.time() + 5 * 60)

    async def _issue(self, scope: TokenScope) -> Token:
        try:
            reply = await self._ask_within_grant(scope)
        except GitHubError as error:
            if error.absent or "suspended" in str(error):
                gone = f"installation {scope.installation} is gone: {error}"
                raise UninstalledError(gone) from None
            if error.status == 422:
                raise GitHubError(f"the App has no access to {scope.repo}: {error}", 404) from None
            raise
        expires_at = datetime.fromisoformat(reply["expires_at"]).timestamp()
        return Token(reply["token"], time.time(), expires_at - _RENEW_BEFORE)

    async def _ask_within_grant(self, scope: TokenScope) -> Any:
        """Ask for a token, and for less if GitHub says that the account didn't grant that much."""
        try:
            return await self._ask(scope, scope.permissions)
        except GitHubError as error:
            if error.status != 422:
                raise
        installation = await self._app.getitem(f"/app/installations/{scope.installation}")
        return await self._ask(scope, _within(scope.permissions, installation["permissions"]))

    async def _ask(self, scope: TokenScope, permissions: Mapping[str, str]) -> Any:
        repositories = {"repositories": [scope.repo.partition("/")[2]]} if scope.repo else {}
        url = f"/app/installations/{scope.installation}/access_tokens"
        return await self._app.post(url, data={**repositories, "permissions": permissions})


def _within(wanted: Mapping[str, str], granted: Mapping[str, str]) -> dict[str, str]:
    kept = {n: "read" if granted[n] == "read" else wanted[n] for n in wanted if n in granted}
    return kept | {"metadata": "read"}  # every App has it, and an empty request means everything

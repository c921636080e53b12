"""The GitHub client: gidgethub, with our sign-in, retries, ETags and rate limits under it."""

import asyncio
import json
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import IO, Any, NamedTuple

import aiohttp
from cachetools import LRUCache, TTLCache
from gidgethub.abc import GitHubAPI
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_random_exponential
from yarl import URL

from bot.core.base.errors import UnavailableError
from bot.core.base.settings import Settings
from bot.edges.github.errors import GitHubError, RateLimitedError, check, check_graphql
from bot.edges.github.pacing import Pacing
from bot.edges.github.tokens import Tokens, TokenScope
from bot.edges.github.transport import HttpReply, Transport
from bot.edges.store import MemoryStore, Store
from bot.edges.store.cache import Cache

API_VERSION = "2022-11-28"
PAGE = 100
APP = 0
"""The installation id that stands for the App itself."""

_ETAG_BYTES = 4 << 20


class RateLimit(NamedTuple):
    """A rate limit, as GitHub's last reply gave it."""

    left: int
    limit: int
    resets_at: int


class GitHub:
    """What all requests share: the connection pool, tokens, ETags and rate limits.

    With the App's credentials it acts as the App; else with `settings.token`; else anonymously.
    """

    def __init__(
        self,
        session: aiohttp.ClientSession,
        settings: Settings,
        store: Store | None = None,
        pacing: Pacing | None = None,
    ) -> None:
        self.session = session
        self.settings = settings
        self.store = store or MemoryStore()
        self.cache = Cache(self.store)
        self.pacing = pacing or Pacing()
        self.transport = Transport(session)
        self.requests = self.transport.requests
        self.is_app = bool(settings.app_id and settings.private_key)
        self.tokens = Tokens(settings, self.client(), self.pacing) if self.is_app else None
        self.budgets: TTLCache[tuple[int, str], RateLimit] = TTLCache(10_000, ttl=3600)
        self.limited_until: dict[tuple[int, str], float] = {}
        self.etags: LRUCache[tuple[int, str], HttpReply] = LRUCache(
            _ETAG_BYTES, getsizeof=lambda reply: len(reply.body) + 1024
        )
        self._login: str | None = None

    @property
    def rate_left(self) -> dict[tuple[int, str], int]:
        return {key: budget.left for key, budget in dict(self.budgets).items()}

    @property
    def anonymous(self) -> bool:
        return not (self.is_app or self.settings.token)

    def client(self, installation: int = APP, repo: str = "") -> "Client":
        """Return an API client.

        An installation's client can read `repo` and public repositories, and write nothing.
        """
        return Client(self, TokenScope(installation, repo))

    async def login(self) -> str:
        """Who GitHub shows as the author of what we write."""
        if self._login is None:
            self._login = await self._ask_login()
        return self._login

    async def _ask_login(self) -> str:
        """Ask who we are.

        `GET /user` would answer for a person's token, but not for an App's or a workflow's.
        """
        if self.is_app:
            return f"{(await self.client().getitem('/app'))['slug']}[bot]"
        return str((await self.client().query("{ viewer { login } }"))["viewer"]["login"])


class Client(GitHubAPI):
    """Reads are retried here. A write isn't, since it may have happened though its reply was
    lost: its task runs again, and looks before it writes.
    """

    def __init__(self, github: GitHub, scope: TokenScope) -> None:
        super().__init__("firstfail", base_url=github.settings.api_url)
        self.github = github
        self.scope = scope
        self.installation = scope.installation

    def allowed_to(self, writes: tuple[str, ...]) -> "Client":
        """The same client, with a token that has these write permissions."""
        return Client(self.github, replace(self.scope, writes=writes))

    async def token(self) -> str | None:
        if self.github.tokens is None:
            return self.github.settings.token
        return (await self.github.tokens.get(self.scope)).value

    async def query(self, document: str, **variables: Any) -> Any:
        """Run a GraphQL query. What is gone comes back null, as does a detail we may not see."""
        body = json.dumps({"query": document, "variables": variables}).encode()
        url, headers = self.github.settings.graphql_url, {"content-type": "application/json"}
        reply: HttpReply = await _retrying()(self._send, "POST", url, headers, body)
        try:
            return check_graphql(reply.headers, reply.body)
        except RateLimitedError as error:
            raise self._limited(url, error) from None
        except GitHubError:
            if self.github.tokens:
                self.github.tokens.forget(self.scope)
            raise

    async def raw(self, url: str) -> bytes:
        headers = {"accept": "application/vnd.github.raw"}
        reply: HttpReply = await _retrying()(self._send, "GET", url, headers, follow=True)
        return reply.body

    async def download(self, url: str, into: IO[bytes], limit: int) -> None:
        """Stream a log or an artifact. The link that GitHub redirects to is a credential."""
        async for attempt in _retrying():
            with attempt:
                into.seek(0)
                into.truncate()
                if (link := (await self._send("GET", url, {})).headers.get("location")) is None:
                    raise UnavailableError("GitHub gave no link to download from")
                await self.github.transport.stream(link, into, limit)
        into.seek(0)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def _request(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes = b""
    ) -> HttpReply:
        if method == "GET":
            return await _retrying()(self._get, url, headers)
        is_cancel = url.endswith(("/cancel", "/force-cancel"))
        if self.scope.writes:
            # Cancels create no content, so they don't wait behind comments.
            key = f"{'cancels' if is_cancel else 'writes'}:{self.installation}"
            await asyncio.sleep(await self.github.store.book(key, self.github.pacing.writes))
        if url.endswith(("/access_tokens", "/reactions")):  # a repeat does no harm
            return await _retrying()(self._send, method, url, headers, body)
        try:
            return await self._send(method, url, headers, body)
        except UnavailableError as error:
            if self.scope.writes and not is_cancel and not isinstance(error, RateLimitedError):
                # The write may yet land. Holding the task's lane keeps every task from looking
                # too early and writing again.
                await asyncio.sleep(self.github.pacing.in_flight)
            raise

    async def _get(self, url: str, headers: Mapping[str, str]) -> HttpReply:
        """A conditional request: a 304 is free of the rate limit."""
        etags, key = self.github.etags, (self.installation, url)
        if cached := etags.get(key):
            headers = {**headers, "if-none-match": cached.headers["etag"]}
        reply = await self._send("GET", url, headers, follow=True)
        if reply.status == 304 and cached:
            return cached
        fits = len(reply.body) < _ETAG_BYTES // 4
        if fits and "etag" in reply.headers and not _is_full_last_page(reply):
            etags[key] = reply
        return reply

    async def _send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes = b"",
        *,
        follow: bool = False,
    ) -> HttpReply:
        """Make one request within the rate limit, and raise if it fails."""
        request = f"{method} {URL(url).path}"
        wait = self.github.limited_until.get(self._budget(url), 0) - time.time()
        if wait > 0:
            raise RateLimitedError(f"{request} must wait for GitHub's rate limit", wait)
        headers = {"user-agent": "firstfail", **headers, "x-github-api-version": API_VERSION}

        async def send(token: str | None) -> HttpReply:
            signed = {**headers, "authorization": f"Bearer {token}"} if token else headers
            return await self.github.transport.send(method, url, signed, body, follow=follow)

        tokens = self.github.tokens
        reply = await (tokens.use(self.scope, send) if tokens else send(self.github.settings.token))
        said = [reply.headers.get(f"x-ratelimit-{n}", "") for n in ("remaining", "limit", "reset")]
        if all(map(str.isdecimal, said)):
            self.github.budgets[self._budget(url)] = RateLimit(*map(int, said))
        try:
            if not (method == "GET" and reply.status in (302, 304)):
                check(request, *reply)
        except RateLimitedError as error:
            raise self._limited(url, error) from None
        return reply

    def _budget(self, url: str) -> tuple[int, str]:
        return self.installation, "graphql" if url == self.github.settings.graphql_url else "core"

    def _limited(self, url: str, error: RateLimitedError) -> RateLimitedError:
        """Hold back the installation's other tasks too: to go on asking risks a ban."""
        self.github.limited_until[self._budget(url)] = time.time() + (error.retry_after or 0)
        return error


def _is_full_last_page(reply: HttpReply) -> bool:
    """Whether it is a listing's last page, and full.

    It keeps its ETag when the list grows onto a new page, which a 304 would hide.
    """
    is_last = reply.body.startswith(b"[") and 'rel="next"' not in reply.headers.get("link", "")
    return is_last and len(json.loads(reply.body)) >= PAGE


def _retrying() -> AsyncRetrying:
    """Retry a brief failure. A wait that GitHub names is left to the engine."""
    return AsyncRetrying(
        retry=retry_if_exception(lambda e: isinstance(e, UnavailableError) and not e.retry_after),
        stop=stop_after_attempt(4),
        wait=wait_random_exponential(multiplier=0.1, max=2),
        reraise=True,
    )

"""Requests to a CI server other than GitHub.

Whoever writes a status chooses its link, and a reply chooses the next page. So every URL, a
redirect's too, is checked here against the operator's host and the repository's pipelines.
"""

import asyncio
import io
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

import aiohttp
import msgspec
from yarl import URL

from bot.core.base.documents import decoded
from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.text import CHUNK, size
from bot.core.builds.hosts import Host, is_listed
from bot.core.builds.model import BuildLink
from bot.core.builds.source import CiSource
from bot.core.builds.sources.registry import SOURCES, read_hosts
from bot.edges.github.client import GitHub
from bot.edges.github.errors import RateLimitedError
from bot.edges.proxies import proxy_for

_TIMEOUT = aiohttp.ClientTimeout(sock_connect=30, sock_read=60)
_MAX_JSON, _MAX_FILE, _MAX_REDIRECTS = 16 << 20, 1 << 20, 4
_WAIT_HEADERS = ("Retry-After", "RateLimit-User-Reset", "RateLimit-Reset")


class MissingError(RefusedError):
    """The server answered 404."""


class DeniedError(RefusedError):
    """The server answered 401 or 403, which another token may change."""


@cache
def load_hosts(path: Path | None) -> Sequence[Host]:
    """Read the file that `FIRSTFAIL_CI` names, once in a process."""
    if path is None:
        return []
    try:
        return read_hosts(decoded(path.read_bytes(), _MAX_FILE, str(path)), str(path))
    except OSError as error:
        raise RefusedError(f"FIRSTFAIL_CI names {path}: {error.strerror}") from None


def token_of(host: Host) -> str | None:
    return os.environ.get(host.token_variable or "", "").strip() or None


@dataclass(frozen=True, slots=True)
class CiClient:
    github: GitHub
    """For its connection pool, and the store that paces requests."""
    host: Host
    pipelines: Sequence[str]
    """Globs on those that may be read."""

    @property
    def source(self) -> CiSource:
        return SOURCES[self.host.source]

    def link(self, url: str) -> BuildLink | None:
        link = self.source.link(url, self.host)
        return link if link and is_listed(link.pipeline, self.pipelines) else None

    async def find(self, url: str) -> Any | None:
        try:
            await self._fetch(url, body := io.BytesIO(), _MAX_JSON)
            return msgspec.json.decode(body.getvalue())
        except MissingError:
            return None
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise RefusedError(f"{self.source.title}'s reply is not JSON") from None

    @asynccontextmanager
    async def download(self, url: str, limit: int) -> AsyncIterator[IO[bytes]]:
        with NamedTemporaryFile(prefix="firstfail-") as file:
            await self._fetch(url, file, limit)
            file.seek(0)
            yield file

    async def _fetch(self, url: str, into: IO[bytes], limit: int) -> None:
        if not self.link(url):
            raise RefusedError("it is in a pipeline that isn't set up for this repository")
        target = URL(url, encoded=True)
        for _ in range(_MAX_REDIRECTS):
            async with self._open(target) as reply:
                if reply.status not in (301, 302, 303, 307, 308):
                    self._check(reply)
                    async for chunk in reply.content.iter_chunked(CHUNK):
                        if max(into.tell() + len(chunk), reply.content_length or 0) > limit:
                            raise RefusedError(f"it is larger than the limit of {size(limit)}")
                        into.write(chunk)
                    return
                target = self._redirected(target, reply.headers.get("Location", ""))
        raise RefusedError(f"{self.source.title} keeps redirecting")

    def _redirected(self, origin: URL, location: str) -> URL:
        try:
            target = origin.join(URL(location, encoded=True))
        except ValueError:
            raise RefusedError(f"{self.source.title} redirected to no URL") from None
        is_storage = any(fnmatchcase(target.host or "", g) for g in self.host.download_hosts)
        if self.link(str(target)) or (is_storage and target.scheme in ("https", origin.scheme)):
            return target
        raise RefusedError(
            f"{self.source.title} redirected outside the pipelines and `download_hosts` that are "
            "set up. If that is to its sign-in page, check the token"
        )

    @asynccontextmanager
    async def _open(self, url: URL) -> AsyncIterator[aiohttp.ClientResponse]:
        headers, is_own = {"User-Agent": "firstfail"}, self.link(str(url))
        if is_own and (token := token_of(self.host)):
            headers["Authorization"] = self.source.authorization(self.host, token)
        if is_own and self.source.is_rate_limited:
            key = f"ci:{self.host.api_url}:{self.host.token_variable}"
            await asyncio.sleep(await self.github.store.book(key, self.github.pacing.ci_requests))
        options: dict[str, Any] = {"proxy": proxy_for(str(url)), "timeout": _TIMEOUT}
        try:
            async with self.github.session.get(
                url, headers=headers, allow_redirects=False, **options
            ) as reply:
                yield reply
        except (aiohttp.ClientError, TimeoutError) as error:  # its text may hold a signed URL
            raise UnavailableError(f"no reply from {url.host}: {type(error).__name__}") from None

    def _check(self, reply: aiohttp.ClientResponse) -> None:
        answered = f"{self.source.title} answered {reply.status}"
        if reply.status == 429:
            waits = [int(v) for h in _WAIT_HEADERS if (v := reply.headers.get(h, "")).isdecimal()]
            raise RateLimitedError(f"{answered}: its rate limit is used up", max(waits or [60]))
        if reply.status >= 500 or reply.status == 408:
            raise UnavailableError(answered)
        if reply.status in (401, 403):
            variable = self.host.token_variable or "the variable that `token_variable` names"
            raise DeniedError(f"{answered}. Set {variable} to a token that may read this build")
        if reply.status >= 300:
            raise (MissingError if reply.status in (404, 410) else RefusedError)(answered)

"""One HTTP exchange with GitHub or its storage host, with network errors turned into ours."""

from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import IO, Any, NamedTuple

import aiohttp
from yarl import URL

from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.text import CHUNK, size
from bot.edges.github.errors import check
from bot.edges.proxies import proxy_for

_REQUEST = aiohttp.ClientTimeout(total=30)
_DOWNLOAD = aiohttp.ClientTimeout(sock_connect=30, sock_read=60)


class HttpReply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    """By name, in lower case."""
    body: bytes


class Transport:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session
        self.requests: Counter[tuple[str, int]] = Counter()
        """By method and status."""

    async def send(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes, *, follow: bool
    ) -> HttpReply:
        async with self._open(
            method, url, headers=headers, data=body, allow_redirects=follow, timeout=_REQUEST
        ) as response:
            reply_headers = {name.lower(): value for name, value in response.headers.items()}
            return HttpReply(response.status, reply_headers, await response.read())

    async def stream(self, link: str, into: IO[bytes], limit: int) -> None:
        """Download with no token. Anything over `limit` bytes is refused as soon as that shows."""
        async with self._open("GET", link, timeout=_DOWNLOAD) as response:
            check("a download", response.status, {}, b"")
            async for chunk in response.content.iter_chunked(CHUNK):
                if max(into.tell() + len(chunk), response.content_length or 0) > limit:
                    raise RefusedError(f"it is larger than the limit of {size(limit)}")
                into.write(chunk)

    @asynccontextmanager
    async def _open(
        self, method: str, url: str, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        target = URL(url, encoded=True)
        options["proxy"] = proxy_for(url)
        try:
            async with self._session.request(method, target, **options) as response:
                self.requests[method, response.status] += 1
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            # Only a failure to connect is quoted: other errors hold the URL, which may be signed.
            is_safe = isinstance(error, aiohttp.ClientConnectorError)
            cause = error if is_safe else type(error).__name__
            raise UnavailableError(f"no reply from {target.host}: {cause}") from None

"""The client's side of `POST /results`."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import aiohttp
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_before_delay

from bot.core.base.errors import RefusedError, UnavailableError
from bot.edges.proxies import proxy_for

PATIENCE = 30
"""Seconds for which a server that is busy or restarting is tried again. A repeat is harmless."""
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=600)


async def send(
    server: str, token: str, fields: Sequence[tuple[str, str]], files: Sequence[tuple[str, Path]]
) -> dict[str, Any]:
    retrying = AsyncRetrying(
        retry=retry_if_exception_type(UnavailableError),
        stop=stop_before_delay(PATIENCE),
        wait=_wait,
        reraise=True,
    )
    return await retrying(_post, f"{server.rstrip('/')}/results", token, fields, files)


async def _post(
    url: str, token: str, fields: Sequence[tuple[str, str]], files: Sequence[tuple[str, Path]]
) -> dict[str, Any]:
    form = aiohttp.FormData(list(fields), quote_fields=False, default_to_multipart=True)
    options: dict[str, Any] = {"proxy": proxy_for(url), "allow_redirects": False}
    with ExitStack() as opened:
        for name, path in files:
            form.add_field(name, opened.enter_context(path.open("rb")), filename=path.name)
        try:
            async with (
                aiohttp.ClientSession(timeout=_TIMEOUT) as session,
                session.post(
                    url, data=form, headers={"Authorization": f"Bearer {token}"}, **options
                ) as reply,
            ):
                return _answer(reply, await reply.read())
        except (aiohttp.ClientError, TimeoutError) as error:
            raise UnavailableError(f"no reply from {url}: {error or 'it took too long'}") from None


def _answer(reply: aiohttp.ClientResponse, body: bytes) -> dict[str, Any]:
    is_ours = reply.content_type == "application/json"
    answer: dict[str, Any] = json.loads(body) if is_ours else {}
    if reply.status == 202 and "result" in answer:
        return answer
    cause = answer.get("error") or f"{reply.url} answered {reply.status}. Check FIRSTFAIL_URL"
    if reply.status == 429 or reply.status >= 500:
        wait = reply.headers.get("Retry-After", "")
        raise UnavailableError(cause, float(wait) if wait.isdecimal() else None)
    raise RefusedError(cause)


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.retry_after if isinstance(error, UnavailableError) else None
    return asked or 2.0 ** (state.attempt_number - 1)

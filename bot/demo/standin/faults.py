"""Trouble on request, and the rate limit that comes unasked."""

import asyncio
import random
import re
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from aiohttp import web

from bot.demo.standin.auth import Caller
from bot.demo.standin.errors import ApiError, invalid
from bot.demo.standin.traffic import Request

How = int | Literal["primary", "secondary", "too quickly", "hang", "lost", "late"]

_SECONDARY = (
    "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
)
_EXCEEDED = "API rate limit exceeded"


@dataclass(eq=False)
class Fault:
    pattern: re.Pattern[str]
    how: How
    times: float
    share: float
    wait: int
    dice: random.Random = field(repr=False)
    query: Mapping[str, str]
    hits: int = 0
    _reached: asyncio.Event = field(default_factory=asyncio.Event, repr=False)
    _released: asyncio.Event = field(default_factory=asyncio.Event, repr=False)

    def strikes(self, request: Request) -> bool:
        if self.hits >= self.times or not self.pattern.search(str(request)):
            return False
        if not self.query.items() <= request.query.items():
            return False
        struck = self.dice.random() < self.share
        self.hits += struck
        return struck

    async def reached(self) -> None:
        """Wait until a request has met this fault; for `lost` and `late`, until it took effect."""
        await self._reached.wait()

    def release(self) -> None:
        """Let held requests go on, and strike no more."""
        self.times = 0
        self._released.set()

    async def before(self, request: Request) -> web.Response | None:
        """The answer that takes the place of the real one, if any."""
        if self.how in ("lost", "late"):
            return None
        self._reached.set()
        if isinstance(self.how, int):
            return self._status(self.how)
        if self.how == "primary":
            reset = int(time.time()) + 1 + self.wait
            return exhausted(request, _headers(request, 5000, 5000, reset))
        if self.how == "secondary":
            return refusal(ApiError(403, _SECONDARY, headers={"Retry-After": str(self.wait)}))
        if self.how == "too quickly":
            return refusal(invalid("Issue", message="was submitted too quickly"))
        await self._released.wait()
        return None

    async def after(self, http: web.Request) -> None:
        self._reached.set()
        if self.how == "late":
            await self._released.wait()
        elif self.how == "lost" and http.transport:
            http.transport.abort()

    def _status(self, status: int) -> web.Response:
        if status == 429:
            return refusal(ApiError(429, _SECONDARY, headers={"Retry-After": str(self.wait)}))
        if status > 500:  # these come from the proxy in front of the API
            return web.Response(status=status, text="<h1>Unicorn!</h1>", content_type="text/html")
        return refusal(ApiError(status, "Server Error" if status == 500 else "Refused"))


class RateLimits:
    """Hourly budgets, one for REST and one for GraphQL, per installation or person."""

    def __init__(self) -> None:
        self._used: Counter[tuple[object, str]] = Counter()
        self._reset = 0

    def use_up(self, login: str, requests: int) -> None:
        """Count REST requests that a person made elsewhere."""
        self._start_hour()
        self._used[login, "rest"] += requests

    def spend(self, caller: Caller, request: Request, limit: int, cost: int) -> dict[str, str]:
        """The headers that tell what is left."""
        self._start_hour()
        key = (caller.installation or caller.login, request.kind)
        self._used[key] += cost
        limit = limit if caller.login else min(limit, 60)
        return _headers(request, limit, self._used[key], self._reset)

    def _start_hour(self) -> None:
        if time.time() >= self._reset:
            self._used.clear()
            self._reset = int(time.time()) + 3600


def _headers(request: Request, limit: int, used: int, reset: int) -> dict[str, str]:
    values = {"Limit": limit, "Remaining": max(limit - used, 0), "Used": used, "Reset": reset}
    resource = "graphql" if request.kind == "graphql" else "core"
    return {f"X-RateLimit-{k}": str(v) for k, v in (values | {"Resource": resource}).items()}


def exhausted(request: Request, headers: dict[str, str]) -> web.Response:
    if request.kind == "graphql":
        errors = [{"type": "RATE_LIMITED", "message": _EXCEEDED}]
        return web.json_response({"errors": errors}, headers=headers)
    return refusal(ApiError(403, _EXCEEDED, headers=headers))


def refusal(error: ApiError) -> web.Response:
    return web.json_response(error.body, status=error.status, headers=error.headers)

"""The world with its traffic: the record of requests, planned faults, and webhooks to send."""

import asyncio
import math
import random
import re
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import aiohttp

from bot.demo.standin import payloads, webhooks
from bot.demo.standin.faults import Fault, How, RateLimits
from bot.demo.standin.state import Json
from bot.demo.standin.storage import Storage
from bot.demo.standin.traffic import Delivery, Exchange, Observer, Request
from bot.demo.standin.world import World


class Service(World):
    _session: aiohttp.ClientSession

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.webhook_url: str | None = None  # where deliveries go
        self.hook_url: str | None = None  # the public address that the App named; never called
        self.rate_limit: int | None = 5000  # an hour; None turns it off, headers and all
        self.latency = 0.0  # seconds that every request takes
        self.requests: list[Request] = []
        self.deliveries: list[Delivery] = []
        self.observers: list[Observer] = []
        self.faults: list[Fault] = []
        self.manifests: dict[str, Json] = {}  # by the code that converts each
        self.callback_url: str | None = None  # where the App's visitors return from signing in
        self.sign_ins: dict[str, str] = {}  # logins, by the code that stands for each
        self.bugs: list[Exception] = []  # its own, raised on exit so that no retry hides them
        self.budgets = RateLimits()
        self.storage = Storage()
        self._redeliveries: set[asyncio.Task[int]] = set()

    @property
    def writes(self) -> list[Request]:
        return [request for request in self.requests if request.write]

    def observe(self, seen: Exchange | Delivery) -> None:
        for observer in self.observers:
            observer(seen)

    def fail(
        self,
        pattern: str = "",
        how: How = 502,
        *,
        times: float | None = None,
        share: float | None = None,
        seed: int = 0,
        wait: int = 1,
        query: Mapping[str, str] = {},
    ) -> Fault:
        """Spoil requests in whose "METHOD /path" the regular expression `pattern` is found, and
        which have the parameters in `query`.

        It strikes the next one, the next `times`, or a seeded `share` of them all. `how` is a
        status; a `primary` or `secondary` rate limit, which like 429 asks for `wait` seconds;
        `too quickly`, the 422 with which GitHub limits new content;
        `hang`, held until `release()` and then served; `lost`, served but the connection drops;
        or `late`, served but the reply is held until `release()`.
        """
        if times is None:
            times = 1 if share is None else math.inf
        odds = 1 if share is None else share
        dice = random.Random(seed)
        self.faults.append(Fault(re.compile(pattern), how, times, odds, wait, dice, query))
        return self.faults[-1]

    async def deliver(self, event: str, payload: Json, guid: str | None = None) -> int:
        """Sign and send one webhook. Gives the App's status, or 0 if it can't be reached."""
        return await self._send(event, payload, guid or str(uuid.uuid4()), redelivery=False)

    async def announce(
        self, subject: payloads.Subject, action: str | None = None, guid: str | None = None
    ) -> int:
        """Deliver the webhook that tells of a run, job, pull request, comment or other record."""
        return await self.deliver(*payloads.about(subject, action), guid)

    def redeliver(self, earlier: Delivery) -> asyncio.Task[int]:
        sending = self._send(earlier.event, earlier.payload, earlier.guid, redelivery=True)
        task = asyncio.create_task(sending)
        self._redeliveries.add(task)
        return task

    async def _send(self, event: str, payload: Json, guid: str, *, redelivery: bool) -> int:
        delivery = Delivery(event, payload, guid, datetime.now(UTC), redelivery)
        if self.webhook_url:
            await webhooks.send(self._session, self.webhook_url, self.app, delivery)
        self.deliveries.append(delivery)
        self.observe(delivery)
        return delivery.status

"""The real `firstfail serve`, in a process of its own, pointed at a stand-in."""

import asyncio
import json
import os
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from bot.core.base.errors import UnavailableError
from bot.demo.standin import StandIn

_TIMEOUT = 180
_OWN_SETTINGS = (
    "GH_",
    "GITHUB_",
    "JIRA_",
    "BUILDKITE_",
    "FIRSTFAIL_",
    "DATABASE_URL",
    "HOST",
    "PORT",
)


class App:
    def __init__(self, github: StandIn, data: Path, settings: Mapping[str, str] = {}) -> None:
        self.github = github
        self.url = ""
        self.log: list[dict[str, Any]] = []
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(_OWN_SETTINGS)}
        own = {"FIRSTFAIL_DATA": str(data), "PORT": "0", "no_proxy": "127.0.0.1"}
        self.environment = {**inherited, **github.environment, **own, **settings}

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    async def spawn(self) -> asyncio.subprocess.Process:
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "bot", "serve"),
            env=self.environment,
            stdin=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
            limit=1 << 22,
        )

    async def start(self) -> None:
        self.process = await self.spawn()
        while line := await asyncio.wait_for(self._next_line(), _TIMEOUT):
            if line["event"] == "listening":
                self.url = line["url"]
                self.github.webhook_url = f"{self.url}/webhook"
                self._reading = asyncio.create_task(self._read_log())
                return
        await self.process.wait()
        raise UnavailableError(f"the server didn't start: {self.log[-1:]}")

    async def stop(self, *, kill: bool = False) -> None:
        """SIGTERM, or SIGKILL."""
        if self.process.returncode is None:
            (self.process.kill if kill else self.process.terminate)()
        await self.process.wait()
        await self._reading

    async def settle(self, *, delayed: bool = False, patience: float = _TIMEOUT) -> Counter[str]:
        """Wait until no work is left, or none but what is put off. Return the queue's depths."""
        busy = ("waiting", "running", "delayed") if delayed else ("waiting", "running")
        async with asyncio.timeout(patience):
            pause = 0.01
            while not (depths := await self.depths()) or any(depths[s] for s in busy):
                await asyncio.sleep(pause)
                pause = min(pause * 1.3, 0.1)
        return depths

    async def depths(self) -> Counter[str]:
        """Count the tasks in each state."""
        async with aiohttp.request("GET", f"{self.url}/metrics") as reply:
            lines = (await reply.text()).splitlines(keepends=True)
        wanted = "".join(line for line in lines if line.startswith("firstfail_queue_depth"))
        samples = (s for family in text_string_to_metric_families(wanted) for s in family.samples)
        return Counter({sample.labels["state"]: int(sample.value) for sample in samples})

    async def _next_line(self) -> dict[str, Any] | None:
        if self.process.stderr is None or not (line := await self.process.stderr.readline()):
            return None
        text = line.decode(errors="replace")
        self.log.append(json.loads(text) if text.startswith("{") else {"event": text.strip()})
        return self.log[-1]

    async def _read_log(self) -> None:
        while await self._next_line():
            pass

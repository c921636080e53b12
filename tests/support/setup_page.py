"""A real `firstfail serve` that has no App yet."""

import asyncio
import html
import re
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
from yarl import URL

from bot.cli import main
from bot.demo.app import App
from tests.support.forked import AsyncForked

NO_APP = dict.fromkeys(("GH_APP_ID", "GH_PRIVATE_KEY", "GH_SECRET"), "")


@dataclass
class Server:
    process: AsyncForked
    url: str
    file: Path
    session: aiohttp.ClientSession

    async def get(self, url, **options):
        async with self.session.get(URL(self.url).join(URL(url)), **options) as reply:
            return reply.status, html.unescape(await reply.text())

    async def submit(self, form):
        return await self.get(URL("/review").with_query(form))

    async def state(self):
        return field((await self.get("/"))[1], "state")

    async def create(self):
        """Do what the browser does, up to GitHub's redirect, and return where that leads."""
        answers = {"state": await self.state(), "address": "ci.example.com"}
        async with self.session.get(f"{self.url}review", params=answers) as reply:
            review = await reply.text()
        target = html.unescape(re.search(r'action="(.*?)"', review)[1])
        form = {"manifest": field(review, "manifest")}
        async with self.session.post(target, data=form, allow_redirects=False) as reply:
            return reply.headers["Location"]

    async def serving(self):
        async with asyncio.timeout(180):
            while b'"listening"' not in (line := await self.process.stderr.readline()):
                assert line, "the server ended"


def field(text, name):
    return html.unescape(re.search(f'name="{name}" value="(.*?)"', text)[1])


@asynccontextmanager
async def setting_up(github, data):
    process = await AsyncForked.start(main, ["serve"], env=App(github, data, NO_APP).environment)
    try:
        url = (await process.stdout.readline()).decode().split()[-1]
        github.webhook_url = f"{url}webhook"
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True)) as http:
            yield Server(process, url, data / "app.json", http)
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()

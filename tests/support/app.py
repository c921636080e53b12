"""The real server against the schema-checked stand-in."""

import asyncio
import time
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import cached_property

from bot.demo.standin import StandIn
from bot.edges.store.schema import timers
from bot.server.engine.backlog import Backlog
from bot.server.engine.entries import decode, entries
from tests.support.quick import PACING, QuickApp
from tests.support.schemas import checked_standin

BOT = "firstfail[bot]"


@dataclass
class World:
    github: StandIn
    app: QuickApp
    parked: int = 0

    async def tell(self, *subjects, action=None, delayed=False, parks=0):
        """Deliver a webhook about each subject, and wait for all the work that follows."""
        for subject in subjects:
            assert await self.github.announce(subject, action) == 202
        await self.settle(delayed=delayed, parks=parks)

    async def settle(self, delayed=False, parks=0):
        """Wait until no work is due, and check that no task met a bug.

        With `delayed`, also run the delayed tasks, earliest first, without waiting for their time.
        Only the wait after an error, such as a rate limit, is real.
        """
        depths = await self.app.settle()
        deadline = time.monotonic() + 120
        while delayed and (later := [each for each in self.tasks() if each.state != "parked"]):
            assert time.monotonic() < deadline, f"tasks keep coming back: {later}"
            self._hasten(min(later, key=lambda each: each.due_at))
            await asyncio.sleep(0.05)
            depths = await self.app.settle()
        if delayed:
            depths = await self.app.settle()
        bugs = [line for line in self.app.log if "traceback" in line]
        self.app.log[:] = [line for line in self.app.log if "traceback" not in line]
        assert not bugs, bugs[0]["traceback"]
        before, self.parked = self.parked, depths["parked"]
        assert self.parked - before == parks, self.app.log[-5:]

    async def run_delayed(self, name, repo):
        """Run one repository's delayed tasks of that name now, and return their delays."""
        delayed = {each.id: decode(each.task) for each in self.tasks() if each.state == "delayed"}
        chosen = {
            id: task
            for id, task in delayed.items()
            if (task.name, task.repo) == (name, repo.full_name)
        }
        with self._backlog() as (backlog, connection):
            backlog.retry(connection, chosen)
        await self.settle()
        return [task.delay for task in chosen.values()]

    def tasks(self):
        return self.app.tasks()

    def logged(self, event, repo):
        lines = (line for line in self.app.log if line["event"] == event)
        return [line for line in lines if line.get("repo") == repo.full_name]

    def reset(self):
        for fault in self.github.faults:
            fault.release()
        self.github.faults.clear()
        with self._backlog() as (backlog, connection):
            backlog.drop(connection, [each.id for each in entries(connection, time.time())])
            # Or a periodic task would start in the middle of whichever test runs ten minutes in.
            connection.execute(timers.update().values(fired_at=time.time() - 1))
        self.parked = 0

    def _hasten(self, task):
        if task.error is None:
            with self._backlog() as (backlog, connection):
                still = {each.id: each.state for each in entries(connection, time.time())}
                backlog.retry(connection, [task.id] if still.get(task.id) == "delayed" else [])

    @contextmanager
    def _backlog(self):
        with self.app.database.transaction() as connection:
            yield self._queue, connection

    @cached_property
    def _queue(self):
        return Backlog(self.app.database.engine)


@asynccontextmanager
async def open_world(folder, pacing=PACING, sign_in=False, **settings):
    async with checked_standin(folder / "github") as github:
        github.rate_limit = 1_000_000
        settings |= {"GH_CLIENT_ID": github.app.client_id} if sign_in else {}
        world = World(github, QuickApp(github, folder / "data", settings))
        world.app.pacing = pacing
        await world.app.start()
        try:
            await world.settle()
            world.app.keep_empty_database()
            yield world
        finally:
            await world.app.stop(kill=True)


def ours(thread):
    """The bodies of the App's comments on an issue or pull request."""
    return [comment.body for comment in thread.comments if comment.author == BOT]


def our_pulls(repo, base=None, state=None):
    mine = (pull for pull in repo.pulls if pull.author == BOT)
    return [pull for pull in mine if base in (None, pull.base) and state in (None, pull.state)]

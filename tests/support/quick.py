"""The real server, forked and with its waits cut short. `App` is the same with neither."""

import sqlite3
import time
from collections import Counter
from contextlib import closing
from functools import cached_property
from pathlib import Path

from bot.cli.serve import serve_features
from bot.demo.app import App
from bot.edges.environment import load_settings
from bot.edges.github.pacing import Pacing
from bot.edges.store.connect import parse_url
from bot.edges.store.database import Database
from bot.edges.store.rates import Rate
from bot.server.engine.entries import depth, entries
from bot.server.engine.limits import EngineLimits
from tests.support.forked import AsyncForked

LIMITS = EngineLimits(first_wait=0.05, poll=0.2, in_flight=0)
UNLIMITED = Rate(burst=1, interval=0)
PACING = Pacing(
    UNLIMITED,
    all_outsiders=UNLIMITED,
    one_outsider=UNLIMITED,
    ci_requests=UNLIMITED,
    pages=UNLIMITED,
    page_facts=0,
    in_flight=0,
    lag_waits=(0.1, 0.2),
)


class QuickApp(App):
    pacing = PACING
    _empty_database = None  # as the first server made it. A copy saves each later one a second.

    async def start(self):
        self._is_new = "DATABASE_URL" not in self.environment and not self._file.exists()
        if self._is_new and self._empty_database:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_bytes(self._empty_database)
        await super().start()

    def keep_empty_database(self):
        if self._is_new and not self._empty_database:
            with closing(sqlite3.connect(self._file)) as connection:
                QuickApp._empty_database = connection.serialize()

    @property
    def _file(self):
        return Path(self.environment["FIRSTFAIL_DATA"], "firstfail.sqlite")

    @cached_property
    def database(self):
        """The server's own. Reading it is cheaper than asking for `/metrics`."""
        return Database(parse_url(load_settings(self.environment).database_url))

    async def depths(self):
        with self.database.connection() as connection:
            return Counter(depth(connection, time.time()).counts)

    def tasks(self):
        """The tasks that aren't done."""
        with self.database.connection() as connection:
            return entries(connection, time.time())

    async def stop(self, *, kill=False):
        await super().stop(kill=kill)
        self.database.engine.dispose()

    async def spawn(self):
        return await AsyncForked.start(_serve, self.pacing, env=self.environment)


def _serve(pacing):
    serve_features(load_settings(), LIMITS, pacing)

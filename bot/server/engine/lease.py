"""Heartbeats: a replica may run tasks only while the others can see that it lives.

It stops its tasks when half a lease has passed since it began its last good heartbeat. The others
wait for the whole lease, so a request that it had already sent has ended before they look. They
then delete its row, and that id never works again.
"""

import asyncio
import logging
from collections.abc import Callable
from secrets import token_hex

import sqlalchemy as sa

from bot.core.base.errors import UnavailableError
from bot.edges.store.database import Database, clock
from bot.edges.store.schema import replicas, timers
from bot.server.engine.limits import EngineLimits

log = logging.getLogger(__name__)


class Lease:
    def __init__(
        self, database: Database, limits: EngineLimits, on_lapse: Callable[[], None]
    ) -> None:
        self.replica = token_hex(8)
        self.held = asyncio.Event()
        self.is_beating = False
        """Whether the last heartbeat was written."""
        self._database = database
        self._limits = limits
        self._on_lapse = on_lapse
        self._loop = asyncio.get_running_loop()
        self._lapse: asyncio.TimerHandle | None = None
        self._may_evict_from = 0.0

    async def join(self) -> None:
        began = self._loop.time()
        await self._database.write(self._join)
        self._extend(began)

    async def keep(self) -> None:
        """Write heartbeats, and return only if the others have evicted this replica."""
        while True:
            await asyncio.sleep(self._limits.beat)
            began = self._loop.time()
            try:
                if not await self._database.run(self._beat):
                    self.give_up()
                    return
            except UnavailableError as error:
                self.is_beating = False
                log.warning("heartbeat failed", extra={"error": str(error)})
                continue
            if not self.held.is_set():
                # The outage may have been everyone's: give the others time to come back too.
                self._may_evict_from = self._loop.time() + self._limits.lease
            self._extend(began)

    async def members(self) -> set[str]:
        """Evict the silent replicas, and return the rest."""
        may_evict = self.held.is_set() and self._loop.time() >= self._may_evict_from
        return await self._database.write(self._evict if may_evict else _members)

    def give_up(self) -> None:
        if self._lapse:
            self._lapse.cancel()
        self.held.clear()
        self.is_beating = False
        self._on_lapse()

    async def leave(self) -> None:
        """Let the others take what this replica had claimed, without waiting out the lease."""
        leaving = replicas.delete().where(replicas.c.id == self.replica)
        await self._database.write(lambda connection: connection.execute(leaving))

    def _extend(self, began: float) -> None:
        until = began + self._limits.lease / 2
        if until <= self._loop.time():
            return
        if self._lapse:
            self._lapse.cancel()
        # A timer's own callback, so that a process that was frozen cancels its tasks in the loop's
        # first turn, before any of them is woken.
        self._lapse = self._loop.call_at(until, self._lapsed)
        self.is_beating = True
        self.held.set()

    def _lapsed(self) -> None:
        self.give_up()
        log.error("lease lapsed: tasks are stopped until a heartbeat is written")

    def _join(self, connection: sa.Connection) -> None:
        if not self._database.is_shared:  # we hold the file's lock, so the last owner is dead
            connection.execute(replicas.delete())
        connection.execute(replicas.insert().values(id=self.replica, seen_at=clock(connection)))
        if self._evict(connection) == {self.replica}:  # a downtime ends, so every timer is due
            connection.execute(timers.delete())

    def _beat(self, connection: sa.Connection) -> bool:
        ours = replicas.update().where(replicas.c.id == self.replica)
        return connection.execute(ours.values(seen_at=clock(connection))).rowcount == 1

    def _evict(self, connection: sa.Connection) -> set[str]:
        silent = replicas.c.seen_at < clock(connection) - self._limits.lease
        connection.execute(replicas.delete().where(silent, replicas.c.id != self.replica))
        return _members(connection)


def _members(connection: sa.Connection) -> set[str]:
    return set(connection.scalars(sa.select(replicas.c.id)))

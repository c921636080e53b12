"""What every replica does between heartbeats: take over, tidy up, and start periodic tasks."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

import sqlalchemy as sa
from dbos import DBOS

from bot.core.base.errors import UnavailableError
from bot.edges.store.database import Database, clock
from bot.edges.store.schema import deliveries, timers
from bot.edges.store.sql import prune
from bot.server.engine.backlog import Backlog
from bot.server.engine.entries import draft
from bot.server.engine.queues import SLOTS, with_due_tasks
from bot.server.engine.worker import Worker
from bot.work.task import Task

_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_BATCH = 50  # SQLite keeps a compiled statement for each length of list, and long ones are large
_KEEP_DELIVERIES = 7 * 24 * 3600  # as far back as any GitHub can redeliver
_PRUNE_EVERY = 3600

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(
        self,
        database: Database,
        backlog: Backlog,
        worker: Worker,
        periodic: Sequence[tuple[Task, float]],
    ) -> None:
        self._database = database
        self._backlog = backlog
        self._worker = worker
        self._periodic = [(draft(task), seconds) for task, seconds in periodic]

    async def start(self) -> None:
        await self._take_over()
        self._worker.wake(await self._database.write(self._fire_timers))

    async def repeat(self, every: float) -> NoReturn:
        while True:
            await asyncio.sleep(every)
            await self._worker.lease.held.wait()
            try:
                await self._take_over()
                self._worker.wake(await self._database.write(self._fire_timers))
                await self._clear_ended()
            except Exception as error:
                is_bug = not isinstance(error, UnavailableError | sa.exc.DBAPIError)
                log.warning("upkeep failed", extra={"error": str(error)}, exc_info=is_bug)

    async def poll(self, every: float) -> NoReturn:
        """One query stands in for DBOS's polls of every queue, and halves an idle server's CPU."""
        while True:
            await asyncio.sleep(every)
            with suppress(UnavailableError):  # the heartbeat reports it
                self._worker.wake(await self._database.run(with_due_tasks))

    async def _take_over(self) -> None:
        # In this order: a replica joins before it claims, so one that has claimed and then is no
        # member is gone for good.
        claimed = await DBOS.list_workflows_async(
            status="PENDING", load_input=False, load_output=False
        )
        members = await self._worker.lease.members()
        if gone := sorted({each.executor_id for each in claimed if each.executor_id} - members):
            taken = await DBOS.recover_workflows_async(gone)
            log.warning("took over", extra={"replicas": gone, "tasks": len(taken)})
            self._worker.wake(SLOTS)

    async def _clear_ended(self) -> None:
        """Delete the ended workflows. Repeats are known by the delivery's id, not by them."""
        while ended := await DBOS.list_workflows_async(
            status=_ENDED, limit=_BATCH, load_input=False, load_output=False
        ):
            ids = [each.workflow_id for each in ended]
            self._worker.wake(await self._database.write(self._backlog.rescue, ids))
            await DBOS.delete_workflows_async(ids)
            if len(ids) < _BATCH:
                return

    def _fire_timers(self, connection: sa.Connection) -> set[str]:
        now = connection.scalar(sa.select(clock(connection)))
        fired = {row.name: row.fired_at for row in connection.execute(timers.select())}

        def is_due(name: str, every: float) -> bool:
            if name in fired and 0 <= now - fired[name] < every:
                return False
            connection.execute(timers.delete().where(timers.c.name == name))
            connection.execute(timers.insert().values(name=name, fired_at=now))
            return True

        if is_due("prune", _PRUNE_EVERY):
            old = deliveries.c.received_at < time.time() - _KEEP_DELIVERIES
            connection.execute(deliveries.delete().where(old))
            prune(connection, time.time())
        due = [task for task, every in self._periodic if is_due(task.digest, every)]
        return self._backlog.add(connection, due, None, time.time())

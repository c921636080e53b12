"""Starting and stopping the engine."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial

from dbos import DBOS, DBOSPortableJSONSerializer

from bot.core.base.errors import UnavailableError
from bot.edges.store.connect import create_engine
from bot.edges.store.database import Database, translated_errors
from bot.server.engine import entries
from bot.server.engine.backlog import Backlog
from bot.server.engine.limits import EngineLimits
from bot.server.engine.queues import SLOTS
from bot.server.engine.upkeep import Upkeep
from bot.server.engine.worker import Perform, Worker
from bot.server.engine.workflows import APPLICATION, VERSION
from bot.server.metrics import Depth, Metrics
from bot.work.task import Task

log = logging.getLogger(__name__)

_THREADS = 32  # DBOS makes its pool the loop's default, so tasks' threads come from it too
_DBOS_POLL = 15  # seconds. It is only a safety net, as we wake a queue when it has work.
_CLEAN_UP = 2  # seconds that interrupted tasks get to end their child processes


class Engine:
    """One for each process, as DBOS is."""

    def __init__(
        self,
        database: Database,
        perform: Perform,
        periodic: Sequence[tuple[Task, float]],
        metrics: Metrics,
        limits: EngineLimits,
    ) -> None:
        self._database = database
        self._limits = limits
        # DBOS's own writes need no flush: after losing one, it only runs a workflow again.
        self._dbos_pool = create_engine(database.url, pool_size=4, flush=False)
        self._backlog = Backlog(database.engine)
        self._worker = Worker(database, self._backlog, perform, metrics, limits)
        self._lease = self._worker.lease
        self._upkeep = Upkeep(database, self._backlog, self._worker, periodic)

    async def accept(self, delivery: str, tasks: Sequence[Task]) -> bool:
        """Return once all the tasks are on disk, or False if the delivery was stored before."""
        drafts = [*map(entries.draft, tasks)]
        queues = await self._database.write(self._backlog.receive, delivery, drafts, time.time())
        self._worker.wake(queues or ())
        return queues is not None

    @property
    def is_ready(self) -> bool:
        return self._lease.is_beating

    async def depth(self) -> Depth:
        return await self._database.run(lambda connection: entries.depth(connection, time.time()))

    @asynccontextmanager
    async def running(self, on_replaced: Callable[[], None]) -> AsyncIterator[None]:
        """Work until the block ends, and then drain.

        If the other replicas give this one up, `on_replaced` must end the block, which then raises.
        """
        await self._lease.join()
        beating = asyncio.create_task(self._lease.keep())
        beating.add_done_callback(lambda _: on_replaced())
        try:
            with translated_errors():
                await self._launch()
            await self._upkeep.start()
            upkeep = asyncio.create_task(self._upkeep.repeat(self._limits.beat))
            polling = asyncio.create_task(self._upkeep.poll(self._limits.poll))
            try:
                yield
            finally:
                upkeep.cancel()
                polling.cancel()
            if beating.done():
                beating.result()
                raise UnavailableError("this replica was silent so long that others took its work")
        finally:
            await self._drain()
            beating.cancel()
            await self._stop()

    async def _launch(self) -> None:
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": VERSION,
                "executor_id": self._lease.replica,
                "system_database_engine": self._dbos_pool,
                "serializer": DBOSPortableJSONSerializer(),
                "use_listen_notify": False,
                "max_executor_threads": _THREADS,
                "log_level": "WARNING",
            }
        )
        self._worker.register()
        DBOS.launch()  # on the loop, so that workflows run on it
        for queue, slots in SLOTS.items():
            await DBOS.register_queue_async(
                queue,
                partition_concurrency=1,
                worker_concurrency=slots,
                polling_interval_sec=_DBOS_POLL,
            )

    async def _drain(self) -> None:
        """Take no more from the queues, and give the tasks in hand time to end."""
        seconds = math.ceil(self._limits.drain)
        if not self._worker.busy.total() or not self._lease.held.is_set():
            seconds = 0
        self._worker.is_draining = True
        log.info("draining", extra={"tasks": self._worker.busy.total()})
        threads, loop = ThreadPoolExecutor(), asyncio.get_running_loop()
        await loop.run_in_executor(
            threads, partial(DBOS.destroy, workflow_completion_timeout_sec=seconds)
        )
        loop.set_default_executor(threads)  # in place of DBOS's, which is now shut

    async def _stop(self) -> None:
        unfinished = set(self._worker.performing)
        self._lease.give_up()
        if unfinished:
            # Their requests may still land, so the others must wait out the lease.
            log.warning("tasks interrupted", extra={"tasks": len(unfinished)})
            await asyncio.wait(unfinished, timeout=_CLEAN_UP)
        else:
            with suppress(UnavailableError):
                await self._lease.leave()
        self._dbos_pool.dispose()

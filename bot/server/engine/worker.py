"""One try of one task: claim it, perform it, and settle what comes next."""

import asyncio
import logging
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, TypeVar

from dbos import DBOS
from tenacity import AsyncRetrying, retry_if_exception_type, wait_fixed

from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.plain import one_line
from bot.core.base.secrets import redact
from bot.edges.store.database import Database
from bot.server import logs
from bot.server.engine.backlog import Backlog, Claim
from bot.server.engine.entries import RUNNING, EncodedTask, QueuedTask, decode, draft
from bot.server.engine.lease import Lease
from bot.server.engine.limits import EngineLimits
from bot.server.engine.queues import SLOTS
from bot.server.engine.workflows import WORKFLOW
from bot.server.metrics import Metrics
from bot.work.task import Outcome, Task

Perform = Callable[[Task], Awaitable[Outcome]]
T = TypeVar("T")

log = logging.getLogger(__name__)


class TooSlowError(Exception):
    """A task ran past its time limit."""


class Worker:
    def __init__(
        self,
        database: Database,
        backlog: Backlog,
        perform: Perform,
        metrics: Metrics,
        limits: EngineLimits,
    ) -> None:
        self.lease = Lease(database, limits, on_lapse=self._interrupt)
        self.performing: set[asyncio.Task[None]] = set()
        self.busy: Counter[str] = Counter()
        """Workflows in hand, by queue."""
        self.is_draining = False
        self._emptied: set[str] = set()
        """Queues where the last task to end left none due. To wake one would be in vain."""
        self._database = database
        self._backlog = backlog
        self._perform = perform
        self._metrics = metrics
        self._limits = limits

    def register(self) -> None:
        """Tell DBOS of the one workflow.

        It has no steps, whose results DBOS would store. The task's own row says whether it is done.
        """

        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)  # we count the tries ourselves
        async def run(workflow: str, queue: str) -> None:
            self.busy[queue] += 1
            # DBOS frees the lane after this function has returned, but in the same asyncio task.
            if whole := asyncio.current_task():
                whole.add_done_callback(lambda _: self._release(queue))
            await self._work(Claim(workflow, self.lease.replica, queue))

    def wake(self, queues: Iterable[str]) -> None:
        """Have DBOS look at once, where there is a free slot, instead of at its next poll."""
        for queue in queues:
            self._emptied.discard(queue)
            if self.busy[queue] < SLOTS.get(queue, 0) and not self.is_draining:
                DBOS.wake_queue(queue)

    def _release(self, queue: str) -> None:
        self.busy[queue] -= 1
        if queue not in self._emptied:
            self.wake([queue])

    def _interrupt(self) -> None:
        for attempt in self.performing:
            attempt.cancel()

    async def _work(self, claim: Claim) -> None:
        while True:
            await self.lease.held.wait()
            found = await _until_written(lambda: self._database.write(self._backlog.begin, claim))
            if found is None:
                return
            if self.lease.held.is_set():
                attempt = asyncio.create_task(self._try(claim, found))
                self.performing.add(attempt)
                attempt.add_done_callback(self.performing.discard)
                await asyncio.wait([attempt])
                if not attempt.cancelled():
                    attempt.result()
                    return

    async def _try(self, claim: Claim, found: QueuedTask) -> None:
        tries, name, began = found.tries + 1, "unknown", time.monotonic()
        logs.context.set({"delivery": found.delivery, "task_id": found.id, "try": tries})
        try:
            task = decode(found.task)
            name = task.name
            logs.context.set({**logs.context.get(), "task": name, "repo": task.repo})
            if found.state == RUNNING and tries > self._limits.bug_tries:
                # It may be what kills the process, so let the others have some time without it.
                raise UnavailableError("its server stopped while it ran")
            if found.state == RUNNING:  # what its last try sent to GitHub may yet take effect
                await asyncio.sleep(self._limits.in_flight)
            outcome = await self._within_time_limit(task)
            follow_ups = [*map(draft, outcome.follow_ups)]
        except Exception as error:
            await self._fail(claim, name, tries, error)
            return
        if outcome.commented and found.delivery:
            self._metrics.time_to_comment.observe(time.time() - found.received_at)
        self._metrics.tasks.labels(name, "done").inc()
        log.info("task done", extra={"seconds": round(time.monotonic() - began, 3)})
        await self._finish(claim, follow_ups)

    async def _within_time_limit(self, task: Task) -> Outcome:
        try:
            async with asyncio.timeout(self._limits.task) as limit:
                return await self._perform(task)
        except TimeoutError:
            if limit.expired():
                raise TooSlowError(f"it ran past its limit of {self._limits.task:g} s") from None
            raise

    async def _finish(self, claim: Claim, follow_ups: Sequence[EncodedTask]) -> None:
        """Record that a task is done.

        Its own queue is woken a moment later, when the lane is free.
        """
        self._emptied.add(claim.queue)  # first, so that a task that arrives meanwhile undoes it
        due = await _until_written(
            lambda: self._database.write(self._backlog.finish, claim, follow_ups)
        )
        self._emptied -= due
        self.wake(due - {claim.queue})

    async def _fail(self, claim: Claim, name: str, tries: int, error: Exception) -> None:
        is_bug = not isinstance(error, RefusedError | UnavailableError | TooSlowError)
        cause = one_line(redact(f"a bug: {error!r}" if is_bug else str(error)), 2_000)
        wait = self._limits.wait_after(error, tries, random.random())
        self._metrics.tasks.labels(name, "parked" if wait is None else "retried").inc()
        extra: dict[str, Any] = {"error": cause}
        trace = error if is_bug else None
        if wait is None:
            log.error("task parked", extra=extra, exc_info=trace)
            await _until_written(lambda: self._database.write(self._backlog.park, claim, cause))
        else:
            log.warning("task put off", extra=extra | {"wait": round(wait, 1)}, exc_info=trace)
            await _until_written(
                lambda: self._database.write(self._backlog.postpone, claim, cause, wait)
            )


async def _until_written(write: Callable[[], Awaitable[T]]) -> T:
    """Retry until the database is back. Each of these writes is idempotent."""

    async def once() -> T:
        return await write()

    retrying = AsyncRetrying(retry=retry_if_exception_type(UnavailableError), wait=wait_fixed(1))
    return await retrying(once)

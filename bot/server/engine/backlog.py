"""Every change to the stored tasks. Each takes the connection of a `Database.transaction`."""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from bot.edges.store.schema import deliveries, replicas, tasks
from bot.server.engine.entries import PARKED, QUEUED, RUNNING, EncodedTask, QueuedTask, entry
from bot.server.engine.queues import choose_queue, has_due_tasks
from bot.server.engine.workflows import Workflows
from bot.work.task import Priority

_MERGE_SLACK = 2  # seconds by which merging may delay a task
_TRIES_IN_ORDER = 6  # failures, or about a minute, before later commands stop waiting for one

# Intake's statements are built once, as building one costs more than running it.
_SEEN = sa.select(deliveries.c.id).where(deliveries.c.id == sa.bindparam("id"))
_REMEMBER = deliveries.insert()
_EQUAL = sa.select(tasks.c.id).where(
    tasks.c.digest == sa.bindparam("digest"),
    tasks.c.state == QUEUED,
    tasks.c.due_at <= sa.bindparam("latest"),
)
_EARLIER_RETRY = (
    sa.select(tasks.c.id, tasks.c.due_at)
    .where(
        tasks.c.lane == sa.bindparam("lane"),
        tasks.c.id < sa.bindparam("row"),
        tasks.c.priority == Priority.URGENT.value,
        tasks.c.state == QUEUED,
        tasks.c.error.is_not(None),
        tasks.c.tries <= _TRIES_IN_ORDER,
    )
    .order_by(tasks.c.due_at.desc())
)
_INSERT = tasks.insert()
_OF_WORKFLOW = tasks.select().where(tasks.c.workflow == sa.bindparam("workflow"))
_IS_MEMBER = sa.select(replicas.c.id).where(replicas.c.id == sa.bindparam("replica"))
_UPDATE = tasks.update().where(tasks.c.id == sa.bindparam("row"))
_DELETE = tasks.delete().where(tasks.c.id == sa.bindparam("row"))
_DELETE_PARKED = tasks.delete().where(
    tasks.c.digest == sa.bindparam("digest"), tasks.c.state == PARKED
)


@dataclass(frozen=True, slots=True)
class Claim:
    """A replica's right to run a task, through one workflow."""

    workflow: str
    replica: str
    queue: str


class Backlog:
    """A method that adds work returns the queues to wake once the transaction has committed."""

    def __init__(self, engine: sa.Engine) -> None:
        self._workflows = Workflows(engine)

    def receive(
        self,
        connection: sa.Connection,
        delivery: str,
        drafts: Sequence[EncodedTask],
        received_at: float,
    ) -> set[str] | None:
        """Return None for a delivery that was stored before."""
        if connection.scalar(_SEEN, {"id": delivery}):
            return None
        connection.execute(_REMEMBER, {"id": delivery, "received_at": received_at})
        return self.add(connection, drafts, delivery, received_at)

    def add(
        self,
        connection: sa.Connection,
        drafts: Iterable[EncodedTask],
        delivery: str | None,
        received_at: float,
    ) -> set[str]:
        """Store each task, unless an equal one has yet to start and would start in time."""
        queues = set()
        for new in drafts:
            if _has_equal(connection, new.digest, new.delay):
                continue
            row = self._schedule(connection, new, new.delay)
            row |= {"task": new.task, "digest": new.digest, "lane": new.lane}
            row |= {"installation": new.installation, "delivery": delivery}
            row |= {"priority": new.priority.value}
            connection.execute(_INSERT, row | {"received_at": received_at})
            queues.add(row["queue"])
        return queues

    def begin(self, connection: sa.Connection, claim: Claim) -> QueuedTask | None:
        """Count a try, and return the entry as it was before. None means nothing to do."""
        row = connection.execute(_OF_WORKFLOW, {"workflow": claim.workflow}).first()
        if row is None or not connection.scalar(_IS_MEMBER, {"replica": claim.replica}):
            return None
        if row.priority == Priority.URGENT and self._wait_for_earlier(connection, row):
            return None
        connection.execute(
            _UPDATE,
            {"row": row.id, "state": RUNNING, "replica": claim.replica, "tries": row.tries + 1},
        )
        return entry(row, time.time())

    def finish(
        self, connection: sa.Connection, claim: Claim, follow_ups: Sequence[EncodedTask]
    ) -> set[str]:
        """Replace a task by its follow-ups. Parked duplicates of it are deleted too.

        Its own queue is returned if any task there is due, since that may have waited for this one.
        """
        if not (row := _claimed(connection, claim)):
            return set()
        connection.execute(_DELETE, {"row": row.id})
        connection.execute(_DELETE_PARKED, {"digest": row.digest})
        queues = self.add(connection, follow_ups, row.delivery, row.received_at) - {row.queue}
        return queues | {row.queue} if has_due_tasks(connection, row.queue) else queues

    def postpone(self, connection: sa.Connection, claim: Claim, error: str, wait: float) -> None:
        """Retry in a new workflow, which frees the slot and the lane, or merge into an equal."""
        if not (row := _claimed(connection, claim)):
            return
        if _has_equal(connection, row.digest, wait):
            connection.execute(_DELETE, {"row": row.id})
        else:
            self._requeue(connection, row, wait, error=error)

    def park(self, connection: sa.Connection, claim: Claim, error: str) -> None:
        """Set a failed task aside for the operator.

        Of equal tasks only the last is kept, or a periodic one would pile up.
        """
        if row := _claimed(connection, claim):
            connection.execute(_DELETE_PARKED, {"digest": row.digest})
            connection.execute(
                _UPDATE,
                {"row": row.id, "state": PARKED, "workflow": None, "error": error},
            )

    def retry(self, connection: sa.Connection, ids: Iterable[int]) -> None:
        for each in ids:
            row = connection.execute(tasks.select().where(tasks.c.id == each)).one()
            self._requeue(connection, row, 0, tries=0)

    def drop(self, connection: sa.Connection, ids: Iterable[int]) -> None:
        for each in ids:
            connection.execute(_DELETE, {"row": each})

    def rescue(self, connection: sa.Connection, ended: Collection[str]) -> set[str]:
        """Queue again any task whose workflow has ended without settling it."""
        rows = connection.execute(tasks.select().where(tasks.c.workflow.in_(ended))).all()
        return {self._requeue(connection, row, 0) for row in rows}

    def _wait_for_earlier(self, connection: sa.Connection, row: sa.Row[Any]) -> bool:
        """Keep commands in order through retries, or a `/rerun` could undo a later `/cancel`."""
        earlier = connection.execute(_EARLIER_RETRY, {"lane": row.lane, "row": row.id}).first()
        if earlier is None or row.state == RUNNING:
            return False
        wait = max(0, earlier.due_at - time.time()) + 0.01
        self._requeue(connection, row, wait, error=f"it waits for task {earlier.id}")
        return True

    def _requeue(
        self, connection: sa.Connection, row: sa.Row[Any], wait: float, **changes: object
    ) -> str:
        values = self._schedule(connection, row, wait)
        connection.execute(_UPDATE, {"row": row.id, **values, **changes})
        return str(values["queue"])

    def _schedule(
        self, connection: sa.Connection, task: EncodedTask | sa.Row[Any], wait: float
    ) -> dict[str, Any]:
        queue, moves = choose_queue(connection, task.installation, task.lane, task.priority)
        if moves:
            lane = tasks.select().where(tasks.c.lane == task.lane, tasks.c.state == QUEUED)
            for row in connection.execute(lane.order_by(tasks.c.id)).all():
                moved = self._enqueue(connection, row, queue, max(0, row.due_at - time.time()))
                connection.execute(_UPDATE, {"row": row.id, **moved})
        return self._enqueue(connection, task, queue, wait)

    def _enqueue(
        self, connection: sa.Connection, task: EncodedTask | sa.Row[Any], queue: str, wait: float
    ) -> dict[str, Any]:
        workflow = self._workflows.enqueue(connection, queue, task.lane, int(task.priority), wait)
        return {"state": QUEUED, "queue": queue, "workflow": workflow, "due_at": time.time() + wait}


def _has_equal(connection: sa.Connection, digest: str, wait: float) -> bool:
    """Whether an equal task has yet to start, and would start in time."""
    latest = time.time() + wait + _MERGE_SLACK
    return connection.scalar(_EQUAL, {"digest": digest, "latest": latest}) is not None


def _claimed(connection: sa.Connection, claim: Claim) -> sa.Row[Any] | None:
    """Return the task's row, unless it is settled already or has gone to another replica."""
    row = connection.execute(_OF_WORKFLOW, {"workflow": claim.workflow}).first()
    return row if row and row.replica == claim.replica else None

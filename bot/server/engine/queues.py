"""Which of DBOS's queues a task goes to.

DBOS orders by priority only within a lane, and picks lanes at random. So each priority has queues
of its own, whose slots no other work can fill.
"""

import time

import sqlalchemy as sa

from bot.edges.store.schema import tasks
from bot.server.engine.entries import PARKED, QUEUED, RUNNING
from bot.work.task import Priority

# These names are stored. Add queues freely, and remove none.
_QUEUES = {
    Priority.URGENT: [f"firstfail.urgent.{number}" for number in range(3)],
    Priority.NORMAL: [f"firstfail.{number}" for number in range(8)],
    Priority.BACKGROUND: ["firstfail.background"],
}
_SLOTS = {Priority.URGENT: 16, Priority.NORMAL: 8, Priority.BACKGROUND: 4}

SLOTS = {queue: _SLOTS[priority] for priority, queues in _QUEUES.items() for queue in queues}
"""Every queue, with the number of its tasks that one replica runs at once."""

_PRIORITY = {queue: priority for priority, queues in _QUEUES.items() for queue in queues}


def _queue_where(*conditions: sa.ColumnElement[bool]) -> sa.ScalarSelect[str | None]:
    live = sa.select(tasks.c.queue).where(tasks.c.state != PARKED, *conditions)
    return live.limit(1).scalar_subquery()


# Intake's statements are built once, as building one costs more than running it.
_IN_LANE = tasks.c.lane == sa.bindparam("lane")
_IN_USE = {
    priority: sa.select(
        _queue_where(_IN_LANE),
        _queue_where(
            tasks.c.installation == sa.bindparam("installation"),
            sa.or_(*(tasks.c.queue == queue for queue in queues)),
        ),
    )
    for priority, queues in _QUEUES.items()
}
_IS_RUNNING = sa.select(tasks.c.id).where(_IN_LANE, tasks.c.state == RUNNING)
_LOADS = (
    sa.select(
        tasks.c.queue,
        sa.func.count().filter(tasks.c.due_at <= sa.bindparam("now")),
        sa.func.count(tasks.c.installation.distinct()),
    )
    .where(tasks.c.state != PARKED)
    .group_by(tasks.c.queue)
)
_BUSY_LANES = sa.select(tasks.c.lane).where(tasks.c.state == RUNNING).correlate(None)
_IS_DUE = (tasks.c.state == QUEUED, tasks.c.due_at <= sa.bindparam("now"))
_DUE = sa.select(tasks.c.queue).where(*_IS_DUE, tasks.c.lane.not_in(_BUSY_LANES)).distinct()
_DUE_IN_QUEUE = (
    sa.select(tasks.c.id).where(*_IS_DUE, tasks.c.queue == sa.bindparam("queue")).limit(1)
)


def has_due_tasks(connection: sa.Connection, queue: str) -> bool:
    return connection.scalar(_DUE_IN_QUEUE, {"queue": queue, "now": time.time()}) is not None


def with_due_tasks(connection: sa.Connection) -> set[str]:
    """Leave out a task that is behind a running one, whose end wakes the queue."""
    return {queue for queue in connection.scalars(_DUE, {"now": time.time()}) if queue}


def choose_queue(
    connection: sa.Connection, installation: str, lane: str, priority: Priority
) -> tuple[str, bool]:
    """Return the queue, and whether the lane's other tasks must move to it.

    A lane is serial only within one queue, so it moves as a whole, and only while none of its tasks
    runs. An installation keeps its queue while it has work there, and otherwise takes the quietest.
    """
    names = {"installation": installation, "lane": lane}
    of_lane, of_installation = connection.execute(_IN_USE[priority], names).one()
    if of_lane and (
        _PRIORITY.get(of_lane, priority) <= priority or connection.scalar(_IS_RUNNING, names)
    ):
        return of_lane, False
    return of_installation or _quietest(connection, priority), of_lane is not None


def _quietest(connection: sa.Connection, priority: Priority) -> str:
    rows = connection.execute(_LOADS, {"now": time.time()})
    loads = {queue: (due, installations) for queue, due, installations in rows}
    return min(_QUEUES[priority], key=lambda queue: loads.get(queue, (0, 0)))

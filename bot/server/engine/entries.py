"""Stored tasks: how one is written, and what the table holds. Needs no DBOS."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

import msgspec
import sqlalchemy as sa

from bot.core.base.errors import RefusedError
from bot.edges.store.schema import tasks
from bot.server.metrics import Depth
from bot.work.task import Priority, Task

QUEUED, RUNNING, PARKED = "queued", "running", "parked"
STATES = ("waiting", "delayed", RUNNING, PARKED)
"""As operators see them: a queued task is waiting once it is due, and delayed until then."""

_SLACK = 0.5  # a task with no delay may be queued after the clock was read, and is waiting too
_DEPTH = sa.select(
    sa.case(
        (tasks.c.state != QUEUED, tasks.c.state),
        (tasks.c.due_at > sa.bindparam("soon"), "delayed"),
        else_="waiting",
    ).label("shown"),
    sa.func.count(),
    sa.func.min(tasks.c.due_at),
).group_by("shown")


@dataclass(frozen=True, slots=True)
class EncodedTask:
    """A task encoded ahead of its transaction, so that one that can't be fails early."""

    task: str
    digest: str
    installation: str
    lane: str
    delay: float
    priority: Priority


@dataclass(frozen=True, slots=True)
class QueuedTask:
    id: int
    state: str
    task: str
    digest: str
    delivery: str | None
    received_at: float
    due_at: float
    tries: int
    error: str | None


def draft(task: Task) -> EncodedTask:
    text = msgspec.json.encode(replace(task, delay=float(task.delay)), order="sorted")
    lane = msgspec.json.encode([task.repo.lower(), task.lane])
    where = str(task.installation), _digest(lane)
    return EncodedTask(text.decode(), _digest(text), *where, task.delay, Priority(task.priority))


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def decode(text: str) -> Task:
    try:
        return msgspec.json.decode(text, type=Task)
    except msgspec.DecodeError as error:
        raise RefusedError(f"this release can't read the stored task: {error}") from None


def entry(row: sa.Row[Any], now: float) -> QueuedTask:
    state = row.state
    if state == QUEUED:
        state = "delayed" if row.due_at > now else "waiting"
    return QueuedTask(
        id=row.id,
        state=state,
        task=row.task,
        digest=row.digest,
        delivery=row.delivery,
        received_at=row.received_at,
        due_at=row.due_at,
        tries=row.tries,
        error=row.error,
    )


def entries(connection: sa.Connection, now: float) -> Sequence[QueuedTask]:
    return [entry(row, now) for row in connection.execute(tasks.select().order_by(tasks.c.id))]


def depth(connection: sa.Connection, now: float) -> Depth:
    """Count the tasks by state, in one statement so that none is missed as it moves."""
    counts, age = dict.fromkeys(STATES, 0), 0.0
    for name, count, oldest in connection.execute(_DEPTH, {"soon": now + _SLACK}):
        counts[name] = count
        if name == "waiting":
            age = max(0.0, now - oldest)
    return Depth(counts, age)

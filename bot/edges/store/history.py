"""Write the history: add attempts, and remove those that are old or no longer ours.

`repo` is a key from `repositories.py`.
"""

import time
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import msgspec
import sqlalchemy as sa

from bot.core.history.model import Attempt, Fault
from bot.core.runs.verdicts import Cause
from bot.edges.store.schema import attempts, faults, history_jobs

KEEP = 90 * 24 * 3600
"""From when a row was stored, so that an old history that is imported lasts too."""
BATCH = 500
"""The most attempts for one call of `add`."""

JOB_FIELDS = ("workflow", "path", "job")
OWN_FIELDS = tuple(name for name in Attempt.__struct_fields__ if name in attempts.c)

_PRUNED_AT_ONCE = 20_000  # every other write waits meanwhile


def add(connection: sa.Connection, repo: str, new: Sequence[Attempt]) -> int:
    """Return how many were stored. One that is there already is replaced only by a fuller one."""
    by_key: dict[str, Attempt] = {}
    for each in new:
        key = _attempt_key(repo, each)
        by_key[key] = max(each, by_key.get(key, each), key=_detail)
    known = sa.select(attempts.c.key, attempts.c.detail).where(attempts.c.key.in_(by_key))
    stored = dict(connection.execute(known).all())
    fresh = {key: each for key, each in by_key.items() if _detail(each) > stored.get(key, -1)}
    if not fresh:
        return 0
    connection.execute(attempts.delete().where(attempts.c.key.in_(fresh.keys() & stored.keys())))
    jobs, now = _job_ids(connection, repo, list(fresh.values())), time.time()
    rows = [
        {"key": key, "repo": repo, "job_id": jobs[_job_key(repo, each)], "written_at": now}
        | _row(each)
        for key, each in fresh.items()
    ]
    connection.execute(attempts.insert(), rows)
    troubled = [key for key, each in fresh.items() if each.faults or each.retried]
    ids = sa.select(attempts.c.key, attempts.c.id).where(attempts.c.key.in_(troubled))
    found = [row for key, id in connection.execute(ids) for row in _faults(repo, id, fresh[key])]
    if found:
        connection.execute(faults.insert(), found)
    return len(fresh)


def prune(connection: sa.Connection, now: float) -> None:
    old = sa.select(attempts.c.id).where(attempts.c.written_at < now - KEEP).limit(_PRUNED_AT_ONCE)
    if connection.execute(attempts.delete().where(attempts.c.id.in_(old))).rowcount:
        _drop_unused_jobs(connection)


def forget_some(connection: sa.Connection, repo: str) -> bool:
    """Delete a batch of a repository's rows, and return whether any were left to delete."""
    own = sa.select(attempts.c.id).where(attempts.c.repo == repo).limit(_PRUNED_AT_ONCE)
    if connection.execute(attempts.delete().where(attempts.c.id.in_(own))).rowcount:
        return True
    _drop_unused_jobs(connection)
    return False


def key_of(*parts: object) -> str:
    return sha256(repr(parts).encode(errors="replace")).hexdigest()[:32]


def _drop_unused_jobs(connection: sa.Connection) -> None:
    in_use = sa.exists().where(attempts.c.job_id == history_jobs.c.id)
    connection.execute(history_jobs.delete().where(~in_use))


def _job_ids(connection: sa.Connection, repo: str, new: Sequence[Attempt]) -> dict[str, int]:
    """Return the jobs' ids, after adding the new jobs.

    A workflow's file keeps one name. A branch's run renames it, so a fork's name never lasts.
    """
    on_branch = {_job_key(repo, each): each for each in new if each.branch}
    wanted = {_job_key(repo, each): each for each in new} | on_branch
    query = history_jobs.select().where(history_jobs.c.key.in_(wanted))
    known = {row.key: row for row in connection.execute(query)}
    for key in on_branch.keys() & known.keys():
        if (name := on_branch[key].workflow) != known[key].workflow:
            connection.execute(history_jobs.update().filter_by(key=key).values(workflow=name))
    if missing := [key for key in wanted if key not in known]:
        rows = [
            {"key": key, "repo": repo} | {name: getattr(wanted[key], name) for name in JOB_FIELDS}
            for key in missing
        ]
        connection.execute(history_jobs.insert(), rows)
        known = {row.key: row for row in connection.execute(query)}
    return {key: row.id for key, row in known.items()}


def _job_key(repo: str, each: Attempt) -> str:
    return key_of(repo, each.path, each.path is None and each.workflow, each.job)


def _attempt_key(repo: str, each: Attempt) -> str:
    """Identify an attempt.

    Two jobs of a run can share a name. Without a page, only what they did tells them apart.
    """
    where = each.run or (each.commit, each.branch, each.pull)
    which = each.url or (each.conclusion, each.runner)
    return key_of(_job_key(repo, each), where, each.attempt, each.time, which)


def _detail(each: Attempt) -> int:
    known = (each.cause not in (None, Cause.UNKNOWN), each.parent, *each.retried)
    return sum(map(bool, known)) + sum(1 + bool(fault.test) for fault in each.faults)


def _row(each: Attempt) -> dict[str, Any]:
    return {name: getattr(each, name) for name in OWN_FIELDS} | {
        "started": each.started,
        "is_result": each.is_result,
        "is_trouble": each.conclusion != "success" or bool(each.retried or each.faults),
        "detail": _detail(each),
    }


def _faults(repo: str, id: int, each: Attempt) -> list[dict[str, Any]]:
    listed = [*each.faults, *map(Fault, each.retried)]
    return [
        {
            "attempt_id": id,
            "place": place,
            "test_key": key_of(repo, fault.test),
            "time": each.time,
            "is_retried": place >= len(each.faults),
            "test": fault.test,
            "message": fault.message,
            "identity": fault.identity,
            "size": fault.size and msgspec.msgpack.encode(fault.size),
        }
        for place, fault in enumerate(listed)
    ]

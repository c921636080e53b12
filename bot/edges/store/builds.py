"""Builds of other CI services, with what their logs and reports said. No log is kept.

`repo` is a key from `repositories.py`.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256

import msgspec
import sqlalchemy as sa

from bot.core.builds.model import Build, BuildJob
from bot.edges.store.schema import build_jobs, builds

KEEP = 90 * 24 * 3600

Reports = Mapping[str | None, bytes]
"""Packed test results by their job's key. None has those of no known job."""

_LOOSE = -1  # the place of the row that holds only those
_encode = msgspec.msgpack.encode


def put(connection: sa.Connection, repo: str, name: str, build: Build, reports: Reports) -> int:
    """Store a build in place of its earlier state, and return its id. `name` tells it apart."""
    id = _put_header(connection, repo, name, build)
    connection.execute(build_jobs.delete().where(build_jobs.c.build == id))
    rows = [(at, _encode(job), reports.get(job.key)) for at, job in enumerate(build.jobs)]
    rows += [(_LOOSE, b"", reports[None])] if None in reports else []
    for place, record, packed in rows:
        row = {"build": id, "place": place, "record": record, "reports": packed}
        connection.execute(build_jobs.insert(), row)
    return id


def add_job(
    connection: sa.Connection, build: int, place: int, job: BuildJob, reports: bytes | None
) -> None:
    row = {"build": build, "place": place, "record": _encode(job), "reports": reports}
    connection.execute(build_jobs.insert(), row)


def find_or_add(connection: sa.Connection, repo: str, name: str, new: Build) -> Build:
    """Return the stored build of this name, after adding it if it is new.

    A build is private as soon as one of its results is.
    """
    known = _load(connection, builds.c.key == _key(repo, name))
    if known and new.is_private and not known[0].is_private:
        _put_header(connection, repo, name, replace(known[0], is_private=True))
    return known[0] if known else _with_id(new, _put_header(connection, repo, name, new), ())


def find(connection: sa.Connection, repo: str, id: int) -> Build | None:
    return next(iter(_load(connection, builds.c.id == id, builds.c.repo == repo)), None)


def of_commits(connection: sa.Connection, repo: str, shas: Collection[str]) -> list[Build]:
    """List the commits' builds without their jobs, in the order in which they arrived."""
    query = sa.select(builds.c.id, builds.c.record).order_by(builds.c.id)
    rows = connection.execute(query.where(builds.c.repo == repo, builds.c.sha.in_(shas)))
    return [_with_id(msgspec.msgpack.decode(record, type=Build), id, ()) for id, record in rows]


def with_jobs(connection: sa.Connection, headers: Sequence[Build]) -> list[Build]:
    found = _load(connection, builds.c.id.in_([each.run.id for each in headers]))
    by_id = {build.run.id: build for build in found}
    return [by_id[each.run.id] for each in headers if each.run.id in by_id]


def reports_of(connection: sa.Connection, id: int) -> Reports:
    query = sa.select(build_jobs.c.record, build_jobs.c.reports).where(build_jobs.c.build == id)
    rows = connection.execute(query.where(build_jobs.c.reports.is_not(None)))
    return {_job(record).key if record else None: packed or b"" for record, packed in rows}


def prune(connection: sa.Connection, now: float) -> None:
    connection.execute(builds.delete().where(builds.c.written_at < now - KEEP))


def forget(connection: sa.Connection, repo: str) -> None:
    connection.execute(builds.delete().where(builds.c.repo == repo))


def _put_header(connection: sa.Connection, repo: str, name: str, build: Build) -> int:
    key, row = _key(repo, name), {"record": _encode(replace(build, jobs=()))}
    if id := connection.scalar(sa.select(builds.c.id).where(builds.c.key == key)):
        connection.execute(builds.update().where(builds.c.id == id), row)
        return id
    new = {"key": key, "repo": repo, "sha": build.run.head_sha, "written_at": time.time()}
    return connection.execute(builds.insert().returning(builds.c.id), row | new).scalar_one()


def _load(connection: sa.Connection, *where: sa.ColumnElement[bool]) -> list[Build]:
    """Load builds in one statement, so that none is seen half written."""
    of_jobs = sa.and_(build_jobs.c.build == builds.c.id, build_jobs.c.place != _LOOSE)
    query = sa.select(builds.c.id, builds.c.record, build_jobs.c.record).outerjoin(
        build_jobs, of_jobs
    )
    jobs: dict[tuple[int, bytes], list[BuildJob]] = defaultdict(list)
    for id, header, job in connection.execute(query.where(*where).order_by(build_jobs.c.place)):
        jobs[id, header] += [_job(job)] if job else []
    return [
        _with_id(msgspec.msgpack.decode(header, type=Build), id, own)
        for (id, header), own in jobs.items()
    ]


def _job(record: bytes) -> BuildJob:
    return msgspec.msgpack.decode(record, type=BuildJob)


def _with_id(build: Build, id: int, jobs: Sequence[BuildJob]) -> Build:
    return replace(build, run=replace(build.run, id=id), jobs=tuple(jobs))


def _key(repo: str, name: str) -> str:
    return sha256(f"{repo}\n{name}".encode(errors="replace")).hexdigest()

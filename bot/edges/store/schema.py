"""Our tables. DBOS keeps its own in the same database, so one transaction can write to both.

Times are seconds since the epoch. To change a table, raise `VERSION` and add the migration of that
number to `migrations/versions`. Releases overlap during a deployment, so a migration only adds.
"""

import sqlalchemy as sa
from sqlalchemy import Column, Named, TypedColumns

VERSION = 6

metadata = sa.MetaData()

_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


class VersionColumns(TypedColumns):
    version: Named[int]


class NoteColumns(TypedColumns):
    """What GitHub can't hold for us, such as why we cancelled a run."""

    key: Named[str] = Column(sa.Text, primary_key=True)
    value: Named[str] = Column(sa.Text)
    written_at: Named[float]


class CacheColumns(TypedColumns):
    """What could be worked out again, at a cost."""

    key: Named[str] = Column(sa.Text, primary_key=True)
    value: Named[bytes] = Column(sa.LargeBinary)
    expires_at: Named[float] = Column(index=True)


class DeliveryColumns(TypedColumns):
    id: Named[str] = Column(sa.Text, primary_key=True)
    received_at: Named[float] = Column(index=True)


class TaskColumns(TypedColumns):
    """One row for each task that isn't done."""

    id: Named[int] = Column(_ID, primary_key=True)
    task: Named[str] = Column(sa.Text)
    digest: Named[str] = Column(sa.Text, index=True)  # the same for equal tasks
    installation: Named[str] = Column(sa.Text, index=True)
    lane: Named[str] = Column(sa.Text, index=True)  # a digest of the repository and the lane
    delivery: Named[str | None] = Column(sa.Text)
    received_at: Named[float]
    state: Named[str] = Column(sa.Text)  # queued, running or parked
    due_at: Named[float]
    queue: Named[str | None] = Column(sa.Text)
    workflow: Named[str | None] = Column(sa.Text, unique=True)  # the only one that may run it
    replica: Named[str | None] = Column(sa.Text)
    tries: Named[int] = Column(default=0)
    error: Named[str | None] = Column(sa.Text)
    priority: Named[int] = Column(server_default="2")


class ReplicaColumns(TypedColumns):
    id: Named[str] = Column(sa.Text, primary_key=True)
    seen_at: Named[float]


class TimerColumns(TypedColumns):
    name: Named[str] = Column(sa.Text, primary_key=True)
    fired_at: Named[float]


class RepositoryColumns(TypedColumns):
    key: Named[str] = Column(sa.Text, primary_key=True)  # the `repo` of builds and of the history
    name: Named[str | None] = Column(sa.Text, unique=True)  # in lower case
    github_id: Named[int | None] = Column(sa.BigInteger, unique=True)


class TokenColumns(TypedColumns):
    id: Named[int] = Column(_ID, primary_key=True)
    digest: Named[str] = Column(sa.Text, unique=True)
    repo: Named[str] = Column(sa.Text)
    trusted: Named[bool]
    quote_logs: Named[bool]
    created_at: Named[float]
    repo_key: Named[str | None] = Column(sa.Text)  # None stands for `repo` in lower case


class BuildColumns(TypedColumns):
    """A run of another CI service. Records are MessagePack."""

    id: Named[int] = Column(_ID, primary_key=True)
    key: Named[str] = Column(sa.Text, unique=True)
    repo: Named[str] = Column(sa.Text)
    sha: Named[str] = Column(sa.Text, index=True)
    record: Named[bytes] = Column(sa.LargeBinary)
    written_at: Named[float] = Column(index=True)


class BuildJobColumns(TypedColumns):
    build: Named[int] = Column(
        _ID, sa.ForeignKey("firstfail_builds.id", ondelete="CASCADE"), primary_key=True
    )
    place: Named[int] = Column(primary_key=True)
    record: Named[bytes] = Column(sa.LargeBinary)
    reports: Named[bytes | None] = Column(sa.LargeBinary)


class HistoryJobColumns(TypedColumns):
    id: Named[int] = Column(_ID, primary_key=True)
    key: Named[str] = Column(sa.Text, unique=True)
    repo: Named[str] = Column(sa.Text, index=True)
    workflow: Named[str | None] = Column(sa.Text)
    path: Named[str | None] = Column(sa.Text)
    job: Named[str] = Column(sa.Text)


class AttemptColumns(TypedColumns):
    """`Attempt` in core/history/model.py says what its fields mean."""

    id: Named[int] = Column(_ID, primary_key=True)
    key: Named[str] = Column(sa.Text, unique=True)
    repo: Named[str] = Column(sa.Text)
    job_id: Named[int] = Column(_ID, sa.ForeignKey("firstfail_history_jobs.id"))
    written_at: Named[float] = Column(index=True)
    started: Named[float]
    is_result: Named[bool]
    is_trouble: Named[bool]  # it didn't pass, or only after a retry
    detail: Named[int]  # how much is known of it. A later delivery may know more.
    conclusion: Named[str] = Column(sa.Text)
    time: Named[float]
    queued: Named[float | None]
    branch: Named[str | None] = Column(sa.Text)
    pull: Named[int | None] = Column(sa.BigInteger)
    base: Named[str | None] = Column(sa.Text)
    fork: Named[str | None] = Column(sa.Text)
    commit: Named[str | None] = Column(sa.Text)
    run: Named[int | None] = Column(sa.BigInteger)
    attempt: Named[int | None]
    cause: Named[str | None] = Column(sa.Text)
    because: Named[str | None] = Column(sa.Text)
    allowed: Named[bool]
    seconds: Named[float | None]
    runner: Named[str | None] = Column(sa.Text)
    step: Named[str | None] = Column(sa.Text)
    url: Named[str | None] = Column(sa.Text)
    more_faults: Named[int]
    private: Named[bool]
    parent: Named[str | None] = Column(sa.Text)
    title: Named[str | None] = Column(sa.Text)
    actor: Named[str | None] = Column(sa.Text)


class FaultColumns(TypedColumns):
    attempt_id: Named[int] = Column(
        _ID, sa.ForeignKey("firstfail_attempts.id", ondelete="CASCADE"), primary_key=True
    )
    place: Named[int] = Column(primary_key=True)
    test_key: Named[str] = Column(sa.Text)  # a digest of the repository and the test
    time: Named[float]
    is_retried: Named[bool]
    test: Named[str | None] = Column(sa.Text)
    message: Named[str | None] = Column(sa.Text)
    identity: Named[str | None] = Column(sa.Text)
    size: Named[bytes | None] = Column(sa.LargeBinary)  # a `Mismatch`, in MessagePack


version = sa.Table("firstfail_version", metadata, VersionColumns)
notes = sa.Table("firstfail_notes", metadata, NoteColumns)
cache = sa.Table("firstfail_cache", metadata, CacheColumns)
deliveries = sa.Table("firstfail_deliveries", metadata, DeliveryColumns)
# Operators name tasks by id, so no id is used twice.
tasks = sa.Table("firstfail_tasks", metadata, TaskColumns, sqlite_autoincrement=True)
replicas = sa.Table("firstfail_replicas", metadata, ReplicaColumns)
timers = sa.Table("firstfail_timers", metadata, TimerColumns)
repositories = sa.Table("firstfail_repositories", metadata, RepositoryColumns)
tokens = sa.Table("firstfail_tokens", metadata, TokenColumns, sqlite_autoincrement=True)
builds = sa.Table("firstfail_builds", metadata, BuildColumns, sqlite_autoincrement=True)
build_jobs = sa.Table("firstfail_build_jobs", metadata, BuildJobColumns)
history_jobs = sa.Table("firstfail_history_jobs", metadata, HistoryJobColumns)
attempts = sa.Table("firstfail_attempts", metadata, AttemptColumns)
faults = sa.Table("firstfail_faults", metadata, FaultColumns)

# Every question to the history reads the newest rows of one index, however long the history is.
_of = attempts.c
sa.Index("ix_firstfail_attempts_job", _of.job_id, _of.is_result, _of.time)
sa.Index("ix_firstfail_attempts_job_branch", _of.job_id, _of.is_result, _of.branch, _of.started)
sa.Index("ix_firstfail_attempts_branch", _of.repo, _of.branch, _of.started)
sa.Index("ix_firstfail_attempts_trouble", _of.repo, _of.is_trouble, _of.time)
sa.Index("ix_firstfail_attempts_run", _of.repo, _of.run)
sa.Index("ix_firstfail_faults_test", faults.c.test_key, faults.c.time)

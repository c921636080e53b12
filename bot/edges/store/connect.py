"""From `DATABASE_URL` to connections, set up as SQLite and Postgres each need."""

import fcntl
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from bot.core.base.errors import RefusedError

_FORMS = "DATABASE_URL must look like sqlite:///path or postgresql://user:password@host/name"
_SEVERAL_HOSTS = re.compile(r"^(postgres[^/]*//(?:[^/]*@)?)([^/@]*,[^/@?]*)(/[^?]*)?\??(.*)$")

# A server that has vanished must become an error within seconds, not after TCP's quarter hour.
_POSTGRES_DEFAULTS = {
    "application_name": "firstfail",
    "client_encoding": "utf8",  # or a database in SQL_ASCII answers with bytes
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
# A frozen replica must not keep its locks.
_POSTGRES_SET_UP = ["SET idle_in_transaction_session_timeout = '10s'"]


def parse_url(text: str) -> sa.URL:
    try:
        url = sa.make_url(_SEVERAL_HOSTS.sub(_hosts_in_query, text))
    except (sa.exc.ArgumentError, ValueError):
        raise RefusedError(_FORMS) from None  # the cause quotes the URL, and so the password
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return url.set(drivername="postgresql+psycopg", query={**_POSTGRES_DEFAULTS, **url.query})
    if url.drivername != "sqlite" or url.host or url.query:
        raise RefusedError(_FORMS)
    if not url.database or url.database == ":memory:":
        raise RefusedError("DATABASE_URL must name a file: a queue in memory would lose deliveries")
    return url.set(database=str(Path(url.database).expanduser().resolve()))


def _hosts_in_query(url: re.Match[str]) -> str:
    """libpq takes `host1:5432,host2:5432`, which SQLAlchemy wants as parameters."""
    start, hosts, name, query = url.groups("")
    parameters = [f"host={host}" for host in hosts.split(",")]
    if "target_session_attrs=" not in query:
        parameters.append("target_session_attrs=read-write")
    return f"{start}{name or '/'}?{'&'.join([*parameters, query])}"


def sqlite_file(url: sa.URL) -> Path | None:
    return Path(url.database or "") if url.drivername == "sqlite" else None


def create_engine(url: sa.URL, *, pool_size: int, flush: bool) -> sa.Engine:
    """Create a SQLAlchemy engine.

    With `flush`, a commit to SQLite is on disk when it returns, as is every one before it.
    """
    is_sqlite = sqlite_file(url) is not None
    engine = sa.create_engine(
        url,
        pool_size=pool_size,
        max_overflow=0,
        pool_pre_ping=not is_sqlite,
        hide_parameters=True,
        # A pooler in transaction mode would run prepared statements on the wrong connection.
        connect_args={} if is_sqlite else {"prepare_threshold": None},
    )
    statements = _sqlite_set_up(flush) if is_sqlite else _POSTGRES_SET_UP

    @sa.event.listens_for(engine, "connect")
    def set_up(connection: Any, _: object) -> None:
        for statement in statements:
            connection.execute(statement)
        connection.commit()

    return engine


def _sqlite_set_up(flush: bool) -> Sequence[str]:
    return [
        "PRAGMA busy_timeout = 30000",
        "PRAGMA journal_mode = WAL",
        f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}",
        "PRAGMA fullfsync = ON",  # on macOS, a plain fsync stops at the drive's cache
        "PRAGMA foreign_keys = ON",
        "PRAGMA cache_size = -256",  # kB. A write by any other connection empties it anyway.
    ]


def create_file(path: Path) -> None:
    """Create a SQLite file that only its owner can read."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)


@contextmanager
def own_file(path: Path) -> Iterator[None]:
    """Lock a SQLite file, so that no second server uses it."""
    create_file(path)
    # Not the database itself: closing any descriptor of a file drops SQLite's own locks on it.
    lock = os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RefusedError(
                f"another firstfail server is using {path}. "
                "To run several, point DATABASE_URL at Postgres."
            ) from None
        yield
    finally:
        os.close(lock)

"""The database, SQLite or Postgres, used from the event loop without blocking it."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa

from bot.core.base.errors import RefusedError, UnavailableError
from bot.edges.store.connect import create_engine, create_file, own_file, parse_url, sqlite_file
from bot.edges.store.upgrade import stored_version, upgrade
from bot.edges.store.writer import Writer

P = ParamSpec("P")
T = TypeVar("T")

_WRITE_LOCK = int.from_bytes(b"1stfail")
# Set for each transaction, since behind a pooler a session's settings don't last.
_BEGIN_ON_POSTGRES = (
    "SELECT set_config('synchronous_commit', 'on', true),"
    " set_config('idle_in_transaction_session_timeout', '10s', true),"
    f" pg_advisory_xact_lock({_WRITE_LOCK})"
)
_READERS = 3


class Database:
    """Trouble with the database, be it a full disk or a lost server, is an `UnavailableError`."""

    def __init__(self, url: sa.URL) -> None:
        self.url = url
        self.is_shared = sqlite_file(url) is None
        """Whether other replicas may use it too."""
        self.engine = create_engine(url, pool_size=_READERS + 1, flush=True)
        self._autocommit = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        self._writer = Writer(self.transaction)
        self._readers = ThreadPoolExecutor(_READERS, "database")

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Open a transaction, which excludes all others, on every replica.

        So what it has read stays true until it commits.
        """
        with translated_errors(), self.engine.begin() as connection:
            connection.exec_driver_sql(_BEGIN_ON_POSTGRES if self.is_shared else "BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def connection(self) -> Iterator[sa.Connection]:
        """Open a connection for statements that need no transaction around them."""
        with translated_errors(), self._autocommit.connect() as connection:
            yield connection

    async def write(
        self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call `work` in a `transaction`, and return once that is on disk."""
        result = self._writer.submit(lambda connection: work(connection, *args, **kwargs))
        return await asyncio.wrap_future(result)

    async def run(
        self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call `work` on a `connection`, without waiting behind the transactions."""

        def call() -> T:
            with self.connection() as connection:
                return work(connection, *args, **kwargs)

        return await asyncio.wrap_future(self._readers.submit(call))

    def close(self) -> None:
        self._writer.close()
        self._readers.shutdown(cancel_futures=True)
        self.engine.dispose()


@contextmanager
def open_database(url: str, *, serving: bool, create: bool = False) -> Iterator[Database]:
    """Open the database, migrating an older one. A server creates one, and owns its file."""
    parsed = parse_url(url)
    with ExitStack() as stack:
        if path := sqlite_file(parsed):
            if serving:
                stack.enter_context(own_file(path))
            elif create:
                create_file(path)
            elif not path.exists():
                raise RefusedError(_unused(path))
        database = Database(parsed)
        stack.callback(database.close)
        with database.transaction() as connection:
            if serving or create:
                _require_unicode(connection)
            elif stored_version(connection) is None:
                raise RefusedError(_unused(path or "the database"))
            upgrade(connection)
        yield database


def _require_unicode(connection: sa.Connection) -> None:
    """Refuse a Postgres database that can't hold all text.

    SQL_ASCII stores whatever bytes it is given, and so serves too.
    """
    if connection.dialect.name == "postgresql":
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise RefusedError(
                f"the database's encoding is {encoding}, which can't hold every test's name. "
                "Create one with ENCODING 'UTF8'."
            )


def _unused(place: object) -> str:
    return (
        f"no server has used {place} yet. "
        "Set DATABASE_URL or FIRSTFAIL_DATA as they are set for `firstfail serve`."
    )


def clock(connection: sa.Connection) -> sa.ColumnElement[Any]:
    """The database's time, on which replicas agree even if their own clocks don't."""
    if connection.dialect.name == "sqlite":
        return sa.literal_column("((julianday('now') - 2440587.5) * 86400)", sa.Double)
    return sa.literal_column("date_part('epoch', clock_timestamp())", sa.Double)


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).strip().partition("\n")[0]
        raise UnavailableError(f"the database can't be used: {cause}") from error

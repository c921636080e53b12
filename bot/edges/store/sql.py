"""The `Store` that a server uses: it outlives the process, and replicas share it."""

import json
import time
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from cachetools import TTLCache

from bot.edges.store import builds, history, repositories
from bot.edges.store.database import Database
from bot.edges.store.rates import Rate
from bot.edges.store.schema import cache, notes

_KEEP_NOTES = 90 * 24 * 3600

# Built once, as building a statement costs more than running it.
_KEY = sa.bindparam("key", type_=sa.Text)
_NOTE = sa.select(notes.c.value).where(notes.c.key == _KEY)
_EXPIRY = sa.select(cache.c.expires_at).where(cache.c.key == _KEY)
_CACHED = sa.select(cache.c.key, cache.c.value).where(
    cache.c.key.in_(sa.bindparam("keys", expanding=True)), cache.c.expires_at > sa.bindparam("now")
)
_INSERT = {table.name: table.insert() for table in (notes, cache)}
_DELETE = {table.name: table.delete().where(table.c.key == _KEY) for table in (notes, cache)}


class SqlStore:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._repo_keys: TTLCache[tuple[str, int | None], str] = TTLCache(10_000, ttl=300)

    async def get(self, key: str) -> Any | None:
        value = await self.database.run(lambda each: each.scalar(_NOTE, {"key": _stored(key)}))
        return None if value is None else json.loads(value)

    async def put(self, key: str, value: Any) -> None:
        row = {"value": json.dumps(value), "written_at": time.time()}
        await self.database.write(_replace, notes, key, row)

    async def delete(self, key: str) -> None:
        await self.database.write(_delete, notes, key)

    async def get_cached(self, keys: Sequence[str]) -> dict[str, bytes]:
        if not (wanted := {_stored(key): key for key in keys}):
            return {}
        values = {"keys": list(wanted), "now": time.time()}
        rows = await self.database.run(lambda each: each.execute(_CACHED, values).all())
        return {wanted[key]: value for key, value in rows}

    async def put_cached(self, key: str, value: bytes, seconds: float) -> None:
        row = {"value": value, "expires_at": time.time() + seconds}
        await self.database.write(_replace, cache, key, row)

    async def book(self, key: str, rate: Rate, *, only_now: bool = False) -> float:
        return await self.database.write(_book, f"rate:{key}", rate, only_now)

    async def repo_key(self, name: str, github_id: int | None) -> str:
        if not (key := self._repo_keys.get((name, github_id))):
            key = await self.database.write(repositories.identify, name, github_id)
            self._repo_keys[name, github_id] = key
        return key


def prune(connection: sa.Connection, now: float) -> None:
    connection.execute(notes.delete().where(notes.c.written_at < now - _KEEP_NOTES))
    connection.execute(cache.delete().where(cache.c.expires_at < now))
    builds.prune(connection, now)
    history.prune(connection, now)


def _book(connection: sa.Connection, key: str, rate: Rate, only_now: bool) -> float:
    """Count one use of a rate limit, and return the wait.

    A limit is a cache row that expires when all its uses are paid off.
    """
    wait, until = rate.book(connection.scalar(_EXPIRY, {"key": _stored(key)}) or 0, time.time())
    if not (wait and only_now):
        _replace(connection, cache, key, {"value": b"", "expires_at": until})
    return wait


def _replace(
    connection: sa.Connection, table: sa.Table[Any], key: str, row: dict[str, Any]
) -> None:
    _delete(connection, table, key)
    connection.execute(_INSERT[table.name], {"key": _stored(key), **row})


def _delete(connection: sa.Connection, table: sa.Table[Any], key: str) -> None:
    connection.execute(_DELETE[table.name], {"key": _stored(key)})


def _stored(key: str) -> str:
    """Hash a key.

    A key may quote a test's name, and Postgres indexes neither a NUL nor over 2,700 bytes.
    """
    return sha256(key.encode(errors="surrogatepass")).hexdigest()

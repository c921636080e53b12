"""The `Store` that a server uses: it outlives the process, and replicas share it."""

import json
import time
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import sqlalchemy as sa

from bot.edges.store import builds, history
from bot.edges.store.database import Database
from bot.edges.store.rates import Rate
from bot.edges.store.schema import cache, notes

_KEEP_NOTES = 90 * 24 * 3600


class SqlStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    async def get(self, key: str) -> Any | None:
        query = sa.select(notes.c.value).where(notes.c.key == _stored(key))
        value = await self.database.run(lambda connection: connection.scalar(query))
        return None if value is None else json.loads(value)

    async def put(self, key: str, value: Any) -> None:
        row = {"value": json.dumps(value), "written_at": time.time()}
        await self.database.write(_replace, notes, key, row)

    async def delete(self, key: str) -> None:
        await self.database.write(_delete, notes, key)

    async def get_cached(self, keys: Sequence[str]) -> dict[str, bytes]:
        wanted = {_stored(key): key for key in keys}
        query = sa.select(cache.c.key, cache.c.value).where(
            cache.c.key.in_(wanted), cache.c.expires_at > time.time()
        )
        rows = await self.database.run(lambda connection: connection.execute(query).all())
        return {wanted[key]: value for key, value in rows}

    async def put_cached(self, key: str, value: bytes, seconds: float) -> None:
        row = {"value": value, "expires_at": time.time() + seconds}
        await self.database.write(_replace, cache, key, row)

    async def book(self, key: str, rate: Rate, *, only_now: bool = False) -> float:
        return await self.database.write(_book, f"rate:{key}", rate, only_now)


def prune(connection: sa.Connection, now: float) -> None:
    connection.execute(notes.delete().where(notes.c.written_at < now - _KEEP_NOTES))
    connection.execute(cache.delete().where(cache.c.expires_at < now))
    builds.prune(connection, now)
    history.prune(connection, now)


def _book(connection: sa.Connection, key: str, rate: Rate, only_now: bool) -> float:
    """A limit is a cache row that expires when all its uses are paid off."""
    query = sa.select(cache.c.expires_at).where(cache.c.key == _stored(key))
    wait, until = rate.book(connection.scalar(query) or 0, time.time())
    if not (wait and only_now):
        _replace(connection, cache, key, {"value": b"", "expires_at": until})
    return wait


def _replace(
    connection: sa.Connection, table: sa.Table[Any], key: str, row: dict[str, Any]
) -> None:
    _delete(connection, table, key)
    connection.execute(table.insert(), {"key": _stored(key), **row})


def _delete(connection: sa.Connection, table: sa.Table[Any], key: str) -> None:
    connection.execute(table.delete().where(table.c.key == _stored(key)))


def _stored(key: str) -> str:
    """A key may quote a test's name, and Postgres indexes neither a NUL nor over 2,700 bytes."""
    return sha256(key.encode(errors="surrogatepass")).hexdigest()

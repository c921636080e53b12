"""What we keep outside GitHub: notes, such as why we cancelled a run, and a cache."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from bot.edges.store.rates import Rate

if TYPE_CHECKING:
    from bot.edges.store.database import Database


class Store(Protocol):
    """A note is a JSON value, pruned 90 days after it was last written. `cache.py` is the cache."""

    @property
    def database(self) -> "Database | None":
        """The SQL database, for features with tables of their own. Most commands have none."""

    async def get(self, key: str) -> Any | None: ...

    async def put(self, key: str, value: Any) -> None: ...

    async def delete(self, key: str) -> None: ...

    async def get_cached(self, keys: Sequence[str]) -> dict[str, bytes]: ...

    async def put_cached(self, key: str, value: bytes, seconds: float) -> None: ...

    async def book(self, key: str, rate: Rate, *, only_now: bool = False) -> float:
        """Count one use of a rate limit, and return the seconds to wait before making it.

        With `only_now`, a use that would have to wait isn't counted.
        """

    async def repo_key(self, name: str, github_id: int | None) -> str:
        """Return the key of what is stored about a repository, which lasts through a rename."""


class MemoryStore:
    """For commands that end with their one piece of work."""

    database = None

    def __init__(self) -> None:
        self._notes: dict[str, Any] = {}
        self._cached: dict[str, tuple[bytes, float]] = {}
        self._booked: dict[str, float] = {}

    async def get(self, key: str) -> Any | None:
        return self._notes.get(key)

    async def put(self, key: str, value: Any) -> None:
        self._notes[key] = value

    async def delete(self, key: str) -> None:
        self._notes.pop(key, None)

    async def get_cached(self, keys: Sequence[str]) -> dict[str, bytes]:
        found = ((key, *self._cached[key]) for key in keys if key in self._cached)
        return {key: value for key, value, expires_at in found if expires_at > time.time()}

    async def put_cached(self, key: str, value: bytes, seconds: float) -> None:
        self._cached[key] = value, time.time() + seconds

    async def book(self, key: str, rate: Rate, *, only_now: bool = False) -> float:
        wait, until = rate.book(self._booked.get(key, 0), time.time())
        if not (wait and only_now):
            self._booked[key] = until
        return wait

    async def repo_key(self, name: str, github_id: int | None) -> str:
        return name.lower()

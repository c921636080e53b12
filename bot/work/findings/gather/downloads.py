"""Download a log or an artifact once, read it in a worker process, and cache what it says."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Generic, TypeVar

from bot.core.base.errors import RefusedError, UnavailableError
from bot.edges.ci import DeniedError, MissingError
from bot.edges.github.errors import GitHubError, RateLimitedError, UninstalledError
from bot.edges.processes import run_limited
from bot.edges.store.cache import Cache, Cached

T = TypeVar("T")

AT_ONCE = 8
"""Downloads that one task has under way for one purpose."""


@dataclass(frozen=True)
class Reading(Generic[T]):
    """What a file says, or else why it couldn't be read."""

    value: T | None = None
    problem: str = ""
    """The end of a sentence that starts with the file's name."""
    may_come: bool = False
    """The problem may pass."""
    is_missing: bool = False
    """Another CI service has no such file."""


async def read_once(
    cache: Cache,
    kind: Cached[Reading[T]],
    key: str,
    download: Callable[[], AbstractAsyncContextManager[IO[bytes]]],
    read: Callable[[Path], T],
) -> Reading[T]:
    """Download and read a file, and cache the result.

    `read` is given the file's path. A file that is damaged or too large stays so: it is cached.
    Only a rate limit is raised, since it holds up every other request too.
    """

    async def make() -> Reading[T]:
        try:
            async with download() as file:
                return Reading(await run_limited(read, Path(file.name)))
        except (GitHubError, UninstalledError, DeniedError):
            raise
        except RefusedError as error:
            return Reading(
                None, f"couldn't be read: {error}", False, isinstance(error, MissingError)
            )

    try:
        return await cache.get_or_make(kind, key, make)
    except RateLimitedError:
        raise
    except (UnavailableError, OSError):
        return Reading(problem="couldn't be downloaded.", may_come=True)
    except DeniedError as error:
        return Reading(problem=f"couldn't be read: {error}")
    except GitHubError as error:
        if error.status == 404:  # a log can lag its job's delivery by seconds
            return Reading(problem="wasn't available from GitHub.", may_come=True)
        return Reading(problem="has expired." if error.absent else f"couldn't be read: {error}")

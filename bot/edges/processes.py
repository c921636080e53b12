"""Run a CPU-heavy pure function in another process, with limits on its time and memory.

A thread won't do: it holds the interpreter's lock against the one that answers webhooks, and it
can't be stopped. Workers start on first use and are reused, so their own caches stay warm.
"""

import gc
import logging
import os
import resource
import signal
import sys
from collections.abc import Callable
from functools import cache
from typing import TypeVar, TypeVarTuple

from anyio import (
    BrokenResourceError,
    BrokenWorkerProcess,
    CapacityLimiter,
    ClosedResourceError,
    to_process,
)

from bot.core.base.errors import RefusedError, UnavailableError

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

CPU_SECONDS = 60
MEGABYTES = 1024

_MAX_WORKERS = 4
_NICENESS = 10  # so that a busy machine runs the process that answers webhooks first
_YOUNG_OBJECTS = 20_000  # parsers make many and keep most, so the default of 700 collects in vain
_SMALL_INPUT = 4 << 10  # bytes: a few milliseconds of YAML

# When a command ends, asyncio races with itself to reap the workers, and warns if it loses.
logging.getLogger("asyncio").addFilter(lambda line: "report returncode 255" not in str(line.msg))


class TooCostlyError(RefusedError):
    """The input needs more CPU time or memory than one input may have."""


async def run_limited(
    function: Callable[[*Arguments], T],
    *arguments: *Arguments,
    seconds: float = CPU_SECONDS,
    megabytes: int = MEGABYTES,
) -> T:
    """Return `function(*arguments)`, or raise what it raises. All of them must pickle.

    The limit is on CPU time, so a busy machine refuses nothing that an idle one would take.
    """
    # Otherwise a worker imports from the current folder, which may be somebody's checkout.
    os.environ["PYTHONSAFEPATH"] = "1"
    call = (function, arguments, seconds, megabytes)
    try:
        return await to_process.run_sync(_limited, *call, cancellable=True, limiter=_workers())
    except MemoryError:
        raise TooCostlyError(f"it needs more than {megabytes} MB of memory") from None
    except BrokenWorkerProcess as error:
        if isinstance(error.__cause__, BrokenResourceError | ClosedResourceError):
            # The call never reached the worker, whose pipe closed while it was idle.
            return await run_limited(function, *arguments, seconds=seconds, megabytes=megabytes)
        if isinstance(error.__cause__, TimeoutError | None):
            raise UnavailableError("a worker process didn't start") from None
        raise TooCostlyError(
            f"it needs more than {seconds:g} s of CPU time or {megabytes} MB of memory"
        ) from None


async def run_sized(size: int, parse: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Like `run_limited` for a parser of `size` bytes, but a small input needs no process."""
    return parse(*arguments) if size <= _SMALL_INPUT else await run_limited(parse, *arguments)


@cache
def _workers() -> CapacityLimiter:
    """Two at least, so that one costly input doesn't hold up all the others."""
    return CapacityLimiter(min(max(2, os.cpu_count() or 1), _MAX_WORKERS))


def _limited(
    function: Callable[..., T], arguments: tuple[object, ...], seconds: float, megabytes: int
) -> T:
    # A supervisor signals the whole group, and the server then needs its workers while it drains.
    # A worker ends when its server closes the pipe.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    gc.set_threshold(_YOUNG_OBJECTS)
    os.nice(max(0, _NICENESS - os.nice(0)))
    if sys.platform == "linux":  # macOS doesn't enforce this limit
        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        wanted = megabytes << 20
        allowed = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(resource.RLIMIT_DATA, (allowed, ceiling))
    signal.setitimer(signal.ITIMER_PROF, seconds)  # ends the process, even inside C code
    try:
        return function(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)

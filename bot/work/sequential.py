"""Run tasks and their follow-ups one after another, for a process that has no queue."""

import asyncio
import time
import traceback
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from bot.core.base.errors import RefusedError, UnavailableError
from bot.edges.outside import Edges
from bot.work.dispatch import Dispatcher
from bot.work.task import Outcome, Task

_LONGEST_DELAY = 30  # seconds. A runner is paid for while it waits.
_ALL_DELAYS = 120  # so that a task that keeps coming back doesn't hold the job for ever
_LONGEST_RETRY_WAIT = 90  # a secondary rate limit asks for a minute
_TRIES = 5


@dataclass(frozen=True, slots=True)
class Turn:
    task: Task
    result: Literal["done", "failed", "left"]
    error: str | None = None


async def run_sequentially(
    tasks: Iterable[Task], dispatcher: Dispatcher, edges: Edges
) -> AsyncIterator[Turn]:
    """Run the tasks and their follow-ups.

    One task's failure doesn't stop the others. Equal tasks that both wait are run once.
    """
    waiting: list[tuple[float, Task]] = []
    waited = 0.0

    def add(new: Iterable[Task]) -> None:
        for task in new:
            due = time.monotonic() + task.delay
            if not any(at <= due and _same(task, other) for at, other in waiting):
                waiting.append((due, task))
        waiting.sort(key=lambda entry: entry[0])

    add(tasks)
    while waiting:
        due, task = waiting.pop(0)
        wait = max(0, due - time.monotonic())
        if wait > _LONGEST_DELAY or waited + wait > _ALL_DELAYS:
            yield Turn(task, "left")
            continue
        await asyncio.sleep(wait)
        waited += wait
        try:
            add((await _with_retries(task, dispatcher, edges)).follow_ups)
        except (RefusedError, UnavailableError) as error:
            yield Turn(task, "failed", str(error))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            yield Turn(task, "failed", f"a bug in {place.name}, line {place.lineno}: {error!r}")
        else:
            yield Turn(task, "done")


def _same(one: Task, other: Task) -> bool:
    return replace(one, delay=0) == replace(other, delay=0)


async def _with_retries(task: Task, dispatcher: Dispatcher, edges: Edges) -> Outcome:
    retrying = AsyncRetrying(
        retry=retry_if_exception(_passes_soon),
        stop=stop_after_attempt(_TRIES),
        wait=_wait,
        reraise=True,
    )
    return await retrying(dispatcher.perform, task, edges)


def _passes_soon(error: BaseException) -> bool:
    return isinstance(error, UnavailableError) and (error.retry_after or 0) <= _LONGEST_RETRY_WAIT


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.retry_after if isinstance(error, UnavailableError) else None
    return max(2.0 ** (state.attempt_number - 1), asked or 0)

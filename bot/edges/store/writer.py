"""Writes that arrive during a commit share the next one, so a slow disk limits no rate."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import sqlalchemy as sa

T = TypeVar("T")
_Write = tuple[Callable[[sa.Connection], Any], Future[Any]]

_LARGEST_BATCH = 100  # other replicas wait while a transaction is open
_PACE = 0.03  # seconds between commits under load. One costs more CPU than several writes do.


class Writer:
    def __init__(self, transaction: Callable[[], AbstractContextManager[sa.Connection]]) -> None:
        self._transaction = transaction
        self._not_before = 0.0
        self._waiting: deque[_Write] = deque()
        self._thread = ThreadPoolExecutor(1, "database-writer")

    def submit(self, work: Callable[[sa.Connection], T]) -> Future[T]:
        """Queue a write, whose result comes after the commit.

        `work` is run again if another write in the same batch fails.
        """
        result: Future[T] = Future()
        self._waiting.append((work, result))
        self._thread.submit(self._write_some)
        return result

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _write_some(self) -> None:
        if not self._waiting:  # they went with an earlier batch
            return
        time.sleep(max(0.0, self._not_before - time.monotonic()))
        taken = [self._waiting.popleft() for _ in range(min(len(self._waiting), _LARGEST_BATCH))]
        batch = [(work, result) for work, result in taken if result.set_running_or_notify_cancel()]
        while batch:
            self._commit(batch)
            batch = [(work, result) for work, result in batch if not result.done()]
        if len(taken) > 1:
            self._not_before = time.monotonic() + _PACE

    def _commit(self, batch: list[_Write]) -> None:
        """Run a batch of writes in one transaction.

        A write that raises fails alone. Trouble with the transaction itself fails them all.
        """
        values, blamed = [], batch
        try:
            with self._transaction() as connection:
                for write in batch:
                    blamed = [write]
                    values.append(write[0](connection))
                blamed = batch
        except Exception as error:
            for _, result in blamed:
                result.set_exception(error)
        else:
            for (_, result), value in zip(batch, values, strict=True):
                result.set_result(value)

"""Find the runs of pytest and unittest in a log.

Nearly every line of a large log is either noise or a test that passed. One pattern skips the first
kind and records the second, so that only the rest go through the readers line by line.
"""

import re
from collections.abc import Iterable, Iterator

from bot.core.base.console import PREFIX, as_printed
from bot.core.base.escapes import without_escapes
from bot.core.reports.model import Report
from bot.core.reports.read.limits import MAX_LINE, Budget
from bot.core.reports.read.output import pytest, unittest

_WORTH_READING = re.compile(
    rf"\n{PREFIX}(?:{pytest.PLAIN_RESULT}|{unittest.PLAIN_RESULT}"
    rf"|(?={pytest.OTHER_LINES}|{unittest.OTHER_LINES}))",
    re.MULTILINE,
)


def read_log(pieces: Iterable[str], source: str, budget: Budget) -> list[Report]:
    """Return a report for each run."""
    readers = _Readers(budget)
    for block in _blocks(pieces):
        position = 0
        while (position := readers.skim(block, position)) < len(block):
            end = block.find("\n", position + 1)
            end = len(block) if end < 0 else end
            readers.feed(as_printed(block[position + 1 : min(end, position + MAX_LINE)]))
            position = end
    return [*readers.pytest.finish(source), *readers.unittest.finish(source)]


class _Readers:
    def __init__(self, budget: Budget) -> None:
        self.pytest, self.unittest = pytest.PytestReader(budget), unittest.UnittestReader(budget)
        self._budget = budget

    def feed(self, line: str) -> None:
        self._budget.spend(steps=1)
        line = line.rstrip(" ")
        self.pytest.feed(line)
        if not self.pytest.is_running:  # what a test prints is not a result
            self.unittest.feed(line)

    def skim(self, block: str, position: int) -> int:
        """Record plain results, and return the place of the next line that must be fed."""
        if (self.pytest if self.pytest.is_running else self.unittest).needs_every_line:
            return position
        from_pytest: list[tuple[str, str | None, str | None]] = []
        from_unittest: list[tuple[str, str]] = []
        stop = len(block)
        for found in _WORTH_READING.finditer(block, position):
            if node := found["node"]:
                from_pytest.append((node, found["word"], found["reason"]))
            elif found["worker_node"]:
                from_pytest.append((found["worker_node"], found["worker_word"], None))
            elif found["name"]:
                from_unittest.append((found["name"], found["scope"]))
            else:
                stop = found.start()
                break
        self.pytest.record_plain(from_pytest)
        if not self.pytest.is_running:
            self.unittest.record_passes(from_unittest)
        return stop


def _blocks(pieces: Iterable[str]) -> Iterator[str]:
    """Yield whole lines without colours, each with a `\\n` before it and none after it."""
    rest = "\n"
    for piece in pieces:
        text = rest + piece
        held = "\r" if text.endswith("\r") else ""  # its `\n` may come with the next piece
        if "\r" in text:
            text = text.removesuffix(held).replace("\r\n", "\n").replace("\r", "\n")
        cut = text.rfind("\n")
        rest = text[cut : cut + MAX_LINE] + held
        yield _cleaned(text[:cut])
    yield _cleaned(rest.rstrip("\r"))


def _cleaned(text: str) -> str:
    return without_escapes(text).replace("\xa0", " ").replace("\0", "")

"""Find the few lines of a window that are worth decoding.

Patterns are written for a clean line but run here on raw bytes, so they are loosened first. That
finds some lines too many, and each line found is matched again once it is clean.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Self

from bot.core.logs.lines import Window
from bot.core.logs.patterns import compile_any

_ANCHOR = re.compile(
    # First come the places where `^` and `$` are text.
    r"\\Q.*?(?:\\E|$)|\\[pP]\{\^|\\.|\[\^?\]?(?>(?:\[:\^?\w+:\]|\\.|[^\]])*)\]?"
    r"|\^(?:\\s[*+]|\\W\*| [*+])?|\$",
    re.DOTALL,
)
# After a timestamp, a redraw, `##[error]`, or the prefixes that `Line.body` drops.
_START = r"(?:^|[ \r\]:])"
_END = r"[ \t\r]*$"
_LOOSE = {
    **dict.fromkeys(("^", r"\A", "^ *"), _START),
    **dict.fromkeys(("$", r"\z"), _END),
    # Only the end of an indentation matters, and following all of it takes twice the time.
    **dict.fromkeys((r"^\s+", "^ +"), r"[ \t]"),
    r"^\s*": r"(?:^|[ \t\r\]])",
    r"^\W*": r"(?:^|\W)",
}

_SLICE = 16 << 10


def loosen(pattern: str) -> str:
    return _ANCHOR.sub(lambda found: _LOOSE.get(found[0], found[0]), pattern)


class Finder:
    """Our own patterns, all in one pass of Hyperscan."""

    LIMIT = 300_000
    """The most matches in one window. Only made-up text has more."""

    def __init__(self, database: Any) -> None:
        self._database = database

    @classmethod
    def compile(cls, patterns: Sequence[str], *, literal: bool = False) -> Self:
        import hyperscan  # only scanning needs it, and reading a config does not

        database = hyperscan.Database()
        database.compile(
            [pattern.encode() for pattern in patterns],
            ids=list(range(len(patterns))),
            flags=0 if literal else hyperscan.HS_FLAG_MULTILINE,
            literal=literal,
        )
        return cls(database)

    @classmethod
    def load(cls, saved: bytes) -> Self | None:
        """Return None for what is damaged, or was saved by another version or on another CPU."""
        import hyperscan

        try:
            database = hyperscan.loadb(saved, hyperscan.HS_MODE_BLOCK)
            database.scratch = hyperscan.Scratch(database)
        except hyperscan.error:
            return None
        return cls(database)

    def save(self) -> bytes:
        import hyperscan

        return hyperscan.dumpb(self._database)

    def find(self, window: Window) -> dict[int, list[int]]:
        """Return, for each pattern that matches, the offset of each match's last byte."""
        import hyperscan

        found: dict[int, list[int]] = defaultdict(list)
        base, count = window.start - 1, 0

        def add(index: int, _start: int, end: int, _flags: int, _context: None) -> bool:
            nonlocal count
            found[index].append(base + end)
            count += 1
            return count >= self.LIMIT

        with suppress(hyperscan.ScanTerminated):
            text = memoryview(window.data)[window.start : window.end]
            # Each scan has its own scratch space, since threads share the database.
            self._database.scan(text, add, scratch=self._database.scratch.clone())
        return found

    def first_in(self, line: str) -> int | None:
        """Return the lowest index of a pattern that matches."""
        found: set[int] = set()
        self._database.scan(
            line.encode(errors="replace"),
            lambda index, *_: found.add(index),
            scratch=self._database.scratch.clone(),
        )
        return min(found, default=None)


class GuardedFinder:
    """A repository's patterns. Hyperscan is no use here: a hostile one takes minutes to compile."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._matches = compile_any([loosen(pattern) for pattern in patterns])

    def find(self, window: Window, may_go_on: Callable[[], bool]) -> Iterator[int]:
        """Yield the offset of each matching line.

        The engine's time is linear, but its constant can be large, so it gets a slice at a time.
        """
        data, start = window.data, window.start
        while start < window.end and may_go_on():
            end = data.index(b"\n", min(start + _SLICE, window.end - 1))
            piece = data[start : min(end, start + 4 * _SLICE)]
            if self._matches(text := piece.decode(errors="replace")):
                for raw, line in zip(piece.split(b"\n"), text.split("\n"), strict=True):
                    if self._matches(line):
                        yield start
                    start += len(raw) + 1
            start = end + 1

"""The lines of a window of a log, which are decoded only when somebody looks at them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bot.core.base.console import MARKER, RELAY, STAMP
from bot.core.base.fast_bytes import count_lines
from bot.core.base.secrets import MASK

MARGIN = 128 << 10
"""How many bytes a cursor can read on each side of its line."""
MAX_LINE = 8 << 10
CTEST_CHANNEL = re.compile(r"\d{1,5}:(?: |$)")
"""`ctest -V` puts the test's number before each line of its output."""

_NEARBY = 12 << 10
_TRAVIS_MARKER = re.compile(r"(?=travis_(fold|time):)")
_LONGEST_KEY = 8 << 10
_KEY_TEXT = re.compile(
    r"(?<![\w+/])(?:[A-Za-z0-9+/]{20,}=*|[A-Za-z0-9+/]+=+(?!\w)|[A-Za-z0-9+/]{4,}$)"
)


class Line(NamedTuple):
    number: int
    text: str
    """As a terminal would show it, without the timestamp."""
    body: str
    """The text without the prefix of a tool that only relays it, such as Docker."""
    marker: str | None
    """The CI service's own: `error` for `##[error]`, `fold` for `travis_fold`."""

    @property
    def indent(self) -> int:
        return len(self.body) - len(self.body.lstrip())

    def is_within(self, spans: Iterable[range]) -> bool:
        return any(self.number in lines for lines in spans)


class KeptLines:
    """Lines to quote later, when their window is gone. Once it is full, it takes no more."""

    _ROOM, _OVERHEAD = 2 << 20, 100  # in characters: of all, and what each costs beside its text

    def __init__(self) -> None:
        self._lines: dict[int, Line] = {}
        self._room = self._ROOM

    def __iter__(self) -> Iterator[Line]:
        return iter(self._lines.values())

    def keep(self, line: Line) -> Line:
        if self._room > 0 and line.number not in self._lines:
            self._lines[line.number] = line
            self._room -= len(line.text) + self._OVERHEAD
        return line

    def within(self, span: range) -> list[Line]:
        return [self._lines[number] for number in span if number in self._lines]


class Window:
    """Whole lines to search, from `start` to `end`, with a margin of context on each side."""

    def __init__(self, data: bytes, start: int, end: int, number: int) -> None:
        self.data, self.start, self.end = data, start, end
        self._counted = (start, number)

    def number_at(self, offset: int) -> int:
        known, number = self._counted
        number += count_lines(self.data, known, offset) - count_lines(self.data, offset, known)
        self._counted = (offset, number)
        return number

    def line_start(self, offset: int) -> int:
        return self.data.rfind(b"\n", 0, offset) + 1

    def line(self, start: int, end: int, number: int) -> Line:
        text = last_drawn(self.data[start:end])[:MAX_LINE].decode(errors="replace")
        text = _after(STAMP, text).rstrip()
        if self._is_in_private_key(start):
            text = _KEY_TEXT.sub(MASK, text)
        marker = None
        if found := MARKER.match(text) or _TRAVIS_MARKER.match(text):
            marker, text = found[1], text[found.end() :]
        elif "travis_time:" in text:  # after output that didn't end its line
            text = text.partition("travis_time:")[0]
        body = _after(CTEST_CHANNEL, _after(STAMP, _after(RELAY, text)))
        return Line(number, text, body, marker)

    def _is_in_private_key(self, start: int) -> bool:
        """Whether a private key began above this place, where an excerpt wouldn't see it."""
        found = self.data.rfind(b"PRIVATE KEY", max(0, start - _LONGEST_KEY), start)
        return found >= 0 and b"-----BEGIN" in self.data[max(0, found - 24) : found]


class Cursor:
    """A line, and a way to read on from it in either direction."""

    __slots__ = ("_end", "_reach", "_start", "_window", "line")

    def __init__(self, window: Window, offset: int) -> None:
        """`offset` is anywhere in the line."""
        self._window, self._start, self._reach = window, window.line_start(offset), MARGIN
        self._end = window.data.index(b"\n", offset)
        self.line = window.line(self._start, self._end, window.number_at(self._start))

    def below(self) -> Iterator[Line]:
        window, start, number = self._window, self._end + 1, self.line.number
        while (end := window.data.find(b"\n", start, self._end + self._reach)) >= 0:
            number += 1
            yield window.line(start, end, number)
            start = end + 1

    def above(self) -> Iterator[Line]:
        """Yield the lines before this one, nearest first."""
        window, end, number = self._window, self._start - 1, self.line.number
        while end >= 0 and (start := window.line_start(end)) >= self._start - self._reach:
            number -= 1
            yield window.line(start, end, number)
            end = start - 1

    def at(self, line: Line) -> "Cursor":
        """Return a cursor on a line that `above` or `below` gave."""
        offset = self._start
        for _ in range(line.number, self.line.number):
            offset = self._window.line_start(offset - 1)
        for _ in range(self.line.number, line.number):
            offset = self._window.data.index(b"\n", offset) + 1
        return Cursor(self._window, offset)

    def release_window(self) -> None:
        """Keep only a few kilobytes on each side, so that the window's memory can be freed."""
        if self._reach == _NEARBY:
            return
        data = self._window.data
        above = data[max(0, self._start - _NEARBY - _LONGEST_KEY) : self._start]
        own = data[max(self._start, self._end - 1024) : self._end]  # it may open a key
        kept = above + own + data[self._end : self._end + _NEARBY]
        self._start, self._end, self._reach = len(above), len(above) + len(own), _NEARBY
        self._window = Window(kept, self._start, self._end, self.line.number)


class PrefixedCursor(Cursor):
    """Sees only the lines that start with a wrapper's prefix, and sees them without it."""

    __slots__ = ("_outer", "_prefix")

    def __init__(self, outer: Cursor, prefix: re.Pattern[str]) -> None:
        self._outer, self._prefix = outer, prefix
        self.line = outer.line._replace(body=_after(prefix, outer.line.body))

    def below(self) -> Iterator[Line]:
        return self._own(self._outer.below())

    def above(self) -> Iterator[Line]:
        return self._own(self._outer.above())

    def _own(self, lines: Iterator[Line]) -> Iterator[Line]:
        """Labelled lines may be interleaved with others, but an indented block ends."""
        is_indented = self._prefix.match("")
        for line in lines:
            if found := self._prefix.match(line.body):
                yield line._replace(body=line.body[found.end() :])
            elif is_indented or line.marker:
                return


def last_drawn(raw: bytes) -> bytes:
    """Return what a terminal shows of a line, which a progress bar redraws after each `\r`."""
    return raw.rstrip(b"\r").rpartition(b"\r")[2]


def _after(prefix: re.Pattern[str], text: str) -> str:
    found = prefix.match(text)
    return text[found.end() :] if found else text

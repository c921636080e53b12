"""Cut a stream of bytes into overlapping windows, so that a log of any size takes flat memory."""

from collections.abc import Iterable, Iterator
from itertools import chain

from bot.core.base.console import plain_bytes
from bot.core.logs.lines import MARGIN, Window, last_drawn

WINDOW = 1 << 20
_PIECE = 64 << 10  # small enough to be cleaned within the CPU's cache


def windows(chunks: Iterable[bytes], number: int = 1) -> Iterator[Window]:
    """Cover every line once, counting from `number`. Colours are gone, and lines end in `\\n`."""
    # Once glibc has freed a block this large, it reuses a window's memory instead of mapping more.
    bytes(4 * WINDOW)
    parts: list[bytes | memoryview] = []
    size, start = 0, 0
    for lines in map(_plain, whole_lines(chunks)):
        parts.append(lines)
        size += len(lines)
        if size - start < WINDOW + MARGIN:
            continue
        data = b"".join(parts)
        window = Window(data, start, data.index(b"\n", size - MARGIN) + 1, number)
        yield window
        number = window.number_at(window.end)
        kept = window.line_start(max(0, window.end - MARGIN))
        parts, size, start = [memoryview(data)[kept:]], size - kept, window.end - kept
    if size > start:
        yield Window(b"".join(parts), start, size, number)


def whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield pieces that end in `\\n`. A very long line loses a part that would never be shown."""
    unfinished = b""
    for chunk in _with_line_feeds(iter(chunks)):
        view = memoryview(chunk)
        for start in range(0, len(chunk), _PIECE):
            end = chunk.rfind(b"\n", start, start + _PIECE) + 1
            if end:
                yield unfinished + view[start:end]
                unfinished = b""
            unfinished += view[max(start, end) : start + _PIECE]
            if len(unfinished) > MARGIN:
                ending = b"\r" if unfinished.endswith(b"\r") else b""
                unfinished = last_drawn(unfinished)[: MARGIN // 2] + ending
    if unfinished:
        yield unfinished + b"\n"


def _with_line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Convert old line endings.

    A lone `\\r` redraws a line, except in a log that starts with 64 KiB of nothing else.
    """
    head = bytearray()
    for chunk in chunks:
        head += chunk
        if len(head) >= _PIECE:
            break
    whole = chain([bytes(head)], chunks)
    if b"\r" in head and b"\n" not in head[:_PIECE]:
        return (chunk.replace(b"\r", b"\n") for chunk in whole)
    return whole


def _plain(lines: bytes) -> bytes:
    return plain_bytes(lines.replace(b"\r\n", b"\n") if b"\r" in lines else lines)

"""Turn the bytes of a file into text: `read_text` for a whole file, `utf8_chunks` for a log."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, cast

import webencodings

from bot.core.base.errors import RefusedError

CHUNK = 1 << 20

_READ = 64 << 10  # small enough to stay in the CPU's cache
_GZIP = b"\x1f\x8b"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


class CutShortError(RefusedError):
    """A gzip file ended early. Everything before the cut was read."""


def read_text(source: IO[bytes] | bytes, limit: int) -> str:
    """Return a whole file's text, with `\\n` line ends. It may be Unicode or Windows-1252."""
    import chardet  # slow to load, and many commands never need it

    data = b"".join(unpacked(io.BytesIO(source) if isinstance(source, bytes) else source, limit))
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    return io.TextIOWrapper(io.BytesIO(data), found["encoding"] or "utf-8", "replace").read()


def utf8_chunks(stream: IO[bytes], limit: int | None = None) -> Iterator[bytes]:
    """Yield a log as UTF-8, in flat memory. A gzip file that is cut short gives what it holds.

    A byte order mark names the encoding. Bytes without one pass as they are, and so do line ends.
    """
    with suppress(CutShortError):
        rest = unpacked(stream, limit)
        head = next(rest, b"")
        if webencodings.decode(head, "utf-8")[1] is webencodings.UTF8:
            yield from filter(None, chain([head.removeprefix(codecs.BOM_UTF8)], rest))
        else:
            yield from map(str.encode, text_chunks(chain([head], rest)))


def text_chunks(chunks: Iterable[bytes], encoding: str = "utf-8") -> Iterator[str]:
    """Decode a stream by its byte order mark, or else as `encoding`. Line ends are kept."""
    yield from webencodings.iter_decode(chunks, encoding)[0]


def unpacked(stream: IO[bytes], limit: int | None = None) -> Iterator[bytes]:
    """Yield a file's bytes, gunzipped if need be, and refuse more than `limit` of them."""
    if limit is not None:
        _check_size(_file_size(stream), limit)
    buffered = io.BufferedReader(cast(io.RawIOBase, stream))
    total = 0
    try:
        file = gzip.GzipFile(fileobj=buffered) if buffered.peek().startswith(_GZIP) else buffered
        while chunk := file.read1(_READ):
            _check_size(total := total + len(chunk), limit)
            yield chunk
    except EOFError:
        raise CutShortError("the gzip data is cut short") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise RefusedError(f"the gzip data is damaged ({error})") from None
    finally:
        if not stream.closed:
            buffered.detach()  # or it would close the caller's stream


def _file_size(stream: IO[bytes]) -> int:
    """Return 0 for a pipe, or a stream in memory."""
    try:
        return os.fstat(stream.fileno()).st_size
    except (OSError, AttributeError):
        return 0


def _check_size(count: int, limit: int | None) -> None:
    if limit is not None and count > limit:
        raise RefusedError(f"it is larger than the limit of {size(limit)}")


def size(count: int) -> str:
    """Write a number of bytes as the docs do: `256 KiB`."""
    for unit, factor in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if count >= factor:
            return f"{count / factor:g} {unit}"
    return f"{count} bytes"

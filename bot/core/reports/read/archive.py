"""List a zip's files, to be read in place. Nothing is written to disk."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, cast

from bot.core.base import zips
from bot.core.base.errors import RefusedError
from bot.core.reports.read.limits import Budget, UnsafeError, check_count

_ENCRYPTED = 1
_LISTING_BYTES_PER_FILE = 600
_LEAVES = re.compile(r"^(?:[/\\]|[A-Za-z]:)|(?:^|[/\\])\.\.(?:[/\\]|$)")
_CUT = "the zip is cut short or damaged. Download it again, or repair it with `zip -FF`"


@dataclass(frozen=True, slots=True)
class ArchiveFile:
    """A file in a zip or a folder."""

    name: str
    open: Callable[[], IO[bytes]]


@contextmanager
def members_of(stream: IO[bytes], name: str, budget: Budget) -> Iterator[list[ArchiveFile]]:
    """Give the zip's files. Its listing is checked against the limits before any is read."""
    files = budget.limits.files
    try:
        zipped = zipfile.ZipFile(cast(IO[bytes], _ShortReads(stream, files)))
    except zips.DAMAGE:
        raise RefusedError(_CUT) from None
    with zipped:
        entries = sorted(zipped.infolist(), key=lambda entry: entry.filename)
        if min((entry.header_offset for entry in entries), default=0):
            raise RefusedError(_CUT)  # this is the listing of another zip, stored inside it
        if any(b"PK\x01\x02" in entry.comment + entry.extra for entry in entries):
            raise RefusedError(_CUT)  # a wrong length made one entry swallow the next
        check_count(len(entries), files, "files")
        budget.check_size(sum(entry.file_size for entry in entries))
        for entry in entries:
            _check(entry)
        yield [
            ArchiveFile(f"{name}/{entry.filename}", partial(zipped.open, entry))
            for entry in entries
            if not entry.filename.endswith("/")
        ]


class _ShortReads(io.RawIOBase):
    """`zipfile` loads the whole listing in one read, so a long one is refused at that read."""

    def __init__(self, stream: IO[bytes], files: int) -> None:
        self._stream, self._files = stream, files

    def read(self, size: int = -1) -> bytes:
        if size > max(self._files * _LISTING_BYTES_PER_FILE, 2 << 20):
            raise UnsafeError(f"its listing is too long for the limit of {self._files:,} files")
        return self._stream.read(size)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def seekable(self) -> bool:
        return True


def _check(entry: zipfile.ZipInfo) -> None:
    path = entry.filename
    if _LEAVES.search(path):
        raise UnsafeError(f"the path {path!r} leaves the archive")
    if entry.flag_bits & _ENCRYPTED:
        raise RefusedError("the zip is encrypted")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile unpacks the other methods without a bound on memory.
        raise RefusedError(f"{path!r} isn't packed with deflate, the only method that is read")

"""Read test results from a folder, a file or a pipe."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from bot.core.base.text import CHUNK
from bot.core.reports.model import Report
from bot.core.reports.read.archive import ArchiveFile
from bot.core.reports.read.detect import read_members, read_reports
from bot.core.reports.read.limits import LOCAL, check_count


def read_folder(folder: Path) -> list[Report]:
    paths = list(islice(files_in(folder), LOCAL.files + 1))
    check_count(len(paths), LOCAL.files, "files")
    return read_members(
        [ArchiveFile(path.as_posix(), partial(_open, path)) for path in paths], LOCAL
    )


def read_stream(stream: IO[bytes], name: str) -> list[Report]:
    """Read the reports in a file or a pipe.

    A zip is read from its end, so a pipe is copied to a temporary file first.
    """
    if stream.seekable():
        return read_reports(stream, name, LOCAL)
    with TemporaryFile() as copy:
        while copy.tell() <= LOCAL.unpacked and (chunk := stream.read(CHUNK)):
            copy.write(chunk)
        return read_reports(copy, name, LOCAL)


def files_in(folder: Path) -> Iterator[Path]:
    """List the files below a folder.

    Links to folders aren't followed, since they can loop. Hidden folders hold no results.
    """
    for parent, folders, files in os.walk(folder, onerror=_raise):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            path = Path(parent, name)
            if path.is_file():  # opening a named pipe would wait for ever
                yield path


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _raise(error: OSError) -> None:
    raise error

"""Read a saved log: one job's, what `gh run view --log` prints, or the zip of a run's logs."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from tempfile import TemporaryFile
from typing import IO

from bot.core.base import zips
from bot.core.base.errors import RefusedError
from bot.core.base.text import size, utf8_chunks
from bot.core.logs.jobs import scan_jobs
from bot.core.logs.model import JobLog
from bot.core.logs.rules import Rules
from bot.core.logs.scan import scan

MAX_UNPACKED = 32 << 30
MAX_FILES = 20_000

_NUMBERED = re.compile(r"(?:(.*)/)?(-?\d{1,9})_([^/]*)\.txt")
_CONTROL = re.compile(rb"[\x00-\x06\x0e-\x1a\x1c-\x1f]")


def read_logs(stream: IO[bytes], rules: Rules) -> list[JobLog]:
    chunks = utf8_chunks(stream)
    head = next(chunks, b"")
    if head.startswith(zips.MAGIC):
        with TemporaryFile() as copy:  # a zip is read from its end, and this may be a pipe
            copy.writelines(chain([head], chunks))
            return _read_zip(copy, rules)
    if _is_binary(head):
        raise RefusedError("it isn't text. A log may be plain, gzipped, or in a zip")
    return scan_jobs(chain([head], chunks), rules)


def _read_zip(file: IO[bytes], rules: Rules) -> list[JobLog]:
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            if len(members) > MAX_FILES or sum(m.file_size for m in members) > MAX_UNPACKED:
                raise RefusedError(
                    f"the zip holds more than {MAX_FILES:,} files or {size(MAX_UNPACKED)}"
                )
            jobs = _files_by_job(member.filename for member in members)
            if not jobs:
                raise RefusedError("the zip holds no .txt or .log file")
            return [JobLog(job, scan(_joined(archive, names), rules)) for job, names in jobs]
    except zips.DAMAGE as error:
        raise RefusedError(f"the zip can't be read ({error})") from None


def _files_by_job(names: Iterable[str]) -> list[tuple[str, list[str]]]:
    """Group a zip's files by job.

    GitHub saves a job whole as `3_JOB.txt`, or step by step as `JOB/2_STEP.txt`, or both.
    """
    whole: list[tuple[str, list[str]]] = []
    steps: dict[str, list[tuple[int, str]]] = defaultdict(list)
    logs = [n for n in names if n.endswith((".txt", ".log")) and not n.startswith("__MACOSX/")]
    # Someone may have unpacked it and zipped the folder again.
    roots = {name.rpartition("/")[0] for name in logs}
    root = next(
        (r for r in roots if len(roots) > 1 and all(f"{o}/".startswith(f"{r}/") for o in roots)), ""
    )
    for name in logs:
        numbered = _NUMBERED.fullmatch(name.removeprefix(f"{root}/"))
        if numbered and numbered[1]:
            steps[numbered[1]].append((int(numbered[2]), name))
        elif not name.endswith("/system.txt"):
            whole.append((numbered[3] if numbered else name, [name]))
    known = {job.strip() for job, _ in whole}
    parts = ((job, [name for _, name in sorted(files)]) for job, files in steps.items())
    return [*whole, *((job, files) for job, files in parts if job.strip() not in known)]


def _joined(archive: zipfile.ZipFile, names: Iterable[str]) -> Iterator[bytes]:
    for name in names:
        chunk = b"\n"
        with archive.open(name) as member:
            for chunk in utf8_chunks(member):
                yield chunk
        if not chunk.endswith(b"\n"):
            yield b"\n"


def _is_binary(head: bytes) -> bool:
    """Whether the data isn't text.

    One byte in ten of compressed data is a control character that text doesn't use.
    """
    sample = head[:4096]
    return len(_CONTROL.findall(sample)) > max(4, len(sample) // 20)

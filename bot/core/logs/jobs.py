"""Logs that hold several jobs: split what `gh run view --log` prints, and pick the failed ones."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter

from bot.core.base.console import ISO_TIME, STAMP
from bot.core.logs.model import JobLog
from bot.core.logs.rules import Rules
from bot.core.logs.scan import scan
from bot.core.logs.windows import whole_lines

_LINE = re.compile(rb"^([^\t\n]{1,300}+)\t[^\t\n]{1,300}+\t", re.MULTILINE)
_STAMPED_LINE = re.compile(_LINE.pattern + f"(?:\ufeff)?{ISO_TIME}".encode(), re.MULTILINE)


def scan_jobs(chunks: Iterable[bytes], rules: Rules) -> list[JobLog]:
    """Return one log without a name, or one for each job. Lines keep their numbers in the whole."""
    chunks = iter(chunks)
    head = next(chunks, b"")
    stamps = map(STAMP.match, head[:4096].decode(errors="replace").split("\n")[:5])
    if not any(stamp and stamp["job"] for stamp in stamps):
        return [JobLog(None, scan(chain([head], chunks), rules))]
    runs = groupby(_pieces(whole_lines(chain([head], chunks))), itemgetter(0))
    return [_scan_job(pieces, rules) for _, pieces in runs]


def worth_showing(jobs: Sequence[JobLog]) -> list[JobLog]:
    """Return the jobs that failed, or else those that were stopped, or else any with an error."""
    return (
        [job for job in jobs if job.facts.outcome == "failed"]
        or [job for job in jobs if job.facts.outcome == "stopped"]
        or [job for job in jobs if job.facts.excerpt or job.facts.tests]
    )


def unlike(jobs: Sequence[JobLog]) -> list[JobLog]:
    """Return the first of each group of jobs that failed in the same way."""
    first: dict[object, JobLog] = {}
    for job in jobs:
        texts = tuple(line.text for line in job.facts.excerpt)
        if texts:
            first.setdefault(job.facts.signature or texts, job)
    return list(first.values())


def _scan_job(pieces: Iterator[tuple[bytes, int, bytes]], rules: Rules) -> JobLog:
    job, first_line, text = next(pieces)
    facts = scan(chain([text], map(itemgetter(2), pieces)), rules, first_line)
    return JobLog(job.decode(errors="replace"), facts)


def _pieces(lines: Iterable[bytes]) -> Iterator[tuple[bytes, int, bytes]]:
    """Yield runs of one job's lines: its name, their first number, and them without the columns."""
    job, number = b"", 1
    for data in lines:
        starts = [(0, job)]
        for found in _STAMPED_LINE.finditer(data):
            if found[1] != job:
                job = found[1]
                starts.append((found.start(), job))
        for (start, name), (end, _) in zip(starts, [*starts[1:], (len(data), b"")], strict=True):
            if piece := data[start:end]:
                # The later lines of a long annotation have the columns, but no time.
                yield name, number, _LINE.sub(b"", piece)
                number += piece.count(b"\n")

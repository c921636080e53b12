"""Read test results from a file, a zip or a folder. The content decides the format."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import IO

from bot.core.base import zips
from bot.core.base.errors import RefusedError
from bot.core.base.text import CHUNK, CutShortError, read_text, size, text_chunks, unpacked
from bot.core.reports.merge import with_cut_noted
from bot.core.reports.model import Report
from bot.core.reports.read import archive
from bot.core.reports.read.archive import ArchiveFile
from bot.core.reports.read.junit import document
from bot.core.reports.read.limits import ARTIFACT, Budget, Limits, NotAReportError, UnsafeError
from bot.core.reports.read.output.log import read_log
from bot.core.reports.read.shards import with_shard
from bot.core.reports.read.tables.page import read_tables

_EARLIER_ATTEMPT = re.compile(r"(?:^|/)(?:test_)?attempts/attempt_\d+\.")  # Bazel keeps these
_NO_RESULTS = "no test results found: expected JUnit XML, pytest or unittest output, or a table"


def read_reports(stream: IO[bytes], name: str, limits: Limits = ARTIFACT) -> list[Report]:
    """Read one seekable file: a report, a log, a page of tables, or a zip of them.

    A zip gives a report for each file in it that is one, which may be none. Any other file that
    isn't a report raises `NotAReportError`.
    """
    return _read_file(stream, name, limits, xml_only=False)


def read_members(members: Sequence[ArchiveFile], limits: Limits | Budget) -> list[Report]:
    """Read the reports among some files. A folder's have limits each; a zip's share one budget.

    Logs and tables are read only where there is no XML, since they would repeat its results.
    """
    members = [member for member in members if not _EARLIER_ATTEMPT.search(member.name)]
    reports = [r for member in members for r in _read_member(member, limits, xml_only=True)]
    if any(report.tests for report in reports):
        return reports
    return [r for member in members for r in _read_member(member, limits, xml_only=False)]


def _read_member(member: ArchiveFile, limits: Limits | Budget, *, xml_only: bool) -> list[Report]:
    """A damaged file gives a note, and the others are still read. An unsafe one refuses all."""
    try:
        with member.open() as stream:
            if isinstance(limits, Limits):
                return _read_file(stream, member.name, limits, xml_only=xml_only)
            return _read_document(stream, member.name, limits, xml_only=xml_only)
    except NotAReportError as error:
        if not member.name.lower().endswith((".xml", ".zip")) or not error.may_hide_results:
            return []
        cause = str(error)
    except UnsafeError as error:
        raise UnsafeError(f"{member.name}: {error}") from None
    except (RefusedError, OSError, *zips.DAMAGE) as error:
        cause = getattr(error, "strerror", None) or str(error)
    return [Report(member.name, cut_short=True, notes=(f"{member.name} wasn't read: {cause}",))]


def _read_file(stream: IO[bytes], name: str, limits: Limits, *, xml_only: bool) -> list[Report]:
    budget = Budget(limits, stream.seek(0, io.SEEK_END))
    stream.seek(0)
    is_zip = stream.read(4) in zips.MAGIC
    stream.seek(0)
    if not is_zip:
        return _read_document(stream, name, budget, xml_only=xml_only)
    with archive.members_of(stream, name, budget) as members:
        return read_members(members, budget)


def _read_document(stream: IO[bytes], name: str, budget: Budget, *, xml_only: bool) -> list[Report]:
    chunks = budget.metered(_chunks(stream))
    head = b""
    while len(head) < CHUNK and (chunk := next(chunks, None)):
        head += chunk
    if not head.strip():
        raise NotAReportError("it is empty", may_hide_results=True)
    if head.startswith(zips.MAGIC):
        raise NotAReportError("a zip inside an archive isn't opened", may_hide_results=True)
    rest = text_chunks(chain([head], chunks), document.declared_encoding(head))
    opening = next(rest, "")
    if (start := document.find_start(opening)) is not None:
        first_line = 1 + opening.count("\n", 0, start)
        reports = [document.read_junit(chain([opening[start:]], rest), name, budget, first_line)]
    elif xml_only:
        return []
    elif not (reports := read_log(chain([opening], rest), name, budget)):
        return list(map(with_shard, _tables(stream, name, budget)))
    return [with_cut_noted(with_shard(report)) for report in reports]


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """A gzip file that is cut short gives what it holds, and the format's reader sees the cut."""
    with suppress(CutShortError):
        yield from unpacked(stream)


def _tables(stream: IO[bytes], name: str, budget: Budget) -> list[Report]:
    stream.seek(0)
    limit = budget.limits.table
    try:
        text = read_text(stream, limit)
    except CutShortError:
        raise
    except RefusedError:
        raise NotAReportError(f"{_NO_RESULTS} of up to {size(limit)}") from None
    if not (reports := read_tables(text, name, budget)):
        raise NotAReportError(_NO_RESULTS)
    return reports

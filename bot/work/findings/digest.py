"""A test report in the compact form in which it is cached, and stored with a build.

A digest doesn't depend on which tests failed elsewhere, so a report is downloaded only once.
"""

import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec.structs import replace

from bot.core.base.secrets import redact
from bot.core.ledger.model import fnmatch_pattern
from bot.core.reports.messages import shortened
from bot.core.reports.model import FAILING, Report, Result, Status
from bot.core.reports.names import short_name
from bot.core.reports.read.detect import read_reports

MAX_FAILURES = 200

_MAX_MESSAGE = 8_000
_MAX_INDEX_BYTES = 4 << 20
_MAX_LOOKED_UP = 2_000
_STATUSES = frozenset(Status)


@dataclass(frozen=True, slots=True)
class Digest:
    notable: tuple[Result, ...] = ()
    """The first tests that failed, and those that passed only on a retry. Secrets are masked."""
    failure_count: int = 0
    index: bytes = b""
    """Every other test, compressed: a line each, with its short name, status and id."""
    notes: tuple[str, ...] = ()
    """What a reader should know, such as why the report couldn't be read."""


def digest_file(path: Path, name: str) -> Digest:
    with path.open("rb") as file:
        return digest_of(read_reports(file, name))


def digest_of(reports: Sequence[Report]) -> Digest:
    tests = [test for report in reports for test in report.tests]
    notes = [note for report in reports for note in report.notes]
    failed = [test for test in tests if test.status in FAILING]
    flaky = [test for test in tests if test.flaky and test.status not in FAILING]
    others = (test for test in tests if not test.flaky and test.status not in FAILING)
    lines = (f"{short_name(test.id)}\0{test.status}\0{test.id}" for test in others)
    index = zlib.compress("\n".join(lines).encode(errors="replace"), 1)
    if len(index) > _MAX_INDEX_BYTES:
        index = b""
        notes.append("it lists too many tests to keep, so only its failures were read")
    unnamed = (totals for report in reports for totals in report.unnamed.values())
    return Digest(
        notable=tuple(map(_masked, [*failed[:MAX_FAILURES], *flaky[:MAX_FAILURES]])),
        failure_count=len({test.id for test in failed})
        + sum(totals[status] for totals in unnamed for status in FAILING),
        index=index,
        notes=tuple(dict.fromkeys(notes)),
    )


def look_up(digests: Sequence[Digest], wanted: Collection[str]) -> list[tuple[Result, ...]]:
    """Return each digest's notable results, and those with a wanted short name or glob."""
    names = set(wanted)
    globs = [fnmatch_pattern(name) for name in names if "*" in name or "?" in name]
    return [
        (*digest.notable, *list(_indexed(digest, names, globs))[:_MAX_LOOKED_UP])
        for digest in digests
    ]


def _indexed(digest: Digest, names: Collection[str], globs: Sequence[str]) -> Iterator[Result]:
    for line in zlib.decompress(digest.index).decode().split("\n") if digest.index else ():
        name, _, rest = line.partition("\0")
        if name in names or (globs and any(fnmatchcase(name, glob) for glob in globs)):
            status, _, test = rest.partition("\0")
            if status in _STATUSES:  # an id with a line break in it spoils its own entry
                yield Result(test, Status(status))


def _masked(test: Result) -> Result:
    message = test.message and shortened(redact(test.message), _MAX_MESSAGE, test.id)
    return replace(test, id=redact(test.id), message=message)

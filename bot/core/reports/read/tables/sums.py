"""Tell the rows that sum up others from the rows of files, so that nothing counts twice."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bot.core.reports.model import Totals

SUM_NAME = re.compile(
    r"\W*(?:(?i:(?:grand |sub[- ]?)?totals?|overall|summary)|Sum|SUM|All|ALL|[Σ∑])(?:[\s:)].*)?"
    r"|.* (?i:(?:sub)?total)\W*"
)
_AVERAGE = re.compile(r"\W*(?:Average|Avg|Mean|Median)\W*")
_FILE = re.compile(r"\S*\w[./\\_:]+\w\S*")


class CountRow(NamedTuple):
    line: int
    name: str
    counts: Totals


class Separated(NamedTuple):
    files: list[CountRow]
    total: CountRow | None
    """The row that states the whole table's sum."""
    notes: list[str]


def separate_sums(rows: Sequence[CountRow]) -> Separated:
    """Separate a table's rows for files from its totals.

    A sum is known by its name, such as `Total (2 files)`, or by adding the other rows up.
    """
    files: list[CountRow] = []
    sums: list[CountRow] = []
    section: Totals = Counter()
    for row in rows:
        if SUM_NAME.fullmatch(row.name) or (not row.name and section and +row.counts == section):
            sums.append(row)
            section = Counter()
        elif not _AVERAGE.fullmatch(row.name):
            files.append(row)
            section += row.counts
    whole = sum((row.counts for row in files), Counter())
    if stated := [row for row in sums if +row.counts == whole]:
        return Separated(files, stated[-1], [])
    for row in (*files[-1:], *files[:1]):
        others = [other for other in files if other is not row]
        is_unlike = not row.name or all(_FILE.fullmatch(other.name) for other in others)
        is_half = whole and row.counts + row.counts == whole
        if is_half and not _FILE.fullmatch(row.name) and (is_unlike or len(others) > 1):
            note = (
                f"line {row.line:,}: {row.name!r} equals the other rows' sum, so it isn't counted"
            )
            return Separated(others, row, [] if is_unlike else [note])
    is_subtotals = len(sums) > 1 and sum((row.counts for row in sums), Counter()) == whole
    return Separated(files, sums[-1] if sums and not is_subtotals else None, [])

"""A table of counts: a row for each file, and a column for each status."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.core.reports.merge import with_cut_noted
from bot.core.reports.model import Report, Status, Totals
from bot.core.reports.read.tables.cells import ONE_SPACE, SPACES, count_in
from bot.core.reports.read.tables.header import Columns, Header
from bot.core.reports.read.tables.sums import CountRow, Separated, separate_sums


class CountTable:
    """Takes the rows under one header. Whatever can't be counted gets a note."""

    def __init__(self, header: Header, separator: str, title: str | None) -> None:
        self.header, self.separator, self.title = header, separator, title
        self.rows: defaultdict[str | None, list[CountRow]] = defaultdict(list)
        """By machine, where the table has several."""
        self.notes: list[str] = []
        self.cut_short = False
        self._has_odd_cell = False
        self._columns = [n for columns in header.counts.values() for n in columns]
        self._unread_columns: set[int] = set()

    @property
    def names(self) -> set[str]:
        return {row.name for rows in self.rows.values() for row in rows}

    @property
    def has_total(self) -> bool:
        return any(separate_sums(rows).total for rows in self.rows.values())

    def has_counts(self, cells: Sequence[str]) -> bool:
        return any(_cell(cells, n) and count_in(cells[n]) is not None for n in self._columns)

    def add(self, line: int, cells: Sequence[str]) -> None:
        header, name = self.header, _cell(cells, self.header.name)
        odd = [cells[n] for n in self._columns if count_in(_cell(cells, n)) is None]
        where = f"line {line:,}" + (f" ({name})" if name else "")
        if odd:
            self._has_odd_cell = True
            self.notes.append(f"{where}: {odd[0]!r} is not a number of tests, so it isn't counted")
        elif self._is_shifted(cells):
            self.notes.append(
                f"{where} doesn't line up with the header, so its counts may be wrong"
            )
        for machine, columns in header.counts.items():
            if any(_cell(cells, n) for n in columns):
                label = ": ".join(filter(None, [_cell(cells, header.machine), machine])) or None
                counts = self._counts(cells, columns, where, is_whole=not odd)
                self.rows[label].append(CountRow(line, name, counts))

    def reports(self, source: str) -> Iterator[Report]:
        unread = (self.header.cells[n] or f"number {n + 1}" for n in sorted(self._unread_columns))
        notes = [f"the column {name!r} holds numbers that aren't counted" for name in unread]
        for label, rows in self.rows.items():
            parts = separate_sums(rows)
            if len(self.rows) > 1 and not parts.files:
                continue  # the total of all machines
            files: defaultdict[str | None, Totals] = defaultdict(Counter)
            for row in parts.files or filter(None, [parts.total]):
                files[row.name or None if parts.files else None] += row.counts
            said = (*notes, *self.notes, *parts.notes, *_doubts(parts))
            report = Report(source, (), dict(files), label, cut_short=self.cut_short, notes=said)
            yield replace(with_cut_noted(report), cut_short=self.cut_short or self._has_odd_cell)

    def _is_shifted(self, cells: Sequence[str]) -> bool:
        """Whether the cells may be in the wrong columns.

        An empty cell leaves no trace between spaces, and an unquoted `1,200` makes two.
        """
        if self.separator in (SPACES, ONE_SPACE) and len(cells) <= max(self._columns):
            return self.has_counts(cells)
        return any(cell.isdigit() for cell in cells[len(self.header.cells) :])

    def _counts(self, cells: Sequence[str], columns: Columns, where: str, is_whole: bool) -> Totals:
        counts: Totals = Counter()
        for n, status in columns.items():
            if any(map(str.isdigit, cell := _cell(cells, n))):  # a dash in a total states nothing
                counts[status] += count_in(cell) or 0
        total = count_in(_cell(cells, self.header.total)) or 0
        if total != counts.total() or not total:
            unknown = self.header.unknown
            self._unread_columns.update(n for n in unknown if count_in(_cell(cells, n)))
        if is_whole and (rest := total - counts.total()) > 0:
            if Status.PASSED in columns.values():
                self.notes.append(f"{where}: {rest:,} of its {total:,} tests have no status")
            else:  # Maven and Gradle list only what didn't pass
                counts[Status.PASSED] = rest
        return counts


def _cell(cells: Sequence[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def _doubts(parts: Separated) -> Iterator[str]:
    summed = sum((row.counts for row in parts.files), Counter())
    for status, count in parts.total.counts.items() if parts.total and parts.files else ():
        if count != (rows := summed[status]):
            yield f"the table's total says {count:,} {status}, but its rows add up to {rows:,}"
    for name, times in Counter(row.name for row in parts.files if row.name).items():
        if times > 1:
            yield f"{name} has {times:,} rows, which are added up"

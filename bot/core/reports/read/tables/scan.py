"""Sort a page's lines into headers, rows and the text between tables.

A header decides how the rows below it are split. Its table runs until the next header, so no cell
can end it.
"""

import re

from bot.core.reports.read.limits import MAX_LINE, Budget
from bot.core.reports.read.tables.cells import (
    BAR,
    ONE_SPACE,
    SEPARATORS,
    SPACES,
    TAB,
    lines_of,
    mentions_status,
    split,
)
from bot.core.reports.read.tables.counts import CountTable
from bot.core.reports.read.tables.header import parse_header
from bot.core.reports.read.tables.results import NAME_HEADING, TEST_NAME, ResultTable, result_in

_TITLE_LENGTH = 60
_TITLE_LINES = 20
_STEPS_PER_ROW = 30
_ONE_SPACE_ROW = re.compile(r"^(\w+) (\S+ \(shard [^()]+\))$", re.MULTILINE)  # Bazel's, pasted


class TableScanner:
    def __init__(self, text: str, budget: Budget) -> None:
        self.count_tables: list[CountTable] = []
        self.result_tables: list[ResultTable] = []
        self.opening: list[str] = []
        """The lines of text above the first table."""
        self._lines = [
            line._replace(text=line.text[:MAX_LINE])
            for line in lines_of(_ONE_SPACE_ROW.sub(r"\1  \2", text))
        ]
        self._is_unfinished = not text.endswith("\n")
        self._budget = budget
        self._table: CountTable | ResultTable | None = None
        self._title: str | None = None
        self._text_lines = 0
        self._other_width: int | None = None
        """The width of a table about something else, while the lines are its rows."""

    def scan(self) -> None:
        at = 0
        while at < len(self._lines):
            has_status = mentions_status(self._lines[at].text)
            if has_status or self._table:
                self._budget.spend(steps=_STEPS_PER_ROW)
            used = (has_status and self._start_counts(at)) or self._row(at, has_status)
            if used:
                self._title = None
            else:
                self._text(at)
            at += used or 1
        # Among much other text, rows with no header or bars are a log, which names few results.
        rows = sum(len(table.rows) for table in self.result_tables)
        if self._text_lines > _TITLE_LINES + rows:
            self.result_tables = [t for t in self.result_tables if t.header or t.separator == BAR]

    def _start_counts(self, at: int) -> int:
        """Open a table if the line is a header with counts below it. Return the lines used."""
        for separator in (each for each in SEPARATORS if each in self._lines[at].text):
            cells, used = self._split(at, separator)
            above = self._split(at - 1, separator)[0] if at else []
            if header := parse_header(cells, above):
                table = CountTable(header, separator, self._title)
                below = (self._split(at + used + n, separator)[0] for n in range(3))
                # Any sentence splits at its spaces, so there the widths must agree too.
                if any(
                    table.has_counts(row) and (separator != ONE_SPACE or len(row) == len(cells))
                    for row in below
                ):
                    self.count_tables.append(table)
                    self._table, self._other_width = table, None
                    return used
        return 0

    def _row(self, at: int, has_status: bool) -> int:
        """Add the line to the open table, or start a table of results. Return the lines used."""
        table = self._table
        if isinstance(table, CountTable) and (used := self._count_row(table, at)):
            return used
        if isinstance(table, ResultTable) and table.separator in self._lines[at].text:
            return self._result_row(table, at)
        if has_status and (started := self._start_results(at)):
            return self._result_row(started, at)
        return 0

    def _count_row(self, table: CountTable, at: int) -> int:
        cells, used = self._split(at, table.separator)
        if len(cells) == self._other_width:
            return 0
        if self._is_cut(at, table.separator, len(cells) < len(table.header.cells)):
            table.cut_short = True
            cells = cells[:-1]  # its last digits may be missing
        elif not table.has_counts(cells) and not self._is_odd_row(table, cells, at):
            return 0
        table.add(self._lines[at].number, cells)
        return used

    def _is_odd_row(self, table: CountTable, cells: list[str], at: int) -> bool:
        """Tell a row with words for counts from a sentence, and from another table's header."""
        if sum(map(bool, cells)) < 2:
            return False
        fits = len(cells) == len(table.header.cells)
        if TEST_NAME.fullmatch(cells[0]) and not NAME_HEADING.fullmatch(cells[0]):
            return True
        is_header = any(map(NAME_HEADING.fullmatch, cells)) or (
            self._title and self._lines[at].is_underlined
        )
        if is_header or (not fits and len(self._split(at + 1, table.separator)[0]) == len(cells)):
            self._other_width = len(cells)
            return False
        return fits or (table.separator == BAR and not result_in(cells[0]))

    def _start_results(self, at: int) -> ResultTable | None:
        for separator in (each for each in SEPARATORS[:-1] if each in self._lines[at].text):
            cells = self._split(at, separator)[0]
            if not (statuses := [cell for cell in cells if result_in(cell)]):
                continue
            first, header = self._results_header(at, separator, len(cells))
            # Go and Jest print `FAIL` and a package: that is a log, which names only some results.
            is_log = separator in (TAB, SPACES) and statuses[0] in ("PASS", "FAIL", "ok")
            if header or (any(map(TEST_NAME.fullmatch, cells)) and not is_log):
                self._table = table = ResultTable(separator, header, self._title_above(first - 1))
                self.result_tables.append(table)
                for above in range(first, at):
                    self._result_row(table, above)
                return table
        return None

    def _results_header(self, at: int, separator: str, width: int) -> tuple[int, list[str]]:
        """Look up from the first row with a known status, for odd rows and then a header."""
        for first in range(at, max(0, at - _TITLE_LINES), -1):
            cells = self._split(first - 1, separator)[0]
            if len(cells) != width or (self._table and any(map(str.isdigit, cells))):
                return first, []
            if any(map(NAME_HEADING.fullmatch, cells)) or self._lines[first - 1].is_underlined:
                return first, cells
        return max(0, at - _TITLE_LINES), []

    def _result_row(self, table: ResultTable, at: int) -> int:
        cells, used = self._split(at, table.separator)
        if not any(map(result_in, cells)) and any(map(NAME_HEADING.fullmatch, cells)):
            self._table = None  # the next table's header
            return 0
        if sum(map(bool, cells)) < 2:
            return 0
        if self._is_cut(at, table.separator, len(cells) < len(table.header)):
            table.cut_short = True
            cells = cells[:-1]
        table.rows.append((self._lines[at].number, cells))
        return used

    def _is_cut(self, at: int, separator: str, is_short: bool) -> bool:
        """Say whether the file ends in the middle of this row."""
        if at < len(self._lines) - 1 or not at:
            return False
        text, above = self._lines[at].text, self._lines[at - 1].text
        if separator == BAR:
            return text.startswith(BAR) and above.endswith(BAR) and not text.endswith(BAR)
        return self._is_unfinished and is_short and separator in text and " " not in text

    def _text(self, at: int) -> None:
        self._text_lines += 1
        self._title = self._title_above(at + 1)
        if not self.count_tables and self._title:
            self.opening.append(self._title)

    def _title_above(self, at: int) -> str | None:
        title = self._lines[at - 1].text.strip('#*-:=|,;" \t') if at > 0 else ""
        return title if 0 < len(title) <= _TITLE_LENGTH and not title.endswith(".") else None

    def _split(self, at: int, separator: str) -> tuple[list[str], int]:
        return split(self._lines, at, separator) if at < len(self._lines) else ([], 1)

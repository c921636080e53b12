"""A table of results: a row for each test, and a status for each machine."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from bot.core.reports.merge import with_cut_noted
from bot.core.reports.model import Report, Result, Shard, Status
from bot.core.reports.read.tables.cells import count_in, status_in
from bot.core.reports.read.tables.header import MACHINE
from bot.core.reports.read.tables.sums import SUM_NAME

TEST_NAME = re.compile(r"(?>[\w/@:.$-]{1,500}?[._:/][A-Za-z_])[^\s(\[]*+(?: ?[(\[].*)?")
NAME_HEADING = re.compile(r"(?:test[ _]?)?(?:name|case|id)|tests?|node ?id", re.IGNORECASE)

_SCOPE_HEADING = re.compile(r"(?:test[ _]?)?(?:file|class|suite|module)(?:[ _]?name)?", re.I)
_MESSAGE_HEADING = re.compile("message|reason|detail|note|error|comment|trace|output", re.I)
_SHARD = re.compile(r" ?\(shard (\d{1,4})(?:(?: of |/)(\d{1,4}))?[^()]{0,30}\)$", re.IGNORECASE)
_DURATION = re.compile(r"[\d.,: ]{1,20}(?:ms|s|m|sec)?")
_GROUP = re.compile(r"^[^\[(:]{1,500}(?=::)|^[^\[( ]{1,500}(?=\.\w)")


def result_in(cell: str) -> Status | None:
    """Read `Failed`, `❌` or `Failed (timeout)`, but not a sentence or a name with such a word."""
    status, rest = status_in(cell)
    return status if not rest or (rest[0], rest[-1]) == ("(", ")") else None


def _without_shard(name: str) -> tuple[str, Shard | None]:
    """Split `Conv.test_x (shard 3)`. A number alone is no test's name."""
    if not (found := _SHARD.search(name)):
        return "" if name.isdigit() else name, None
    return name[: found.start()], Shard("", int(found[1]), int(found[2]) if found[2] else None)


@dataclass(slots=True)
class ResultTable:
    separator: str
    header: Sequence[str]
    """Empty where there is none, as in Bazel's result viewer."""
    title: str | None
    rows: list[tuple[int, Sequence[str]]] = field(default_factory=list)
    cut_short: bool = False

    def reports(self, source: str) -> Iterator[Report]:
        """Yield one for each machine. A test whose status isn't understood gets a note."""
        if not (columns := self._status_columns()) or (name := self._name_column(columns)) is None:
            return
        machine, scope = self._column(MACHINE), self._column(_SCOPE_HEADING)
        tests: defaultdict[str | None, list[Result]] = defaultdict(list)
        shards: dict[int, Shard] = {}
        notes = []
        for line, row in self.rows:
            cells = dict(enumerate(row))
            id, shard = _without_shard(cells.get(name, ""))
            shards |= {shard.number: shard} if shard else {}
            file = cells.get(scope) or next(iter(_GROUP.findall(id)), None)
            for column in columns if id else ():
                if status := result_in(word := cells.get(column, "")):
                    said = None if status == Status.PASSED else self._message(row, name, *columns)
                    number, flaky = shard.number if shard else None, "flaky" in word.lower()
                    label = self._label(column, columns) or cells.get(machine)
                    tests[label].append(Result(id, status, said, file, number, flaky))
                elif self._is_unread(id, word, columns):
                    notes.append(f"line {line:,} ({id}): {word!r} is no status, so it is left out")
        for label, results in tests.items():
            numbered = tuple(shards[number] for number in sorted(shards))
            report = Report(source, tuple(results), {}, label, numbered, self.cut_short, (*notes,))
            yield replace(with_cut_noted(report), cut_short=self.cut_short or bool(notes))

    def _message(self, row: Sequence[str], *taken: int) -> str | None:
        """Join the cells under a heading such as `message`, or with no header, all the others."""
        others = {n: cell for n, cell in enumerate(row) if cell and n not in taken}
        if self.header:
            headed = (n for n, cell in enumerate(self.header) if _MESSAGE_HEADING.search(cell))
            return " ".join(others[n] for n in headed if n in others) or None
        return " ".join(cell for cell in others.values() if not _DURATION.fullmatch(cell)) or None

    def _is_unread(self, id: str, word: str, columns: Sequence[int]) -> bool:
        """Whether a test's row has a result that wasn't understood.

        Under one of several machines, an empty cell or a dash only means that it didn't run.
        """
        is_test = (self.header or TEST_NAME.fullmatch(id)) and not SUM_NAME.fullmatch(id)
        return bool(is_test) and not (len(columns) > 1 and count_in(word) == 0)

    def _status_columns(self) -> list[int]:
        """Return the columns that hold mostly statuses."""
        found = Counter(n for _, row in self.rows for n, cell in enumerate(row) if result_in(cell))
        most = max(found.values(), default=0)
        filled = Counter(n for _, row in self.rows for n, cell in enumerate(row) if cell)
        if self.header:  # a machine that ran few of the tests still has its column
            named = (n for n, cell in enumerate(self.header) if not _MESSAGE_HEADING.search(cell))
            return [n for n in named if found[n] and 2 * found[n] >= min(filled[n], 2 * most)]
        return sorted(n for n in found if found[n] == most or 2 * found[n] > most + 1)

    def _name_column(self, statuses: Sequence[int]) -> int | None:
        if (headed := self._column(NAME_HEADING)) >= 0:
            return headed
        cells = ((n, c) for _, row in self.rows for n, c in enumerate(row) if n not in statuses)
        found = Counter(n for n, cell in cells if TEST_NAME.fullmatch(cell))
        return max(sorted(found), key=found.__getitem__, default=None)

    def _column(self, heading: re.Pattern[str]) -> int:
        """Return the column with such a heading, or -1."""
        return next((n for n, cell in enumerate(self.header) if heading.fullmatch(cell)), -1)

    def _label(self, column: int, columns: Sequence[int]) -> str | None:
        if len(columns) < 2:
            return None
        return self.header[column] if self.header else f"column {column + 1}"

"""A branch's newest commits by its jobs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from bot.core.history.model import Attempt
from bot.core.history.sightings import order_on_branch
from bot.core.runs.verdicts import Cause

MAX_ROWS = 40
_MIN_ROWS = 12


class CellState(StrEnum):
    FAILED = "failed"
    INFRASTRUCTURE = "infrastructure"
    FLAKY = "flaky"
    CANCELLED = "cancelled"
    PASSED = "passed"
    NOT_RUN = "not run"


@dataclass(frozen=True, slots=True)
class Cell:
    state: CellState
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Column:
    commit: str | None
    started: float


@dataclass(frozen=True, slots=True)
class JobRow:
    workflow: str | None
    """Its file, or else its name."""
    job: str
    cells: tuple[Cell, ...]


@dataclass(frozen=True, slots=True)
class Grid:
    columns: tuple[Column, ...]
    """Newest first."""
    rows: tuple[JobRow, ...]
    """The most troubled first."""
    more_rows: int


def grid_of(attempts: Sequence[Attempt]) -> Grid:
    """Lay out commits by job. A gate is left out, since it only repeats the other jobs."""
    columns: dict[object, Column] = {}
    cells: dict[tuple[str | None, str], dict[object, list[Attempt]]] = defaultdict(dict)
    for each in sorted(attempts, key=order_on_branch):
        code = each.commit or each.run or each.started
        if code not in columns:
            columns[code] = Column(each.commit, each.started)
        cells[each.job_key].setdefault(code, []).append(each)
    gates = {each.job_key for each in attempts if each.cause is Cause.GATE}
    rows = [
        JobRow(*key, tuple(_cell(own.get(code, ())) for code in reversed(columns)))
        for key, own in cells.items()
        if key not in gates
    ]
    rows.sort(key=_order)
    shown = min(MAX_ROWS, max(_MIN_ROWS, sum(_order(row)[1] < 0 for row in rows)))
    return Grid(tuple(reversed(columns.values())), tuple(rows[:shown]), max(0, len(rows) - shown))


def _cell(attempts: Sequence[Attempt]) -> Cell:
    if not attempts:
        return Cell(CellState.NOT_RUN)
    if not (results := [each for each in attempts if each.is_result]):
        is_lost = attempts[-1].cause is Cause.INFRASTRUCTURE
        return Cell(CellState.INFRASTRUCTURE if is_lost else CellState.CANCELLED, attempts[-1].url)
    if results[-1].conclusion == "failure":
        return Cell(CellState.FAILED, results[-1].url)
    flake = next((each for each in results if each.conclusion == "failure" or each.retried), None)
    return Cell(CellState.FLAKY, flake.url) if flake else Cell(CellState.PASSED)


def _order(row: JobRow) -> tuple[bool, int, str, str]:
    states = [cell.state for cell in row.cells]
    results = [
        state for state in states if state in (CellState.FAILED, CellState.FLAKY, CellState.PASSED)
    ]
    troubles = sum(
        state in (CellState.FAILED, CellState.FLAKY, CellState.INFRASTRUCTURE) for state in states
    )
    return results[:1] != [CellState.FAILED], -troubles, row.workflow or "", row.job

"""One test's failures, and for each machine a plot of its error against the tolerance."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bot.core.accuracy.model import Mismatch
from bot.core.history.model import Attempt, Fault

WIDTH, HEIGHT = 420, 190
LEFT, RIGHT, TOP, BOTTOM = 46, 406, 10, 164
MAX_FAILURES = 300
_MACHINES = 12


@dataclass(frozen=True, slots=True)
class PastFailure:
    attempt: Attempt
    fault: Fault | None
    """None where it passed on a retry in the same job."""


@dataclass(frozen=True, slots=True)
class Dot:
    x: float
    y: float
    tolerance_y: float | None
    failure: PastFailure


@dataclass(frozen=True, slots=True)
class Plot:
    machine: str
    dots: Sequence[Dot]


@dataclass(frozen=True, slots=True)
class TestView:
    test: str
    failures: Sequence[PastFailure]
    """Newest first."""
    plots: Sequence[Plot]
    """They share their axes, so that machines can be compared."""
    ticks: Sequence[tuple[float, str]]
    span: tuple[float, float]


def view_of(test: str, attempts: Sequence[Attempt]) -> TestView:
    """Collect a test's failures for its plot.

    A fork writes its own figures and messages, so its runs are left out.
    """
    failures = [
        PastFailure(each, next((fault for fault in each.faults if fault.test == test), None))
        for each in sorted(attempts, key=lambda each: -each.time)
        if not each.fork
    ]
    sizes = (
        (each, _figures(each.fault.size)) for each in failures if each.fault and each.fault.size
    )
    measured = [(each, *figures) for each, figures in sizes if figures]
    if not measured:
        return TestView(test, failures, (), (), (0, 0))
    values = [math.log10(value) for _, *pair in measured for value in pair if value]
    low, high = math.floor(min(values) - 0.05), math.ceil(max(values) + 0.05)
    start, end = measured[-1][0].attempt.time, measured[0][0].attempt.time

    def y_of(exponent: float) -> float:
        return round(BOTTOM - (exponent - low) / (high - low) * (BOTTOM - TOP), 1)

    machines: dict[str, list[Dot]] = defaultdict(list)
    for each, error, allowed in reversed(measured):
        along = (each.attempt.time - start) / (end - start) if end > start else 0.5
        x = round(LEFT + 8 + along * (RIGHT - LEFT - 16), 1)
        limit = y_of(math.log10(allowed)) if allowed else None
        machines[each.attempt.job].append(Dot(x, y_of(math.log10(error)), limit, each))
    plots = [Plot(*pair) for pair in sorted(machines.items(), key=lambda pair: -len(pair[1]))]
    ticks = [(y_of(n), f"1e{n}") for n in range(low, high + 1, math.ceil((high - low) / 5))]
    return TestView(test, failures, plots[:_MACHINES], ticks, (start, end))


def _figures(size: Mismatch) -> tuple[float, float | None] | None:
    """Return the error, and the most that the tolerances together would have allowed."""
    error, allowed = size.error, size.tolerance
    if not error:
        error, allowed = size.relative_error, size.relative_tolerance
    if not (error and 0 < error < math.inf):
        return None
    allowed = error / size.factor if size.factor else allowed
    return error, allowed if allowed and 0 < allowed < math.inf else None

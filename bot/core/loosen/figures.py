"""From a failure's message to the tolerances that would be sure to pass it."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal
from enum import Enum, auto

from bot.core.accuracy.identity import identify
from bot.core.accuracy.judge import mismatch
from bot.core.accuracy.model import NEXT_FAILURE, Mismatch
from bot.core.accuracy.numbers import NUMBER
from bot.core.accuracy.words import describe
from bot.core.base.errors import RefusedError
from bot.core.logs.model import FailingTest

MAX_FACTOR = 10
_MAX_SHORTFALL = 0.25
_MARGIN = 1.01  # printed figures are rounded
_WHOLE = ("decimal", "places")
_N = f"({NUMBER})"
_APPROX_ROW = re.compile(rf"\| {_N} *\| {_N} ± {_N}|Obtained: {_N}\s+Expected: {_N} ± {_N}")
_APPROX_LINE = re.compile(rf"assert (?:\S+\()?{_N}\)? == {_N} ± {_N}")
_APPROX_RELATIVE = re.compile(rf"Max relative difference: {_N}")
_ALMOST = re.compile(rf"within {_N} (delta|places) \((?:\S+\()?{_N}\)? difference")
_BOUND = re.compile(rf"assert (?:[\w.]+\()?{_N}(?:[,)][^<>\n]*?)? ([<>])=? {_N}$", re.MULTILINE)
_UNITTEST_BOUND = re.compile(rf"{_N}(?:[,)][^\n]*?)? not (less|greater) than (?:or equal to )?{_N}")
_VIOLATION = re.compile(r"\(ACTUAL\), (\S+) \(DESIRED\)")
_DESIRED = re.compile(r"^ *(?:DESIRED|y): (.*)", re.MULTILINE | re.DOTALL)
_DECIBELS = re.compile(r"(?i)s[qi]?n[ra]|\bdb\b")


class AssertionForm(Enum):
    NUMPY = auto()
    TORCH = auto()
    """It wants `atol` and `rtol` together."""
    APPROX = auto()
    ALMOST_EQUAL = auto()
    DECIMALS = auto()
    BOUND = auto()


@dataclass(frozen=True, slots=True)
class Widening:
    """One tolerance, as it was and as it must be."""

    keyword: str
    old: float
    new: float
    growth: float = 0
    """Before rounding."""

    @property
    def widest(self) -> Callable[[Iterable[float]], float]:
        return min if self.keyword in (*_WHOLE, "at least") else max


@dataclass(frozen=True, slots=True)
class Miss:
    form: AssertionForm
    options: tuple[Widening, ...]
    """Each is enough by itself. The least growth is first, since the other may end the check."""
    printed: dict[str, float]
    size: Mismatch
    dtype: str | None = None
    """Of the arrays, where the message shows them."""
    is_of_item: bool = False
    """torch compared two lists or dicts, and stopped at the first item that differs."""

    def has_printed(self, value: float | None, widening: Widening) -> bool:
        """Whether the log's tolerance is this value.

        `pytest.approx` prints two digits of its tolerance, and NumPy six.
        """
        slack = 0.06 if self.form is AssertionForm.APPROX else 1e-5
        return value is not None and math.isclose(value, widening.old, rel_tol=slack)


def is_near(size: Mismatch | None) -> bool:
    """Whether a mismatch is worth offering to loosen for."""
    return bool(size and size.factor and size.factor <= MAX_FACTOR and not size.nonfinite)


def message_of(failure: FailingTest) -> str:
    """Put the failed statement above the message if only its names show that it is a mismatch."""
    message = failure.message or ""
    if mismatch(message) or not failure.frames:
        return message
    marked = (f"E   {line}" for line in message.split("\n"))
    return "\n".join([f">   {' '.join(failure.frames[-1].source)}", *marked])


def read_miss(message: str, statement: str) -> Miss:
    """Read the error and the tolerance from a message.

    `statement` is the source that failed, whose names may say what a score measures.
    """
    error = identify(message)
    text, size = error.text, error.mismatch or Mismatch()
    if NEXT_FAILURE in message:
        raise RefusedError("it failed several times over, so no one comparison is to blame")
    if size.nonfinite:
        raise RefusedError(f"there is {size.nonfinite} in the result, which no tolerance mends")
    if not error.mismatch:
        raise RefusedError("firstfail doesn't recognise its message as a numerical mismatch")
    if (size.factor or 0) > MAX_FACTOR and not _find_bound(text):
        raise _too_far(describe(size))
    for read in (_approx, _almost_equal, _decimals, _pair):
        if miss := read(text, size):
            return miss
    if widening := _bound(text, statement):
        return Miss(AssertionForm.BOUND, (widening,), {}, size)
    raise RefusedError("firstfail can't find both the error and the tolerance in its message")


def round_up(value: float) -> float:
    """Return the least of 1, 2 or 5 times a power of ten that is safely above the value."""
    exponent = math.floor(math.log10(value * _MARGIN))
    steps = (float(f"{digit}e{exponent}") for digit in (1, 2, 5, 10))
    return next(step for step in steps if step >= value * _MARGIN)


def spelt(value: float, keyword: str = "", like: str = "") -> str:
    """Write a number as the one that it replaces was: `5e-3`, or `0.005`."""
    plain = format(Decimal(repr(value)).normalize(), "f")
    if keyword in _WHOLE or value == 0 or value >= 0.1 or re.fullmatch(r"[\d.]*[1-9][\d.]*", like):
        return f"{plain}.0" if "." in like and "." not in plain else plain
    return re.sub(r"e-0", "e-", format(Decimal(repr(value)).normalize(), "e"))


def _widening(keyword: str, old: float, error: float) -> Widening:
    return Widening(keyword, old, round_up(error), error / old if old else math.inf)


def _too_far(how: str) -> RefusedError:
    return RefusedError(
        f"the error is {how}. Over {MAX_FACTOR}× is more likely a bug than rounding"
    )


def _grows_too_much(keyword: str) -> RefusedError:
    return RefusedError(f"`{keyword}` would have to grow over {MAX_FACTOR}× to be sure to pass")


def _pair(text: str, size: Mismatch) -> Miss | None:
    atol, rtol = size.tolerance, size.relative_tolerance
    if atol is None or rtol is None or not size.error:
        return None
    is_torch = "allowed)" in text
    options = [_widening("atol", atol, size.error)]
    expects_zero = False if is_torch else _expects_zero(text, size)
    if size.relative_error and not expects_zero:
        options.append(_widening("rtol", rtol, size.relative_error))
    if expects_zero is False or options[0].growth > MAX_FACTOR:
        options.sort(key=lambda each: each.growth)
    # A factor counts both tolerances together, and so is at least half of the growth of either.
    options = [each for each in options if each.growth <= MAX_FACTOR * (2 if size.factor else 1)]
    if not options:
        raise _grows_too_much("atol")
    form, printed = (
        AssertionForm.TORCH if is_torch else AssertionForm.NUMPY,
        {"atol": atol, "rtol": rtol},
    )
    dtype = None if is_torch else _dtype(text)
    return Miss(form, tuple(options), printed, size, dtype, "failure occurred for item" in text)


def _expects_zero(text: str, size: Mismatch) -> bool | None:
    """NumPy's relative error leaves out the elements that expect 0, which no `rtol` can pass.

    None if it shows no such element, but doesn't show them all.
    """
    values = _VIOLATION.findall(text)
    is_whole = len(values) == size.mismatched
    if not is_whole and (shown := _DESIRED.search(text)):
        values += re.split("dtype|shape", shown[1])[0].split(",")
        is_whole = "..." not in shown[1]
    parts = (re.findall(NUMBER, value) for value in values)  # a complex number has two
    return any(own and not any(map(float, own)) for own in parts) or (False if is_whole else None)


def _dtype(text: str) -> str | None:
    """NumPy names no dtype that is its default, nor any where it cuts the array short."""
    shown = text.partition("ACTUAL: ")[2] or text.partition("x: ")[2]
    if named := re.search(r"dtype=(\w+)", shown):
        return named[1]
    is_whole = shown.rstrip().endswith(")") and "...\n" not in shown
    return ("complex128" if re.search(r"[\d.]j", shown) else "float64") if is_whole else None


def _approx(text: str, size: Mismatch) -> Miss | None:
    """Which of `rel` and `abs` applied shows only in the source, so both are offered."""
    found = _APPROX_ROW.findall(text) or _APPROX_LINE.findall(text)
    if not (rows := [[float(figure) for figure in row if figure] for row in found]):
        return None
    errors = [abs(got - want) for got, want, _ in rows]
    options = [_widening("abs", min(row[2] for row in rows), max([*errors, size.error or 0]))]
    relative = [
        e / abs(row[1]) if row[1] else math.inf for e, row in zip(errors, rows, strict=True)
    ]
    if len(rows) < (size.mismatched or 1):
        # This figure is divided by the obtained value. An element that expects 0 makes it 1.
        worst = float(stated[1]) if (stated := _APPROX_RELATIVE.search(text)) else 1
        relative.append(worst / (1 - worst) if worst < 1 else math.inf)
    if math.isfinite(max(relative)):
        old = min(allowed / abs(want) for _, want, allowed in rows)
        options.insert(0, _widening("rel", old, max(relative)))
    near = tuple(each for each in options if each.growth <= MAX_FACTOR)
    if not near:
        raise _grows_too_much(min(options, key=lambda each: each.growth).keyword)
    return Miss(AssertionForm.APPROX, near, {}, size)


def _almost_equal(text: str, size: Mismatch) -> Miss | None:
    if not (found := _ALMOST.search(text)):
        return None
    stated, error = float(found[1]), float(found[3])
    allowed = stated if found[2] == "delta" else 0.5 * 10**-stated
    if error > MAX_FACTOR * allowed:
        raise _too_far(describe(size))
    options = [_widening("delta", allowed, error)]
    if found[2] == "places":
        options.append(Widening("places", stated, math.floor(-math.log10(2 * error * _MARGIN))))
    return Miss(AssertionForm.ALMOST_EQUAL, tuple(options), {found[2]: stated}, size)


def _decimals(text: str, size: Mismatch) -> Miss | None:
    if not ((found := re.search(r"almost equal to (\d+) decimals", text)) and size.error):
        return None
    fewer = math.floor(-math.log10(size.error * _MARGIN / 1.5))
    return Miss(AssertionForm.DECIMALS, (Widening("decimal", int(found[1]), fewer),), {}, size)


def _find_bound(text: str) -> re.Match[str] | None:
    return _BOUND.search(text) or _UNITTEST_BOUND.search(text)


def _bound(text: str, statement: str) -> Widening | None:
    """An error under a limit is like a tolerance. A score over one has a scale of its own.

    A similarity's error is what it lacks to 1, and 20 decibels are 10 times the noise. Any other
    score has no error that we know of, so it may only fall a set share short of its limit.
    """
    if not (found := _find_bound(text)):
        return None
    score, limit = float(found[1]), float(found[3])
    if not (math.isfinite(score) and score > 0 and limit > 0):
        return None
    last_digit = int(Decimal(found[1]).as_tuple().exponent)
    rounding = 10.0**last_digit / 2 if "tensor(" in found[0] and last_digit else 0  # to 4 places
    least, is_short = score - rounding, score < limit * (1 - _MAX_SHORTFALL)
    if found[2] in ("<", "less"):
        widening, is_short = _widening("at most", limit, score + rounding), False
    elif limit < 1:
        lower = _floor(least, max(2, 1 + int(-math.log10(1 - least))))
        widening = Widening("at least", limit, lower, (1 - score) / (1 - limit))
    elif _DECIBELS.search(f"{statement} {text}"):
        growth = 10 ** min((limit - score) / 20, MAX_FACTOR)
        widening, is_short = Widening("at least", limit, _floor(least, 2), growth), False
    else:
        widening = Widening("at least", limit, _floor(least, 2), limit / score)
    if is_short or widening.growth > MAX_FACTOR:
        raise RefusedError(
            f"{score:.4g} against a limit of {limit:.4g} is more likely a bug than rounding"
        )
    return widening


def _floor(value: float, digits: int) -> float:
    """Round down to so many significant digits, to a figure that is safely below the value."""
    exact = Decimal(value * (1 - 10 ** -(digits + 2)))
    return float(exact.quantize(Decimal(1).scaleb(exact.adjusted() - digits + 1), ROUND_FLOOR))

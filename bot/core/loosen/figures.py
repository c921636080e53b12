"""From a failure's message to the tolerances that would be sure to pass it."""

import math
import re
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal
from enum import Enum, auto

from bot.core.accuracy.identity import identify
from bot.core.accuracy.model import NEXT_FAILURE, Mismatch
from bot.core.accuracy.numbers import NUMBER
from bot.core.accuracy.words import describe
from bot.core.base.errors import RefusedError

MAX_FACTOR = 10
_MARGIN = 1.01  # printed figures are rounded
_N = f"({NUMBER})"
_APPROX_ROW = re.compile(rf"\| {_N} *\| {_N} ± {_N}|Obtained: {_N}\s+Expected: {_N} ± {_N}")
_APPROX_LINE = re.compile(rf"assert (?:\S+\()?{_N}\)? == {_N} ± {_N}")
_ALMOST = re.compile(rf"within {_N} (delta|places) \((?:\S+\()?{_N}\)? difference")
_BOUND = re.compile(rf"assert (?:[\w.]+\()?{_N}(?:[,)][^<>\n]*?)? ([<>])=? {_N}$", re.MULTILINE)
_UNITTEST_BOUND = re.compile(rf"{_N}(?:[,)][^\n]*?)? not (less|greater) than (?:or equal to )?{_N}")
_VIOLATION = re.compile(r"\(ACTUAL\), (\S+) \(DESIRED\)")
_DESIRED = re.compile(r"^ *(?:DESIRED|y): (.*)", re.MULTILINE | re.DOTALL)
_DECIBELS = re.compile(r"(?i)s[qi]?n[ra]|\bdb\b")


class Form(Enum):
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


@dataclass(frozen=True, slots=True)
class Miss:
    form: Form
    options: tuple[Widening, ...]
    """Each is enough by itself. The least growth is first, since the other may end the check."""
    printed: dict[str, float]
    size: Mismatch
    dtype: str | None = None
    """Of the arrays, where the message shows them."""


def is_near(size: Mismatch | None) -> bool:
    """Whether a mismatch is worth offering to loosen for."""
    return bool(size and size.factor and size.factor <= MAX_FACTOR and not size.nonfinite)


def read_miss(message: str | None) -> Miss:
    error = identify(message)
    text, size = error.text, error.mismatch or Mismatch()
    if NEXT_FAILURE in (message or ""):
        raise RefusedError("it failed several times over, so no one comparison is to blame")
    if size.nonfinite:
        raise RefusedError(f"there is {size.nonfinite} in the result, which no tolerance mends")
    if not error.mismatch:
        raise RefusedError("its failure is not a numerical mismatch")
    if (size.factor or 0) > MAX_FACTOR and not _BOUND.search(text):
        raise _too_far(describe(size))
    for read in (_approx, _almost_equal, _decimals, _pair, _bound):
        if miss := read(text, size):
            return miss
    raise RefusedError("its message doesn't give both the error and the tolerance")


def round_up(value: float) -> float:
    """Return the least of 1, 2 or 5 times a power of ten that is safely above the value."""
    exponent = math.floor(math.log10(value * _MARGIN))
    steps = (float(f"{digit}e{exponent}") for digit in (1, 2, 5, 10))
    return next(step for step in steps if step >= value * _MARGIN)


def _widening(keyword: str, old: float, error: float) -> Widening:
    return Widening(keyword, old, round_up(error), error / old if old else math.inf)


def _too_far(how: str) -> RefusedError:
    return RefusedError(
        f"the error is {how}. Over {MAX_FACTOR}× is more likely a bug than rounding"
    )


def _pair(text: str, size: Mismatch) -> Miss | None:
    atol, rtol = size.tolerance, size.relative_tolerance
    if atol is None or rtol is None or not size.error:
        return None
    is_torch = "allowed)" in text
    options = [_widening("atol", atol, size.error)]
    if size.relative_error and (is_torch or not _may_expect_zero(text, size)):
        options.append(_widening("rtol", rtol, size.relative_error))
    options.sort(key=lambda each: each.growth)
    # A factor counts both tolerances together, and so is at least half of the growth of either.
    options = [each for each in options if each.growth <= MAX_FACTOR * (2 if size.factor else 1)]
    if not options:
        raise _too_far("far over what is allowed where 0 is expected")
    form, printed = Form.TORCH if is_torch else Form.NUMPY, {"atol": atol, "rtol": rtol}
    return Miss(form, tuple(options), printed, size, None if is_torch else _dtype(text))


def _may_expect_zero(text: str, size: Mismatch) -> bool:
    """NumPy's relative error leaves out the elements that expect 0, which no `rtol` can pass."""
    values = _VIOLATION.findall(text)
    if len(values) != size.mismatched and (shown := _DESIRED.search(text)):
        values += re.split("dtype|shape", shown[1])[0].split(",")
    parts = (re.findall(NUMBER, value) for value in values)  # a complex number has two
    return any(own and not any(map(float, own)) for own in parts)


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
    factor = max(e / row[2] if row[2] else math.inf for e, row in zip(errors, rows, strict=True))
    if factor > MAX_FACTOR:
        raise _too_far(f"{factor:,.0f}× the tolerance")
    _, want, allowed = rows[0]
    options = [_widening("abs", allowed, max([*errors, size.error or 0]))]
    if len(rows) == (size.mismatched or 1) and all(row[1] for row in rows):
        relative = max(e / abs(row[1]) for e, row in zip(errors, rows, strict=True))
        options.insert(0, _widening("rel", allowed / abs(want), relative))
    return Miss(Form.APPROX, tuple(options), {}, size)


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
    return Miss(Form.ALMOST_EQUAL, tuple(options), {found[2]: stated}, size)


def _decimals(text: str, size: Mismatch) -> Miss | None:
    if not ((found := re.search(r"almost equal to (\d+) decimals", text)) and size.error):
        return None
    fewer = math.floor(-math.log10(size.error * _MARGIN / 1.5))
    return Miss(Form.DECIMALS, (Widening("decimal", int(found[1]), fewer),), {}, size)


def _bound(text: str, size: Mismatch) -> Miss | None:
    """An error under a limit is like a tolerance. A score over one has a scale of its own."""
    if not (found := _BOUND.search(text) or _UNITTEST_BOUND.search(text)):
        return None
    score, limit = float(found[1]), float(found[3])
    if not (math.isfinite(score) and score > 0 and limit > 0):
        return None
    if found[2] in ("<", "less"):
        widening = _widening("at most", limit, score)
    elif limit < 1:  # a similarity, whose error is what it lacks to 1
        lower = _floor(score, max(2, 1 + int(-math.log10(1 - score))))
        widening = Widening("at least", limit, lower, (1 - score) / (1 - limit))
    else:
        growth = 10 ** ((limit - score) / 20) if _DECIBELS.search(text) else (limit / score) ** 4
        widening = Widening("at least", limit, _floor(score, 2), growth)
    if widening.growth > MAX_FACTOR:
        raise _too_far(f"{score:.4g} against a limit of {limit:.4g}")
    return Miss(Form.BOUND, (widening,), {}, size)


def _floor(value: float, digits: int) -> float:
    """Round down to so many significant digits, to a figure that is safely below the value."""
    exact = Decimal(value * (1 - 10 ** -(digits + 2)))
    return float(exact.quantize(Decimal(1).scaleb(exact.adjusted() - digits + 1), ROUND_FLOOR))

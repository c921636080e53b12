"""Read the reports of functions that compare arrays: PyTorch's, NumPy's, pandas's and others.

JAX, TensorFlow, CuPy, SciPy and Keras all end in `numpy.testing`.
"""

import re
from dataclasses import replace

from bot.core.accuracy.figures import combined, off_by
from bot.core.accuracy.model import Mismatch
from bot.core.accuracy.numbers import NUMBER, figure, has_float, nonfinite
from bot.core.accuracy.printed import PrintedError

_WITH_TOLERANCE = re.compile(
    r"(?:Tensor-likes|Scalars|[Tt]ensors) (?:are )?not close"
    r"|[Nn]ot equal to tolerance|exceeds tolerance rtol|Values not approximately equal"
    r"|(?:Arrays|Items) are not (?:almost equal|equal to \d)"
    r"|are not equal to \d+ ULP|not close (?:where|lhs|dif) ="
    r"|exceeded the margin of error|the allowed difference with rtol"
    r"|Greatest (?:absolute|relative) difference: .*allowed\)|Jacobian .{0,40}mismatch"
    r"|Mismatch count \d+ .*abs bound|Accuracy failed(?! to)|\bfail_accuracy\b"
    r"|objects are not close\nDiffering (?:values|data variables)"
    r"|values not within tolerance|Bad results \(\d+ out of"
    r"|Backward is not reentrant|Numerical gradient for function expected|\bAccuracyError:"
)
_EXACT = re.compile(
    r"(?:Tensor-likes|Scalars|Arrays|Items) are not (?:'?equal|less-ordered|strictly ordered)"
    r"|Mismatched elements: \d|not equal (?:where|lhs) =|values are different \("
    r"|Values not exactly equal"
    r"|Mismatch at index|Condition x [=<>]=? y did not hold|value mismatch(?:\)| for column)"
    r"|objects are not (?:equal|identical)\nDiffering (?:values|data variables)"
)
# The lines that show what was compared. Shares and relative errors are floats even for integers.
_SHOWN = re.compile(
    r"^(?:Mismatch at index .*?|First \d+ elements of [xy]:\n)[=\[](.*)|"
    r"^(?:x|y|ACTUAL|DESIRED|\[left\]|\[right\]|not equal [lr]hs|\[[\d, ]+\]) ?[:=](.*)|"
    r"exactly equal: (.*)|^[LR]\s(.*)|^Series: .*\n\[\n(.*)",
    re.M,
)
_NOT_NUMBERS = re.compile(
    r"dtype='?(?:[<>|]?[US]\d|bool|datetime|timedelta)|\[b?['\"]|^ *b?['\"]|\bNone\b"
    r"|\d{4}-\d\d-\d\d",
    re.MULTILINE,
)
_WHOLE_SCALARS = re.compile(r"^Expected -?\d+ but got -?\d+\.$", re.MULTILINE)
_ERROR = (
    r"(?:absolute diff(?:erence)?(?: among violations)?:|greatest difference was"
    r"|gives a difference of|Max \|adiff\|:) #"
)
_RELATIVE_ERROR = r"relative diff(?:erence)?(?: among violations)?: #"
_COUNTS = re.compile(
    r"(?:Mismatched elements: |found (?=\d+ element)|Mismatch count |Bad results \()(\d{1,18})"
    r"(?: / | out of | element\(s\) \(out of | \(.{1,12}\) in shape \S+ \()(\d{1,18})"
)
_SHARE = r"(?:mismatch:? |values are different \(|other locations \()# ?%"
_SCALAR = rf"(?:np\.\w+\()?({NUMBER})\)?"  # NumPy 2 prints `np.float64(0.5)`
_PAIR = re.compile(
    rf"({NUMBER}) \(ACTUAL\), ({NUMBER}) \(DESIRED\)|ACTUAL: {_SCALAR}\nDESIRED: {_SCALAR}$",
    re.MULTILINE,
)


def is_library_report(error: PrintedError) -> bool:
    return bool(_WITH_TOLERANCE.search(error.text) or _EXACT.search(error.text))


def judge_library_report(error: PrintedError) -> Mismatch | None:
    text = error.text
    if "comparison failed. Mismatched" in text:
        return _approx_table(text)
    shown = "\n".join(map("".join, _SHOWN.findall(text)))
    if _NOT_NUMBERS.search(shown) or _WHOLE_SCALARS.search(text):
        return None
    are_floats = _compares_floats(text, shown)
    if not (are_floats or _WITH_TOLERANCE.search(text)):
        return None
    found = _with_elements(_errors(text), text)
    # Pixels and quantised values get a tolerance that lets them be off. Counts get the default.
    lets_integers_differ = (found.tolerance or 0) >= 1 or (found.relative_tolerance or 0) >= 0.01
    return found if are_floats or lets_integers_differ or not (shown and found.error) else None


def _with_elements(found: Mismatch, text: str) -> Mismatch:
    """Add how many elements are off, and whether a NaN or an infinity is among them."""
    if counts := _COUNTS.search(text):
        off, total = int(counts[1]), int(counts[2])
        if 0 < off <= total:
            found = replace(found, mismatched=off, elements=total, share=off / total)
    elif (percent := figure(_SHARE, text)) and 0 < percent <= 100:
        found = replace(found, share=percent / 100)
    if place := re.search(r"(nan|inf) (?:location|value) mismatch|including [1-9]\d* (nan)", text):
        return replace(found, nonfinite="infinity" if place[1] == "inf" else "NaN", factor=None)
    return found


def _approx_table(text: str) -> Mismatch | None:
    """`pytest.approx` lists each element of a collection with the tolerance that it had."""
    rows = re.findall(rf"\| ({NUMBER}) *\| ({NUMBER}) ± ({NUMBER})", text)
    greatest = figure(r"Max absolute difference: #", text.replace("-inf", "0"))
    if not (rows or greatest):
        return None  # only strings or None differ
    each = [off_by(float(got) - float(want), float(allowed)) for got, want, allowed in rows]
    found = _with_elements(off_by(greatest), text)
    if odd := next((row.nonfinite for row in each if row.nonfinite), None):
        return replace(found, nonfinite=odd)
    if len(each) == found.mismatched:
        return replace(found, factor=max(row.factor or 0 for row in each) or None, nonfinite=None)
    return found


def _compares_floats(text: str, shown: str) -> bool:
    """Unequal integers are indices, tokens or counts: no rounding explains them."""
    error = re.search(_ERROR.replace("#", f"({NUMBER})"), text, re.IGNORECASE)
    if error:
        return has_float(error[1])
    return has_float(shown) or bool(re.search("(?:location|nan value) mismatch", text))


def _errors(text: str) -> Mismatch:
    if allowed := figure(r"(?:up to|equal to) # ULP", text):
        ulps = off_by(figure(r"\(max (?:difference )?is #", text), allowed)
        return Mismatch(factor=ulps.factor, nonfinite=ulps.nonfinite)
    pairs = [[float(side) for side in pair if side] for pair in _PAIR.findall(text)]
    error = figure(_ERROR, text)
    if odd := nonfinite(*(side for pair in pairs for side in pair)):
        return Mismatch(nonfinite=odd)
    if error is None and len(pairs) == 1 and "Mismatch" not in text:
        error = abs(pairs[0][0] - pairs[0][1])
    if decimals := re.search(r"almost equal to (\d{1,2}) decimals", text):
        return off_by(error, 1.5 * 10 ** -int(decimals[1]))
    if allowed := figure(r"the allowed difference with .* is only #", text):
        return off_by(error, allowed)
    places = re.findall(r"difference: \S+ at index (\([\d, ]*\)|\d+)", text)
    return combined(
        error,
        _tolerance(text, "absolute", "atol"),
        figure(_RELATIVE_ERROR, text),
        _tolerance(text, "relative", "rtol"),
        same_element="Scalars" in text
        or (
            "Mismatched elements: 1 /" in text
            and ("Greatest" in text or "among violations" in text)
        )
        or (len(places) == 2 and places[0] == places[1]),
    )


def _tolerance(text: str, kind: str, keyword: str) -> float | None:
    stated = figure(rf"{kind} difference: .*?\(up to # allowed", text)
    return figure(rf"\b{keyword} ?= ?#", text) if stated is None else stated

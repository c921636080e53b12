"""Find a failed comparison of two numbers, in the forms that test frameworks print."""

import operator
import re
from dataclasses import dataclass
from typing import Literal

from bot.core.accuracy.numbers import VALUE, has_float, number

Relation = Literal["near", "equal", "at most", "at least"]


@dataclass(frozen=True, slots=True)
class FailedComparison:
    kind: Relation
    got: float
    """The result, or its error where the framework prints only that."""
    want: float
    """The expected value, or the limit."""
    tolerance: float | None
    has_floats: bool
    """Whether the numbers were printed as floats."""


# `{name}` stands for a number, which may be wrapped as in `tensor(0.5)`.
_NEAR = (
    r"(?:{got} != {want}|j\)?) within (?:(?P<places>-?\d{1,2}) places|{tol} delta)"  # unittest
    r"(?: \({error} difference)?",
    r"{got} != {want} \+/- {tol}(?: \(difference: {error})?",  # TensorFlow
    r"{got} == {want} (?:±|\+-|\\xb1|\?) (?:{tol}|\?\?\?)",  # pytest.approx
    r"Obtained: {got}\nExpected: {want} ± {tol}",
    r"The difference between .* is {error}, (?:which exceeds [\s\S]* evaluates to {tol}|where)",
    r"is approximately {want}(?: \(absolute error <= {tol}\))?\n *Actual: {got}",  # gMock
    r"Expected: \(.*\) <= \(.*\)\nActual: {got} vs {want}",  # GoogleTest's FloatLE
    r"{got} is within (?:{tol}|\d+ ULPs) of {want}",  # Catch2
    r"{got} == Approx\( {want} \)",
    r"Expected difference: < {tol}\nReceived difference: +{error}",  # Jest
    r"Max difference between \S+ and \S+ allowed is {tol}, but difference was {error}",  # testify
    r"Evaluated: {got} ≈ {want}",  # Julia
    r"{got} (?:to be close to|was not) {want} (?:\+/-|plus or minus) {tol}",  # Chai, ScalaTest
    r"Expected: {want} \+/- {tol}\nBut was: +{got}",  # NUnit
    r"{got}\nto be close to:\n{want}\nby less than {tol} but",  # AssertJ
    r"absolute value of .*\{{error}\} exceeds {tol}$",  # Boost
)
_EQUAL = (
    r"(?:^|: |assert ){got} != {want}(?: :|$)",  # unittest
    r"First differing element \d+:\n{got}\n{want}$",
    r"(?:assert |with expansion:\n){got} == {want}$",  # pytest, Catch2
    r"^At index \d+ diff: {got} != {want}$",
    r"^\{.{1,80}: {got}\} != \{.{1,80}: {want}\}$",
    r"Expected equality of these values:\n(?:.*\nWhich is: )?{got}\n(?:.*\nWhich is: )?{want}$",
    r"(?i:expected):? ?[<\[]?{want}[>\]]?[, ]{0,4}\s(?:- |(?i:but) )?"  # JUnit, Jest, xUnit
    r"(?i:was|got|actual|received) {0,2}:? {0,9}[<\[]?{got}",
    r"left ?[:=] `?{got}`?,?\sright ?[:=] `?{want}",  # Rust
    r"^values: \w+(?:_EQ\( (?=.*,)|\( (?=.* == )){got}(?:,| ==) {want} \)",  # doctest
    r"(?:\bgot:?| =) {got}[,;]? (?:but )?(?:want|expected):? {want}$",  # Go
    r"(?:mismatch|differ|not (?:match|close|equal)).{0,60}?{got} (?:vs\.?|!=) {want}",  # by hand
)
_ORDER = (
    r"{got} not (?P<op>less|greater) than (?:or equal to )?{want}",  # unittest
    r"(?:assert |with expansion:\n|values: \w+\( ){got} (?P<op>[<>])=? {want}(?: \))?$",
    r"Expected: \(.*\) (?P<op>[<>])=? \(.*\), actual: {got} vs {want}",  # GoogleTest
    r"Expected: (?:is )?(?P<op>[<>])=? {want}\n(?:Received|Actual): +{got}",  # Jest, gMock
)
_KINDS: dict[Relation, tuple[str, ...]] = {"near": _NEAR, "at most": _ORDER, "equal": _EQUAL}
_FORMS = [  # compiled when first needed, since that takes longer than reading most logs
    (kind, re.sub(r"\{([a-z]+)\}", lambda m: f"(?P<{m[1]}>{VALUE})", form))
    for kind, forms in _KINDS.items()
    for form in forms
]
_ARITHMETIC = re.compile(rf"(?<!\w)\(({VALUE}) ([-+*/]) ({VALUE})\)")
_OPERATIONS = {"-": operator.sub, "+": operator.add, "*": operator.mul, "/": operator.truediv}


def find_comparison(text: str) -> FailedComparison | None:
    text = re.sub(r"assert .*", _worked_out, text, count=1)
    for kind, form in _FORMS:
        if found := re.search(form, text, re.MULTILINE):
            parts = {name: value for name, value in found.groupdict().items() if value}
            tolerance = number(parts["tol"]) if "tol" in parts else None
            if "places" in parts:
                tolerance = 0.5 * 10.0 ** -int(parts["places"])  # the difference is rounded
            got, want = parts.get("got", "0"), parts.get("want", "0")
            has_floats = has_float(f"{got} {want}") or "got" not in parts
            if "error" in parts:
                got, want = parts["error"], "0"
            kind = "at least" if parts.get("op") in ("greater", ">") else kind
            return FailedComparison(kind, number(got), number(want), tolerance, has_floats)
    return None


def _worked_out(line: re.Match[str]) -> str:
    """pytest shows `(0.85 - 0.08)` as it was written."""
    text, replaced = line[0], 1
    while replaced:
        text, replaced = _ARITHMETIC.subn(_result, text)
    return text


def _result(found: re.Match[str]) -> str:
    try:
        value: float = _OPERATIONS[found[2]](number(found[1]), number(found[3]))
    except ArithmeticError:
        return "?"
    return repr(value) if has_float(found[0]) or found[2] == "/" else f"{value:.0f}"

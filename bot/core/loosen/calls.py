"""Find the argument in the test from which the failed comparison gets its tolerance."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.core.base.errors import RefusedError
from bot.core.edit.imports import names_in
from bot.core.edit.modules import Codebase, Module
from bot.core.edit.python import Function, arguments_of, last_name
from bot.core.loosen.figures import AssertionForm
from bot.core.loosen.flow import run_after
from bot.core.loosen.names import definition_of, functions_in, reads, sources_of
from bot.core.loosen.steps import SourceFrame
from bot.core.loosen.variants import Variant

_POSITIONS = {
    "assert_allclose": {"rtol": 2, "atol": 3},
    "approx": {"rel": 1, "abs": 2},
    "assertAlmostEqual": {"places": 2, "delta": 4},
    "assert_almost_equal": {"decimal": 2},
    "assert_array_almost_equal": {"decimal": 2},
    "numpy_cupy_allclose": {"rtol": 0, "atol": 1},
}
_TAKES_NONE = ("approx", "assertAlmostEqual", "assert_close", "assertEqual")
_JAX = ("assertAllClose", "assertArraysAllClose", "_CheckAgainstNumpy", "_CompileAndCheck")
_COMPARES = re.compile(r"(?i)close|almost|^approx$|^assert\w*Equal$|AgainstNumpy|CompileAndCheck")
_CHECKS = re.compile(r"(?i)assert|check|compare|verify|[a-z_]close|Against")
ANY_TOLERANCE = re.compile(r"(?i)(?:^|_)(?:tol|tolerance|eps|prec|precision|thresh\w*)s?$")
_BOUNDS = ("assertLess", "assertLessEqual", "assertGreater", "assertGreaterEqual")


@dataclass(frozen=True, slots=True)
class Slot:
    """Where a tolerance is given, or could be."""

    call: ast.Call | None
    keyword: str
    value: ast.expr | None
    """None where the call leaves it to the default."""
    callee: Function | None = None
    """The project's own function that is called."""
    is_decorator: bool = False
    is_scaled: bool = False
    """A function on the way to the comparison multiplies it, as by the array's size."""
    replaces: ast.expr | None = None
    """An argument that has to make way for it."""

    @property
    def name(self) -> str:
        return last_name(self.call) if self.call else ""

    @property
    def starred(self) -> list[ast.expr]:
        """The call's `**` arguments."""
        return [each.value for each in (self.call.keywords if self.call else ()) if not each.arg]

    @property
    def takes_none(self) -> bool:
        """Whether it is a library's comparison that reads `None` as its default."""
        return self.name in (*_TAKES_NONE, *_JAX) and self.keyword != "decimal"

    @property
    def is_known(self) -> bool:
        return self.takes_none or self.name in _POSITIONS

    def is_jax(self, module: Module) -> bool:
        return self.name in _JAX and "jtu" in module.scope

    def beside(self, keyword: str) -> "Slot":
        """Return the same call's slot for another tolerance."""
        value = _given(self.call, keyword, self.callee) if self.call else None
        return replace(self, keyword=keyword, value=value)


def slot_of(
    project: Codebase,
    variant: Variant,
    steps: Sequence[SourceFrame],
    form: AssertionForm,
    keyword: str,
) -> Slot:
    """Go outwards from the comparison for as long as the tolerance is a function's parameter."""
    if not steps:
        return _of_decorator(project, variant, keyword)
    slot = _innermost(project, steps[-1], form, keyword)
    for at in range(len(steps) - 1, 0, -1):
        inner = steps[at].function
        calls = (call for call in _calls(steps[at - 1].statement) if last_name(call) == inner.name)
        call, (names, is_scaled) = next(calls, None), _parameters_behind(slot, inner)
        if not (call and names):
            if all(_is_private(step, variant) for step in steps[1 : at + 1]):
                return slot
            raise RefusedError(
                f"the tolerance is inside {inner.name}, which other checks may share, and "
                "its caller can't set it"
            )
        slots = [Slot(call, name, _given(call, name, inner), inner) for name in names]
        given = next((each for each in slots if each.value), slots[0])
        slot = replace(given, is_scaled=is_scaled or slot.is_scaled)
    return slot


def compares_later(steps: Sequence[SourceFrame]) -> bool:
    """Whether the failure may have kept another assertion of the test from running."""
    later = (each for step in steps for each in run_after(step.statement, step.function))
    return any(
        isinstance(node, ast.Assert)
        or (isinstance(node, ast.Call) and _CHECKS.search(last_name(node)))
        for statement in later
        for node in ast.walk(statement)
    )


def _is_private(step: SourceFrame, variant: Variant) -> bool:
    """A helper with one caller may be edited if it sees the test's parameters, or it has none."""
    name, module = step.function.name, variant.file.module
    if step.function in functions_in(variant.function):
        return reads(variant.function, name) == 1
    is_alone = step.module is module and len(re.findall(rf"\b{name}\b", module.source.text)) == 2
    return is_alone and variant.selector == {} and not name.startswith("test")


def _of_decorator(project: Codebase, variant: Variant, keyword: str) -> Slot:
    calls = [each for each in variant.function.decorator_list if isinstance(each, ast.Call)]
    slots = [_argument(project, variant.file.module, call, keyword) for call in calls]
    comparing = (each for each in slots if _COMPARES.search(each.name))
    if not (found := next((each for each in slots if each.value), next(comparing, None))):
        raise RefusedError(
            "the traceback has no line of the test, and no decorator has a tolerance"
        )
    return replace(found, is_decorator=True)


def _innermost(project: Codebase, step: SourceFrame, form: AssertionForm, keyword: str) -> Slot:
    if form is AssertionForm.BOUND:
        return Slot(None, keyword, _limit(step.statement))
    calls = _calls(step.statement)
    named = [call for call in calls if _COMPARES.search(last_name(call))]
    named = [call for call in named if last_name(call) == "approx"] or named[:1]
    slots = [_argument(project, step.module, call, keyword) for call in named or calls]
    slots = slots if named else [each for each in slots if each.value]
    if len(slots) != 1:
        line = step.statement.lineno
        raise RefusedError(f"line {line} has no one comparison that takes `{keyword}`")
    return slots[0]


def _limit(statement: ast.stmt) -> ast.expr:
    for node in ast.walk(statement):
        if isinstance(node, ast.Call) and last_name(node) in _BOUNDS and len(node.args) > 1:
            return node.args[1]
    match statement:
        case ast.Assert(test=ast.Compare(comparators=[limit])):
            return limit
    raise RefusedError(f"line {statement.lineno} is not one comparison with a limit")


def _argument(project: Codebase, module: Module, call: ast.Call, keyword: str) -> Slot:
    """A wrapper that has no frame may have one name, such as `tol`, for both tolerances."""
    callee = definition_of(project, module, call)
    names = [*(arguments_of(callee) if callee else ()), *(k.arg or "" for k in call.keywords)]
    general = list(filter(ANY_TOLERANCE.search, names))
    names = [keyword, *general] if keyword in names or not callee else [*general, keyword]
    slots = [Slot(call, name, _given(call, name, callee), callee) for name in names]
    return next((each for each in slots if each.value), slots[0])


def _given(call: ast.Call, keyword: str, callee: Function | None) -> ast.expr | None:
    if named := next((each.value for each in call.keywords if each.arg == keyword), None):
        return named
    place = _POSITIONS.get(last_name(call), {}).get(keyword)
    if callee:
        names = [each.arg for each in (*callee.args.posonlyargs, *callee.args.args)]
        names = names[1:] if names[:1] in (["self"], ["cls"]) else names
        place = names.index(keyword) if keyword in names else None
    if place is None or any(isinstance(each, ast.Starred) for each in call.args):
        return None
    return call.args[place] if place < len(call.args) else None


def _parameters_behind(slot: Slot, function: Function) -> tuple[list[str], bool]:
    """Return the parameters that give the slot its value, likeliest first, and if by a product."""
    if not (slot.value or slot.starred):
        return [], False
    sources = sources_of(slot.value or ast.Name(slot.keyword), function)
    names = {name for each in sources for name in names_in(each)}
    if "min" in names:  # the function caps what it is given
        return [], False
    own = [name for name in arguments_of(function) if name in names]
    is_direct = len(sources) == 1 and isinstance(sources[0], ast.Name)
    own = [name for name in own if slot.keyword in name.lower()] + [
        name for name in own if ANY_TOLERANCE.search(name) or is_direct
    ]
    if (
        (rest := function.args.kwarg)
        and not slot.value
        and rest.arg in map(ast.unparse, slot.starred)
    ):
        own.append(slot.keyword)
    sums = (node for each in sources for node in ast.walk(each) if isinstance(node, ast.BinOp))
    operators = [node.op for node in sums if names_in(node).intersection(own)]
    return own if all(isinstance(each, ast.Mult) for each in operators) else [], bool(operators)


def _calls(statement: ast.stmt) -> list[ast.Call]:
    return [node for node in ast.walk(statement) if isinstance(node, ast.Call)]

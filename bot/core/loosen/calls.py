"""Follow a traceback to the place in the test where the comparison is given its tolerance."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.core.base.errors import RefusedError
from bot.core.edit.imports import names_in
from bot.core.edit.modules import Module, Project
from bot.core.edit.python import Function, arguments_of, last_line, last_name, nested
from bot.core.logs.model import Frame
from bot.core.loosen.figures import Form
from bot.core.loosen.variants import Variant

_POSITIONS = {
    "assert_allclose": {"rtol": 2, "atol": 3},
    "approx": {"rel": 1, "abs": 2},
    "assertAlmostEqual": {"places": 2, "delta": 4},
    "assert_almost_equal": {"decimal": 2},
    "assert_array_almost_equal": {"decimal": 2},
    "numpy_cupy_allclose": {"rtol": 0, "atol": 1},
}
_COMPARES = re.compile(r"(?i)close|almost|^approx$|^assert\w*Equal$|AgainstNumpy|CompileAndCheck")
_ANY_TOLERANCE = re.compile(r"(?i)(?:^|_)(?:tol|tolerance|eps|prec|precision|thresh\w*)s?$")
_BOUNDS = ("assertLess", "assertLessEqual", "assertGreater", "assertGreaterEqual")


@dataclass(frozen=True, slots=True)
class Step:
    """A frame, found in the source."""

    module: Module
    function: Function
    """The outermost one around the statement."""
    statement: ast.stmt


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
    replaces: ast.expr | None = None
    """An argument that has to make way for it."""


def steps_of(project: Project, frames: Sequence[Frame], variant: Variant) -> list[Step]:
    """Return the frames from the test's own inwards. There are none if a decorator compared."""
    steps: list[Step] = []
    own, body = variant.file.module, variant.function
    for frame in frames:
        module = _module_of(project, frame.path, own)
        if module is own and not steps:
            if found := _find(own, frame, body):
                steps.append(found)
            elif _may_be_in(own, frame, body):
                raise _changed(own, frame)
        elif module and steps:
            if not (found := _find(module, frame, None)):
                raise _changed(module, frame)
            steps = [found] if found.function is body else [*steps, found]
    return steps


def slot_of(steps: Sequence[Step], form: Form, keyword: str, is_private: bool) -> Slot:
    """Go outwards from the comparison for as long as the tolerance is a function's parameter.

    With `is_private` the test has no variants, so a helper that only it calls may be edited.
    """
    slot = _innermost(steps[-1].statement, form, keyword)
    for inner, outer in zip(steps[:0:-1], steps[-2::-1], strict=False):
        calls = (call for call in _calls(outer.statement) if last_name(call) == inner.function.name)
        call, names = next(calls, None), _parameters_behind(slot, inner.function)
        if not (call and names):
            is_alone = len(re.findall(rf"\b{inner.function.name}\b", inner.module.source.text)) == 2
            if is_private and is_alone and inner.module is steps[0].module:
                return slot
            raise RefusedError(
                f"the tolerance is inside {inner.function.name}, which other tests may share, and "
                "which takes none from its caller"
            )
        slots = [_argument(call, name, inner.function) for name in names]
        slot = next((each for each in slots if each.value), slots[0])
    return slot


def decorator_slot(function: Function, keyword: str) -> Slot:
    calls = [each for each in function.decorator_list if isinstance(each, ast.Call)]
    slots = [_argument(call, keyword, None) for call in calls]
    comparing = (each for each in slots if each.call and _COMPARES.search(last_name(each.call)))
    if not (found := next((each for each in slots if each.value), next(comparing, None))):
        raise RefusedError(
            "the traceback has no line of the test, and no decorator has a tolerance"
        )
    return replace(found, is_decorator=True)


def argument(slot: Slot, keyword: str) -> ast.expr | None:
    """Return another of the same call's arguments."""
    return _given(slot.call, keyword, slot.callee) if slot.call else None


def _innermost(statement: ast.stmt, form: Form, keyword: str) -> Slot:
    if form is Form.BOUND:
        return Slot(None, keyword, _limit(statement))
    calls = _calls(statement)
    named = [call for call in calls if _COMPARES.search(last_name(call))]
    named = [call for call in named if last_name(call) == "approx"] or named[:1]
    slots = [_argument(call, keyword, None) for call in named or calls]
    slots = slots if named else [each for each in slots if each.value]
    if len(slots) != 1:
        raise RefusedError(f"line {statement.lineno} has no one comparison that takes `{keyword}`")
    return slots[0]


def _limit(statement: ast.stmt) -> ast.expr:
    for node in ast.walk(statement):
        if isinstance(node, ast.Call) and last_name(node) in _BOUNDS and len(node.args) > 1:
            return node.args[1]
    match statement:
        case ast.Assert(test=ast.Compare(comparators=[limit])):
            return limit
    raise RefusedError(f"line {statement.lineno} is not one comparison with a limit")


def _argument(call: ast.Call, keyword: str, callee: Function | None) -> Slot:
    """A wrapper that we can't see into may have one name, such as `tol`, for both tolerances."""
    if value := _given(call, keyword, callee):
        return Slot(call, keyword, value, callee)
    for each in () if callee else call.keywords:
        if each.arg and _ANY_TOLERANCE.search(each.arg):
            return Slot(call, each.arg, each.value)
    return Slot(call, keyword, None, callee)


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


def _parameters_behind(slot: Slot, function: Function) -> list[str]:
    """Return the parameters from which the slot gets its value unscaled, the likeliest first."""
    if slot.value is None:
        passed_on = function.args.kwarg and slot.call and any(not k.arg for k in slot.call.keywords)
        return [slot.keyword] if passed_on else []
    sources, names = [slot.value], sorted(names_in(slot.value))
    for name in names:
        for value in assigned_values(function, name):
            sources.append(value)
            names += sorted(names_in(value).difference(names))
    own = [name for name in arguments_of(function) if name in names]
    own = [name for name in own if slot.keyword in name.lower()] + [
        name for name in own if _ANY_TOLERANCE.search(name) or len(names) == 1
    ]
    sums = (node for each in sources for node in ast.walk(each) if isinstance(node, ast.BinOp))
    return [] if any(names_in(node).intersection(own) for node in sums) else own


def assigned_values(scope: ast.AST, name: str) -> list[ast.expr]:
    found = (assigned_value(node, name) for node in ast.walk(scope))
    return [value for value in found if value]


def assigned_value(statement: ast.AST, name: str) -> ast.expr | None:
    """For `a, b = f()` that is the call, and for `a *= 2` a product."""
    if isinstance(statement, ast.AugAssign) and ast.unparse(statement.target) == name:
        return ast.BinOp(statement.target, statement.op, statement.value)
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or statement.value is None:
        return None
    for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
        names = [ast.unparse(each) for each in getattr(target, "elts", ())]
        values = statement.value.elts if isinstance(statement.value, ast.Tuple) else []
        if name in names and len(values) == len(names):
            return values[names.index(name)]
        if name in names or ast.unparse(target) == name:
            return statement.value
    return None


def _calls(statement: ast.stmt) -> list[ast.Call]:
    return [node for node in ast.walk(statement) if isinstance(node, ast.Call)]


def _module_of(project: Project, logged: str, own: Module) -> Module | None:
    """A log's path may be absolute on the runner, or start in a folder below the root."""
    path = "/" + logged.replace("\\", "/").removeprefix("./")
    if path.endswith(f"/{own.path}") or f"/{own.path}".endswith(path):
        return own
    within = [each for each in project.paths if path.endswith(f"/{each}")]
    return project.readable(max(within, key=len)) if within else None


def _find(module: Module, frame: Frame, within: Function | None) -> Step | None:
    """Lines above may have come and gone, but then only the one call of its kind can be meant."""
    functions = [within] if within else _functions(module.source.tree.body)
    found = [
        (Step(module, function, statement), number)
        for function in functions
        for statement in _statements(function)
        for number in range(statement.lineno, last_line(statement) + 1)
        if _reads_as(module, number, frame)
    ]
    if exact := [step for step, number in found if number == frame.line]:
        return exact[0]
    if len(found) != 1 or not frame.source:
        return None
    step = found[0][0]
    kinds = [_kind(each) for each in _statements(step.function)]
    return step if kinds.count(_kind(step.statement)) == 1 else None


def _may_be_in(module: Module, frame: Frame, function: Function) -> bool:
    """A frame of the test's file may also be a decorator's or a runner's, above the test's own."""
    lines = module.source.text.split("\n")
    is_elsewhere = frame.source and frame.source[0] in map(str.strip, lines)
    return not is_elsewhere or function.lineno <= frame.line <= last_line(function)


def _reads_as(module: Module, number: int, frame: Frame) -> bool:
    def plain(line: str) -> str:
        return line.encode("ascii", "ignore").decode().strip()

    own = (plain(module.source.line(number + at)) for at in range(len(frame.source)))
    return all(a[:200] == plain(b)[:200] for a, b in zip(own, frame.source, strict=True))


def _kind(statement: ast.stmt) -> str:
    return (
        last_name(statement.value) if isinstance(statement, ast.Expr) else type(statement).__name__
    )


def _statements(function: Function) -> list[ast.stmt]:
    return [n for n in ast.walk(function) if isinstance(n, ast.stmt) and not nested(n)]


def _functions(body: Sequence[ast.stmt]) -> list[Function]:
    return [
        function
        for each in body
        for function in ([each] if isinstance(each, Function) else _functions(nested(each)))
    ]


def _changed(module: Module, frame: Frame) -> RefusedError:
    return RefusedError(f"{module.path}:{frame.line} no longer matches the log. Run the test again")

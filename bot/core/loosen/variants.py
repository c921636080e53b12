"""A failing test's `def`, and what tells this test from the others that the `def` makes."""

import ast
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.core.base.errors import RefusedError
from bot.core.edit.files import TestFile
from bot.core.edit.imports import names_in
from bot.core.edit.python import Function, arguments_of, expression, last_name
from bot.core.edit.short.constants import NotLiteralError
from bot.core.edit.short.parameters import ParameterRow, pytest_rows
from bot.core.edit.short.selectors import CURRENT_TEST, Selector
from bot.core.edit.short.targets import NoShortEditError, Target
from bot.core.loosen.flow import Guard
from bot.core.loosen.inputs import IdReading, inputs_from_id, inputs_of_named_row

Inputs = Mapping[str, str]
"""Values by the name of their argument, as code."""

_MAX_SUBJECTS = 2
_ALIASES = {
    "half": "float16",
    "single": "float32",
    "double": "float64",
    "cfloat": "complex64",
    "cdouble": "complex128",
}


@dataclass(frozen=True, slots=True)
class Variant:
    file: TestFile
    function: Function
    selector: Selector | None
    """Empty if the `def` makes only this test. None if nothing in the test can tell."""
    inputs: Inputs
    siblings: tuple[Inputs, ...]
    """The inputs of all the tests that the `def` makes, where they can be read."""
    by_dtype: Selector | None = None
    """Of many parameters only the dtype, since it is what mostly decides an error."""
    subjects: tuple[str, ...] = ()
    """All that sets this test apart from the others, whether or not a condition can test it."""
    unread: tuple[str, ...] = ()
    """The words of its id that stand for no known argument."""
    on_platform: bool = False
    """The edit is to hold only on some platforms."""
    texts: tuple[str, ...] = ()
    """The arguments that are strings in this test, and may be anything in the others."""


def variant_of(file: TestFile, name: str, printed: Mapping[str, str]) -> Variant:
    try:
        target = file.target(name, glob=False)
    except NoShortEditError as error:
        raise RefusedError(str(error)) from None
    assert isinstance(target.definition, Function)
    function, rows = target.definition, _rows(target)
    table = tuple({k: v for k, v in row.values.items() if v is not None} for row in rows)
    own = [known for row, known in zip(rows, table, strict=True) if target.ending in row.endings]
    by_inputs, unread, texts = _by_inputs(target, function, rows, printed)
    known, rebound = by_inputs or {}, _rebound(function)
    inputs = {name: values[0] for name, values in known.items() if len(values) == 1}
    inputs |= own[0] if len(own) == 1 else {}
    inputs = {name: code for name, code in inputs.items() if name.split(".")[0] not in rebound}
    inputs |= {f"str({name})": inputs[name] for name in texts if name in inputs}
    selector = _selector(target, None if unread else by_inputs, rebound)
    dtypes = {name: values for name, values in known.items() if is_dtype(name)}
    has_many = dtypes and len(known) + len(unread) > _MAX_SUBJECTS
    by_dtype = _selector(target, dtypes, rebound) if has_many else None
    selector, by_dtype = (each and shortest(each, table) for each in (selector, by_dtype))
    subjects = tuple(selector or ())
    if unread or selector is None or _is_by_name(selector):
        named = {"self", *(each.split(".")[0] for each in known)}
        others = [each for each in arguments_of(function) if each not in named]
        subjects = (*known, *others, *(unread if len(unread) > len(others) else ()))
    siblings = table if own else ()  # a fixture or a hook makes more tests than the marks show
    return Variant(
        file, function, selector, inputs, siblings, by_dtype, subjects, unread, texts=texts
    )


def safe_for_arrays(selector: Selector, variant: Variant) -> Selector:
    """Compare `str(x)` where another test's `x` may be an array, for which `==` has no answer."""
    return {f"str({k})" if k in variant.texts else k: values for k, values in selector.items()}


def narrowed(variant: Variant, guards: Iterable[Guard]) -> Variant:
    """Leave out the tests that an enclosing `if` keeps from the comparison."""
    sure = [(test, wanted) for test, wanted in guards if truth(test, variant.inputs) is wanted]
    sure = [guard for guard in sure if not names_in(guard[0]) & _rebound(variant.function)]
    siblings = tuple(row for row in variant.siblings if may_hold(sure, row))
    settled = {each for guard in sure for each in _settled(*guard)}

    def rest(selector: Selector | None) -> Selector | None:
        own = selector and {name: each for name, each in selector.items() if name not in settled}
        return own and shortest(own, siblings)

    return replace(
        variant,
        selector=rest(variant.selector),
        by_dtype=rest(variant.by_dtype),
        siblings=siblings,
        subjects=tuple(each for each in variant.subjects if each not in settled),
    )


def ignored_by(
    guards: Sequence[Guard], variant: Variant, failed: Sequence[Inputs] = ()
) -> tuple[str, ...]:
    """Return the subjects in which a test may differ from this one, and still meet the guards."""
    named = {ast.unparse(each) for test, _ in guards for each in ast.walk(test)}
    reaching = [row for row in variant.siblings if may_hold(guards, row) and row not in failed]

    def may_differ(name: str) -> bool:
        is_listed = name in variant.inputs and any(name in row for row in variant.siblings)
        return not is_listed or any(row.get(name) != variant.inputs[name] for row in reaching)

    return tuple(each for each in variant.subjects if each not in named and may_differ(each))


def is_dtype(name: str) -> bool:
    return "dtype" in name.lower()


def may_hold(guards: Iterable[Guard], inputs: Inputs) -> bool:
    return all(truth(test, inputs) in (wanted, None) for test, wanted in guards)


def truth(test: ast.expr, inputs: Inputs) -> bool | None:
    """Whether a condition holds for these inputs. None where they don't settle it."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            inner = truth(operand, inputs)
            return None if inner is None else not inner
        case ast.BoolOp(op=operator, values=values):
            found, decisive = [truth(each, inputs) for each in values], isinstance(operator, ast.Or)
            return decisive if decisive in found else None if None in found else not decisive
        case ast.Compare(left=left, ops=[operator], comparators=[right]):
            code = ast.unparse(left)
            value = code if isinstance(left, ast.Constant) else inputs.get(code)
            return _compared(value, operator, right)
    return {"True": True, "False": False}.get(inputs.get(ast.unparse(test), ""))


def same_value(code: str, node: ast.expr) -> bool:
    """Whether two spellings mean one value.

    `np.float32` and `jnp.float32` are one dtype, and so are `torch.half` and `torch.float16`.
    """
    own = ast.unparse(node)
    is_name = isinstance(node, ast.Attribute | ast.Name) and code.replace(".", "").isidentifier()
    return own == code or (is_name and _plain_name(own) == _plain_name(code))


def _plain_name(code: str) -> str:
    name = code.rpartition(".")[2]
    return "float32" if code == "torch.float" else _ALIASES.get(name, name)


def _compared(value: str | None, operator: ast.cmpop, right: ast.expr) -> bool | None:
    is_positive = isinstance(operator, ast.Eq | ast.Is | ast.In)
    match operator, right:
        case ast.In() | ast.NotIn(), ast.Tuple(options) | ast.List(options) | ast.Set(options):
            pass
        case ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot(), _:
            options = [right]
        case _:
            return None
    if value and any(same_value(value, each) for each in options):
        return is_positive
    are_fixed = all(isinstance(each, ast.Constant | ast.Attribute) for each in options)
    return not is_positive if value and are_fixed else None


def _settled(test: ast.expr, wanted: bool) -> Iterator[str]:
    """Yield the subjects that have only one value where the condition is as wanted."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield from _settled(operand, not wanted)
        case ast.BoolOp(op=operator, values=values) if isinstance(operator, ast.And) is wanted:
            yield from (name for each in values for name in _settled(each, wanted))
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is()]) if wanted:
            yield ast.unparse(left)
        case ast.Compare(left=left, ops=[ast.NotEq() | ast.IsNot()]) if not wanted:
            yield ast.unparse(left)
        case ast.Name(id=flag):
            yield flag


def _rows(target: Target) -> list[ParameterRow]:
    """Return the tests that the `parametrize` marks make of the `def`, if they can be read."""
    decorators = target.suite.decorators_of(target.definition)
    with suppress(NotLiteralError):
        return pytest_rows(decorators, target.suite.module) if target.ending[:1] == "[" else []
    return []


def _by_inputs(
    target: Target, function: Function, rows: Sequence[ParameterRow], printed: Mapping[str, str]
) -> IdReading:
    found, module = target.by_inputs, target.suite.module
    if found is not None and not _is_by_name(found):
        return IdReading(found)
    if target.ending.startswith("["):
        reading = inputs_from_id(function, target.ending, module, rows, printed)
        return reading._replace(selector=reading.selector or found)
    with suppress(NotLiteralError):
        found = inputs_of_named_row(function, target.ending, module) or found
    return IdReading(found)


def _is_by_name(selector: Selector) -> bool:
    return any("_testMethodName" in subject for subject in selector)


def _rebound(function: Function) -> set[str]:
    """Return the names that may no longer hold the test's parameter when the comparison runs."""
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)}
    return stored | {node.arg for node in nodes if isinstance(node, ast.arg)}


def _selector(target: Target, by_inputs: Selector | None, rebound: set[str]) -> Selector | None:
    is_lost = by_inputs is None or any(names_in(expression(each)) & rebound for each in by_inputs)
    own = target.by_name if is_lost else by_inputs
    if own is None or any(CURRENT_TEST in subject for subject in own):
        return None
    if own and "sample_product" in map(last_name, target.definition.decorator_list):
        return None  # JAX numbers a sample of the cases, which differs from machine to machine
    return {**target.by_class, **own} if target.needs_class or _has_subclass(target) else own


def _has_subclass(target: Target) -> bool:
    """A subclass runs the same `def`."""
    classes = (
        each for each in target.suite.module.source.tree.body if isinstance(each, ast.ClassDef)
    )
    return any(last_name(base) in target.suite.names[-1:] for c in classes for base in c.bases)


def shortest(
    selector: Selector, siblings: Sequence[Inputs], failed: Sequence[Inputs] = ()
) -> Selector:
    """Leave out each parameter that the others settle, or that only spares cases that `failed`."""

    def picked(own: Selector) -> list[Inputs]:
        rows = (row for row in siblings if all(row.get(k, v[0]) in v for k, v in own.items()))
        return [row for row in rows if row not in failed]

    for subject in reversed(list(selector)):
        rest = {name: values for name, values in selector.items() if name != subject}
        is_listed = siblings and all(subject in row for row in siblings)
        if is_listed and picked(rest) == picked(selector):
            selector = rest
    return selector

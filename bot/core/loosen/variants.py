"""A failing test's `def`, and what tells this test from the others that the `def` makes."""

import ast
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot.core.base.errors import RefusedError
from bot.core.edit.files import TestFile
from bot.core.edit.imports import names_in
from bot.core.edit.python import Function, expression, last_name
from bot.core.edit.short.constants import NotLiteralError
from bot.core.edit.short.parameters import pytest_rows
from bot.core.edit.short.selectors import CURRENT_TEST, Selector
from bot.core.edit.short.targets import NoShortEditError, Target
from bot.core.loosen.inputs import inputs_from_name

Inputs = Mapping[str, str]
"""Values by the name of their argument, as code."""

_MAX_SUBJECTS = 2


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
    on_platform: bool = False
    """The edit is to hold only on some platforms."""


def variant_of(file: TestFile, name: str) -> Variant:
    try:
        target = file.target(name, glob=False)
    except NoShortEditError as error:
        raise RefusedError(str(error)) from None
    assert isinstance(target.definition, Function)
    function, rows = target.definition, _rows(target)
    own = [known for is_own, known in rows if is_own]
    by_inputs = target.by_inputs
    if by_inputs is None or any("_testMethodName" in subject for subject in by_inputs):
        by_inputs = inputs_from_name(function, target.ending, file.module) or by_inputs
    inputs = {name: values[0] for name, values in (by_inputs or {}).items() if len(values) == 1}
    inputs |= own[0] if len(own) == 1 else {}
    rebound = _rebound(function)
    siblings = tuple(known for _, known in rows)
    selector = _selector(target, by_inputs, rebound)
    dtypes = {name: own for name, own in (by_inputs or {}).items() if "dtype" in name.lower()}
    has_many = dtypes and len(by_inputs or {}) > _MAX_SUBJECTS
    by_dtype = _selector(target, dtypes, rebound) if has_many else None
    inputs = {name: code for name, code in inputs.items() if name not in rebound}
    selector, by_dtype = (each and shortest(each, siblings) for each in (selector, by_dtype))
    return Variant(file, function, selector, inputs, siblings, by_dtype)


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
    """`np.float32` and `jnp.float32` are one dtype."""
    own = ast.unparse(node)
    is_name = isinstance(node, ast.Attribute | ast.Name) and code.replace(".", "").isidentifier()
    return own == code or (is_name and own.rpartition(".")[2] == code.rpartition(".")[2])


def _compared(value: str | None, operator: ast.cmpop, right: ast.expr) -> bool | None:
    if value is None:
        return None
    is_positive = isinstance(operator, ast.Eq | ast.Is | ast.In)
    if isinstance(operator, ast.In | ast.NotIn) and isinstance(
        right, ast.Tuple | ast.List | ast.Set
    ):
        return any(same_value(value, each) for each in right.elts) == is_positive
    is_equality = isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot)
    if is_equality and (
        isinstance(right, ast.Constant | ast.Attribute) or same_value(value, right)
    ):
        return same_value(value, right) == is_positive
    return None


def _rows(target: Target) -> list[tuple[bool, Inputs]]:
    """Return the inputs of each test that pytest makes of the `def`, and if it is the target."""
    holders = (target.definition, *(each.node for each in target.suite.classes[:1]))
    decorators = [each for holder in holders for each in reversed(holder.decorator_list)]
    with suppress(NotLiteralError):
        rows = pytest_rows(decorators, target.suite.module) if target.ending[:1] == "[" else ()
        return [
            (target.ending in row.endings, {k: v for k, v in row.values.items() if v is not None})
            for row in rows
        ]
    return []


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
        if siblings and subject in siblings[0] and picked(rest) == picked(selector):
            selector = rest
    return selector

"""A failing test's `def`, and what tells this test from the others that the `def` makes."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from bot.core.base.errors import RefusedError
from bot.core.edit.files import TestFile
from bot.core.edit.python import Function
from bot.core.edit.short.constants import NotLiteralError
from bot.core.edit.short.parameters import pytest_rows
from bot.core.edit.short.selectors import CURRENT_TEST, Selector
from bot.core.edit.short.targets import NoShortEditError, Target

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
    on_platform: bool = False
    """The edit is to hold only on some platforms."""


def variant_of(file: TestFile, name: str) -> Variant:
    try:
        target = file.target(name, glob=False)
    except NoShortEditError as error:
        raise RefusedError(str(error)) from None
    assert isinstance(target.definition, Function)
    selector = _selector(target)
    inputs = {name: values[0] for name, values in (selector or {}).items() if len(values) == 1}
    rows: list[tuple[bool, Inputs]] = []
    with suppress(NotLiteralError):
        holders = (target.definition, *(each.node for each in target.suite.classes[:1]))
        decorators = [each for holder in holders for each in reversed(holder.decorator_list)]
        for row in pytest_rows(decorators, file.module) if target.ending.startswith("[") else ():
            known = {name: code for name, code in row.values.items() if code is not None}
            rows.append((target.ending in row.endings, known))
    own = [known for is_own, known in rows if is_own]
    inputs |= own[0] if len(own) == 1 else {}
    return Variant(file, target.definition, selector, inputs, tuple(known for _, known in rows))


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
            return _compared(inputs.get(ast.unparse(left)), operator, right)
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


def _selector(target: Target) -> Selector | None:
    """Of many parameters the dtype is enough, since it is what mostly decides an error."""
    own = target.by_name if target.by_inputs is None else target.by_inputs
    if own is None or any(CURRENT_TEST in subject for subject in own):
        return None
    dtypes = {subject: values for subject, values in own.items() if "dtype" in subject.lower()}
    own = dtypes if dtypes and len(own) > _MAX_SUBJECTS else own
    return {**target.by_class, **own} if target.needs_class else own

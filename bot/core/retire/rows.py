"""Tell which skips belong to one id of a parametrized test, such as `test_a[one]`."""

import ast
from collections.abc import Sequence
from contextlib import suppress

from bot.core.edit.generators import is_parametrize_mark
from bot.core.edit.imports import names_in
from bot.core.edit.modules import Codebase
from bot.core.edit.python import Function, arguments_of
from bot.core.edit.short.constants import NotLiteralError, items_of
from bot.core.edit.short.parameters import mark_rows
from bot.core.retire.by_hand import HandSkip


def skips_of_id(project: Codebase, skips: Sequence[HandSkip], own_id: str) -> list[HandSkip]:
    """Choose among a test's skips. Return none if those for this id can't be told from the rest."""
    guards = [each for each in skips if each.faults and _reads_a_parameter(each)]
    if own := [each for each in skips if each.row and _makes(project, each, own_id)]:
        return own + [each for each in skips if not each.row and each not in guards]
    return [] if len(guards) > 1 or any(each.row for each in skips) else list(skips)


def _reads_a_parameter(skip: HandSkip) -> bool:
    tests = (each for each in skip.construct.path if isinstance(each, Function))
    arguments = {name for each in tests for name in arguments_of(each)} - {"self"}
    return any(names_in(each) & arguments for each in skip.guards)


def _makes(project: Codebase, skip: HandSkip, own_id: str) -> bool:
    """Whether the skip's row surely makes the id, to which other marks and fixtures may add."""
    module = project.readable(skip.skip.path)
    mark, *inside = (each for each in skip.construct.path if isinstance(each, ast.expr))
    if not (module and isinstance(mark, ast.Call) and is_parametrize_mark(mark)):
        return False
    with suppress(NotLiteralError):
        rows = list(zip(items_of(inside[0], module), mark_rows(mark, module), strict=False))
        fitting = [
            (item, row)
            for item, row in rows
            if f"-{row.endings[0]}-" in f"-{own_id}-" or not row.is_certain
        ]
        whole = [item for item, row in fitting if row.is_certain and row.endings == (own_id,)]
        is_certain = all(row.is_certain for _, row in fitting)
        return whole == [skip.row] or (is_certain and [item for item, _ in fitting] == [skip.row])
    return False

"""Read what must hold for a statement to run, and what may run after it."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from bot.core.edit.python import Function, nested

Guard = tuple[ast.expr, bool]
"""A condition, and whether it must hold."""


def guards_around(statement: ast.stmt, function: Function) -> Iterator[Guard]:
    """Yield the condition of each `if` that the statement is in."""
    for outer, inner in pairwise(_path(function, statement)):
        if isinstance(outer, ast.If):
            yield outer.test, inner in outer.body


def run_after(statement: ast.stmt, function: Function) -> Iterator[ast.stmt]:
    """Yield the statements that follow it in its blocks, and each loop that may repeat it."""
    for outer, inner in pairwise(_path(function, statement)):
        if isinstance(outer, ast.For | ast.AsyncFor | ast.While):
            yield outer
        holders = (outer, *getattr(outer, "handlers", ()), *getattr(outer, "cases", ()))
        for block in (value for each in holders for _, value in ast.iter_fields(each)):
            if isinstance(block, list) and inner in block:
                yield from block[block.index(inner) + 1 :]


def _path(outer: ast.stmt, statement: ast.stmt) -> list[ast.stmt]:
    if outer is statement:
        return [outer]
    paths = (_path(each, statement) for each in nested(outer))
    return next(([outer, *path] for path in paths if path), [])

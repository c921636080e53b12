"""Find the local variables that only a removed skip read, which a linter would reject."""

import ast
import re
from collections.abc import Collection, Iterator

from bot.core.edit.imports import names_in
from bot.core.edit.python import Definition, Function, last_name, nested

_ONLY_ASKS = re.compile(
    r"len|int|float|str|bool|tuple|set|frozenset|range|isinstance|getattr|hasattr|any|all|split|join"
    r"|[fi]info|dtype|result_type|itemsize\w*|devices|device_count|(?:\w+_)?get_\w*(?:version|capability)|is_\w+"
)


def unread(
    function: Function, gone: Collection[ast.AST]
) -> Iterator[tuple[ast.Assign, list[ast.stmt]]]:
    """Yield each assignment that is read only in `gone`, with the statements around it."""
    removed = {inner for each in gone for inner in ast.walk(each)}
    nodes = list(ast.walk(function))
    if any(isinstance(n, ast.Global | ast.Nonlocal) for n in nodes) or "locals" in names_in(
        function
    ):
        return
    names = [each for each in nodes if isinstance(each, ast.Name)]
    freed = {each.id for each in names if each in removed}
    waiting: list[tuple[ast.stmt, list[ast.stmt]]] = [(each, [function]) for each in function.body]
    for statement, above in waiting:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name) as target]) if name in freed:
                if [each for each in names if each.id == name and each not in removed] == [target]:
                    yield statement, above
            case _ if not isinstance(statement, Definition):
                waiting += [(each, [*above, statement]) for each in nested(statement)]


def has_no_effect(value: ast.expr) -> bool:
    """Whether it calls nothing but conversions and queries such as `get_device_capability`."""
    return all(
        isinstance(each, ast.Call) and _ONLY_ASKS.fullmatch(last_name(each))
        for each in ast.walk(value)
        if isinstance(each, ast.Call | ast.Await | ast.Yield | ast.YieldFrom | ast.NamedExpr)
    )

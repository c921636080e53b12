"""Find the local variables that only a removed skip read, which a linter would reject."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence

from bot.core.edit.python import Definition, Function, dotted, last_name, nested

_ONLY_ASKS = re.compile(
    r"len|int|float|str|bool|range|isinstance|getattr|hasattr|split|[fi]info|dtype|result_type"
    r"|itemsize\w*|devices|device_count|(?:\w+_)?get_\w*(?:version|capability)|is_\w+"
)
_ITERATES = ("tuple", "set", "frozenset", "any", "all")
_READS_BY_NAME = frozenset({"locals", "vars", "eval", "exec"})


def unread(
    function: Function, gone: Collection[ast.AST]
) -> Iterator[tuple[ast.Assign, list[ast.stmt]]]:
    """Yield each assignment that is read only in `gone`, with the statements around it."""
    removed = {inner for each in gone for inner in ast.walk(each)}
    nodes = list(ast.walk(function))
    if any(isinstance(n, ast.Global | ast.Nonlocal) for n in nodes):
        return
    names = [each for each in nodes if isinstance(each, ast.Name)]
    if any(each.id in _READS_BY_NAME for each in names):
        return
    texts = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in removed)
    quoted = {word for text in texts if isinstance(text, str) for word in re.findall(r"\w+", text)}
    freed = {each.id for each in names if each in removed} - quoted  # as in `query("a > @limit")`
    deleted = {each.id for each in names if isinstance(each.ctx, ast.Del)}
    waiting: list[tuple[ast.stmt, list[ast.stmt]]] = [(each, [function]) for each in function.body]
    for statement, above in waiting:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name) as target]) if name in freed:
                uses = [each for each in names if each.id == name and each not in removed]
                if uses == [target] and dotted(statement.value) not in deleted:  # keeps it alive
                    yield statement, above
            case _ if not isinstance(statement, Definition):
                waiting += [(each, [*above, statement]) for each in nested(statement)]


def can_go(assignment: ast.Assign, above: Sequence[ast.stmt], gone: Collection[ast.AST]) -> bool:
    """Whether deleting the assignment, and any `if` that it leaves empty, deletes no work.

    In a `with` or a `try`, even a look-up may be there to raise.
    """
    for block in above[1:]:
        inside = (each for each in ast.walk(block) if not isinstance(each, ast.Assign | ast.expr))
        guards_skip = isinstance(block, ast.If | ast.For) and any(each in gone for each in inside)
        if not (guards_skip or (isinstance(block, ast.If) and _has_no_effect(block.test))):
            return False
    return _has_no_effect(assignment.value)


def _has_no_effect(value: ast.expr) -> bool:
    """Whether it calls nothing but conversions and queries such as `get_device_capability`."""
    return all(map(_only_asks, ast.walk(value)))


def _only_asks(node: ast.AST) -> bool:
    match node:
        case ast.Call(args=[items]) if dotted(node.func) in _ITERATES:
            return _is_fresh(items)
        case ast.comprehension(iter=items) | ast.Starred(value=items):
            return _is_fresh(items)
        case ast.Call():
            return bool(_ONLY_ASKS.fullmatch(last_name(node)))
    return not isinstance(node, ast.Await | ast.Yield | ast.YieldFrom | ast.NamedExpr)


def _is_fresh(items: ast.expr) -> bool:
    """Whether these items are made on the spot. A variable may hold an iterator that does work."""
    if isinstance(items, ast.Subscript):
        return isinstance(items.slice, ast.Slice)
    return isinstance(items, ast.Call | ast.GeneratorExp | ast.ListComp | ast.List | ast.Tuple)

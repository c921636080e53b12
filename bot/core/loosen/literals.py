"""The numbers in the source that an expression may stand for, and when each applies."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.core.edit.imports import names_in
from bot.core.edit.python import Definition, Function, arguments_of, last_name, nested
from bot.core.loosen.flow import Guard
from bot.core.loosen.names import assigned_value, reads, scopes_of
from bot.core.loosen.variants import (
    Inputs,
    Variant,
    ignored_by,
    is_dtype,
    may_hold,
    same_value,
    truth,
)

_MAX_DEPTH = 8


@dataclass(frozen=True, slots=True)
class Leaf:
    """Where an expression ends up: at a number, a table, or something that we can't read."""

    node: ast.expr
    guards: tuple[Guard, ...] = ()
    is_shared: bool = False
    """A name on the way to it is read elsewhere too."""
    is_row: bool = False
    """It is a cell of the test's own row of parameters."""

    @property
    def number(self) -> float | None:
        value = self.node.value if isinstance(self.node, ast.Constant) else None
        return float(value) if isinstance(value, int | float) else None


def leaves_of(node: ast.expr, variant: Variant, widest: str) -> list[Leaf]:
    """Return those that may apply to the variant. `widest` is the builtin that picks the widest."""
    leaves = _Tracer(variant, widest).follow(Leaf(node), 0)
    return [each for each in leaves if may_hold(each.guards, variant.inputs)]


def is_dedicated(leaf: Leaf, variant: Variant) -> bool:
    """Whether it serves only this value of the parameter that chose it, and no other dtype."""
    if leaf.is_shared or variant.selector == {}:
        return not leaf.is_shared
    if any(wanted and _picks_a_dtype(test) for test, wanted in leaf.guards):
        return True
    if variant.unread or any(map(is_dtype, ignored_by(leaf.guards, variant))):
        return False
    if leaf.is_row:
        return True
    named = {ast.unparse(each) for test, _ in leaf.guards for each in ast.walk(test)}
    if not (subjects := named & variant.inputs.keys()):
        return False
    if variant.siblings:
        reaching = [inputs for inputs in variant.siblings if may_hold(leaf.guards, inputs)]
        return all(row.get(name) == variant.inputs[name] for row in reaching for name in subjects)
    return any(wanted and _is_equality(test, variant.inputs) for test, wanted in leaf.guards)


def _picks_a_dtype(test: ast.expr) -> bool:
    match test:
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is()]):
            return "dtype" in ast.unparse(left)
    return False


def _is_equality(test: ast.expr, inputs: Inputs) -> bool:
    is_one = isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq | ast.Is)
    return is_one and truth(test, inputs) is True


class _OneOf(ast.List):
    """The values that a loop's variable takes in turn."""


@dataclass(frozen=True, slots=True)
class _Tracer:
    variant: Variant
    widest: str

    def follow(self, at: Leaf, depth: int, key: ast.expr | None = None) -> Iterator[Leaf]:
        def on(node: ast.expr, *guards: Guard) -> Iterator[Leaf]:
            return self.follow(replace(at, node=node, guards=(*at.guards, *guards)), depth + 1)

        match at.node:
            case _ if depth > _MAX_DEPTH:
                yield at
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                yield from (*on(body, (test, True)), *on(otherwise, (test, False)))
            case ast.Name(id=name):
                yield from self._of_name(at, name, depth, key)
            case ast.Subscript(value=table, slice=index):
                yield from self._entries(table, index, None, at, depth)
            case ast.Call(func=ast.Attribute(value=table, attr="get"), args=[index, *default]):
                yield from self._entries(table, index, next(iter(default), None), at, depth)
            case ast.Call(func=ast.Name(id=name), args=[_, _, *_] as each) if name == self.widest:
                yield from (leaf for value in each for leaf in on(value))
            case _OneOf(elts=each):
                yield from (leaf for value in each for leaf in on(value))
            case _:
                yield at

    def _entries(
        self, holder: ast.expr, key: ast.expr, default: ast.expr | None, at: Leaf, depth: int
    ) -> Iterator[Leaf]:
        for table in self.follow(replace(at, node=holder), depth + 1, key):
            if not (items := _items(table.node)):
                yield replace(at, guards=table.guards)
                continue
            tests = [ast.Compare(key, [ast.Eq()], [each]) for each in items]
            for test, value in zip(tests, items.values(), strict=True):
                guards = (*table.guards, (test, True))
                yield from self.follow(replace(table, node=value, guards=guards), depth + 1)
            if default:
                guards = (*at.guards, *((test, False) for test in tests))
                yield from self.follow(replace(at, node=default, guards=guards), depth + 1)

    def _of_name(self, at: Leaf, name: str, depth: int, key: ast.expr | None) -> Iterator[Leaf]:
        for scope in scopes_of(at.node, self.variant.file.module.source.tree):
            found = list(_assignments(scope.body, name))
            is_argument = isinstance(scope, Function) and name in arguments_of(scope)
            if found or is_argument:
                break
        if not isinstance(scope, ast.Module):
            found = [each for each in found if each[0] < at.node.lineno]
        if isinstance(scope, Function) and is_argument and not found:
            yield from self._cells(at, name, scope)
            return
        shared = at.is_shared or reads(scope, name, key) > 1 or isinstance(scope, ast.ClassDef)
        later: tuple[Guard, ...] = ()
        for _, value, guards, has_others in reversed(found):
            leaf = Leaf(value, (*at.guards, *guards, *later), shared or has_others)
            yield from self.follow(leaf, depth + 1) if hasattr(value, "lineno") else [at]
            if not guards:
                return
            later += ((_all_of(guards), False),)  # an earlier value stands only where this doesn't
        if is_argument or not found:
            yield at

    def _cells(self, at: Leaf, name: str, function: Function) -> Iterator[Leaf]:
        """A row without an id is named for its values, so an edit would rename its test."""
        for decorator in function.decorator_list:
            match decorator:
                case ast.Call(args=[names, ast.List(elts=rows) | ast.Tuple(elts=rows)]) if (
                    last_name(decorator) == "parametrize" and name in _columns(names)
                ):
                    own = [row for row in rows if self._is_own(row, _columns(names))]
                    if len(own) == 1:
                        cells = _cells_of(own[0], _columns(names))
                        tests = (ast.Compare(ast.Name(k), [ast.Eq()], [cells[k]]) for k in cells)
                        guards = (*at.guards, *((test, True) for test in tests))
                        keywords = (*decorator.keywords, *getattr(own[0], "keywords", ()))
                        has_id = any(each.arg in ("id", "ids") for each in keywords)
                        shared = at.is_shared or not has_id or reads(function, name) > 1
                        yield Leaf(cells[name], guards, shared, is_row=True)
                        return
        yield at

    def _is_own(self, row: ast.expr, columns: Sequence[str]) -> bool:
        cells, inputs = _cells_of(row, columns), self.variant.inputs
        known = [name for name in cells if name in inputs]
        return bool(known) and all(same_value(inputs[name], cells[name]) for name in known)


def _assignments(
    body: Sequence[ast.stmt], name: str, guards: tuple[Guard, ...] = ()
) -> Iterator[tuple[int, ast.expr, tuple[Guard, ...], bool]]:
    """Yield each one's line, value and guards, and whether it sets another name to the same."""
    for each in body:
        if isinstance(each, ast.If):
            yield from _assignments(each.body, name, (*guards, (each.test, True)))
            yield from _assignments(each.orelse, name, (*guards, (each.test, False)))
        elif value := assigned_value(each, name):
            yield each.lineno, value, guards, len(getattr(each, "targets", ())) > 1
        elif not isinstance(each, Definition):
            if isinstance(each, ast.For) and name in names_in(each.target):
                yield each.lineno, _turns(each, name), guards, False
            yield from _assignments(nested(each), name, guards)


def _all_of(guards: Sequence[Guard]) -> ast.expr:
    tests = [test if wanted else ast.UnaryOp(ast.Not(), test) for test, wanted in guards]
    return ast.BoolOp(ast.And(), tests)


def _turns(loop: ast.For, name: str) -> ast.expr:
    """Return the values written in a loop's head, or else a node that stands for any."""
    columns = [ast.unparse(each) for each in getattr(loop.target, "elts", [loop.target])]
    cells = [_cells_of(row, columns).get(name) for row in getattr(loop.iter, "elts", ())]
    found = _OneOf([each for each in cells if each]) if cells and all(cells) else ast.List([])
    return ast.copy_location(found, loop.iter)


def _items(table: ast.expr) -> dict[ast.expr, ast.expr]:
    """Return nothing for a table with a `**`, or for what is not a table."""
    match table:
        case ast.Dict(keys=keys, values=values) if all(keys):
            return dict(zip(filter(None, keys), values, strict=True))
        case ast.Call(ast.Name("dict"), [], keywords) if all(each.arg for each in keywords):
            return {ast.Constant(each.arg): each.value for each in keywords}
    return {}


def _columns(names: ast.expr) -> list[str]:
    texts = (node.value for node in ast.walk(names) if isinstance(node, ast.Constant))
    return [name.strip() for text in texts for name in str(text).split(",") if name.strip()]


def _cells_of(row: ast.expr, columns: Sequence[str]) -> dict[str, ast.expr]:
    cells = row.args if isinstance(row, ast.Call) and last_name(row) == "param" else [row]
    cells = getattr(row, "elts", cells) if len(columns) > 1 else cells
    return dict(zip(columns, cells, strict=True)) if len(cells) == len(columns) else {}

"""Read the lists and values that a test's decorators get, where the source spells them out."""

import ast
import re
from collections.abc import Sequence
from itertools import product
from math import prod

from bot.core.edit.modules import Module
from bot.core.edit.python import Definition, dotted, statements

MAX_ROWS = 20_000

_TYPES = frozenset({"bool", "int", "float", "complex", "str", "list", "tuple", "dict"})


class NotLiteralError(Exception):
    """Only running the file would give the value."""


def items_of(node: ast.expr, module: Module) -> list[ast.expr]:
    """Return the elements of a list that is written out, named, added up or multiplied out."""
    match resolved(node, module):
        case ast.List(elts=elements) | ast.Tuple(elts=elements):
            return spread(elements, module)
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return items_of(left, module) + items_of(right, module)
        case ast.Call(func=ast.Name("list" | "tuple"), args=[inner], keywords=[]):
            return items_of(inner, module)
        case ast.Call(func=ast.Name("range"), args=[_, *_] as limits, keywords=[]):
            numbers = [value_of(each, module) for each in limits[:3]]
            whole = [each for each in numbers if isinstance(each, int)]
            if whole == numbers and whole[2:] != [0] and not range(*whole)[MAX_ROWS:]:
                return [ast.Constant(number) for number in range(*whole)]
        case ast.Call(func=function, args=lists, keywords=[]) if _is_product(function, module):
            columns = [items_of(each, module) for each in lists]
            if prod(map(len, columns)) <= MAX_ROWS:
                return [ast.Tuple(list(row)) for row in product(*columns)]
    raise NotLiteralError


def entries_of(node: ast.expr, module: Module) -> dict[str, ast.expr]:
    """Return all that a dict may hold under string keys, if it is written out or built in steps."""
    changed = rf"\b{re.escape(dotted(node))}(?:\[.*\] *=(?!=)|\.(?:update|setdefault)| *\|=)"
    if isinstance(node, ast.Name) and re.search(changed, module.source.text):
        raise NotLiteralError
    match found := resolved(node, module):
        case ast.Call(func=ast.Name(name), args=[], keywords=[]):
            found = _built(module.scope.get(name, []))
    match found:
        case ast.Dict(keys, values) if all(keys):
            texts = [value_of(key, module) for key in keys if key]
            if len({each for each in texts if isinstance(each, str)}) == len(texts):
                return dict(zip(map(str, texts), values, strict=True))
    raise NotLiteralError


def _built(bindings: Sequence[ast.stmt]) -> ast.expr:
    """Return a function's result, with each entry that the function may add to it."""
    match bindings:
        case [ast.FunctionDef(body=[*steps, ast.Return(ast.expr() as result)], decorator_list=[])]:
            nodes = [node for step in steps for node in ast.walk(step)]
        case _:
            raise NotLiteralError
    if any(isinstance(node, ast.Return) for node in nodes):
        raise NotLiteralError
    if not isinstance(result, ast.Name):
        return result
    parts = []
    for step in statements(steps):
        match step:
            case ast.Assign([ast.Subscript(ast.Name(result.id), key)], value):
                parts.append(ast.Dict([key], [value]))
            case ast.Assign([ast.Name(result.id)], ast.Dict() as whole) | ast.AnnAssign(
                ast.Name(result.id), _, ast.Dict() as whole
            ):
                parts.append(whole)
    if len(parts) != sum(isinstance(node, ast.Name) and node.id == result.id for node in nodes):
        raise NotLiteralError
    return ast.Dict(
        [k for each in parts for k in each.keys], [v for each in parts for v in each.values]
    )


def spread(elements: Sequence[ast.expr], module: Module) -> list[ast.expr]:
    found: list[ast.expr] = []
    for each in elements:
        found += items_of(each.value, module) if isinstance(each, ast.Starred) else [each]
        if len(found) > MAX_ROWS:
            raise NotLiteralError
    return found


def resolved(node: ast.expr, module: Module) -> ast.expr:
    """Replace a constant's name by what the module assigns to it, if nothing changes that."""
    if not isinstance(node, ast.Name):
        return node
    match module.scope.get(node.id):
        case [ast.Assign(targets=[ast.Name()], value=value) | ast.AnnAssign(value=value) as only]:
            changed = rf"\b{node.id}(?:\.(?:append|extend|insert|remove|pop|sort|reverse)| *\+=)"
            settled = only in module.source.tree.body and only.lineno < node.lineno
            if value and settled and not re.search(changed, module.source.text):
                return resolved(value, module)
    return node


def may_be_altered(node: ast.expr, module: Module) -> bool:
    """Whether the module may replace or delete elements of a constant that the code names."""
    altered = r"(?m)\bdel {0}\[|\b{0}(?:\[.*\] *[-+*/|]?=(?!=)|\.clear\(| *\*=)|shuffle\({0}\)"
    return any(
        re.search(altered.format(name.id), module.source.text) or may_be_altered(value, module)
        for name in ast.walk(node)
        if isinstance(name, ast.Name) and (value := resolved(name, module)) is not name
    )


def value_of(node: ast.expr, module: Module) -> object:
    try:
        return ast.literal_eval(resolved(node, module))
    except (ValueError, TypeError):
        raise NotLiteralError from None


def comparable(node: ast.expr, module: Module) -> str | None:
    """Return code that a test's argument can safely be compared with. An array can't be."""
    match node := resolved(node, module):
        case ast.Constant(value=str() | int() | float() | None):
            return ast.unparse(node)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float())):
            return ast.unparse(node)
        case ast.Tuple(elts=elements) | ast.List(elts=elements):
            parts = [comparable(each, module) for each in elements]
            inner = ", ".join(filter(None, parts))
            code = f"[{inner}]" if isinstance(node, ast.List) else f"({inner}{inner and ','})"
            return ast.unparse(ast.parse(code)) if all(parts) else None
        case ast.Name() | ast.Attribute() if ast.unparse(node) == (name := dotted(node)):
            bindings = module.scope.get(name.partition(".")[0])
            named = Definition | ast.Import | ast.ImportFrom
            sure = all(isinstance(each, named) for each in bindings) if bindings else name in _TYPES
            return name if sure and not name.lower().endswith("nan") else None
    return None


def _is_product(function: ast.expr, module: Module) -> bool:
    name, origins = dotted(function), module.scope.get("product", [])
    imported = [getattr(each, "module", "") for each in origins] == ["itertools"]
    return name == "itertools.product" or (name == "product" and imported)

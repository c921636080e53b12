"""What a name in the source is bound to."""

import ast

from bot.core.edit.imports import names_in
from bot.core.edit.modules import Codebase, Module
from bot.core.edit.python import Definition, Function, dotted, last_line, statements


def functions_in(scope: ast.AST) -> list[Function]:
    return [node for node in ast.walk(scope) if isinstance(node, Function)]


def scopes_of(node: ast.expr, tree: ast.Module) -> list[Definition | ast.Module]:
    """Return those that it looks a name up in, innermost first. A method skips its class's."""
    found: list[Definition | ast.Module] = [tree]
    while inner := [
        each
        for each in statements(found[0].body)
        if isinstance(each, Definition) and each.body[0].lineno <= node.lineno <= last_line(each)
    ]:
        found = [inner[0], *(each for each in found if not isinstance(each, ast.ClassDef))]
    return found


def definition_of(project: Codebase, module: Module, call: ast.Call) -> Function | None:
    """Find the project's function that is called, in the caller's file or one that it imports."""
    head, *rest = dotted(call).split(".")
    homes = [module] if head == "self" or not rest else []
    for each in module.imports:
        if head in ("self", each.bound):
            level = len(each.target) - len(each.target.lstrip("."))
            parts = each.target[level:].split(".") + ([] if head == "self" else rest[:-1])
            paths = (project.find(module.path, level, own) for own in (parts, parts[:-1]) if own)
            path = next(filter(None, paths), None)
            homes += filter(None, [project.readable(path)] if path else [])
    name = [head, *rest][-1]
    found = [f for home in homes for f in functions_in(home.source.tree) if f.name == name]
    return found[0] if len(found) == 1 else None


def sources_of(node: ast.expr, scope: ast.AST) -> list[ast.expr]:
    """Return an expression, and all that is assigned to the names from which it is computed."""
    sources, names = [node], sorted(names_in(node))
    for name in names:
        for value in filter(None, (assigned_value(each, name) for each in ast.walk(scope))):
            sources.append(value)
            names += sorted(names_in(value).difference(names))
    return sources


def loop_names(scope: ast.AST) -> set[str]:
    loops = (node for node in ast.walk(scope) if isinstance(node, ast.For | ast.comprehension))
    return {name for loop in loops for name in names_in(loop.target)}


def reads(scope: ast.AST, name: str, key: ast.expr | None = None) -> int:
    """Count a name's uses, except in an assert's message, or for another entry than `key`."""
    nodes = list(ast.walk(scope))
    others: set[ast.AST] = {node.iter for node in nodes if key and isinstance(node, ast.For)}
    for node in nodes:
        match node, key:
            case ast.Assert(msg=ast.expr() as message), _:
                others.update(ast.walk(message))
            case ast.Subscript(slice=ast.Constant(own)), ast.Constant(wanted) if own != wanted:
                others.add(node.value)
    names = (node for node in nodes if isinstance(node, ast.Name) and node not in others)
    return sum(node.id == name and isinstance(node.ctx, ast.Load) for node in names)


def assigned_value(statement: ast.AST, name: str) -> ast.expr | None:
    """Return what a statement assigns to a name.

    For `a, b = f()` that is the call, and for `a *= 2` a product.
    """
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

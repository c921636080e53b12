"""Follow a decorator such as `@skip_without_gpu` to the mark that was assigned to its name."""

import ast

from bot.core.edit.modules import Codebase, Module

_MAX_HOPS = 4


def named_mark(
    project: Codebase, module: Module, name: str, hops: int = 0
) -> tuple[Module, ast.Call] | None:
    """Return the call that a dotted name was assigned, in this module or one that it imports."""
    head, *rest = name.split(".")
    match module.scope.get(head):
        case [ast.Assign(value=ast.Call() as call)] if not rest:
            return module, call
        case [ast.ImportFrom(module=origin, names=aliases, level=level)] if hops < _MAX_HOPS:
            imported = next(each.name for each in aliases if (each.asname or each.name) == head)
            *package, last = ".".join(filter(None, [origin, imported, *rest])).split(".")
            path = project.find(module.path, level, package)
            if source := project.readable(path) if path else None:
                return named_mark(project, source, last, hops + 1)
    return None

"""Match a glob against a pytest id of which the source shows only some parts."""

import ast
import re
from fnmatch import fnmatchcase

from bot.core.edit.modules import Module
from bot.core.edit.python import Definition, dotted
from bot.core.edit.short.constants import resolved
from bot.core.ledger.model import fnmatch_pattern

UNKNOWN = "\0"
"""Stands for any text in an id. pytest escapes this character, so no real id has it."""

_SIZED = r"(?:b?float|complex|u?int)\d+"
_BUILT_IN = ("bool", "int", "float", "complex", "str", "list", "tuple", "dict", "object")


def matches(id: str, glob: str) -> bool | None:
    """Whether the glob matches the id. None if that depends on the id's unknown parts."""
    if fnmatchcase(id, fnmatch_pattern(glob).replace("?", f"[!{UNKNOWN}]")):
        return True
    if UNKNOWN not in id:
        return False
    known, wanted = id.split(UNKNOWN), glob.split("*")
    ends = [
        *zip(known[0], wanted[0], strict=False),
        *zip(reversed(known[-1]), reversed(wanted[-1]), strict=False),
    ]
    return None if all(theirs in (ours, "?") for ours, theirs in ends) else False


def printed_as(node: ast.expr, numbered: str, module: Module) -> str:
    """Return what pytest surely prints for a value that isn't a string or number, or `UNKNOWN`."""
    match node := resolved(node, module):
        case ast.Tuple() | ast.List() | ast.Dict() | ast.Set():
            return numbered
        case ast.Name(name):
            bindings = module.scope.get(name, ())
            is_plain = all(isinstance(b, Definition) and not b.decorator_list for b in bindings)
            return name if is_plain and (bindings or name in _BUILT_IN) else UNKNOWN
        case ast.Attribute(ast.Name(), name) if re.fullmatch(_SIZED, name):
            by_library = {module.imported_as("torch"): numbered, module.imported_as("numpy"): name}
            return by_library.get(dotted(node.value), UNKNOWN)
    return UNKNOWN

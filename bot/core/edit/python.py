"""Parsing a repository's Python, which is never imported or run."""

import ast
import threading
import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib.util import decode_source
from typing import TypeAlias

from bot.core.base.errors import RefusedError

MAX_SOURCE_BYTES = 8 << 20

_NAME = "<a repository's file>"
_PARSING = threading.Lock()  # in Python 3.11, two threads in `ast.parse` can raise SystemError

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Definition: TypeAlias = Function | ast.ClassDef


@lru_cache(maxsize=8)
def parse_python(path: str, data: bytes) -> tuple[str, ast.Module]:
    """Return the text, decoded as Python would with `\\n` line ends, and its syntax tree.

    Parsing is most of the work on a file, and several steps need it. None may change the tree.
    """
    if len(data) > MAX_SOURCE_BYTES:
        raise RefusedError(f"{path} is larger than the limit of {MAX_SOURCE_BYTES >> 20} MiB")
    try:
        text = decode_source(data)
        with _PARSING:
            warnings.filterwarnings("ignore", module=_NAME)  # odd escapes aren't our business
            return text, ast.parse(text, _NAME)
    except SyntaxError as error:
        line = f":{error.lineno}" if error.lineno else ""
        raise RefusedError(f"{path}{line}: this Python can't parse it: {error.msg}") from None
    except (ValueError, LookupError, RecursionError, MemoryError) as error:
        raise RefusedError(f"{path}: this Python can't parse it: {error}") from None


def statements(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield one scope's statements, those under `if`, `try`, `with` and loops included."""
    waiting = list(body)[::-1]
    while waiting:
        statement = waiting.pop()
        yield statement
        if not isinstance(statement, Definition):
            waiting += nested(statement)[::-1]


def nested(statement: ast.stmt) -> list[ast.stmt]:
    """Return the statements directly inside a compound one."""
    if isinstance(statement, ast.Match):
        return [inner for case in statement.cases for inner in case.body]
    if not hasattr(statement, "body"):
        return []
    handled = [inner for handler in getattr(statement, "handlers", ()) for inner in handler.body]
    rest = [*getattr(statement, "orelse", ()), *getattr(statement, "finalbody", ())]
    return [*statement.body, *handled, *rest]


def dotted(node: ast.AST) -> str:
    """Return `a.b` for `a.b`, `a.b(...)` and `a.b[...]`, and "" for any other expression."""
    parts = []
    while isinstance(node, ast.Call | ast.Subscript | ast.Attribute):
        if isinstance(node, ast.Attribute):
            parts.append(node.attr)
        node = node.func if isinstance(node, ast.Call) else node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST) -> str:
    return dotted(node).rpartition(".")[2]


def expression(code: str) -> ast.expr:
    return ast.parse(code.strip(), mode="eval").body


def arguments_of(function: Function) -> list[str]:
    spec = function.args
    return [each.arg for each in (*spec.posonlyargs, *spec.args, *spec.kwonlyargs)]


def first_line(node: ast.stmt) -> int:
    """Return a statement's first line, which for a definition is its first decorator's."""
    decorators = node.decorator_list if isinstance(node, Definition) else []
    return (decorators[0] if decorators else node).lineno


def last_line(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno

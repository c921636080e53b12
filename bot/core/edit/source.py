"""One Python file as lines of bytes, so that what we don't touch stays exactly as it was."""

import ast
import codecs
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self, TypeVar

from bot.core.base.errors import RefusedError
from bot.core.edit.python import (
    Definition,
    Function,
    first_line,
    last_line,
    parse_python,
    statements,
)

_Node = TypeVar("_Node", bound=ast.AST)
_PARTS = ("decorator_list", "body", "orelse", "finalbody", "handlers", "cases")


@dataclass(frozen=True, slots=True)
class Insertion:
    after: int
    """A line's number, or 0 for the top of the file."""
    lines: Sequence[str]
    """ASCII, which suits every encoding of Python source, or as `Source.line` gave it."""


class Source:
    """Lines count from 1, as in the syntax tree."""

    def __init__(self, path: str, data: bytes, line_end: bytes = b"\n") -> None:
        self.path = path
        self.text, self.tree = parse_python(path, data)
        self._bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        self._lines = data.removeprefix(self._bom).splitlines(keepends=True)
        self._end = (self._lines and _end(self._lines[0])) or line_end
        self._segments: dict[ast.stmt, str] = {}

    def __len__(self) -> int:
        return len(self._lines)

    def line(self, number: int) -> str:
        """Return the line without its end; only its ASCII is reliable. Past the file, ""."""
        found = self._lines[number - 1] if 0 < number <= len(self) else b""
        return found.rstrip(b"\r\n").decode("latin-1")

    def segment(self, statement: ast.stmt) -> str:
        if statement not in self._segments:
            numbers = range(statement.lineno, last_line(statement) + 1)
            self._segments[statement] = "\n".join(map(self.line, numbers))
        return self._segments[statement]

    def indent(self, number: int) -> str:
        line = self.line(number)
        margin = line[: len(line) - len(line.lstrip(" \t\f"))]
        return margin.rpartition("\f")[2]  # Python counts columns from the last form feed

    def starts_line(self, statement: ast.stmt) -> bool:
        """Whether a line can be put before the statement, as it can't after `def f():` or `a;`."""
        before = self.line(statement.lineno)[: statement.col_offset]
        return not before.strip() and not self.line(statement.lineno - 1).endswith("\\")

    def indent_step(self) -> str:
        """One level, as the file's first definition has it."""
        bodies = (each.body[0] for each in self.tree.body if isinstance(each, Definition))
        return next(
            (self.indent(first.lineno) for first in bodies if self.starts_line(first)), "    "
        )

    def without(self, spans: Iterable[range]) -> Self:
        """Drop whole statements and decorators. The lines that stay keep their numbers.

        The tree is pruned, since parsing a large file again would double a command's time.
        """
        dropped, rest = {number for span in spans for number in span}, copy(self)
        if not dropped:
            return self
        rest._lines = [b"" if n in dropped else line for n, line in enumerate(self._lines, 1)]
        rest.text = "\n".join(
            "" if n in dropped else line for n, line in enumerate(self.text.split("\n"), 1)
        )
        rest.tree = self._pruned(self.tree, sorted(dropped))
        if self._lines and not _end(self._lines[-1]) and len(self) in dropped:
            last = next((at for at in reversed(range(len(self))) if rest._lines[at]), 0)
            rest._lines[last] = rest._lines[last].rstrip(b"\r\n")  # it still has no final newline
        return rest

    def _pruned(self, node: _Node, dropped: list[int]) -> _Node:
        if isinstance(node, ast.expr) or not _touches(node, dropped):
            return node
        pruned = copy(node)
        for part in (part for part in _PARTS if hasattr(node, part)):
            old = getattr(node, part)
            kept = [n for n in old if not _holds(dropped, getattr(n, "lineno", 0))]
            if old and not kept and part == "body" and isinstance(node, ast.stmt):
                raise RefusedError(f"{self.path}:{node.lineno}: a skip is all that this body holds")
            setattr(pruned, part, [self._pruned(inner, dropped) for inner in kept])
        return pruned

    @property
    def data(self) -> bytes:
        return self._bom + b"".join(self._lines)

    def header(self) -> "Source":
        """Return the lines above the first top-level `def` or `class`, which hold the imports."""
        starts = (first_line(each) for each in self.tree.body if isinstance(each, Definition))
        lines = self._lines[: next(starts, len(self) + 1) - 1]
        return Source(self.path, self._bom + b"".join(lines), self._end)

    def replacing(self, span: range, lines: Sequence[str]) -> "Source":
        """Return the file with other lines in this place, parsed anew."""
        kept = [b"" if number in span else line for number, line in enumerate(self._lines, 1)]
        data = self._joined(kept, [Insertion(span.start - 1, lines)] if lines else [])
        return Source(self.path, data, self._end)

    def inserting(self, insertions: Iterable[Insertion]) -> bytes:
        return self._joined(list(self._lines), insertions)

    def outline(self, insertions: Sequence[Insertion]) -> bytes:
        """As `inserting`, with `pass` for each body that gets nothing, so that it parses fast."""
        lines, places = list(self._lines), sorted(insertion.after for insertion in insertions)
        for function in _functions(self.tree.body):
            first, last = first_line(function.body[0]), last_line(function)
            untouched = bisect_left(places, function.lineno) == bisect_left(places, last)
            if untouched and self.starts_line(function.body[0]):
                body = f"{self.indent(first)}pass\n".encode()
                lines[first - 1 : last] = [*[b""] * (last - first), body]
        return self._joined(lines, insertions)

    def _joined(self, lines: list[bytes], insertions: Iterable[Insertion]) -> bytes:
        """New lines end as the line before them does."""
        by_line: dict[int, list[str]] = defaultdict(list)
        for insertion in insertions:
            after = insertion.after
            while after and not lines[after - 1]:
                after -= 1
            by_line[after] += insertion.lines
        top = b"".join(line.encode("latin-1") + self._end for line in by_line.pop(0, ()))
        for after, new in by_line.items():
            old = lines[after - 1]
            parts = [old.rstrip(b"\r\n"), *(line.encode("latin-1") for line in new)]
            lines[after - 1] = (_end(old) or self._end).join(parts) + _end(old)
        return self._bom + top + b"".join(lines)


def _functions(body: Sequence[ast.stmt]) -> Iterator[Function]:
    for statement in statements(body):
        if isinstance(statement, Function):
            yield statement
        elif isinstance(statement, ast.ClassDef):
            yield from _functions(statement.body)


def _touches(node: ast.AST, lines: list[int]) -> bool:
    if not isinstance(node, ast.stmt):
        return True
    return bisect_left(lines, first_line(node)) < bisect_left(lines, last_line(node) + 1)


def _holds(lines: list[int], number: int) -> bool:
    return bisect_left(lines, number) < bisect_left(lines, number + 1)


def _end(line: bytes) -> bytes:
    return line[len(line.rstrip(b"\r\n")) :]

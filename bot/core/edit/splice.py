"""Replace parts of lines in a Python file, and leave every other byte as it was."""

import ast
import io
import tokenize
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Self

from bot.core.base.errors import RefusedError
from bot.core.edit.files import TestFile
from bot.core.edit.header import ImportEditor
from bot.core.edit.imports import Import, is_used
from bot.core.edit.source import Source

Position = tuple[int, int]
"""A line from 1, and an offset in it in bytes of UTF-8, as the syntax tree gives them."""
Positioned = ast.expr | ast.stmt | ast.keyword


@dataclass(frozen=True, slots=True, order=True)
class Splice:
    start: Position
    end: Position
    text: str

    @classmethod
    def over(cls, node: Positioned, text: str) -> Self:
        return cls(start_of(node), end_of(node), text)

    @classmethod
    def after(cls, node: Positioned, text: str) -> Self:
        return cls(end_of(node), end_of(node), text)

    @classmethod
    def without_lines(cls, first: int, last: int) -> Self:
        return cls((first, 0), (last + 1, 0), "")


def start_of(node: Positioned) -> Position:
    return node.lineno, node.col_offset


def end_of(node: Positioned) -> Position:
    return node.end_lineno or node.lineno, node.end_col_offset or 0


def parts_of(call: ast.Call) -> list[Positioned]:
    """Return its arguments in the order in which they were written."""
    parts: list[Positioned] = [*call.args, *call.keywords]
    return sorted(parts, key=start_of)


def code_of(node: Positioned, source: Source) -> str:
    """Return a node as it was written."""
    (first, start), (last, end) = start_of(node), end_of(node)
    lines = [line.encode() for line in source.text.split("\n", last)[first - 1 : last]]
    lines[-1] = lines[-1][:end]
    return b"\n".join(lines)[start:].decode()


def spliced(source: Source, splices: Iterable[Splice]) -> Source:
    """Apply the edits, and refuse them if the result doesn't parse."""
    encoding = tokenize.detect_encoding(io.BytesIO(source.data).readline)[0]
    lines = [*source.data.decode(encoding).encode().splitlines(keepends=True), b""]
    end = b"\r\n" if lines[0].endswith(b"\r\n") else b"\n"
    done: Position = (len(lines) + 1, 0)
    for each in sorted(set(splices), reverse=True):
        if each.end > done:
            raise RefusedError(f"{source.path}:{each.start[0]}: two edits overlap here")
        (first, start), (last, stop) = each.start, each.end
        new = lines[first - 1][:start] + each.text.encode().replace(b"\n", end)
        lines[first - 1 : last] = [new + lines[last - 1][stop:], *[b""] * (last - first)]
        done = each.start
    return Source(source.path, b"".join(lines).decode().encode(encoding))


def with_imports(
    file: TestFile, source: Source, needed: Iterable[Import] = (), freed: Iterable[str] = ()
) -> bytes:
    """Add the `needed` imports to an edited file, and drop those `freed` that it no longer uses."""
    editor, before = ImportEditor(file.style, file.predicates.idioms.is_own), source.header()
    unused = sorted(name for name in set(freed) if not is_used(name, source.text, source.tree))
    header = reduce(editor.add, sorted(set(needed)), reduce(editor.remove, unused, before))
    return header.data + source.data[len(before.data) :]

"""Add an import to a file in its sorted place, and take it out again byte for byte.

These work on a file's *header*: its lines up to the first `def` or `class`.
"""

import ast
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from bot.core.edit.imports import Import, imports_in
from bot.core.edit.marks import MARK
from bot.core.edit.python import last_line
from bot.core.edit.source import Source
from bot.core.edit.style import Style

Statement: TypeAlias = ast.Import | ast.ImportFrom

_WRAPPED = f"(  {MARK}"
"""Shows that we wrapped the statement, and so may unwrap it."""


@dataclass(frozen=True, slots=True)
class ImportEditor:
    style: Style
    is_own: Callable[[str], bool]
    """Whether a top-level package is the repository's."""

    def add(self, source: Source, new: Import) -> Source:
        blocks = _blocks(source)
        for statement in (each for block in blocks for each in block):
            if self._may_join(statement, new, blocks) and (
                joined := self._join(source, statement, new.name)
            ):
                return joined
        if not blocks:
            return _first_import(source, str(new))
        related = [b for b in blocks if any(_first(each).package == new.package for each in b)]
        is_plain = self._section(new) < 2 or new.package == "pytest"
        block = related[0] if related and not is_plain else blocks[0]
        late = "  # noqa: E402" if "E402" in source.segment(block[0]) else ""
        after, lines = self._place(source, block, new, f"{new}{late}")
        return source.replacing(range(after + 1, after + 1), lines)

    def remove(self, source: Source, name: str) -> Source:
        """Take out the import that binds a name, if the header has one."""
        for statement in (each for block in _blocks(source) for each in block):
            for alias, imported in zip(statement.names, imports_in([statement]), strict=True):
                if imported.bound == name and imported.module != "__future__":
                    if len(statement.names) == 1:
                        return _without_statement(source, statement)
                    return self._unwrapped(_without_name(source, statement, alias))
        return source

    def _may_join(self, statement: Statement, new: Import, blocks: list[list[Statement]]) -> bool:
        have = list(imports_in([statement]))
        if not new.name or new.alias or have[0].module != new.module:
            return False
        if self.style.imports.one_per_line or any(e.alias or e.name in ("", "*") for e in have):
            return False
        sources = [
            i.module for block in blocks for i in map(_first, block) if i.name and not i.alias
        ]
        return self.style.imports.enforced or len(have) > 1 or len(set(sources)) == len(sources)

    def _join(self, source: Source, statement: Statement, name: str) -> Source | None:
        aliases, first = statement.names, statement.lineno
        earlier = [each for each in aliases if _member_key(each.name) < _member_key(name)]
        if first != last_line(statement):
            if not all(re.match(r"\s*\w+,\s*(#|$)", source.line(a.lineno)) for a in aliases):
                return None
            after = earlier[-1].lineno if earlier else first
            line = f"{source.indent(aliases[0].lineno)}{name},"
            return source.replacing(range(after + 1, after + 1), [line])
        line = source.line(first)
        at = (earlier[-1].end_col_offset or 0) if earlier else aliases[0].col_offset
        joined = line[:at] + (f", {name}" if earlier else f"{name}, ") + line[at:]
        if len(joined) <= self.style.width:
            return source.replacing(range(first, first + 1), [joined])
        if not self.style.imports.enforced or "#" in line:
            return None
        names = [each.name for each in aliases]
        names.insert(aliases.index(earlier[-1]) + 1 if earlier else 0, name)
        start = line[: aliases[0].col_offset].removesuffix("(")
        lines = [start + _WRAPPED, *(f"{self.style.step}{each}," for each in names), ")"]
        return source.replacing(range(first, first + 1), lines)

    def _unwrapped(self, source: Source) -> Source:
        for statement in (each for block in _blocks(source) for each in block):
            first = source.line(statement.lineno)
            line = first.removesuffix(_WRAPPED) + ", ".join(map(ast.unparse, statement.names))
            only_ours = source.segment(statement).count("#") == 1
            if first.endswith(_WRAPPED) and only_ours and len(line) <= self.style.width:
                return source.replacing(range(statement.lineno, last_line(statement) + 1), [line])
        return source

    def _place(
        self, source: Source, block: list[Statement], new: Import, line: str
    ) -> tuple[int, list[str]]:
        """Return the line to insert after, and the lines. A blank line sets sections apart."""
        section = self._section(new)
        groups = _groups(source, block)
        related = [g for g in groups if any(_first(each).package == new.package for each in g)]
        alike = [g for g in groups if any(self._section(_first(each)) == section for each in g)]
        if not (related or alike):
            earlier = [each for each in block if self._section(_first(each)) < section]
            return (last_line(earlier[-1]), ["", line]) if earlier else (_top(block), [line, ""])
        peers, *later = (
            [each for each in group if self._section(_first(each)) == section] or group
            for group in related or alike
        )
        key = self._sort_key(peers)
        for group in later:  # a comment between two imports has a blank line above it
            if key(_first(peers[-1])) <= key(_first(group[0])) <= key(new):
                peers = group
        earlier = [each for each in peers if key(_first(each)) <= key(new)]
        return (last_line(earlier[-1]) if earlier else _top(peers)), [line]

    def _sort_key(self, peers: Sequence[Statement]) -> Callable[[Import], tuple[object, ...]]:
        """Use isort's usual order, unless the settings or the file show the other one."""
        kinds = [bool(_first(each).name) for each in peers]
        mixed = self.style.imports.by_module_only or kinds != sorted(kinds)
        return lambda each: (
            bool(each.name) and not mixed,
            _natural(each.module.lower()),
            bool(each.name),
            _member_key(each.name),
        )

    def _section(self, imported: Import) -> int:
        order, package = self.style.imports, imported.package
        if package in sys.stdlib_module_names:
            return 0 if package == "__future__" else 1
        if not package:
            return 4
        own = package in order.first_party or self.is_own(package)
        return 3 if own and package not in order.third_party else 2


def without_marks(source: Source) -> Source:
    """Drop our comment from an import that stays wrapped when the file's last skip goes."""
    for statement in (each for block in _blocks(source) for each in block):
        if (line := source.line(statement.lineno)).endswith(_WRAPPED):
            span = range(statement.lineno, statement.lineno + 1)
            source = source.replacing(span, [line.removesuffix(_WRAPPED) + "("])
    return source


def _blocks(source: Source) -> list[list[Statement]]:
    """Return the runs of imports that no other statement interrupts."""
    blocks: list[list[Statement]] = [[]]
    for statement in source.tree.body:
        if isinstance(statement, Statement) and ";" not in source.segment(statement).split("#")[0]:
            blocks[-1].append(statement)
        elif blocks[-1]:
            blocks.append([])
    return list(filter(None, blocks))


def _groups(source: Source, block: list[Statement]) -> list[list[Statement]]:
    groups = [[block[0]]]
    for above, below in pairwise(block):
        if not all(source.line(n).strip() for n in range(last_line(above) + 1, below.lineno)):
            groups.append([])
        groups[-1].append(below)
    return groups


def _first(statement: Statement) -> Import:
    return next(imports_in([statement]))


def _top(statements: Sequence[Statement]) -> int:
    return statements[0].lineno - 1


def _member_key(name: str) -> tuple[object, ...]:
    """isort puts constants first, then classes, then the rest."""
    kind = 0 if name.isupper() and len(name) > 1 else 1 if name[:1].isupper() else 2
    return kind, _natural(name.lower()), name


def _natural(text: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), text)


def _first_import(source: Source, line: str) -> Source:
    """It goes below the docstring, or the comments that open the file."""
    body, after = source.tree.body, 0
    if body and ast.get_docstring(source.tree, clean=False) is not None:
        after = last_line(body[0])
    else:
        while source.line(after + 1).startswith("#"):
            after += 1
    if after:
        return source.replacing(range(after + 1, after + 1), ["", line])
    return source.replacing(range(1, 1), [line, *[""] * (1 if body else 2)])


def _without_statement(source: Source, statement: Statement) -> Source:
    """A statement that was a section by itself takes its blank lines with it."""
    first, stop = statement.lineno, last_line(statement) + 1

    def is_blank(number: int) -> bool:
        return 0 < number <= len(source) and not source.line(number).strip()

    others = [each for block in _blocks(source) for each in block if each is not statement]
    opens = not any(last_line(each) < first for each in others)
    if opens and is_blank(stop) and any(each.lineno == stop + 1 for each in others):
        stop += 1
    elif is_blank(first - 1) and not any(each.lineno == stop for each in others):
        first -= 1
    elif first == 1:
        while is_blank(stop):
            stop += 1
    return source.replacing(range(first, stop), [])


def _without_name(source: Source, statement: Statement, alias: ast.alias) -> Source:
    line, span = source.line(alias.lineno), range(alias.lineno, alias.lineno + 1)
    before, after = line[: alias.col_offset], line[alias.end_col_offset :]
    if not before.strip() and after.strip() in ("", ","):
        return source.replacing(span, [])
    if before.rstrip().endswith(","):
        return source.replacing(span, [before.rstrip()[:-1].rstrip() + after])
    return source.replacing(span, [before + re.sub(r"^\s*,\s*", "", after)])

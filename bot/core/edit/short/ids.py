"""What the source shows about the ids that pytest puts in brackets after a def's name."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from bot.core.edit import generators
from bot.core.edit.imports import names_in
from bot.core.edit.python import Function, arguments_of
from bot.core.edit.short.constants import NotLiteralError
from bot.core.edit.short.fixtures import BUILT_IN, Fixtures
from bot.core.edit.short.globs import UNKNOWN
from bot.core.edit.short.parameters import (
    ParameterRow,
    inputs_of,
    mark_rows,
    marks_among,
    with_pytest_ids,
)
from bot.core.edit.short.selectors import Selector
from bot.core.edit.suites import Framework

_CHANGES_IDS = r"pytest_make_parametrize_id|\._nodeid\b|\.own_markers\b"
_ADDS_TO_IDS = r"pytest_generate_tests|pytest_plugins|fixture\([^@]*?\bparams *="
_PLAIN_ID = re.compile(r"[\w.+ -]{1,100}", re.ASCII)


@dataclass(frozen=True)
class Ids:
    """An id has one part for each *column*: a fixture with parameters, or a `parametrize` mark."""

    fixtures: Fixtures
    function: Function

    def inputs(self, ending: str, *, glob: bool) -> Selector:
        """Return the arguments' values in the tests that end so, or raise `NotLiteralError`."""
        columns = [*self._from_fixtures, *self._from_marks]
        if glob and self._has_other_arguments(columns):
            if not ending.startswith("[*"):  # a fixture's part comes first in an id
                raise NotLiteralError
            columns = self._from_marks
        rows = with_pytest_ids(columns)
        if glob:
            rows = self._with_unseen_parts(rows, columns)
        return inputs_of(rows, self.function, ending, glob=glob)

    def _with_unseen_parts(
        self, rows: list[ParameterRow], columns: list[list[ParameterRow]]
    ) -> list[ParameterRow]:
        """Mark where the real ids may hold more than the columns show, as a glob can match it."""
        marked = _names(self._from_marks)
        read = _names(columns) - marked
        has_more = self.fixtures.may_add_to_id(self._arguments, marked, read)
        is_anywhere = (has_more and read) or (
            self._may_have_unseen_marks and (has_more or self._has_other_arguments(columns))
        )
        if is_anywhere or self.fixtures.mention(_CHANGES_IDS):
            return [replace(row, shown=UNKNOWN) for row in rows]
        return [replace(r, shown=f"[{UNKNOWN}{r.shown[1:]}") for r in rows] if has_more else rows

    def proves(self, ending: str) -> bool:
        """Whether the marks spell this id out, and nothing in sight adds to it."""
        with suppress(NotLiteralError):
            columns = self._literal
            if not (self._has_other_arguments(columns) or self._has_other_marks):
                is_listed = [row.endings for row in with_pytest_ids(columns)].count((ending,)) == 1
                return is_listed and not self.fixtures.mention(_ADDS_TO_IDS)
        return False

    def lacking(self, ending: str) -> list[str]:
        """Return the ids of a mark, if the ending has none of them. Plugins may add other parts."""
        with suppress(NotLiteralError):
            for rows in self._literal:
                ids = [row.endings[0] for row in rows]
                if not any(re.search(rf"(?<!\w){re.escape(each)}(?!\w)", ending) for each in ids):
                    return ids
        return []

    def example(self) -> str:
        """Return a glob for some of the tests that fixtures make, by choice those on a GPU."""
        with suppress(NotLiteralError):
            if ids := [[row.endings[0] for row in rows] for rows in self._from_fixtures]:
                word = "cuda" if any("cuda" in each for each in ids) else ids[0][0]
                if self._has_other_arguments(self._from_fixtures):
                    return f"[*{word}*]"
                return f"[{'-'.join(word if word in each else '*' for each in ids)}]"
        return ""

    @cached_property
    def _decorators(self) -> list[ast.expr]:
        return self.fixtures.suite.decorators_of(self.function)

    @cached_property
    def _marks(self) -> list[ast.Call]:
        return marks_among(self._decorators)

    @cached_property
    def _from_marks(self) -> list[list[ParameterRow]]:
        return [mark_rows(mark, self.fixtures.suite.module) for mark in self._marks]

    @cached_property
    def _from_fixtures(self) -> list[list[ParameterRow]]:
        """Return the fixtures' columns, unless a mark that we can't see may replace a fixture."""
        if not self._is_usual or self._may_have_unseen_marks:
            return []
        return self.fixtures.columns(self._arguments, _names(self._from_marks))

    @cached_property
    def _literal(self) -> list[list[ParameterRow]]:
        """Return the columns of those marks whose every id is certain."""
        suite = self.fixtures.suite
        in_class = {name for cls in suite.classes for name in cls.scope}
        if not self._is_usual or any(names_in(mark) & in_class for mark in self._marks):
            return []
        return [
            rows
            for mark, rows in zip(self._marks, self._from_marks, strict=True)
            if generators.is_parametrize_mark(mark)
            if all(row.is_certain and _PLAIN_ID.fullmatch(row.endings[0]) for row in rows)
            if 0 < len({row.endings for row in rows}) == len(rows)  # pytest numbers repeated ids
        ]

    @property
    def _is_usual(self) -> bool:
        return self.fixtures.suite.runner is Framework.PYTEST and not self.fixtures.mention(
            _CHANGES_IDS
        )

    @property
    def _may_have_unseen_marks(self) -> bool:
        known = (each in self._marks or generators.keeps_name(each) for each in self._decorators)
        return not all(known) or self._has_other_marks

    @property
    def _has_other_marks(self) -> bool:
        """Whether `pytestmark`, another class or a class's decorator may add parameters."""
        suite, scopes = self.fixtures.suite, self.fixtures.scopes
        others: list[ast.AST] = [d for cls in suite.classes[1:] for d in cls.node.decorator_list]
        others += [each for _, scope in scopes for each in scope.get("pytestmark", ())]
        is_unseen = len(suite.names) > 1 or any(map(generators.may_be_copied, suite.classes))
        return is_unseen or any("parametrize" in ast.unparse(each) for each in others)

    @property
    def _arguments(self) -> list[str]:
        return arguments_of(self.function)[bool(self.fixtures.suite.names) :]

    def _has_other_arguments(self, columns: list[list[ParameterRow]]) -> bool:
        return not (_names(columns) | BUILT_IN).issuperset(self._arguments)


def _names(columns: list[list[ParameterRow]]) -> set[str]:
    """Return the arguments that the columns give. A subject may be `device.type`."""
    return {subject.partition(".")[0] for rows in columns for row in rows for subject in row.values}

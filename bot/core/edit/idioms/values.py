"""What an expression is known to be while a definition is traced."""

import ast
from collections import ChainMap
from dataclasses import dataclass
from typing import TypeAlias

from bot.core.edit.modules import Module
from bot.core.edit.python import Function


@dataclass(frozen=True, slots=True)
class Unknown:
    name: str = ""
    """The dotted name that it came from, if any."""

    @property
    def last(self) -> str:
        return self.name.rpartition(".")[2]


@dataclass(frozen=True, slots=True)
class Namespace:
    """A module of the repository."""

    name: str
    path: str


@dataclass(frozen=True, slots=True, eq=False)
class Bindings:
    module: Module
    variables: "ChainMap[str, Value]"


@dataclass(frozen=True, slots=True)
class Closure:
    node: Function | ast.Lambda
    frame: Bindings


@dataclass(frozen=True, slots=True)
class SkipMark:
    """A decorator such as `unittest.skipIf(...)`, before it is applied."""

    skips: bool
    reason: str
    needs_pytest: bool


@dataclass(frozen=True, slots=True)
class Test:
    """Stands for the test's function, with the mark that skips it if it has one."""

    mark: SkipMark | None = None


class Skipped(Exception):
    def __init__(self, reason: str, *, needs_pytest: bool = False) -> None:
        self.reason, self.needs_pytest = reason, needs_pytest


class UntraceableError(Exception):
    """The code does something that the tracer doesn't follow."""


Value: TypeAlias = (
    "str | int | float | tuple[Value, ...] | Unknown | Namespace | Closure | SkipMark | Test"
    " | Skipped | None"
)


def joined(parts: "tuple[Value, ...]") -> str:
    """Stand for any text that is built from these. Only whether it holds the reason matters."""
    return " ".join(
        part if isinstance(part, str) else joined(part) if isinstance(part, tuple) else "?"
        for part in parts
    )

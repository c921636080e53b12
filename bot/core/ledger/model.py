"""The ledger's entries, and the tests that they name."""

import re
from dataclasses import dataclass, field
from datetime import date
from fnmatch import fnmatchcase

from bot.core.base.errors import RefusedError
from bot.core.base.pulls import Issue
from bot.core.base.tickets import Ticket

LEDGER_DIR = ".github/skips"
LEDGER_FORMAT = 1
MAX_NAME = 2000
MAX_REASON = 1000

_CLASSES = re.compile(r"(?:[\w*?]+(?:::|\.))*")


class NoSuchTestError(RefusedError):
    """The source shows that the test can't exist. The message gives the nearest names."""


@dataclass(frozen=True, slots=True)
class Skip:
    """One entry of the ledger. A test with two tickets has two."""

    test: str
    """In pytest's form, from the repository's root; or any other runner's name for it."""
    ticket: Ticket
    reason: str
    platforms: tuple[str, ...] = ()
    """Empty for everywhere."""
    xfail: bool = False
    glob: bool = False
    """`*` and `?` in the test's name, though not in its path, stand for other characters."""
    added: date | None = None
    origin: tuple[str, int] | None = field(default=None, compare=False)
    """The ledger file and the line that it was read from."""

    @property
    def path(self) -> str | None:
        """The Python file that holds the test, or None if the test isn't Python."""
        return split_test(self.test)[0]

    @property
    def name(self) -> str:
        """The test without its path."""
        return split_test(self.test)[1]

    def covers(self, test: str) -> bool:
        """Whether the skip applies to this test.

        As in pytest, a function's name without brackets stands for all of its parameters.
        """
        path, name = split_test(test)
        if path != self.path:
            return False
        if self.glob:
            return fnmatchcase(name, fnmatch_pattern(self.name))
        return self.name in (name, name.partition("[")[0] if path else name)


@dataclass(frozen=True, slots=True)
class Located:
    """A test that the source has, or may generate."""

    test: str
    """As the ledger writes it."""
    path: str | None
    """None if the test isn't Python."""
    confirmed: bool
    """The source proves the name. Most generated ones are proved only by a run that lists them."""
    generator: str = ""
    """The decorators that generate the name, without their layout, so that they compare."""
    positional: bool = False
    """The name counts inputs (`test_pad1`), so on another branch it may mean another input."""
    narrower: str = ""
    """A glob for some of the tests that the name stands for, if fixtures make several of it."""


def split_test(test: str) -> tuple[str | None, str]:
    """Split `path.py::Class::name` after the path. `Class.name` is taken for `Class::name`."""
    path, found, name = test.partition(".py::")
    return (f"{path}.py", pytest_form(name)) if found else (None, test)


def pytest_form(name: str) -> str:
    """Turn the dots after classes into `::`. Those in a generated name (`test_0.5`) stay."""
    classes = match[0] if (match := _CLASSES.match(name)) else ""
    if "::" in classes:
        return name
    parts = classes.split(".")[:-1]
    depth = next((at for at, part in enumerate(parts) if part.startswith("test")), len(parts))
    return name.replace(".", "::", depth)


def fnmatch_pattern(glob: str) -> str:
    """Convert one of our globs, in which brackets stand for themselves, for `fnmatch`."""
    return glob.replace("[", "[[]")


@dataclass(frozen=True, slots=True)
class Tracking:
    """What can track a failing test: the main branch's ledger, and the labelled open issues."""

    ledger: tuple[Skip, ...] = ()
    issues: tuple[Issue, ...] = ()


def union(a: tuple[str, ...], b: tuple[str, ...]) -> tuple[str, ...]:
    """Join two sets of platforms, where the empty one means everywhere."""
    return tuple(sorted({*a, *b})) if a and b else ()

"""The hand-written skips that can be taken out, and which of their cases hide a fault."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256

from bot.core.audit.constructs import Alternative, Construct, Constructs
from bot.core.audit.faults import may_hide_a_fault
from bot.core.audit.model import SourceSkip
from bot.core.audit.python import python_skips
from bot.core.base.errors import RefusedError
from bot.core.base.tickets import HomeRepo
from bot.core.base.trees import Tree
from bot.core.config.platforms import Platforms
from bot.core.edit.python import Function
from bot.core.edit.repository import Repository

_SET_UP = re.compile(r"::(?:setUp|setup|asyncSetUp)\w*$")
_SKIPS = re.compile(r"(?i)(?:raise |return )?[\w.]*(?:skip|xfail)")


@dataclass(frozen=True, slots=True)
class HandSkip:
    construct: Construct
    faults: tuple[Alternative, ...]
    """Its cases that may hide a fault. None asks for equipment, such as a second GPU."""
    has_twin: bool = False
    """Another skip of its test has the same code, but another row, guard or comment."""

    @property
    def skip(self) -> SourceSkip:
        return self.construct.skip

    @property
    def test(self) -> str:
        """What it keeps from running: a test, a class or a file."""
        return _SET_UP.sub("", self.skip.test.removesuffix("[...]"))

    @property
    def is_removable(self) -> bool:
        return _can_be_taken_out(self.construct)

    @property
    def row(self) -> ast.AST | None:
        """The call of `pytest.param` that it marks, if any."""
        path = self.construct.path
        return path[-3] if isinstance(path[-2], ast.keyword) else None

    @property
    def guards(self) -> list[ast.expr]:
        """The conditions of the `if` statements around it."""
        return [each.test for each in self.construct.path if isinstance(each, ast.If)]

    @property
    def key(self) -> str:
        """Identifies it among its test's skips, wherever it moves and however it is laid out."""
        return self.full_key if self.has_twin else self.code_key

    @property
    def keys(self) -> tuple[str, str]:
        """Those by which a proposal may have stored it, since a twin may have gone meanwhile."""
        return self.key, self.full_key

    @property
    def code_key(self) -> str:
        parts = (self.construct.path[-1], self.construct.condition)
        return _digest(ast.unparse(p) for p in parts if p)

    @property
    def full_key(self) -> str:
        """Also covers its row, its guards and what its comments say."""
        calls = (each for each in self.construct.path[:-3] if isinstance(each, ast.Call))
        argnames = [name for call in calls for name in call.args[:1]]
        code = map(ast.unparse, filter(None, [*argnames, self.row, *self.guards]))
        tickets = map(str, (*self.skip.tickets, *self.skip.waits_for))
        return _digest([self.code_key, *code, self.skip.reason, *tickets])


class HandSkips:
    def __init__(self, tree: Tree, platforms: Platforms, home: HomeRepo) -> None:
        self.repository, self.home = Repository(tree, platforms), home
        self.constructs = Constructs(self.repository.project, platforms, home)

    def in_files(self, paths: Iterable[str]) -> Iterator[HandSkip]:
        """Yield the skips that can be taken out."""
        return (each for each in self.all_in(paths) if each.is_removable)

    def all_in(self, paths: Iterable[str]) -> Iterator[HandSkip]:
        """Yield every hand-written skip. A file that this Python can't parse has none."""
        for path, data in self.repository.tree.read_many(p for p in paths if p.endswith(".py")):
            with suppress(RefusedError):
                found = filter(None, map(self.constructs.of, python_skips(path, data, self.home)))
                yield from _with_twins([HandSkip(each, _faults(each)) for each in found])


def _with_twins(skips: Sequence[HandSkip]) -> Iterator[HandSkip]:
    alike = defaultdict(set)
    for each in skips:
        alike[each.test, each.code_key].add(each.full_key)
    return (replace(each, has_twin=len(alike[each.test, each.code_key]) > 1) for each in skips)


def _digest(parts: Iterable[str]) -> str:
    return sha256(" ".join(parts).encode()).hexdigest()[:12]


def _faults(construct: Construct) -> tuple[Alternative, ...]:
    return tuple(each for each in construct.cases if may_hide_a_fault(construct.skip, each))


def _can_be_taken_out(construct: Construct) -> bool:
    """One in a helper or in a table doesn't show which tests it skips.

    Without one in an `except`, or in a test that is still to be written, a pass would be untrue.
    """
    *above, holder, node = construct.path
    functions = [each for each in (*above, holder) if isinstance(each, Function)]
    if any(isinstance(each, ast.ExceptHandler) for each in above):
        return False
    guards = (each.test for each in above if isinstance(each, ast.If))
    if any(isinstance(inner, ast.NamedExpr) for guard in guards for inner in ast.walk(guard)):
        return False  # the rest of the test may read the variable that `:=` sets
    if functions and functions[0].name.startswith("test") and _is_stub(functions[0], holder):
        return False
    if functions and not functions[0].name.startswith(("test", "setUp", "setup", "asyncSetUp")):
        return False
    if node in getattr(holder, "decorator_list", ()):
        return len(functions) < 2
    if isinstance(holder, ast.Assign):
        return ast.unparse(holder.targets[0]) == "pytestmark"
    if isinstance(holder, ast.keyword):
        return holder.arg == "marks" and bool(functions)
    is_statement = isinstance(holder, ast.Expr | ast.Raise | ast.Return)
    return is_statement and len(functions) < 2 and not _is_a_dead_end(holder, above)


def _is_a_dead_end(skip: ast.AST, above: Sequence[ast.AST]) -> bool:
    """Whether the test, without the skip, would return or go past a branch that does its work."""
    inner = skip
    for guard in reversed(above):
        if not isinstance(guard, ast.If) or (inner is not skip and guard.orelse != [inner]):
            break
        own, other = (
            (guard.body, guard.orelse) if inner in guard.body else (guard.orelse, guard.body)
        )
        leaves = any(isinstance(e, ast.Return | ast.Continue) and e is not skip for e in own)
        if leaves or not all(map(_only_skips, other)):
            return True
        inner = guard
    return False


def _only_skips(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.If):
        return all(map(_only_skips, (*statement.body, *statement.orelse)))
    return bool(_SKIPS.match(ast.unparse(statement)))


def _is_stub(test: Function, skip: ast.AST) -> bool:
    rest = (each for each in test.body if each is not skip and not isinstance(each, ast.Pass))
    return all(isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant) for each in rest)

"""Read the values that a test's fixtures give it, where they have parameters."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from bot.core.edit.imports import names_in
from bot.core.edit.modules import Codebase, Module, Scope
from bot.core.edit.python import Function, arguments_of, dotted, expression, last_name
from bot.core.edit.short.constants import NotLiteralError, entries_of
from bot.core.edit.short.parameters import ParameterRow, mark_rows, row_of
from bot.core.edit.suites import Suite

BUILT_IN = {"request", "tmp_path", "tmpdir", "monkeypatch", "capsys", "capfd", "caplog", "recwarn"}
"""pytest's own fixtures, which have no parameters."""
_ALSO_BUILT_IN = {"doctest_namespace", "pytestconfig", "tmp_path_factory", "tmpdir_factory"}


@dataclass(frozen=True, slots=True)
class _FixtureColumn:
    rows: list[ParameterRow]
    kind: str
    """What gives the parameters. The order of two kinds in an id depends on how pytest is run."""
    place: int = 0


@dataclass(frozen=True)
class Fixtures:
    """The fixtures and hooks that one suite's tests can see in the repository."""

    project: Codebase
    suite: Suite

    @cached_property
    def scopes(self) -> list[tuple[Module, Scope]]:
        """Return the classes, the module and each `conftest.py` above it, the nearest first."""
        folders = self.suite.module.path.split("/")[:-1]
        paths = ("/".join([*folders[:n], "conftest.py"]) for n in range(len(folders), -1, -1))
        modules = [self.suite.module, *filter(None, map(self.project.readable, paths))]
        classes = [(cls.module, cls.scope) for cls in self.suite.classes]
        return [*classes, *((module, module.scope) for module in modules)]

    def mention(self, pattern: str) -> bool:
        return any(re.search(pattern, module.source.text) for module, _ in self.scopes)

    def columns(
        self, arguments: Sequence[str], marked: Collection[str]
    ) -> list[list[ParameterRow]]:
        """Return the rows of each argument that can be read, in their likely order in an id.

        No two share an id, so a wrong order matches no real test, and never another one.
        """
        found: list[_FixtureColumn] = []
        for name in (each for each in arguments if each not in (*marked, *self._generated)):
            with suppress(NotLiteralError):
                found.append(self._column(name, marked))
        columns = [each.rows for each in sorted(found, key=lambda each: each.place) if each.rows]
        ids = [ending for rows in columns for row in rows for ending in row.endings]
        is_ordered = len({each.kind for each in found}) == 1
        return columns if is_ordered and len(set(ids)) == len(ids) else []

    def may_add_to_id(
        self, arguments: Sequence[str], marked: Collection[str], read: Collection[str]
    ) -> bool:
        """Whether the test may use a fixture with parameters, other than those that were `read`."""
        if self.mention(r"usefixtures|pytest_plugins|fixturenames(?:\.(?:app|ins|ext)| *\+=)"):
            return True
        names, settled = [*arguments, *self._automatic], {*marked, *BUILT_IN, *_ALSO_BUILT_IN}
        for name in names:
            if name in settled:
                continue
            try:
                _, fixture = self._definition(name)
            except NotLiteralError:
                return True
            if name in read:
                settled |= names_in(_result(fixture) or ast.Constant(None)) & {*self._generated}
            elif name in self._generated or "params" in ast.unparse(fixture.decorator_list[0]):
                return True
            settled.add(name)
            names.extend(each for each in arguments_of(fixture) if each != "self")
        return False

    @property
    def _automatic(self) -> Iterator[str]:
        """Yield the names of the `autouse` fixtures."""
        for name, bindings in (each for _, scope in self.scopes for each in scope.items()):
            decorators = (d for b in bindings if isinstance(b, Function) for d in b.decorator_list)
            keywords = (each.arg for d in decorators for each in getattr(d, "keywords", ()))
            if "autouse" in keywords:
                yield name

    @cached_property
    def _generated(self) -> list[str]:
        """Return the words in the strings of `pytest_generate_tests`, which name its parameters."""
        strings = [
            (node.lineno, node.col_offset, node.value)
            for node in self._hook_nodes
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        return [word for *_, text in sorted(strings) for word in re.split(r"[, ]+", text)]

    @cached_property
    def _hook_nodes(self) -> list[ast.AST]:
        hooks = (
            hook for _, scope in self.scopes for hook in scope.get("pytest_generate_tests", ())
        )
        return [node for hook in hooks for node in ast.walk(hook)]

    def _column(self, name: str, marked: Collection[str]) -> _FixtureColumn:
        """Read a fixture that gives its own parameter, or looks a hook's parameter up in a dict."""
        module, fixture = self._definition(name)
        [decorator] = fixture.decorator_list
        given = {each.arg: each.value for each in getattr(decorator, "keywords", ())}
        match _result(fixture):
            case ast.Attribute(ast.Name("request"), "param") if "params" in given:
                ids = [ast.keyword("ids", given["ids"])] if "ids" in given else []
                mark = ast.Call(decorator, [ast.Constant(name), given["params"]], ids)
                kind = str(
                    [ast.unparse(given[key]) for key in ("scope", "autouse") if key in given]
                )
                found = _FixtureColumn(mark_rows(mark, module), kind)
            case ast.Subscript(table, ast.Name(key)) if (
                "params" not in given
                and key in arguments_of(fixture)
                and key not in marked
                and self._is_generated(key)
            ):
                rows = [
                    replace(_entry_row(name, id, value, module), shown=id)
                    for id, value in entries_of(table, module).items()
                ]
                found = _FixtureColumn(rows, "hook", self._generated.index(key))
            case _:
                raise NotLiteralError
        return replace(found, rows=[self._for_test(row, module) for row in found.rows])

    def _definition(self, name: str) -> tuple[Module, Function]:
        if not self.mention(rf"\bname *= *[\"']{re.escape(name)}[\"']"):
            for module, scope in self.scopes:
                match scope.get(name) or scope.get("*"):
                    case [ast.FunctionDef(decorator_list=[only]) as fixture]:
                        if last_name(only) == "fixture":
                            return module, fixture
                        break
                    case [*_]:
                        break
        raise NotLiteralError

    def _is_generated(self, name: str) -> bool:
        """Whether a hook gives the name its values, and leaves pytest to print them as they are."""
        keywords = {node.arg for node in self._hook_nodes if isinstance(node, ast.keyword)}
        is_fixture = any(name in scope for _, scope in self.scopes)
        return name in self._generated and not is_fixture and not keywords & {"id", "ids"}

    def _for_test(self, row: ParameterRow, origin: Module) -> ParameterRow:
        """Drop a value whose names mean something else in the test's file, or nothing."""
        here = self.suite.module
        shared = {each.bound for each in origin.imports if each.package and each in here.imports}
        unshared = set() if origin is here else {*origin.scope, *here.scope} - shared
        values = {
            subject: None if not code or names_in(expression(code)) & unshared else code
            for subject, code in row.values.items()
        }
        return replace(row, values=values)


def _result(fixture: Function) -> ast.expr | None:
    """Return the one expression that the fixture gives, if it assigns to none of its names."""
    nodes = list(ast.walk(fixture))
    results = [node.value for node in nodes if isinstance(node, ast.Return | ast.Yield)]
    if len(results) != 1 or not results[0]:
        return None
    return None if names_in(results[0]) & set(_assigned(nodes)) else results[0]


def _assigned(nodes: Sequence[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(getattr(node, "ctx", None), ast.Store):
            yield dotted(node).partition(".")[0]


def _entry_row(name: str, key: str, value: ast.expr, module: Module) -> ParameterRow:
    """Compare a PyTorch device by its type, as `cuda:0` doesn't equal `cuda`."""
    match value:
        case ast.Call(args=[ast.Constant(str(device))]) if dotted(value) == "torch.device":
            return ParameterRow((key,), {f"{name}.type": repr(device.partition(":")[0])})
        case ast.Call() if last_name(value) == "xla_device":
            return ParameterRow((key,), {f"{name}.type": repr("xla")})
    return row_of((key,), {name: value}, module)

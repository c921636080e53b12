"""What a module binds, and where a class's bases are, as far as source alone can tell."""

import ast
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import TypeAlias

from bot.core.base.errors import RefusedError
from bot.core.base.trees import Tree
from bot.core.edit.imports import Import, imports_in, is_used
from bot.core.edit.marks import Marks, read_marks
from bot.core.edit.python import Definition, dotted, statements
from bot.core.edit.source import Source

Scope: TypeAlias = dict[str, list[ast.stmt]]

FRAMEWORK_CASES = frozenset(
    {
        "unittest.TestCase",
        "unittest.case.TestCase",
        "unittest.IsolatedAsyncioTestCase",
        "absl.testing.absltest.TestCase",
        "absl.testing.parameterized.TestCase",
        "torch.testing._internal.common_utils.TestCase",
        "torch.testing._internal.common_nn.NNTestCase",
    }
)
"""Bases that bring no tests and whose set-up no test can break. Their source isn't read."""

UNKNOWN = "?"
_MAX_HOPS = 16
_READ_ALL_UP_TO = 200


def scope_of(body: Sequence[ast.stmt]) -> Scope:
    """Return the statements that bind or delete each name. Star imports are under `*`."""
    scope: Scope = defaultdict(list)
    for statement in statements(body):
        for name in _bound(statement):
            scope[name].append(statement)
    return dict(scope)


def _bound(statement: ast.stmt) -> list[str]:
    if isinstance(statement, Definition):
        return [statement.name]
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return [*dict.fromkeys(_local_name(alias) for alias in statement.names)]
    if isinstance(statement, ast.Assign | ast.Delete):
        targets = statement.targets
    elif isinstance(statement, ast.AnnAssign | ast.For):
        targets = [statement.target]
    else:
        return []
    names = (node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))
    return [name.id for name in names if not isinstance(name.ctx, ast.Load)]


def _local_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


class Module:
    """A file without our edits."""

    def __init__(self, source: Source) -> None:
        self.source, self.path = source, source.path
        self.scope = scope_of(source.tree.body)
        self._used: dict[str, bool] = {}

    @cached_property
    def imports(self) -> list[Import]:
        """Those that surely hold from the first `def` or `class` on."""
        header = takewhile(lambda each: not isinstance(each, Definition), self.source.tree.body)
        return [each for each in imports_in(header) if self._only_imported(each.bound)]

    @cached_property
    def is_script(self) -> bool:
        """Whether its tests may run without pytest, from a main guard that doesn't start it."""
        guard = re.search(r"^if .*[\"']__main__[\"']", self.source.text, re.MULTILINE)
        starts = guard or re.search(r"\b(?:unittest|absltest)\.main\(", self.source.text)
        return starts is not None and "pytest.main(" not in self.source.text

    def uses(self, name: str) -> bool:
        if name not in self._used:
            is_spelt_once = name in self.scope and self._words[name] == 1
            self._used[name] = not is_spelt_once and is_used(
                name, self.source.text, self.source.tree
            )
        return self._used[name]

    @cached_property
    def _words(self) -> Counter[str]:
        return Counter(re.findall(r"\w+", self.source.text))

    def imported_as(self, module: str) -> str | None:
        """Return the name that holds `module`. An unused import may be ours, and may go."""
        names = (each.bound for each in self.imports if not each.name and each.target == module)
        return next((name for name in names if name.isascii() and self.uses(name)), None)

    def _only_imported(self, name: str) -> bool:
        return all(isinstance(binding, ast.Import | ast.ImportFrom) for binding in self.scope[name])


@dataclass(frozen=True)
class Class:
    module: Module
    node: ast.ClassDef

    @cached_property
    def scope(self) -> Scope:
        return scope_of(self.node.body)


Meaning: TypeAlias = Class | str
"""A class of the repository, or the dotted name of something that we can't see into."""


@dataclass(frozen=True, slots=True)
class Lineage:
    classes: tuple[Class, ...]
    """The class and its bases in the repository, each before its own bases."""
    foreign: frozenset[str]


class Codebase:
    """A tree's Python files. Each is read when first needed, as a read may be a download."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._modules: dict[str, Module | None] = {}
        self._lineages: dict[Class, Lineage] = {}
        self._marked: dict[str, tuple[Source, Marks] | None] = {}

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(path for path in self.tree.paths() if path.endswith(".py"))

    @cached_property
    def test_files(self) -> dict[str, bytes]:
        """The tests and their helpers. A small repository's tests may be anywhere."""
        few = len(self.paths) <= _READ_ALL_UP_TO
        paths = sorted(path for path in self.paths if few or "test" in path.lower())
        return dict(self.tree.read_many(paths))

    def marked(self, path: str) -> tuple[Source, Marks] | None:
        """Return a file as it is, and our edits in it."""
        if path not in self._marked:
            data = self.tree.read(path)
            source = None if data is None else Source(path, data)
            self._marked[path] = None if source is None else (source, read_marks(source))
        return self._marked[path]

    def module(self, path: str) -> Module | None:
        if path not in self._modules:
            found = self.marked(path)
            self._modules[path] = found and Module(found[0].without(found[1].spans))
        return self._modules[path]

    def readable(self, path: str) -> Module | None:
        """As `module`, but another file's syntax error only hides what that file defines."""
        try:
            return self.module(path)
        except RefusedError:
            return None

    def lineage(self, cls: Class) -> Lineage:
        if cls not in self._lineages:
            self._lineages[cls] = Lineage((), frozenset({UNKNOWN}))  # met again only in a cycle
            self._lineages[cls] = self._trace(cls)
        return self._lineages[cls]

    def _trace(self, cls: Class) -> Lineage:
        classes, foreign = [cls], set()
        for base in cls.node.bases:
            name = "" if isinstance(base, ast.Call) else dotted(base)
            meanings = [found for found in self.resolve(cls.module, name) if found != cls]
            if len(meanings) != 1:
                foreign.add(UNKNOWN)
            for meaning in meanings:
                if isinstance(meaning, str):
                    foreign.add(meaning)
                else:
                    above = self.lineage(meaning)
                    classes += above.classes
                    foreign |= above.foreign
        last_places = reversed(dict.fromkeys(reversed(classes)))  # a shared base comes last
        return Lineage(tuple(last_places), frozenset(foreign))

    def resolve(self, module: Module, name: str, hops: int = 0) -> list[Meaning]:
        """Return all that a dotted name may mean in the module; nothing if it isn't bound."""
        if not name or hops > _MAX_HOPS:
            return [UNKNOWN]
        head, *rest = name.split(".")
        if head == "object" and head not in module.scope:
            return [head]
        bindings = module.scope.get(head) or module.scope.get("*", [])
        found = (
            meaning
            for binding in bindings
            for meaning in self._meanings(module, binding, head, rest, hops + 1)
        )
        return list(dict.fromkeys(found))

    def _meanings(
        self, module: Module, binding: ast.stmt, head: str, rest: list[str], hops: int
    ) -> Iterator[Meaning]:
        match binding:
            case ast.ClassDef():
                yield inner_class(Class(module, binding), rest) or UNKNOWN
            case ast.Assign(value=ast.Name() | ast.Attribute() as value):
                yield from self.resolve(module, ".".join([dotted(value), *rest]), hops) or [UNKNOWN]
            case ast.Import(names=aliases):
                alias = next(alias for alias in aliases if _local_name(alias) == head)
                parts = (alias.name if alias.asname else head).split(".")
                yield from self._follow(module, 0, [*parts, *rest], hops)
            case ast.ImportFrom(module=origin, names=aliases, level=level):
                name = next((alias.name for alias in aliases if _local_name(alias) == head), head)
                parts = origin.split(".") if origin else []
                yield from self._follow(module, level, [*parts, name, *rest], hops)
            case ast.Delete():
                pass
            case _:
                yield UNKNOWN

    def _follow(self, importer: Module, level: int, parts: list[str], hops: int) -> list[Meaning]:
        name = ".".join(parts)
        if name in FRAMEWORK_CASES:
            return [name]
        for cut in range(len(parts) - 1, -1 if level else 0, -1):
            if path := self.find(importer.path, level, parts[:cut]):
                if (module := self.readable(path)) is None:
                    break
                rest = ".".join(parts[cut:])
                bound = parts[cut] in module.scope
                return self.resolve(module, rest, hops) or ([UNKNOWN] if bound else [])
        return [name]

    def find(self, importer: str, level: int, parts: list[str]) -> str | None:
        """Find a module's file. `sys.path` is unknown, so each folder above is tried as a root."""
        folders = importer.split("/")[:-1]
        above = ["/".join(folders[:depth]) for depth in range(len(folders), -1, -1)]
        for root in above[level - 1 : level] if level else [*above, "src", "python", "lib"]:
            stem = posixpath.join(root, *parts)
            for path in (posixpath.join(stem, "__init__.py"), f"{stem}.py"):
                if path in self.paths and path != importer:
                    return path
        return None


def inner_class(outer: Class, names: Sequence[str]) -> Class | None:
    for name in names:
        node = outer.scope.get(name, [None])[-1]
        if not isinstance(node, ast.ClassDef):
            return None
        outer = Class(outer.module, node)
    return outer

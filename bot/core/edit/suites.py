"""A suite is what stands before a test's last `::`: a class, or the module itself."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Flag, auto
from functools import cached_property
from weakref import WeakKeyDictionary

from bot.core.edit import generators
from bot.core.edit.modules import Class, Codebase, Lineage, Module, inner_class
from bot.core.edit.python import Definition, Function, last_name

_INERT_BASES = frozenset({"object", "abc.ABC", "typing.Generic", "typing.Protocol"})


class Framework(Flag):
    """Whose means can skip a test. Both, where the source doesn't say what the class is."""

    UNITTEST = auto()
    PYTEST = auto()
    EITHER = UNITTEST | PYTEST


@dataclass(frozen=True, slots=True)
class Member:
    """The statement that binds a name in a suite."""

    node: ast.stmt
    owner: Class | None
    alone: bool
    """Nothing else in the suite or its bases could be what runs under this name."""

    @property
    def decorators(self) -> Sequence[ast.expr]:
        return self.node.decorator_list if isinstance(self.node, Function) else ()


@dataclass(frozen=True)
class Suite:
    module: Module
    names: tuple[str, ...]
    """The classes, outermost first, as the test's name gives them."""
    lineage: Lineage | None = None
    """None for the module itself. It has no classes where nothing is known of the class."""
    generated: bool = False
    """The lineage is that of the class that this one is made from."""

    @property
    def classes(self) -> tuple[Class, ...]:
        return self.lineage.classes if self.lineage else ()

    def decorators_of(self, test: Definition) -> list[ast.expr]:
        """Return a test's decorators, then its class's, each from the bottom up as in an id."""
        holders = [test, *(cls.node for cls in self.classes[:1])]
        return [each for holder in holders for each in reversed(holder.decorator_list)]

    @property
    def is_case(self) -> bool:
        return bool(self.lineage and any(_is_case(name) for name in self.lineage.foreign))

    @property
    def is_imported(self) -> bool:
        bindings = self.module.scope.get(self.names[0]) if self.names else None
        if bindings:
            return all(isinstance(binding, ast.ImportFrom) for binding in bindings)
        return bool(self.classes) and not self.generated  # through a star

    @property
    def is_alias(self) -> bool:
        if not self.classes or self.generated or self.is_imported:
            return False
        return self.classes[0].module is self.module and self.classes[0].node.name != self.names[-1]

    @property
    def runner(self) -> Framework:
        """The framework that runs it.

        unittest finds no nested class, and knows an alias only by the class's own name.
        """
        if self.lineage is None or len(self.names) > 1 or self.is_alias:
            return Framework.PYTEST
        if self.is_case:
            return Framework.EITHER if self.is_imported else Framework.UNITTEST
        plain = self.lineage.foreign <= _INERT_BASES and self.classes and not self.generated
        return Framework.PYTEST if plain else Framework.EITHER

    @cached_property
    def is_open(self) -> bool:
        """Whether a test of any name may exist in it."""
        if self.lineage is None:
            return generators.names_functions_freely(self.module) or "*" in self.module.scope
        unseen = any(not _is_case(name) for name in self.lineage.foreign - _INERT_BASES)
        activity = generators.activity_of(self.module)
        handled = activity.dynamic or self.names[-1] in activity.handled
        return unseen or handled or not self.classes or any(map(generators.is_open, self.classes))

    @property
    def per_device(self) -> bool:
        if not self.classes:
            return False
        return self.classes[0].node.name in generators.activity_of(self.module).per_device

    @property
    def device(self) -> str:
        """What its name adds to that of the class it is made from: `cuda` for `TestNNCUDA`."""
        own = self.classes[0].node.name if self.generated else ""
        return self.names[0].removeprefix(own).lower() if own else ""

    @cached_property
    def members(self) -> dict[str, Member]:
        scopes = [(cls, cls.scope) for cls in self.classes] if self.lineage else []
        members: dict[str, Member] = {}
        for owner, scope in scopes if self.lineage else [(None, self.module.scope)]:
            for name, bindings in scope.items():
                if name not in members:
                    members[name] = Member(bindings[-1], owner, alone=len(bindings) == 1)
                elif members[name].owner != self.classes[0]:
                    members[name] = replace(members[name], alone=False)
        return {name: member for name, member in members.items() if _may_run(member)}

    def renames(self, member: Member) -> bool:
        """Whether the member is surely replaced by tests whose names start with its own."""
        of_class = member.owner.node.decorator_list if member.owner else []
        return self.per_device or any(map(generators.renames, [*member.decorators, *of_class]))

    def may_rename(self, member: Member) -> bool:
        if isinstance(member.node, ast.Assign):
            return isinstance(member.node.value, ast.Call)
        unknown = (
            not (generators.keeps_name(found) or generators.is_parametrize_mark(found))
            for found in member.decorators
        )
        made_by_call = self.generated and not self.classes[0].node.decorator_list
        return self.renames(member) or made_by_call or any(unknown)


_SUITES: WeakKeyDictionary[Codebase, dict[tuple[str, ...], list[Suite]]] = WeakKeyDictionary()


def suites_named(project: Codebase, module: Module, names: Sequence[str]) -> list[Suite]:
    """Return each suite that the classes in a test's name may stand for, likeliest first."""
    known = _SUITES.setdefault(project, {})
    if (key := (module.path, *names)) not in known:
        known[key] = _find_suites(project, module, names)
    return known[key]


def _find_suites(project: Codebase, module: Module, names: Sequence[str]) -> list[Suite]:
    if not names:
        return [Suite(module, ())]
    unknown = Suite(module, tuple(names), Lineage((), frozenset()))
    found = []
    for meaning in project.resolve(module, names[0]):
        cls = None if isinstance(meaning, str) else _nested(project, meaning, names[1:])
        if cls:
            found.append(Suite(module, tuple(names), project.lineage(cls)))
        elif isinstance(meaning, str):
            found.append(unknown)
    if names[0] in module.scope or len(names) > 1:
        return found[::-1]
    for cls in sorted(_templates(project, module, names[0]), key=lambda c: -len(c.node.name)):
        found.append(Suite(module, tuple(names), project.lineage(cls), generated=True))
    if not found and generators.activity_of(module).dynamic:
        found.append(unknown)
    return sorted(found, key=lambda suite: not suite.classes)


def suites_in(project: Codebase, module: Module) -> Iterator[Suite]:
    """Yield the module and each class that it defines or imports as a test class."""
    yield Suite(module, ())
    waiting: list[tuple[str, ...]] = [
        (name,)
        for name, bindings in module.scope.items()
        if isinstance(bindings[-1], ast.ClassDef)
        or (name.startswith("Test") and name != "TestCase")
    ]
    for names in waiting:
        for suite in suites_named(project, module, names):
            yield suite
            for cls in suite.classes[:1]:
                inner = (node for node in cls.node.body if isinstance(node, ast.ClassDef))
                waiting += [(*names, node.name) for node in inner]


def makes_classes(suite: Suite) -> bool:
    """Whether classes whose names start with this one's may be made from it."""
    return bool(suite.classes) and _is_template(suite.module, suite.classes[0])


def _templates(project: Codebase, module: Module, name: str) -> Iterator[Class]:
    for known, bindings in module.scope.items():
        node = bindings[-1]
        free = isinstance(node, ast.ClassDef) and generators.names_copies_freely(
            Class(module, node)
        )
        if free or name.startswith(known):
            for meaning in project.resolve(module, known):
                if isinstance(meaning, Class) and _is_template(module, meaning):
                    yield meaning


def _is_template(module: Module, cls: Class) -> bool:
    activity = generators.activity_of(module)
    named = cls.node.name in activity.per_device | activity.handled
    return named or generators.may_be_copied(cls)


def _nested(project: Codebase, outer: Class, names: Sequence[str]) -> Class | None:
    """An inner class is inherited like any other attribute."""
    for name in names:
        inner = (inner_class(cls, [name]) for cls in project.lineage(outer).classes)
        if (found := next(filter(None, inner), None)) is None:
            return None
        outer = found
    return outer


def _is_case(base: str) -> bool:
    return base.endswith("TestCase")


def _may_run(member: Member) -> bool:
    match member.node:
        case ast.ClassDef() | ast.Import() | ast.For():
            return False
        case ast.Delete() | ast.Assign(value=ast.Constant()):  # perhaps only under an `if`
            return not member.alone and member.node not in _body(member)
    return "fixture" not in map(last_name, member.decorators)


def _body(member: Member) -> Sequence[ast.stmt]:
    return member.owner.node.body if member.owner else ()

"""Whether a module has a test: surely, perhaps, or surely not."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import reduce
from operator import or_

from bot.core.base.errors import did_you_mean
from bot.core.edit import generators
from bot.core.edit.modules import Codebase, Module
from bot.core.edit.names import literal_start, split_name
from bot.core.edit.python import Function, last_name
from bot.core.edit.suites import Framework, Member, Suite, makes_classes, suites_in, suites_named
from bot.core.ledger.model import NoSuchTestError, fnmatch_pattern

_PYTEST_CONFIGS = ("pytest.ini", "pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini")


class Proof(IntEnum):
    POSSIBLE = 1
    """Only that code which we can't follow could make it."""
    GENERATED = 2
    """A `def` that such names are made from."""
    DEFINED = 3


@dataclass(frozen=True, slots=True)
class Evidence:
    proof: Proof
    suite: Suite
    origins: tuple[Member, ...] = ()
    """What the test may be made from, likeliest first."""
    suffix: str = ""
    """What the name adds to that of the first origin."""

    @property
    def function(self) -> Function | None:
        node = self.origins[0].node if self.origins else None
        return node if isinstance(node, Function) else None

    @property
    def is_name_of_def(self) -> bool:
        """Whether a `def` has this very name, though an unknown decorator may multiply it."""
        return bool(self.function) and not (self.suffix or self.suite.generated)

    @property
    def generator(self) -> str:
        classes = [cls.node for cls in self.suite.classes[:1]]
        return generators.fingerprint([*classes, *filter(None, [self.function])])

    @property
    def positional(self) -> bool:
        copied = self.suite.generated and generators.is_copied(self.suite.classes[0])
        return copied or bool(
            self.function and generators.is_positional(self.function, self.suffix)
        )


def examine(project: Codebase, module: Module, name: str) -> Evidence:
    """Return the best evidence for `Class::test[id]`, or refuse it with the nearest names."""
    classes, test = split_name(name)
    suites = suites_named(project, module, classes)
    found = [evidence for suite in suites if (evidence := _in_suite(project, suite, test))]
    if found:
        return max(found, key=lambda evidence: evidence.proof)
    advice = _advice(project, module, name, suites)
    raise NoSuchTestError(f"{module.path} has no test {name!r}.{advice}")


def examine_glob(project: Codebase, module: Module, pattern: str) -> Framework:
    """Return what runs the tests that a glob may match, or refuse one that can match none."""
    start = literal_start(pattern)
    runners = [
        runner
        for name, grows, runner in _known_names(project, module)
        if fnmatchcase(name, fnmatch_pattern(pattern))
        or (grows and (name.startswith(start) or start.startswith(name)))
    ]
    if not runners:
        advice = did_you_mean(pattern, defined_names(project, module))
        raise NoSuchTestError(f"no test in {module.path} can match {pattern!r}.{advice}")
    return reduce(or_, runners)


def is_family(evidence: Evidence) -> bool:
    """Whether the name is of a function that pytest runs once for each parameter."""
    function, suite = evidence.function, evidence.suite
    if not function or evidence.suffix or suite.is_case:
        return False
    marks = [*function.decorator_list, *(d for c in suite.classes for d in c.node.decorator_list)]
    scopes = [suite.module.scope, *(cls.scope for cls in suite.classes)]
    fixtures = (node for s in scopes for a in function.args.args for node in s.get(a.arg, ()))
    return any(map(generators.is_parametrize_mark, marks)) or any(map(_has_params, fixtures))


def _has_params(fixture: ast.stmt) -> bool:
    decorators = fixture.decorator_list if isinstance(fixture, Function) else []
    calls = (d for d in decorators if isinstance(d, ast.Call) and last_name(d) == "fixture")
    return any(keyword.arg == "params" for call in calls for keyword in call.keywords)


def _in_suite(project: Codebase, suite: Suite, test: str) -> Evidence | None:
    if not test or _is_replaced(suite) or not _is_collected(project, suite, test):
        return None
    stem = test if suite.is_case else test.partition("[")[0]
    member = suite.members.get(stem)
    if member and (stem != test or not suite.renames(member)):  # brackets: pytest's, by an alias
        sure = isinstance(member.node, Function) and not suite.may_rename(member)
        sure = sure and stem == test and not suite.generated
        proof = Proof.DEFINED if sure else Proof.GENERATED
        return Evidence(proof, suite, (member,), test.removeprefix(stem))
    shorter = (stem[:length] for length in range(len(stem) - 1, len("test") - 1, -1))
    starts = [n for n in shorter if n in suite.members and suite.may_rename(suite.members[n])]
    if starts:
        origins = tuple(suite.members[name] for name in starts)
        return Evidence(Proof.GENERATED, suite, origins, test.removeprefix(starts[0]))
    return Evidence(Proof.POSSIBLE, suite) if suite.is_open and not member else None


def _is_replaced(suite: Suite) -> bool:
    if not suite.classes or suite.generated:
        return False
    return suite.per_device or generators.is_copied(suite.classes[0])


def _is_collected(project: Codebase, suite: Suite, test: str) -> bool:
    """A helper or a mixin is no test, unless pytest's settings widen what counts as one."""
    if not (test.startswith("test") or test == "runTest"):
        return not suite.is_case and _configures(project, suite.module, b"python_functions")
    if suite.runner is not Framework.PYTEST or suite.is_case or not suite.names:
        return True
    marked = any("__test__" in cls.scope for cls in suite.classes)
    named = suite.names[-1].startswith("Test") or marked or suite.is_open
    return named or _configures(project, suite.module, b"python_classes")


def _configures(project: Codebase, module: Module, option: bytes) -> bool:
    folders = module.path.split("/")[:-1]
    paths = [
        "/".join([*folders[:depth], name])
        for depth in range(len(folders) + 1)
        for name in _PYTEST_CONFIGS
    ]
    return any(option in data for _, data in project.tree.read_many(paths))


def _known_names(project: Codebase, module: Module) -> Iterator[tuple[str, bool, Framework]]:
    """Yield names, whether longer ones may be made from each, and what would run them."""
    if generators.activity_of(module).dynamic:
        yield "", True, Framework.EITHER
    for suite in suites_in(project, module):
        scope = "".join(f"{name}::" for name in suite.names)
        if makes_classes(suite):
            yield suite.names[0], True, suite.runner if suite.is_case else Framework.EITHER
        if suite.is_open:
            yield scope, True, suite.runner
        for name, member in suite.members.items():
            if name.startswith("test"):
                yield scope + name, suite.may_rename(member), suite.runner
                if not suite.is_case:
                    yield f"{scope}{name}[", True, suite.runner


def defined_names(project: Codebase, module: Module) -> list[str]:
    return [
        "::".join([*suite.names, name])
        for suite in suites_in(project, module)
        for name in suite.members
        if name.startswith("test")
    ]


def _advice(project: Codebase, module: Module, name: str, suites: list[Suite]) -> str:
    classes, test = split_name(name)
    if any(suite.classes for suite in suites_named(project, module, [*classes, test])):
        return f" That is a class: to skip all of it, use --glob with {name + '::*'!r}."
    if any(map(_is_replaced, suites)):
        return f" Classes are generated from {classes[-1]}: name the test as its runner prints it."
    for suite in suites:
        if test in suite.members and suite.renames(suite.members[test]):
            return f" Tests are generated from it: name one, or use --glob with {name + '*'!r}."
    stem, bracket, parameters = name.partition("[")
    nearest = [found + bracket + parameters for found in defined_names(project, module)]
    if suites and classes:  # the class is right, and may be one that is generated
        tests = (found for found in suites[0].members if found.startswith("test"))
        nearest = ["::".join([*classes, found]) + bracket + parameters for found in tests]
    return did_you_mean(name, set(nearest) - {name, stem})

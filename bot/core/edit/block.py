"""The block at the end of a file, for every skip that no short edit makes exactly.

It holds only what the file's rules need: a function for each platform, a hook on `run` for
`TestCase` classes, and a fixture for what only pytest runs.
"""

import ast
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from bot.core.base.errors import RefusedError
from bot.core.edit.evidence import examine, examine_glob
from bot.core.edit.files import TestFile
from bot.core.edit.generators import PER_DEVICE
from bot.core.edit.imports import names_in
from bot.core.edit.layout import Layout, call, combined, literal
from bot.core.edit.marks import BEGIN, END, GAP
from bot.core.edit.modules import Module
from bot.core.edit.names import literal_start, split_name
from bot.core.edit.python import dotted, expression, first_line, last_line, last_name, statements
from bot.core.edit.rules import PREFIX, Rule, condition_name
from bot.core.edit.source import Insertion
from bot.core.edit.spelling import Code
from bot.core.edit.style import Style
from bot.core.edit.suites import Framework
from bot.core.ledger.model import fnmatch_pattern

STEP = "    "
"""The block is laid out with this indent, and then given the file's."""

_STARTS_TESTS = re.compile(r"(.+\.)?run_tests|(unittest|absltest|pytest)\.main|main")


@dataclass
class Block:
    file: TestFile
    conditions: dict[str, Code | ast.FunctionDef] = field(default_factory=dict)
    """By function name: the condition, or the function that the file had for it."""
    hooked: list[Rule] = field(default_factory=list)
    for_pytest: list[Rule] = field(default_factory=list)
    with_parameters: set[str] = field(default_factory=set)
    """Functions that a fixture elsewhere may give parameters."""
    imported: set[str] = field(default_factory=set)
    """Classes of other modules, which must stay as they are when pytest runs those."""

    @classmethod
    def of(cls, file: TestFile, rules: Sequence[Rule]) -> Self:
        block = cls(file)
        for rule in sorted(rules):
            runner = block._runner(rule)
            block.hooked += [rule] if Framework.UNITTEST in runner else []
            block.for_pytest += [rule] if Framework.PYTEST in runner else []
        for condition in sorted({each for rule in rules for each in rule.on}):
            block.conditions[condition_name(condition)] = condition_code(file, condition)
        return block

    @property
    def module(self) -> Module:
        return self.file.module

    def _runner(self, rule: Rule) -> Framework:
        if rule.glob:
            return examine_glob(self.file.project, self.module, rule.name)
        evidence = examine(self.file.project, self.module, rule.name)
        suite, function = evidence.suite, evidence.function
        if suite.is_imported:
            self.imported.add(suite.names[0])
        takes_fixtures = function and len(function.args.args) > bool(suite.names)
        if takes_fixtures and "[" not in rule.name and not suite.is_case:
            self.with_parameters.add(rule.name)
        return suite.runner

    def _layout(self, depth: int) -> Layout:
        return Layout(Style(self.file.style.width), STEP * depth)

    def insertions(self) -> list[Insertion]:
        """The block goes above the code that starts the tests, so that a script has its hooks."""
        if not (self.hooked or self.for_pytest):
            return []
        start = _start_of_tests(self.module)
        before = first_line(start) if start else len(self.module.source) + 1
        classes = sorted({_class_of(rule) for rule in self.hooked})
        late = [name for name in classes if start and self._may_follow(name, start)]
        early = [name for name in classes if name not in late or name not in self.module.scope]
        parts = [
            *(self._condition(name) for name in sorted(self.conditions)),
            self._fixture(),
            self._hook(),
            self._hook_calls(early),
        ]
        places = [(before, parts), (len(self.module.source) + 1, [self._hook_calls(late)])]
        return [self._framed(line, found) for line, found in places if any(found)]

    def _may_follow(self, name: str, start: ast.stmt) -> bool:
        """Only pytest sees a class that is made below the main guard, and it needs a later call."""
        makers = self.module.scope.get(name) or [
            found for found in statements(self.module.source.tree.body) if _may_make(found, name)
        ]
        lines = [maker.lineno for maker in makers]
        if any(start.lineno <= line <= last_line(start) for line in lines):
            raise RefusedError(
                f"{self.module.path}:{start.lineno}: {name} is made in the statement that runs "
                "the tests, so no skip can come between the two. Move the class above it."
            )
        return any(line > start.lineno for line in lines)

    def _framed(self, before: int, parts: Sequence[list[str]]) -> Insertion:
        source, after = self.module.source, before - 1
        if before <= len(source):
            while source.line(after).startswith("#"):  # the comment on the main guard
                after -= 1
        while not source.line(after).strip():
            after -= 1
        body = [line for part in parts if part for line in ["", "", *part]][2:]
        if body[-1].startswith(" "):
            body += ["", ""]
        switches = re.findall(r"^# fmt: ?(on|off)", source.text, re.MULTILINE)
        if switches[-1:] != ["off"]:
            body = ["# fmt: off", *body, "# fmt: on"]
        lines = [*[""] * GAP, BEGIN, *body, END]
        return Insertion(after, [_reindented(line, self.file.style.step) for line in lines])

    def _condition(self, name: str) -> list[str]:
        """It imports what it needs itself. Where that fails, the platform doesn't hold."""
        condition = self.conditions[name]
        if isinstance(condition, ast.FunctionDef):
            return _ascii(ast.unparse(condition)).replace(condition.name, name).split("\n")
        sure, doubtful, used = [], [], names_in(condition.node)
        for each in sorted(set(condition.imports)):
            line = _ascii(str(each)) + ("" if each.bound in used else "  # noqa: F401")
            if each in self.module.imports and self.module.uses(each.bound):
                continue
            if each.package in sys.stdlib_module_names and each.bound in used:
                sure.append(line)
            else:
                doubtful += ["try:", STEP + line, "except ImportError:", f"{STEP}return False"]
        result = self._layout(1).enclosed(condition.node, "return ")
        return [f"def {name}():", *indented([*sure, *[""] * bool(sure), *doubtful, *result])]

    def _fixture(self) -> list[str]:
        if not self.for_pytest:
            return []
        imported = self.module.imported_as("pytest")
        pytest, layout = imported or "pytest", self._layout(1 if imported else 2)
        body = [*_glob_import(self.for_pytest), 'test = request.node.nodeid.partition("::")[2]']
        for rule in self.for_pytest:
            subject = 'test.partition("[")[0]' if rule.name in self.with_parameters else "test"
            message = ast.Constant(rule.message)
            if rule.xfail:
                mark = call(f"{pytest}.mark.xfail", reason=message, strict=ast.Constant(True))
                action = [*layout.inner.lines(mark, "mark = "), "request.applymarker(mark)"]
            else:
                action = layout.inner.lines(call(f"{pytest}.skip", message))
            body += [*layout.condition(_is_named(rule, subject)), *indented(action)]
        header = f"def {PREFIX}_skips(request):"
        if "autouse" in self.module.source.text:
            header = f"def _0{PREFIX}_skips(request):  # first by name, so first to run"
        lines = [f"@{pytest}.fixture(autouse=True)", header, *indented(body)]
        if imported:
            return lines
        attempt = ["try:", f"{STEP}import pytest", "except ImportError:", f"{STEP}pass", "else:"]
        return [*attempt, *indented(lines)]

    def _hook(self) -> list[str]:
        """The instance is marked, never the function, which subclasses and aliases share."""
        if not self.hooked:
            return []
        unittest = self.module.imported_as("unittest")
        imports = _glob_import(self.hooked)
        if not unittest and any(rule.xfail for rule in self.hooked):
            imports = ["import unittest", *(imports or [""])]
        layout, library = self._layout(3), unittest or "unittest"
        rules = [line for rule in self.hooked for line in _hook_rule(rule, library, layout)]
        body = [
            *imports,
            "cls = globals().get(name)",
            'if not hasattr(cls, "skipTest"):  # no such TestCase on this machine',
            "    return",
            'own_run = cls.__dict__.get("run")',
            "",
            "def run(self, *args, **kwargs):",
            "    if self.__class__ is cls:",
            '        test = f"{name}::{self._testMethodName}"',
            *indented(rules, 2),
            "    if own_run:",
            "        return own_run(self, *args, **kwargs)",
            "    return super(cls, self).run(*args, **kwargs)",
            "",
            "cls.run = run",
        ]
        return [f"def {PREFIX}_hook(name):", *indented(body)]

    def _hook_calls(self, classes: Sequence[str]) -> list[str]:
        lines = []
        for name in classes:
            hook = f"{PREFIX}_hook({literal(name)})"
            if name.endswith("*"):
                each = f"{PREFIX}_name"
                named = f"{each}.startswith({literal(name[:-1])}) and " if name != "*" else ""
                wanted = f"{named}isinstance(globals()[{each}], type)"
                lines += [
                    f"for {each} in list(globals()):",
                    *indented(self._layout(1).condition(expression(wanted))),
                    f"        {PREFIX}_hook({each})",
                ]
            elif name in self.imported:
                lines += ['if __name__ == "__main__":', STEP + hook]
            else:
                lines.append(hook)
        return lines


def _class_of(rule: Rule) -> str:
    """Return the class to hook, or how the names of several start followed by `*`."""
    classes = split_name(rule.name)[0]
    return classes[0] if classes else f"{literal_start(rule.name)}*"


def _may_make(statement: ast.stmt, name: str) -> bool:
    """`name` is a generated class, or how the names of several start followed by `*`."""
    match statement:
        case ast.ClassDef(name=defined):
            known = defined
        case ast.Expr(ast.Call(args=[first, *_]) as made) if last_name(made) == PER_DEVICE:
            known = dotted(first)
        case _:
            return False
    return name.startswith(known) or (name.endswith("*") and known.startswith(name[:-1]))


def condition_code(file: TestFile, condition: str) -> Code | ast.FunctionDef:
    """Return the code that tests for a platform.

    A branch whose config lacks a platform keeps the function that it has.
    """
    try:
        options = file.predicates.for_conditions([condition])[0]
    except RefusedError:
        if old := file.marks.conditions.get(condition_name(condition)):
            return old
        raise
    spellings = [each.idiom.spelling for each in options]
    node = combined(ast.And(), [expression(each.code) for each in spellings])
    return Code(node, tuple(imported for each in spellings for imported in each.imports))


def _hook_rule(rule: Rule, unittest: str, layout: Layout) -> list[str]:
    message = ast.Constant(rule.message)
    if rule.xfail:  # unittest has no place for the reason, but a reader needs it
        action = layout.inner.enclosed(message, "self.xfail_reason = ")
        action.append(f"{unittest}.expectedFailure(self)")
    else:
        action = layout.inner.lines(call("self.skipTest", message), "self.setUp = lambda: ")
    return [*layout.condition(_is_named(rule, "test")), *indented(action)]


def _is_named(rule: Rule, subject: str) -> ast.expr:
    """The name comes first, so that only that test asks for the platform."""
    name: ast.expr = ast.Compare(expression(subject), [ast.Eq()], [ast.Constant(rule.name)])
    if rule.glob:
        name = call("fnmatchcase", ast.Name("test"), ast.Constant(fnmatch_pattern(rule.name)))
    calls: list[ast.expr] = [call(each) for each in rule.conditions]
    return combined(ast.And(), [name, *([combined(ast.Or(), calls)] if calls else [])])


def indented(lines: list[str], levels: int = 1) -> list[str]:
    return [line and STEP * levels + line for line in lines]


def _reindented(line: str, step: str) -> str:
    levels = (len(line) - len(line.lstrip(" "))) // len(STEP)
    return step * levels + line[levels * len(STEP) :]


def _glob_import(rules: Sequence[Rule]) -> list[str]:
    return ["from fnmatch import fnmatchcase", ""] if any(rule.glob for rule in rules) else []


def _ascii(code: str) -> str:
    return code.encode("ascii", "backslashreplace").decode()


def _start_of_tests(module: Module) -> ast.stmt | None:
    """Return the first statement that calls a known runner, or else the last main guard."""
    guard = None
    for statement in module.source.tree.body[1:]:  # no test can come before the first
        inner = list(statements([statement]))
        if any(map(_calls_a_runner, inner)):
            return statement
        if any(map(_is_main_guard, inner)):
            guard = statement
    return guard


def _calls_a_runner(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Expr | ast.Raise):
        return False
    calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
    return any(_STARTS_TESTS.fullmatch(dotted(found)) for found in calls)


def _is_main_guard(statement: ast.stmt) -> bool:
    nodes = ast.walk(statement.test) if isinstance(statement, ast.If) else ()
    words = {getattr(node, "id", None) or getattr(node, "value", None) for node in nodes}
    return {"__name__", "__main__"} <= words

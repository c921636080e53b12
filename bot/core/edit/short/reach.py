"""What else an edit at a `def` would reach, and what could keep it from working."""

import ast
import re
from functools import lru_cache

from bot.core.edit.modules import Codebase, Module
from bot.core.edit.python import Function, arguments_of, dotted, last_name, statements
from bot.core.edit.short.selectors import Selector
from bot.core.edit.short.targets import NoShortEditError, Target

_AROUND_A_TEST = re.compile(
    r"(?:async)?(?:set_?up|tear_?down)(?:_method|_function)?", re.IGNORECASE
)
_RUNS_ELSEWHERE = re.compile(
    r"retr[yi]|flaky|fork|spawn|subprocess|in_(?:parallel|thread)|expected_?fail", re.IGNORECASE
)
_FAILS_ON_DEVICE = re.compile(r"expectedFailure(CPU|CUDA|MPS|XLA|XPU|HPU|Meta)")
_ONLY_LOOKS = r"class |super\(|instantiate\w*\(\s*|(?:set|has|get)attr\(\s*|isinstance\(\w+, | is "


def selector_for(project: Codebase, target: Target) -> Selector:
    """Return the least that an `if` in the def must ask, so that no other test is skipped."""
    suite, definition = target.suite, target.definition
    if not suite.names and _is_imported(project, suite.module, definition.name):
        raise NoShortEditError("another test file imports the test")
    if any(_is_shared(project, suite.module, name) for name in suite.names[:-1]):
        raise NoShortEditError("other classes inherit the test's nested class")
    is_called = isinstance(definition, Function) and _is_called(target)
    by_test = target.by_name if is_called or target.by_inputs is None else target.by_inputs
    if by_test is None:
        raise NoShortEditError(
            "other tests share the `def`, and no `if` on its arguments or name would leave them out"
        )
    if not suite.classes:
        return by_test
    name = suite.classes[0].node.name
    if re.search(rf"(?m)^\w+ = {re.escape(name)}$", suite.module.source.text):
        raise NoShortEditError("the test's class has two names")
    shared = target.needs_class or _is_shared(project, suite.module, name)
    if shared and not isinstance(definition, Function):
        raise NoShortEditError("other classes inherit the class's tests")
    return {**target.by_class, **by_test} if shared else by_test


def _is_shared(project: Codebase, module: Module, cls: str) -> bool:
    """Other classes may inherit or copy its tests. A mention in a comment counts too."""
    text = module.source.text
    for found in re.finditer(rf"{re.escape(cls)}(?![\w.\"'])", text):
        before = text[max(0, found.start() - 80) : found.start()]
        if not re.search(rf"(?:[\w.\"']|{_ONLY_LOOKS})\Z|#[^\n]*\Z", before):
            return True
    return "__subclasses__" in text or _is_imported(project, module, cls)


def _is_imported(project: Codebase, module: Module, name: str) -> bool:
    """Whether another test file names both the module and this name, or imports all of it."""
    stem = module.path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
    wanted = stem.encode(errors="replace")
    importing = re.compile(
        rb"(?m)^\s*(?:(?:from|import) [^\n#]*\b%s\b|%s,$)" % ((re.escape(wanted),) * 2)
    )
    return any(
        (name.encode() in data or wanted + b" import *" in data) and importing.search(data)
        for path, data in project.test_files.items()
        if path != module.path and wanted in data
    )


def _is_called(target: Target) -> bool:
    """Whether another test calls the def, or has it under a second name."""
    suite, name = target.suite, target.definition.name
    if not suite.classes:
        return suite.module.uses(name)
    own = tuple(cls.node for cls in suite.classes if cls.module is suite.module)
    called = _called_methods(suite.module, own, tuple(cls.node.name for cls in suite.classes))
    return called is None or name in called


@lru_cache(maxsize=1)
def _called_methods(
    module: Module, own: tuple[ast.ClassDef, ...], classes: tuple[str, ...]
) -> set[str] | None:
    """Return the methods that are named outside their defs, or None if any may be looked up."""
    text = "\n".join(map(module.source.segment, own))
    if re.search(r"getattr\(self, f?[\"']test|dir\(self", text):
        return None
    by_class = rf"(?:{'|'.join(map(re.escape, classes))})(?:\(\))?\.(?=(\w+))"
    by_self = r"(?:\bself\.|[=,] )(?=(\w+))"
    return {*re.findall(by_class, module.source.text), *re.findall(by_self, text)}


def obstacle(target: Target) -> str | None:
    """Say what could fail before or after a skip that is raised by the test's own call."""
    suite, function = target.suite, target.definition
    if not isinstance(function, Function):
        return "the glob stands for a whole class"
    scopes = [suite.module.scope, *(c.scope for c in suite.classes if c.module is suite.module)]
    for node in _checking_set_up(suite.module):
        in_scope = any(node in scope.get(node.name, ())[-1:] for scope in scopes)
        if in_scope and _runs_around(node, function):
            return f"`{node.name}` makes checks that would still run with a skip in the test's body"
    if any(isinstance(node, ast.Yield | ast.YieldFrom) for node in _own_nodes(function)):
        return "the test is a generator"
    return None


def swallower(target: Target) -> str | None:
    """Name a decorator that may turn a skip from the body into something else."""
    module = target.suite.module
    for decorator in target.definition.decorator_list:
        only_on = _FAILS_ON_DEVICE.match(last_name(decorator))
        if only_on and target.suite.device not in ("", only_on[1].lower()):
            continue
        local = module.scope.get(dotted(decorator), [])
        if _RUNS_ELSEWHERE.search(last_name(decorator)) or any(map(_catches_all, local)):
            return f"`@{dotted(decorator)}` may not let a skip in the test's body through"
    return None


@lru_cache(maxsize=1)
def _checking_set_up(module: Module) -> list[Function]:
    """Return the file's fixtures and `setUp`-like functions that may fail."""
    found: list[ast.stmt] = list(statements(module.source.tree.body))
    for node in found:
        found += statements(node.body) if isinstance(node, ast.ClassDef) else ()
    return [
        node
        for node in found
        if isinstance(node, Function)
        if _AROUND_A_TEST.fullmatch(node.name) or "fixture" in map(last_name, node.decorator_list)
        if _may_fail(node)
    ]


def _runs_around(node: Function, test: Function) -> bool:
    fixtures = [each for each in node.decorator_list if last_name(each) == "fixture"]
    used = node.name in arguments_of(test) or any("autouse" in ast.unparse(f) for f in fixtures)
    return bool(_AROUND_A_TEST.fullmatch(node.name) or (fixtures and used))


def _may_fail(function: Function) -> bool:
    return any(
        isinstance(node, ast.Assert)
        or (isinstance(node, ast.Raise) and "skip" not in ast.unparse(node).lower())
        or (isinstance(node, ast.Call) and re.match("assert|fail", last_name(node)))
        for node in _own_nodes(function)
    )


def _own_nodes(function: Function) -> list[ast.AST]:
    """Return the nodes of its body, without those of nested functions."""
    nodes: list[ast.AST] = list(function.body)
    for node in nodes:
        if not isinstance(node, Function | ast.Lambda):
            nodes += ast.iter_child_nodes(node)
    return nodes


def _catches_all(definition: ast.stmt) -> bool:
    caught = [
        ast.unparse(node.type) if node.type else "Exception"
        for node in ast.walk(definition)
        if isinstance(node, ast.ExceptHandler)
    ]
    broad = any(each in ("Exception", "BaseException") for each in caught)
    return broad and not any("skip" in each.lower() for each in caught)

"""What makes test names at import time. Libraries are known by their functions' names."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from bot.core.edit.modules import Class, Module
from bot.core.edit.python import Definition, Function, dotted, last_name, statements

_RENAMES = re.compile(r"parametri[sz]e|(named_)?parameters|product|expand")
_KEEPS_NAME = re.compile(
    r"(^|\.)(mark|patch)\b|skip|^(only|require|slow)|expected_?fail|xfail|timeout|tolerance"
    r"|precision|staticmethod|classmethod|^given$|^settings$|^override$",
    re.IGNORECASE,
)
_MAY_GENERATE = re.compile(r"param|product|expand|sample|cases|^(data|ops|modules)$", re.IGNORECASE)
PER_DEVICE = "instantiate_device_type_tests"
_COPIES = "parameterized_class"
_EXPANDS = re.compile(r"^ddt$|paramete?ri[sz]e(d|d_class|d_tests)?$")
_ONLY_READS = re.compile(r"super|isinstance|issubclass|print|makeSuite|loadTests\w*|main")
_NAMESPACES = ("globals", "locals", "vars", "exec")


def is_parametrize_mark(decorator: ast.expr) -> bool:
    return dotted(decorator).endswith("mark.parametrize")


def renames(decorator: ast.expr) -> bool:
    """Whether the decorator replaces a `def` with tests whose names start with the def's."""
    *holders, name = dotted(decorator).split(".")
    return bool(_RENAMES.fullmatch(name)) and "mark" not in holders


def keeps_name(decorator: ast.expr) -> bool:
    return bool(_KEEPS_NAME.search(dotted(decorator))) and not is_parametrize_mark(decorator)


def may_generate(decorator: ast.expr) -> bool:
    """Whether its name suggests that it makes several tests, and so may return no function."""
    return bool(_MAY_GENERATE.search(last_name(decorator))) and not is_parametrize_mark(decorator)


def fingerprint(nodes: Iterable[Definition]) -> str:
    decorators = (decorator for node in nodes for decorator in node.decorator_list)
    return "\n".join(f"@{ast.unparse(found)}" for found in decorators if not keeps_name(found))


def is_positional(function: Function, suffix: str) -> bool:
    """Whether a test's name holds a row's number.

    absl counts as `1`, parameterized and ddt as `_1_mean`, pytest and PyTorch as `shape1`.
    """
    arguments = {argument.arg for argument in (*function.args.args, *function.args.kwonlyargs)}
    counted = (
        re.search(rf"(?<![A-Za-z0-9]){re.escape(name)}\d+(?![A-Za-z0-9])", suffix)
        for name in arguments
    )
    numbers = any(
        last_name(found).endswith(("expand", "data")) for found in function.decorator_list
    )
    return suffix.isdecimal() or any(counted) or (numbers and bool(re.match(r"_\d+", suffix)))


@dataclass(slots=True)
class Activity:
    """What a module's own code does to its classes."""

    per_device: set[str] = field(default_factory=set)
    """Replaced by one class for each device."""
    handled: set[str] = field(default_factory=set)
    """Given to code that may do anything with them."""
    dynamic: bool = False
    """It writes to the module's namespace, so any name may come to exist."""


_ACTIVITIES: WeakKeyDictionary[Module, Activity] = WeakKeyDictionary()


def activity_of(module: Module) -> Activity:
    if module not in _ACTIVITIES:
        _ACTIVITIES[module] = _watch(module)
    return _ACTIVITIES[module]


def _watch(module: Module) -> Activity:
    activity = Activity()
    waiting: list[ast.AST] = list(module.source.tree.body)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.ClassDef) or (
            isinstance(node, Function) and node.name.startswith("test")
        ):
            continue
        called = last_name(node) if isinstance(node, ast.Call) else ""
        if isinstance(node, ast.Call) and called == PER_DEVICE:
            activity.per_device.update(map(dotted, node.args[:1]))
        elif not (_EXPANDS.search(called) or _ONLY_READS.fullmatch(called)):
            activity.handled.update(_handed_over(node))
            activity.dynamic |= _opens_namespace(node)
            waiting += ast.iter_child_nodes(node)
    return activity


def _handed_over(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Call(func=func, args=arguments, keywords=keywords):
            given = [*arguments, *(keyword.value for keyword in keywords)]
            given += [func.value] if isinstance(func, ast.Attribute) else []
        case ast.List(elts=given) | ast.Tuple(elts=given) | ast.Set(elts=given):
            pass
        case ast.Dict(keys=keys, values=values):
            given = [*filter(None, keys), *values]
        case ast.Attribute(value=value, attr=attr, ctx=ast.Store()) if attr != "maxDiff":
            given = [value]
        case _:
            given = []
    return (found.id for found in given if isinstance(found, ast.Name))


def _opens_namespace(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id=name), args=arguments) if name in _NAMESPACES:
            return name == "exec" or not arguments
        case ast.Subscript(slice=ast.Name(id="__name__")):
            return True
    return False


def is_copied(cls: Class) -> bool:
    """Whether classes whose names start with this one's take its place, with the same tests."""
    return any(last_name(decorator) == _COPIES for decorator in cls.node.decorator_list)


def may_be_copied(cls: Class) -> bool:
    """Whether a decorator may make a class for each row, as CuPy's `parameterize` does."""
    calls = (each for each in cls.node.decorator_list if isinstance(each, ast.Call))
    has_rows = any(expands(each) and not is_parametrize_mark(each) for each in calls)
    return has_rows or is_copied(cls) or has_unknown_decorator(cls)


def is_open(cls: Class) -> bool:
    """Whether code that we can't follow may add tests to the class, or wrap its own."""
    node, activity = cls.node, activity_of(cls.module)
    return (
        activity.dynamic
        or node.name in activity.handled
        or "__init_subclass__" in cls.scope
        or any(last_name(keyword.value) != "ABCMeta" for keyword in node.keywords)
        or has_unknown_decorator(cls)
        or adds_any_name(cls)
    )


def adds_any_name(cls: Class) -> bool:
    """Whether the class's own body may make a test of any name."""
    return any(map(_adds_any_name, statements(cls.node.body)))


def has_unknown_decorator(cls: Class) -> bool:
    return not all(
        keeps_name(found) or renames(found) or expands(found) for found in cls.node.decorator_list
    )


def _adds_any_name(statement: ast.stmt) -> bool:
    match statement:
        case ast.FunctionDef(decorator_list=found) | ast.AsyncFunctionDef(decorator_list=found):
            return any(map(_names_freely, found))
        case ast.Assign(targets=targets):
            return any(isinstance(target, ast.Subscript) for target in targets)
        case ast.Expr(value=value):
            return isinstance(value, ast.Call)
    return False


def _names_freely(decorator: ast.expr) -> bool:
    """`parameterized` lets a function choose the whole name, not only its end."""
    if not isinstance(decorator, ast.Call):
        return False
    keywords = {keyword.arg for keyword in decorator.keywords}
    by_position = last_name(decorator) == "expand" and len(decorator.args) > 1
    return by_position or bool(keywords & {"name_func", "testcase_func_name"})


def names_functions_freely(module: Module) -> bool:
    functions = (node for node in module.source.tree.body if isinstance(node, Function))
    return activity_of(module).dynamic or any(map(_adds_any_name, functions))


def names_copies_freely(cls: Class) -> bool:
    calls = (found for found in cls.node.decorator_list if isinstance(found, ast.Call))
    return any(keyword.arg == "class_name_func" for call in calls for keyword in call.keywords)


def expands(decorator: ast.expr) -> bool:
    """Whether the decorator makes a class's tests from the decorators on its methods."""
    return bool(_EXPANDS.search(last_name(decorator)))

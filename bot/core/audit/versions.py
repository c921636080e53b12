"""Read a condition on a version, and tell whether the project's requirements rule it out."""

import ast
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from bot.core.base.errors import RefusedError
from bot.core.base.trees import Tree
from bot.core.config.platforms import Version
from bot.core.edit.python import dotted, parse_python

_OPERATORS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=="}
_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_PACKAGE = re.compile(
    r"(?i)([a-z][a-z0-9]*)(?:\.__version__|\.version_info|_version|GetVersion|\.version\.\w+)"
)
_IN_NAMES = {"at_least": ">=", "ge": ">=", "gt": ">", "le": "<=", "lt": "<", "eq": "=="}
_HELPER = re.compile(rf"(?i)([a-z][a-z0-9]*)_version_({'|'.join(_IN_NAMES)})(?:_(\d+(?:_\d+)*))?$")
_MAJOR = re.compile(r"\[0\]|\.major\b")
_MINOR = re.compile(r"\[1\]|\.minor\b")
_ALIASES = {"sys": "python", "np": "numpy", "py": "python", "tf": "tensorflow", "pd": "pandas"}

Floors = dict[str, tuple[int, ...]]
"""The least version of each package that the project allows."""


def versions_in(tests: Sequence[ast.expr]) -> dict[ast.expr, Version]:
    """Read conditions that all hold. `major == 1 and minor < 10` is `>=1` and `<1.10`."""
    found = {test: version for test in tests if (version := _version_in(test))}
    for major, version in list(found.items()):
        if not (version.operator == "==" and _MAJOR.search(ast.unparse(major))):
            continue
        for test in tests:
            if (
                _MINOR.search(ast.unparse(test))
                and (minor := _compared(test))
                and minor.package == version.package
            ):
                found[test] = replace(minor, number=version.number + minor.number)
                least = replace(version, operator=">=")
                beyond = Version(version.package, "<", (version.number[0] + 1,))
                found[major] = {"<": least, ">": beyond}.get(minor.operator[0], found[test])
    return found


def _compared(test: ast.expr) -> Version | None:
    match test:
        case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _OPERATORS:
            named, number = _PACKAGE.search(ast.unparse(left)), _number(right)
            if named and number:
                return Version(_package(named[1]), _OPERATORS[type(op)], number)
    return None


def _version_in(test: ast.expr) -> Version | None:
    """Read `sys.version_info < (3, 10)`, `not torch_version_at_least("2.7")` and their like."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            inner = _version_in(operand)
            operator = inner and _NEGATED.get(inner.operator)
            return Version(inner.package, operator, inner.number) if inner and operator else None
        case ast.Compare(left=left):
            is_part = re.search(r"\[[1-9]|\.(?:minor|micro)\b", ast.unparse(left))
            return None if is_part else _compared(test)
        case _ if found := _HELPER.search(dotted(test)):
            arguments: list[ast.expr] = getattr(test, "args", [])
            digits = tuple(map(int, found[3].split("_"))) if found[3] else None
            given = arguments[0] if len(arguments) == 1 else ast.Tuple(arguments)
            if number := digits or _number(given):
                return Version(_package(found[1]), _IN_NAMES[found[2].lower()], number)
    return None


def is_impossible(version: Version, floors: Floors) -> bool:
    """Whether a version bound lies below the least version that the project allows.

    Python's `(3, 9)` is less than any 3.9.
    """
    if not (floor := floors.get(canonicalize_name(version.package))):
        return False
    floor, bound = ((*each, 0, 0, 0)[:4] for each in (floor, version.number))
    if version.operator == "<":
        return bound <= floor
    return version.operator in ("<=", "==") and floor[: len(version.number)] > version.number


def floors_of(tree: Tree) -> Floors:
    """Read what installing the project requires. An optional dependency may be any version."""
    floors: Floors = {}
    for text in _requirements(tree):
        with suppress(InvalidRequirement):
            requirement = Requirement(text)
            for each in requirement.specifier if not requirement.marker else ():
                digits = re.fullmatch(r"\d+(?:\.\d+)*", each.version.removesuffix(".*"))
                if digits and each.operator in (">=", ">", "==", "~="):
                    number = tuple(map(int, digits[0].split(".")))
                    floors.setdefault(canonicalize_name(requirement.name), number)
    return floors


def _requirements(tree: Tree) -> Iterator[str]:
    with suppress(tomllib.TOMLDecodeError, UnicodeError, AttributeError, TypeError):
        text = (tree.read("pyproject.toml") or b"").decode("utf-8-sig")
        project = tomllib.loads(text).get("project", {})
        yield f"python{project.get('requires-python', '')}"
        yield from map(str, project.get("dependencies", ()))
    with suppress(RefusedError):
        for node in ast.walk(parse_python("setup.py", tree.read("setup.py") or b"")[1]):
            if isinstance(node, ast.keyword) and node.arg in (
                "install_requires",
                "python_requires",
            ):
                parts = getattr(node.value, "elts", [node.value])
                texts = (each.value for each in parts if isinstance(each, ast.Constant))
                yield from (f"{'python' * (node.arg == 'python_requires')}{t!s}" for t in texts)


def _number(node: ast.expr) -> tuple[int, ...] | None:
    match node:
        case ast.Call(args=[inner]):  # `Version("2.1")`
            return _number(inner)
        case ast.Constant(value=str(text)) if found := re.match(r"\d{1,9}(?:\.\d{1,9}){0,3}", text):
            return tuple(map(int, found[0].split(".")))
        case ast.Constant(value=int(whole)):
            return (whole,)
        case ast.Tuple(elts=parts):
            own = [
                p.value for p in parts if isinstance(p, ast.Constant) and isinstance(p.value, int)
            ]
            return tuple(own) if len(own) == len(parts) else None
    return None


def _package(name: str) -> str:
    return _ALIASES.get(name.lower(), name.lower())

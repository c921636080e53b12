"""Read a condition on a version, and tell whether the project's requirements rule it out."""

import ast
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress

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
_AT_LEAST = re.compile(r"(?i)([a-z][a-z0-9]*)_version_at_least(?:_(\d+(?:_\d+)*))?$")
_ALIASES = {"sys": "python", "np": "numpy", "py": "python", "tf": "tensorflow", "pd": "pandas"}

Floors = dict[str, tuple[int, ...]]
"""The least version of each package that the project allows."""


def version_in(test: ast.expr) -> Version | None:
    """Read `sys.version_info < (3, 10)`, `not torch_version_at_least("2.7")` and their like."""
    match test:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            inner = version_in(operand)
            operator = inner and _NEGATED.get(inner.operator)
            return Version(inner.package, operator, inner.number) if inner and operator else None
        case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _OPERATORS:
            named, number = _PACKAGE.search(ast.unparse(left)), _number(right)
            is_part = re.search(r"\[[1-9]|\.(?:minor|micro)\b", ast.unparse(left))
            if named and number and not is_part:
                return Version(_package(named[1]), _OPERATORS[type(op)], number)
        case _ if found := _AT_LEAST.search(dotted(test)):
            arguments: list[ast.expr] = getattr(test, "args", [])
            digits = tuple(map(int, found[2].split("_"))) if found[2] else None
            given = arguments[0] if len(arguments) == 1 else ast.Tuple(arguments)
            if number := digits or _number(given):
                return Version(_package(found[1]), ">=", number)
    return None


def is_impossible(version: Version, floors: Floors) -> bool:
    """Only a bound below the least allowed version is. Python's `(3, 9)` is less than any 3.9."""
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

"""Read a test's parameters from its name, where that is not one of pytest's default ids."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from bot.core.edit.modules import Module
from bot.core.edit.python import Function, arguments_of, dotted, last_name
from bot.core.edit.short.constants import NotLiteralError, items_of
from bot.core.edit.short.selectors import Selector


def inputs_from_name(function: Function, ending: str, module: Module) -> Selector:
    """`ending` is what the test's name adds to the def's. The result is empty if it can't tell."""
    with suppress(NotLiteralError):
        if ending.startswith("["):
            return dict(_spelt_in_id(function, ending, module))
        return _of_named_row(function, ending, module)
    return {}


def _spelt_in_id(
    function: Function, ending: str, module: Module
) -> Iterator[tuple[str, tuple[str]]]:
    """With `ids=str`, or a fixture's `params`, the id spells just one of an argument's values."""
    words = set(re.findall(r"\w+", ending))
    for name, values in _columns(function, module):
        spellings = [_word(value) for value in values]
        own = [value for value, word in zip(values, spellings, strict=True) if word in words]
        if len(own) == 1 and all(spellings):
            yield name, (ast.unparse(own[0]),)


def _columns(function: Function, module: Module) -> Iterator[tuple[str, list[ast.expr]]]:
    for mark in function.decorator_list:
        match mark:
            case ast.Call(args=[ast.Constant(str(name)), values], keywords=keywords) if last_name(
                mark
            ) == "parametrize" and all(each.arg == "ids" for each in keywords):
                if name in arguments_of(function):
                    yield name, list(items_of(values, module))
    for name in arguments_of(function):
        match module.scope.get(name):
            case [ast.FunctionDef(decorator_list=[ast.Call(keywords=keywords)], body=[only])] if (
                ast.unparse(only) == "return request.param"
            ):
                given = (each.value for each in keywords if each.arg == "params")
                yield from ((name, list(items_of(values, module))) for values in given)


def _word(value: ast.expr) -> str:
    if isinstance(value, ast.Constant):
        return value.value if isinstance(value.value, str) and value.value.isidentifier() else ""
    return last_name(value) if isinstance(value, ast.Attribute) else ""


def _of_named_row(function: Function, ending: str, module: Module) -> Selector:
    """A row of absl's `named_parameters` has its name first. Return a value that only it has."""
    for mark in function.decorator_list:
        if isinstance(mark, ast.Call) and last_name(mark) == "named_parameters" and mark.args:
            given = mark.args if len(mark.args) > 1 else items_of(mark.args[0], module)
            rows = [items_of(row, module) for row in given]
            own = [row for row in rows if row and ending.lstrip("_") == _word(row[0]).lstrip("_")]
            columns = zip(*(row[1:] for row in (*own, *rows)), strict=False)
            for name, (mine, *column) in zip(arguments_of(function)[1:], columns, strict=False):
                codes = [ast.unparse(each) for each in column]
                is_plain = all(map(_is_comparable, column))
                if len(own) == 1 and is_plain and codes.count(ast.unparse(mine)) == 1:
                    return {name: (ast.unparse(mine),)}
    return {}


def _is_comparable(value: ast.expr) -> bool:
    """Whether `==` tells it from other values, as it does for a number, a string and a dtype."""
    if isinstance(value, ast.Constant):
        return type(value.value) in (int, float, str)
    is_dtype = re.fullmatch(r"b?(?:float|complex|u?int)\w*", last_name(value))
    return bool(is_dtype) and dotted(value) == ast.unparse(value)

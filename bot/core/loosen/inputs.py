"""Read a test's parameters from its name, where its decorators alone don't explain that."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from bot.core.edit.modules import Module
from bot.core.edit.python import Function, arguments_of, dotted, last_name
from bot.core.edit.short.constants import NotLiteralError, items_of
from bot.core.edit.short.parameters import ParameterRow, inputs_of
from bot.core.edit.short.selectors import Selector
from bot.core.loosen.printed import printed_inputs

_WORD = re.compile(r"\d[\w.]*|\w+")
_AROUND_A_DTYPE = ("class", "numpy", "torch", "jax", "cupy")


class IdReading(NamedTuple):
    """What a test's name says about its arguments."""

    selector: Selector | None
    unread: tuple[str, ...] = ()
    """The words of the id that stand for no known argument."""
    texts: tuple[str, ...] = ()
    """The arguments that are strings in this test, and may be anything in the others."""


def inputs_from_id(
    function: Function,
    ending: str,
    module: Module,
    rows: Sequence[ParameterRow],
    printed: Mapping[str, str],
) -> IdReading:
    """Return the arguments that a pytest id stands for, and the words of it that none explains.

    `rows` are what the test's own marks add to the id. A fixture or a hook may add more.
    """
    marked, parts = _of_marks(function, ending[1:-1], rows)
    by_part = [_WORD.findall(part) or [repr(part)] for part in parts]
    words = [word for part in by_part for word in part]
    spelt: dict[str, str] = {}
    with suppress(NotLiteralError):
        spelt |= _spelt_in_id(function, words, module)
    found = dict(spelt)
    for subject, code in printed_inputs(printed, module):
        if subject.partition(".")[0] in arguments_of(function) and _word_for(subject, code, words):
            found.setdefault(subject, code)
    found = {subject: code for subject, code in found.items() if subject not in marked}
    strings = [subject for subject, code in found.items() if code.startswith("'")]
    dtypes = {_word_for(name, code, words) for name, code in found.items() if name not in strings}
    unread = Counter(
        word
        for part in by_part
        for word in part
        if word not in _AROUND_A_DTYPE or dtypes.isdisjoint(part)
    ) - Counter(_word_for(*each, words) for each in found.items())
    fillers = {*found, *_fixed_words(function)}
    return IdReading(
        {**{subject: (code,) for subject, code in found.items()}, **marked},
        tuple(word for word in unread if word not in fillers),
        tuple(name for name in strings if name.isidentifier() and name not in spelt),
    )


def _of_marks(
    function: Function, id: str, rows: Sequence[ParameterRow]
) -> tuple[Selector, list[str]]:
    """Return the row that ends the id, and the parts of the id that come before it."""
    endings = {each for row in rows for each in row.endings if f"-{id}]".endswith(f"-{each[1:]}")}
    with suppress(NotLiteralError):
        if own := max(endings, key=len, default=None):
            before = id.removesuffix(own[1:-1]).split("-")[:-1]
            return inputs_of(rows, function, own, glob=False), before
    return {}, id.split("-")


def _word_for(subject: str, code: str, words: Sequence[str]) -> str | None:
    """Return the id's word for a value. That is its name, or its argument's with a number."""
    name = subject.partition(".")[0]
    numbered = (word for word in words if re.fullmatch(rf"{name}\d+", word))
    return own if (own := code.strip("'").rpartition(".")[2]) in words else next(numbered, None)


def _fixed_words(function: Function) -> Iterator[str]:
    """Yield the words that an f-string in a mark, as in `ids=`, puts into every id."""
    for node in (each for mark in function.decorator_list for each in ast.walk(mark)):
        for part in node.values if isinstance(node, ast.JoinedStr) else ():
            yield from _WORD.findall(str(part.value)) if isinstance(part, ast.Constant) else ()


def _spelt_in_id(
    function: Function, words: Sequence[str], module: Module
) -> Iterator[tuple[str, str]]:
    """With `ids=str`, or a fixture's `params`, the id spells just one of an argument's values."""
    for name, values in _columns(function, module):
        spellings = [_word(value) for value in values]
        own = [value for value, word in zip(values, spellings, strict=True) if word in words]
        is_uniform = len(set(map(type, values))) == 1  # a name beside strings may be an array
        if len(own) == 1 and all(spellings) and is_uniform:
            yield name, ast.unparse(own[0])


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


def inputs_of_named_row(function: Function, ending: str, module: Module) -> Selector:
    """Return a value that only this row of absl's `named_parameters` has."""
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

"""Read a test's parameters from its name, where its decorators alone don't explain that."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from bot.core.edit.modules import Module
from bot.core.edit.python import Function, arguments_of, dotted, last_name
from bot.core.edit.short.constants import NotLiteralError, items_of
from bot.core.edit.short.parameters import ParameterRow, inputs_of
from bot.core.edit.short.selectors import Selector
from bot.core.loosen.printed import printed_inputs

_WORD = re.compile(r"\d[\w.]*|\w+")
_AROUND_A_DTYPE = ("class", "numpy", "torch", "jax", "cupy")


def inputs_from_id(
    function: Function,
    ending: str,
    module: Module,
    rows: Sequence[ParameterRow],
    printed: Mapping[str, str],
) -> tuple[Selector, tuple[str, ...]]:
    """Return the arguments that a pytest id stands for, and the words of it that none explains.

    `rows` are what the test's own marks add to the id. A fixture or a hook may add more.
    """
    marked, parts = _of_marks(function, ending[1:-1], rows)
    words = [word for part in parts for word in _WORD.findall(part) or [repr(part)]]
    found: dict[str, str] = {}
    with suppress(NotLiteralError):
        found |= _spelt_in_id(function, words, module)
    texts = (each for mark in function.decorator_list for each in ast.walk(mark))
    in_marks = {word for each in texts if isinstance(each, ast.Constant) for word in _words(each)}
    for subject, code in printed_inputs(printed, module):
        name = subject.partition(".")[0]
        # Beside a string, a mark's other values may be arrays, for which `==` gives no answer.
        is_safe = name not in in_marks or not code.startswith("'")
        if is_safe and name in arguments_of(function) and _word_for(subject, code, words):
            found.setdefault(subject, code)
    found = {subject: code for subject, code in found.items() if subject not in marked}
    unread = Counter(words) - Counter(_word_for(*each, words) for each in found.items())
    fillers = {*_AROUND_A_DTYPE, *found, *_fixed_words(function)}
    selector = {subject: (code,) for subject, code in found.items()}
    return {**selector, **marked}, tuple(word for word in unread if word not in fillers)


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


def _words(text: ast.Constant) -> list[str]:
    return _WORD.findall(str(text.value))


def _fixed_words(function: Function) -> Iterator[str]:
    """Yield the words that an f-string in a mark, as in `ids=`, puts into every id."""
    for node in (each for mark in function.decorator_list for each in ast.walk(mark)):
        for part in node.values if isinstance(node, ast.JoinedStr) else ():
            yield from _words(part) if isinstance(part, ast.Constant) else ()


def _spelt_in_id(
    function: Function, words: Sequence[str], module: Module
) -> Iterator[tuple[str, str]]:
    """With `ids=str`, or a fixture's `params`, the id spells just one of an argument's values."""
    for name, values in _columns(function, module):
        spellings = [_word(value) for value in values]
        own = [value for value, word in zip(values, spellings, strict=True) if word in words]
        if len(own) == 1 and all(spellings):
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

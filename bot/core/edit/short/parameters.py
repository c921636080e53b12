"""Work out which arguments a generated test gets, from its name and its def's decorators."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import compress, product
from math import prod

from bot.core.edit.modules import Module
from bot.core.edit.python import Function, arguments_of, dotted, expression, last_name
from bot.core.edit.short.constants import (
    MAX_ROWS,
    NotLiteralError,
    comparable,
    items_of,
    may_be_altered,
    resolved,
    spread,
    value_of,
)
from bot.core.edit.short.globs import UNKNOWN, matches, printed_as
from bot.core.edit.short.selectors import FALSE, TRUE, Selector
from bot.core.ledger.model import fnmatch_pattern

_LIBRARIES = ("np.", "numpy.", "jnp.", "cupy.", "torch.", "math.")
"""What these name is a dtype, a function or a number."""


class UnprovedError(NotLiteralError):
    """A selector is likely to pick just the named tests, but the source doesn't prove it."""

    def __init__(self, guess: Selector) -> None:
        self.guess = guess


@dataclass(frozen=True, slots=True)
class ParameterRow:
    """One generated test, or one decorator's part of it."""

    endings: tuple[str, ...]
    """What its name may add to the def's. The source doesn't always say which."""
    values: Mapping[str, str | None]
    """By argument, as code. None for a value that can't be compared."""
    is_certain: bool = False
    """The source shows that pytest prints its one ending."""
    shown: str = UNKNOWN
    """Its real ending, with `UNKNOWN` for each part that the source doesn't show."""
    is_doubtful: bool = False
    """The test may get other values than these."""
    opaque: frozenset[str] = frozenset()
    """The arguments whose values are names that may stand for arrays."""


def pytest_rows(decorators: Sequence[ast.expr], module: Module) -> list[ParameterRow]:
    """List the tests that `parametrize` marks make.

    `decorators` are the def's, then its class's, each from the bottom up as in pytest's ids.
    """
    rows = with_pytest_ids([mark_rows(mark, module) for mark in marks_among(decorators)])
    if any(row.is_doubtful for row in rows):
        raise NotLiteralError
    return rows


def marks_among(decorators: Sequence[ast.expr]) -> list[ast.Call]:
    return [d for d in decorators if isinstance(d, ast.Call) and last_name(d) == "parametrize"]


def with_pytest_ids(columns: Sequence[Sequence[ParameterRow]]) -> list[ParameterRow]:
    return crossed(columns, lambda ids: f"[{'-'.join(ids)}]")


def crossed(
    columns: Sequence[Sequence[ParameterRow]], join: Callable[[tuple[str, ...]], str]
) -> list[ParameterRow]:
    """Return a row for each combination of stacked decorators. `join` makes its name's ending."""
    if not columns or prod(map(len, columns)) > MAX_ROWS:
        raise NotLiteralError
    return [
        ParameterRow(
            tuple(map(join, product(*(part.endings for part in parts)))),
            {name: value for part in parts for name, value in part.values.items()},
            shown=join(tuple(part.shown for part in parts)),
            is_doubtful=any(part.is_doubtful for part in parts),
            opaque=frozenset(name for part in parts for name in part.opaque),
        )
        for parts in product(*columns)
    ]


def mark_rows(mark: ast.Call, module: Module) -> list[ParameterRow]:
    """Read a call of `pytest.mark.parametrize`."""
    given = dict(zip(("argnames", "argvalues", "indirect", "ids"), mark.args, strict=False))
    given |= {each.arg or "": each.value for each in mark.keywords}
    if not {"argnames", "argvalues"} <= given.keys() <= {"argnames", "argvalues", "ids"}:
        raise NotLiteralError
    written = value_of(given["argnames"], module)
    names = re.findall(r"\w+", str(written))
    is_single = isinstance(written, str) and len(names) == 1
    listed = given.get("ids", ast.List([]))
    by_str = ast.unparse(listed) == "str" and "str" not in module.scope
    ids = [] if by_str else [value_of(each, module) for each in items_of(listed, module)]
    rows = []
    # Whether `"x,"` unpacks a tuple of one element depends on the version of pytest.
    may_unpack = is_single and "," in str(written)
    is_altered = may_be_altered(mark, module)
    for at, item in enumerate(items_of(given["argvalues"], module)):
        own_id = ids[at] if at < len(ids) else None
        if isinstance(item, ast.Call) and last_name(item) == "param":
            values = spread(item.args, module)
            own_id = next(
                (value_of(k.value, module) for k in item.keywords if k.arg == "id"), own_id
            )
        else:
            values = [item] if is_single else items_of(item, module)
        if len(values) != len(names):
            raise NotLiteralError
        parts = [
            [_escaped(value_of(value, module))] if by_str else _ids(value, f"{name}{at}", module)
            for name, value in zip(names, values, strict=True)
        ]
        endings = map("-".join, product(*parts)) if own_id is None else [_escaped(own_id)]
        row = row_of(tuple(endings)[:8], dict(zip(names, values, strict=True)), module)
        is_literal = all(row.values.values()) and all(_is_literal(each, module) for each in values)
        shown = "-".join(
            own[0] if by_str or _is_scalar(value, module) else printed_as(value, own[0], module)
            for own, value in zip(parts, values, strict=True)
        )
        is_row = isinstance(resolved(item, module), ast.Tuple | ast.List)
        if is_altered or (may_unpack and is_row):
            rows.append(replace(row, is_doubtful=True))
        elif own_id is None:
            rows.append(replace(row, is_certain=is_literal, shown=shown))
        else:
            rows.append(replace(row, is_certain=True, shown=row.endings[0]))
    counts = Counter(row.shown for row in rows)  # pytest numbers repeated ids
    return [replace(r, shown=r.shown + UNKNOWN) if counts[r.shown] > 1 else r for r in rows]


def _is_scalar(node: ast.expr, module: Module) -> bool:
    return _is_literal(node, module) and isinstance(
        value_of(node, module), str | int | float | None
    )


def _is_literal(node: ast.expr, module: Module) -> bool:
    try:
        value_of(node, module)
    except NotLiteralError:
        return False
    return True


def _ids(node: ast.expr, numbered: str, module: Module) -> list[str]:
    """pytest prints a scalar, names a class, function or enum, and numbers everything else."""
    try:
        value = value_of(node, module)
    except NotLiteralError:
        parts = dotted(node).split(".") if isinstance(node, ast.Name | ast.Attribute) else []
        is_dtype = parts[:1] == ["torch"] and len(parts) == 2
        named = [parts[-1], ".".join(parts[-2:])] if parts and not is_dtype else []
        return [*dict.fromkeys([numbered, *named])]
    return [_escaped(value) if isinstance(value, str | int | float | None) else numbered]


def _escaped(value: object) -> str:
    return str(value).encode("unicode_escape").decode()


def numbered_rows(function: Function, module: Module) -> list[ParameterRow]:
    """Read absl's `parameters` and `product`, and `parameterized.expand`, which number tests."""
    makers = [d for d in function.decorator_list if dotted(d).startswith("parameterized.")]
    match makers:
        case [ast.Call(args=arguments, keywords=keywords) as maker]:
            pass
        case _:
            raise NotLiteralError
    names, kind = arguments_of(function)[1:], last_name(maker)
    if kind == "product":
        cases = _product(arguments, keywords, module)
    elif kind in ("parameters", "expand") and not keywords:
        items = spread(arguments, module)
        if len(items) == 1 and not (kind == "parameters" and isinstance(items[0], ast.Tuple)):
            items = items_of(items[0], module)
        cases = [_case(item, names, module) for item in items]
    else:
        raise NotLiteralError
    endings = ("_{0}", "_{0:02}", "_{0:03}") if kind == "expand" else ("{0}",)
    rows = (
        row_of(tuple(each.format(number) for each in endings), case, module)
        for number, case in enumerate(cases)
    )
    is_altered = may_be_altered(maker, module)
    return [replace(row, is_doubtful=is_altered) for row in rows]


def _product(
    lists: Sequence[ast.expr], keywords: Sequence[ast.keyword], module: Module
) -> list[dict[str, ast.expr]]:
    if not all(each.arg for each in keywords):
        raise NotLiteralError
    columns = [[_case(item, [], module) for item in items_of(each, module)] for each in lists]
    columns += [[{k.arg or "": item} for item in items_of(k.value, module)] for k in keywords]
    if prod(map(len, columns)) > MAX_ROWS:
        raise NotLiteralError
    return [{k: v for part in parts for k, v in part.items()} for parts in product(*columns)]


def _case(item: ast.expr, names: Sequence[str], module: Module) -> dict[str, ast.expr]:
    """A case gives its values by keyword, by position, or is the only value itself."""
    match item := resolved(item, module):
        case ast.Dict(keys=keys, values=values) if all(keys):
            return {str(value_of(k, module)): v for k, v in zip(keys, values, strict=True) if k}
        case ast.Call(func=ast.Name("dict"), args=[], keywords=keywords):
            return {each.arg or "": each.value for each in keywords}
        case ast.Tuple(elts=elements) | ast.List(elts=elements) if names:
            return dict(zip(names, spread(elements, module), strict=False))
        case ast.Constant() | ast.Attribute() | ast.UnaryOp() if len(names) == 1:
            return {names[0]: item}
    raise NotLiteralError


def row_of(endings: tuple[str, ...], case: Mapping[str, ast.expr], module: Module) -> ParameterRow:
    values = {name: comparable(value, module) for name, value in case.items()}
    opaque = frozenset(name for name, value in case.items() if _may_be_array(value, module))
    return ParameterRow(endings, values, opaque=opaque)


def _may_be_array(node: ast.expr, module: Module) -> bool:
    if not isinstance(node := resolved(node, module), ast.Name | ast.Attribute):
        return False
    return printed_as(node, "", module) == UNKNOWN and not dotted(node).startswith(_LIBRARIES)


def inputs_of(
    rows: Sequence[ParameterRow], function: Function, ending: str, *, glob: bool
) -> Selector:
    """Return the arguments' values that tell the named rows from all others."""
    pattern = fnmatch_pattern(ending)
    named = [
        row
        for row in rows
        if any(fnmatchcase(each, pattern) if glob else each == ending for each in row.endings)
    ]
    subjects = (each for name in arguments_of(function) for each in (name, f"{name}.type"))
    usable = [each for each in subjects if _can_compare(rows, each)]
    selector = {
        name: tuple(dict.fromkeys(str(row.values[name]) for row in named)) for name in usable
    }
    if glob:
        every = {name: {row.values[name] for row in rows} for name in usable}
        selector = {name: kept for name, kept in selector.items() if set(kept) != every[name]}
    allowed = {name: list(map(_python_value, values)) for name, values in selector.items()}
    picked = [
        row
        for row in rows
        if all(_python_value(str(row.values[name])) in allowed[name] for name in allowed)
    ]
    if not named or picked != named or not (glob or (len(named) == 1 and selector)):
        raise NotLiteralError
    is_unsure = any(row.is_doubtful for row in rows) or any(
        _may_mix_with_arrays(rows, name) for name in selector
    )
    if is_unsure or (glob and named != _surely_named(rows, ending)):
        raise UnprovedError(selector)
    return selector


def _surely_named(rows: Sequence[ParameterRow], glob: str) -> list[ParameterRow] | None:
    """Return the rows that the glob matches, or None if the source doesn't settle that."""
    found = [matches(row.shown, glob) for row in rows]
    return None if None in found else list(compress(rows, found))


def _may_mix_with_arrays(rows: Sequence[ParameterRow], name: str) -> bool:
    """Whether an imported value stands beside strings, as in `["uniform", WEIGHTS]`."""
    has_text = any(isinstance(_python_value(str(row.values[name])), str) for row in rows)
    return has_text and any(name in row.opaque for row in rows)


def _can_compare(rows: Sequence[ParameterRow], name: str) -> bool:
    """A flag is tested as `flag` or `not flag`, so it must be nothing but true or false."""
    values = {row.values.get(name) for row in rows}
    flags = values & {*TRUE, *FALSE}
    return None not in values and (not flags or flags == values)


@lru_cache(maxsize=4096)
def _python_value(code: str) -> object:
    """`1` and `1.0` are different rows, but equal."""
    try:
        return ast.literal_eval(code)
    except ValueError:
        return ("name", code)


def attributes_of(name: str, cls: ast.ClassDef) -> Selector:
    """Read `TestScan_param_1_{axis=0, dtype='f2'}`, whose values are attributes of `self`."""
    found = re.search(r"\{(.+)\}", name)
    try:
        made = expression(f"dict({found[1] if found and '...' not in name else ''})")
        keywords = made.keywords if isinstance(made, ast.Call) and not made.args else []
        values = {each.arg or "": ast.literal_eval(each.value) for each in keywords}
    except (SyntaxError, ValueError, TypeError):
        raise NotLiteralError from None
    given = [node for decorator in cls.decorator_list for node in ast.walk(decorator)]
    rows = {
        frozenset(key.value for key in node.keys if isinstance(key, ast.Constant))
        for node in given
        if isinstance(node, ast.Dict)
    }
    is_regular = sorted(str(key) for row in rows for key in row) == sorted(values)
    has_arrays = any(re.search("array|arange|ones|zeros", last_name(node)) for node in given)
    used = {node.attr for node in ast.walk(cls) if isinstance(node, ast.Attribute)}
    plain = all(type(each) in (str, int, tuple, type(None)) for each in values.values())
    if not (values and is_regular and plain and used & values.keys()) or has_arrays:
        raise NotLiteralError
    return {f"self.{key}": (repr(value),) for key, value in values.items()}

"""A matrix's rows, and the key and name that GitHub gives each. Follows actions/runner."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice, product
from typing import Any

from bot.core.runs.causes.expressions import equal
from bot.core.runs.workflows import Matrix, scalar_text

KEY_LENGTH = 25
_NAME_LENGTH = 100
_MAX_ROWS = 256
_MAX_COMPARISONS = 200_000


@dataclass(frozen=True, slots=True)
class MatrixRow:
    values: Mapping[str, Any]
    """The `matrix` context, with what `include` adds."""
    shown: tuple[str, ...]
    """The values that make up the key and the default name."""
    key: str


def rows(matrix: Matrix) -> list[MatrixRow]:
    """Return nothing for a matrix that is larger than GitHub would run."""
    size = math.prod(map(len, matrix.axes.values()))
    if size * (1 + len(matrix.include) + len(matrix.exclude)) > _MAX_COMPARISONS:
        return []
    found = list(islice(_combinations(matrix), _MAX_ROWS + 1))
    if len(found) > _MAX_ROWS:
        return []
    taken: set[str] = set()
    result = []
    for own, extra in found:
        shown = tuple(_leaves(own))
        key = next(k for n in count(1) if (k := cut(long_key(shown), n)).lower() not in taken)
        taken.add(key.lower())
        result.append(MatrixRow(own | extra, shown, key))
    return result


def long_key(values: Sequence[str]) -> str:
    """The key before it is cut."""
    key = re.sub(r"[^A-Za-z0-9_-]", _underscores, "_".join(values)) or "job"
    key = f"_{key}" if key[0] in "0123456789-" else key
    return f"_{key.lstrip('_')}" if key.startswith("__") else key


def cut(key: str, number: int) -> str:
    """The key of the `number`th row to want it."""
    suffix = "" if number == 1 else f"{number}" if key == "_" else f"_{number}"
    return key[: KEY_LENGTH - len(suffix)] + suffix


def default_name(name: str, values: Sequence[str]) -> str:
    name = f"{name} ({', '.join(values)})" if values else name
    return name if len(name) <= _NAME_LENGTH else f"{name[: _NAME_LENGTH - 3]}..."


def suffixes(name: str) -> Iterator[tuple[str, str, bool]]:
    """Read a default name backwards: each matrix's name, its values, and whether they are whole.

    There can be several, as in `caller (a) / callee (b)`.
    """
    name, depth, opened = name[: 10 * _NAME_LENGTH], 0, 0
    for bracket in re.finditer(r"[()]", name):
        at = bracket.start()
        if bracket[0] == "(":
            opened = opened if depth else at
            depth += 1
        elif depth:
            depth -= 1
            last = name[at + 1 : at + 4] in ("", " / ")
            if not depth and last and name[:opened].endswith(" "):
                yield name[: opened - 1], name[opened + 1 : at], True
    if depth and name[:opened].endswith(" ") and "..." in name[opened:]:
        yield name[: opened - 1], name[opened + 1 :].partition("... / ")[0].rstrip(".,"), False


def _underscores(found: re.Match[str]) -> str:
    return "__" if ord(found[0]) > 0xFFFF else "_"  # GitHub counts UTF-16 units


def _combinations(matrix: Matrix) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Yield each row's own values, and those that `include` adds to it."""
    parts = [
        (
            {key: value for key, value in entry.items() if key in matrix.axes},
            {key: value for key, value in entry.items() if key not in matrix.axes},
        )
        for entry in matrix.include
    ]
    used = set()
    for values in product(*matrix.axes.values()) if matrix.axes else ():
        own, added = dict(zip(matrix.axes, values, strict=True)), {}
        if any(_matches(entry, own) for entry in matrix.exclude):
            continue
        for index, (wanted, extra) in enumerate(parts):
            if _matches(wanted, own):
                used.add(index)
                added.update(extra)
        yield own, added
    for index, (wanted, extra) in enumerate(parts):
        if index not in used:
            yield wanted | extra, {}


def _matches(wanted: Any, value: Any) -> bool:
    if isinstance(wanted, dict):
        return isinstance(value, dict) and all(_matches(v, value.get(k)) for k, v in wanted.items())
    if isinstance(wanted, list):
        return (
            isinstance(value, list)
            and len(wanted) <= len(value)
            and all(map(_matches, wanted, value))
        )
    return equal(wanted, value)


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif text := scalar_text(value):
        yield text

"""Small pieces of plain text that every format uses."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from bot.core.base.escapes import ESCAPE

_CONTROL = re.compile(
    rf"{ESCAPE.pattern}|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def clean(value: str) -> str:
    """Drop what a terminal would obey or what would reorder the text. Tabs and `\\n` stay."""
    return _CONTROL.sub("", value)


def one_line(value: str, limit: int | None = None) -> str:
    line = " ".join(filter(None, map(str.strip, clean(value).split("\n"))))
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 job`, `1,024 jobs`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Sequence[str], limit: int | None = None) -> str:
    """`a, b and c`, or past the limit `a, b and 5 more`."""
    if limit is not None and len(items) > limit:
        items = [*items[:limit], f"{len(items) - limit:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def table(rows: Iterable[Sequence[str]], indent: str = "") -> list[str]:
    """Lay rows out in columns, one line each. A row's last cell is as long as it likes."""
    from rich.cells import cell_len  # counts CJK and emoji as two columns; slow to load

    cells = [[clean(cell).replace("\n", " ") for cell in row] for row in rows]
    columns = zip_longest(*(row[:-1] for row in cells), fillvalue="")
    widths = [max(map(cell_len, column)) + 2 for column in columns]

    def line(row: list[str]) -> str:
        padded = (
            cell + " " * (width - cell_len(cell))
            for cell, width in zip(row[:-1], widths, strict=False)
        )
        return "".join([indent, *padded, *row[-1:]]).rstrip()

    return list(map(line, cells))

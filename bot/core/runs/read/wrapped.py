"""Mend GitHub's messages that an editor or a narrow terminal broke across lines."""

import re
from collections.abc import Iterator, Sequence

from bot.core.runs.wordings import MessageKind, recognize

_OPENING = re.compile(r"The (?:job|run|strategy|action|hosted|self-hosted)|Cancell?ing since")
_MOST_LINES = 3
_LONGEST = 400


def unwrap(lines: Sequence[str]) -> Iterator[str]:
    """Rejoin GitHub's messages that were wrapped over several lines.

    Half of a message reads as a job's own error, and would make a victim a root.
    """
    index = 0
    while index < len(lines):
        line, taken = _mended(lines[index : index + _MOST_LINES])
        yield line
        index += taken


def _mended(lines: Sequence[str]) -> tuple[str, int]:
    line = lines[0]
    if len(line) <= _LONGEST and (opening := _OPENING.search(line)):
        for taken in range(1, len(lines) + 1):
            joined = " ".join([line, *(rest.lstrip("> \t") for rest in lines[1:taken])])
            if _complete(joined[opening.start() :]):
                return joined, taken
    return line, 1


def _complete(text: str) -> bool:
    message = recognize(text.rstrip("`*| "))
    return bool(message and (message.detail or message.kind is not MessageKind.SUPERSEDED))

"""The frames of a Python traceback, with their source, as Python and pytest print them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile

from bot.core.base.secrets import MASK, redact
from bot.core.logs.model import Frame

_NATIVE = re.compile(r'[ |]*File "([^"]+)", line (\d{1,9}), in (\S+)')
_PYTEST = re.compile(r"((?:[A-Z]:)?[^\s:][^:]*\.py):(\d{1,9}):(?: in (\S+)| [\w.]*)?$")
_INSTALLED = re.compile(
    r"[/\\](?:site|dist)-packages[/\\]|[/\\][Ll]ib(?:64)?[/\\]python[\d.]+t?[/\\]|^<"
)
_UNDERLINE = re.compile(r"[ ~^]*$|\s*\.\.\.<\d+ lines?>\.\.\.")
_DEFINITION = re.compile(r" {4,}(?:@|(?:async )?def )")
_ARGUMENT = re.compile(r"(?:^|, )(\w{1,60}) = (.{1,40}?)(?=, \w{1,60} = |$)")
_MAX_ARGUMENTS = 24
_MAX_FRAMES, _MAX_LINES, _MAX_WIDTH = 12, 12, 300


def frames_in(lines: Sequence[str]) -> tuple[Frame, ...]:
    """Return the outermost first, without those of installed packages."""
    own = [frame for frame in _frames(lines) if not _INSTALLED.search(frame.path)]
    first = [replace(frame, arguments=_arguments(lines)) for frame in own[:1]]
    return (*first, *own[1:_MAX_FRAMES])


def _arguments(lines: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """Return the short arguments, without any that looks like a secret."""
    end = next((at for at, line in enumerate(lines) if _DEFINITION.match(line)), 0)
    found = (pair for line in lines[:end] for pair in _ARGUMENT.findall(line))
    return tuple(
        pair for pair in islice(found, _MAX_ARGUMENTS) if MASK not in redact("=".join(pair))
    )


def _frames(lines: Sequence[str]) -> Iterator[Frame]:
    marked = None
    for at, line in enumerate(lines):
        if line.startswith(">"):  # pytest's long form gives the source first, and then its place
            marked = at
        elif found := _NATIVE.match(line) or _PYTEST.match(line):
            if found[3]:
                yield Frame(found[1], int(found[2]), _source(lines[at + 1 : at + _MAX_LINES]))
            elif marked is not None:
                first, *rest = lines[marked : marked + _MAX_LINES]
                yield Frame(found[1], int(found[2]), _source([f" {first[1:]}", *rest]))
            marked = None


def _source(lines: Sequence[str]) -> tuple[str, ...]:
    def is_source(line: str) -> bool:
        return line.startswith("    ") and not (_UNDERLINE.match(line) or _NATIVE.match(line))

    return tuple(line.strip()[:_MAX_WIDTH] for line in takewhile(is_source, lines))

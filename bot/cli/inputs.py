"""What every command does with its inputs: read each, and let a bad one spoil only itself."""

import argparse
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from bot.cli.terminal import reading
from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.plain import clean


@contextmanager
def open_input(source: str) -> Iterator[IO[bytes]]:
    """Open a path, or standard input for `-`. A large file shows progress on a terminal."""
    if source == "-":
        yield sys.stdin.buffer
    else:
        with Path(source).open("rb") as file, reading(file, source) as stream:
            yield stream


def for_each(sources: Iterable[str], handle: Callable[[str], None], *, as_json: bool) -> int:
    """Call `handle` on each source, report those that it refuses, and return the exit status."""
    status = 0
    for source in sources:
        try:
            handle(source)
        except BrokenPipeError:
            raise
        except (RefusedError, UnavailableError, OSError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            status = 1
            if as_json:
                print_json({"source": source, "error": cause})
            else:
                warn(f"{source}: {cause}")
    return status


def repository(typed: str) -> str:
    """The type of an argument that names a repository."""
    if not re.fullmatch(r"[\w.-]{1,100}/(?!\.\.?$)[\w.-]{1,100}", typed, re.ASCII):
        raise argparse.ArgumentTypeError(f"{typed!r} is not a repository's name, such as acme/lib")
    return typed


def print_json(value: Mapping[str, object]) -> None:
    print(json.dumps(value), flush=True)


def warn(message: str) -> None:
    print(f"firstfail: {clean(message)}", file=sys.stderr)

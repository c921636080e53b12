"""The commands in pull request comments."""

from dataclasses import dataclass
from enum import StrEnum

from bot.core.base import markdown as md
from bot.core.config.model import Config

PREFIX = "/firstfail"
"""Before any command, where the short forms are off or belong to another bot."""


def to_type(words: str, config: Config) -> str:
    """Return a command in Markdown, in the shortest form that the repository takes."""
    return md.code(f"/{words}" if config.commands.short else f"{PREFIX} {words}")


class Who(StrEnum):
    """Who may use a command. People with write permission may use them all."""

    ANYONE = "anyone"
    AUTHOR = "the author, and writers"
    WRITERS = "writers"


@dataclass(frozen=True, slots=True)
class Help:
    """What `/help` and the manual say of a command."""

    name: str
    usage: str
    """The arguments, without the name."""
    help: str
    """Markdown, in one line."""
    who: Who


@dataclass(frozen=True, slots=True)
class Typed:
    """A line that looks like a command, ours or another bot's."""

    name: str
    """In lower case, with the `/` or `!` before it."""
    words: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Called:
    """One of our commands, or with a `problem` an attempt at one."""

    name: str
    words: tuple[str, ...] = ()
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class SkipWords:
    """The arguments of `/skip` or `/unskip`, as they were typed."""

    tests: tuple[str, ...] = ()
    tickets: tuple[str, ...] = ()
    platforms: tuple[str, ...] = ()
    onto: tuple[str, ...] = ()
    xfail: bool = False
    glob: bool = False
    reason: str = ""

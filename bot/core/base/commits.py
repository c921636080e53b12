"""Commits, and what can come of picking or pushing one."""

from dataclasses import dataclass
from datetime import datetime

from bot.core.base.errors import RefusedError

OWN_PREFIX = "firstfail/"
"""Only branches under this are ever pushed or deleted."""


@dataclass(frozen=True, slots=True)
class Person:
    name: str
    email: str

    def __str__(self) -> str:
        """As git writes it. What would end the name, the address or the line is dropped."""
        breaks = str.maketrans("", "", "<>\r\n\0")
        return f"{self.name.translate(breaks).strip()} <{self.email.translate(breaks).strip()}>"


@dataclass(frozen=True, slots=True)
class Commit:
    sha: str
    parents: tuple[str, ...]
    author: Person
    authored_at: datetime
    committer: Person
    message: str

    @property
    def subject(self) -> str:
        """The first line, as GitHub shows it."""
        return self.message.strip().partition("\n")[0].strip()


@dataclass(frozen=True, slots=True)
class Picked:
    sha: str
    """The new commit. It isn't pushed yet."""


@dataclass(frozen=True, slots=True)
class AlreadyApplied:
    """The pick would change nothing."""


@dataclass(frozen=True, slots=True)
class Conflict:
    files: tuple[str, ...]


class PushRefusedError(RefusedError):
    """The remote won't take the push, and trying again won't help."""

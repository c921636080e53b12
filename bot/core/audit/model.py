"""What an audit finds: every skip of a checkout, and what is wrong with each."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from bot.core.base.tickets import Ticket, TicketState, cites_other_project
from bot.core.ledger.model import Skip


class Problem(StrEnum):
    CLOSED_TICKET = "closed_ticket"
    NO_TEST = "no_test"
    NOT_WRITTEN = "not_written"
    DIFFERS = "differs"
    NOT_IN_LEDGER = "not_in_ledger"
    UNKNOWN_PLATFORM = "unknown_platform"
    IMPOSSIBLE_VERSION = "impossible_version"
    NO_TICKET = "no_ticket"
    MISSING_ON_BRANCH = "missing_on_branch"
    UNREADABLE = "unreadable"


class SkipOrigin(StrEnum):
    LEDGER = "ledger"
    HAND = "hand"
    LEFTOVER = "leftover"
    """An edit of ours whose entry is gone."""


class OnBranch(StrEnum):
    """Whether a branch skips a test, and how."""

    SKIPPED = "skipped"
    BY_HAND = "by_hand"
    TRACKED = "tracked"
    """In the ledger, with no edit in the source."""
    RUNS = "runs"
    NO_TEST = "no_test"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class SourceSkip:
    """A skip as a source file shows it."""

    test: str
    """A test, or the class, helper or file that the skip stands in."""
    path: str
    line: int
    reason: str = ""
    tickets: tuple[Ticket, ...] = ()
    xfail: bool = False
    conditional: bool = False
    column: int = field(default=0, compare=False)
    waits_for: tuple[Ticket, ...] = ()
    """Those of its tickets that are surely its cause, and for which it may be removed."""
    unclear: tuple[Ticket, ...] = ()
    """The numbers that it cites, but that may be another project's."""
    cause: str = ""
    """Its reason, without any comment that may be about something else."""
    is_cited: bool = False
    """Its reason, or a comment that is surely its own, cites a ticket."""
    is_named: bool = False
    """It uses a named mark, and has the reason and the tickets of that mark's definition."""
    on: tuple[str, ...] = ()
    """The platforms that its condition names. `places.py` fills this in, and the rest."""
    versions: tuple[str, ...] = ()
    is_dead: bool = False
    """Its version is one that the project's requirements rule out."""

    @property
    def has_ticket(self) -> bool:
        return bool(self.tickets or self.unclear) or cites_other_project(self.reason)


@dataclass(frozen=True, slots=True)
class FileAudit:
    """One Python file, compared with the ledger's entries for it."""

    drift: Mapping[Skip, Problem]
    leftovers: tuple[SourceSkip, ...]
    own_lines: frozenset[int]


@dataclass(slots=True)
class Inventory:
    """The skips of a checkout or a branch."""

    ledger: tuple[Skip, ...]
    drift: dict[Skip, Problem] = field(default_factory=dict)
    by_hand: list[SourceSkip] = field(default_factory=list)
    uses: list[SourceSkip] = field(default_factory=list)
    """The uses of named marks. `by_hand` has each mark once, where it is defined."""
    leftovers: list[SourceSkip] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    """The cause, by path."""
    unsearched: Counter[str] = field(default_factory=Counter)
    """How many files there are in each language whose skips the audit can't find."""


@dataclass(frozen=True, slots=True)
class Finding:
    skip: SourceSkip
    """For an entry of the ledger, the path and line are the ledger's."""
    origin: SkipOrigin
    platforms: tuple[str, ...]
    states: Mapping[Ticket, TicketState]
    since: date | None
    age_days: int | None
    problems: tuple[Problem, ...]


@dataclass(frozen=True, slots=True)
class BranchRow:
    test: str
    here: OnBranch
    branches: Mapping[str, OnBranch]
    missing_on: tuple[str, ...]
    """The branches that run the test, though the checkout skips it."""

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Only the ledger says that a skip should be carried to other branches."""
        missed = self.missing_on and self.here is OnBranch.SKIPPED
        return (Problem.MISSING_ON_BRANCH,) if missed else ()

"""The pull requests that add, pick and remove skips."""

import re
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from hashlib import sha256
from typing import Self

from bot.core.accuracy.model import Mismatch
from bot.core.base.commits import OWN_PREFIX
from bot.core.base.pulls import Pull
from bot.core.base.tickets import Ticket
from bot.core.ledger.model import Skip
from bot.core.reports.model import Status
from bot.core.retire.removing import Removal

MARKER_START, MARKER_END = "<!-- firstfail:proposal v1 ", " -->"
MAX_ENTRIES = 40
"""What one pull request's body has room for."""


class ProposalKind(StrEnum):
    SKIP = "skip"
    PICK = "pick"
    UNSKIP = "unskip"


@dataclass(frozen=True, slots=True)
class StoredSkip:
    """A `Skip` as a marker stores it."""

    test: str
    ticket: str
    reason: str
    platforms: tuple[str, ...] = ()
    xfail: bool = False
    glob: bool = False
    added: date | None = None
    by_hand: str = ""
    """For a hand-written skip, its key. Its `ticket` may then be empty."""
    stays: tuple[str, ...] = ()
    """In a removal, the platforms on which the test is still skipped."""

    @classmethod
    def of(cls, skip: Skip) -> Self:
        ticket = str(skip.ticket)
        return cls(
            skip.test, ticket, skip.reason, skip.platforms, skip.xfail, skip.glob, skip.added
        )

    @classmethod
    def of_removal(cls, removal: Removal) -> Self:
        skip, cases = removal.skip.skip, removal.cases
        on = {each for case in cases for each in case.on} if all(c.on for c in cases) else ()
        ticket = str(skip.waits_for[0]) if skip.waits_for else ""
        test, key = removal.skip.test, removal.skip.key
        return cls(test, ticket, skip.reason, tuple(sorted(on)), skip.xfail, by_hand=key)

    def skip(self) -> Skip:
        ticket = Ticket.parse(self.ticket) if self.ticket else Ticket()
        return Skip(
            self.test, ticket, self.reason, self.platforms, self.xfail, self.glob, self.added
        )


@dataclass(frozen=True, slots=True)
class SeenFailure:
    """A run in which a test failed."""

    test: str
    branch: str
    run_url: str
    jobs: tuple[str, ...]
    mismatch: str | None
    """How far off it was. None for any other kind of failure."""
    runner: str | None = None
    size: Mismatch | None = None
    """The figures behind `mismatch`, with which later failures are compared."""
    also_reaches: tuple[str, ...] = ()
    """Green jobs that the skip applies to, and that may run the test."""
    run: int | None = None
    is_build: bool = False
    """`run` is the id of another CI service's stored build."""


@dataclass(frozen=True, slots=True)
class Passes:
    """The trial runs in which a test passed on a platform, or on all of theirs."""

    test: str
    platform: str | None
    runs: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class PickedFrom:
    """What a pick is a pick of."""

    sha: str
    title: str
    pull: int | None


@dataclass(frozen=True, slots=True)
class Proposal:
    """All that is needed to write the pull request afresh. Its body holds it in a marker."""

    kind: ProposalKind
    base: str
    entries: tuple[StoredSkip, ...]
    sightings: tuple[SeenFailure, ...] = ()
    onto: tuple[str, ...] = ()
    """The branches that get a pick once this is merged."""
    source: PickedFrom | None = None
    asked_by: str | None = None
    """The person who asked for it. None for the App's own idea."""
    passes: tuple[Passes, ...] = ()
    """For a removal that trial runs justify, whatever its tickets say."""

    @property
    def tests(self) -> list[str]:
        return list(dict.fromkeys(entry.test for entry in self.entries))

    @property
    def tickets(self) -> list[Ticket]:
        return list(dict.fromkeys(Ticket.parse(e.ticket) for e in self.entries if e.ticket))

    @property
    def branch(self) -> str:
        """Its branch's name, which is predictable so that even closed pull requests are found."""
        if self.source:
            return pick_branch(self.source.pull or self.source.sha[:12], self.base)
        if not self.entries[0].ticket:
            path = self.entries[0].test.partition("::")[0]
            name = re.sub(r"\W", "_", path.rpartition("/")[2].removesuffix(".py"), flags=re.ASCII)
            digest = sha256(path.encode()).hexdigest()[:6]
            return f"{OWN_PREFIX}{self.kind}/{name[:60]}-{digest}/{self.base}"
        return ticket_branch(self.kind, self.tickets[0], self.base)


def ticket_branch(kind: ProposalKind, ticket: Ticket, base: str) -> str:
    return f"{OWN_PREFIX}{kind}/{ticket.slug}/{base}"


def pick_branch(source: int | str, target: str) -> str:
    return f"{OWN_PREFIX}{ProposalKind.PICK}/{source}/{target}"


@dataclass(frozen=True, slots=True)
class Doubt:
    """A generated name that may not mean the test that failed."""

    test: str
    unconfirmed: bool
    """Neither the base branch's source nor one of its runs shows the name."""
    positional: bool
    generator_differs: bool | None
    """From the branch where the name was seen. None where there is none to compare with."""


class ProposalState(StrEnum):
    OPENED = "opened"
    UPDATED = "updated"
    ALREADY_OPEN = "already open"
    ALREADY_APPLIED = "already applied"
    DECLINED = "closed before"
    NO_SUCH_BRANCH = "no such branch"
    NO_SUCH_TEST = "no such test"
    CONFLICT = "conflict"
    PUSH_REFUSED = "push refused"
    REFUSED = "refused"

    @property
    def is_fine(self) -> bool:
        return self in (
            ProposalState.OPENED,
            ProposalState.UPDATED,
            ProposalState.ALREADY_OPEN,
            ProposalState.ALREADY_APPLIED,
        )


@dataclass(frozen=True, slots=True)
class Proposed:
    """What came of a proposal, or of any other pick, on one branch."""

    base: str
    state: ProposalState
    pull: Pull | None = None
    detail: str | None = None


@dataclass(frozen=True, slots=True)
class Trial:
    """What a proposal's own runs did with a test, on one of its skip's platforms."""

    test: str
    platform: str | None
    """None for a skip that applies everywhere."""
    status: Status | None
    """None where no result lists it."""
    jobs: tuple[str, ...]
    unsettled: int
    """The jobs there that didn't succeed, or haven't yet, and gave no result for it."""

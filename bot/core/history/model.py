"""One attempt of one job, as the history keeps it."""

from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256
from typing import Literal

from msgspec import Struct

from bot.core.accuracy.identity import ErrorIdentity
from bot.core.accuracy.model import Mismatch
from bot.core.runs.verdicts import Cause

Conclusion = Literal["success", "failure", "cancelled"]

TIMED_OUT = "Timed out"
"""A timeout's whole message, if its log doesn't show where it stood."""

_OWN_CAUSES = (None, Cause.PASSED, Cause.FAILED, Cause.TIMEOUT)


class Fault(Struct, frozen=True):
    """A failing test, or without one the job's own failure."""

    test: str | None = None
    message: str | None = None
    """The error's first line."""
    identity: str | None = None
    """Equal for equal errors. None if the error says nothing, or isn't known."""
    size: Mismatch | None = None

    @property
    def error(self) -> ErrorIdentity:
        """The error's identity, as far as the history keeps it."""
        lines = (self.identity,) if self.identity else ()
        return ErrorIdentity(self.message or "", self.size, lines)


class Attempt(Struct, frozen=True, kw_only=True):
    """Times are seconds since the epoch. Without `branch` or `pull`, no verdict uses it."""

    job: str
    conclusion: Conclusion
    time: float
    """When it ended."""
    queued: float | None = None
    """When its run was created, which gives the order of a branch's commits."""
    workflow: str | None = None
    path: str | None = None
    """The workflow's file, which outlasts a change of its name."""
    branch: str | None = None
    pull: int | None = None
    """Stands for a pull request's branch. It isn't the pull request's number."""
    base: str | None = None
    """The branch that the pull request is for."""
    fork: str | None = None
    """The owner of the fork whose code it ran, who also wrote all its names and messages."""
    commit: str | None = None
    run: int | None = None
    attempt: int | None = None
    cause: Cause | None = None
    because: str | None = None
    allowed: bool = False
    seconds: float | None = None
    runner: str | None = None
    step: str | None = None
    url: str | None = None
    faults: tuple[Fault, ...] = ()
    more_faults: int = 0
    """Failing tests past those that were kept."""
    retried: tuple[str, ...] = ()
    """Tests that failed, and then passed inside the job."""
    private: bool = False
    """Its messages come from a private CI's log."""
    parent: str | None = None
    """The commit's first parent. Like `title` and `actor`, it is kept for a branch's failures."""
    title: str | None = None
    actor: str | None = None

    @property
    def is_result(self) -> bool:
        """Whether it passed or failed by itself, and wasn't cancelled or lost."""
        return self.conclusion != "cancelled" and self.cause in _OWN_CAUSES

    @property
    def started(self) -> float:
        return self.time if self.queued is None else self.queued

    @property
    def minutes(self) -> float:
        """Its duration, never negative: a runner's clock can make a job end before it starts."""
        return max(self.seconds or 0, 0) / 60

    @property
    def job_key(self) -> tuple[str | None, str]:
        """Identifies the job. It uses the workflow's path, as two may have the same name."""
        return self.path or self.workflow, self.job

    @property
    def voter(self) -> str | int | None:
        """Whose code it ran, when failures are counted. One fork's pull requests count once."""
        return self.fork or self.pull or (self.branch and number_for(self.branch))

    @property
    def own_faults(self) -> tuple[Fault, ...]:
        """What failed in it. A failure with no details has one empty fault."""
        return (self.faults or (Fault(),)) if self.conclusion == "failure" else ()


class Standing(StrEnum):
    """From the most to the least likely to be the change's own doing."""

    NEW = "new"
    UNKNOWN = "unknown"
    FLAKY = "flaky"
    BROKEN = "broken"
    INFRASTRUCTURE = "infrastructure"

    @property
    def is_excuse(self) -> bool:
        return self not in (Standing.NEW, Standing.UNKNOWN)


@dataclass(frozen=True, slots=True)
class Streak:
    """A fault in consecutive results of a branch."""

    first: Attempt
    last: Attempt
    length: int
    before: Attempt | None
    """The result just before it. None if the history doesn't reach that far."""

    @property
    def culprit(self) -> str | None:
        """The first red commit, if its parent passed. Otherwise the cause is only in a range."""
        passed = self.before.commit if self.before and self.before.conclusion == "success" else None
        return self.first.commit if passed and passed == self.first.parent else None

    @property
    def is_same_commit(self) -> bool:
        """Whether the commit passed before it failed, so that no commit is to blame."""
        return bool(self.before and self.first.commit and self.before.commit == self.first.commit)


@dataclass(frozen=True, slots=True)
class Share:
    failed: int = 0
    of: int = 0


@dataclass(frozen=True, slots=True)
class Judgement:
    standing: Standing
    branch: str | None = None
    """The one that it was compared with."""
    on_branch: Share = Share()
    on_pulls: Share = Share()
    """Other pull requests, each counted once."""
    counts_branches: bool = False
    """Some of those are branches that were tested on a push."""
    proofs: int = 0
    """How often the same code both had it and passed."""
    own_proofs: int = 0
    """Those of them that no fork ran."""
    streak: Streak | None = None
    """The branch's newest results, if they have it."""
    repeats: bool = False
    """This pull request's previous run had it too."""
    is_fixed_since: bool = False
    """The branch had it when this run started, and has passed since."""
    is_vague: bool = False
    """The counts include failures whose errors say too little to be compared with this one."""
    is_common: bool = False
    """It is frequent enough elsewhere to be excused, even without the streak."""

    @property
    def is_excused(self) -> bool:
        return self.standing.is_excuse


def fault_of(test: str | None, message: str | None, error: ErrorIdentity) -> Fault:
    identity = digest("\n".join(error.lines)) if error.lines else None
    return Fault(test, message, identity, error.mismatch)


def number_for(branch: str) -> int:
    """Return a number that stands for a pull request's branch. A fork's run has no other."""
    return int(digest(branch)[:12], 16)


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:16]

"""What the comment says about one commit, before it is put into words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from bot.core.accuracy.model import Mismatch
from bot.core.base.pulls import Check
from bot.core.base.tickets import Ticket
from bot.core.builds.model import Build
from bot.core.config.model import Config
from bot.core.history.model import Judgement, Standing
from bot.core.logs.model import FailingTest, LogLine
from bot.core.runs.model import Job, Run
from bot.core.runs.verdicts import Cause, Verdict
from bot.core.runs.wordings import Message, MessageKind
from bot.features.summary.memory import Memory
from bot.work.findings.model import Findings

MARKER = "<!-- firstfail:summary v1 -->"


class OnBase(Enum):
    """How the base branch compares. Only `SAME` excuses the change."""

    SAME = auto()
    PARTLY = auto()
    """Some of the tests or jobs have the same failure there."""
    WORSE = auto()
    """The test has a mismatch there too, but a far smaller one."""
    DIFFERENT = auto()
    """The test or job fails there in another way."""
    UNCLEAR = auto()
    """The test or job fails there, but the errors say too little to be compared."""
    JOB_RED = auto()
    """The job went wrong there, but nothing shows this failure in it."""
    OTHER_JOB = auto()
    """The job doesn't have it there, while another job does."""
    NOT_RUN = auto()
    """The job passed there, but skipped the step that failed here."""
    RETRIED = auto()
    """The job failed there too, and passed on a re-run."""
    PASSED = auto()
    """The job of the same name passed."""


@dataclass(frozen=True, slots=True)
class BaseComparison:
    state: OnBase
    run: Run
    behind: int
    """How many commits the base branch has gained since that run."""
    job: Job | None = None
    """The base branch's job that shows it."""
    mismatch: Mismatch | None = None
    """The size of the mismatch there."""
    was_red: bool = False
    """The base branch was failing when the pull request's run began."""

    @property
    def shows_new(self) -> bool:
        """Whether the job passes at the base branch's tip, and not by a fix that this run lacks."""
        return self.state is OnBase.PASSED and not (self.behind or self.was_red)


@dataclass(frozen=True, slots=True)
class TestNote:
    test: FailingTest
    mismatch: Mismatch | None
    tickets: tuple[Ticket, ...] | None
    """None where the tickets weren't read."""
    passed_in: tuple[str, ...] = ()
    skipped_in: tuple[str, ...] = ()
    no_result_in: tuple[str, ...] = ()
    """The cancelled jobs that left no result for it."""


@dataclass(frozen=True, slots=True)
class Failure:
    """One error, with every job and test that has it."""

    run: Run
    """The first job's."""
    roots: tuple[Verdict, ...]
    cause: Cause
    """Its jobs' cause, or `failed` for tests that failed before a timeout or a lost runner."""
    error: tuple[str, ...] = ()
    """The lines of a test's innermost error, or the annotations of a job that has no log."""
    excerpt: tuple[LogLine, ...] = ()
    """Otherwise, the first job's log lines."""
    tests: tuple[TestNote, ...] = ()
    test_count: int = 0
    """`tests` holds only the first few."""
    may_have_more: bool = False
    """One of its jobs has failing tests that weren't read."""
    command: str | None = None
    """What reproduces it: the first test's command, or else the failed step's script."""
    base: BaseComparison | None = None
    said: Mapping[MessageKind, Message] = field(default_factory=dict)
    """GitHub's messages that all of its jobs have, such as an exit code."""
    repeated: bool = False
    """Its jobs ended with the same cause in an earlier attempt."""
    past: Judgement | None = None
    """What the history says of the least excused of its tests. None without a history."""
    standing: Standing = Standing.UNKNOWN
    """From the base branch and the history together."""
    page: str | None = None
    """Its place on the status page."""

    @property
    def on_base(self) -> OnBase | None:
        return self.base.state if self.base else None


@dataclass(frozen=True, slots=True)
class Cascade:
    """A root, and the jobs that stopped because of it."""

    root: Verdict
    victims: tuple[Verdict, ...]
    blocked: tuple[Verdict, ...]
    """Jobs that needed it, and gates that are red because of it."""
    minutes_lost: int


@dataclass(frozen=True, slots=True)
class Stopped:
    """Jobs of one run with the same cause, which no root explains."""

    run: Run
    verdicts: tuple[Verdict, ...]


@dataclass(frozen=True, slots=True)
class Summary:
    sha: str | None
    runs: tuple[Run, ...]
    failures: tuple[Failure, ...] = ()
    """What the change may have broken comes first."""
    cascades: tuple[Cascade, ...] = ()
    """One for each root."""
    unread_tests: Mapping[Job, int] = field(default_factory=dict)
    """How many of a job's failing tests are past the limit, and so in no failure."""
    allowed: tuple[Verdict, ...] = ()
    stopped: tuple[Stopped, ...] = ()
    run_errors: tuple[tuple[Run, str], ...] = ()
    loose_tests: tuple[FailingTest, ...] = ()
    """Failures in artifacts that belong to no known job."""
    more_loose_tests: int = 0
    retried_tests: tuple[str, ...] = ()
    """They failed in a root, and then passed on its own retry."""
    rerunning: tuple[Verdict, ...] = ()
    """Roots of an earlier attempt that are running again."""
    passed_on_rerun: tuple[Job, ...] = ()
    other_checks: tuple[Check, ...] = ()
    red_reports: tuple[Job, ...] = ()
    """Failed checks that a step made, where no job failed."""
    unexplained_steps: tuple[Verdict, ...] = ()
    """Roots whose errors are excused, but in which more steps failed than those account for."""
    gaps: tuple[str, ...] = ()
    memory: Memory = field(default_factory=Memory)
    live: bool = False
    """A run hasn't ended yet."""
    newsworthy: bool = False
    """It is worth starting a comment for. One that exists is kept current either way."""
    on_pull: bool = True
    """It is shown on a pull request, where commands can be typed."""

    @property
    def is_excused(self) -> bool:
        """Whether every one of the failures happens without the change too."""
        own = not all(each.standing.is_excuse for each in self.failures)
        has_more = self.unread_tests or self.loose_tests or self.unexplained_steps
        return bool(self.failures) and not (own or has_more)


@dataclass(frozen=True, slots=True)
class Explained:
    """What `firstfail explain` made of one source, and what a saved run needs besides."""

    findings: Sequence[Findings]
    summary: Summary
    config: Config
    workflows: Mapping[str, str] = field(default_factory=dict)
    log_texts: Mapping[Job, str] = field(default_factory=dict)
    build: Build | None = None

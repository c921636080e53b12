"""What a job's log says, and the rules that find it."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from msgspec import Meta, Struct

MAX_EXCERPT = 20
MAX_OWN_RULES = 64
SCRIPT = "script"
"""The runner of a test that only a project's own script named. No tool would accept its id."""
WAS_RUNNING = "Timeout: the step ran out of time while this test was running"
"""The message of the test that a timeout stopped."""

_Context = Annotated[int, Meta(ge=0, lt=MAX_EXCERPT)]


class LogRule(Struct, frozen=True, forbid_unknown_fields=True):
    """A kind of line that explains a failure."""

    name: Annotated[str, Meta(description="What error messages call this rule.")]
    pattern: Annotated[
        str, Meta(description="RE2 syntax, searched in each line without its time and colours.")
    ]
    weight: Annotated[
        int, Meta(ge=1, le=100, description="Lines with more weight are quoted first.")
    ] = 100
    before: Annotated[_Context, Meta(description="How many lines above it belong to it.")] = 0
    after: Annotated[_Context, Meta(description="How many lines below it belong to it.")] = 5
    specific: Annotated[
        bool, Meta(description="False for a heading that different failures print alike.")
    ] = True
    ignore: Annotated[
        bool, Meta(description="Never quote such a line, whatever else it matches.")
    ] = False


@dataclass(frozen=True, slots=True)
class LogLine:
    number: int
    text: str
    rank: int = field(default=0, compare=False)
    """0 for the line of an excerpt that explains most, then 1, and so on."""


@dataclass(frozen=True, slots=True)
class Frame:
    """A place in a Python traceback."""

    path: str
    line: int
    source: tuple[str, ...] = ()
    """The lines that were printed from there on, without their indentation."""
    arguments: tuple[tuple[str, str], ...] = ()
    """The name and `repr` of the short ones, which pytest prints above the first frame."""


@dataclass(frozen=True, slots=True)
class FailingTest:
    id: str
    """As its runner would accept it."""
    message: str | None = None
    """The whole assertion or exception message, often several lines."""
    runner: str | None = None
    """`pytest`, `unittest`, `gtest` and so on."""
    command: str | None = None
    """A shell command that runs this test again, if one is known that is safe to paste."""
    path: str | None = None
    """A Python test's file as the log gives it, which may be absolute on the runner."""
    frames: tuple[Frame, ...] = ()


@dataclass(frozen=True, slots=True)
class LogFacts:
    excerpt: tuple[LogLine, ...] = ()
    tests: tuple[FailingTest, ...] = ()
    signature: str | None = None
    """Equal for equal failures, whichever run they are in. None if the log is too vague."""
    artifact_ids: tuple[int, ...] = ()
    """The artifacts that the job uploaded."""
    test_count: int = 0
    """How many tests failed. `tests` holds only the first few hundred."""
    script: str | None = None
    """What the failed step ran, if that is safe to paste and likely to fail again."""
    warnings: tuple[str, ...] = ()
    """What the repository's maintainers should fix, such as a rule that was too slow."""
    outcome: Literal["failed", "stopped"] | None = None
    """Whether the CI service says that a step failed, or else that one was cancelled."""
    message: str | None = None
    """With no failing test, the error that the signature stands for, with its figures."""
    later: "LogFacts | None" = None
    """A build error or a crash that came after the last failing test, and so is none of theirs."""
    cleared_tests: tuple[str, ...] = ()
    """Those that failed, and then passed on a retry. A report may hold only the first try."""
    stopped_at: str | None = None
    """The last line that a step printed before it was cancelled or timed out."""

    @property
    def apart_from_tests(self) -> "LogFacts":
        return self.later or self


@dataclass(frozen=True, slots=True)
class JobLog:
    job: str | None
    """The job's name, where the input holds a whole run."""
    facts: LogFacts

"""Why each job of a run ended as it did."""

from dataclasses import dataclass
from enum import StrEnum

from bot.core.runs.model import Job, Run, Step


class Cause(StrEnum):
    FAILED = "failed"
    TIMEOUT = "timeout"
    INFRASTRUCTURE = "infrastructure"
    FAIL_FAST = "fail_fast"
    DEPENDENCY = "dependency"
    GATE = "gate"
    SUPERSEDED = "superseded"
    CANCELLED_BY_ACTOR = "cancelled_by_actor"
    UNKNOWN = "unknown"
    PASSED = "passed"
    SKIPPED = "skipped"
    RUNNING = "running"

    @property
    def is_root(self) -> bool:
        return self in (Cause.FAILED, Cause.TIMEOUT, Cause.INFRASTRUCTURE)


@dataclass(frozen=True, slots=True)
class Verdict:
    job: Job
    cause: Cause
    because: str | None = None
    evidence: tuple[str, ...] = ()
    """Short plain-text sentences. For `unknown`, what was checked."""
    inferred: bool = False
    """No message from GitHub says so: the cause follows from timings, steps or the workflow."""
    allowed: bool = False
    """The job failed under `continue-on-error`."""
    step: Step | None = None
    """The step at which a root went wrong."""
    key: str | None = None
    """For `fail_fast`, the matrix key as GitHub's message has it."""
    folder: str = ""
    """The failed step's `working-directory`, which its log doesn't show."""
    disk_full: bool = False

    @property
    def url(self) -> str | None:
        """The page of the step that went wrong, or else of the job."""
        number = self.step.number if self.step else None
        return f"{self.job.url}#step:{number}:1" if self.job.url and number else self.job.url


@dataclass(frozen=True, slots=True)
class Explanation:
    run: Run
    verdicts: tuple[Verdict, ...]
    """One for each of the run's jobs, in the same order. A reporter's check run has none."""
    run_error: str | None = None
    """Why the run never started."""
    passed_on_rerun: tuple[Job, ...] = ()
    """The earlier attempts' records of jobs that went wrong by themselves then, and now pass."""
    rerunning: tuple[Verdict, ...] = ()
    """The roots of an earlier attempt whose jobs are running again."""
    red_reporters: tuple[Job, ...] = ()
    """Failed check runs that a step made, such as a test report's. GitHub lists them as jobs."""
    earlier: tuple[Verdict, ...] = ()
    """The verdicts of the jobs that were run again since."""

    @property
    def roots(self) -> tuple[Verdict, ...]:
        return tuple(verdict for verdict in self.verdicts if verdict.cause.is_root)

    @property
    def blocking_roots(self) -> list[Verdict]:
        """The roots that weren't allowed to fail."""
        return [root for root in self.roots if not root.allowed]

    def ended_before(self, job: Job, cause: Cause) -> bool:
        """Say whether an earlier attempt of the job ended with this cause."""
        return any((each.job.name, each.cause) == (job.name, cause) for each in self.earlier)

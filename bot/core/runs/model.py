"""Facts about a workflow run. A fact that the source didn't hold is None or empty."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from bot.core.runs.workflows import Workflow

BAD_ENDS = ("failure", "cancelled", "timed_out")
"""The conclusions of a run that has failed or cancelled jobs to re-run."""

RED = "failure_or_cancelled"
"""The conclusion behind an `X` of `gh run view`, which prints the same mark for both."""


@dataclass(frozen=True, slots=True)
class Annotation:
    message: str
    level: str | None = None
    """`failure`, `warning` or `notice`. A pasted page doesn't say."""
    title: str | None = None
    path: str | None = None


@dataclass(frozen=True, slots=True)
class Step:
    name: str
    conclusion: str | None = None
    """GitHub's word, or `RED`."""
    number: int | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Job:
    name: str
    id: int | None = None
    node_id: str | None = None
    url: str | None = None
    attempt: int | None = None
    status: str | None = None
    conclusion: str | None = None
    """GitHub's word, or `RED`. A pasted page doesn't say."""
    runner: str | None = None
    labels: tuple[str, ...] = ()
    """The runner labels that the job asked for in `runs-on`."""
    started_at: datetime | None = None
    completed_at: datetime | None = None
    steps: tuple[Step, ...] = ()
    annotations: tuple[Annotation, ...] | None = None
    """None where they couldn't be read, which is not the same as having none."""
    log: str | None = None
    """Only a saved run holds the text. The App streams a log and never keeps it."""
    seconds: float | None = None
    """How long it took, from pasted text, which gives no times."""
    never_ran: bool = False
    """The source shows that no runner took it, as opposed to leaving its steps out."""

    def __hash__(self) -> int:
        """Jobs are keys everywhere, and hashing all their steps would be most of the work."""
        return hash((self.name, self.id))

    @property
    def skipped_steps(self) -> set[str]:
        """The steps that their `if:` skipped. A job passes even if those hold its tests."""
        ran = {step.name for step in self.steps if step.conclusion != "skipped"}
        return {step.name for step in self.steps} - ran

    @property
    def failed_steps(self) -> list[str]:
        """The steps that failed. One with `if: always()` can fail after another."""
        return [step.name for step in self.steps if step.conclusion == "failure"]

    @property
    def duration(self) -> float | None:
        """Seconds from start to end. For a job that never got a runner, that is its wait."""
        if self.started_at and self.completed_at:
            return max((self.completed_at - self.started_at).total_seconds(), 0.0)
        return self.seconds


@dataclass(frozen=True, slots=True)
class Run:
    jobs: tuple[Job, ...] = ()
    """The newest attempt. A job carried over from an earlier one is that attempt's own record."""
    earlier: tuple[Job, ...] = ()
    """Jobs of earlier attempts that were really run again since."""
    id: int | None = None
    name: str | None = None
    url: str | None = None
    path: str | None = None
    workflow_id: int | None = None
    event: str | None = None
    status: str | None = None
    conclusion: str | None = None
    attempt: int | None = None
    head_sha: str | None = None
    head_branch: str | None = None
    head_repository: str | None = None
    """`owner/name`. None also for a deleted fork."""
    created_at: datetime | None = None
    started_at: datetime | None = None
    title: str | None = None
    number: int | None = None
    workflow: Workflow | None = None
    """None also where the file couldn't be parsed."""
    workflow_files: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The texts that a saved run holds, by path, so that it can be saved again."""
    annotations: tuple[Annotation, ...] = ()
    """Messages about the run as a whole, such as why it couldn't start."""
    pull_closed_at: datetime | None = None
    pull_merged: bool = False
    cancel_reason: str | None = None
    """What the App recorded when it cancelled this attempt itself."""
    source: str | None = None
    """The CI service, if it isn't GitHub Actions. `id` is then that of our stored build."""


@dataclass(frozen=True, slots=True)
class Artifact:
    id: int
    name: str
    created_at: datetime

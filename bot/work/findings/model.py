"""All that was read about a run, beyond its verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.core.history.model import Judgement
from bot.core.logs.model import LogFacts
from bot.core.reports.model import Result
from bot.core.runs.model import Job
from bot.core.runs.verdicts import Explanation

Judgements = Mapping[Job, Mapping[str | None, Judgement]]
"""By job, and then by failing test, or None for the job's own failure."""


@dataclass(frozen=True, slots=True)
class Results:
    """What one artifact or log says of its failures, and of the tests that fail elsewhere."""

    source: str
    job: Job | None
    """None for an artifact that nothing ties to a job."""
    tests: tuple[Result, ...]
    failure_count: int = 0
    """How many tests failed. `tests` holds only the first few hundred."""

    @property
    def label(self) -> str:
        return self.job.name if self.job else self.source


@dataclass(frozen=True, slots=True)
class BaseRun:
    """A run of the same workflow on the pull request's base branch."""

    found: "Findings"
    behind: int
    """How many commits the branch has gained since."""
    was_red: bool = False
    """The branch was failing when the pull request's run began, which was before this one."""


@dataclass(frozen=True, slots=True)
class Findings:
    explanation: Explanation
    logs: Mapping[Job, LogFacts] = field(default_factory=dict)
    results: tuple[Results, ...] = ()
    base_runs: tuple[BaseRun, ...] = ()
    """Newest first. One that is still running, or was cancelled, has only some results."""
    gaps: tuple[str, ...] = ()
    """What couldn't be read, and why."""
    log_pending: bool = False
    """A log that GitHub didn't give us may be there soon."""
    more_pending: bool = False
    """So may a test report, or the base branch's results."""
    is_private: bool = False
    """Its logs are those of a private CI, which the operator hasn't allowed us to quote."""
    is_withheld: bool = False
    """And the repository is public: write only the names of its tests, and figures."""
    judgements: Judgements | None = None
    """What the history says of its failures. None where there is no history to ask."""
    status_page: str | None = None

    @property
    def base(self) -> "Findings | None":
        """The base branch's newest run with a result, or else its most complete one."""
        runs = [base.found for base in self.base_runs]
        ended = (each for each in runs if each.explanation.run.conclusion in ("success", "failure"))
        return next(ended, runs[-1] if runs else None)

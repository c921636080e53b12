"""A build, in the terms that every source shares.

`Build` and `BuildJob` are stored, with the records in them: add fields with defaults, and rename
none.
"""

from dataclasses import dataclass
from datetime import datetime

from bot.core.logs.model import LogFacts
from bot.core.runs.model import Run
from bot.core.runs.verdicts import Verdict

SUBMITTED = "submitted"
"""The source of a build whose jobs sent us their results."""


@dataclass(frozen=True, slots=True)
class BuildJob:
    """One attempt of one job."""

    key: str
    """Unique in its build."""
    verdict: Verdict
    """As far as the job's own record shows. `explain.py` adds what follows from the others."""
    script: str = ""
    """Equal for jobs that run the same script, such as the cells of a matrix."""
    failed_at: datetime | None = None
    """When its failure became known, if that was before it ended."""
    log_url: str | None = None
    log: LogFacts | None = None
    gaps: tuple[str, ...] = ()
    """What couldn't be read, and why."""


@dataclass(frozen=True, slots=True)
class Build:
    run: Run
    """Without jobs. Its `path` is the same for every build of one pipeline."""
    jobs: tuple[BuildJob, ...] = ()
    branch: str | None = None
    """The branch that it tested as it is, which a pull request's build doesn't."""
    is_private: bool = True
    """Its logs may not be quoted in a public repository."""
    gaps: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class BuildLink:
    url: str
    """The build's page, in one spelling."""
    pipeline: str
    """As the operator's list names it: `org/pipeline`, or a Jenkins job's full name."""
    api_url: str


@dataclass(frozen=True, slots=True)
class ReportFile:
    url: str
    name: str
    job: str | None = None
    """The key of the job that made it, if one job made all of it."""

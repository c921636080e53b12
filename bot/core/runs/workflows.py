"""What a workflow file says about its jobs. Expressions are kept as text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Matrix:
    axes: Mapping[str, tuple[Any, ...]]
    include: tuple[Mapping[str, Any], ...] = ()
    exclude: tuple[Mapping[str, Any], ...] = ()


@dataclass(frozen=True, slots=True)
class StepSpec:
    name: str
    """As GitHub shows it, which is `Run <command or action>` for a step without a name."""
    condition: str = ""
    uses: str = ""
    code: str = ""
    """Its script, inputs and environment."""
    folder: str = ""
    """Its `working-directory`, or the job's or workflow's default."""


@dataclass(frozen=True, slots=True)
class JobSpec:
    id: str
    name: str | None = None
    needs: tuple[str, ...] = ()
    condition: str = ""
    has_matrix: bool = False
    matrix: Matrix | None = None
    """None also for a matrix that is computed when the workflow runs."""
    fail_fast: bool = True
    continue_on_error: str = ""
    timeout_minutes: float | None = None
    concurrency: str | None = None
    env: str = ""
    steps: tuple[StepSpec, ...] = ()
    uses: str | None = None
    called: "Workflow | None" = None
    """The reusable workflow that `uses` names, where its text was at hand."""


@dataclass(frozen=True, slots=True)
class Workflow:
    jobs: tuple[JobSpec, ...]
    concurrency: str | None = None


def scalar_text(value: object) -> str:
    """Write a value as GitHub does: `3.10` is `3.1`, and null or a collection is nothing."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:.15G}"
    return value if isinstance(value, str) else ""

"""A build's verdicts, with what its roots' logs say."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from bot.core.builds.explain import explain_build
from bot.core.builds.model import Build
from bot.core.runs.model import Job, Run
from bot.work.findings.model import Findings

T = TypeVar("T")


def findings_of(build: Build) -> Findings:
    explanation, by_key = explain_build(build), {job.key: job for job in build.jobs}
    tries = (*explanation.roots, *explanation.earlier)
    own = {verdict.job: by_key[verdict.job.node_id or ""] for verdict in tries}
    roots = [own[root.job] for root in explanation.blocking_roots]
    return Findings(
        explanation,
        logs={job: each.log for job, each in own.items() if each.log},
        gaps=(*build.gaps, *(gap for job in roots for gap in job.gaps)),
    )


def by_job(run: Run, by_key: Mapping[str | None, Sequence[T]]) -> list[tuple[Job | None, T]]:
    """Replace the keys by their jobs, and leave out what belongs to an earlier attempt."""
    jobs: dict[str | None, Job | None] = {None: None, **{job.node_id: job for job in run.jobs}}
    return [(jobs[key], value) for key, values in by_key.items() if key in jobs for value in values]

"""Why each job of a build ended as it did.

No service says which job's failure cancelled another, so that is inferred from the times.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.core.builds.model import Build, BuildJob
from bot.core.runs.model import Step
from bot.core.runs.verdicts import Cause, Explanation, Verdict

_STOPS_WITHIN = timedelta(minutes=2)
"""A cancelled job gets time to clean up. One that stops later than this had another cause."""


def explain_build(build: Build) -> Explanation:
    """Give each job its cause. The last job of each name is its newest attempt."""
    jobs = [replace(job, verdict=_with_step(job)) for job in build.jobs]
    newest = list({job.verdict.job.name: job for job in jobs}.values())
    earlier = [job.verdict for job in jobs if job not in newest]
    verdicts = tuple(_with_its_root(job.verdict, jobs) for job in newest)
    now = {verdict.job.name: verdict.cause for verdict in verdicts}
    old_roots = {v.job.name: v for v in earlier if v.cause.is_root and not v.allowed}
    run = replace(
        build.run,
        jobs=tuple(verdict.job for verdict in verdicts),
        earlier=tuple(verdict.job for verdict in earlier),
        conclusion=build.run.conclusion or _conclusion(build, verdicts),
    )
    return Explanation(
        run,
        verdicts,
        passed_on_rerun=tuple(v.job for name, v in old_roots.items() if now[name] is Cause.PASSED),
        rerunning=tuple(v for name, v in old_roots.items() if now[name] is Cause.RUNNING),
        earlier=tuple(earlier),
    )


def _with_step(job: BuildJob) -> Verdict:
    """Give the job its script as a step, so that jobs which run the same tests are known."""
    own = job.verdict.job
    steps = () if own.never_ran else (Step(job.script, own.conclusion),)
    return replace(job.verdict, job=replace(own, node_id=job.key, steps=steps))


def _with_its_root(verdict: Verdict, jobs: Sequence[BuildJob]) -> Verdict:
    roots = [job for job in jobs if job.verdict.cause.is_root and not job.verdict.allowed]
    if verdict.cause is Cause.DEPENDENCY:
        names = {root.verdict.job.name for root in roots}
        return replace(verdict, because=names.pop() if len(names) == 1 else None, inferred=True)
    stopped = verdict.job.completed_at
    if not (verdict.cause is Cause.UNKNOWN and verdict.job.conclusion == "cancelled" and stopped):
        return verdict
    failures = [(at, root.verdict.job.name) for root in roots if (at := _failed_at(root))]
    if not (close := [(at, name) for at, name in failures if at <= stopped <= at + _STOPS_WITHIN]):
        return verdict
    root = min(close)[1]
    evidence = (f'It was cancelled just after "{root}" failed.',)
    return replace(verdict, cause=Cause.FAIL_FAST, because=root, evidence=evidence, inferred=True)


def _failed_at(job: BuildJob) -> datetime | None:
    return job.failed_at or job.verdict.job.completed_at


def _conclusion(build: Build, verdicts: Sequence[Verdict]) -> str | None:
    if build.run.status != "completed":
        return None
    if any(verdict.cause.is_root and not verdict.allowed for verdict in verdicts):
        return "failure"
    ends = {verdict.job.conclusion for verdict in verdicts} - {"skipped"}
    if "cancelled" in ends:
        return "cancelled"
    if None in ends:  # a state that we don't know is no pass
        return None
    return "success" if ends else "skipped"

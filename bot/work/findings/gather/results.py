"""Test results from a run's artifacts, with a job's log as the fallback."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from bot.core.reports.model import FAILING
from bot.core.reports.names import short_name
from bot.core.runs.causes.explain import explain
from bot.core.runs.model import Artifact, Job, Run
from bot.core.runs.verdicts import Cause
from bot.edges.github import actions
from bot.edges.processes import run_limited
from bot.edges.store.cache import Cached
from bot.work.builds.stored import stored_digests
from bot.work.concurrency import for_each
from bot.work.context import Project
from bot.work.findings.artifacts import result_artifacts, tie_to_jobs
from bot.work.findings.digest import Digest, digest_file, look_up
from bot.work.findings.failing import has_mismatch
from bot.work.findings.gather.downloads import AT_ONCE, Reading, read_once
from bot.work.findings.gather.logs import read_logs
from bot.work.findings.model import Findings, Results

MAX_ARTIFACTS = 64
"""Of the jobs that failed, and as many again of the others."""
MAX_SIBLING_LOGS = 8

_ALWAYS_LISTED = 8
_LISTING = Cached("artifacts", list[Artifact], keep=24 * 3600)
_DIGEST = Cached("digest", Reading[Digest])


@dataclass(frozen=True, slots=True)
class _Source:
    """An artifact, or a job's log that is read as a report."""

    job: Job | None
    artifact: Artifact | None = None
    number: int = 0
    """Tells apart the reports of one job of a build."""

    @property
    def name(self) -> str:
        return self.artifact.name if self.artifact else self.job.name if self.job else "a report"


async def with_results(project: Project, found: Findings, *, siblings: bool = True) -> Findings:
    """Add the failed jobs' reports. With `siblings`, look for their tests in other jobs too."""
    failed = {root.job for root in found.explanation.roots if root.cause is Cause.FAILED}
    if not failed or project.edges.github.anonymous:
        return found
    if found.explanation.run.source:
        return await with_digests(found, await stored_digests(project, found.explanation.run))
    passed = _passed_siblings(found) if siblings else []
    artifacts = await _artifacts(project, found, passed)
    own = [source for source in artifacts if source.job in failed]
    others = [source for source in artifacts if source.job not in failed] if siblings else []
    sources = own[:MAX_ARTIFACTS] + others[:MAX_ARTIFACTS]
    gaps = [f"Only {len(sources)} of {len(own + others)} test reports were read."]
    gaps = gaps if len(sources) < len(own + others) else []
    if not artifacts and passed and await run_limited(has_mismatch, list(found.logs.values())):
        sources = [_Source(job) for job in passed]

    return await _with_readings(found, await _read(project, sources), gaps)


async def with_digests(found: Findings, digests: Sequence[tuple[Job | None, Digest]]) -> Findings:
    """Add the reports of another CI service's build, which were read along with it."""
    return await _with_readings(found, _as_readings(digests), ())


async def _with_readings(
    found: Findings, readings: Mapping[_Source, Reading[Digest]], gaps: Sequence[str]
) -> Findings:
    # A report may name failures that the log doesn't, and those are looked for everywhere too.
    reported = (test for each in readings.values() if each.value for test in each.value.notable)
    wanted = [test.id for test in reported if test.status in FAILING]
    wanted += [test.id for log in found.logs.values() for test in log.tests]
    return replace(
        found,
        results=tuple(await _results(readings, set(map(short_name, wanted)))),
        gaps=(*found.gaps, *gaps, *_problems(readings)),
        more_pending=any(each.may_come for source, each in readings.items() if source.artifact),
    )


async def results_in(
    project: Project, run: Run, jobs: Sequence[Job], wanted: Collection[str]
) -> list[Results]:
    """Look for certain tests, by short name or glob: in the artifacts, else in these jobs' logs."""
    if run.source:
        return await _results(_as_readings(await stored_digests(project, run)), wanted)
    jobs = jobs[: 2 * MAX_SIBLING_LOGS]
    artifacts = await _artifacts(project, Findings(explain(run)), jobs)
    sources = sorted(artifacts, key=lambda source: source.job not in jobs)[:MAX_ARTIFACTS]
    reported = {source.job for source in sources}
    sources += [_Source(job) for job in jobs if job not in reported]
    return await _results(await _read(project, sources), wanted)


def _as_readings(digests: Sequence[tuple[Job | None, Digest]]) -> dict[_Source, Reading[Digest]]:
    return {_Source(job, number=at): Reading(digest) for at, (job, digest) in enumerate(digests)}


async def _artifacts(project: Project, found: Findings, others: Sequence[Job]) -> list[_Source]:
    """List the artifacts with results. The logs of `others` are read if any has no known job."""
    run, config = found.explanation.run, project.config.reports
    if not (config.artifacts or config.jobs):
        return []
    chosen = result_artifacts(await _listing(project, found), config)
    if not chosen:
        return []
    tied = await run_limited(tie_to_jobs, chosen, run, found.logs, config)
    if others and None in tied.values():
        more = {job: r.value for job, r in (await read_logs(project, others)).items() if r.value}
        tied = await run_limited(tie_to_jobs, chosen, run, {**found.logs, **more}, config)
    return [_Source(job, artifact) for artifact, job in tied.items()]


async def _listing(project: Project, found: Findings) -> list[Artifact]:
    """List a run's artifacts.

    A large run's listing takes several requests, and changes with every job that ends. So while the
    run is live, it is read again only when the failed jobs have doubled, or for a failed job whose
    log names no test.
    """
    run, roots = found.explanation.run, found.explanation.roots
    read = partial(actions.artifacts, project.repo, run)
    if run.status == "completed" or len(roots) < _ALWAYS_LISTED:
        return await read()
    silent = sum(not log.tests for log in found.logs.values())
    key = f"{project.repo.name}:{run.id}:{run.attempt}:{len(roots).bit_length()}:{silent}"
    return await project.edges.cache.get_or_make(_LISTING, key, read)


async def _read(project: Project, sources: Sequence[_Source]) -> dict[_Source, Reading[Digest]]:
    async def read(source: _Source) -> Reading[Digest]:
        if source.artifact:
            key, name = f"artifact:{source.artifact.id}", source.name
            download = partial(actions.download_artifact, project.repo, source.artifact)
        else:
            assert source.job
            key, name = f"log:{source.job.id}", "job.log"
            download = partial(actions.download_log, project.repo, source.job)
        key, digest = f"{project.repo.name}:{key}", partial(digest_file, name=name)
        return await read_once(project.edges.cache, _DIGEST, key, download, digest)

    return dict(zip(sources, await for_each(sources, read, AT_ONCE), strict=True))


async def _results(
    readings: Mapping[_Source, Reading[Digest]], wanted: Collection[str]
) -> list[Results]:
    digests = {source: each.value or Digest() for source, each in readings.items()}
    tests = await run_limited(look_up, list(digests.values()), wanted) if digests else []
    return [
        Results(source.name, source.job, own, digest.failure_count)
        for (source, digest), own in zip(digests.items(), tests, strict=True)
    ]


def _problems(readings: Mapping[_Source, Reading[Digest]]) -> Iterable[str]:
    """Only those of artifacts: most logs list no passing tests, and that is not worth a note."""
    for source, each in readings.items():
        if source.artifact and each.value:
            yield from (f"The artifact {source.name}: {note}" for note in each.value.notes)
        elif source.artifact:
            yield f"The artifact {source.name} {each.problem}"


def _passed_siblings(found: Findings) -> list[Job]:
    """Jobs that passed the very step at which a root failed: the same suite on other machines."""
    steps = {root.step.name for root in found.explanation.roots if root.step}
    passed = (v.job for v in found.explanation.verdicts if v.cause is Cause.PASSED)
    siblings = [job for job in passed if any(step.name in steps for step in job.steps)]
    return siblings[:MAX_SIBLING_LOGS]

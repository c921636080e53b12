"""Read a build from its server: its jobs, its roots' logs and its test results."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bot.core.base.errors import RefusedError
from bot.core.base.plain import count
from bot.core.builds.model import Build, BuildJob, ReportFile
from bot.core.builds.sources.registry import SOURCES
from bot.core.config.model import Config
from bot.core.logs.model import LogFacts, LogRule
from bot.core.logs.scan import scan
from bot.edges.ci import CiClient
from bot.edges.github.actions import MAX_ARTIFACT_BYTES, MAX_LOG_BYTES
from bot.edges.log_rules import log_rules, scan_file
from bot.edges.processes import run_limited
from bot.edges.store.cache import Cached
from bot.work.concurrency import for_each
from bot.work.findings.digest import Digest, digest_of
from bot.work.findings.gather.downloads import AT_ONCE, Reading, read_once

MAX_LOGS = 50
MAX_REPORTS = 100

_LOG = Cached("build-log", Reading[LogFacts])
_REPORT = Cached("build-report", Reading[list[tuple[str | None, Digest]]])


@dataclass(frozen=True, slots=True)
class Fetched:
    build: Build
    digests: dict[str | None, list[Digest]]
    """By their job's key."""
    is_incomplete: bool
    """It is still running, or a download failed that may work later."""


async def with_evidence(client: CiClient, build: Build, config: Config) -> Fetched:
    """Add a build's logs and test results.

    Nothing is downloaded twice, since a large build is read again as each of its jobs ends.
    """
    roots = [job for job in build.jobs if job.verdict.cause.is_root and not job.verdict.allowed]
    read_log = partial(_read_log, client, config.logs.rules)
    logs = await for_each(roots[:MAX_LOGS], read_log, AT_ONCE)
    read = {job.key: job for job, _ in logs}
    gaps = [f"Only {MAX_LOGS} of {count(len(roots), 'failed job')} had their logs read."]
    gaps = gaps if len(roots) > MAX_LOGS else []
    try:
        files = await client.source.reports(build, client, config.reports.artifacts)
    except RefusedError as error:
        files, gaps = [], [*gaps, f"The test reports couldn't be listed: {error}."]
    files.sort(key=lambda file: file.job not in read)
    gaps += [f"Only {MAX_REPORTS} test reports were read."] if len(files) > MAX_REPORTS else []
    reports = await for_each(files[:MAX_REPORTS], partial(_read_report, client, build), AT_ONCE)
    digests: dict[str | None, list[Digest]] = defaultdict(list)
    for file, reading in zip(files, reports, strict=False):
        for job, digest in reading.value or ():
            digests[job].append(digest)
        if reading.problem and not reading.is_missing:
            gaps.append(f"The report {file.name} {reading.problem}")
    jobs = tuple(_without_text(read.get(job.key, job)) for job in build.jobs)
    may_come = any(pending for _, pending in logs) or any(each.may_come for each in reports)
    return Fetched(
        replace(build, jobs=jobs, gaps=(*build.gaps, *gaps)),
        digests,
        may_come or build.run.status != "completed",
    )


async def _read_log(
    client: CiClient, rules: tuple[LogRule, ...], job: BuildJob
) -> tuple[BuildJob, bool]:
    """Return the job with its log's facts, and whether a log that is missing may yet come."""
    own, reading = job.verdict.job, Reading[LogFacts]()
    if job.log_url and not own.never_ran:
        download = partial(client.download, job.log_url, MAX_LOG_BYTES)
        scanner = partial(scan_file, own=rules)
        reading = await read_once(client.github.cache, _LOG, job.log_url, download, scanner)
    if reading.value is None and own.log:
        gap = f"Only the end of the log of {own.name} is available."
        return replace(job, log=await run_limited(_scan_text, own.log, rules), gaps=(gap,)), False
    gaps = (f"The log of {own.name} {reading.problem}",) if reading.problem else ()
    return replace(job, log=reading.value, gaps=gaps), reading.may_come


async def _read_report(
    client: CiClient, build: Build, file: ReportFile
) -> Reading[list[tuple[str | None, Digest]]]:
    """Read a test report.

    A file that several jobs add to is read again when one of them, or the build, ends.
    """
    ended = [job.key for job in build.jobs if job.verdict.job.conclusion]
    state = file.job in ended if file.job else f"{len(ended)}:{build.run.status}"
    download = partial(client.download, file.url, MAX_ARTIFACT_BYTES)
    read = partial(_digests, file=file, build=build)
    return await read_once(client.github.cache, _REPORT, f"{file.url}:{state}", download, read)


def _digests(path: Path, file: ReportFile, build: Build) -> list[tuple[str | None, Digest]]:
    with path.open("rb") as stream:
        by_job = SOURCES[build.run.source or ""].read_report(stream, file, build)
    return [(job, digest_of(reports)) for job, reports in by_job.items()]


def _scan_text(text: str, rules: Sequence[LogRule]) -> LogFacts:
    return scan([text.encode(errors="replace")], log_rules(tuple(rules)))


def _without_text(job: BuildJob) -> BuildJob:
    return replace(job, verdict=replace(job.verdict, job=replace(job.verdict.job, log=None)))

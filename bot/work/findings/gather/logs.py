"""The logs of a run's roots. A victim's log is never fetched."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256

import msgspec

from bot.core.base.plain import count
from bot.core.logs.model import LogFacts
from bot.core.runs.causes.setup import reconsidered
from bot.core.runs.model import Job
from bot.edges.github import actions
from bot.edges.log_rules import scan_file
from bot.edges.store.cache import Cached
from bot.work.concurrency import for_each
from bot.work.context import Project
from bot.work.findings.gather.downloads import AT_ONCE, Reading, read_once
from bot.work.findings.model import Findings

MAX_LOGS = 50
LOG_WAITS = (5, 60, 300)
"""Seconds after which a task comes back for a log that wasn't there."""

_LOG = Cached("log", Reading[LogFacts])
_ANONYMOUS = "Without a token, logs, test results, tickets and the base branch were not read."


async def with_logs(
    project: Project, found: Findings, limit: int, downloads: int | None = None
) -> Findings:
    """Add what the first `limit` logs say. One that can't be read is a gap, and holds nothing up.

    `downloads` limits how many are fetched now. The cached ones are always added.
    """
    if found.explanation.run.source:  # a build is stored with what its logs say
        return found
    jobs = [root.job for root in found.explanation.blocking_roots if root.job.steps]
    if jobs and project.edges.github.anonymous:
        return replace(found, gaps=(*found.gaps, _ANONYMOUS))
    readings = await read_logs(project, jobs[:limit], downloads)
    logs = {job: each.value for job, each in readings.items() if each.value}
    gaps = [
        f"The log of {job.name} {each.problem}" for job, each in readings.items() if each.problem
    ]
    gaps += [warning for log in logs.values() for warning in log.warnings]
    if len(readings) < len(jobs):
        gaps.append(
            f"Only {len(readings)} of {count(len(jobs), 'failed job')} had their logs read."
        )
    pending = any(each.may_come for each in readings.values())
    verdicts = tuple(
        reconsidered(each, (line.text for line in logs.get(each.job, LogFacts()).excerpt))
        for each in found.explanation.verdicts
    )
    return replace(
        found,
        explanation=replace(found.explanation, verdicts=verdicts),
        logs=logs,
        gaps=(*found.gaps, *gaps),
        log_pending=pending,
    )


async def read_logs(
    project: Project, jobs: Sequence[Job], downloads: int | None = None
) -> dict[Job, Reading[LogFacts]]:
    cache, rules = project.edges.cache, project.config.logs.rules
    of_rules = sha256(msgspec.msgpack.encode(rules)).hexdigest()[:12]
    keys = {job: f"{project.repo.name}:{job.id}:{of_rules}" for job in jobs}
    known = await cache.get_many(_LOG, keys.values())

    async def read(job: Job) -> None:
        download = partial(actions.download_log, project.repo, job)
        scanner = partial(scan_file, own=rules)
        known[keys[job]] = await read_once(cache, _LOG, keys[job], download, scanner)

    await for_each([job for job in jobs if keys[job] not in known][:downloads], read, AT_ONCE)
    return {job: known[key] for job, key in keys.items() if key in known}

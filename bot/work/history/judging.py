"""Add to a run's findings what the history says of each failure."""

from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import quote

import sqlalchemy as sa

from bot.core.base.pulls import Pull
from bot.core.history.model import Attempt
from bot.core.history.sightings import Past
from bot.core.runs.choosing import is_of_branch
from bot.core.runs.model import Job
from bot.core.runs.verdicts import Cause
from bot.edges.processes import run_limited
from bot.edges.store.history_reader import HistoryReader
from bot.work.context import Project
from bot.work.findings.model import Findings
from bot.work.history.attempts import attempts_of, common_fields, judge_each

MAX_JOBS = 20
"""With more failed jobs the rest aren't judged, and so nothing is excused."""


async def with_history(project: Project, found: Findings, pull: Pull | None) -> Findings:
    """Add the history's verdict on each failure.

    A failed job whose log wasn't read isn't judged: it could have failed in any way.
    """
    run, database = found.explanation.run, project.edges.store.database
    roots = found.explanation.blocking_roots
    if not (database and roots):
        return found
    reported = {results.job for results in found.results if results.failure_count}
    known = {*found.logs, *reported}
    jobs = [r.job for r in roots if r.job in known or r.cause is not Cause.FAILED][:MAX_JOBS]
    common = common_fields(run, project.repo.name, pull)
    failed = await run_limited(attempts_of, found, common, set(jobs))
    is_on_trunk = is_of_branch(run, project.repo.name) and project.is_trunk(run.head_branch)
    branch = run.head_branch if is_on_trunk else pull.base if pull else project.main
    pasts = await database.run(_pasts, project.key, failed, branch)
    judgements = await run_limited(judge_each, failed, pasts)
    return replace(found, judgements=judgements, status_page=status_page(project))


def status_page(project: Project) -> str | None:
    url = project.edges.settings.public_url
    return url and f"{url}/status/{quote(project.repo.name)}"


def _pasts(
    connection: sa.Connection, repo: str, failed: Mapping[Job, Attempt], branch: str | None
) -> dict[Job, Past]:
    reader = HistoryReader(connection, repo)
    return {
        job: reader.past(each, branch, shards=any(fault.test for fault in each.faults))
        for job, each in failed.items()
    }

"""Store each job attempt of a run that has ended. A repeat changes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa
from msgspec import structs

from bot.core.history.model import Attempt
from bot.core.runs.choosing import is_of_branch
from bot.core.runs.read.rest import from_rest
from bot.edges.github import actions, commits, pulls
from bot.edges.github.actions import Document
from bot.edges.github.repo import Repo
from bot.edges.processes import run_limited
from bot.edges.store import history
from bot.edges.store.database import Database
from bot.features.history.tickets import has_tickets, review_task
from bot.work.builds.stored import find_build
from bot.work.context import Context, Project, handler
from bot.work.findings.gather.investigate import Investigation
from bot.work.findings.gather.logs import LOG_WAITS, MAX_LOGS, read_logs
from bot.work.findings.gather.results import with_results
from bot.work.findings.gather.runs import explain_run, header
from bot.work.findings.model import Findings
from bot.work.findings.survey import BranchCommit
from bot.work.history.attempts import attempts_of, common_fields, plain_attempts
from bot.work.task import Outcome, Priority

_KEPT = (
    *("id", "name", "path", "workflow_id", "event", "status", "conclusion", "run_attempt"),
    *("head_sha", "head_branch", "created_at", "run_started_at", "html_url"),
)


@dataclass(frozen=True, slots=True)
class GreenRun:
    run: Mapping[str, Any]
    """From the delivery, so that recording it takes no request but those for its jobs."""
    repo_id: int | None = None

    @property
    def lane(self) -> str:
        return f"history:{self.run['id']}"


@dataclass(frozen=True, slots=True)
class WaitingRun:
    run: int
    commit: BranchCommit

    @property
    def lane(self) -> str:
        return self.commit.lane


@dataclass(frozen=True, slots=True)
class RunToRecord:
    run: int
    tries: int = 0

    @property
    def lane(self) -> str:
        return f"history:{self.run}"


@dataclass(frozen=True, slots=True)
class StoredBuild:
    build: int

    @property
    def lane(self) -> str:
        return f"history:build:{self.build}"


def slim(run: Document) -> dict[str, Any]:
    """Return the few of a run's fields that the history needs."""
    head, own = run["head_repository"], filter(None, run.get("pull_requests") or ())
    return {name: run.get(name) for name in _KEPT} | {
        "head_repository": head and {"full_name": head["full_name"]},
        "pull_requests": [
            {"number": each["number"], "head": {"sha": each["head"]["sha"]}}
            | {"base": {"ref": each["base"]["ref"]}}
            for each in own
        ],
    }


@handler("history.green", GreenRun, Priority.BACKGROUND)
async def record_green(request: GreenRun, context: Context) -> Outcome | None:
    if not (database := context.edges.store.database):
        return None
    key = await context.edges.store.repo_key(context.origin.repo, request.repo_id)
    if not await store_if_plain(context.reader, key, database, request.run):
        return Outcome([record.task(context.origin, RunToRecord(request.run["id"]))])
    is_news = header(request.run).event != "pull_request" and await has_tickets(context)
    return Outcome([review_task(context)] if is_news else [])


@handler("history.wait", WaitingRun)
async def record_after_summary(request: WaitingRun, context: Context) -> Outcome:
    """Wait in the commit's lane for the summary, which caches what the recording will read.

    The recording has a lane of its own, so that no later summary waits for it.
    """
    return Outcome([record.task(context.origin, RunToRecord(request.run))])


@handler("history.record", RunToRecord, Priority.BACKGROUND)
async def record(request: RunToRecord, context: Context) -> Outcome | None:
    if not (database := context.edges.store.database):
        return None
    project = await context.project_or_defaults()
    found = await store_run(project, database, await actions.run(project.repo, request.run))
    tasks = [review_task(context)] if _may_need_ticket(project, found) else []
    if (found.log_pending or found.more_pending) and request.tries < len(LOG_WAITS):
        again = replace(request, tries=request.tries + 1)
        tasks.append(record.task(context.origin, again, LOG_WAITS[request.tries]))
    return Outcome(tasks)


@handler("history.build", StoredBuild, Priority.BACKGROUND)
async def record_build(request: StoredBuild, context: Context) -> Outcome | None:
    project, database = await context.project_or_defaults(), context.edges.store.database
    if not (database and (found := await find_build(project, request.build))):
        return None
    run = found.explanation.run
    open_pulls = [] if run.head_branch else await pulls.open_at(project.repo, run.head_sha or "")
    common = common_fields(run, project.repo.name, next(iter(open_pulls), None))
    await _store(project, database, await with_results(project, found), common)
    return Outcome([review_task(context)] if _may_need_ticket(project, found) else [])


async def store_if_plain(repo: Repo, key: str, database: Database, document: Document) -> bool:
    """Store a run in which no job of any attempt went wrong. Return False for any other."""
    if document["conclusion"] != "success":
        return False
    run = from_rest({"run": document, "jobs": await actions.jobs(repo, document)})
    if any(job.conclusion not in ("success", "skipped") for job in run.jobs + run.earlier):
        return False
    common = _common(document, repo.name)
    attempts = await run_limited(plain_attempts, run, common)
    await _add(database, key, attempts)
    return True


async def store_run(project: Project, database: Database, document: Document) -> Findings:
    found = await Investigation(project, await explain_run(project, document), None).evidence()
    earlier = [v.job for v in found.explanation.earlier if v.cause.is_root and v.job.steps]
    readings = await read_logs(project, earlier[:MAX_LOGS])
    logs = {job: each.value for job, each in readings.items() if each.value}
    found = replace(found, logs={**logs, **found.logs})
    await _store(project, database, found, _common(document, project.repo.name))
    return found


def _common(document: Document, repo: str) -> Attempt:
    common = common_fields(header(document), repo)
    bases = {each["base"]["ref"] for each in document.get("pull_requests") or () if each}
    return structs.replace(common, base=bases.pop() if common.pull and len(bases) == 1 else None)


async def _store(project: Project, database: Database, found: Findings, common: Attempt) -> None:
    if project.is_trial(found.explanation.run):
        return
    attempts = list((await run_limited(attempts_of, found, common)).values())
    if project.is_trunk(common.branch) and any(each.own_faults for each in attempts):
        about = await commits.describe(project.repo, common.commit or "")
        attempts = [structs.replace(a, **about._asdict()) if a.own_faults else a for a in attempts]
    await _add(database, project.key, attempts)


async def _add(database: Database, key: str, attempts: Sequence[Attempt]) -> None:
    """One transaction, so that a run is never there in part."""

    def add(connection: sa.Connection) -> None:
        for start in range(0, len(attempts), history.BATCH):
            history.add(connection, key, attempts[start : start + history.BATCH])

    await database.write(add)


def _may_need_ticket(project: Project, found: Findings) -> bool:
    run = found.explanation.run
    is_main = is_of_branch(run, project.repo.name) and run.head_branch == project.main
    return is_main and project.config.history.tickets

"""The deliveries that a policy or a waiting re-run may act on."""

from collections.abc import Iterator
from datetime import datetime

from bot.core.runs.model import BAD_ENDS
from bot.features.control.policies import (
    ClosedPullRuns,
    FailedJob,
    MovedPull,
    cancel_on_close,
    cancel_superseded,
    fail_fast,
)
from bot.features.control.reruns import EndedRun, run_ended
from bot.work.context import Origin
from bot.work.router import Payload, Router
from bot.work.task import Task

router = Router()


@router.on("pull_request", "closed")
def pull_closed(origin: Origin, payload: Payload) -> Iterator[Task]:
    pull = payload["pull_request"]
    yield cancel_on_close.task(origin, ClosedPullRuns(pull["number"], pull["head"]["ref"]))


@router.on("pull_request", "synchronize")
def commit_pushed(origin: Origin, payload: Payload) -> Iterator[Task]:
    pull = payload["pull_request"]
    pushed_at = datetime.fromisoformat(pull["updated_at"])
    yield cancel_superseded.task(origin, MovedPull(pull["number"], pull["head"]["ref"], pushed_at))


@router.on("workflow_job", "completed")
def job_failed(origin: Origin, payload: Payload) -> Iterator[Task]:
    job = payload["workflow_job"]
    if job["conclusion"] == "failure" and job["head_branch"]:
        yield fail_fast.task(origin, FailedJob(job["run_id"], job["head_branch"], job["head_sha"]))


@router.on("workflow_run", "completed")
def run_completed(origin: Origin, payload: Payload) -> Iterator[Task]:
    """Route a run that failed or was re-run.

    Most runs pass on their first attempt, so a request that waits for one polls instead.
    """
    run = payload["workflow_run"]
    if run["head_branch"] and run["run_attempt"] > 1 and run["conclusion"] not in BAD_ENDS:
        yield run_ended.task(origin, EndedRun(run["id"], run["head_branch"], failed=False))

"""The deliveries after which a summary may be out of date."""

from collections.abc import Iterator

from bot.core.runs.model import BAD_ENDS
from bot.features.summary.tasks import BareCommit, locate, refresh
from bot.work.context import Origin
from bot.work.findings.survey import BranchCommit, commit_of_run, fork_of
from bot.work.router import Payload, Router
from bot.work.task import Task

BURST = 3.0
"""Seconds for which equal tasks are gathered into one, where they come by the hundred."""

router = Router()


@router.on("workflow_run", "completed", "in_progress")
def run_changed(origin: Origin, payload: Payload) -> Iterator[Task]:
    run = payload["workflow_run"]
    ended = payload["action"] == "completed"
    if run["conclusion"] not in BAD_ENDS if ended else run["run_attempt"] > 1:
        yield refresh.task(origin, commit_of_run(origin, run))


@router.on("workflow_job", "completed")
def job_ended(origin: Origin, payload: Payload) -> Iterator[Task]:
    """Update the comment after a bad end. A cancelled job counts, as it may have timed out."""
    job = payload["workflow_job"]
    if job["conclusion"] in ("failure", "timed_out", "cancelled"):
        delay = BURST if job["conclusion"] == "cancelled" else 0
        commit = BranchCommit(job["head_sha"], job["head_branch"] or "", run=job["run_id"])
        yield refresh.task(origin, commit, delay)


@router.on("pull_request", "synchronize")
def commit_pushed(origin: Origin, payload: Payload) -> Iterator[Task]:
    head = payload["pull_request"]["head"]
    if name := (head["repo"] or {}).get("full_name"):
        fork = fork_of(name, origin.repo)
        yield refresh.task(origin, BranchCommit(head["sha"], head["ref"], name, fork=fork))


@router.on("status")
def status_set(origin: Origin, payload: Payload) -> Iterator[Task]:
    if payload["state"] != "pending":
        yield locate.task(origin, BareCommit(payload["sha"]), BURST)


@router.on("check_run", "completed")
def check_ended(origin: Origin, payload: Payload) -> Iterator[Task]:
    """Update the comment for another CI's check.

    Actions' jobs have their own event, and our own check runs are the neutral ones.
    """
    check = payload["check_run"]
    if check["app"].get("slug") != "github-actions" and check["conclusion"] != "neutral":
        yield locate.task(origin, BareCommit(check["head_sha"]), BURST)

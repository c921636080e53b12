"""Runs, jobs, annotations, logs and artifacts."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from datetime import datetime
from typing import IO, Any

from bot.core.base.errors import UnavailableError
from bot.core.runs.model import Annotation, Artifact, Job, Run
from bot.core.runs.read.rest import annotation
from bot.edges.github.errors import GitHubError, RateLimitedError
from bot.edges.github.repo import Repo, document

MAX_LOG_BYTES = 2 << 30
MAX_ARTIFACT_BYTES = 256 << 20

Document = Mapping[str, Any]
"""One of GitHub's REST objects, which is also how a saved run holds it."""

_BATCH = 100  # the most ids that `nodes` takes


async def run(repo: Repo, run_id: int, attempt: int | None = None) -> Document:
    template = "/actions/runs/{id}" + ("/attempts/{attempt}" if attempt else "")
    found: Document = await repo.get(template, id=run_id, attempt=attempt)
    return found


async def runs_of_commit(repo: Repo, sha: str) -> list[Document]:
    listed = await repo.items("/actions/runs{?head_sha}", "workflow_runs", head_sha=sha)
    return without_own(repo, listed)


def without_own(repo: Repo, runs: Iterable[Document]) -> list[Document]:
    own = repo.client.github.settings.own_workflow
    return [run for run in runs if run["path"] != own]


async def recent_runs(repo: Repo, workflow_id: int, branch: str) -> list[Document]:
    """A workflow's last finished runs on branches of that name, forks' too, newest first."""
    return await workflow_runs(repo, workflow_id, branch=branch, status="completed")


async def workflow_runs(repo: Repo, workflow_id: int, **filters: str) -> list[Document]:
    """The newest page of a workflow's runs, by `branch`, `status` or `head_sha`."""
    template = "/actions/workflows/{id}/runs{?branch,status,head_sha,exclude_pull_requests}"
    reply = await repo.find(template, id=workflow_id, exclude_pull_requests="true", **filters)
    return list(reply["workflow_runs"]) if reply else []


async def scheduled_runs(repo: Repo, branch: str) -> list[Document]:
    """A branch's newest runs that a schedule or a person started."""
    template = "/actions/runs{?branch,event}&per_page=100&exclude_pull_requests=true"
    events = ("schedule", "workflow_dispatch")
    replies = [await repo.get(template, branch=branch, event=event) for event in events]
    return [run for reply in replies for run in reply["workflow_runs"]]


async def runs_created(
    repo: Repo, start: datetime, end: datetime, page: int
) -> tuple[int, list[Document]]:
    """Return how many runs were created in a span, and one page of 100 of them."""
    span = f"{start:%Y-%m-%dT%H:%M:%SZ}..{end:%Y-%m-%dT%H:%M:%SZ}"
    reply = await repo.get("/actions/runs{?created,page}&per_page=100", created=span, page=page)
    return reply["total_count"], without_own(repo, reply["workflow_runs"])


async def recent_commits(repo: Repo, branch: str, limit: int) -> list[str]:
    """A branch's last commits, newest first. Unlike a listing of runs, this never lags."""
    listed = await repo.find("/commits{?sha,per_page}", sha=branch, per_page=limit)
    return [commit["sha"] for commit in listed or ()]


async def jobs(repo: Repo, run: Document) -> list[Document]:
    """This attempt's jobs and earlier ones, which hold the evidence for carried-over jobs."""
    template = "/actions/runs/{id}/jobs?filter=all"
    try:
        listed = await repo.items(template, "jobs", id=run["id"])
    except UnavailableError as error:
        if error.retry_after:
            raise
        # For jobs with many steps, GitHub answers a full page with 502 every time.
        listed = await repo.items(template, "jobs", page=25, id=run["id"])
    return [job for job in listed if job.get("run_attempt", 1) <= run.get("run_attempt", 1)]


async def annotations(repo: Repo, wanted: Sequence[Job]) -> dict[Job, tuple[Annotation, ...]]:
    """Fetch the jobs' annotations. A job whose annotations we may not read is left out."""
    if repo.client.github.anonymous:
        return await _annotations_by_rest(repo, wanted)
    batches = (wanted[start : start + _BATCH] for start in range(0, len(wanted), _BATCH))
    found = await asyncio.gather(*(_annotations_by_graphql(repo, batch) for batch in batches))
    return {job: notes for batch in found for job, notes in batch.items()}


def download_log(repo: Repo, job: Job) -> AbstractAsyncContextManager[IO[bytes]]:
    return repo.download("/actions/jobs/{id}/logs", MAX_LOG_BYTES, id=job.id)


async def artifacts(repo: Repo, run: Run) -> list[Artifact]:
    listed = await repo.items("/actions/runs/{id}/artifacts", "artifacts", id=run.id)
    return [
        Artifact(item["id"], item["name"], datetime.fromisoformat(item["created_at"]))
        for item in listed
        if item["created_at"] and not item["expired"]
    ]


def download_artifact(repo: Repo, artifact: Artifact) -> AbstractAsyncContextManager[IO[bytes]]:
    return repo.download("/actions/artifacts/{id}/zip", MAX_ARTIFACT_BYTES, id=artifact.id)


async def _annotations_by_graphql(
    repo: Repo, batch: Sequence[Job]
) -> dict[Job, tuple[Annotation, ...]]:
    by_node = {job.node_id: job for job in batch}
    try:
        data = await repo.client.query(document("annotations"), ids=list(by_node))
    except UnavailableError as error:
        if error.retry_after or len(batch) <= _BATCH // 4:
            raise
        half = len(batch) // 2  # GitHub gives up on a query after ten seconds
        first = await _annotations_by_graphql(repo, batch[:half])
        return first | await _annotations_by_graphql(repo, batch[half:])
    return {
        by_node[node["id"]]: tuple(
            annotation(
                {**note, "annotation_level": (note["annotationLevel"] or "").lower() or None}
            )
            for note in node["annotations"]["nodes"] or ()
            if note
        )
        for node in data["nodes"]
        if node and node.get("annotations")
    }


async def _annotations_by_rest(
    repo: Repo, wanted: Sequence[Job]
) -> dict[Job, tuple[Annotation, ...]]:
    """A request for each job, until the 60 an hour are spent. GraphQL needs a token."""
    found = {}
    for job in wanted:
        try:
            listed = await repo.items("/check-runs/{id}/annotations", id=job.id)
        except (RateLimitedError, GitHubError):
            break
        found[job] = tuple(map(annotation, listed))
    return found

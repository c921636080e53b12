"""A run as a file that `firstfail explain` reads again. The keys are those of GitHub's REST API."""

from collections.abc import Mapping
from typing import Any

import msgspec

from bot.core.base.secrets import redact
from bot.core.runs.model import Annotation, Job, Run


def saved_run(run: Run, workflows: Mapping[str, str], logs: Mapping[Job, str]) -> bytes:
    document = {
        "run": {
            "id": run.id,
            "name": run.name,
            "display_title": run.title,
            "run_number": run.number,
            "html_url": run.url,
            "path": run.path,
            "event": run.event,
            "status": run.status,
            "conclusion": run.conclusion,
            "run_attempt": run.attempt,
            "head_sha": run.head_sha,
            "head_branch": run.head_branch,
            "created_at": run.created_at,
            "run_started_at": run.started_at,
            "annotations": _annotations(run.annotations),
        },
        "pull_request": {
            "closed_at": run.pull_closed_at,
            "merged_at": run.pull_closed_at if run.pull_merged else None,
        },
        "cancel_reason": run.cancel_reason,
        "workflow": workflows.get(run.path or ""),
        "workflows": {path: text for path, text in workflows.items() if path},
        "jobs": [_job(job, logs.get(job, job.log)) for job in (*run.earlier, *run.jobs)],
    }
    return masked_json(document)


def masked_json(document: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(_masked(msgspec.to_builtins(document)))) + b"\n"


def _masked(value: Any) -> Any:
    """People attach saved runs to bug reports, so what looks like a secret is masked everywhere."""
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def _job(job: Job, log: str | None) -> dict[str, Any]:
    return {
        "name": job.name,
        "id": job.id,
        "html_url": job.url,
        "run_attempt": job.attempt,
        "status": job.status,
        "conclusion": job.conclusion,
        "runner_name": job.runner,
        "labels": job.labels,
        "started_at": job.started_at,
        "completed_at": job.completed_at,
        "steps": job.steps,
        "annotations": _annotations(job.annotations),
        "log": log,
    }


def _annotations(notes: tuple[Annotation, ...] | None) -> list[dict[str, Any]] | None:
    if notes is None:
        return None
    return [
        {"annotation_level": n.level, "title": n.title, "message": n.message, "path": n.path}
        for n in notes
    ]

"""A job's submitted result, and how it joins the others of its commit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from bot.core.base.errors import RefusedError
from bot.core.builds.model import SUBMITTED, Build, BuildJob
from bot.core.runs.model import Job, Run
from bot.core.runs.verdicts import Cause, Verdict

MAX_JOBS = 2_000
"""Results for one workflow and commit, counting every attempt."""

_Name = Annotated[str, Meta(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]
_CAUSES = {"success": Cause.PASSED, "failure": Cause.FAILED, "cancelled": Cause.UNKNOWN}
_NAME_RULE = "one line of up to 200 characters"
_RULES = {
    "conclusion": "success, failure or cancelled",
    "url": "an http:// or https:// address of up to 2,000 characters, without spaces",
    "seconds": "a number from 0 to 10,000,000",
    "label": f"{_NAME_RULE}, and be given up to 20 times",
}


class Submission(Struct, frozen=True, forbid_unknown_fields=True):
    """The request's text fields."""

    commit: str
    job: _Name
    conclusion: Literal["success", "failure", "cancelled"]
    branch: _Name | None = None
    workflow: _Name = "outside CI"
    url: Annotated[str, Meta(max_length=2_000, pattern=r"^https?://\S+$")] | None = None
    runner: _Name | None = None
    label: Annotated[tuple[_Name, ...], Meta(max_length=20)] = ()
    seconds: Annotated[float, Meta(ge=0, le=1e7)] | None = None


@dataclass(frozen=True, slots=True)
class ResultUse:
    """What a result may be used for."""

    branch: str | None
    """The main or release branch that it counts for."""
    is_private: bool
    note: str | None = None
    """Why it doesn't count for the branch that it names."""


def read_fields(fields: Mapping[str, Sequence[str]]) -> Submission:
    """Validate a submitted form.

    An empty field counts as one that was left out, as a shell gives for an unset variable.
    """
    given = {name: kept for name, texts in fields.items() if (kept := [*filter(None, texts)])}
    if repeated := [name for name in given if name != "label" and len(given[name]) > 1]:
        raise RefusedError(f"the field {repeated[0]!r} is given twice")
    values = {name: texts if name == "label" else texts[0] for name, texts in given.items()}
    try:
        submission = msgspec.convert(values, Submission, strict=False)
    except msgspec.ValidationError as error:
        if wrong := re.search(r" - at `\$\.(\w+)[^`]*`$", str(error)):
            raise RefusedError(f"{wrong[1]} must be {_RULES.get(wrong[1], _NAME_RULE)}") from None
        raise RefusedError(f"the request's fields are wrong: {error}") from None
    if not re.fullmatch(r"[0-9a-fA-F]{7,64}", submission.commit):
        raise RefusedError(f"commit must be a commit's hash, not {submission.commit[:100]!r}")
    url = submission.url and re.sub(r"^(https?://)[^/?#]*@", r"\1", submission.url)
    return msgspec.structs.replace(submission, url=url)  # a comment would show its password


def branch_named(submission: Submission) -> str | None:
    """Return the branch's plain name.

    Jenkins's `GIT_BRANCH` is `origin/main`, and other services give `refs/heads/main`.
    """
    return submission.branch and re.sub(r"^(?:refs/heads/|origin/)", "", submission.branch)


def new_build(submission: Submission, sha: str, standing: ResultUse, now: datetime) -> Build:
    run = Run(
        source=SUBMITTED,
        name=submission.workflow,
        path=f"{SUBMITTED}:{submission.workflow}",
        url=submission.url,
        status="completed",
        head_sha=sha,
        created_at=now,
        started_at=now,
    )
    return Build(run, branch=standing.branch, is_private=standing.is_private)


def repeated(build: Build, name: str, digest: str, *, has_files: bool) -> BuildJob | None:
    """Return the attempt that a result repeats.

    Two runs never have the same log. Without files, a job that passes again sends the same request
    as the first time, so only the newest attempt can be repeated.
    """
    own = [job for job in build.jobs if job.verdict.job.name == name]
    same = (job for job in (own if has_files else own[-1:]) if job.key.startswith(digest))
    return next(same, None)


def next_attempt(build: Build, submission: Submission, digest: str, now: datetime) -> BuildJob:
    if len(build.jobs) >= MAX_JOBS:
        raise RefusedError(f"this workflow has the limit of {MAX_JOBS:,} results for one commit")
    attempt = 1 + sum(job.verdict.job.name == submission.job for job in build.jobs)
    job = Job(
        submission.job,
        url=submission.url,
        attempt=attempt,
        conclusion=submission.conclusion,
        runner=submission.runner,
        labels=submission.label,
        started_at=now - timedelta(seconds=submission.seconds) if submission.seconds else None,
        completed_at=now,
    )
    unexplained = ("Its CI says only that it was cancelled.",)
    cause = _CAUSES[submission.conclusion]
    verdict = Verdict(job, cause, evidence=unexplained if cause is Cause.UNKNOWN else ())
    return BuildJob(f"{digest}-{attempt}", verdict, script=submission.workflow)

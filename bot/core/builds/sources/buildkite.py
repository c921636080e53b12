"""Buildkite, through its REST API."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count
from typing import Any

from msgspec import Struct

from bot.core.base.errors import RefusedError
from bot.core.base.job_names import matches
from bot.core.base.plain import one_line
from bot.core.builds.hosts import Host, path_below
from bot.core.builds.model import Build, BuildJob, BuildLink, ReportFile
from bot.core.builds.source import Api, CiSource
from bot.core.runs.model import Job, Run
from bot.core.runs.verdicts import Cause, Verdict

_PAGE, _MAX_PAGES, _MAX_TRIGGERS = 100, 40, 10
_SLUG, _NUMBER = r"(\w[\w-]{0,200})", r"builds/(\d{1,12})"
_WEB_PATH = re.compile(rf"{_SLUG}/{_SLUG}/{_NUMBER}(?:/[\w/-]*)?", re.ASCII)
_API_PATH = re.compile(
    rf"organizations/{_SLUG}/pipelines/{_SLUG}/{_NUMBER}(?:/[\w/-]*(?:\.txt)?)?", re.ASCII
)
_EMOJI = re.compile(r"(?<![\w:]):[a-z0-9_+-]{1,50}:(?!\w)")
_ENDS = {"passed": "success", "failed": "failure", "canceled": "cancelled"}
_NOT_RUN = ("skipped", "not_run")
_BLOCKED = ("waiting_failed", "blocked_failed", "unblocked_failed")
_AGENT_FAULTS = {
    "agent_stop": "Its agent was stopped.",
    "agent_refused": "Its agent refused the job.",
    "stack_error": "The stack couldn't start an agent for it.",
    "process_run_error": "Its agent couldn't start the job's process.",
}


class _Named(Struct):
    name: str | None = None
    slug: str | None = None
    visibility: str | None = None


class _Linked(Struct):
    web_url: str | None = None


class _Job(Struct):
    id: str
    type: str = "script"
    name: str | None = None
    command: str | None = None
    state: str | None = None
    web_url: str | None = None
    raw_log_url: str | None = None
    exit_status: int | None = None
    signal_reason: str | None = None
    soft_failed: bool | None = None
    retried_in_job_id: str | None = None
    parallel_group_index: int | None = None
    agent: _Named | None = None
    agent_query_rules: tuple[str, ...] | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    promised_exit_status_at: datetime | None = None
    triggered_build: _Linked | None = None


class _Build(Struct):
    state: str | None = None
    number: int | None = None
    web_url: str | None = None
    commit: str = ""
    branch: str | None = None
    source: str | None = None
    pull_request: dict[str, Any] | None = None
    cancel_reason: str | None = None
    created_at: datetime | None = None
    finished_at: datetime | None = None
    pipeline: _Named | None = None
    jobs: tuple[_Job, ...] = ()


class _JobPage(Struct):
    items: tuple[_Job, ...]
    links: dict[str, str | None] = {}


class _Artifact(Struct):
    job_id: str
    path: str
    download_url: str
    state: str = "finished"


class Buildkite(CiSource):
    name = "buildkite"
    title = "Buildkite"
    defaults = {  # noqa: RUF012
        "url": "https://buildkite.com",
        "api_url": "https://api.buildkite.com/v2",
        "token_variable": "BUILDKITE_API_TOKEN",
        "download_hosts": ("buildkiteartifacts.com", "*.buildkiteartifacts.com", "*.amazonaws.com"),
    }
    is_rate_limited = True

    def guess_root(self, url: str) -> str | None:
        found = re.match(rf"(https?://[^/?#]+)/{_SLUG}/{_SLUG}/{_NUMBER}", url)
        return found[1] if found else None

    def link(self, url: str, host: Host) -> BuildLink | None:
        web, api = (host.url or "").rstrip("/"), (host.api_url or "").rstrip("/")
        found = _API_PATH.fullmatch(path_below(url, api) or "")
        if not (found := found or _WEB_PATH.fullmatch(path_below(url, web) or "")):
            return None
        org, pipeline, number = found.groups()
        return BuildLink(
            f"{web}/{org}/{pipeline}/builds/{number}",
            f"{org}/{pipeline}",
            f"{api}/organizations/{org}/pipelines/{pipeline}/builds/{number}",
        )

    def authorization(self, host: Host, token: str) -> str:
        return f"Bearer {token}"

    async def read(self, link: BuildLink, api: Api, sha: str | None) -> Build:
        reply = await self._reply(link, api)
        build = _build(reply, link.pipeline)
        jobs = {job.key: [job] for job in build.jobs}
        for job in [job for job in reply.jobs if job.triggered_build][:_MAX_TRIGGERS]:
            if not (child := api.link((job.triggered_build and job.triggered_build.web_url) or "")):
                continue
            try:
                theirs = _build(await self._reply(child, api), child.pipeline)
            except RefusedError as error:
                gap = f"The build that {_name(job)} triggered couldn't be read: {error}."
                build = replace(build, gaps=(*build.gaps, gap))
                continue
            if theirs.jobs:
                jobs[job.id] = _in_place_of(jobs[job.id][0], theirs)
                build = replace(build, is_private=build.is_private or theirs.is_private)
        run = replace(build.run, url=link.url)
        return replace(build, run=run, jobs=tuple(job for own in jobs.values() for job in own))

    def from_reply(self, reply: Any) -> Build | None:
        """A build with its jobs, or one page of a build's jobs."""
        if not isinstance(reply, dict):
            return None
        if {"items", "links"} <= reply.keys():
            page = self.convert(reply, _JobPage)
            build = _build(_Build(jobs=page.items), "")
            if any(page.links.get(side) for side in ("next", "prev")):
                gap = "This is one page of the build's jobs, and the other pages weren't read."
                return replace(build, run=replace(build.run, status=None), gaps=(gap,))
            return build
        is_build = {"web_url", "number", "state", "commit"} <= reply.keys()
        return _build(self.convert(reply, _Build), "") if is_build else None

    async def reports(self, build: Build, api: Api, globs: Sequence[str]) -> list[ReportFile]:
        """List the test reports, only of a failed build: every request counts against a limit."""
        urls = (job.log_url or "" for job in build.jobs if job.verdict.cause is Cause.FAILED)
        found: list[_Artifact] = []
        for link in dict.fromkeys(filter(None, map(api.link, urls))) if globs else ():
            for page in range(1, _MAX_PAGES // 4):
                url = f"{link.api_url}/artifacts?per_page={_PAGE}&page={page}"
                found += (listed := await self.get(api, url, list[_Artifact]))
                if len(listed) < _PAGE:
                    break
        return [
            ReportFile(each.download_url, each.path, each.job_id)
            for each in found
            if each.state == "finished" and matches(each.path, globs)
        ]

    async def _reply(self, link: BuildLink, api: Api) -> _Build:
        """The build is read before its jobs, so one that has ended has no job that runs."""
        reply = await self.get(api, f"{link.api_url}?exclude_jobs=true", _Build)
        url: str | None = f"{link.api_url}/jobs?per_page={_PAGE}"
        while url and len(reply.jobs) < _PAGE * _MAX_PAGES:
            page = await self.get(api, url, _JobPage)
            reply.jobs += page.items
            url = page.links.get("next") if page.items else None
        return reply


def _build(reply: _Build, pipeline: str) -> Build:
    about = reply.pipeline or _Named()
    # A build that a person or a script started may check out anything.
    is_of_branch = reply.source in ("webhook", "schedule") and not reply.pull_request
    has_ended = reply.state is None or reply.state in (*_ENDS, *_NOT_RUN, "blocked")
    run = Run(
        source=Buildkite.name,
        name=about.name or about.slug or pipeline or None,
        path=f"buildkite:{pipeline}",
        url=reply.web_url,
        number=reply.number,
        event="schedule" if reply.source == "schedule" else None,
        status="completed" if has_ended else "in_progress",
        conclusion="skipped" if reply.state in _NOT_RUN else _ENDS.get(reply.state or ""),
        head_sha=reply.commit or None,
        created_at=reply.created_at,
        started_at=reply.created_at,
    )
    jobs = tuple(_jobs(reply))
    return Build(run, jobs, reply.branch if is_of_branch else None, about.visibility != "public")


def _jobs(reply: _Build) -> Iterator[BuildJob]:
    """A retry keeps its job's name, and comes after it. No two other jobs share a name."""
    jobs = {job.id: job for job in reply.jobs if job.type in ("script", "trigger")}
    retries = {job.retried_in_job_id for job in jobs.values()}
    firsts = [job for job in jobs.values() if job.id not in retries]
    for first, name in zip(firsts, _names(firsts), strict=True):
        attempt, job = 1, jobs.pop(first.id, None)
        while job:
            verdict = _verdict(job, _job(job, name, attempt), reply)
            promised = job.promised_exit_status_at
            yield BuildJob(job.id, verdict, job.command or "", promised, job.raw_log_url)
            attempt, job = attempt + 1, jobs.pop(job.retried_in_job_id or "", None)


def _names(jobs: Sequence[_Job]) -> Iterator[str]:
    """Tell jobs of one name apart: by an emoji such as `:windows:`, or else by a number."""
    spellings = Counter({job.name: _name(job) for job in jobs}.values())
    names = [
        one_line(job.name, 200) if job.name and spellings[_name(job)] > 1 else _name(job)
        for job in jobs
    ]
    uses, taken = Counter(names), set(names)
    for job, name in zip(jobs, names, strict=True):
        if uses[name] > 1:
            numbered = (f"{name} ({n})" for n in count((job.parallel_group_index or 0) + 1))
            taken.add(name := next(each for each in numbered if each not in taken))
        yield name


def _name(job: _Job) -> str:
    """A label starts with an emoji's name, and may be nothing else."""
    label = job.name or ""
    return one_line(" ".join(_EMOJI.sub("", label).split()) or label.strip(":") or "command", 200)


def _job(job: _Job, name: str, attempt: int) -> Job:
    state = job.state or ""
    conclusion = {**_ENDS, "timed_out": "timed_out", "expired": "failure"}.get(state)
    return Job(
        name,
        url=job.web_url,
        attempt=attempt,
        conclusion="skipped" if state in ("skipped", "broken", *_BLOCKED) else conclusion,
        runner=job.agent.name if job.agent else None,
        labels=tuple(rule.rpartition("=")[2] for rule in job.agent_query_rules or ()),
        started_at=job.started_at,
        completed_at=job.finished_at,
        never_ran=job.started_at is None,
    )


def _verdict(job: _Job, own: Job, build: _Build) -> Verdict:
    if job.state == "expired":
        return Verdict(own, Cause.INFRASTRUCTURE, evidence=("No agent took it in time.",))
    if job.state in ("failed", "timed_out"):
        cause, evidence = _failure(job)
        return Verdict(own, cause, evidence=evidence, allowed=bool(job.soft_failed))
    if job.state == "canceled" and build.state in ("canceled", "canceling"):
        why = f": {one_line(build.cancel_reason, 200)}" if build.cancel_reason else "."
        evidence = (f"The whole build was cancelled{why}",)
        return Verdict(own, Cause.CANCELLED_BY_ACTOR, "Buildkite", evidence)
    if job.state == "canceled":
        return Verdict(own, Cause.UNKNOWN, evidence=("Buildkite doesn't say who cancelled it.",))
    if job.state in _BLOCKED:
        return Verdict(own, Cause.DEPENDENCY)
    # A job behind a block step goes on waiting after its build has ended.
    is_left_out = own.conclusion == "skipped" or (build.finished_at and own.never_ran)
    if job.state == "passed":
        return Verdict(own, Cause.PASSED)
    return Verdict(own, Cause.SKIPPED if is_left_out else Cause.RUNNING)


def _failure(job: _Job) -> tuple[Cause, tuple[str, ...]]:
    if job.state == "timed_out":
        return Cause.TIMEOUT, ("It ran past its time limit.",)
    if fault := _AGENT_FAULTS.get(job.signal_reason or ""):
        return Cause.INFRASTRUCTURE, (fault,)
    if job.exit_status == -1:
        return Cause.INFRASTRUCTURE, ("Buildkite lost its agent: the exit status is -1.",)
    return Cause.FAILED, (f"It exited with status {job.exit_status}.",) if job.exit_status else ()


def _in_place_of(trigger: BuildJob, child: Build) -> list[BuildJob]:
    """Replace a trigger step by the jobs of the build that it started."""
    own = trigger.verdict

    def nested(verdict: Verdict) -> Verdict:
        job = replace(verdict.job, name=f"{own.job.name} / {verdict.job.name}")
        return replace(verdict, job=job, allowed=verdict.allowed or own.allowed)

    is_async = own.cause is Cause.PASSED and child.run.conclusion != "success"
    return [trigger] if is_async else [replace(j, verdict=nested(j.verdict)) for j in child.jobs]

"""Read a Jenkins build: a pipeline by its stages, and any other by its cells or children."""

import html
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any
from urllib.parse import quote, unquote

import msgspec

from bot.core.base.errors import RefusedError
from bot.core.builds.hosts import Host
from bot.core.builds.model import Build, BuildJob, BuildLink, ReportFile
from bot.core.builds.source import Api, CiSource
from bot.core.builds.sources.jenkins import links, replies, stages, tests
from bot.core.builds.sources.jenkins.replies import BuildReply, Graph, Reason, ViewLog, ViewNode
from bot.core.builds.sources.jenkins.stages import Stage, jobs_of, whole_build
from bot.core.reports.model import Report
from bot.core.runs.model import Run
from bot.core.runs.verdicts import Cause

_MAX_DEPTH, _MAX_CHILDREN = 3, 60
_TESTS = "testReport/api/json"
_PULL = re.compile(r"PR-\d+(?:-head|-merge)?")
_Path = tuple[str, ...]


class Jenkins(CiSource):
    name = "jenkins"
    title = "Jenkins"

    def guess_root(self, url: str) -> str | None:
        return links.root_of(url)

    def link(self, url: str, host: Host) -> BuildLink | None:
        return links.link_of(url, host.url or "")

    def authorization(self, host: Host, token: str) -> str:
        return "Basic " + b64encode(f"{host.user or ''}:{token}".encode()).decode()

    async def read(self, link: BuildLink, api: Api, sha: str | None) -> Build:
        reply = await self.get(api, _api_url(link), BuildReply)
        build = _header(reply, link, sha)
        return _with(build, await self._jobs(reply, link, api, (), build.run.name or ""))

    def from_reply(self, reply: Any) -> Build | None:
        """A build's `api/json`, `stages/tree` or `wfapi/describe`."""
        if not isinstance(reply, dict):
            return None
        if isinstance(reply.get("data"), dict) and "stages" in reply["data"]:
            graph = self.convert(reply, Graph).data
            run = Run(source=self.name, status="completed" if graph.complete else "in_progress")
            return _with(Build(run), jobs_of(list(stages.graph_stages(graph.stages, None)), ()))
        if {"stages", "status", "startTimeMillis"} <= reply.keys():
            view = self.convert(reply, ViewNode)
            own = BuildReply(result=view.status)
            has_ended = whole_build(own, (), None).conclusion
            run = Run(source=self.name, status="completed" if has_ended else "in_progress")
            jobs = jobs_of(stages.view_stages(view.stages, None, ()), ())
            return _with(Build(run), _with_whole(jobs, own, ("build",), None))
        if not {"_class", "result"} <= reply.keys():
            return None
        own = self.convert(reply, BuildReply)
        link = links.link_of(own.url or "", links.root_of(own.url or "") or "")
        build = _header(own, link or BuildLink("", "build", ""), None)
        jobs = jobs_of(_saved_children(own, ()), _reasons(own))
        return _with(build, _with_whole(jobs, own, (build.run.name or "",), own.url))

    async def reports(self, build: Build, api: Api, globs: Sequence[str]) -> list[ReportFile]:
        """List one report for each build with a job, since a child or a cell publishes its own."""
        pages: dict[str, str | None] = {}
        for job in build.jobs:
            if not job.verdict.job.never_ran and (link := api.link(job.key)):
                is_whole = job.log_url == f"{job.key}consoleText"
                pages[link.url] = job.key if is_whole else pages.get(link.url)
        query = f"{_TESTS}?tree={quote(replies.TESTS_TREE, safe=',')}"
        return [ReportFile(url + query, "of Jenkins", job) for url, job in pages.items()]

    def read_report(
        self, stream: IO[bytes], file: ReportFile, build: Build
    ) -> Mapping[str | None, Sequence[Report]]:
        try:
            report = msgspec.json.decode(stream.read(), type=replies.TestReport)
        except msgspec.DecodeError as error:
            raise RefusedError(f"it isn't the JUnit plugin's JSON: {error}") from None
        page = file.url.partition(_TESTS)[0]
        jobs = (job for job in build.jobs if job.verdict.cause is not Cause.GATE)
        own = (job.key for job in jobs if job.key.startswith(page) and job.key != page)
        return tests.by_job(report, {key.rpartition("/")[2]: key for key in own}, file.job)

    async def _jobs(
        self, reply: BuildReply, link: BuildLink, api: Api, path: _Path, name: str
    ) -> list[BuildJob]:
        jobs = jobs_of(_cells(reply, path), _reasons(reply))
        jobs += await self._children(reply, link, api, path)
        if "WorkflowRun" in reply.kind:
            jobs += await self._stages(reply, link, api, path)
        return _with_whole(jobs, reply, path or (name,), link.url)

    async def _children(
        self, reply: BuildReply, link: BuildLink, api: Api, path: _Path
    ) -> list[BuildJob]:
        jobs, root = [], link.url.partition("/job/")[0]
        for number, child in enumerate(reply.sub_builds):
            own, url = (*path, child.job_name or "build"), f"{root}/{child.url}"
            theirs = api.link(url) if len(path) < _MAX_DEPTH and number < _MAX_CHILDREN else None
            found = None
            with suppress(RefusedError):
                found = theirs and await api.find(_api_url(theirs))
            if theirs and found:
                jobs += await self._jobs(self.convert(found, BuildReply), theirs, api, own, "")
            else:  # not ours to read, or discarded already
                jobs += jobs_of([whole_build(child, own, url)], ())
        return jobs

    async def _stages(
        self, reply: BuildReply, link: BuildLink, api: Api, path: _Path
    ) -> list[BuildJob]:
        """Fetch a pipeline's stages.

        Either plugin may be absent, and the newer one has had two addresses.
        """
        for base in (f"{link.url}stages/", f"{link.url}pipeline-overview/"):
            if tree := await api.find(f"{base}tree"):
                found = stages.graph_stages(self.convert(tree, Graph).data.stages, base, path)
                return jobs_of(list(found), _reasons(reply))
        if not (described := await api.find(f"{link.url}wfapi/describe")):
            return []
        nodes = [
            await self.get(api, f"{link.url}execution/node/{quote(n.id)}/wfapi/describe", ViewNode)
            if n.status in ("FAILED", "UNSTABLE", "ABORTED")
            else n
            for n in self.convert(described, ViewNode).stages
        ]
        jobs = jobs_of(stages.view_stages(nodes, link.url, path), _reasons(reply))
        return [await self._with_log(*pair, link, api) for pair in zip(jobs, nodes, strict=True)]

    async def _with_log(
        self, job: BuildJob, stage: ViewNode, link: BuildLink, api: Api
    ) -> BuildJob:
        """Find the failed step's log: whole in Blue Ocean, or its last 10 kB in Stage View."""
        red = (step for step in stage.stage_flow_nodes or () if step.status != "SUCCESS")
        if not (step := next(red, None)):
            return job
        end = await api.find(f"{link.url}execution/node/{quote(step.id)}/wfapi/log")
        text = html.unescape(re.sub(r"<[^<>]*>", "", self.convert(end or {}, ViewLog).text or ""))
        verdict = replace(job.verdict, job=replace(job.verdict.job, log=text or None))
        url = f"{links.blue_ocean_run(link)}steps/{quote(step.id)}/log/?start=0"
        return replace(job, verdict=verdict, log_url=url)


def _api_url(link: BuildLink) -> str:
    return f"{link.api_url}api/json?tree={quote(replies.BUILD_TREE, safe=',')}"


def _header(reply: BuildReply, link: BuildLink, sha: str | None) -> Build:
    """Describe the build without its jobs.

    It also lists its shared libraries' revisions, so it has a commit only if one matches `sha`.
    """
    actions = [action for action in reply.actions if action]
    heads = [action.revision for action in actions if action.revision]
    checkouts = [each for a in actions if (each := a.last_built_revision) and each.sha == sha]
    is_of_commit = sha and (checkouts or any(sha in (h.hash, h.pull_hash) for h in heads))
    pipeline, _, last = link.pipeline.rpartition("/")
    if pipeline and (heads or _PULL.fullmatch(last)):  # multibranch: a job for each branch
        branch = None if _PULL.fullmatch(last) else unquote(last)
    else:
        refs = [ref.name or "" for each in checkouts for ref in each.branch]
        pipeline = link.pipeline
        branch = refs[0].removeprefix("refs/remotes/").partition("/")[2] if refs else None
    is_timed = any("TimerTrigger" in cause.kind for action in actions for cause in action.causes)
    ends = {"SUCCESS": "success", "NOT_BUILT": None if _reasons(reply) else "skipped"}
    run = Run(
        source=Jenkins.name,
        name=pipeline,
        path=f"jenkins:{pipeline}",
        url=link.url or None,
        number=reply.number,
        event="schedule" if is_timed else None,
        status="in_progress" if reply.building or not reply.result else "completed",
        conclusion=None if reply.building else ends.get(reply.result or ""),
        head_sha=sha if is_of_commit else None,
        created_at=stages.moment(reply.timestamp),
        started_at=stages.moment(reply.timestamp),
    )
    return Build(run, branch=branch if is_of_commit else None)


def _with_whole(
    jobs: list[BuildJob], reply: BuildReply, path: _Path, url: str | None
) -> list[BuildJob]:
    """Add the build itself as a job, unless a part of it explains how it ended.

    If it passed, its script caught what failed in it, as `catchError` and `retry` do.
    """
    whole = whole_build(reply, path, url)
    if whole.state == "NOT_BUILT" and _reasons(reply):  # as `abortPrevious` leaves a build
        whole = replace(whole, state="ABORTED")
    if whole.conclusion == "success":
        jobs = [
            replace(job, verdict=replace(job.verdict, allowed=job.verdict.cause.is_root))
            for job in jobs
        ]
    is_explained = any(job.verdict.job.conclusion in ("failure", "cancelled") for job in jobs)
    is_job = not jobs or whole.conclusion == "success" or (whole.conclusion and not is_explained)
    return jobs + jobs_of([whole] if is_job else [], _reasons(reply))


def _reasons(reply: BuildReply) -> list[Reason]:
    interruptions = (a for a in reply.actions if a and "InterruptedBuildAction" in a.kind)
    return [cause for action in interruptions for cause in action.causes]


def _cells(reply: BuildReply, path: _Path) -> list[Stage]:
    """List the cells that a matrix build ran. It also names older builds' cells."""
    numbers = [cell.number or 0 for cell in reply.runs]
    return [
        whole_build(cell, (*path, unquote(cell.url.rstrip("/").split("/")[-2])), cell.url)
        for cell in reply.runs
        if cell.number == (reply.number or max(numbers)) and cell.url and cell.url.count("/") > 2
        if cell.result or reply.building  # a reply saved without `tree` has no cell's result
    ]


def _saved_children(reply: BuildReply, path: _Path) -> list[Stage]:
    found = _cells(reply, path)
    for child in reply.sub_builds:
        own = (*path, child.job_name or "build")
        inner = _saved_children(child.build, own) if child.build else []
        found += inner or [replace(whole_build(child, own, None), key="/".join(own))]
    return found


def _with(build: Build, jobs: Sequence[BuildJob]) -> Build:
    """Number the stages that share a name: they would pass for attempts of one job."""
    seen: Counter[str] = Counter()
    named = []
    for job in jobs:
        own = job.verdict.job
        seen[own.name] += 1
        own = replace(own, name=f"{own.name} ({seen[own.name]})") if seen[own.name] > 1 else own
        named.append(replace(job, verdict=replace(job.verdict, job=own)))
    return replace(build, jobs=tuple(named))

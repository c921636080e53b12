"""Read the build that a status or a check run links to, if the operator has set its host up."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bot.core.builds.model import BuildLink
from bot.core.builds.sources.registry import looks_like_build
from bot.edges.ci import CiClient, load_hosts
from bot.edges.github import commits
from bot.edges.store import builds
from bot.work.builds.fetch import with_evidence
from bot.work.builds.stored import pack
from bot.work.context import Context, Origin, handler
from bot.work.events import BUILD_STORED, BuildEvent
from bot.work.router import Payload, Router
from bot.work.task import Outcome, Task

log = logging.getLogger(__name__)

WAITS = (10, 60, 300, 900)
"""Seconds after which a build is read again. Jenkins sets its status before the build has ended."""
_GREEN_DELAY = 30  # seconds, in which the statuses of a build's passing jobs become one task
_MAX_URL = 2_000

router = Router()


@dataclass(frozen=True, slots=True)
class LinkedBuild:
    sha: str
    url: str
    tries: int = 0

    @property
    def lane(self) -> str:
        return f"builds:{self.sha}"


@router.on("status")
def status_set(origin: Origin, payload: Payload) -> Iterator[Task]:
    if payload["state"] != "pending":
        yield from _tasks(origin, payload["sha"], payload["target_url"], payload["state"])


@router.on("check_run", "completed")
def check_ended(origin: Origin, payload: Payload) -> Iterator[Task]:
    check = payload["check_run"]
    if check["app"].get("slug") != "github-actions":
        yield from _tasks(origin, check["head_sha"], check.get("details_url"), check["conclusion"])


def _tasks(origin: Origin, sha: str, url: str | None, state: str) -> Iterator[Task]:
    if url and len(url) < _MAX_URL and looks_like_build(url):
        page = url.partition("#")[0].partition("?")[0]
        yield read_build.task(origin, LinkedBuild(sha, page), _GREEN_DELAY * (state == "success"))


@handler("builds.read", LinkedBuild)
async def read_build(request: LinkedBuild, context: Context) -> Outcome | None:
    database = context.edges.store.database
    if not (database and (found := _client_for(request.url, context))):
        log.info("link not read", extra={"reason": "its pipeline isn't set up for this repository"})
        return None
    (client, link), project = found, await context.project_or_defaults()
    build = await client.source.read(link, client, request.sha)
    if build.run.head_sha not in (None, request.sha):
        log.warning("link not read", extra={"reason": f"{link.url} is a build of another commit"})
        return None
    branch = build.branch if project.is_trunk(build.branch) else None
    if branch and not await commits.is_on_branch(project.repo, request.sha, branch):
        branch = None
    is_private = build.is_private and not client.host.quote_logs
    run = replace(build.run, head_sha=request.sha)
    build = replace(build, run=run, branch=branch, is_private=is_private)
    fetched = await with_evidence(client, build, project.config)
    reports = {job: pack(digests) for job, digests in fetched.digests.items()}
    name = f"{request.sha} {link.url}"
    id = await database.write(builds.put, project.key, name, fetched.build, reports)
    tasks = [BUILD_STORED.task(context.origin, BuildEvent(id, request.sha, branch))]
    if fetched.is_incomplete and request.tries < len(WAITS):
        again = replace(request, tries=request.tries + 1)
        tasks.append(read_build.task(context.origin, again, WAITS[request.tries]))
    return Outcome(tasks)


def _client_for(url: str, context: Context) -> tuple[CiClient, BuildLink] | None:
    for host in load_hosts(context.edges.settings.ci_file):
        client = CiClient(context.edges.github, host, host.pipelines_of(context.origin.repo))
        if link := client.link(url):
            return client, link
    return None

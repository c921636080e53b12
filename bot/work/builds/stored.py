"""Stored builds as findings, which is all that features need to know of another CI service."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from bot.core.builds.choosing import newest, outermost
from bot.core.builds.model import Build
from bot.core.runs.model import Job, Run
from bot.edges.store import builds
from bot.work.builds.findings import by_job, findings_of
from bot.work.context import Project
from bot.work.findings.digest import Digest
from bot.work.findings.model import Findings


async def builds_of(project: Project, sha: str, branch: str | None) -> list[Findings]:
    """Return each pipeline's newest build of a commit. No branch means a pull request's.

    Without a database there are none.
    """
    if not (database := project.edges.store.database):
        return []
    listed = await database.run(builds.of_commits, project.key, [sha])
    own = (each for each in listed if each.branch == branch and not project.is_trial(each.run))
    return await _loaded(project, newest(own))


async def builds_along(project: Project, run: Run, branch: str, shas: Sequence[str]) -> list[Run]:
    """Return the headers of a pipeline's builds of these commits of a branch, in their order."""
    if not (database := project.edges.store.database):
        return []
    listed = await database.run(builds.of_commits, project.key, shas)
    own = newest(each for each in listed if (each.branch, each.run.path) == (branch, run.path))
    return sorted((each.run for each in own), key=lambda each: shas.index(each.head_sha or ""))


async def find_build(project: Project, id: int) -> Findings | None:
    database = project.edges.store.database
    build = await database.run(builds.find, project.key, id) if database else None
    return _findings(project, build) if build else None


async def stored_digests(project: Project, run: Run) -> list[tuple[Job | None, Digest]]:
    """Return what the reports of the newest attempts said."""
    database = project.edges.store.database
    packed = await database.run(builds.reports_of, run.id or 0) if database else {}
    digests = {key: msgspec.msgpack.decode(data, type=list[Digest]) for key, data in packed.items()}
    return by_job(run, digests)


def pack(digests: Sequence[Digest]) -> bytes:
    return msgspec.msgpack.encode(digests)


async def _loaded(project: Project, headers: Sequence[Build]) -> list[Findings]:
    database = project.edges.store.database
    found = await database.run(builds.with_jobs, headers) if database and headers else []
    return [_findings(project, build) for build in outermost(found)]


def _findings(project: Project, build: Build) -> Findings:
    """A build that counts for a branch is like a run for a push to it."""
    run = replace(build.run, event=(build.run.event or "push") if build.branch else "pull_request")
    if build.branch:
        run = replace(run, head_branch=build.branch, head_repository=project.repo.name)
    found = findings_of(replace(build, run=run))
    return replace(
        found, is_private=build.is_private, is_withheld=build.is_private and project.is_public
    )

"""The base branch's current runs of a workflow, to compare a pull request's failures with."""

from datetime import timedelta

from bot.core.runs.choosing import current_base_runs, was_red_for
from bot.core.runs.model import Run
from bot.edges.github import actions
from bot.work.builds.stored import builds_along, find_build
from bot.work.concurrency import for_each, started
from bot.work.context import Project
from bot.work.findings.gather.logs import MAX_LOGS, with_logs
from bot.work.findings.gather.results import with_results
from bot.work.findings.gather.runs import explain_run, header
from bot.work.findings.model import BaseRun

MAX_COMMITS = 50
MAX_AGE = timedelta(days=7)
"""A run further behind the branch's tip than either of these says nothing about it."""
_BASE_BUILDS = 3


async def base_runs(project: Project, run: Run, branch: str) -> tuple[BaseRun, ...]:
    """Return the newest run with a result, after the newer ones that have only part of one."""
    if run.source:
        return await _base_builds(project, run, branch)
    repo, workflow = project.repo, run.workflow_id or 0
    async with started(actions.recent_commits(repo, branch, MAX_COMMITS)) as reading:
        listed, commits = await actions.workflow_runs(repo, workflow, branch=branch), await reading
    if listed and commits and all(each["head_sha"] != commits[0] for each in listed):
        # A listing by branch comes from a search index, which has been weeks behind.
        listed += await actions.workflow_runs(repo, workflow, head_sha=commits[0])
    documents = {header(each): each for each in listed if each["head_branch"] == branch}
    since = run.started_at and run.started_at - MAX_AGE

    async def read(base: Run) -> BaseRun:
        found = await with_logs(project, await explain_run(project, documents[base]), MAX_LOGS)
        found = await with_results(project, found, siblings=False)
        behind = commits.index(base.head_sha or "")
        return BaseRun(found, behind, was_red_for(run, base, documents, repo.name))

    chosen = current_base_runs(documents, repo.name, commits, since)
    return tuple(await for_each(chosen, read, len(chosen) or 1))


async def _base_builds(project: Project, run: Run, branch: str) -> tuple[BaseRun, ...]:
    """Return the base branch's last few builds.

    Submitted jobs arrive one by one, so even a build that has ended may have only some.
    """
    commits = await actions.recent_commits(project.repo, branch, MAX_COMMITS)
    since = run.started_at and run.started_at - MAX_AGE
    bases = []
    for base in (await builds_along(project, run, branch, commits))[:_BASE_BUILDS]:
        behind = commits.index(base.head_sha or "")
        is_old = behind and since and base.created_at and base.created_at < since
        if not is_old and (found := await find_build(project, base.id or 0)):
            bases.append(BaseRun(await with_results(project, found, siblings=False), behind))
    return tuple(bases)

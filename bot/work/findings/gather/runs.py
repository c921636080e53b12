"""A run with its jobs, their annotations and their verdicts."""

from dataclasses import replace

from bot.core.base.plain import count
from bot.core.base.pulls import Pull, PullState
from bot.core.runs.causes.explain import explain, explain_with_workflow
from bot.core.runs.model import Annotation, Job, Run
from bot.core.runs.read.rest import from_rest
from bot.edges.github import actions
from bot.edges.github.actions import Document
from bot.edges.github.repo import Repo
from bot.edges.processes import TooCostlyError, run_limited
from bot.edges.store.cache import Cached
from bot.work.concurrency import started
from bot.work.context import Project
from bot.work.findings.gather.workflows import workflow_files
from bot.work.findings.model import Findings

WORKFLOW_CPU_SECONDS = 5

_ANNOTATIONS = Cached("annotations", dict[int, tuple[Annotation, ...]])
_TOO_COSTLY = Cached("costly-workflow", str)
"""Why a run's workflow file was left out. Each update would otherwise spend the limit again."""


def header(document: Document) -> Run:
    """A run without its jobs."""
    return from_rest({"run": document, "jobs": []})


async def runs_of(repo: Repo, sha: str) -> dict[Run, Document]:
    """A commit's runs, each by its header."""
    return {header(document): document for document in await actions.runs_of_commit(repo, sha)}


def cancel_note(repo: str, run: Run) -> str:
    """The key under which the reason for our own cancel is stored."""
    return f"cancel:{repo}:{run.id}:{run.attempt}"


async def read_run(project: Project, document: Document, pull: Pull | None = None) -> Run:
    """Read a run's jobs and their annotations, but not its workflow file."""
    run = from_rest({"run": document, "jobs": await actions.jobs(project.repo, document)})
    annotated = await _annotated(project, run)
    return replace(
        run,
        jobs=tuple(annotated[: len(run.jobs)]),
        earlier=tuple(annotated[len(run.jobs) :]),
        pull_closed_at=pull.closed_at if pull else None,
        pull_merged=pull is not None and pull.state is PullState.MERGED,
        cancel_reason=await project.edges.store.get(cancel_note(project.repo.name, run)),
    )


async def explain_run(project: Project, document: Document, pull: Pull | None = None) -> Findings:
    """Give each job its cause. A fork writes its own workflow file, so that work is limited."""
    async with started(workflow_files(project, document, pull)) as reading:
        run, workflows = await read_run(project, document, pull), await reading
    unread = sum(_needs_annotations(job) and job.annotations is None for job in run.jobs)
    gaps = [f"The annotations of {count(unread, 'job')} couldn't be read."] if unread else []
    cache, key = project.edges.cache, f"{project.repo.name}:{run.id}"
    if not (problem := (await cache.get_many(_TOO_COSTLY, [key])).get(key)):
        try:
            explanation = await run_limited(
                explain_with_workflow, run, workflows, seconds=WORKFLOW_CPU_SECONDS
            )
            return Findings(explanation, gaps=tuple(gaps))
        except TooCostlyError as error:
            await cache.put(_TOO_COSTLY, key, problem := str(error))
    gaps.append(f"The workflow file {run.path} was left out: {problem}.")
    return Findings(await run_limited(explain, run), gaps=tuple(gaps))


def _needs_annotations(job: Job) -> bool:
    return job.conclusion not in (None, "success", "skipped")


async def _annotated(project: Project, run: Run) -> list[Job]:
    """Ask only about jobs that ended badly, and about each only once."""
    cache, key, jobs = project.edges.cache, f"{project.repo.name}:{run.id}", run.jobs + run.earlier
    known = (await cache.get_many(_ANNOTATIONS, [key])).get(key, {})
    wanted = [job for job in jobs if _needs_annotations(job) and job.id not in known]
    fresh = {j.id or 0: n for j, n in (await actions.annotations(project.repo, wanted)).items()}
    # An empty list may only mean that GitHub hasn't written them yet.
    if written := {id: notes for id, notes in fresh.items() if notes}:
        await cache.put(_ANNOTATIONS, key, known | written)
    known |= fresh
    return [replace(job, annotations=known.get(job.id or 0)) for job in jobs]

"""The deliveries that add to the history, and those that end it."""

from collections.abc import Iterator

from bot.features.history.forgetting import Added, Uninstalled, forget, forget_namesake
from bot.features.history.recording import (
    GreenRun,
    StoredBuild,
    WaitingRun,
    record_after_summary,
    record_build,
    record_green,
    slim,
)
from bot.work.context import Context, Origin
from bot.work.events import BUILD_STORED, RUN_FAILED, BuildEvent, FailedRunEvent
from bot.work.router import Payload, Router
from bot.work.task import Outcome, Task

router = Router()


@router.on("workflow_run", "completed")
def run_passed(origin: Origin, payload: Payload) -> Iterator[Task]:
    if payload["workflow_run"]["conclusion"] == "success":
        yield record_green.task(origin, GreenRun(slim(payload["workflow_run"])))


@RUN_FAILED.listener
async def on_failed_run(event: FailedRunEvent, context: Context) -> Outcome:
    has_history = context.edges.store.database
    request = WaitingRun(event.run, event.commit)
    return Outcome([record_after_summary.task(context.origin, request)] if has_history else [])


@BUILD_STORED.listener
async def on_build(event: BuildEvent, context: Context) -> Outcome:
    return Outcome([record_build.task(context.origin, StoredBuild(event.build))])


@router.on("installation", "deleted")
def app_uninstalled(origin: Origin, payload: Payload) -> Iterator[Task]:
    """GitHub may leave the list of repositories out."""
    names = tuple(repo["full_name"] for repo in payload.get("repositories") or ())
    owner = (payload["installation"]["account"] or {}).get("login", "")
    yield forget.task(origin, Uninstalled(names, "" if names else owner))


@router.on("installation_repositories", "added")
def repositories_added(origin: Origin, payload: Payload) -> Iterator[Task]:
    names = tuple(repo["full_name"] for repo in payload["repositories_added"])
    yield forget_namesake.task(origin, Added(names))


@router.on("installation_repositories", "removed")
def repositories_removed(origin: Origin, payload: Payload) -> Iterator[Task]:
    names = tuple(repo["full_name"] for repo in payload["repositories_removed"])
    yield forget.task(origin, Uninstalled(names))

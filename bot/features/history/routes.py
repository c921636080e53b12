"""The deliveries that add to the history, and those that end it."""

from collections.abc import Iterator, Sequence

from bot.features.history.forgetting import Uninstalled, forget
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
        request = GreenRun(slim(payload["workflow_run"]), payload["repository"]["id"])
        yield record_green.task(origin, request)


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
    """Forget the repositories, or all of the account's if GitHub lists none."""
    owner = (payload["installation"]["account"] or {}).get("login", "")
    listed = payload.get("repositories")
    yield forget.task(origin, _uninstalled(listed) if listed else Uninstalled((), owner))


@router.on("installation_repositories", "removed")
def repositories_removed(origin: Origin, payload: Payload) -> Iterator[Task]:
    yield forget.task(origin, _uninstalled(payload["repositories_removed"]))


def _uninstalled(listed: Sequence[Payload]) -> Uninstalled:
    names = tuple(repo["full_name"] for repo in listed)
    return Uninstalled(names, ids=tuple(repo["id"] for repo in listed))

"""Cancel a run so that the summary can say why, and force one that hangs."""

import logging
from dataclasses import dataclass

from bot.core.base.errors import RefusedError
from bot.core.runs.model import Run
from bot.edges.github.errors import RateLimitedError
from bot.features.control import github, notes
from bot.features.control.may_touch import is_live
from bot.features.control.model import Cancel, Cancels
from bot.work.context import Context, Project, handler
from bot.work.findings.gather.runs import cancel_note, header
from bot.work.task import Priority

FORCE_AFTER = 6 * 60
"""Seconds. GitHub gives a cancelled job five minutes to stop."""

log = logging.getLogger(__name__)


async def live_runs(project: Project, branch: str) -> list[Run]:
    return list(map(header, await github.live_runs(project.repo, branch)))


async def find_run(project: Project, run: int) -> Run | None:
    document = await github.find_run(project.repo, run)
    return header(document) if document else None


async def history(project: Project, run: Run) -> Cancels:
    return await notes.load(project, Cancels, run.id) or Cancels()


async def cancel(
    project: Project, run: Run, reason: str, by: Cancel, *, force: bool = False
) -> bool:
    """Cancel a run and note why. Return False if it was over.

    The reason is stored first, since the run's end may be delivered before GitHub's reply. It stays
    after an outage or a lost reply, when the cancel may have happened.
    """
    store, key = project.edges.store, cancel_note(project.repo.name, run)
    log.info("cancelling", extra={"repo": project.repo.name, "run": run.id, "reason": reason})
    noting = not project.repo.dry_run and await store.get(key) is None
    if noting:
        await store.put(key, reason)
    try:
        accepted = await github.cancel(project.repo, run, force=force)
    except (RefusedError, RateLimitedError):
        if noting:
            await store.delete(key)
        raise
    if accepted:
        await notes.save(project, run.id, Cancels((*(await history(project, run)).made, by)))
    elif noting:
        await store.delete(key)
    return accepted


@dataclass(frozen=True, slots=True)
class CancelledRun:
    run: int
    attempt: int

    @property
    def lane(self) -> str:
        return f"control:run:{self.run}"


@handler("control.force_cancel", CancelledRun, Priority.URGENT)
async def force_cancel(request: CancelledRun, context: Context) -> None:
    """Force a cancel that hangs. A later attempt is somebody's re-run, and is left alone."""
    project = await context.project_or_defaults()
    run = await find_run(project, request.run)
    if run and is_live(run) and run.attempt == request.attempt:
        await github.cancel(project.repo, run, force=True)

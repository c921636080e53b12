"""Ask GitHub for the deliveries that didn't reach us: it never tries again by itself."""

import logging
import time
from dataclasses import dataclass

import msgspec

from bot.core.base.errors import RefusedError
from bot.edges.github.client import GitHub
from bot.edges.github.errors import GitHubError
from bot.features.install import github as app
from bot.features.install.missed import FORMAT, Progress
from bot.features.install.model import DeliveryAttempt
from bot.work.context import Context, handler
from bot.work.task import Outcome

PERIOD = 600

_BATCH, _PAUSE = 100, 60  # GitHub allows 180 writes a minute
_MOST_LISTED = 30_000  # 300 requests, which fit in a task's time and the hour's rate limit

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Sweep:
    @property
    def lane(self) -> str:
        return "redelivery"


@handler("redelivery", Sweep)
async def sweep(request: Sweep, context: Context) -> Outcome:
    """Ask GitHub to redeliver what we missed.

    Asking twice does no harm, as a delivery that we have is known by its id.
    """
    github, store = context.edges.github, context.edges.store
    note = f"redelivery:{github.settings.app_id}"
    before = _decode(await store.get(note))
    progress = before.after(await _news(github, before), time.time())
    due, asked = progress.due(time.time()), []
    try:
        for guid in due[:_BATCH]:
            await _ask(github, guid, progress.missed[guid].attempt)
            if not github.settings.dry_run:
                asked.append(guid)
    finally:
        if (after := progress.requested(asked)) != before:
            await store.put(note, msgspec.to_builtins(after))
    more = asked and len(due) > len(asked)
    return Outcome([sweep.task(context.origin, request, _PAUSE)] if more else [])


def _decode(stored: dict[str, object] | None) -> Progress:
    if stored and stored["format"] != FORMAT:
        raise RefusedError(
            "a newer release keeps the list of failed deliveries. Upgrade firstfail."
        )
    return msgspec.convert(stored or {}, Progress)


async def _news(github: GitHub, progress: Progress) -> list[DeliveryAttempt]:
    found: list[DeliveryAttempt] = []
    try:
        async for attempt in app.attempts(github):
            if progress.has_seen(attempt):
                break
            if len(found) == _MOST_LISTED:
                log.warning("older deliveries not looked at", extra={"looked_at": len(found)})
                break
            found.append(attempt)
    except GitHubError as error:
        if found or not error.absent:  # an App whose webhook is off has no list
            raise
    return found


async def _ask(github: GitHub, guid: str, attempt: int) -> None:
    """Ask for one redelivery. One that GitHub no longer has doesn't hold up the rest."""
    try:
        await app.redeliver(github, attempt)
    except GitHubError as error:
        if error.status in (401, 403):
            raise
        log.warning("not redelivered", extra={"guid": guid, "reason": str(error)})

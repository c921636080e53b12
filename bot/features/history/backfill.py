"""Fill the history from GitHub: the main branch first, and then the rest, each newest first."""

import asyncio
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from bot.core.base.errors import UnavailableError
from bot.core.runs.model import BAD_ENDS
from bot.edges.github import actions
from bot.edges.github.actions import Document
from bot.edges.github.errors import GitHubError
from bot.edges.store.database import Database
from bot.edges.store.history import BATCH
from bot.edges.store.history_reader import HistoryReader
from bot.features.history.recording import slim, store_if_plain, store_run
from bot.work.concurrency import for_each
from bot.work.context import Project

RESERVE = 0.25
"""The share of the rate limit that is left for live work."""
_SEARCH_LIMIT = 1_000
_AT_ONCE = 4


class Backfill:
    """What is stored is never fetched again, which is all that resuming takes."""

    def __init__(self, project: Project, database: Database, *, may_wait: bool) -> None:
        self._project, self._database, self._may_wait = project, database, may_wait

    async def missing_runs(self, days: int) -> list[Document]:
        now = datetime.now(UTC).replace(microsecond=0)
        listed = await self._listed(now - timedelta(days=days), now + timedelta(days=1))
        runs = list({run["id"]: run for run in listed}.values())
        ids, stored = [run["id"] for run in runs], dict[int | None, int]()
        for start in range(0, len(ids), BATCH):
            stored |= await self._database.run(self._stored, ids[start : start + BATCH])
        runs = [run for run in runs if stored.get(run["id"], 0) < (run["run_attempt"] or 1)]
        main = self._project.main
        return sorted(runs, key=lambda run: (run["head_branch"] != main, -run["id"]))

    async def store(self, runs: Sequence[Document], done: Callable[[], None]) -> None:
        """Record the runs in the history.

        When the rate limit runs low, those under way are finished, as their requests are spent.
        """
        project, stops = self._project, list[UnavailableError]()

        async def store_one(run: Document) -> None:
            try:
                await self._leave_room()
            except UnavailableError as stop:
                stops.append(stop)
                return
            try:
                if not await store_if_plain(project.repo, project.key, self._database, run):
                    await store_run(project, self._database, run)
            except GitHubError as error:
                if not error.absent:  # a run can be deleted meanwhile
                    raise
            done()

        await for_each(runs, store_one, _AT_ONCE)
        if stops:
            raise stops[-1]

    def _stored(self, connection: sa.Connection, ids: Sequence[int]) -> dict[int | None, int]:
        return HistoryReader(connection, self._project.key).newest_attempts(ids)

    async def _listed(self, start: datetime, end: datetime) -> list[Document]:
        """List the runs of a span of time.

        A filtered listing stops at 1,000 runs, so a span with more is halved.
        """
        found: list[Document] = []
        for page in range(1, _SEARCH_LIMIT // 100 + 1):
            await self._leave_room()
            total, runs = await actions.runs_created(self._project.repo, start, end, page)
            if total > _SEARCH_LIMIT and end - start > timedelta(seconds=1):
                middle = (start + (end - start) / 2).replace(microsecond=0)
                return [*await self._listed(middle, end), *await self._listed(start, middle)]
            found += [slim(run) for run in runs if run["conclusion"] in ("success", *BAD_ENDS)]
            if page * 100 >= total:
                break
        return found

    async def _leave_room(self) -> None:
        client = self._project.repo.client
        budget = client.github.budgets.get((client.installation, "core"))
        if budget and budget.left < RESERVE * budget.limit and budget.resets_at > time.time():
            if not self._may_wait:
                raise UnavailableError(
                    f"it stopped to leave {budget.left:,} of GitHub's requests for live work. Run "
                    f"it again after {datetime.fromtimestamp(budget.resets_at, UTC):%H:%M} UTC to "
                    "go on, or add --wait"
                )
            await asyncio.sleep(budget.resets_at - time.time() + 1)

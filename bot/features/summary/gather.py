"""Read what a summary needs, side by side, and summarise what is known at any moment."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.pulls import Pull
from bot.core.ledger.model import Tracking
from bot.edges.github import views
from bot.edges.github.actions import Document
from bot.edges.github.errors import RateLimitedError
from bot.edges.processes import TooCostlyError, run_limited
from bot.features.summary.model import Summary
from bot.features.summary.summarize import Subject, summarize
from bot.work.concurrency import for_each, started
from bot.work.context import Project
from bot.work.findings.gather.investigate import Investigation, verdicts_of
from bot.work.findings.model import Findings

FIRST_LOGS_SECONDS = 20
"""How long a summary waits for a slow log before it names the job without one."""

_RUNS_AT_ONCE = 4


async def verdicts_of_runs(
    project: Project, subject: Subject, runs: Sequence[Document], pull: Pull | None, every_job: bool
) -> list[Findings]:
    """Give the runs' jobs their causes.

    A green run's jobs are listed only with `every_job`, or if one of them had failed before.
    """
    watched = {path for path, _ in subject.memory.unresolved}

    async def read(run: Document) -> Findings:
        return await verdicts_of(
            project, run, pull, list_passed=every_job or run["path"] in watched
        )

    return await for_each(runs, read, _RUNS_AT_ONCE)


class Gathering:
    """The logs, reports, base branch and tickets of a commit's runs, while they are being read."""

    def __init__(
        self, project: Project, subject: Subject, verdicts: Sequence[Findings], pull: Pull | None
    ) -> None:
        self._project, self._subject = project, subject
        self._runs = [Investigation(project, found, pull) for found in verdicts]
        self._tracking: Tracking | None = None
        self._tickets_pending = False
        ignored = f"The config was ignored, and the defaults used: {project.config_error}"
        self._gaps = [ignored] if project.config_error else []

    @property
    def findings(self) -> list[Findings]:
        return [run.found for run in self._runs]

    @property
    def is_incomplete(self) -> bool:
        """Whether something that GitHub didn't give us may be there later."""
        return self._tickets_pending or any(f.log_pending or f.more_pending for f in self.findings)

    async def summary(self) -> Summary:
        subject = replace(self._subject, gaps=(*self._gaps, *self._subject.gaps))
        try:
            return await run_limited(summarize, subject, self.findings, self._tracking)
        except TooCostlyError as error:
            gaps = (*subject.gaps, f"What the logs and reports say was left out: {error}.")
            verdicts = [Findings(found.explanation) for found in self.findings]
            return await run_limited(summarize, replace(subject, gaps=gaps), verdicts)

    async def finish(self) -> None:
        async with started(self._read_tickets()) as tickets:
            await for_each(self._runs, Investigation.finish, _RUNS_AT_ONCE)
            await tickets

    @asynccontextmanager
    async def after_first_logs(self, patience: float) -> AsyncIterator[asyncio.Task[None]]:
        """Yield the task that reads, once it is done or `patience` seconds past the first logs."""

        async def wait() -> None:
            red = [run for run in self._runs if run.found.explanation.roots][:1]
            for run in red:
                async with started(run.has_first_logs.wait()) as logs:
                    await asyncio.wait([logs], timeout=FIRST_LOGS_SECONDS)
            await asyncio.sleep(patience)

        async with started(self.finish()) as reading, started(wait()) as waiting:
            await asyncio.wait([reading, waiting], return_when=asyncio.FIRST_COMPLETED)
            yield reading

    async def _read_tickets(self) -> None:
        project = self._project
        if project.edges.github.anonymous or not any(f.explanation.roots for f in self.findings):
            return
        try:
            label = project.config.tickets.label
            self._tracking = await views.tracking(project.repo, project.main, label)
        except RateLimitedError:
            raise
        except UnavailableError:
            self._gaps.append("The tickets weren't available from GitHub.")
            self._tickets_pending = True
        except RefusedError as error:
            self._gaps.append(f"The tickets couldn't be read: {error}")

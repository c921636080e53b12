"""Read all that explains a run: its verdicts, logs, test reports and base branch."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from bot.core.base.errors import UnavailableError
from bot.core.base.pulls import Pull
from bot.core.runs.choosing import is_green
from bot.core.runs.verdicts import Cause, Explanation
from bot.edges.github.actions import Document
from bot.edges.github.errors import GitHubError, RateLimitedError
from bot.edges.processes import TooCostlyError
from bot.work.concurrency import started
from bot.work.context import Project
from bot.work.findings.gather.base import base_runs
from bot.work.findings.gather.downloads import AT_ONCE
from bot.work.findings.gather.logs import MAX_LOGS, with_logs
from bot.work.findings.gather.results import with_results
from bot.work.findings.gather.runs import explain_run, header
from bot.work.findings.model import BaseRun, Findings
from bot.work.history.judging import with_history

PART_SECONDS = 120
"""How long the reports, or the base branch, may take. What was read by then stays cached."""


async def investigate(
    project: Project,
    document: Document,
    pull: Pull | None = None,
    *,
    max_logs: int = MAX_LOGS,
    list_passed: bool = False,
) -> Findings:
    """Explain a run, and read its roots' logs and reports. A pull request's is also compared."""
    found = await verdicts_of(project, document, pull, list_passed=list_passed)
    investigation = Investigation(project, found, pull, max_logs)
    return await (investigation.finish() if pull else investigation.evidence())


async def verdicts_of(
    project: Project, document: Document, pull: Pull | None, *, list_passed: bool
) -> Findings:
    """Give a run's jobs their causes.

    A run that passed at once has nothing to explain, and its jobs are listed only on request.
    """
    run = header(document)
    if is_green(run) and run.attempt == 1 and not list_passed:
        return Findings(Explanation(run, ()))
    return await explain_run(project, document, pull)


class Investigation:
    """Adds the evidence to a run's verdicts, part by part. One part's outage holds up no other."""

    def __init__(
        self, project: Project, verdicts: Findings, pull: Pull | None, max_logs: int = MAX_LOGS
    ) -> None:
        self.has_first_logs = asyncio.Event()
        self._project, self._pull, self._max_logs = project, pull, max_logs
        self._own = verdicts
        self._base_runs: tuple[BaseRun, ...] = ()
        self._gaps: list[str] = []
        self._pending = False

    @property
    def found(self) -> Findings:
        """What is known so far."""
        bases = (base.found for base in self._base_runs)
        base_pending = any(base.log_pending or base.more_pending for base in bases)
        return replace(
            self._own,
            base_runs=self._base_runs,
            gaps=(*self._own.gaps, *sorted(self._gaps)),
            more_pending=self._own.more_pending or self._pending or base_pending,
        )

    async def finish(self) -> Findings:
        if self._project.edges.store.database:  # so an early text says "unknown", as the last may
            self._own = replace(self._own, judgements={})
        async with started(self._read_base()) as reading_base:
            await self.evidence()
            async with self._part("Earlier results", " from the database"):
                self._own = await with_history(self._project, self._own, self._pull)
            await reading_base
        return self.found

    async def evidence(self) -> Findings:
        """Read only the run's own logs and reports."""
        await self._read_logs()
        async with self._part("The test reports"):
            self._own = await with_results(self._project, self._own)
        return self.found

    async def _read_logs(self) -> None:
        verdicts = self._own
        if len(verdicts.explanation.roots) > AT_ONCE:
            self._own = await with_logs(self._project, verdicts, self._max_logs, AT_ONCE)
            self.has_first_logs.set()
        self._own = await with_logs(self._project, verdicts, self._max_logs)
        self.has_first_logs.set()

    async def _read_base(self) -> None:
        explanation = self._own.explanation
        causes = {root.cause for root in explanation.blocking_roots}
        comparable = causes & {Cause.FAILED, Cause.TIMEOUT}
        if self._pull and comparable and not self._project.edges.github.anonymous:
            async with self._part("The base branch's results"):
                self._base_runs = await base_runs(self._project, explanation.run, self._pull.base)

    @asynccontextmanager
    async def _part(self, name: str, source: str = " from GitHub") -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(PART_SECONDS):
                yield
        except RateLimitedError:
            raise
        except (UnavailableError, TimeoutError):
            self._gaps.append(f"{name} weren't available{source}.")
            self._pending = True
        except (GitHubError, TooCostlyError) as error:
            self._gaps.append(f"{name} couldn't be read: {error}")

"""File one ticket for each failure that lasts on the main branch, and keep it up to date.

The ticket has no label, so it starts no skip. It is never closed here: a job also turns green when
its test is skipped.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from bot.core.base.pulls import Issue
from bot.core.history.breakages import Breakage, breakages_in
from bot.core.history.sightings import Past
from bot.core.logs.model import FailingTest
from bot.edges.github import issues, views
from bot.edges.processes import run_limited
from bot.edges.store.history_reader import HistoryReader
from bot.features.history import ticket_words as words
from bot.work.context import Context, Project, handler
from bot.work.findings.tracking import TicketIndex
from bot.work.history.breakages import recent_troubles, red_jobs, tip_results
from bot.work.history.judging import status_page
from bot.work.task import Priority, Task


@dataclass(frozen=True, slots=True)
class MainBranch:
    @property
    def lane(self) -> str:
        return "history:tickets"


def review_task(context: Context) -> Task:
    return review.task(context.origin, MainBranch())


async def has_tickets(context: Context) -> bool:
    """Tell, with no request, whether a green run could be news for a ticket."""
    return bool(await context.edges.store.get(_note(context.origin.repo)))


@handler("history.tickets", MainBranch, Priority.BACKGROUND)
async def review(_: MainBranch, context: Context) -> None:
    project, database = await context.project_or_defaults(), context.edges.store.database
    config = project.config.history
    if not (database and config.tickets):
        return
    pasts, red = await database.run(_red_jobs, project)
    broken = await run_limited(breakages_in, pasts)
    lasting = [each for each in broken if each.streak.length >= config.failures_in_a_row]
    if not (lasting or await has_tickets(context)):
        return
    own = {
        i: is_open for i, is_open in (await issues.own(project.repo)).items() if words.is_ours(i)
    }
    is_whole = red == len(pasts)
    for issue in (issue for issue, is_open in own.items() if is_open):
        now = next((each for each in broken if words.is_about(issue, each)), None)
        if now or is_whole:
            status = words.status(now, project.main, status_page(project))
            await issues.set_body(project.repo, issue, words.with_status(issue.body, status))
    untold = [b for b in lasting if not any(_covers(i, is_open, b) for i, is_open in own.items())]
    room = max(0, config.max_open_tickets - sum(own.values()))
    new = (await _untracked(project, untold))[:room] if untold and room else []
    await context.edges.store.put(_note(project.repo.name), bool(new) or any(own.values()))
    for each in new:
        status = words.status(each, project.main, status_page(project))
        body = words.with_status(words.body(each, project), status)
        await issues.create(project.repo, title=words.title(each, project.main), body=body)


def _red_jobs(connection: sa.Connection, project: Project) -> tuple[list[Past], int]:
    reader = HistoryReader(connection, project.key)
    troubles = recent_troubles(reader, reader.newest_time() or 0)
    return red_jobs(reader, project.main, tip_results(reader, project.main), troubles)


def _covers(issue: Issue, is_open: bool, breakage: Breakage) -> bool:
    """Whether the issue is about this breakage. A closed one isn't about a later streak."""
    began = breakage.streak.first
    is_later = breakage.streak.before is not None and began.started > words.began_at(issue)
    return words.is_about(issue, breakage) and (is_open or not is_later)


async def _untracked(project: Project, found: Sequence[Breakage]) -> list[Breakage]:
    """Keep one breakage for each subject, and none whose tests all have a ticket already."""
    tracking = await views.tracking(project.repo, project.main, project.config.tickets.label)
    index, kept = TicketIndex(tracking), dict[str, Breakage]()
    for each in found:
        if not (each.tests and all(index.tickets_of(FailingTest(test)) for test in each.tests)):
            kept.setdefault(words.subjects(each)[0], each)
    return list(kept.values())


def _note(repo: str) -> str:
    return f"history-tickets:{repo}"

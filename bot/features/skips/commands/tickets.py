"""The tickets that a person names, and the one that `--ticket new` files."""

import re
from collections.abc import Sequence

from bot.core.base.errors import RefusedError
from bot.core.base.tickets import Ticket, TicketState
from bot.core.ledger.model import Skip
from bot.core.logs.model import FailingTest
from bot.edges import tickets
from bot.edges.github import issues
from bot.features.skips.commands import words
from bot.features.skips.commands.request import SkipRequest
from bot.work.context import Project
from bot.work.proposals.model import SeenFailure
from bot.work.proposals.workspace import home_of

NEW = Ticket(key="NEW-0")
"""Stands for `new` until the issue is filed, which in a dry run is never."""


def ticket_named(typed: str, project: Project) -> Ticket:
    """Parse a typed ticket.

    GitHub's editor turns `#12` into a URL and back, so both are the same ticket.
    """
    if typed.lower() == "new":
        return NEW
    if re.fullmatch(r"\d+", typed):
        typed = f"#{typed}"
    ticket = Ticket.parse(typed.upper() if re.fullmatch(r"\w+-\d+", typed) else typed)
    return home_of(project).short(ticket)


async def title_of_unfixed(ticket: Ticket, project: Project) -> str | None:
    """Refuse a ticket that can't hold a skip. Only this repository's issues give a title."""
    repo = project.repo
    if ticket == NEW:
        return None
    if (await tickets.states(repo, [ticket]))[ticket] is TicketState.FIXED:
        raise RefusedError(
            f"{ticket} is closed as done, so the skip's removal would be opened at once. "
            "Reopen it, or use --ticket new."
        )
    if ticket.repo or not ticket.number:
        return None
    if (issue := await issues.find(repo, ticket.number)) is None:
        raise RefusedError(f"this repository has no issue {ticket}. --ticket new files one.")
    return issue.title


async def file_ticket(
    call: SkipRequest, skips: Sequence[Skip], failures: Sequence[tuple[SeenFailure, FailingTest]]
) -> Ticket:
    """Return the issue that this comment filed before, or an open one for the same tests."""
    project, tests = call.project, [skip.test for skip in skips]
    marker = words.ticket_marker(tests, call.comment)
    for issue, is_open in (await issues.own(project.repo)).items():
        if issue.body.startswith(words.ticket_marker(tests) if is_open else marker):
            return Ticket(number=issue.number)
    filed = await issues.create(
        project.repo,
        title=words.ticket_title(tests),
        body=f"{marker}\n{words.ticket_body(skips, failures, call.thread, call.login)}",
        label=project.config.tickets.label,
    )
    return Ticket(number=filed.number) if filed else NEW

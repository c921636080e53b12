"""The skips of the main and release branches, each once, with its age and its branches."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date

from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.tickets import Ticket
from bot.core.ledger.model import Skip
from bot.edges.github import commits, views
from bot.features.dashboard.overview import ListedSkip, Skips
from bot.work.concurrency import for_each
from bot.work.context import Project

_MAX_BRANCHES = 12


async def read_skips(project: Project) -> Skips:
    repo = project.repo
    try:
        names: set[str] = set()
        for prefix in {re.split(r"[*?\[]", glob)[0] for glob in project.config.release_branches}:
            names.update(await commits.branches_starting(repo, prefix))
        releases = sorted(filter(project.config.is_release, names - {project.main}), key=_version)
        branches = [project.main, *releases[::-1][:_MAX_BRANCHES]]
        ledgers = await for_each(branches, lambda name: views.ledger(repo, name), _MAX_BRANCHES)
    except (RefusedError, UnavailableError) as error:
        return Skips(note=f"The skips couldn't be read: {error}")
    cut = f"Only the {_MAX_BRANCHES} newest release branches were read."
    listed = _listed(dict(zip(branches, ledgers, strict=True)), project)
    return Skips(listed, cut if releases[_MAX_BRANCHES:] else None)


def _listed(ledgers: Mapping[str, Sequence[Skip]], project: Project) -> list[ListedSkip]:
    same: dict[tuple[str, Ticket, tuple[str, ...]], dict[str, Skip]] = defaultdict(dict)
    for branch, ledger in ledgers.items():
        for skip in ledger:
            same[skip.test, skip.ticket, skip.platforms][branch] = skip
    listed = [
        ListedSkip(
            test,
            str(ticket),
            _url(ticket, project),
            next(iter(own.values())).reason,
            platforms,
            min((skip.added for skip in own.values() if skip.added), default=None),
            tuple(own),
        )
        for (test, ticket, platforms), own in same.items()
    ]
    return sorted(listed, key=lambda each: (each.added or date.max, each.test))


def _url(ticket: Ticket, project: Project) -> str | None:
    if ticket.key:
        return project.config.tickets.url_of(ticket.key)
    repo = ticket.repo or project.repo.name
    return ticket.url or f"{project.edges.settings.web_url}/{repo}/issues/{ticket.number}"


def _version(branch: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", branch)]

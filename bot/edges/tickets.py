"""The states of tickets, from GitHub and from the operator's Jira."""

import logging
import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace

import aiohttp

from bot.core.base.settings import Jira, Settings
from bot.core.base.tickets import Ticket, TicketState
from bot.edges.github.client import GitHub
from bot.edges.github.errors import GitHubError
from bot.edges.github.repo import Repo
from bot.edges.proxies import proxy_for

log = logging.getLogger(__name__)


async def ticket_states(
    settings: Settings, repo: str, tickets: Iterable[Ticket]
) -> dict[Ticket, TicketState]:
    """Read the tickets' states for the command line, which has a person's token or none."""
    async with aiohttp.ClientSession() as session:
        github = GitHub(session, replace(settings, app_id=None, private_key=None))
        return await states(Repo(github.client(), repo), tickets, private_too=True)


async def states(
    home: Repo, tickets: Iterable[Ticket], *, private_too: bool = False
) -> dict[Ticket, TicketState]:
    """Return each ticket's state, which is unknown for one that we may not read.

    What the App learns shows in its replies and pull requests, so outside `home` it reads only
    public repositories.
    """
    github, found = home.client.github, {}
    readable = {home.name.lower(): True}
    for written in dict.fromkeys(tickets):
        ticket, found[written] = resolved(written, github.settings), TicketState.UNKNOWN
        if ticket.number:
            there = Repo(home.client, ticket.repo or home.name)
            if there.name.lower() not in readable:
                readable[there.name.lower()] = private_too or await _is_public(there)
            if readable[there.name.lower()]:
                found[written] = await _issue(there, ticket.number)
        elif ticket.key and github.settings.jira:
            found[written] = await _jira(github.session, github.settings.jira, ticket.key)
    return found


def resolved(ticket: Ticket, settings: Settings) -> Ticket:
    """Recognise the URL of an issue on this GitHub, or in the operator's Jira."""
    url = re.split("[?#]", ticket.url or "")[0]  # a shared link, or one to a comment
    issue = rf"{re.escape(settings.web_url)}/([\w-]+/[\w.-]+)/issues/(\d+)/?"
    if found := re.fullmatch(issue, url):
        return Ticket(repo=found[1], number=int(found[2]))
    if settings.jira and (
        found := re.fullmatch(rf"{re.escape(settings.jira.url)}/browse/([A-Z]\w+-\d+)/?", url)
    ):
        return Ticket(key=found[1])
    return ticket


async def _is_public(repo: Repo) -> bool:
    try:
        return not (await repo.get(""))["private"]
    except GitHubError:
        return False


async def _issue(repo: Repo, number: int) -> TicketState:
    try:
        issue = await repo.get("/issues/{number}", number=number)
    except GitHubError:
        return TicketState.UNKNOWN
    if issue["state"] == "open":
        return TicketState.OPEN
    if "pull_request" in issue:
        return TicketState.FIXED if issue["pull_request"].get("merged_at") else TicketState.DROPPED
    reasons = {"completed": TicketState.FIXED, None: TicketState.UNKNOWN}
    return reasons.get(issue.get("state_reason"), TicketState.DROPPED)


async def _jira(session: aiohttp.ClientSession, jira: Jira, key: str) -> TicketState:
    url = f"{jira.url}/rest/api/2/issue/{key}?fields=status,resolution"
    # Jira Cloud would translate a resolution's name into the account's language.
    headers = {"accept-language": "en", "x-force-accept-language": "true"}
    if jira.token:
        basic = b64encode(f"{jira.email}:{jira.token}".encode()).decode()
        headers["authorization"] = f"Basic {basic}" if jira.email else f"Bearer {jira.token}"
    try:
        async with session.get(
            url,
            headers=headers,
            proxy=proxy_for(url),
            raise_for_status=True,
            timeout=aiohttp.ClientTimeout(total=30),
        ) as response:
            fields = (await response.json())["fields"]
        if fields["status"]["statusCategory"]["key"] != "done":
            return TicketState.OPEN
        resolution = (fields.get("resolution") or {}).get("name")
    except (aiohttp.ClientError, TimeoutError, ValueError, KeyError, TypeError) as error:
        cause = getattr(error, "status", type(error).__name__)
        log.warning("Jira gave no state", extra={"ticket": key, "cause": cause})
        return TicketState.UNKNOWN
    if not resolution:
        return TicketState.UNKNOWN
    return TicketState.FIXED if resolution.lower() in jira.fixed else TicketState.DROPPED

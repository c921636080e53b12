"""Who may do what."""

import json
from typing import NamedTuple
from urllib.parse import urlencode

from bot.core.base.errors import RefusedError
from bot.edges.github.client import API_VERSION, GitHub
from bot.edges.github.errors import check
from bot.edges.github.repo import Repo


class Account(NamedTuple):
    login: str
    id: int


async def can_write(repo: Repo, login: str | None) -> bool:
    """Ask GitHub: neither `author_association` nor a label proves it."""
    if login is None:
        return False
    reply = await repo.find("/collaborators/{login}/permission", login=login)
    return reply is not None and reply["permission"] in ("admin", "write")


async def can_read(repo: Repo, person: Account) -> bool:
    """Whether the person may read the repository.

    A login can pass to somebody else, so the account's id must match too.
    """
    reply = await repo.find("/collaborators/{login}/permission", login=person.login)
    if reply is None or (reply["user"] or {}).get("id") != person.id:
        return False
    return reply["permission"] in ("admin", "write", "read")


async def signed_in(github: GitHub, code: str) -> Account:
    """Exchange the code with which GitHub sent a visitor back for who they are."""
    settings, headers = github.settings, {"accept": "application/json", "user-agent": "firstfail"}
    form = {"client_id": settings.client_id, "client_secret": settings.client_secret, "code": code}
    granted = await github.transport.send(
        "POST",
        f"{settings.web_url}/login/oauth/access_token",
        headers | {"content-type": "application/x-www-form-urlencoded"},
        urlencode(form).encode(),
        follow=False,
    )
    check("the sign-in", *granted)
    if not (token := json.loads(granted.body).get("access_token")):
        raise RefusedError(f"GitHub refused the sign-in: {json.loads(granted.body).get('error')}")
    headers |= {"authorization": f"Bearer {token}", "x-github-api-version": API_VERSION}
    reply = await github.transport.send(
        "GET", f"{settings.api_url}/user", headers, b"", follow=False
    )
    check("GET /user", *reply)
    user = json.loads(reply.body)
    return Account(user["login"], user["id"])

"""Who may see a repository's page: anyone if it is public, and otherwise only its readers.

A visitor signs in with GitHub. We keep their login in a signed cookie, and not their token, and
ask GitHub on each visit whether they may still read the repository.
"""

import hmac
import re
import secrets
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import jwt
from aiohttp import web

from bot.core.base.errors import RefusedError
from bot.core.base.settings import Settings
from bot.edges.github import people
from bot.edges.github.client import GitHub
from bot.edges.github.people import Account
from bot.work.context import Project

_SESSION, _STATE = "firstfail_session", "firstfail_state"
_SESSION_SECONDS, _STATE_SECONDS = 8 * 3600, 600


def can_sign_in(settings: Settings) -> bool:
    return bool(settings.client_id and settings.client_secret)


async def may_see(request: web.Request, project: Project) -> bool:
    if project.is_public:
        return True
    claims = _claims(request, _SESSION, project.edges.settings)
    return bool(claims) and await people.can_read(
        project.repo, Account(claims["login"], claims["id"])
    )


def start_sign_in(request: web.Request, settings: Settings) -> web.Response:
    """Send the visitor to GitHub to sign in.

    GitHub comes back to the App's callback URL, from where the visitor returns to this page.
    """
    state = secrets.token_urlsafe(24)
    query = urlencode({"client_id": settings.client_id, "state": state})
    response = _redirect(f"{settings.web_url}/login/oauth/authorize?{query}")
    page = request.rel_url.without_query_params("sign-in").raw_path_qs.removeprefix("/status/")
    _set(response, _STATE, {"state": state, "page": page}, _STATE_SECONDS, settings)
    return response


async def finish_sign_in(request: web.Request, github: GitHub) -> web.Response:
    settings, given = github.settings, request.query.get("state", "")
    claims = _claims(request, _STATE, settings)
    if not (
        claims and hmac.compare_digest(claims["state"].encode(), given.encode(errors="replace"))
    ):
        raise RefusedError("This sign-in wasn't started in this browser, or took too long.")
    if not re.fullmatch(r"[\w-]{1,200}", code := request.query.get("code", "")):
        raise RefusedError("GitHub didn't sign you in.")
    person = await people.signed_in(github, code)
    response = _redirect(f"./{claims['page']}")
    _set(response, _SESSION, person._asdict(), _SESSION_SECONDS, settings)
    response.del_cookie(_STATE)
    return response


def _redirect(url: str) -> web.Response:
    return web.Response(status=303, headers={"Location": url, "Cache-Control": "no-store"})


def _set(
    response: web.Response, name: str, claims: Mapping[str, Any], seconds: int, settings: Settings
) -> None:
    value = jwt.encode({**claims, "aud": name, "exp": time.time() + seconds}, _key(settings))
    is_plain = (settings.public_url or "").startswith("http://")
    response.set_cookie(
        name, value, max_age=seconds, httponly=True, samesite="Lax", secure=not is_plain
    )


def _claims(request: web.Request, name: str, settings: Settings) -> dict[str, Any]:
    if not (can_sign_in(settings) and (cookie := request.cookies.get(name))):
        return {}
    try:
        return jwt.decode(cookie, _key(settings), ["HS256"], audience=name)
    except (jwt.PyJWTError, UnicodeError):
        return {}


def _key(settings: Settings) -> bytes:
    """Derive the cookies' key from the client secret.

    Replicas share it without storing it, and a new client secret signs everyone out.
    """
    return hmac.digest((settings.client_secret or "").encode(), b"firstfail cookies", "sha256")

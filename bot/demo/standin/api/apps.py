"""The App's own endpoints: installations, tokens, webhook deliveries and the manifest's code."""

from datetime import UTC, datetime

from bot.demo.standin.api.rest import Call, Routes, by_id, found
from bot.demo.standin.auth import LEVELS, Caller
from bot.demo.standin.errors import ApiError
from bot.demo.standin.shapes import accounts
from bot.demo.standin.site import BaseRepo, Installation
from bot.demo.standin.state import Json
from bot.demo.standin.traffic import Delivery

routes = Routes("")


@routes("GET /app", "jwt")
def get_app(call: Call) -> Json:
    github = call.github
    return accounts.app(github, github.app) | {"installations_count": len(github.installations)}


@routes("GET /user", "token")
def get_user(call: Call) -> Json:
    if call.caller.app or not call.caller.login:
        raise ApiError(403, "Resource not accessible by integration")
    counts = dict.fromkeys(("public_repos", "public_gists", "followers", "following"), 0)
    unset = dict.fromkeys(("name", "company", "blog", "location", "email", "hireable", "bio"))
    dates = dict.fromkeys(("created_at", "updated_at"), "2020-01-01T00:00:00Z")
    return accounts.user(call.github, call.caller.login) | counts | unset | dates


@routes("GET /app/installations", "jwt")
def list_installations(call: Call) -> list[Json]:
    return [accounts.installation(call.github, it) for it in call.page(call.github.installations)]


@routes("GET /app/installations/{id}", "jwt")
def get_installation(call: Call) -> Json:
    return accounts.installation(call.github, by_id(call, call.github.installations))


@routes("GET /repos/{owner}/{repo}/installation", "jwt")
def get_repo_installation(call: Call) -> Json:
    repo = call.github.repos.get(f"{call['owner']}/{call['repo']}".lower())
    holders = (each for each in call.github.installations if repo in each.repos)
    return accounts.installation(call.github, found(next(holders, None)))


def _narrowed_repos(call: Call, installation: Installation) -> list[BaseRepo]:
    known: dict[str | int, BaseRepo] = {
        key: repo for repo in installation.repos for key in (repo.name.lower(), repo.id)
    }
    asked = [
        *map(str.lower, call.json.get("repositories", [])),
        *call.json.get("repository_ids", []),
    ]
    if not known.keys() >= set(asked):
        raise ApiError(
            422,
            "There is at least one repository that does not exist or is not accessible to the "
            "parent installation.",
        )
    return [known[key] for key in asked]


@routes("POST /app/installations/{id}/access_tokens", "jwt", 201)
def create_token(call: Call) -> Json:
    github = call.github
    installation = by_id(call, github.installations)
    granted = installation.permissions
    permissions = {"metadata": "read", **(call.json.get("permissions") or granted)}
    if any(LEVELS.get(level, 9) > LEVELS[granted.get(name)] for name, level in permissions.items()):
        raise ApiError(422, "The permissions requested are not granted to this installation.")
    chosen = _narrowed_repos(call, installation)
    holder = Caller(
        github.app.login, github.app, installation, chosen or installation.repos, permissions
    )
    holder.lag = github.token_lag
    return {
        "token": github.issue_token(holder),
        "expires_at": accounts.stamp(datetime.fromtimestamp(holder.expires_at, UTC)),
        "permissions": permissions,
        "repository_selection": "selected",
        **({"repositories": [accounts.repository(repo) for repo in chosen]} if chosen else {}),
    }


@routes("GET /installation/repositories", "token")
def list_repositories(call: Call) -> Json:
    if call.caller.repos is None:
        raise ApiError(403, "You must authenticate with an installation access token")
    return call.counted("repositories", call.caller.repos, accounts.repository)


def _delivery(it: Delivery) -> Json:
    trouble = f"Invalid HTTP Response: {it.status}" if it.status else "failed to connect to host"
    return {
        "id": it.id,
        "guid": it.guid,
        "delivered_at": accounts.stamp(it.delivered_at),
        "redelivery": it.redelivery,
        "duration": round(it.seconds, 2),
        "status": "OK" if 200 <= it.status < 300 else trouble,
        "status_code": it.status,
        "event": it.event,
        "action": it.payload.get("action"),
        "installation_id": it.payload.get("installation", {}).get("id"),
        "repository_id": it.payload.get("repository", {}).get("id"),
    }


@routes("GET /app/hook/deliveries", "jwt")
def list_deliveries(call: Call) -> list[Json]:
    """Newest first. The cursor counts from the oldest, so new deliveries don't shift it."""
    deliveries = call.github.deliveries
    cursor = call.query.get("cursor", f"v1_{len(deliveries)}").removeprefix("v1_")
    if not cursor.isdecimal():
        raise ApiError(400, "Invalid cursor")
    start = max(int(cursor) - call.page_size, 0)
    if start:
        call.link(next={"cursor": f"v1_{start}"})
    return [_delivery(each) for each in reversed(deliveries[start : int(cursor)])]


@routes("POST /app/hook/deliveries/{id}/attempts", "jwt", 202)
def redeliver(call: Call) -> Json:
    call.github.redeliver(by_id(call, call.github.deliveries))
    return {}


@routes("GET /app/hook/config", "jwt")
def get_hook(call: Call) -> Json:
    url = call.github.hook_url or call.github.webhook_url or ""
    secret = {"secret": "********"} if call.github.app.secret else {}
    return {"url": url, "content_type": "json", "insecure_ssl": "0", **secret}


@routes("PATCH /app/hook/config", "jwt")
def update_hook(call: Call) -> object:
    call.github.hook_url = call.json.get("url", call.github.hook_url)
    call.github.app.secret = call.json.get("secret", call.github.app.secret)
    return get_hook(call)


@routes("POST /app-manifests/{code}/conversions", "anyone", 201)
def convert_manifest(call: Call) -> Json:
    found(call.github.manifests.pop(call["code"], None))
    app = call.github.app
    secrets = {
        "pem": app.pem,
        "webhook_secret": app.secret or None,
        "client_secret": app.client_secret,
    }
    return accounts.app(call.github, app) | secrets

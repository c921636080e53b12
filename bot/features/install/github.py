"""The App's own endpoints: its creation, registration, webhook and deliveries."""

from collections.abc import AsyncIterator, Mapping
from datetime import datetime
from typing import Any

from bot.edges.github.client import GitHub
from bot.edges.github.errors import GitHubError
from bot.edges.github.repo import Repo
from bot.features.install.model import DeliveryAttempt, Hook, Installation, NewApp, Registration


async def convert_manifest(github: GitHub, code: str) -> NewApp:
    reply = await github.client().post(
        "/app-manifests/{code}/conversions", {"code": code}, data=b""
    )
    secrets = (reply[key] for key in ("pem", "webhook_secret", "client_id", "client_secret"))
    return NewApp(str(reply["id"]), reply["html_url"], *secrets)


async def registration(github: GitHub) -> Registration:
    app = await github.client().getitem("/app")
    owner = app["owner"] or {}
    if "login" in owner:
        scope = f"/organizations/{owner['login']}" if owner["type"] == "Organization" else ""
    else:
        scope = f"/enterprises/{owner['slug']}" if owner else ""
    page = f"{github.settings.web_url}{scope}/settings/apps/{app['slug']}"
    return Registration(app["slug"], app["html_url"], page, app["permissions"], (*app["events"],))


async def installations(github: GitHub) -> list[Installation]:
    listed = github.client().getiter("/app/installations?per_page=100")
    return [_installation(item) async for item in listed]


async def installation_on(github: GitHub, repo: str) -> int:
    found = await Repo(github.client(), repo).find("/installation")
    if found is None:
        raise GitHubError(f"the App isn't installed on {repo}", 404)
    return int(found["id"])


async def hook(github: GitHub) -> Hook | None:
    """Fetch the App's webhook settings, or return None if it is switched off."""
    try:
        config = await github.client().getitem("/app/hook/config")
    except GitHubError as error:
        if error.absent:
            return None
        raise
    verifies = str(config.get("insecure_ssl", 0)) == "0"
    return Hook(config["url"], bool(config.get("secret")), verifies) if config.get("url") else None


async def set_secret(github: GitHub, secret: str) -> None:
    await github.client().patch("/app/hook/config", data={"secret": secret})


async def attempts(github: GitHub) -> AsyncIterator[DeliveryAttempt]:
    """Yield the delivery attempts, newest first. A page is fetched only when it is reached."""
    async for item in github.client().getiter("/app/hook/deliveries?per_page=100"):
        yield DeliveryAttempt(
            id=item["id"],
            guid=item["guid"],
            at=datetime.fromisoformat(item["delivered_at"]).timestamp(),
            event=item["event"],
            action=item["action"],
            status=item["status_code"],
            outcome=item["status"],
        )


async def redeliver(github: GitHub, attempt: int) -> None:
    client, path = github.client(), f"/app/hook/deliveries/{attempt}/attempts"
    if Repo(client, "", github.settings.dry_run).may_write(f"POST {client.base_url}{path}"):
        await client.post(path, data=b"")


def _installation(item: Mapping[str, Any]) -> Installation:
    account = item["account"] or {}
    return Installation(
        account=account.get("login") or account.get("slug") or str(item["id"]),
        url=item["html_url"],
        permissions=item["permissions"],
        events=tuple(item["events"]),
        suspended=item["suspended_at"] is not None,
    )

"""GitHub's web pages: create the App, install it, and sign in to it."""

import ipaddress
import json
import re
import secrets
from html import escape

from aiohttp import web
from yarl import URL

from bot.demo.standin.service import Service
from bot.demo.standin.state import Json
from bot.demo.standin.traffic import Request

_EVENT_NEEDS = {
    "check_run": "checks",
    "check_suite": "checks",
    "issue_comment": "issues",
    "issues": "issues",
    "pull_request": "pull_requests",
    "push": "contents",
    "status": "statuses",
    "workflow_job": "actions",
    "workflow_run": "actions",
}


def _page(title: str, content: str, status: int = 200) -> web.Response:
    text = f"<!doctype html><title>{escape(title)}</title><h1>{escape(title)}</h1>{content}"
    return web.Response(status=status, text=text, content_type="text/html")


def _is_public(url: str) -> bool:
    address = URL(url)
    if address.scheme not in ("http", "https") or not address.host:
        return False
    try:
        return ipaddress.ip_address(address.host).is_global
    except ValueError:
        return address.host.rpartition(".")[2] != "localhost"


def _problem(manifest: Json) -> str | None:
    hook = manifest.get("hook_attributes")
    if "url" not in manifest or (hook is not None and "url" not in hook):
        return '"url" wasn\'t supplied.'
    if hook and not _is_public(hook["url"]):
        return "Hook url is not supported because it isn't reachable over the public Internet"
    if len(manifest.get("name", "")) > 34:
        return "Name cannot be longer than 34 characters"
    for event in manifest.get("default_events", ()):
        if _EVENT_NEEDS.get(event) not in manifest.get("default_permissions", {}):
            return f"Default events are not supported by permissions: {event}"
    return None


async def create_app(github: Service, http: web.Request, _: Request) -> web.Response:
    """The manifest becomes the stand-in's one App. GitHub would first ask for a click."""
    try:
        manifest = json.loads(str((await http.post()).get("manifest")))
        problem = _problem(manifest)
    except (ValueError, TypeError, AttributeError):
        problem = "The manifest is not a valid JSON object."
    if problem:
        return _page("Invalid GitHub App configuration", f"<p>{escape(problem)}</p>", 422)
    app, code = github.app, secrets.token_hex(20)
    app.slug = re.sub(r"[^a-z0-9]+", "-", manifest.get("name", app.slug).lower()).strip("-")
    app.permissions = {"metadata": "read", **manifest.get("default_permissions", {})}
    app.events = manifest.get("default_events", [])
    github.hook_url = manifest.get("hook_attributes", {}).get("url")
    github.callback_url = next(iter(manifest.get("callback_urls", ())), None)
    github.manifests[code] = manifest
    state = {"state": http.query["state"]} if "state" in http.query else {}
    target = URL(manifest.get("redirect_url", github.url)).update_query(code=code, **state)
    return web.Response(status=302, headers={"Location": str(target)})


async def install_app(github: Service, http: web.Request, _: Request) -> web.Response:
    slug = github.app.slug
    if http.match_info["slug"] != slug:
        return _page("Not Found", "", 404)
    accounts = sorted({repo.owner for repo in github.repos.values()})
    if (account := (await http.post()).get("account")) in accounts:
        installation = github.install(str(account))
        installation.repos[:] = [repo for repo in github.repos.values() if repo.owner == account]
        for repo in installation.repos:
            repo.installation = installation
        return _page(f"{slug} is installed on {installation.account}", "")
    button = '<button name="account" value="{0}">Install on {0}</button>'
    buttons = "".join(button.format(escape(name)) for name in accounts)
    return _page(f"Install {slug}", f'<form method="post">{buttons}</form>')


async def authorize(github: Service, http: web.Request, _: Request) -> web.Response:
    """Anyone may be anyone here: the form takes a login and no password."""
    if http.query.get("client_id") != github.app.client_id or not github.callback_url:
        return _page("Not Found", "", 404)
    if not (login := (await http.post()).get("login")):
        form = '<label>Username <input name="login"></label><button>Sign in</button>'
        return _page(f"Sign in to {github.app.slug}", f'<form method="post">{form}</form>')
    github.sign_ins[code := secrets.token_hex(10)] = str(login)
    target = URL(github.callback_url).update_query(code=code, state=http.query.get("state", ""))
    return web.Response(status=302, headers={"Location": str(target)})


async def grant_token(github: Service, http: web.Request, _: Request) -> web.Response:
    """GitHub answers 200 to a refusal too."""
    form, app = await http.post(), github.app
    if (form.get("client_id"), form.get("client_secret")) != (app.client_id, app.client_secret):
        return web.json_response({"error": "incorrect_client_credentials"})
    if not (login := github.sign_ins.pop(str(form.get("code")), None)):
        return web.json_response({"error": "bad_verification_code"})
    return web.json_response({"access_token": github.user_token(login), "token_type": "bearer"})


PAGES = (
    ("*", "/login/oauth/authorize", authorize),
    ("POST", "/login/oauth/access_token", grant_token),
    ("POST", "/settings/apps/new", create_app),
    ("POST", "/organizations/{organization}/settings/apps/new", create_app),
    ("*", "/apps/{slug}/installations/new", install_app),
)

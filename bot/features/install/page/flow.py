"""GitHub's manifest flow: show a form, send the owner to GitHub, and store the new App's key."""

import asyncio
import json
import secrets
from dataclasses import replace

import aiohttp
from aiohttp import web
from aiohttp.typedefs import Handler
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_fixed

from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.settings import Settings
from bot.edges import credentials
from bot.edges.credentials import Credentials
from bot.edges.github.client import GitHub
from bot.features.install import github as app
from bot.features.install import manifest
from bot.features.install.address import is_loopback
from bot.features.install.model import NewApp, install_url, is_on_premises
from bot.features.install.page.pages import page, redirect

_FORWARDED = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")


class Flow:
    """The set-up page's routes.

    Whoever finishes the flow decides which App this server is, so only this machine's user may.
    Another site can make the browser send requests here, but can't read the `state` in our form.
    The form is sent by GET, since it changes nothing, so the browser's Back always works.
    """

    def __init__(self, session: aiohttp.ClientSession, settings: Settings) -> None:
        self.done: asyncio.Future[Credentials] = asyncio.get_running_loop().create_future()
        self._session = session
        self._settings = replace(settings, token=None, dry_run=False)
        self._state = secrets.token_urlsafe(32)
        self._created: NewApp | None = None
        self._public_url: str | None = None
        self._finishing = asyncio.Lock()

    def application(self) -> web.Application:
        application = web.Application(middlewares=[_only_local])
        application.router.add_get("/", self._form)
        application.router.add_get("/review", self._review)
        application.router.add_get("/created", self._finish, allow_head=False)
        return application

    async def _form(self, request: web.Request) -> web.Response:
        answers = _answers(request) if self._is_ours(request) else manifest.Answers()
        return page("form", answers=answers, state=self._state, problems={})

    async def _review(self, request: web.Request) -> web.Response:
        if not self._is_ours(request):
            return page("stale", 403)
        answers = _answers(request)
        try:
            plan = manifest.plan(answers, on_premises=is_on_premises(self._settings.api_url))
        except manifest.FormError as error:
            return page("form", answers=answers, state=self._state, problems=error.problems)
        self._public_url = plan.public_url
        return page(
            "review",
            plan=plan,
            target=plan.form_url(self._settings.web_url, self._state),
            manifest=json.dumps(plan.manifest(f"http://{request.host}/created")),
            back=f"/?{request.rel_url.raw_query_string}",
        )

    async def _finish(self, request: web.Request) -> web.Response:
        code = request.query.get("code")
        if not (code and self._is_ours(request)):
            return page("stale", 403)
        async with self._finishing:
            try:
                # A code works once, so a key that can't be stored is held for the next try.
                github = GitHub(self._session, self._settings)
                self._created = self._created or await app.convert_manifest(github, code)
            except (RefusedError, UnavailableError) as error:
                may_retry = isinstance(error, UnavailableError)
                return page("not_converted", 502, cause=str(error), may_retry=may_retry)
            return await self._store(self._created)

    async def _store(self, created: NewApp) -> web.Response:
        data, install = self._settings.data, install_url(created.url)
        if self.done.done():  # a second click
            return redirect(install)
        secret = created.secret or secrets.token_hex(32)
        new = Credentials(
            self._settings.api_url,
            created.id,
            created.private_key,
            secret,
            created.client_id,
            created.client_secret,
            self._public_url,
        )
        try:
            await asyncio.to_thread(credentials.store, data, new)
        except (RefusedError, OSError) as error:
            return page("not_stored", 500, cause=str(error))
        file = credentials.file_in(data)
        print(f"The App's credentials are in {file}. Install it at {install}", flush=True)
        try:
            if not created.secret:
                await self._send_secret(new)
        except (RefusedError, UnavailableError) as error:
            return page("secret_not_set", cause=str(error), file=file, install=install)
        finally:
            self.done.set_result(new)
        return redirect(install)

    async def _send_secret(self, new: Credentials) -> None:
        github = GitHub(self._session, credentials.acting_as(new, self._settings))
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(UnavailableError),
            stop=stop_after_attempt(3),
            wait=wait_fixed(0.5),
            reraise=True,
        )
        await retrying(app.set_secret, github, new.secret)

    def _is_ours(self, request: web.Request) -> bool:
        state = request.query.get("state", "")
        return state.isascii() and secrets.compare_digest(state, self._state)


def _answers(request: web.Request) -> manifest.Answers:
    query = request.query
    return manifest.Answers(
        query.get("address", ""), query.get("organization", ""), "workflows" in query
    )


@web.middleware
async def _only_local(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Answer the probes, and turn away other requests that aren't from this machine's browser.

    Listening on loopback isn't enough: a tunnel ends here, and any site's name can resolve to it.
    """
    if request.path == "/healthz":
        return web.json_response({"status": "setting up"})
    if request.path in ("/webhook", "/readyz"):
        return web.json_response({"error": "no GitHub App is set up yet"}, status=503)
    try:
        host = request.url.host or ""
    except ValueError:
        host = ""
    if not is_loopback(host) or any(name in request.headers for name in _FORWARDED):
        return web.Response(status=403, text="Open the address that `firstfail serve` printed.\n")
    return await handler(request)

"""`firstfail doctor`: whether `firstfail serve` has what it needs. It changes nothing."""

import argparse
import asyncio
import stat
from collections.abc import AsyncIterator, Iterator
from dataclasses import asdict

import aiohttp

from bot.cli.inputs import print_json
from bot.cli.terminal import progress, show
from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.plain import count, table
from bot.core.base.settings import Settings
from bot.edges import credentials
from bot.edges.environment import load_settings
from bot.edges.github.client import GitHub
from bot.edges.github.errors import GitHubError
from bot.features.install import app_checks, machine_checks
from bot.features.install import github as app
from bot.features.install.model import (
    DeliveryAttempt,
    Diagnostic,
    Health,
    Registration,
    is_on_premises,
)
from bot.features.install.proxy_check import check_proxy

_RECENT = 99  # less than a page


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object for each check")
    parser.epilog = "It takes the settings of `firstfail serve`, which may be running."


def run(arguments: argparse.Namespace) -> int:
    with progress("Checking"):
        settings = load_settings()
        checks = [
            *asyncio.run(_remote_checks(settings)),
            machine_checks.data_folder(settings.data),
            machine_checks.database(settings.database_url),
            machine_checks.git(),
        ]
    problems = sum(each.status is Health.PROBLEM for each in checks)
    if arguments.json:
        for each in checks:
            print_json(asdict(each))
    else:
        verdict = f"{count(problems, 'problem')} to fix." if problems else "No problem found."
        text = "\n".join([*table(_rows(checks)), "", verdict])
        show(text, bad="^problem", good="^ok", warning="^(warning|unknown)")
    return 1 if problems else 0


def _rows(checks: list[Diagnostic]) -> Iterator[list[str]]:
    for each in checks:
        yield [each.status, each.check, each.detail]
        if each.fix:
            yield ["", "", each.fix]


async def _remote_checks(settings: Settings) -> list[Diagnostic]:
    """Check the proxy and then the App. Behind a broken proxy, all else would fail too."""
    async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as session:
        proxy = await check_proxy(session, settings.api_url)
        if proxy and proxy.status is Health.PROBLEM:
            return [proxy]
        return [*filter(None, [proxy]), *[each async for each in _app(session, settings)]]


async def _app(session: aiohttp.ClientSession, environment: Settings) -> AsyncIterator[Diagnostic]:
    try:
        settings = credentials.with_stored(environment)
    except RefusedError as error:
        fix = "The file isn't read while GH_APP_ID, GH_PRIVATE_KEY and GH_SECRET are set."
        yield Diagnostic("credentials", Health.PROBLEM, str(error), fix)
        return
    yield _credentials(settings, stored=settings is not environment)
    if not (settings.app_id and settings.private_key):
        return
    try:
        github = GitHub(session, settings)
        registration = await app.registration(github)
    except (RefusedError, UnavailableError) as error:
        yield Diagnostic("key", Health.PROBLEM, str(error), _key_fix(error, settings))
        return
    yield Diagnostic("key", Health.OK, f"it signs in as {registration.url}")
    try:
        async for each in _registered(github, registration):
            yield each
    except (RefusedError, UnavailableError) as error:
        yield Diagnostic("github", Health.PROBLEM, str(error), "Run this again later.")


async def _registered(github: GitHub, registration: Registration) -> AsyncIterator[Diagnostic]:
    yield app_checks.permissions(registration)
    yield app_checks.events(registration)
    for each in app_checks.installations(registration, await app.installations(github)):
        yield each
    hook = await app.hook(github)
    recent: list[DeliveryAttempt] = []
    if hook:
        async for attempt in app.attempts(github):
            recent.append(attempt)
            if len(recent) == _RECENT:
                break
    on_premises = is_on_premises(github.settings.api_url)
    yield app_checks.webhook(registration, hook, recent, on_premises=on_premises)
    yield app_checks.secret(registration, hook, recent)


def _credentials(settings: Settings, *, stored: bool) -> Diagnostic:
    file = credentials.file_in(settings.data)
    if missing := [name for name, value in credentials.variables(settings).items() if not value]:
        fix = "Set all three variables, or set none and run `firstfail serve` to create an App."
        return Diagnostic("credentials", Health.PROBLEM, f"not set: {', '.join(missing)}", fix)
    if stored and file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        return Diagnostic("credentials", Health.WARNING, f"others may read {file}", "chmod 600 it.")
    return Diagnostic("credentials", Health.OK, f"from {file if stored else 'the environment'}")


def _key_fix(error: Exception, settings: Settings) -> str:
    if isinstance(error, UnavailableError):
        return f"Check that GH_API_URL, {settings.api_url}, is right and can be reached from here."
    if not isinstance(error, GitHubError):
        return "Give it the whole text of the .pem file that GitHub generated, not the file's path."
    if "claim" in str(error) and ("'iat'" in str(error) or "'exp'" in str(error)):
        return "Set this machine's clock."
    return (
        f"Check that {settings.app_id} is the App's id on {settings.web_url}, and that the key is "
        "still listed in the App's settings."
    )

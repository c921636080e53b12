import sqlite3
from contextlib import closing
from dataclasses import replace

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bot.edges import credentials
from bot.edges.credentials import Credentials
from bot.edges.store.database import open_database
from bot.features.install import app_checks, machine_checks
from bot.features.install.model import EVENTS, PERMISSIONS, Hook, Installation, Registration
from tests.support.install import records
from tests.support.postgres import KINDS, new_database
from tests.support.quick import QuickApp

PING = ("ping", {"zen": "Hello.", "hook_id": 1})


@pytest.fixture
def doctor(github, command, tmp_path):
    github.hook_url = "https://ci.example.com/webhook"

    async def doctor(**settings):
        env = {**github.environment, "FIRSTFAIL_DATA": str(tmp_path / "data"), **settings}
        done = await command("doctor", "--json", env=env)
        checks = {each["check"]: each for each in records(done)}
        problems = {name for name, each in checks.items() if each["status"] == "problem"}
        assert done.returncode == bool(problems)
        assert all(checks[name]["fix"] for name in problems)
        assert not github.writes
        return problems, checks

    return doctor


async def test_a_healthy_app_beside_its_server(github, doctor, tmp_path):
    github.app.permissions["workflows"] = "write"
    github.add_repo("acme/lib")
    async with QuickApp(github, tmp_path / "data"):
        await github.deliver(*PING)
        _, checks = await doctor()
        assert {each["status"] for each in checks.values()} == {"ok"}
        assert {"key", "secret", "permissions", "events", "installation"} < checks.keys()
        assert {"webhook", "database", "git"} < checks.keys()

        github.app.secret = "changed on GitHub"
        await github.deliver(*PING)
        assert (await doctor())[0] == {"secret"}


async def test_each_gap_is_named_and_nothing_is_created(github, doctor, tmp_path):
    github.add_repo("acme/lib").installation.permissions["contents"] = "read"
    github.app.permissions["checks"] = "read"
    github.app.events.remove("workflow_job")
    await github.deliver(*PING)  # nobody listens
    problems, checks = await doctor(PATH=str(tmp_path))
    assert problems == {"permissions", "events", "installation", "webhook", "git"}
    assert checks["permissions"]["detail"] == "the App lacks Checks (write)"
    assert checks["permissions"]["fix"].count("/settings/apps/firstfail/permissions") == 1
    assert checks["events"]["detail"].endswith("to workflow_job")
    assert checks["installation"]["detail"] == "acme hasn't granted Contents (write)"
    assert checks["secret"]["status"] == "unknown"
    assert not (tmp_path / "data").exists()


async def test_stored_credentials_are_checked(github, doctor, tmp_path):
    app, data = github.app, tmp_path / "data"
    credentials.prepare(data)
    credentials.store(data, Credentials(github.api_url, str(app.id), app.pem, app.secret))
    credentials.file_in(data).chmod(0o644)
    app.secret = ""
    problems, checks = await doctor(GH_APP_ID="", GH_PRIVATE_KEY="", GH_SECRET="")
    assert problems == {"installation", "secret"}
    assert checks["installation"]["fix"].endswith("/apps/firstfail/installations/new.")
    assert (checks["credentials"]["status"], checks["permissions"]["status"]) == ("warning",) * 2


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"GH_APP_ID": "7"}, "that 7 is the App's id"), ({"GH_PRIVATE_KEY": "app.pem"}, "whole text")],
)
async def test_a_wrong_key(doctor, settings, words):
    problems, checks = await doctor(**settings)
    assert (problems, words in checks["key"]["fix"]) == ({"key"}, True)


@pytest.fixture
async def proxy():
    """It gives every request the status that the request's proxy user is named after."""

    async def answer(request):
        user = aiohttp.BasicAuth.decode(request.headers["Proxy-Authorization"]).login
        return web.Response(status=int(user))

    async with RawTestServer(answer) as server:
        yield f"127.0.0.1:{server.port}"


@pytest.mark.parametrize(
    ("setting", "api", "words"),
    [
        ("socks5://200:secret@{}", "http", "is not an HTTP proxy"),
        ("http://200:secret@{}:80", "http", "is not a URL"),
        ("407:secret@{}", "http", "needs a valid user and password"),
        ("407:secret@{}", "https", "needs a valid user and password"),
        ("403:secret@{}", "https", "refuses 127.0.0.1 with 403"),
        ("502:secret@{}", "http", "can't reach 127.0.0.1 (502)"),
        ("https://200:secret@{}", "http", "no answer came through https://127.0.0.1"),
        ("200:secret@{}", "http", "127.0.0.1 is reached through http://127.0.0.1"),
    ],
)
async def test_a_proxy_is_tried_and_named(doctor, proxy, setting, api, words):
    settings = {"GH_API_URL": f"{api}://{proxy}", "GH_APP_ID": "", "no_proxy": ""}
    problems, checks = await doctor(**settings, **{f"{api}_proxy": setting.format(proxy)})
    assert words in checks["proxy"]["detail"]
    assert problems == ({"credentials"} if "is reached" in words else {"proxy"})
    assert "secret" not in str(checks["proxy"])


def test_with_no_app_it_says_how_to_get_one(firstfail):
    done = firstfail("doctor", env={"no_proxy": "*"})
    assert done.returncode == 1
    assert "run `firstfail serve` to create an App" in done.stdout
    assert done.stdout.endswith("1 problem to fix.\n")


def test_suspended_installations_and_unsafe_webhooks():
    granted = {each.name: each.level for each in PERMISSIONS}
    app = Registration("ci", "URL", "SETTINGS", granted, EVENTS)
    fine = Installation("acme", "PAGE", granted, EVENTS, suspended=False)
    others = [
        replace(fine, suspended=True),
        replace(fine, events=EVENTS[1:]),
        replace(fine, permissions={**granted, "workflows": "read"}),
    ]
    statuses = [each.status for each in app_checks.installations(app, [fine, *others])]
    assert statuses == ["ok", "problem", "problem", "warning"]
    hooks = [
        None,
        Hook("https://localhost/", True, True),
        Hook("https://u:pw@a.example", True, False),
    ]
    found = [app_checks.webhook(app, hook, [], on_premises=False) for hook in hooks]
    assert [each.status for each in found] == ["problem", "problem", "warning"]
    assert "pw" not in found[2].detail


@pytest.mark.parametrize("kind", KINDS)
def test_a_database_is_fine_before_and_after_its_first_use(kind, tmp_path):
    with new_database(kind, tmp_path) as url:
        before = machine_checks.database(url)
        assert machine_checks.database(url) == before
        with open_database(url, serving=True):
            after = machine_checks.database(url)
    assert (before.status, after.status) == ("ok", "ok")
    assert before.detail == f"{after.detail}, which the first `firstfail serve` will set up"


def test_an_unusable_database(tmp_path):
    (tmp_path / "text").write_text("not a database\n" * 20)
    with closing(sqlite3.connect(tmp_path / "newer")) as newer:
        newer.executescript("CREATE TABLE firstfail_version AS SELECT 99 AS version")
    for name, words in (("text", "not a database"), ("newer", "Upgrade"), ("text/a", "written")):
        found = machine_checks.database(f"sqlite:///{tmp_path / name}")
        assert (found.status, words in found.detail) == ("problem", True), found

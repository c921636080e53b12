"""Tickets that send no deliveries are polled, from the start of the server on."""

from base64 import b64encode

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.app import our_pulls
from tests.support.quick import QuickApp
from tests.support.schemas import checked_standin

STATES = {
    "SWDEV-1": ("done", "Fixed"),
    "SWDEV-2": ("done", "Won't Do"),
    "SWDEV-3": ("done", None),
    "SWDEV-4": ("indeterminate", None),
}
LEDGER = {
    f".github/skips/{key}.yml": f"format: 1\nticket: {key}\nskips: [{{test: Op.T{n}, reason: r}}]"
    for n, key in enumerate([*STATES, "SWDEV-5"], 1)
}


@pytest.fixture
async def jira():
    async def issue(request):
        server.credentials.add(request.headers.get("Authorization"))
        if request.match_info["key"] not in STATES:
            raise web.HTTPNotFound
        category, resolution = STATES[request.match_info["key"]]
        status = {"statusCategory": {"key": category}}
        fields = {"status": status, "resolution": resolution and {"name": resolution}}
        return web.json_response({"fields": fields})

    app = web.Application()
    app.router.add_get("/rest/api/2/issue/{key}", issue)
    async with TestServer(app) as server:
        server.credentials = set()
        yield server


async def removals(tmp_path, config="", **settings):
    async with checked_standin(tmp_path / "github") as github:
        repo = github.add_repo("acme/lib", {**LEDGER, ".github/firstfail.yml": config})
        async with QuickApp(github, tmp_path / "data", settings) as app:
            assert not (await app.settle())["parked"]
        return [pull.title for pull in our_pulls(repo)]


@pytest.mark.parametrize(
    ("email", "credential"),
    [("", "Bearer pat"), ("a@example.com", "Basic " + b64encode(b"a@example.com:pat").decode())],
)
async def test_only_a_jira_ticket_that_is_fixed_removes_its_skip(tmp_path, jira, email, credential):
    settings = {"JIRA_URL": str(jira.make_url("")), "JIRA_TOKEN": "pat", "JIRA_EMAIL": email}
    assert await removals(tmp_path, **settings) == ["Stop skipping Op.T1 (SWDEV-1)"]
    assert jira.credentials == {credential}


async def test_a_repositorys_link_pattern_is_never_asked(tmp_path, jira):
    config = f"tickets: {{links: {{SWDEV: '{jira.make_url('')}/rest/api/2/issue/{{key}}'}}}}"
    assert await removals(tmp_path, config, JIRA_TOKEN="pat") == []
    assert jira.credentials == set()

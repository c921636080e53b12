"""From no credentials to an installed App, in Chromium."""

import json
import re
import stat
from contextlib import AsyncExitStack, contextmanager

import pytest
from playwright.sync_api import expect

from bot.features.install.model import EVENTS
from tests.support.browser import browser, page, wait
from tests.support.schemas import checked_standin
from tests.support.setup_page import setting_up

__all__ = ["browser", "page", "wait"]


@contextmanager
def running(wait, folder):
    stack = AsyncExitStack()
    github = wait(stack.enter_async_context(checked_standin(folder / "github")))
    yield github, wait(stack.enter_async_context(setting_up(github, folder / "data")))
    wait(stack.aclose())


@pytest.fixture
def site(wait, tmp_path):
    with running(wait, tmp_path) as site:
        yield site


@pytest.fixture(scope="module")
def url(wait, tmp_path_factory):
    """One server for the tests that never create the App."""
    with running(wait, tmp_path_factory.mktemp("site")) as (_, server):
        yield server.url


def submit(page, address, organization=""):
    page.get_by_label("Public address").fill(address)
    page.get_by_label("Organisation").fill(organization)
    with page.expect_navigation():
        page.get_by_role("button", name="Continue").click()


def typed(page):
    return [page.get_by_label(name).input_value() for name in ("Public address", "Organisation")]


def test_a_mistyped_address_is_named_and_the_form_is_kept(url, page):
    page.goto(url)
    for address, mistake in {
        "https//ci.example.com": "starts with https// where it needs https://",
        "https://ci..example.com": "has a dot too many",
        "https://ci,example.com": 'has "," in it',
        "http://127.1:8080": "not a whole IP address",
    }.items():
        submit(page, address, "acme")
        expect(page.get_by_role("alert")).to_contain_text(mistake)
        expect(page.get_by_label("Public address")).to_be_focused()
        assert typed(page) == [address, "acme"]


def test_the_focus_goes_to_the_first_field_that_is_wrong(url, page):
    page.goto(url)
    submit(page, "ci.example.com", "acme labs")
    expect(page.get_by_label("Organisation")).to_be_focused()
    expect(page.get_by_label("Organisation")).to_have_accessible_description(re.compile("its URL"))
    expect(page.locator("[aria-invalid]")).to_have_count(1)
    submit(page, "localhost", "acme labs")
    expect(page.get_by_role("alert")).to_have_count(2)
    expect(page.get_by_label("Public address")).to_be_focused()


def test_the_review_leads_back_to_the_answers(url, page):
    page.goto(url)
    page.get_by_label("workflow files").uncheck()
    submit(page, "ci.example.com/hook?a=1&b=%2B", "acme")
    page.get_by_role("link", name="Back").click()
    assert typed(page) == ["ci.example.com/hook?a=1&b=%2B", "acme"]
    expect(page.get_by_label("workflow files")).not_to_be_checked()


def test_the_browsers_back_works_after_an_error(url, page):
    page.goto(url)
    submit(page, "ci..example.com")
    submit(page, "ci.example.com", "acme")
    assert page.go_back().ok
    with page.expect_navigation():
        page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("heading")).to_have_text("Create the App")
    expect(page.get_by_text("https://ci.example.com/webhook")).to_be_visible()


def test_the_server_is_alive_but_not_ready_during_set_up(url, page):
    assert page.request.get(f"{url}readyz").status == 503
    assert page.request.get(f"{url}healthz", headers={"X-Forwarded-For": "203.0.113.7"}).ok


def test_the_pages_fit_a_phone(url, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(url)
    for address in (f"{'long' * 15}..example.com", f"{'long' * 15}.example.com"):
        submit(page, address)
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_page_creates_the_app_and_makes_way_for_it(site, wait, page):
    github, server = site
    repo = github.add_repo("acme/lib", installed=False)
    page.route("**/favicon.ico", lambda route: route.fulfill(status=204))  # the stand-in has none

    page.goto(server.url)
    page.get_by_label("Public address").fill("http://localhost:8080")
    page.get_by_label("Organisation").fill('"><b>acme')
    page.get_by_label("workflow files").uncheck()
    page.get_by_role("button", name="Continue").click()
    assert "GitHub can't reach localhost" in page.get_by_role("alert").first.inner_text()
    assert page.get_by_label("Organisation").input_value() == '"><b>acme'

    page.get_by_label("Public address").fill("ci.example.com")
    page.get_by_label("Organisation").fill("acme")
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Create the App on GitHub").click()
    page.get_by_role("button", name="Install on acme").click()
    page.get_by_text("firstfail-acme is installed on acme").wait_for()

    assert "POST /organizations/acme/settings/apps/new" in map(str, github.requests)
    assert github.hook_url == "https://ci.example.com/webhook"
    assert github.app.events == list(EVENTS)
    assert repo.installation.permissions["contents"] == "write"
    assert "workflows" not in repo.installation.permissions
    assert stat.S_IMODE(server.file.stat().st_mode) == 0o600
    assert stat.S_IMODE(server.file.parent.stat().st_mode) == 0o700
    assert json.loads(server.file.read_text())["format"] == 1

    wait(server.serving())
    assert wait(github.announce(repo.open_pull("fix", {"a": "b"}))) == 202
    assert [wait(server.get(path))[0] for path in ("/", "/created", "/readyz")] == [404, 404, 200]

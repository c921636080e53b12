"""The status page in Chromium, and who may see it."""

import socket
from contextlib import AsyncExitStack

import pytest
from playwright.sync_api import expect

from bot.core.history.lines import write_line
from bot.core.history.model import Fault
from tests.support.app import open_world
from tests.support.browser import browser, page, wait
from tests.support.history import attempt, flake_on, on_main, run_on
from tests.support.outside import new_token, submit
from tests.support.samples import DOUBLE, HALF, OPS, TEST_FILE, log

__all__ = ["browser", "page", "wait"]

LEDGER = (
    f'format: 1\nticket: "#1"\nskips:\n  - test: "{HALF}"\n    reason: r\n    added: 2026-01-01\n'
)


@pytest.fixture(scope="module")
def site(wait, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, stack = f"http://127.0.0.1:{port}", AsyncExitStack()
    settings = {"PORT": str(port), "FIRSTFAIL_URL": url, "GH_CLIENT_SECRET": "0" * 40}
    opening = open_world(tmp_path_factory.mktemp("site"), sign_in=True, **settings)
    world = wait(stack.enter_async_context(opening))
    world.github.callback_url = f"{url}/status/signed-in"
    yield world
    wait(stack.aclose())


@pytest.fixture(scope="module")
def red(site, wait):
    repo = site.github.add_repo("acme/red", {TEST_FILE: OPS, ".github/skips/issue-1.yml": LEDGER})
    repo.branch("release/1")
    runs = [flake_on(repo), run_on(repo), *(run_on(repo, broken="double") for _ in range(2))]
    runs[1].add_matrix("gpu", {"card": ["a", "b"]}, log=log("crash"))
    forged = run_on(repo, repo.open_pull("x", {"x": "x"}, fork=repo.fork()), "half", job="forged")
    wait(site.tell(*runs, forged))
    return f"{site.app.url}/status/acme/red", runs[2]


def test_the_first_screen_says_what_is_red_since_when_and_whose_it_is(red, page):
    url, first = red
    page.set_viewport_size({"width": 375, "height": 667})
    page.goto(url)
    expect(page.get_by_role("heading", level=1)).to_contain_text("main is red since")
    breakage = page.get_by_role("article").first
    expect(breakage).to_contain_text(DOUBLE)
    expect(breakage).to_contain_text(f"It began with {first.sha[:7]} by maintainer: Change 2")
    expect(breakage).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_grid_flakes_minutes_and_skips(red, page):
    page.goto(red[0])

    def cells(job):
        row = page.get_by_role("region", name="Jobs by commit").get_by_role("row", name=job)
        return [cell.get_attribute("aria-label") for cell in row.locator(".cell").all()]

    assert cells("test") == ["failed", "failed", "passed", "flaky"]
    assert cells("gpu (b)") == ["not run", "not run", "cancelled", "not run"]
    expect(page.get_by_role("region", name="Flakes")).to_contain_text(HALF)
    expect(page.get_by_role("region", name="Minutes lost by job")).to_contain_text("gpu (a)")
    expect(page.get_by_role("region", name="Skips")).to_contain_text("main, release/1")
    assert "forged" not in page.content()

    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_the_keyboard_reaches_a_tests_plot(red, page):
    page.goto(red[0])
    for _ in range(page.get_by_role("link").count()):
        if not page.locator("a:focus", has_text=DOUBLE).count():
            page.keyboard.press("Tab")
    expect(page.locator("a:focus")).to_contain_text(DOUBLE)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    plot = page.get_by_role("figure")
    expect(plot).to_contain_text("test")
    dots = [float(dot.get_attribute("cy")) for dot in plot.locator("circle").all()]
    tolerance = float(plot.locator("path.tolerance").get_attribute("d").split("V")[-1][:-2])
    assert len(dots) == 2
    assert max(dots) < tolerance  # above it


def test_an_empty_history_says_how_to_fill_it_and_a_private_ci_is_not_quoted(site, wait, page):
    repo = site.github.add_repo("acme/empty", {TEST_FILE: OPS})
    page.goto(f"{site.app.url}/status/ACME/empty")
    expect(page.locator("pre")).to_have_text("firstfail history backfill acme/empty")
    wait(submit(site, new_token(site, repo, trusted=True), repo.sha(), log=log("crash")))
    page.reload()
    page.get_by_role("link", name="test_crash").click()
    expect(page.get_by_role("table")).to_contain_text("failed")
    for shown in (page.content(), page.go_back().text()):
        assert "illegal memory" not in shown


def test_a_private_page_opens_only_for_its_readers(site, wait, browser):
    repo = site.github.add_repo("acme/secret", {TEST_FILE: OPS}, private=True)
    repo.roles["ann"] = "read"
    wait(site.tell(run_on(repo, broken="half")))
    url, missing = (f"{site.app.url}/status/acme/{name}" for name in ("secret", "missing"))

    def answers(tab, path=""):
        replies = [tab.request.get(each + path) for each in (url, missing)]
        return [(r.status, r.text(), {**r.headers, "date": ""}) for r in replies]

    def signed_in(login):
        tab = browser.new_page()
        tab.goto(url)
        tab.get_by_role("link", name="Sign in with GitHub").click()
        tab.get_by_label("Username").fill(login)
        tab.get_by_role("button").click()
        tab.wait_for_url(url)
        return tab

    anonymous, stranger, reader = browser.new_page(), signed_in("eve"), signed_in("ann")
    for tab in (anonymous, stranger):
        for path in ("", "/test?name=a"):
            private, absent = answers(tab, path)
            assert (private[0], private) == (404, absent)
    expect(reader.get_by_role("article")).to_contain_text(HALF)

    [cookie] = reader.context.cookies()
    assert cookie["httpOnly"]
    [theirs] = stranger.context.cookies()
    forged = cookie["value"].rpartition(".")[0] + "." + theirs["value"].rpartition(".")[2]
    anonymous.context.add_cookies([cookie | {"value": forged}])
    assert answers(anonymous)[0][0] == 404
    site.github.sign_ins["stolen"] = "ann"
    assert anonymous.request.get(f"{site.github.callback_url}?code=stolen&state=x").status == 400
    del repo.roles["ann"]
    assert reader.reload().status == 404


def test_a_written_page_stands_alone_and_text_stays_text(firstfail, page, tmp_path):
    evil = '"><img src=x onerror=alert(1)>{{ 7*7 }}'
    results = on_main(".FF", Fault(evil, evil), job=evil, url="javascript:alert(1)")
    lines = b"".join(map(write_line, [*results, attempt(commit=evil)]))
    firstfail("history", "import", "a/b", "-", stdin=lines)
    assert firstfail("status", "--html", tmp_path / "status.html").returncode == 0
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "status.html").as_uri())
    page.get_by_role("article").get_by_role("link", name=evil).click()
    expect(page.locator(":target")).to_have_text(evil)
    assert page.locator("img, [href^=javascript]").count() == 0
    assert len(requests) == 1

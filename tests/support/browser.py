"""Real Chromium, driven by Playwright. Import both fixtures into a test module to use `page`."""

import asyncio
import shutil
import threading

import pytest

from tests.support.tools import IN_CI

_NAMES = (
    "chromium-headless-shell",  # which takes a third of the time
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
)
_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    """One for each module: while it runs, Playwright's event loop keeps async tests out."""
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        stop = pytest.fail if IN_CI else pytest.skip
        stop(f"no Chromium is installed: none of {', '.join(_NAMES)} is on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=_OFFLINE)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A fresh tab. A script's error, or anything that the page's policy blocks, fails the test."""
    tab = browser.new_page(viewport={"width": 1280, "height": 900})
    errors = []
    tab.on("pageerror", lambda error: errors.append(str(error)))
    tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
    yield tab
    tab.close()
    assert errors == []


@pytest.fixture(scope="module")
def wait():
    """Run a coroutine on a loop in another thread, as Playwright holds this one."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    yield lambda coroutine: asyncio.run_coroutine_threadsafe(coroutine, loop).result(180)
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()

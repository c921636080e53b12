import gc
import os
from itertools import count

import pytest
from hypothesis import settings

from tests.support.app import World, open_world
from tests.support.forked import run_command
from tests.support.other_ci import other_ci

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("quick")

gc.set_threshold(100_000)  # with the default of 700, a twentieth of the time goes to collections

_numbers, _folders = count(1), count(1)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return (os.cpu_count() or 1) + 2  # about two are always waiting for a server


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks every module and test case


@pytest.fixture(scope="session", autouse=True)
def _own_caches(pytestconfig, tmp_path_factory):
    """Compiled log rules and bytecode take seconds to make, so they outlast the run."""
    kept = getattr(pytestconfig, "cache", None)
    folder = kept.mkdir("firstfail") if kept else tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # ours slow a nested pytest's start
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(autouse=True)
def _no_real_settings(monkeypatch, tmp_path_factory):
    """Keep the developer's own credentials and data folder out of every test."""
    for name in list(os.environ):
        if name.startswith(("GH_", "GITHUB_", "JIRA_", "BUILDKITE_", "FIRSTFAIL_")) or name in (
            "DATABASE_URL",
            "PORT",
            "HOST",
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PYTHONSAFEPATH", "")  # so that it is undone: `run_limited` sets it
    folder = tmp_path_factory.getbasetemp() / f"data{next(_folders)}"
    monkeypatch.setenv("FIRSTFAIL_DATA", str(folder))


@pytest.fixture
def firstfail():
    """Run the real command line in a forked process."""

    def run(*arguments, stdin=b"", cwd=None, env=None):
        words = [*map(str, arguments)]
        env = {**os.environ, "FIRSTFAIL_DEBUG": "1", "PYTHONUTF8": "1", **(env or {})}
        options = {"cwd": cwd, "env": {name: str(env[name]) for name in env}}
        done = run_command(words, stdin=stdin, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
async def ci():
    """Buildkite and Jenkins."""
    async with other_ci() as sites:
        yield sites


@pytest.fixture(scope="session")
async def world(tmp_path_factory, ci):
    """One server for many tests, each in a repository of its own."""
    folder = tmp_path_factory.mktemp("world")
    async with open_world(folder, **ci.settings(folder)) as world:
        yield world


@pytest.fixture(autouse=True)
def _clean_world(request):
    """No test leaves faults or unfinished tasks to the next that shares its server."""
    world = request.getfixturevalue("world") if "world" in request.fixturenames else None
    yield
    if isinstance(world, World):
        world.reset()


@pytest.fixture
async def own_world(tmp_path):
    """For a test that kills the server, or changes the installation or the whole of GitHub."""
    async with open_world(tmp_path) as world:
        yield world


@pytest.fixture
def new_repo(world):
    def new_repo(files=None, config=None):
        files = dict(files or {"lib.py": "x = 1\n"})
        if config is not None:
            files[".github/firstfail.yml"] = config
        return world.github.add_repo(f"acme/lib{next(_numbers)}", files)

    return new_repo

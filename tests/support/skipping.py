"""Test files in memory and on disk, and what the real runners make of them."""

import json
import os
import subprocess
from datetime import date
from textwrap import dedent

from bot.core.base.tickets import Ticket
from bot.core.config.platforms import Platform
from bot.core.edit import editing
from bot.core.edit.finding import entries_named, locate, locate_glob
from bot.core.ledger.model import Skip
from bot.core.ledger.read import ledger_of
from tests.support.forked import python

REASON = 'fp16 error ≥ 3e-2 in "weight" {grad}; it\'s logged in C:\\new'
TODAY = date(2025, 7, 22)
PLATFORMS = {
    "lab": Platform(when='os.environ.get("LAB") == "1"', imports=("os",)),
    "nowhere": Platform(when="no_such_library.is_here()", imports=("no_such_library",)),
    "asks-device": Platform(when="1 / 0"),
}

_RECORDER = """
import json, os

def pytest_collectreport(report):
    assert not report.failed, report.longrepr

def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        outcome = "xfailed" if hasattr(report, "wasxfail") else report.outcome
        reason = report.longrepr[2].removeprefix("Skipped: ") if outcome == "skipped" else ""
        with open(os.environ["RESULTS"], "a") as results:
            print(json.dumps([report.nodeid, outcome, reason]), file=results)
"""

# One interpreter runs each file as `python FILE` would, without pytest if the file never names it.
_SCRIPTS = """
import json, os, runpy, sys, unittest, warnings

def watch(method, outcome):
    original = getattr(unittest.TestResult, method)
    def watched(self, test, *rest):
        name = f"{path}::{type(test).__name__}::{test._testMethodName}"
        with open(os.environ["RESULTS"], "a") as results:
            reason = rest[0] if outcome == "skipped" else ""
            print(json.dumps([name, outcome, reason]), file=results)
        return original(self, test, *rest)
    setattr(unittest.TestResult, method, watched)

for method, outcome in dict(
    addSuccess="passed", addFailure="failed", addError="failed", addSkip="skipped",
    addExpectedFailure="xfailed", addUnexpectedSuccess="failed",
).items():
    watch(method, outcome)

sys.modules["pytest"] = sys.modules["bot"] = None
for path in sys.argv[1:]:
    sys.argv, sys.path[0] = [path], os.path.dirname(path)
    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit:
        pass
"""


class Files(dict):
    """A `Tree` in memory, which notes what was read."""

    def __init__(self, files, platforms=PLATFORMS):
        super().__init__({path: as_bytes(data) for path, data in files.items()})
        self.platforms = platforms
        self.was_read = set()

    def paths(self):
        return sorted(self)

    def read(self, path):
        self.was_read.add(path)
        return self.get(path)

    def read_many(self, paths):
        return ((path, self.read(path)) for path in paths if path in self)

    def apply(self, changes):
        for path, data in changes.items():
            if data is None:
                del self[path]
            else:
                self[path] = data
        return changes

    def skip(self, name, ticket="SWDEV-1", reason=REASON, on=(), xfail=False, glob=False):
        test = (locate_glob if glob else locate)(self, name).test
        skip = Skip(test, Ticket.parse(ticket), reason, tuple(on), xfail, glob, TODAY)
        return self.apply(editing.add(self, ledger_of(self), [skip], self.platforms))

    def unskip(self, name, ticket=None):
        ledger = ledger_of(self)
        gone = [s for s in entries_named(ledger, name) if ticket in (None, str(s.ticket))]
        kept = [skip for skip in ledger if skip not in gone]
        return self.apply(editing.rewrite(self, ledger, kept, self.platforms))

    def sync(self):
        return self.apply(editing.sync(self, ledger_of(self), self.platforms))

    def write(self, folder):
        for path, data in self.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)
        return folder


def as_bytes(data):
    return dedent(data).lstrip("\n").encode() if isinstance(data, str) else data


def files_in(folder):
    paths = (path for path in folder.rglob("*") if ".git" not in path.parts and path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def run_pytest(folder, *arguments, **variables):
    """Return `{test: (outcome, reason)}`."""
    (folder.parent / "recorder.py").write_text(_RECORDER)
    options = ["-p", "recorder", "-p", "no:cacheprovider", "--rootdir=.", "--tb=no", "-q"]
    return _outcomes(folder, ["-m", "pytest", "--assert=plain", *options, *arguments], variables)


def run_scripts(folder, paths, **variables):
    return _outcomes(folder, ["-W", "error", "-c", _SCRIPTS, *paths], variables)


def _outcomes(folder, arguments, variables):
    results = folder.parent / "results.jsonl"
    results.write_text("")
    environment = {
        **{name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")},
        "RESULTS": str(results),
        "PYTHONPATH": str(folder.parent),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        **variables,
    }
    done = python(*arguments, cwd=folder, env=environment)
    assert done.returncode in ((0, 1) if "pytest" in arguments else (0,)), done.stdout
    rows = map(json.loads, results.read_text().splitlines())
    return {test: (outcome, reason) for test, outcome, reason in rows}


def git(folder, *arguments, when="2025-01-01T12:00:00Z"):
    environment = {
        **os.environ,
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_AUTHOR_DATE": when,
        "GIT_COMMITTER_DATE": when,
    }
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, *arguments]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)


def commit(folder, files=None, when="2025-01-01T12:00:00Z"):
    """Write the files and commit everything, in a repository that is made if need be."""
    Files(files or {}).write(folder)
    if not (folder / ".git").exists():
        git(folder, "init", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Change", when=when)
    return folder

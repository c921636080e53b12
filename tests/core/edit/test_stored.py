"""The edits and ledger files that release 0.1 wrote. Add to these samples, and change none."""

import sys

from tests.support.skipping import commit, files_in, git, run_pytest

WRITTEN = {
    "test_v1.py": """
import unittest

import pytest


class TestA(unittest.TestCase):
    @unittest.skip("A1-1: drifts")  # firstfail
    def test_plain(self):
        pass

    def test_linux(self):
        pass

    def test_new(self):
        pass


@pytest.mark.parametrize("n", [1, 2])
def test_sizes(n):
    pass


# firstfail: begin 1 (written from .github/skips/)
# fmt: off
def _firstfail_on_linux():
    import sys

    return sys.platform == "linux"


@pytest.fixture(autouse=True)
def _firstfail_skips(request):
    test = request.node.nodeid.partition("::")[2]
    if test == "test_sizes[1]":
        pytest.skip("A1-1: drifts")


def _firstfail_hook(name):
    cls = globals().get(name)
    if not hasattr(cls, "skipTest"):  # no such TestCase on this machine
        return
    own_run = cls.__dict__.get("run")

    def run(self, *args, **kwargs):
        if self.__class__ is cls:
            test = f"{name}::{self._testMethodName}"
            if test == "TestA::test_linux" and _firstfail_on_linux():
                self.setUp = lambda: self.skipTest("A1-2: drifts")
        if own_run:
            return own_run(self, *args, **kwargs)
        return super(cls, self).run(*args, **kwargs)

    cls.run = run


_firstfail_hook("TestA")
# fmt: on
# firstfail: end
""",
    "test_g.py": """
import unittest


class TestG(unittest.TestCase):
    def test_size_0(self):
        if self.__class__ is TestG and self._testMethodName == (  # firstfail
            "test_size_0"
        ) and _firstfail_on_linux():  # fmt: skip
            self.skipTest("A1-2: drifts")
        pass

    def test_size_1(self):
        pass


# firstfail: begin 1 (written from .github/skips/)
# fmt: off
def _firstfail_on_linux():
    import sys

    return sys.platform == "linux"


# fmt: on
# firstfail: end
""",
    ".github/skips/A1-1.yml": """
format: 1
ticket: "A1-1"
skips:
  - test: "test_v1.py::TestA::test_plain"
    reason: "drifts"
    added: 2026-12-31
  - test: "test_v1.py::test_sizes[1]"
    reason: "drifts"
    added: 2026-12-31
""",
    ".github/skips/A1-2.yml": """
format: 1
ticket: "A1-2"
skips:
  - test: "test_g.py::TestG::test_size_0"
    reason: "drifts"
    platforms: ["linux"]
    added: 2026-12-31
  - test: "test_v1.py::TestA::test_linux"
    reason: "drifts"
    platforms: ["linux"]
    added: 2026-12-31
""",
}
SKIPPED = {
    "test_v1.py::TestA::test_plain",
    "test_v1.py::TestA::test_linux",
    "test_v1.py::test_sizes[1]",
    "test_g.py::TestG::test_size_0",
}


def skipped(repo):
    return {test for test, (outcome, _) in run_pytest(repo).items() if outcome == "skipped"}


def test_old_edits_live_beside_new_ones_and_are_removed_whole(skip, repo):
    commit(repo, WRITTEN)
    before = skipped(repo)
    assert before == SKIPPED if sys.platform == "linux" else before < SKIPPED
    skip("audit", "--check")

    new = {"test_v1.py::TestA::test_new", "test_g.py::TestG::test_size_1"}
    skip("add", *new, "--ticket", "A1-3", "--reason", "drifts")
    assert skipped(repo) == before | new
    skip("sync")
    assert skipped(repo) == before | new

    skip("remove", "--ticket", "A1-1", "--ticket", "A1-2", "--ticket", "A1-3")
    assert skipped(repo) == set()
    assert not any(b"firstfail" in data for data in files_in(repo).values())


HEX_NAME = {
    "test_h.py": """
import pytest


@pytest.mark.parametrize("n", [1, 2])
def test_sizes(n):
    assert n == 2


# firstfail: begin 1 (written from .github/skips/)
# fmt: off
def _firstfail_on_python__3c4__2bpython__3e__3d3__2e9():
    import sys

    return sys.version_info < (4,) and sys.version_info >= (3, 9)


@pytest.fixture(autouse=True)
def _firstfail_skips(request):
    test = request.node.nodeid.partition("::")[2]
    if test == "test_sizes[1]" and _firstfail_on_python__3c4__2bpython__3e__3d3__2e9():
        mark = pytest.mark.xfail(reason="A1-1: drifts", strict=True)
        request.applymarker(mark)


# fmt: on
# firstfail: end
""",
    ".github/skips/A1-1.yml": """
format: 1
ticket: "A1-1"
skips:
  - test: "test_h.py::test_sizes[1]"
    reason: "drifts"
    platforms: ["python<4+python>=3.9"]
    xfail: true
    added: 2026-12-31
""",
}


def test_a_block_with_hex_codes_in_its_names_is_read_renamed_and_removed(skip, repo):
    commit(repo, HEX_NAME)
    skip("audit", "--check")
    skip("sync")
    assert "_on_python__lt_4__and__python__ge_3_9():" in (repo / "test_h.py").read_text()
    assert run_pytest(repo)["test_h.py::test_sizes[1]"][0] == "xfailed"
    git(repo, "restore", ".")
    skip("remove", "--ticket", "A1-1")
    assert (repo / "test_h.py").read_text().endswith("assert n == 2\n")


BY_NAME = {
    "test_n.py": """
import os

import pytest


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return request.param


def test_x(device):
    if "::test_x[cuda] (" in os.getenv("PYTEST_CURRENT_TEST", ""):  # firstfail
        pytest.skip("A1-1: drifts")
    assert device
""",
    ".github/skips/A1-1.yml": """
format: 1
ticket: "A1-1"
skips:
  - test: "test_n.py::test_x[cuda]"
    reason: "drifts"
    added: 2026-12-31
""",
}


def test_an_edit_that_asks_for_the_test_s_name_is_not_outdated(skip, repo):
    commit(repo, BY_NAME)
    skip("audit", "--check")
    assert skip("sync").out == "Nothing to change.\n"
    skip("remove", "test_n.py::test_x[cuda]")
    assert "os" not in (repo / "test_n.py").read_text()

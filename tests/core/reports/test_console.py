"""Real runs of pytest and unittest, read back from what they print."""

import pytest

from bot.core.base.text import CHUNK
from bot.core.reports.align import by_file
from bot.core.reports.names import same_test
from bot.core.reports.read.limits import NotAReportError
from tests.support.forked import python
from tests.support.reports import read, statuses

FILES = {
    "test_a.py": """
import pytest

@pytest.mark.parametrize("n", ["a b", "x - y", "FAILED"])
def test_ids(n):
    assert n != "x - y"

@pytest.fixture
def broken_teardown():
    yield
    raise OSError("busy")

def test_teardown(broken_teardown): pass

@pytest.mark.xfail
def test_expected(): assert 0

def test_same():
    print("=== test session starts ===\\n=== 9 passed in 0.1s ===\\nRan 9 tests in 0.1s\\n\\nOK")
    raise KeyError("first")

@pytest.mark.parametrize("n", range(90))
def test_many(n): pass
""",
    "test_b.py": """
import pytest

@pytest.mark.skip(reason="no GPU")
def test_skipped(): pass

def test_same(): raise KeyError("second")
""",
}
PER_FILE = {
    "test_a.py": {"passed": 92, "failed": 2, "error": 1, "skipped": 1},
    "test_b.py": {"failed": 1, "skipped": 1},
}
TOTALS = {"passed": 92, "failed": 3, "error": 1, "skipped": 2}
FAILING = {
    "test_a.py::test_ids[x - y]": "failed",
    "test_a.py::test_teardown": "error",
    "test_a.py::test_same": "failed",
    "test_b.py::test_same": "failed",
}

UNITTEST = '''
import unittest

class Good(unittest.TestCase):
    def test_prints(self): print("hello", flush=True)
    def test_documented(self):
        """Has a docstring."""
    @unittest.skip("no GPU")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_expected(self): self.fail()
    @unittest.expectedFailure
    def test_unexpected(self): pass
    def test_subtests(self):
        for n in range(3):
            with self.subTest(n=n): self.assertEqual(n, 0)
    def test_error(self): raise KeyError("bias")

class NoSetup(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no device")
    def test_never(self): pass
'''


def run(folder, files, *arguments):
    for name, source in files.items():
        (folder / name).write_text(source)
    return python("-m", *arguments, cwd=folder).stdout


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return run(tmp_path_factory.mktemp("run"), FILES, "pytest", "--color=yes")


@pytest.mark.parametrize(
    ("flags", "knows_files"),
    [
        ("-v", True),
        ("-rN", True),
        ("-q", False),
        ("-rA --tb=short", True),
        ("-v -pxdist -n1", True),
    ],
)
def test_pytest(flags, knows_files, tmp_path):
    output = run(tmp_path, FILES, "pytest", "--junitxml=j.xml", *flags.split())
    (report,) = read(output)
    (xml,) = read((tmp_path / "j.xml").read_bytes())
    assert report.totals() == xml.totals() == TOTALS
    assert FAILING.items() <= statuses(report).items()
    assert (by_file(report) == PER_FILE) == knows_files
    messages = {test.id: test.message for test in report.tests}
    assert "KeyError: 'first'" in messages["test_a.py::test_same"]
    assert "KeyError: 'second'" in messages["test_b.py::test_same"]
    for test in report.tests:
        assert [other.status for other in xml.tests if same_test(test.id, other.id)] == [
            test.status
        ]


def test_ids_from_junit_run_their_test(tmp_path):
    run(tmp_path, FILES, "pytest", "--junitxml=j.xml", "-o", "junit_family=xunit1")
    (report,) = read((tmp_path / "j.xml").read_bytes())
    failed = [test.id for test in report.tests if test.status == "failed"]
    assert read(run(tmp_path, {}, "pytest", *failed))[0].totals() == {"failed": 3}


@pytest.mark.parametrize(("prefix", "escape"), [("", "\x1b"), ("test\tRun tests\t", "^[")])
def test_in_a_jobs_log(plain, prefix, escape):
    printed = plain.replace("\x1b", escape).splitlines()
    lines = ["##[group]Run pytest", *printed, "##[error]Process completed"]
    log = "".join(f"{prefix}2025-01-02T03:04:05.6789012Z {line}\r\n" for line in lines)
    assert read(log.encode("utf-16")) == read(plain)
    assert by_file(read(log)[0]) == PER_FILE


def test_two_runs_in_one_log(plain):
    assert [report.totals() for report in read(plain * 2)] == [TOTALS, TOTALS]


def test_a_cancelled_run_gives_what_it_holds(plain):
    (report,) = read(plain[: plain.index("test_b.py")])
    assert report.cut_short
    assert list(by_file(report)) == ["test_a.py"]
    assert report.totals()["failed"] == 2


def test_a_file_that_cannot_be_collected(tmp_path):
    (report,) = read(run(tmp_path, {"test_c.py": "import absent_module"}, "pytest"))
    assert statuses(report) == {"test_c.py": "error"}
    assert "No module named 'absent_module'" in report.tests[0].message


def test_reruns_and_output_between_a_name_and_its_outcome():
    (report,) = read(
        "t.py::test_a RERUN\nt.py::test_a PASSED [0.01s]\nt.py::test_b loading...\nPASSED\n"
        "==== 2 passed, 1 rerun in 61.00s (0:01:01) ====\n"
    )
    assert [(test.status, test.flaky) for test in report.tests] == [
        ("passed", True),
        ("passed", False),
    ]


@pytest.mark.parametrize("flags", [[], ["-v"]])
def test_unittest(flags, tmp_path):
    output = run(tmp_path, {"test_u.py": UNITTEST}, "unittest", *flags)
    (report,) = read(output)
    assert report.totals() == {"passed": 2, "failed": 2, "error": 2, "skipped": 2}
    assert {test.id for test in report.tests if test.status in ("failed", "error")} == {
        "test_u.Good.test_unexpected",
        "test_u.Good.test_subtests",
        "test_u.Good.test_error",
        "test_u.NoSetup.setUpClass",
    }
    assert bool(report.unnamed) != bool(flags)
    assert not report.cut_short
    assert read(output[: output.index("Ran 7")])[0].cut_short
    assert len(read(output * 2)) == 2


def test_unittest_before_python_3_11():
    (report,) = read("test_x (__main__.TestNN) ... ok\n\nRan 1 test in 0.1s\n\nOK\n")
    assert statuses(report) == {"TestNN.test_x": "passed"}


@pytest.mark.parametrize(
    "log", ["Copyright (C) 2020\nchecking ... ok\n", "FAIL\texample.com/pkg\t0.1s\n", "....\n"]
)
def test_other_logs_hold_no_results(log):
    with pytest.raises(NotAReportError):
        read(log)


@pytest.mark.parametrize(
    "saved",
    [
        lambda log: log.replace(" ", "\xa0"),
        lambda log: log.replace("\n", "\r"),
        lambda log: "".join(f"[2026-05-01T08:00:00.250Z] {x}" for x in log.splitlines(True)),
        lambda log: "".join(f"\x1b_bk;t=1777622400000\x07{x}" for x in log.splitlines(True)),
        lambda log: "#" * (CHUNK - 700) + "\r\n" + log.replace("\n", "\r\n"),
    ],
    ids=["no-break spaces", "CR", "Jenkins", "Buildkite", "across chunks"],
)
def test_however_a_log_was_saved(plain, saved):
    assert read(saved(plain)) == read(plain)


def test_an_outcome_below_live_logs():
    log = "t.py::test_a PASSED\nt.py::test_b \n-- live log --\nINFO warm\nFAILED [100%]\n"
    assert statuses(*read(log)) == {"t.py::test_a": "passed", "t.py::test_b": "failed"}

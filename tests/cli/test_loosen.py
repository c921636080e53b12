"""`firstfail loosen` on a real checkout, with pytest's own logs and reports."""

import json
import os
import shlex

import pytest

from tests.support.forked import python
from tests.support.skipping import commit, files_in

SOURCE = """\
import os

import pytest


def test_near():
    assert 1 + float(os.environ["NEAR"]) == pytest.approx(1, abs=1e-4)


def test_other():
    assert 1 + float(os.environ["OTHER"]) == pytest.approx(1, abs=1e-4)
"""
TORCH = """\
class dtype(str):
    def __repr__(self):
        return f"torch.{self}"

class device(str):
    type = property(str.__str__)

    def __repr__(self):
        return f"device(type='{self}')"

float32 = dtype("float32")
half = float16 = dtype("float16")
"""
CONFTEST = """\
import pytest
import torch

def pytest_generate_tests(metafunc):
    pairs = [(device, dtype) for device in ("cpu", "cuda") for dtype in ("float16", "float32")]
    metafunc.parametrize("device_name, dtype_name", pairs)

@pytest.fixture
def device(device_name):
    return torch.device(device_name)

@pytest.fixture
def dtype(dtype_name):
    return getattr(torch, dtype_name)
"""
HOOKED = """\
import torch
from pytest import approx, mark

def test_two(device, dtype):
    e = 3.0 * (device == "cpu" and dtype == torch.float16)
    assert e == approx(0.0, abs=1)

@mark.parametrize("avg", ["micro", "macro"])
def test_three(device, dtype, avg):
    e = 3.0 * (device == "cpu" and dtype == torch.float16 and avg == "micro")
    assert e == approx(0.0, abs=1.0)
    assert avg

def test_alias(device, dtype):
    e, tol = 3.0 * (dtype == torch.half), 1 if dtype == torch.half else 1.0
    assert e == approx(0.0, abs=tol)

@mark.usefixtures("device", "dtype")
@mark.parametrize("avg", ["micro", "macro"])
def test_hidden(request, avg):
    e = 3.0 * ("cpu-float16-micro" in request.node.name)
    assert e == approx(0.0, abs=1)
"""


@pytest.fixture
def results(repo, tmp_path):
    """Run the tests with these errors. Return the log as Actions keeps it, and the report."""
    commit(repo, {"test_a.py": SOURCE})

    def run(near, other=0):
        log, report = tmp_path / f"{near}.log", tmp_path / f"{near}.xml"
        own = {"NEAR": str(near), "OTHER": str(other), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        options = ["-p", "no:cacheprovider", "--color=yes", f"--junitxml={report}"]
        printed = python("-m", "pytest", *options, env=os.environ | own).stdout.encode()
        stamped = (b"2026-03-02T09:15:00.0000000Z " + line for line in printed.splitlines(True))
        log.write_bytes(b"".join(stamped))
        return log, report

    return run


def test_the_greatest_error_of_a_log_and_a_report_counts(firstfail, repo, results):
    files = results(1.5e-4)[0], results(3e-4)[1]
    done = firstfail("loosen", "--from", *files, "--json", cwd=repo)
    row = json.loads(done.stdout)
    assert (done.returncode, row["test"], row["new"]) == (0, "test_a.py::test_near", 5e-4)
    assert (repo / "test_a.py").read_text() == SOURCE.replace("1e-4", "5e-4", 1)
    edited, again = files_in(repo), firstfail("loosen", "--from", *files, cwd=repo)
    assert (again.returncode, files_in(repo)) == (1, edited)
    assert "no longer matches" in again.stderr
    assert "no failure that" in firstfail("loosen", "--from", results(4e-5)[0], cwd=repo).stderr


def test_one_refusal_stops_every_edit_unless_tests_are_named(firstfail, repo, results):
    log, before = results(3e-4, other=0.01)[0], files_in(repo)
    refused = firstfail("loosen", "--from", log, cwd=repo)
    assert (refused.returncode, files_in(repo)) == (1, before)
    assert "test_other: the error is" in refused.stderr
    assert "no failure of it" in firstfail("loosen", "test_x", "--from", log, cwd=repo).stderr
    named = firstfail("loosen", "test_near", "--from", "-", stdin=log.read_bytes(), cwd=repo)
    assert named.returncode == 0
    assert "+    assert" in named.stdout
    assert (repo / "test_a.py").read_text() == SOURCE.replace("1e-4", "5e-4", 1)


@pytest.mark.parametrize("kind", ["log", "report"])
def test_ids_that_a_hook_makes_are_read_from_the_printed_arguments(firstfail, repo, tmp_path, kind):
    commit(repo, {"torch.py": TORCH, "conftest.py": CONFTEST, "test_a.py": HOOKED})
    report, env = tmp_path / "a result", os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = python("-m", "pytest", "-p", "no:cacheprovider", f"--junitxml={report}", env=env)
    if kind == "log":
        report.write_text(done.stdout)
    cause, _, command = firstfail("loosen", "--from", report, cwd=repo).stderr.splitlines()
    assert "test_hidden[cpu-float16-micro]" in cause
    assert "which argument `cpu` in the id" in cause

    shown = firstfail(*shlex.split(command)[1:], cwd=repo).stdout
    assert [line[1:].strip() for line in shown.splitlines() if line.startswith("+")] == [
        "assert e == approx(",
        '0.0, abs=5 if device.type == "cpu" and dtype == torch.float16 else 1',
        ")",
        "assert e == approx(0.0, abs=5.0 if dtype == torch.float16 else 1.0)",
        "e, tol = 3.0 * (dtype == torch.half), 5 if dtype == torch.half else 1.0",
    ]
    assert "test_alias[cpu-float16] and 1 more, line" in shown
    assert "differs only in `device.type` and `avg`." in shown
    assert shown.endswith("In `test_three`, a later comparison may fail next.\n")


def test_a_log_with_more_failures_than_are_read_is_refused(firstfail, repo):
    commit(repo, {"test_a.py": SOURCE})
    each = "____ test_a[{0}] ____\ntest_a.py:7: in test_a\n    assert f()\nE   assert 0\n"
    failures = "".join(map(each.format, range(501)))
    names = "".join(f"FAILED test_a.py::test_a[{n}] - assert 0\n" for n in range(501))
    log = (
        f"==== FAILURES ====\n{failures}==== short test summary info ====\n{names}"
        "==== 501 failed in 1.00s ====\n"
    )
    refused = firstfail("loosen", "--from", "-", stdin=log.encode(), cwd=repo)
    assert "over 500 tests failed" in refused.stderr

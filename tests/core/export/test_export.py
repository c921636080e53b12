"""`firstfail skip export`, read by the real runners."""

import json
import re
import shutil
import subprocess

import pytest

from tests.support import skip_cases as cases
from tests.support.forked import python
from tests.support.skipping import commit, run_pytest
from tests.support.tools import needs

X, Y = "test_a.py::TestA::test_x", "test_a.py::TestB::test_x"
PASSING = "def test_edges():\n    pass\n\n\ndef test_other():\n    pass\n"
needs_ctest = needs(shutil.which("ctest"), "CMake")


def track(repo, *tests, files=None, **options):
    """List tests in the ledger, with no edit in the source."""
    entries = [{"test": test, "reason": "drifts", "glob": "*" in test, **options} for test in tests]
    ledger = json.dumps({"ticket": "#1", "skips": entries})
    commit(repo, {".github/skips/issue-1.yml": ledger, **(files or {})})


def listed_by_ctest(folder, names, arguments):
    (folder / "CTestTestfile.cmake").write_text(
        "".join(f"add_test([=[{n}]=] true)\n" for n in names)
    )
    listed = subprocess.check_output(["ctest", "--show-only", *arguments], cwd=folder, text=True)
    return re.findall(r"Test +#\d+: (.*)", listed)


def test_googletest_and_bazel_take_their_own_names(skip, repo):
    assert skip("export", "--format", "gtest").out == ""
    track(repo, "Conv.Fp16", "Gpu/Pad.Edge/3", "Norm.*Half", "//lib:conv_test", "blas (c++)", X)
    gtest = skip("export", "--format", "gtest")
    assert gtest.out == "--gtest_filter=-Conv.Fp16:Gpu/Pad.Edge/3:Norm.*Half\n"
    assert "blas (c++) is left out" in gtest.err
    assert skip("export", "--format", "bazel").out.splitlines() == [
        "--test_env=GTEST_FILTER=-Conv.Fp16:Gpu/Pad.Edge/3:Norm.*Half",
        "--",
        "-//lib:conv_test",
    ]


@pytest.mark.parametrize(
    ("condition", "on", "is_exported", "note"),
    [
        ("rocm", [], False, "left out 1 skip for rocm"),
        ("rocm", ["mi300"], True, ""),
        ("rocm", ["h100"], False, ""),
        ("mi300", ["rocm"], False, "left out 1 skip for mi300"),
        ("rocm+windows", ["mi300", "windows"], True, ""),
        ("rocm+windows", ["rocm"], False, "left out 1 skip for rocm+windows"),
        ("rocm+torch>=2.11", ["rocm", "torch==2.11.1"], True, ""),
        ("rocm+torch>=2.11", ["rocm+torch==2.9"], False, ""),
        ("rocm+torch>=2.11", ["cuda"], False, ""),
    ],
)
def test_a_skip_is_exported_where_its_condition_holds(skip, repo, condition, on, is_exported, note):
    track(repo, "Conv.Fp16", platforms=[condition])
    said = skip("export", "--format", "gtest", *(f"--on={each}" for each in on))
    assert bool(said.out) is is_exported
    assert note in said.err if note else not said.err


def test_a_version_that_was_not_given_is_asked_for(skip, repo):
    track(repo, "Conv.Fp16", platforms=["rocm+torch>=2.11"])
    for on in ("rocm", "rocm+torch>=2"):
        assert "torch==NUMBER" in skip("export", "--format", "gtest", "--on", on, status=1).err


@needs_ctest
def test_ctest_drops_just_the_listed_tests(skip, repo, tmp_path):
    kept = ["Conv.Fp16x", "ConvXFp16", "NormHalf", "pad1"]
    exact = ["Conv.Fp16", "blas-level3 (c++)", "pad[1]", "a|b^$"]
    track(repo, *exact, "Norm.*Half")
    arguments = skip("export", "--format", "ctest").out.splitlines()
    assert listed_by_ctest(tmp_path, [*kept, *exact, "Norm.L2Half"], arguments) == kept


@needs_ctest
def test_a_pattern_that_ctest_would_ignore_is_refused(skip, repo, tmp_path):
    names = [f"Convolution.Case{number:04}" for number in range(1900)]
    track(repo, *names[:1800])
    arguments = skip("export", "--format", "ctest").out.splitlines()
    assert listed_by_ctest(tmp_path, names[1795:1801], arguments) == [names[1800]]
    track(repo, *names)
    assert "too long for CTest" in skip("export", "--format", "ctest", status=1).err


@pytest.mark.parametrize(
    ("name", "option"), [("Ty/1.Sum", "NO_PRETTY_TYPES"), ("Smoke/P.Gemm/1", "NO_PRETTY_VALUES")]
)
def test_a_case_that_cmake_renames_is_refused(skip, repo, name, option):
    track(repo, name, files={"CMakeLists.txt": "gtest_discover_tests(unit)\n"})
    assert option in skip("export", "--format", "ctest", status=1).err
    commit(repo, {"CMakeLists.txt": f"gtest_discover_tests(unit\n  {option})\n"})
    assert "--exclude-regex" in skip("export", "--format", "ctest").out


def test_pytest_drops_just_the_listed_tests(skip, repo):
    files = {"test_a.py": cases.PLAIN, "test_ids.py": cases.IDS}
    track(repo, Y, "test_ids.py::test_ids[a b]", "test_ids.py::test_mm[11-*", files=files)
    kept = run_pytest(repo, *skip("export", "--format", "pytest").out.splitlines())
    assert {test.rpartition("::")[2] for test in run_pytest(repo).keys() - kept.keys()} == {
        "test_x",
        "test_ids[a b]",
        "test_mm[11-float16]",
        "test_mm[11-bfloat16]",
    }


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (X, "would also drop TestA::test_x_more"),
        ("test_ids.py::test_ids[a b]", "would also drop test_ids[a b]c]"),
        ("test_ids.py::*-float16]", "a final *"),
        ("test_a.py::TestA::test_pad1", "another generated name"),
    ],
)
def test_what_pytest_would_widen_is_refused(skip, repo, test, cause):
    files = {"test_a.py": cases.PLAIN, "test_ids.py": cases.IDS.replace('"1.5"', '"a b]c"')}
    track(repo, test, Y, files=files)
    said = skip("export", "--format", "pytest", status=1)
    assert cause in said.err and not said.out


def test_a_skip_in_the_source_needs_no_exact_argument(skip, repo):
    commit(repo, {"test_a.py": cases.PLAIN})
    skip("add", X, "--ticket", "#1", "--reason", "drifts")
    said = skip("export", "--format", "pytest")
    assert said.out == "" and "left to its skip in the source" in said.err


@pytest.mark.parametrize(("start", "given"), [("", "."), ("", "kernels"), ("kernels/tests", ".")])
def test_a_subprojects_test_is_dropped_wherever_pytest_starts(
    skip, repo, monkeypatch, start, given
):
    files = {"kernels/pytest.ini": "[pytest]\n", "kernels/tests/test_blur.py": PASSING}
    track(repo, "kernels/tests/test_blur.py::test_edges", files=files)
    monkeypatch.chdir(repo / start)
    arguments = skip("export", "--format", "pytest").out.splitlines()
    assert "1 passed, 1 deselected" in python("-m", "pytest", "-q", given, *arguments).stdout


def test_a_subprojects_spelling_never_drops_a_test_of_the_root(skip, repo):
    files = {"sub/pytest.ini": "", "sub/test_blur.py": PASSING, "test_blur.py": PASSING}
    track(repo, "sub/test_blur.py::test_edges", files=files)
    said = skip("export", "--format", "pytest")
    assert said.out == "--deselect=sub/test_blur.py::test_edges\n" and "export there" in said.err


def test_a_checkout_of_another_user_is_exported_but_not_audited(skip, repo, monkeypatch):
    track(repo, "Conv.Fp16")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(repo / "none"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert skip("export", "--format", "gtest").out == "--gtest_filter=-Conv.Fp16\n"
    assert f"safe.directory {repo.resolve()}" in skip("audit", status=1).err

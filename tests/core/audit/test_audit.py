"""`firstfail skip audit` on real repositories, and the readers of hand-written skips."""

import asyncio
from datetime import UTC, date, datetime
from textwrap import dedent

import pytest

from bot.core.audit.sources import skips_in
from bot.core.base.errors import RefusedError
from tests.support import skip_cases as cases
from tests.support.schemas import checked_standin
from tests.support.skipping import Files, as_bytes, commit, git

X, Y = "test_a.py::TestA::test_x", "test_a.py::TestB::test_x"
WHY = ("--ticket", "SWDEV-1", "--reason", "fp16 is off")

PYTHON = '''
    import unittest
    from unittest import SkipTest, skip as off

    import pytest as pt

    pytestmark = pt.mark.skipif(OLD, reason="needs 3.12")
    needs_gpu = pt.mark.skip("no GPU")


    # Tracked in o/r#1.
    @off("whole class")
    class TestOff(unittest.TestCase):
        """Not a skip: pytest.skip("in a docstring")."""

        @unittest.expectedFailure  # SWDEV-2
        def test_expected(self):
            reader.skip(3)
            with self.assertRaises(SkipTest):
                pass

        @skipIfRocm
        @unittest.skipIf(True, "always, " + "#3")
        def test_decorated(self):
            pass

        def test_guarded(self):
            # See https://github.com/o/r/issues/4
            if FP16:
                self.skipTest(f"flaky on {GPU}")

        async def test_raises(self):
            raise SkipTest

        def test_after_return(self):
            if READY:
                return
            self.skipTest("not ready")


    @pt.mark.parametrize(
        "dtype",
        [
            "f32",  # gh-99
            pt.param("f16", marks=pt.mark.xfail(reason="drifts")),  # gh-5
        ],
    )
    def test_parameters(dtype, skip):
        skip("an argument")


    def helper():
        pt.skip("depends on the caller")
'''

NATIVE = """
    // TEST(Conv, DISABLED_Commented) {}
    const char* text = "TEST(Conv, DISABLED_Quoted)";

    // Drifts, see #6.
    TEST_F(Conv,
           DISABLED_Fp16) {}
    TYPED_TEST_P(DISABLED_Pad, Edge) {}
    #define MAYBE_Big DISABLED_Big
    TEST(Conv, Bf16) {
      GTEST_SKIP() << "SWDEV-7: " << "wrong";
    }
    TEST(Conv, Fp8) {
      if (!HasFp8()) GTEST_SKIP() << "needs fp8";
    }
"""


def found(path, source):
    return [
        (s.test.removeprefix(path), s.reason, *map(str, s.tickets), s.xfail, s.conditional)
        for s in skips_in(path, as_bytes(source))
    ]


def test_python_skips_written_by_hand():
    assert found("test_a.py", PYTHON) == [
        ("", "needs 3.12", False, True),
        ("", "no GPU", False, True),
        ("::TestOff", "whole class", "o/r#1", False, False),
        ("::TestOff::test_expected", "SWDEV-2", "SWDEV-2", True, False),
        ("::TestOff::test_decorated", "@skipIfRocm", False, True),
        ("::TestOff::test_decorated", "always, #3", "#3", False, False),
        ("::TestOff::test_guarded", "flaky on {GPU}", "o/r#4", False, True),
        ("::TestOff::test_raises", "", False, False),
        ("::TestOff::test_after_return", "not ready", False, True),
        ("::test_parameters[...]", "drifts", "#5", True, False),
        ("::helper", "depends on the caller", False, True),
    ]


def test_aliases_and_wrappers_are_listed_where_they_are_used():
    source = """
        import pytest

        expect = pytest.mark.xfail

        def xfail_param(*args, **kwargs):
            return pytest.param(*args, marks=[pytest.mark.xfail(**kwargs)])

        @expect(OLD, reason="{}: {}".format(what, error))
        @pytest.mark.parametrize("x", [xfail_param("a", reason="#1"), skipif_param(1, condition=B)])
        def test_a(x): ...
    """
    assert found("test_a.py", source) == [
        ("::test_a", "{what}: {error}", True, True),
        ("::test_a[...]", "#1", "#1", True, False),
        ("::test_a[...]", "@skipif", False, True),
    ]


def test_googletest_skips_written_by_hand():
    assert found("a_test.cc", NATIVE) == [
        ("Conv.Fp16", "Drifts, see #6.", "#6", False, False),
        ("Pad.Edge", "", False, False),
        ("Big", "", False, True),
        ("Conv.Bf16", "SWDEV-7: wrong", "SWDEV-7", False, False),
        ("Conv.Fp8", "needs fp8", False, True),
    ]


def test_a_skip_in_a_table_is_named_by_its_row():
    table = """
        OPS = [
            OpInfo("blur"),
            OpInfo("sharpen", skips=(
                # See #8.
                DecorateInfo(unittest.skip("drifts"), "TestRefs", "test_double"),
                DecorateInfo(unittest.expectedFailure, "TestOut", device_type="cuda"),
            )),
        ]
        MARKS: dict = {"fft": pytest.mark.skip("slow")}
    """
    assert found("test_a.py", dedent(table) + "import unittest, pytest") == [
        ("::OPS[sharpen, TestRefs, test_double]", "drifts", "#8", False, False),
        ("::OPS[sharpen, TestOut]", "", True, True),
        ("::MARKS[fft]", "slow", False, False),
    ]


def test_the_languages_that_were_not_searched_are_named(skip, repo):
    commit(repo, {"lib.rs": "#[ignore]\n", "a_test.go": "", "b_test.go": "", "docs/menu.js": ""})
    assert skip("audit").out.splitlines() == [
        "No skips in Python or GoogleTest sources.",
        "Not searched: 2 Go files and 1 Rust file.",
    ]


def test_a_condition_of_several_platforms_is_known(skip, repo):
    skip("add", "Conv.Fp16", *WHY, "--on", "rocm+windows+torch>=2.11")
    assert skip("audit", "--json").rows[0]["problems"] == []


def test_a_very_deep_expression_is_refused():
    with pytest.raises(RefusedError, match=r"test_a\.py"):
        skips_in("test_a.py", b"skipped = " + b"skip + " * 1500 + b"1\n")


def with_decorator(decorator):
    return cases.PLAIN.replace(b"    def test_x(", f"    {decorator}\n    def test_x(".encode(), 1)


@pytest.mark.parametrize(
    ("decorator", "status"),
    [
        ("@unittest.skip('later')", 1),
        ("@unittest.skipIf(ROCM, 'fails on ROCm')", 1),
        ("@unittest.skipIf(ROCM, 'numerical issues')", 1),
        ("@unittest.skipIf(ROCM, 'over the tolerance')", 1),
        ("@unittest.skipIf(ROCM, 'gives NaN')", 1),
        ("@unittest.skipIf(ROCM, 'requires NaN support')", 0),
        ("@unittest.skip('NumPy issue #4321')", 0),
        ("@unittest.skip('later, #12')", 0),
        ("@unittest.skipUnless(GPU, 'needs a GPU')", 0),
    ],
)
def test_check_wants_a_ticket_where_a_fault_is_hidden(skip, repo, decorator, status):
    commit(repo, {"test_a.py": with_decorator(decorator)})
    assert ("No ticket (1)" in skip("audit", "--check", status=status).out) == bool(status)
    assert X in skip("audit").out
    skip("audit", "--check", "--ignore", "no_ticket")


def test_ages_come_from_git_and_are_unknown_where_it_cannot_say(skip, repo, monkeypatch):
    old = with_decorator("@unittest.skip('old')")
    commit(repo, {"test_a.py": old}, when="2025-03-01T12:00:00Z")
    commit(repo, {"test_a.py": b"# Moved down.\n" + old}, when="2025-06-01T12:00:00Z")
    Files({"test_new.py": old}).write(repo)
    first, uncommitted = skip("audit", "--json").rows
    assert first["since"] == "2025-03-01"
    assert first["age_days"] == (datetime.now(UTC).date() - date(2025, 3, 1)).days
    assert uncommitted["age_days"] is None
    git(repo.parent, "clone", "--depth=1", repo.as_uri(), "shallow")
    monkeypatch.chdir(repo.parent / "shallow")
    assert [row["since"] for row in skip("audit", "--json").rows] == [None]


LEDGER = ".github/skips/SWDEV-1.yml"


@pytest.mark.parametrize(
    ("path", "old", "new", "problems"),
    [
        ("test_a.py", b"", b"", []),
        (LEDGER, b"fp16 is off", b"fp32 too", ["differs"]),
        (LEDGER, b'["lab"]', b'["lab", "rocm"]', ["differs"]),
        (".github/firstfail.yml", b"1 < 2", b"2 < 1", ["differs"]),
        (".github/firstfail.yml", b"lab", b"lav", ["unknown_platform"]),
        (LEDGER, b"TestA", b"TestB", ["not_written", "not_in_ledger"]),
        (LEDGER, b"test_a.py", b"test_b.py", ["no_test", "not_in_ledger"]),
        ("test_a.py", b"def test_x(", b"def test_renamed(", ["no_test", "not_in_ledger"]),
    ],
)
def test_drift(skip, repo, path, old, new, problems):
    config = "platforms:\n  lab: {when: 1 < 2}\n"
    commit(repo, {"test_a.py": cases.PLAIN, ".github/firstfail.yml": config})
    skip("add", X, *WHY, "--on", "lab")
    (repo / path).write_bytes((repo / path).read_bytes().replace(old, new))
    rows = skip("audit", "--json", "--check", status=int(bool(problems))).rows
    assert [problem for row in rows for problem in row["problems"]] == problems
    assert "hand" not in {row["kind"] for row in rows}


def test_a_file_that_cannot_be_read_spoils_only_itself(skip, repo):
    files = {"test_a.py": with_decorator("@unittest.skip('#1 \\x1b[2J')"), "test_b.py": "skip(\n"}
    commit(repo, files)
    good, bad = skip("audit", "--json").rows
    assert (good["test"], bad["source"]) == (X, "test_b.py")
    said = skip("audit", "--check", status=1)
    assert "not audited: test_b.py:1" in said.err
    assert "\x1b" not in skip("audit").out


def test_branches_show_what_is_missing_where(skip, repo, monkeypatch):
    commit(repo, {"test_a.py": cases.PLAIN})
    sources = {
        "release/1": b"",
        "release/2": b"\n" + cases.PLAIN,
        "release/3": with_decorator("@unittest.skip('off')"),
        "release/4": with_decorator("@unittest.skipUnless(GPU, 'needs a GPU')"),
    }
    for branch, source in sources.items():
        git(repo, "switch", "-c", branch, "main")
        commit(repo, {"test_a.py": source})
    git(repo, "switch", "main")
    skip("add", X, *WHY)
    commit(repo)
    git(repo, "branch", "release/5")
    git(repo.parent, "clone", repo.as_uri(), "clone")
    monkeypatch.chdir(repo.parent / "clone")
    row = skip("audit", "--json", "--check", "--branch", "release/*", status=1).rows[-1]
    assert list(row["branches"].values()) == ["no_test", "runs", "by_hand", "runs", "skipped"]
    assert row["missing_on"] == ["release/2", "release/4"]
    assert skip("audit", "--branch", "release/2", "--branch", "origin/release/5").out.endswith(
        "release/2 lacks 1 skip of this checkout.\n"
        "  here     release/2  origin/release/5  test\n"
        f"  skipped  MISSING    skipped           {X}\n"
    )
    assert "Did you mean 'main'" in skip("audit", "--branch", "mian", status=1).err
    skip("audit", "--branch=--all", status=1)


async def test_online_finds_closed_tickets(firstfail, skip, repo, tmp_path):
    commit(repo, {"test_a.py": cases.PLAIN})
    git(repo, "remote", "add", "origin", "git@github.com:octo/lib.git")
    skip("add", X, "--ticket", "#1", "--reason", "x")
    skip("add", Y, "--ticket", "#2", "--ticket", "SWDEV-1", "--reason", "x")
    assert "The state of 3 tickets is unknown" in skip("audit", "--check").out
    async with checked_standin(tmp_path / "github") as github:
        remote = github.add_repo("octo/lib", {"README.md": "A project.\n"})
        remote.open_issue("Fixed").close()
        remote.open_issue("Open")
        environment = {"GH_API_URL": github.api_url, "GH_TOKEN": github.user_token()}
        arguments = ("skip", "audit", "--online", "--check")
        done = await asyncio.to_thread(firstfail, *arguments, cwd=repo, env=environment)
    assert done.returncode == 1
    assert "1 needs attention. The state of 1 ticket is unknown." in done.stdout
    assert "#1 (fixed)" in done.stdout

"""Tests that a wrapper relays, or that only a project's own script names."""

from textwrap import dedent

import pytest

from tests.support.logs import facts_of, messages, step

UNITTEST = f"""\
{"=" * 70}
FAIL: test_norm (suite.Norms.test_norm)
{"-" * 70}
Traceback (most recent call last):
  File "suite.py", line 4, in test_norm
    self.assertEqual(a, b)
AssertionError: 1 != 2

{"-" * 70}
Ran 3 tests in 0.1s
"""
PYTEST = """\
=========================== short test summary info ============================
FAILED tests/test_a.py::test_sum - KeyError: 3
========================= 1 failed, 4 passed in 0.10s ==========================
"""
RELAYED = {
    UNITTEST: {"suite.Norms.test_norm": "AssertionError: 1 != 2"},
    PYTEST: {"tests/test_a.py::test_sum": "KeyError: 3"},
    "FAIL src/a.test.js\n  ● sums\n\n    no luck\n": {"sums": "no luck"},
    "  1 failing\n\n  1) sums:\n     Error: no luck\n": {"sums": "Error: no luck"},
    "running 1 test\ntest ops::sums ... FAILED\n": {"ops::sums": None},
}


def named(output, script="./ci.sh", exit_code=1):
    return messages(facts_of(step(script, output, exit_code) + step("ls", "")))


def behind(prefix, text):
    return "".join(f"{prefix.format(n % 10)}{line}\n" for n, line in enumerate(text.splitlines()))


@pytest.mark.parametrize("text", RELAYED, ids=["unittest", "pytest", "jest", "mocha", "cargo"])
@pytest.mark.parametrize(
    "prefix", ["    ", "[api] ", "@shop/web: ", "lib> ", "│ ", "[shard 2] 10:04:0{} INFO "]
)
def test_a_runner_is_read_behind_any_wrapper(prefix, text):
    facts = facts_of(step("./ci.sh", "starting\n" + behind(prefix, text), 1))
    assert messages(facts) == RELAYED[text]


def test_interleaved_programs_are_kept_apart_and_get_no_command():
    other = UNITTEST.replace("norm", "dot").replace("1 != 2", "3 != 4")
    pairs = zip(
        behind("[0] ", UNITTEST).split("\n"), behind("[1] ", other).split("\n"), strict=True
    )
    facts = facts_of(step("npm test", "\n".join(map("\n".join, pairs)), 1))
    assert [(test.id, test.message, test.command) for test in facts.tests] == [
        ("suite.Norms.test_norm", "AssertionError: 1 != 2", None),
        ("suite.Norms.test_dot", "AssertionError: 3 != 4", None),
    ]


@pytest.mark.parametrize("prefix", ["+", "- ", "> ", "# ", '    "'])
def test_quoted_output_names_no_test(prefix):
    assert named("diff\n" + behind(prefix, UNITTEST)) == {}


def test_output_inside_a_known_runners_failure_names_no_test():
    assert [*named("captured:\n" + behind("    ", UNITTEST) + PYTEST)] == [
        "tests/test_a.py::test_sum"
    ]


def test_a_step_that_passed_names_no_test():
    assert named("PASS test_a\nFAIL test_b\n" + behind("[api] ", UNITTEST), exit_code=0) == {}


def test_unittest_that_was_cut_off_before_its_report():
    assert [
        *named("""
        test_a (suite.Norms.test_a) ... ERROR
        test_b (suite.Norms.test_b) ... ok
        test_c (suite.Norms)
        Norms are positive ... FAIL
    """)
    ] == ["suite.Norms.test_a", "suite.Norms.test_c"]


@pytest.mark.parametrize(
    "output",
    [
        "PASS: dot product\nFAIL: long sums\n# FAIL:  1",
        "[ OK ] dot product\n[FAIL] long sums (0.2s)\nSome tests failed",
        "ok   - dot product\nFAIL - long sums\nSome tests failed",
        "✓ dot product\n✗ long sums\n1 test failed",
        "✅ dot product\n❌ long sums\nTests: 1 passed, 1 failed",
        "dot product ... ok\nlong sums ..... FAILED  12 ms\n1 of 2 tests failed.",
        "dot product:   OK\nlong sums:     FAIL (0.06s)\n1 out of 2 tests failed",
        "dot product | ✓ Passed | 4 s\nlong sums   | ✖ Failed | 2 s\nTest run failed",
        "Testing dot product...\n  PASS\nTesting long sums...\n  FAIL\n2 tests, 1 failure",
        "[1/2] dot product [PASS]\n[2/2] long sums [TIMEOUT]\nTests failed: 1",
        "✗ long sums\nTEST RUN FAILED\nFailed:   1",
        "Failed tests:\n  - long sums (exit 1)\nSee the logs",
        "[error] The following tests failed:\n[error] \tlong sums\n[error] done",
    ],
)
def test_a_scripts_own_results(output):
    assert [*named(output)] == ["long sums"]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("PASS test_a\nFAIL test_b: off by 3\n  in row 2", {"test_b": "off by 3\n  in row 2"}),
        ("✓ adds\n✗ divides - by zero\n1 test failed", {"divides": "by zero"}),
        ("✓ math - adds\n✗ math - divides\n1 test failed", {"math - divides": None}),
        ("✓ a\n✗ errors reach the caller\n✗ Some tests failed", {"errors reach the caller": None}),
        ("2 tests failed:\n    test_os test_re\n\nDone", {"test_os": None, "test_re": None}),
        ("Failed tests: a_test.sh, b_test.sh", {"a_test.sh": None, "b_test.sh": None}),
        ("FAIL: no row\nFAIL: test_b - late\nFailed tests:\n  test_b", {"test_b": "late"}),
        ("a.test.ts failed twice\nSome tests failed", {"a.test.ts": None}),
    ],
)
def test_names_and_messages(output, expected):
    assert named(output) == expected


def test_the_steps_command_can_show_that_results_are_tests():
    output = "PASS: dot product\nFAIL: long sums"
    assert [*named(output, "bash tests/run.sh")] == ["long sums"]
    assert named(output, "test -f x && ./verify.sh") == {}


@pytest.mark.parametrize(
    "output",
    [
        "PASS build\nFAIL lint\nFAIL type check\nFAIL unit tests\n3 tests failed",
        "✓ packages/web\n✗ packages/api\n✗ @shop/db\n2 tests failed",
        "✅ Server started\n❌ Database is not ready\nTests failed",
        "✅ Funds sent\n❌ FAIL: Balance is too low\nDone",
        "FAIL Required test coverage of 70% not reached\nTests failed",
        "FAILED: tests/test_dot\nninja: build stopped: subcommand failed.\nTests failed",
        "[INFO] Core ..... SUCCESS [  1.2 s]\n[INFO] Io ..... FAILURE [  5.4 s]\n1 test failed",
        "FAIL\texample.com/lib\t0.1s\n1 test failed",
        "test_dot.c failed to compile\nTests failed",
        "+ echo 'FAIL test_b'\nTests failed",
        "Failed tests:\nSee the report for more",
        "✓ adds\n✗ known to be wrong\nTests failed: 0",
    ],
)
def test_other_things_that_fail_are_no_tests(output):
    assert named(output, "make test") == {}


def test_a_formatter_that_lists_test_files_names_no_test():
    assert named("✓ tests/test_a.py\n✗ tests/test_b.py\n1 failed", "./format.sh") == {}


def test_only_an_announced_retry_clears_a_scripts_test():
    output = "PASS test_a\nFAIL test_b\nFAIL test_c\n{}\nPASS test_b"
    assert [*named(output.format("Retrying"))] == ["test_c"]
    assert [*named(output.format("Second model"))] == ["test_b", "test_c"]


def test_a_python_file_that_calls_its_own_tests():
    traceback = dedent("""
        Traceback (most recent call last):
          File "tests/test_gemm.py", line 9, in <module>
            test_half()
          File "tests/test_gemm.py", line 4, in test_half
            assert error < 0.1
        AssertionError: 0.4
    """)
    [test] = facts_of(step("python tests/test_gemm.py", traceback, 1)).tests
    assert (test.id, test.message, test.command) == ("test_half", "AssertionError: 0.4", None)
    assert named(traceback.replace("tests/test_gemm", "deploy")) == {}


def test_a_bare_name_does_not_make_two_errors_the_same():
    first, second = (
        facts_of(step("./ci.sh", f"{error}\n✗ test_io.py\n1 test failed", 1))
        for error in ("a.c:1:2: error: no such row", "a.c:1:2: error: too many rows")
    )
    assert first.tests == second.tests != ()
    assert first.signature != second.signature

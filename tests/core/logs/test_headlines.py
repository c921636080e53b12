"""What an excerpt shows of failing tests, when their output doesn't all fit."""

import pytest

from bot.core.logs.model import JobLog, LogRule
from bot.core.logs.words import as_json
from tests.support.logs import chatter, facts_of, quoted, step


def pytest_output(errors, *, summary_has_errors=True):
    frames = "".join(f"lib/layer{n}.py:{n}: in call\n    return inner(x)\n" for n in range(6))
    sections = [f"____ test_{n} ____\n{frames}E   {error}\n" for n, error in enumerate(errors)]
    summary = [
        f"FAILED test_a.py::test_{n}" + (f" - {error}" if summary_has_errors else "")
        for n, error in enumerate(errors)
    ]
    output = ["==== FAILURES ====\n", *sections, "==== short test summary info ====\n"]
    return "".join(output) + "\n".join(summary) + "\n", summary


def key_errors(count):
    return [f"KeyError: '{letter}'" for letter in "abcdefghijklmnopqrstuvwxyz"[:count]]


def test_each_failure_is_quoted_before_any_gets_a_frame():
    output, summary = pytest_output(key_errors(20))
    assert quoted(facts_of(step("pytest", output, 1))) == summary


def test_a_summary_without_errors_is_quoted_with_each_tests_own():
    errors = key_errors(10)
    output, summary = pytest_output(errors, summary_has_errors=False)
    assert quoted(facts_of(step("pytest", output, 1))) == [*(f"E   {e}" for e in errors), *summary]


def test_a_rare_error_is_quoted_among_many_tests_that_failed_alike():
    alike = ["ImportError: no kernels"] * 30
    output, summary = pytest_output([*alike, "KeyError: 'rope'", *alike])
    assert {summary[0], summary[30]} <= set(quoted(facts_of(step("pytest", output, 1))))


def test_an_exception_is_quoted_by_its_message_where_that_is_on_the_next_line():
    said = [f"Not equal to tolerance rtol=1e-0{n}" for n in range(10)]
    output, _ = pytest_output([f"AssertionError:\nE   {text}" for text in said])
    assert {f"E   {text}" for text in said} <= set(quoted(facts_of(step("pytest", output, 1))))


def test_tests_without_a_message_leave_room_for_an_error():
    names = "".join(f"FAILED test_a.py::test_{n}\n" for n in range(30))
    output = f"  E   ImportError: no kernels\n{chatter(40)}{names}"
    assert "  E   ImportError: no kernels" in quoted(facts_of(step("./check", output, 1)))


def test_a_compilers_error_is_quoted_beside_more_tests_than_fit():
    error = "kernel.c:3:9: error: unknown type name 'half'"
    output = f"{error}\n{chatter(300)}{pytest_output(key_errors(26))[0]}"
    assert error in quoted(facts_of(step("./check", output, 1)))


def test_a_stopped_step_shows_its_last_line_beside_more_tests_than_fit():
    output = (
        f"{pytest_output(key_errors(26))[0]}linking kernels\n##[error]The operation was canceled."
    )
    assert "linking kernels" in quoted(facts_of(step("./check", output)))


def test_a_repositorys_rule_is_quoted_from_inside_one_of_many_tests():
    drift = "DRIFT: sum is off by 9 ulp"
    output = pytest_output(key_errors(26))[0].replace("test_22 ____\n", f"test_22 ____\n{drift}\n")
    assert drift in quoted(facts_of(step("pytest", output, 1), LogRule("drift", "^DRIFT: ")))


def test_tests_of_a_step_that_passed_do_not_crowd_out_the_failed_step():
    log = step("pytest || true", pytest_output(key_errors(20))[0])
    assert quoted(facts_of(log + step("./pack", "##[error]No such tag", 1))) == ["No such tag"]


def test_a_missing_fixture_is_quoted_without_those_that_exist():
    output = (
        "==== ERRORS ====\n____ ERROR at setup of test_a ____\nE       fixture 'gpu' not found\n"
        ">       available fixtures: cache, capsys\n"
        ">       use 'pytest --fixtures [testpath]' for help on them.\n"
    )
    lines = quoted(facts_of(step("pytest", output, 1)))
    assert [line for line in lines if "fixture" in line] == ["E       fixture 'gpu' not found"]


def test_each_panic_is_quoted_with_the_values_that_it_compared():
    panics = [
        f"thread 'sums::case_{n}' (61{n}) panicked at src/sums.rs:{n}:9:\n"
        f"assertion `left == right` failed\n  left: {'a' * n}\n right: {'b' * n}\n"
        for n in range(1, 6)
    ]
    output = "".join(
        f"---- sums::case_{n} stdout ----\n{chatter(9)}{panic}\n"
        for n, panic in enumerate(panics, 1)
    )
    assert quoted(facts_of(step("cargo test", output, 101))) == "".join(panics).splitlines()


def test_a_dart_test_is_quoted_with_the_title_of_its_group():
    title = "❌ test/sum_test.dart: adds halves (failed)"
    output = f"##[group]{title}\nExpected: <1>\n  Actual: <0>\n##[endgroup]\n✅ adds ones\n"
    assert quoted(facts_of(step("dart test", output, 1))) == [
        title,
        "Expected: <1>",
        "  Actual: <0>",
    ]


def test_a_compilers_error_is_quoted_without_the_warnings_and_passes_around_it():
    error = "[error] /w/Sum.scala:3:4: not found: value half"
    output = f"  + adds ones - 68 ms\n{error}\n[warn] /w/Sum.scala is unused\nhint: try again\n"
    lines = quoted(facts_of(step("sbt test", output + chatter(60), 1)))
    assert [line for line in lines if "working" not in line] == [error]


def test_warnings_are_quoted_where_they_are_the_failure():
    output = "[warn] src/a.js\n[warn] Code style issues found in the above file.\n"
    assert quoted(facts_of(step("prettier -c .", output + chatter(60), 1)))[0] == "[warn] src/a.js"


@pytest.mark.parametrize("code_page", ["utf-8", "cp437", "cp850", "cp1252"])
def test_a_playwright_test_is_named_though_powershell_garbled_its_arrows(code_page):
    output = "Done\n  1) [firefox] > a.spec.ts:5:3 > Cart > adds ───\n\n    Error: no button\n"
    saved = output.replace(">", "\u203a").encode().decode(code_page)
    [test] = facts_of(step("npx playwright test", saved, 1)).tests
    assert (test.id, test.message) == ("a.spec.ts \u203a Cart \u203a adds", "Error: no button")


def test_a_runs_excerpt_quotes_one_of_the_jobs_that_failed_alike():
    tests = facts_of(step("pytest", pytest_output(key_errors(12))[0], 1))
    lint = facts_of(step("mypy", "a.py:1: error: Missing return statement", 1))
    jobs = [*(JobLog(f"test {n}", tests) for n in range(30)), JobLog("lint", lint)]
    answer = as_json("run", jobs)
    assert [line["job"] for line in answer["excerpt"]] == [*["test 0"] * 10, "lint"]
    assert len(answer["jobs"]) == 31

import pytest

from bot.core.logs.excerpt import shorten
from bot.edges.log_rules import log_rules
from tests.support.logs import STAMP, chatter, facts_of, quoted, stamped, step

RANDOM = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("compiler error", "src/a.c:3:9: error: unknown type name 'fd_set'"),
        ("compiler error", 'kernel.cu(12): error: identifier "x" is undefined'),
        ("compiler error", "a.cpp(52): error C2143: syntax error"),
        ("linker", "a.c:(.text+0xd): undefined reference to `add'"),
        ("cmake", "CMake Error at CMakeLists.txt:4 (find_package):"),
        ("rustc", "error[E0308]: mismatched types"),
        ("go compiler and linters", "pkg/a.go:88:9: undefined: os"),
        ("typescript", "src/a.ts(1,7): error TS2322: Type 'string' is not assignable"),
        ("javac through maven", "[ERROR] /w/A.java:[3,9] cannot find symbol"),
        ("compiler error", "lib/a.py:69: error: Missing return statement  [return]"),
        ("flake8, pylint and ruff", "lib/a.py:8:1: F401 'os' imported but unused"),
        ("ruff message with a fix", "F401 [*] `os` imported but unused"),
        ("bun", "(fail) sums > adds halves [3.04ms]"),
        ("jest file", "FAIL tests/sum.test.js"),
        ("go modules", 'go: no such tool "covdata"'),
        ("npm", "npm error Conflicting peer dependency: eslint@10.0.3"),
        ("exception", "Uncaught TypeError: x is not a function"),
        ("eslint and stylelint", "  3:7  error  'x' is never used  no-unused-vars"),
        ("pip", "ERROR: No matching distribution found for torch==9"),
        ("npm", "npm error code ERESOLVE"),
        ("apt", "E: Unable to locate package nope"),
        ("crash", "run.sh: line 4:  2231 Segmentation fault      (core dumped) ./a.out"),
        ("killed", "run.sh: line 4:  2231 Killed                  python train.py"),
        ("out of memory", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"),
        ("sanitizer", "==12==ERROR: AddressSanitizer: heap-use-after-free"),
        ("full disk", "tar: a.bin: Cannot write: No space left on device"),
    ],
)
def test_a_cause_is_found_far_from_the_steps_end(rule, cause):
    assert log_rules().shipped.match(cause).name == rule
    facts = facts_of(step("make", f"{chatter(300)}{cause}\n{chatter(300)}", exit_code=2))
    assert (305, cause) in [(line.number, line.text) for line in facts.excerpt]


def test_only_the_failed_step_is_quoted():
    log = (
        step("./probe", "fatal: no tags")
        + step("echo 'ERROR: out of memory'", "the manifest is stale\nrun ./update", exit_code=1)
        + step("./upload", "ERROR: nothing to upload")
    )
    assert quoted(facts_of(log)) == ["the manifest is stale", "run ./update"]


def test_an_earlier_step_is_quoted_only_if_the_failed_one_says_little():
    earlier = step("make || touch broken", "a.c:1:1: error: no")
    assert "a.c:1:1: error: no" in quoted(facts_of(earlier + step("test ! -e broken", "", 1)))
    assert quoted(facts_of(earlier + step("mypy", "a.py:1: error: no", 1))) == ["a.py:1: error: no"]


def test_a_long_pytest_report_puts_its_statements_and_places_ahead_of_other_source():
    body = "".join(f"        value_{n} = load({n})\n" for n in range(30))
    report = (
        f"____ test_sum ____\n\n    def test_sum():\n{body}>       check(total)\n\n"
        f"tests/test_sum.py:40:\n_ _ _ _ _ _ _ _ _\n\n    def check(total):\n{body}"
        ">       raise KeyError(total)\nE       KeyError: 3\n\nlib/checks.py:9: KeyError\n"
    )
    best = [line.text for line in shorten(facts_of(step("pytest", report, 1)).excerpt, 7)]
    assert [text for text in best if "load(" not in text] == [
        "____ test_sum ____",
        ">       check(total)",
        "tests/test_sum.py:40:",
        ">       raise KeyError(total)",
        "E       KeyError: 3",
        "lib/checks.py:9: KeyError",
    ]


def test_a_crash_keeps_its_innermost_frame_though_it_is_a_librarys():
    frames = [f'  File "/v/site-packages/lib/m{n}.py", line 7 in f{n}' for n in range(9)]
    dump = "Fatal Python error: Aborted\n\nCurrent thread 0x7f (most recent call first):\n"
    lines = quoted(facts_of(step("pytest", dump + "\n".join(frames) + "\n", 134)))
    assert (frames[0] in lines, frames[1] in lines) == (True, False)


def test_where_errors_do_not_all_fit_underlines_give_way_to_them():
    errors = [f"a.c:{n}:5: error: x{n} is undeclared" for n in range(1, 10)]
    output = "".join(f"{error}\n    use(x{n});\n        ^~\n" for n, error in enumerate(errors))
    lines = quoted(facts_of(step("make", output, 2)))
    assert set(errors) <= set(lines)
    assert (sum("use(" in line for line in lines), lines.count("        ^~")) == (9, 2)


def test_a_go_test_is_read_behind_the_time_that_gos_logger_adds():
    output = "2026/08/07 06:03:50 --- FAIL: TestApply (18.59s)\n2026/08/07 06:03:50 FAIL\n"
    assert [test.id for test in facts_of(step("./e2e", output, 1)).tests] == ["TestApply"]


@pytest.mark.parametrize("clock", ["19547", "06:03:50.120"])
def test_a_maven_test_is_read_behind_mavens_clock(clock):
    output = (
        f"{clock} [ERROR] lib.DaysTest.leap  Time elapsed: 0.06 s  <<< FAILURE!\n"
        "java.lang.AssertionError: expected: <29> but was: <28>\n"
    )
    assert [test.id for test in facts_of(step("mvn", output, 1)).tests] == ["lib.DaysTest#leap"]


def test_the_line_that_failed_comes_before_the_source_around_it():
    around = "".join(f"      {n} |   const row{n} = load();\n" for n in range(11, 17))
    marked, place = "    > 17 |   expect(sum).toBe(20);", "      at Object.<anonymous> (a.js:17:9)"
    output = f"Done\n  ● adds\n    Expected: 20\n    Received: 23\n{around}{marked}\n{place}\n"
    best = [line.text for line in shorten(facts_of(step("jest", output, 1)).excerpt, 5)]
    assert best == ["  ● adds", "    Expected: 20", "    Received: 23", marked, place]


def test_the_first_error_of_a_step_is_read_after_a_step_full_of_its_like():
    noisy = step("make -k || true", "old.c:1:1: error: known\n" * 60_000)
    errors = "".join(f"new.c:{n}:1: error: number {n}\n" for n in range(1, 900))
    assert "new.c:1:1: error: number 1" in quoted(
        facts_of(noisy + step("./prepare", chatter(40_000)) + step("make", errors, 2))
    )


def test_an_annotation_that_repeats_the_lines_above_it_is_not_quoted():
    report = "Expected: 0\nReceived: 101\n"
    output = f"error: expect(received).toBe(expected)\n{report}##[error]{report}(fail) sums\n"
    assert quoted(facts_of(step("bun test", output, 1))) == [
        "error: expect(received).toBe(expected)",
        *report.splitlines(),
        "(fail) sums",
    ]


@pytest.mark.parametrize("code_page", ["utf-8", "cp437", "cp850", "cp1252"])
def test_a_step_ends_behind_a_byte_order_mark_that_powershell_garbled(code_page):
    mark = "\ufeff".encode().decode(code_page)
    log = step("deploy@v2", "##[error]No such service") + mark + stamped("Post job cleanup.\nbye")
    assert quoted(facts_of(log)) == ["No such service"]


def test_a_workers_exception_is_found_behind_its_process_id():
    lines = [
        "Traceback (most recent call last):",
        '  File "core.py", line 3, in run',
        "KeyError: 'no rope theta'",
    ]
    output = "".join(f"(EngineCore_0 pid=5) {line}\n" for line in lines) + chatter(300)
    assert facts_of(step("./serve", output, 1)).signature == lines[-1]


def test_an_actions_own_error_is_quoted():
    log = step("actions/setup-python@v6", "##[error]Version 3.1 is not available")
    assert quoted(facts_of(log + stamped("Post job cleanup.\ngit version 2"))) == [
        "Version 3.1 is not available"
    ]


def test_a_stopped_step_shows_what_it_was_doing():
    log = step("./test", f"{chatter(50)}=== RUN   TestLock\n##[error]The operation was canceled.")
    assert quoted(facts_of(log))[-2:] == ["=== RUN   TestLock", "The operation was canceled."]


def test_travis_commands_are_steps():
    log = """
        $ ./optional
        fatal: no tags
        The command "./optional" exited with 0.
        $ ./check
        two entries are out of order
        The command "if true; then
          ./check
        fi" exited with 1.
    """
    assert quoted(facts_of(log)) == ["two entries are out of order"]


def test_a_green_log_has_no_excerpt():
    facts = facts_of(step("pytest", "test_a.py::test_failed_login PASSED") + step("ls", "a"))
    assert facts_of(step("./set-up", "3.12 was not found in the cache") + step("ls", "a")) == facts
    assert (facts.excerpt, facts.tests, facts.signature) == ((), (), None)


def test_a_block_is_not_padded_with_passing_tests():
    passes = "ok  \texample.com/fine\t0.1s\n" * 30
    failure = ["--- FAIL: TestA (0.00s)", "    a_test.go:3: got 1", "FAIL\texample.com/a\t0.1s"]
    log = step("go test", passes + "\n".join(failure) + "\n" + passes, exit_code=1)
    assert quoted(facts_of(log)) == failure


@pytest.mark.parametrize(
    "line",
    [
        f"\ufeff{STAMP}\x1b[1ma.c:1:1: \x1b[31merror:\x1b[0m no\r\n",
        f"build\tCompile\t{STAMP}##[error]a.c:1:1: ^[[31merror:^[[0m no\n",
        "10%\r90%\ra.c:1:1: error: no\n",
    ],
)
def test_a_line_is_quoted_as_a_terminal_shows_it(line):
    assert quoted(facts_of(line)) == ["a.c:1:1: error: no"]


def test_a_long_line_keeps_both_ends():
    [text] = quoted(facts_of(f"fatal: start {'word ' * 500}the point"))
    assert text.startswith("fatal: start")
    assert text.endswith("the point")
    assert len(text) == 400


def test_no_part_of_the_facts_holds_a_secret():
    token = "gh" + "p_" + RANDOM
    facts = facts_of(f"""
        =========== FAILURES ===========
        ______ test_a[{token}] ______
        E   KeyError: {"word " * 52}{token} {"word " * 99}
        FAILED test_a.py::test_a[{token}] - KeyError: {token}
    """)
    assert facts.tests[0].id == "test_a.py::test_a[***]"
    assert facts.tests[0].command is None
    assert RANDOM[:6] not in repr(facts)


@pytest.mark.parametrize("prefix", ["", "E       "])
def test_a_private_key_is_masked_when_its_first_line_is_out_of_sight(prefix):
    key = ["-----BEGIN PRIVATE" + " KEY-----", *[RANDOM + "+/" + RANDOM] * 40, "aB3dE6=="]
    lines = [*key, "-----END PRIVATE" + " KEY-----"]
    facts = facts_of(step("./sign", "\n".join(prefix + line for line in lines), exit_code=1))
    assert facts.excerpt
    assert "aB3dE6" not in repr(facts)


def signature(output):
    return facts_of(step("make", output, exit_code=1)).signature


def test_a_signature_leaves_out_what_varies():
    template = "{}/src/a.c:{}: error: bad pointer {} in {} after {}"
    first = signature(template.format("/home/a", "3:9", "0x7f01a2c0", "/tmp/x1/b.o", "1.2s"))
    second = signature(template.format("D:\\a\\b", "40:1", "0x55e2b718", "/tmp/y2/b.o", "31ms"))
    assert first == second
    assert "error: bad pointer" in first


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a.c:1:1: error: 'x' undeclared", "a.c:1:1: error: 'y' undeclared"),
        ("FAILED a.py::test_a - assert False", "FAILED a.py::test_b - assert False"),
        tuple(f"a.cc:1: Failure\n{said}\n[  FAILED  ] A.B (1 ms)" for said in ("slow", "wrong")),
        ("FAILED a.py::test_a", "FAILED a.py::test_a\nFAILED a.py::test_b"),
        ("FAILED a.py::test_a - KeyError: 1", "FAILED a.py::test_a - MemoryError"),
        (
            "ERROR: No matching distribution found for a==1.2",
            "ERROR: No matching distribution found for a==1.3",
        ),
    ],
)
def test_different_failures_have_different_signatures(first, second):
    assert signature(first) != signature(second)


@pytest.mark.parametrize(
    "output",
    [
        "",
        "something happened",
        "make: *** [Makefile:2: all] Error 1",
        "Error: Command failed with exit code 1",
        "Segmentation fault (core dumped)",
        "Error: An unexpected error has occurred.",
        "java.lang.RuntimeException",
        "fatal: a warning that was survived\n" + chatter(2000) + "it broke",
    ],
)
def test_what_says_nothing_specific_has_no_signature(output):
    assert signature(output) is None


def test_the_order_of_tests_does_not_change_the_signature():
    one, two = "FAILED a.py::test_a - KeyError: 1\n", "FAILED a.py::test_b - KeyError: 2\n"
    assert signature(one + two) == signature(two + one)


def test_uploaded_artifacts_are_listed():
    uploads = "".join(
        step("actions/upload-artifact@v4", f"Artifact junit.zip uploaded. Artifact ID is {number}")
        for number in (11, 22, 11)
    )
    assert facts_of(uploads).artifact_ids == (11, 22)


def test_an_error_is_quoted_though_no_step_says_that_it_failed():
    log = step("./build", chatter(50) + "fatal: unsafe repository\n") + stamped("Post job cleanup.")
    assert "fatal: unsafe repository" in quoted(facts_of(log))


def test_a_failed_package_script_is_quoted_among_those_that_passed():
    failed = "$ prettier --list-different src\nsrc/a.js\nerror Command failed with exit code 1.\n"
    assert "src/a.js" in quoted(facts_of(step("hooks", failed + chatter(60), 1)))


@pytest.mark.parametrize(
    "ending",
    [
        "Cancelling nested steps due to timeout\nSending interrupt signal to process",
        "Build timed out (after 90 minutes). Marking the build as aborted.",
        "\x1b[90m# Received cancellation signal, interrupting\x1b[0m\nTerminated",
    ],
)
def test_jenkins_and_buildkite_show_where_a_job_was_stopped(ending):
    facts = facts_of(f"{chatter(50)}waiting for rank 3\n{ending}\n")
    assert facts.stopped_at == "waiting for rank 3"
    assert "waiting for rank 3" in quoted(facts)

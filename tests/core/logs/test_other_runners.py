"""Short samples in the shapes that each runner prints."""

import pytest

from tests.support.logs import facts_of, messages, quoted, stamped, step

HEAVY, LIGHT = "=" * 70, "-" * 70


def read(text):
    return facts_of(stamped(text))


def commands(facts):
    return [test.command for test in facts.tests]


def test_unittest_before_python_3_11_on_a_hosted_runner():
    [test] = read(f"""
        {HEAVY}
        FAIL [0.120s]: test_norm_cuda (__main__.TestNN)
        {LIGHT}
        Traceback (most recent call last):
          File "/opt/lib/python3.10/site-packages/torch/testing/utils.py", line 9, in wrapper
            method(*args)
          File "/home/runner/work/lib/lib/test/test_nn.py", line 40, in test_norm
            self.assertEqual(a, b)
        AssertionError: Scalars are not close!

        To execute this test, run the following from the base repo dir:
            python test/test_nn.py TestNN.test_norm_cuda
        {LIGHT}
    """).tests
    assert test.id == "__main__.TestNN.test_norm_cuda"
    assert test.message == "AssertionError: Scalars are not close!"
    assert test.path == "test/test_nn.py"
    assert test.command == "python test/test_nn.py TestNN.test_norm_cuda"


def torch_session(name, word):
    return f"""
        ============================= test session starts ==============================
        test_nn.py::TestNN::{name} ('RERUN', {{'yellow': True}}) [0.1s] [100%]
        test_nn.py::TestNN::{name} FAILED [0.0123s] [100%]
        ==================================== RERUNS ====================================
        ______________________________ TestNN.{name} ______________________________
        Traceback (most recent call last):
          File "/w/test/test_nn.py", line 4, in {name}
        KeyError: 'an earlier try'
        =================================== FAILURES ===================================
        ______________________________ TestNN.{name} ______________________________
        Traceback (most recent call last):
          File "/w/test/test_nn.py", line 4, in {name}
            check()
        AssertionError: {word}
        =========================== short test summary info ============================
        FAILED [0.0123s] test_nn.py::TestNN::{name} - AssertionError: {word}
        ========================= 1 failed, 2 rerun in 3.21s ==========================
    """


def test_pytorch_retries_in_a_new_process():
    facts = read(
        torch_session("test_real", "the real one")
        + "    FAILED CONSISTENTLY: test/test_nn.py::TestNN::test_real\n"
        + torch_session("test_flaky", "only once")
        + "    The following tests failed and then succeeded when run in a new process"
        + "['test/test_nn.py::TestNN::test_flaky']\n"
        + "        test_nn.py::TestNN::test_real PASSED [0.1s] [100%]\n"  # with another backend
    )
    assert messages(facts) == {"test_nn.py::TestNN::test_real": "AssertionError: the real one"}
    assert "AssertionError: the real one" in quoted(facts)
    assert "AssertionError: only once" not in quoted(facts)


def test_absl_inside_bazel():
    facts = read(f"""
        ==================== Test output for //lib:ops_test (shard 2 of 4):
        [ RUN      ] OpsTest.test_add0 (1, 'a b')
        [  FAILED  ] OpsTest.test_add0 (1, 'a b')
        [ RUN      ] OpsTest.test_mul
        [  FAILED  ] OpsTest.test_mul
        {HEAVY}
        FAIL: test_add0 (1, 'a b') (__main__.OpsTest)
        OpsTest.test_add0 (1, 'a b')
        test_add(1, 'a b')
        {LIGHT}
        Traceback (most recent call last):
          File "/sandbox/lib/ops_test.py", line 8, in test_add
        AssertionError: 1 != 2
        {HEAVY}
        ERROR: test_mul by two (__main__.OpsTest)
        OpsTest.test_mul by two
        {LIGHT}
        Traceback (most recent call last):
          File "/sandbox/lib/ops_test.py", line 9, in test_mul
        KeyError: 2
        {LIGHT}
        {"=" * 80}
        //lib:ops_test                                           FAILED in 1 out of 4 in 3.0s
    """)
    assert messages(facts) == {
        "__main__.OpsTest.test_add0": "AssertionError: 1 != 2",
        "__main__.OpsTest.test_mul by two": "KeyError: 2",
        "//lib:ops_test": None,
    }
    assert commands(facts)[0] == "bazel test --test_filter=OpsTest.test_add0 -- //lib:ops_test"


def gtest(name):
    return f"""
        [ RUN      ] {name}
        a.cc:3: Failure
        wrong in {name}
        [  FAILED  ] {name} (2 ms)"""


def test_googletest():
    facts = read("""
        [ RUN      ] Math.Near
        chatter before the check
        math_test.cc:3: Failure
        The difference between a and b is 0.1, which exceeds 1e-3, where
        a evaluates to 1,
        [  FAILED  ] Math.Near (0 ms)
        [ RUN      ] Math.Fine
        [       OK ] Math.Fine (0 ms)
        [ RUN      ] All/Sizes.Odd/1
        no newline[  FAILED  ] All/Sizes.Odd/1, where GetParam() = 2 (0 ms)
        [  PASSED  ] 1 test.
        [  FAILED  ] 3 tests, listed below:
        [  FAILED  ] Math.Near
        [  FAILED  ] All/Sizes.Odd/1, where GetParam() = 2
        [  FAILED  ] Typed/0.Cut, where TypeParam = float
    """)
    assert messages(facts) == {
        "Math.Near": "math_test.cc:3: Failure\n"
        "The difference between a and b is 0.1, which exceeds 1e-3, where\na evaluates to 1,",
        "All/Sizes.Odd/1": None,
        "Typed/0.Cut": None,
    }


def test_a_flaky_bazel_target_takes_only_its_own_tests_with_it():
    facts = read(f"""
        ==================== Test output for //a:cpu:{gtest("A.Both")}{gtest("A.Flaky")}
        {"=" * 80}
        ==================== Test output for //a:gpu:{gtest("A.Both")}
        {"=" * 80}
        ==================== Test output for //a:tpu:
        [       OK ] A.Both (1 ms)
        {"=" * 80}
        //a:cpu            FLAKY, failed in 1 out of 2 in 0.1s
        //a:gpu            FAILED in 0.1s
        //a:tpu   (cached) PASSED in 0.1s
        @dep//b:slow       TIMEOUT in 300.0s
        //a:unbuilt        FAILED TO BUILD
    """)
    assert list(messages(facts)) == ["A.Both", "//a:gpu", "@dep//b:slow"]


def test_ctest():
    facts = read(f"""
            Start 1: Math.Near
        1/5 Test #1: Math.Near ........***Failed    0.01 sec{gtest("Math.Near")}
            Start 2: flaky
        2/5 Test #2: flaky ............***Failed    0.01 sec{gtest("Inner.Flaky")}
            Start 2: flaky
            Test #2: flaky ............   Passed    0.01 sec
        3/5 Test #3: a (b) ............***Exception: SegFault  0.01 sec
        last words
        4/5 Test #4: off ..............***Not Run (Disabled)   0.00 sec
        5/5 Test #5: gone .............***Not Run   0.00 sec
        25% tests passed, 3 tests failed out of 4
        The following tests FAILED:
        \t  1 - Math.Near (Failed)      gpu
        \t  3 - a (b) (SEGFAULT)
        \t  5 - gone (Not Run)
    """)
    assert messages(facts) == {
        "Math.Near": "a.cc:3: Failure\nwrong in Math.Near",
        "a (b)": "Exception: SegFault\nlast words",
        "gone": None,
    }
    assert commands(facts)[1] == r"ctest --output-on-failure -R '^a \(b\)$'"


def test_interleaved_output_of_verbose_ctest():
    facts = read("""
        1: [ RUN      ] A.One
        2: [ RUN      ] B.Two
        1: a.cc:1: Failure
        2: b.cc:2: Failure
        1: from one
        2: from two
        1: [  FAILED  ] A.One (0 ms)
        1/2 Test #1: a ......***Failed    0.01 sec
        2: [  FAILED  ] B.Two (0 ms)
    """)
    assert messages(facts) == {
        "A.One": "a.cc:1: Failure\nfrom one",
        "a": None,
        "B.Two": "b.cc:2: Failure\nfrom two",
    }


def test_cargo():
    facts = read("""
             Running unittests src/lib.rs (target/debug/deps/calc-c6626fb6)
        test tests::sum ... FAILED
        test tests::calm - should panic ... FAILED

        failures:

        ---- tests::sum stdout ----
        chatter
        thread 'tests::sum' (143) panicked at src/lib.rs:5:60:
        assertion `left == right` failed
          left: 1
        note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace

        ---- tests::calm stdout ----
        note: test did not panic as expected

        failures:
             Running tests/other.rs (target/debug/deps/other-b462ec70)
        test tests::sum ... ok
    """)
    assert messages(facts) == {
        "tests::sum": "thread 'tests::sum' panicked at src/lib.rs:5:60:\n"
        "assertion `left == right` failed\n  left: 1",
        "tests::calm": "note: test did not panic as expected",
    }
    assert commands(facts)[0] == "cargo test -- --exact tests::sum"


def test_nextest():
    facts = read("""
          TRY 1 FAIL [   0.112s] (───) calc tests::flaky
        test tests::flaky ... FAILED
          TRY 2 PASS [   0.005s] (1/2) calc tests::flaky
                FAIL [   0.096s] (2/2) calc::it sum
          stderr ───
            thread 'sum' panicked at tests/it.rs:5:6:
            too small
        ────────────
             Summary [   0.207s] 2 tests run: 1 passed (1 flaky), 1 failed
                FAIL [   0.096s] (2/2) calc::it sum
    """)
    assert messages(facts) == {"sum": "thread 'sum' panicked at tests/it.rs:5:6:\ntoo small"}
    assert commands(facts) == ["cargo nextest run -E 'binary_id(=calc::it) & test(=sum)'"]


def test_go_keeps_parallel_tests_and_packages_apart():
    facts = read("""
        === RUN   TestAdd
        === RUN   TestAdd/a+b
        === PAUSE TestAdd/a+b
        === RUN   TestAdd/big
        === CONT  TestAdd/a+b
            a_test.go:3: got 1
                want 2
        === NAME  TestAdd/big
            a_test.go:4: fine
        --- FAIL: TestAdd (0.00s)
            --- FAIL: TestAdd/a+b (0.00s)
            --- PASS: TestAdd/big (0.00s)
        FAIL\texample.com/a\t0.008s
        --- FAIL: TestAdd (0.00s)
        panic: boom [recovered]
        goroutine 7 [running]:
        FAIL\texample.com/b\t0.008s
        --- FAIL: TestRetried (0.00s)
        FAIL\texample.com/c\t0.008s
        ok  \texample.com/c\t0.008s
    """)
    assert messages(facts) == {
        "TestAdd/a+b": "a_test.go:3: got 1\n    want 2",
        "TestAdd": "panic: boom [recovered]",
    }
    assert commands(facts)[0] == r"go test -run '^TestAdd$/^a\+b$' example.com/a"


def test_gotestsum():
    facts = read("""
        === Failed
        === FAIL: pkg/calc TestAdd (0.00s)
            a_test.go:3: got 1

        DONE 4 tests, 1 failure in 0.5s
    """)
    assert messages(facts) == {"TestAdd": "a_test.go:3: got 1"}
    assert commands(facts) == ["go test -run '^TestAdd$' ./pkg/calc"]


def test_jest():
    facts = read("""
        FAIL web src/a.test.ts (5.1 s)
          ● Console

            console.log

          ● calc (v2) \u203a adds

            Expected: 4
            Received: 3

            > 1 | expect(sum).toBe(4)

         FAIL  src/b.test.js
          ● Test suite failed to run

            Cannot find module 'nope'

              at Resolver.resolve (resolver.js:1:1)
        Test Suites: 2 failed, 2 total
    """)
    assert messages(facts) == {
        "calc (v2) adds": "Expected: 4\nReceived: 3",
        "src/b.test.js": "Cannot find module 'nope'",
    }
    assert commands(facts)[0] == r"npx jest --runTestsByPath src/a.test.ts -t '^calc \(v2\) adds$'"


@pytest.mark.parametrize(
    "name", ["com.ex.CalcTest.{} --", "com.ex.CalcTest.{} ", "{}(com.ex.CalcTest) ", "{} "]
)
def test_maven(name):
    facts = read(f"""
        [ERROR] Tests run: 3, Failures: 2, Time elapsed: 0.1 s <<< FAILURE! -- in com.ex.CalcTest
        [ERROR] {name.format("adds")} Time elapsed: 0.01 s <<< FAILURE!
        java.lang.AssertionError: two
        lines
        \tat com.ex.CalcTest.adds(CalcTest.java:2)

        [ERROR] {name.format("flaky")} Time elapsed: 0.01 s <<< ERROR!
        java.io.IOException
        [INFO] Results:
        [WARNING] Flakes:
        [WARNING] com.ex.CalcTest.flaky
        [ERROR]   Run 1: CalcTest.flaky:3 IO
        [INFO]   Run 2: PASS
        [ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0, Flakes: 1
    """)
    assert messages(facts) == {"com.ex.CalcTest#adds": "java.lang.AssertionError: two\nlines"}
    assert commands(facts) == [
        "mvn test '-Dtest=com.ex.CalcTest#adds' -Dsurefire.failIfNoSpecifiedTests=false"
    ]


def test_gradle():
    facts = read("""
        CalcTest > retried() FAILED
            java.io.IOException at CalcTest.java:9
        BUILD SUCCESSFUL in 3s
        > Task :core:test FAILED

        CalcTest > Signs > odd(int) > [2] 2 FAILED
            org.opentest4j.AssertionFailedError: expected: <1> but was: <0>
                at app//com.ex.CalcTest.odd(CalcTest.java:3)

        BUILD FAILED in 10s
        BUILD SUCCESSFUL in 1s
    """)
    assert messages(facts) == {
        "CalcTest$Signs.odd": "org.opentest4j.AssertionFailedError: expected: <1> but was: <0>"
    }
    assert commands(facts) == ["./gradlew :core:test --tests 'CalcTest$Signs.odd'"]


@pytest.mark.parametrize(
    "line", ["ERROR: cannot reach (example.com)", "ERROR main.py - no disk", "  ● Deprecation"]
)
def test_a_programs_own_logging_names_no_test(line):
    assert read(line).tests == ()


def test_an_id_cannot_become_an_option():
    assert commands(read("FAILED --rootdir=x.py::test_a")) == ["pytest ./--rootdir=x.py::test_a"]


def test_ginkgo_names_a_spec_once():
    facts = read("""
        • [FAILED] [0.2 seconds]
        Cache when full [It] drops the oldest (LRU) [slow]
        /work/cache_test.go:31

          [FAILED] Expected 3 to equal 2
          In [It] at: /work/cache_test.go:40
        ------------------------------
        Summarizing 2 Failures:
          [FAIL] Cache when full [It] drops the oldest (LRU) [slow]
          [PANICKED!] Cache [It] closes
    """)
    assert messages(facts) == {
        "Cache when full drops the oldest (LRU) [slow]": "[FAILED] Expected 3 to equal 2",
        "Cache closes": None,
    }
    assert commands(facts)[0] == r"ginkgo -r '--focus=Cache when full drops the oldest \(LRU\)'"


def test_jest_names_a_failed_file_only_if_it_names_none_of_its_tests():
    facts = read("""
        FAIL src/a.test.js
          ● sums
        FAIL src/b.test.js
        parses > numbers
        FAIL src/a.test.js
        Test Suites: 2 failed, 2 total
    """)
    assert list(messages(facts)) == ["sums", "src/b.test.js"]


FAILED = "=== short test summary info ===\nFAILED a.py::test_a - KeyError: 1\n= 1 failed in 1s =\n"


@pytest.mark.parametrize(
    ("said", "failing"),
    [
        ("Re-running what failed", 0),
        ("Retrying on the same GPU", 0),
        ("Retrying on GPU 0", 0),
        ("Re-running with the CPU backend", 1),
    ],
)
def test_a_run_on_another_backend_is_no_retry_whatever_the_log_calls_it(said, failing):
    log = step("./ci.sh", f"{FAILED}{said}\na.py::test_a PASSED\n= 1 passed in 1s =\n", 1)
    assert facts_of(log).test_count == failing


def test_a_cpp_crash_has_its_exceptions_message_and_is_one_failure():
    crash = "terminate called after throwing an instance of 'E'\n  what():  illegal address"
    ending = "ci.sh: line 1: 5 Aborted (core dumped) ./ops"
    facts = facts_of(step("./ops", f"[ RUN      ] Gemm.Half\n{crash}\n{ending}\n", 134))
    assert (messages(facts), facts.later) == ({"Gemm.Half": crash}, None)


def test_a_quiet_pytests_crash_names_the_test_of_the_thread_that_crashed():
    dump = (
        "..Fatal Python error: Segmentation fault\n\nThread 0x01 (most recent call first):\n"
        '  File "tests/test_data.py", line 9 in test_loader\n\n'
        "Current thread 0x02 (most recent call first):\n"
        '  File "tests/test_ops.py", line 12 in test_gemm\n'
        '  File "/v/site-packages/_pytest/python.py", line 159 in pytest_pyfunc_call\n'
    )
    facts = facts_of(step("pytest -q", dump, 139))
    assert [test.id for test in facts.tests] == ["tests/test_ops.py::test_gemm"]


def test_a_build_error_after_the_tests_changes_the_signature():
    error = "a.c:1:1: error: x is undeclared"
    plain, broken = (facts_of(step("./ci.sh", FAILED + rest, 1)) for rest in ("", error))
    assert (plain.later, [line.text for line in broken.later.excerpt]) == (None, [error])
    assert plain.signature != broken.signature


def test_an_abort_at_exit_after_a_gpu_error_is_no_second_failure():
    abort = "terminate called after throwing an instance of 'c10::Error'"
    failed = FAILED.replace("KeyError: 1", "RuntimeError: CUDA error: an illegal memory access")
    assert facts_of(step("pytest", failed + abort, 134)).later is None


def test_the_last_attempts_error_comes_first():
    again = FAILED.replace("KeyError: 1", "ValueError: bad")
    [test] = facts_of(step("./ci.sh", f"{FAILED}Attempt 1 failed\n{again}", 1)).tests
    assert test.message.index("ValueError: bad") < test.message.index("KeyError: 1")


def test_webdriverio():
    report = ["1 failing (3s)", "", "1) Login opens", "no #root", "    at open (a.ts:3:1)", ""]
    log = "".join(f"[chrome 130 linux #0-1] {line}\n" for line in report)
    assert messages(facts_of(log)) == {"Login opens": "no #root"}

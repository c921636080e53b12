"""Logs that come from really running pytest and unittest."""

import os
import shlex
from pathlib import Path
from textwrap import dedent

import pytest

from bot.core.accuracy.model import NEXT_FAILURE
from tests.support.forked import python
from tests.support.logs import facts_of, messages, stamped

MISMATCH = """\
AssertionError: Tensor-likes are not close!

Mismatched elements: 4 / 1024 (0.4%)
Greatest absolute difference: 0.0032 at index (1, 7) (up to 0.001 allowed)"""

SUITE = f"""
import pytest

def test_passes():
    pass

def test_mismatch():
    print("E   printed by the test")
    raise AssertionError({MISMATCH.removeprefix("AssertionError: ")!r})

@pytest.mark.parametrize("case", ["a b", "x - y", "[1] - [2]", "it's $(odd)"])
def test_case(case):
    raise ValueError(f"bad [{{case}}] - really")

class TestGroup:
    def test_handled(self):
        try:
            raise AssertionError("Tensor-likes are not close!")
        except AssertionError:
            raise KeyError("other")

@pytest.fixture
def broken():
    raise OSError("no device")

def test_setup(broken):
    pass

@pytest.mark.xfail
def test_expected():
    assert False

@pytest.mark.skip
def test_skipped():
    pass
"""

EXPECTED = {
    "test_a.py::test_mismatch": MISMATCH,
    **{
        f"test_a.py::test_case[{case}]": f"ValueError: bad [{case}] - really"
        for case in ("a b", "x - y", "[1] - [2]", "it's $(odd)")
    },
    "test_a.py::TestGroup::test_handled": "KeyError: 'other'",
    "test_a.py::test_setup": "OSError: no device",
}


@pytest.fixture
def project(tmp_path):
    """Write files, and return a function that runs Python among them."""

    def write(**files):
        for name, source in files.items():
            path = tmp_path / f"{name.replace('__', '/')}.py"
            path.parent.mkdir(exist_ok=True)
            path.write_text(dedent(source))
        return run

    def run(*arguments, **settings):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST_", "CI"))}
        env = {**inherited, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONUTF8": "1", **settings}
        return python(*arguments, cwd=tmp_path, env=env).stdout

    return write


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-v --color=yes",
        "-q",
        "-v -rN",
        "-rA --xfail-tb",
        "--tb=short",
        "--tb=native",
        "-v -s --showlocals",
        "-v -p xdist -n 2",
    ],
)
def test_pytest_gives_each_test_its_own_whole_message(project, options):
    log = project(test_a=SUITE)("-m", "pytest", *options.split())
    facts = facts_of(stamped(log))
    assert messages(facts) == EXPECTED
    assert facts.test_count == len(EXPECTED)
    assert {(test.runner, Path(test.path).name) for test in facts.tests} == {
        ("pytest", "test_a.py")
    }


def test_without_a_summary_the_ids_come_from_the_tracebacks(project):
    log = project(test_a=SUITE)("-m", "pytest", "-rN")
    assert messages(facts_of(log)) == EXPECTED


def test_without_tracebacks_the_messages_come_from_the_summary(project):
    log = project(test_a=SUITE)("-m", "pytest", "-v", "-rfE", "--tb=no", CI="true")
    assert messages(facts_of(log)) == EXPECTED


def test_a_pytest_command_runs_that_test_alone(project):
    run = project(test_a=SUITE)
    [test] = [test for test in facts_of(run("-m", "pytest")).tests if "$(odd)" in test.id]
    again = run("-m", *shlex.split(test.command))
    assert "collected 1 item" in again
    assert list(messages(facts_of(again))) == [test.id]


def test_tests_of_one_name_keep_their_own_messages(project):
    run = project(
        test_a="def test_x(): raise KeyError('a')",
        sub__test_b="def test_x(): raise KeyError('b')",
    )
    assert messages(facts_of(run("-m", "pytest"))) == {
        "test_a.py::test_x": "KeyError: 'a'",
        "sub/test_b.py::test_x": "KeyError: 'b'",
    }


def test_a_section_that_could_be_either_tests_goes_to_neither(project):
    inherit = "from base import Base\nclass TestX(Base): word = {!r}"
    run = project(
        base="class Base:\n def test_x(self): raise KeyError(self.word + '\\nmore')",
        test_a=inherit.format("a"),
        test_b=inherit.format("b"),
    )
    assert messages(facts_of(run("-m", "pytest", "-v", "-rN"))) == {
        "test_a.py::TestX::test_x": None,
        "test_b.py::TestX::test_x": None,
    }


def test_a_file_that_cannot_be_collected_is_the_failing_test(project):
    log = project(test_a="import no_such_module")("-m", "pytest")
    assert messages(facts_of(log)) == {
        "test_a.py": "ModuleNotFoundError: No module named 'no_such_module'"
    }


def test_a_crash_names_the_test_that_was_running(project):
    source = "import os, resource\nresource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
    log = project(test_a=source + "def test_x(): os.abort()")("-m", "pytest", "-v")
    assert messages(facts_of(log)) == {"test_a.py::test_x": "Fatal Python error: Aborted"}


def test_a_pytest_run_inside_a_failing_test_is_not_the_jobs(project):
    run = project(
        inner="def test_inner(): assert 0",
        test_a="""
            import subprocess, sys
            def test_outer():
                subprocess.run([sys.executable, "-m", "pytest", "inner.py"])
                raise KeyError(1)
            def test_next(): raise KeyError(2)
        """,
    )
    assert messages(facts_of(run("-m", "pytest"))) == {
        "test_a.py::test_outer": "KeyError: 1",
        "test_a.py::test_next": "KeyError: 2",
    }


FLAKY = """
    import os, unittest
    class TestA(unittest.TestCase):
        def test_flaky(self):
            if not os.environ.get("SECOND"):
                raise KeyError("only at first")
        def test_broken(self):
            raise KeyError("always")
"""


@pytest.mark.parametrize("command", ["pytest -v", "pytest --lf", "pytest -rA", "unittest -v"])
def test_a_pass_on_a_retry_is_no_failure(project, command):
    run = project(test_a=FLAKY)
    log = run("-m", *command.split()) + run("-m", *command.split(), SECOND="1")
    facts = facts_of(log)
    assert list(messages(facts).values()) == ["KeyError: 'always'"]
    assert facts.test_count == 1


def test_a_pass_before_the_failure_or_under_another_python_is_no_retry(project):
    run = project(test_a=FLAKY)
    failed, passed = run("-m", "pytest", "-v"), run("-m", "pytest", "-v", SECOND="1")
    assert facts_of(passed + failed).test_count == 2
    assert facts_of(failed + passed.replace("-- Python 3.", "-- Python 4.")).test_count == 2
    assert facts_of(failed + passed.replace("\ntest_a.py", "\nsub/test_a.py")).test_count == 3


UNITTEST_SUITE = f"""
import unittest
from helpers import wrapped

class TestNN(unittest.TestCase):
    def test_documented(self):
        "Says what it does."
        self.assertEqual(1, 2)

    def test_subtests(self):
        with self.subTest(shape=(1, 2)):
            self.fail("first")
        with self.subTest("named (x.y)"):
            raise MemoryError("second")

    @unittest.expectedFailure
    def test_expected(self):
        self.fail()

def template(self):
    raise AssertionError({MISMATCH.removeprefix("AssertionError: ")!r})

setattr(TestNN, "test_generated_float16", wrapped(template))

class TestBroken(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError("no device")

    def test_never(self):
        pass

if __name__ == "__main__":
    unittest.main()
"""
HELPERS = "def wrapped(test):\n    return lambda self: test(self)"


@pytest.mark.parametrize(
    ("arguments", "module"),
    [("test_nn.py", "__main__"), ("test_nn.py -v -b", "__main__"), ("-m unittest", "test_nn")],
)
def test_unittest(project, tmp_path, arguments, module):
    run = project(test_nn=UNITTEST_SUITE, helpers=HELPERS)
    facts = facts_of(stamped(run(*arguments.split())))
    assert messages(facts) == {
        f"{module}.TestBroken": "OSError: no device",
        f"{module}.TestNN.test_documented": "AssertionError: 1 != 2",
        f"{module}.TestNN.test_subtests": f"MemoryError: second{NEXT_FAILURE}AssertionError: first",
        f"{module}.TestNN.test_generated_float16": MISMATCH,
    }
    assert {test.path for test in facts.tests} == {str(tmp_path / "test_nn.py")}
    again = run(*shlex.split(facts.tests[-1].command)[1:])
    assert "Ran 1 test" in again
    assert list(messages(facts_of(again))) == [facts.tests[-1].id]


def test_unittest_subtests_under_pytest(project):
    run = project(test_nn=UNITTEST_SUITE, helpers=HELPERS)
    both = f"MemoryError: second{NEXT_FAILURE}AssertionError: first"
    assert messages(facts_of(run("-m", "pytest", "-v", "-k", "subtests"))) == {
        "test_nn.py::TestNN::test_subtests": both
    }


def test_a_subtest_with_a_label_and_values_is_its_test(project):
    source = "def test_x(subtests):\n with subtests.test('a - b', i=1): raise KeyError(1)"
    log = project(test_a=source)("-m", "pytest", "-v")
    assert messages(facts_of(log)) == {"test_a.py::test_x": "KeyError: 1"}


@pytest.mark.parametrize("prefix", ["#7 12.34 ", "gpu-1  | ", "3: ", "01:25:18 "])
def test_output_that_another_tool_relays(project, prefix):
    log = project(test_a=SUITE)("-m", "pytest")
    assert messages(facts_of("".join(prefix + line for line in log.splitlines(True)))) == EXPECTED


def test_unittest_names_a_module_that_it_cannot_import(project):
    [test] = facts_of(project(test_a="import no_such_module")("-m", "unittest")).tests
    assert (test.id, test.command) == ("test_a", "python -m unittest test_a")
    assert "No module named 'no_such_module'" in test.message


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_a_message_keeps_the_exception_that_it_was_raised_from(project, runner):
    run = project(
        test_a="""
            import unittest
            class TestA(unittest.TestCase):
                def test_x(self):
                    try:
                        self.fail("not close")
                    except AssertionError as error:
                        raise Exception("Caused by sample input") from error
        """
    )
    [test] = facts_of(run("-m", runner)).tests
    assert test.message.split("\n\n") == [
        "AssertionError: not close",
        "The above exception was the direct cause of the following exception:",
        "Exception: Caused by sample input",
    ]


def test_printed_arguments_are_kept_without_secrets(project):
    source = """
        import pytest

        @pytest.fixture
        def password():
            return "hunter" + "2" * 9

        @pytest.mark.parametrize("mode", ["micro"])
        def test_a(mode, password):
            assert not mode
    """
    log = project(test_a=source)("-m", "pytest")
    assert "hunter2" in log
    assert facts_of(log).tests[0].frames[0].arguments == (("mode", "'micro'"),)

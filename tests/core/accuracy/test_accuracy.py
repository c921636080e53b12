import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.accuracy.judge import mismatch
from bot.core.accuracy.model import NEXT_FAILURE
from bot.core.accuracy.words import describe
from tests.support.failures import MISMATCHES, OTHERS, numpy
from tests.support.forked import python
from tests.support.reports import NOT_CLOSE, read


@pytest.mark.parametrize("message", MISMATCHES)
def test_says_how_far_off(message):
    assert describe(mismatch(message)) == MISMATCHES[message]


@pytest.mark.parametrize("message", OTHERS)
def test_other_failures_are_not_mismatches(message):
    assert mismatch(message) is None


def test_a_scalar_is_read_as_numpy_2_prints_it():
    said = "Arrays are not almost equal to 4 decimals\n ACTUAL: {}\n DESIRED: 1.5".format
    assert describe(mismatch(said("np.float64(1.5003)"))) == "2× the tolerance"
    assert describe(mismatch(said("np.float32(nan)"))) == "NaN in the result"


def test_reads_through_a_logs_decoration():
    lines = (
        f"2025-01-02T03:04:05.6789012Z \x1b[31mE       {s}\x1b[0m" for s in NOT_CLOSE.split("\n")
    )
    assert mismatch("\r\n".join(lines)) == mismatch(NOT_CLOSE)


@pytest.mark.parametrize("seed", range(20))
def test_the_factor_bounds_the_worst_element(seed):
    rng = random.Random(seed)
    rtol, atol = rng.choice([(1e-3, 0), (0, 1e-3), (1e-3, 1e-4)])
    elements = [(10 ** rng.uniform(-3, 0), 10 ** rng.uniform(-2, 1)) for _ in range(20)]
    off = [(error, size) for error, size in elements if error > atol + rtol * size]
    worst = max(error / (atol + rtol * size) for error, size in off)
    found = mismatch(numpy(rtol, atol, len(off), max(off)[0], max(e / size for e, size in off)))
    assert found.factor_is_bound == bool(rtol and atol)
    assert found.factor >= worst * (1 - 1e-9)
    assert found.factor_is_bound or found.factor == pytest.approx(worst)


@given(
    st.sampled_from(list(MISMATCHES)),
    st.sampled_from(["0", "0.0", "-0.0", "nan", "inf", "1e999", "1e-999", "9" * 400]),
    st.integers(0, 400),
)
def test_odd_figures_never_reach_the_answer(message, figure, place):
    words = message.split(" ")
    words[place % len(words)] = figure
    if found := mismatch(" ".join(words)):
        figures = (found.error, found.tolerance, found.factor, found.score, found.threshold)
        assert all(math.isfinite(value) for value in figures if value is not None)
        assert describe(found)


@given(st.sampled_from(list(MISMATCHES)), st.sampled_from(["KeyError: 'a'", "assert 3 == 4", ""]))
def test_any_other_failure_of_the_same_test_rules_it_out(message, other):
    assert mismatch(NEXT_FAILURE.join([message, message]))
    assert not mismatch(NEXT_FAILURE.join([message, other]))
    assert not mismatch(NEXT_FAILURE.join([other, message]))


REAL_RUN = """
import math, time, unittest
from pytest import approx

def allclose(a, b):
    return False

def assert_true(condition):
    if not condition:
        raise AssertionError("it doesn't hold")

class TestReal(unittest.TestCase):
    def test_yes_almost(self):
        self.assertAlmostEqual(0.5, 0.6, delta=0.01)
    def test_yes_predicate(self):
        self.assertTrue(allclose([1.0], [1.1]))
    def test_yes_isclose(self):
        assert math.isclose(1.0, 1.1)
    def test_yes_small(self):
        assert abs(1.0 - 1.1) < 1e-6
    def test_yes_nan(self):
        self.assertFalse(math.isnan(math.nan))
    def test_yes_wrapped(self):
        try:
            self.assertAlmostEqual(0.5, 0.6)
        except AssertionError as error:
            raise Exception("Caused by sample input at index 3") from error
    def test_yes_nested(self):
        self.assertEqual({"mean": (0.25, 1.5)}, {"mean": (0.25, 1.75)})
    def test_yes_power(self):
        assert abs(math.sqrt(3.0) ** 2 - 3.0) < 10 ** -20
    def test_yes_helper(self):
        assert_true(abs(1.0 - 1.5) < 0.25)
    def test_yes_group(self):
        raise ExceptionGroup("both", [AssertionError(f"PSNR {x} is too low") for x in (1.5, 2.5)])
    def test_no_group(self):
        raise ExceptionGroup("both", [KeyError("bias"), AssertionError("PSNR 1.5 is too low")])
    def test_no_helper(self):
        elapsed = 1.5
        assert_true(abs(elapsed - 1.0) < 0.25)
    def test_no_other_key(self):
        self.assertEqual({"mean": 0.25}, {"median": 0.5})
    def test_no_handled(self):
        try:
            self.assertAlmostEqual(0.5, 0.6)
        except AssertionError:
            {}["fallback"]
    def test_no_earlier_line(self):
        assert 0.5 == approx(0.5, abs=1e-3), "Tensor-likes are not close!"
        self.assertEqual(len("ab"), 3)
    def test_no_time(self):
        elapsed = 0.02
        self.assertLess(elapsed, 0.01)
    def test_no_length(self):
        assert [0.1] == approx([0.1, 0.2])
    def test_no_second_condition(self):
        assert math.isclose(1.0, 1.0) and len("ab") == 3
    def test_no_second_subtest(self):
        with self.subTest(1):
            self.assertAlmostEqual(0.5, 0.6)
        with self.subTest(2):
            self.assertEqual("a", "b")
"""


@pytest.mark.parametrize("runner", ["pytest --junitxml=j.xml", "pytest --tb=short", "unittest"])
def test_real_failures(runner, tmp_path):
    (tmp_path / "test_real.py").write_text(REAL_RUN)
    printed = python("-m", *runner.split(), cwd=tmp_path).stdout.encode()
    for output in (printed, *(x.read_bytes() for x in tmp_path.glob("*.xml"))):
        (report,) = read(output)
        verdicts = {test.id: bool(mismatch(test.message)) for test in report.tests}
        assert verdicts == {id: "test_yes" in id for id in verdicts}
        assert len(verdicts) == 19

"""Run failing tests, loosen from what the runner printed, and run them again."""

import os
import re
from io import BytesIO
from textwrap import dedent, indent

import pytest

from bot.core.logs.model import FailingTest, Frame
from bot.core.loosen.edits import loosen
from bot.edges.log_files import read_logs
from bot.edges.log_rules import log_rules
from tests.core.loosen.cases import LOOSENED, REFUSED
from tests.core.loosen.libraries import FILES, HEADER
from tests.support.forked import python
from tests.support.skipping import PLATFORMS, Files

MARKED = {f"test_{name}.py": HEADER + dedent(source) for name, source in LOOSENED.items()}
PARAMETRIZED = '@mark.parametrize("n", [1, 0])\ndef test_a(n):\n    if not n:\n        return\n'
TO_REFUSE = {
    f"test_not_{name}.py": f"{HEADER}{PARAMETRIZED}{indent(body, '    ')}\n"
    for name, (_, body) in REFUSED.items()
}
PYTEST = ["-m", "pytest", "-p", "no:cacheprovider"]
TORCH_SAYS = """AssertionError: Tensor-likes are not close!

Mismatched elements: 1 / 8 (12.5%)
Greatest absolute difference: 0.0031 at index (0,) (up to 0.001 allowed)
Greatest relative difference: inf at index (0,) (up to 0.016 allowed)"""


def side(sources, number):
    marks = re.compile(r"<<(.*?)\|(.*?)>>", re.DOTALL)
    return {path: marks.sub(lambda found: found[number], text) for path, text in sources.items()}


def run(folder, sources, *arguments):
    """Return the exit status, and the failures as the product reads them from the log."""
    Files(FILES | sources).write(folder)
    env = {name: value for name, value in os.environ.items() if name not in ("CI", "BUILD_NUMBER")}
    env |= {"PYTHONPATH": str(folder / "venv/site-packages"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = python(*arguments, cwd=folder, env=env)
    jobs = read_logs(BytesIO(done.stdout.encode()), log_rules())
    return done.returncode, [test for job in jobs for test in job.facts.tests]


def loosened(path, source, failures, on=()):
    return loosen(Files(FILES | {path: source}), failures, PLATFORMS, on)


@pytest.fixture(scope="module", params=["auto", "short", "native"])
def failures_in(request, tmp_path_factory):
    folder, sources = tmp_path_factory.mktemp("cases"), side(MARKED | TO_REFUSE, 1)
    _, failures = run(folder, sources, *PYTEST, f"--tb={request.param}")
    return lambda path: [each for each in failures if each.id.startswith(f"{path}::")]


@pytest.mark.parametrize("path", MARKED)
def test_the_edit_is_the_marked_one_and_is_made_once(failures_in, path):
    before, after = side(MARKED, 1)[path], side(MARKED, 2)[path]
    result = loosened(path, before, failures_in(path))
    assert result.refused == {}
    assert result.changes[path].decode() == after
    assert not loosened(path, after, failures_in(path)).changes


def test_every_marked_edit_passes(tmp_path):
    assert run(tmp_path, side(MARKED, 2), *PYTEST) == (0, [])


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_gives_its_cause_and_changes_nothing(failures_in, name):
    path = f"test_not_{name}.py"
    result = loosened(path, side(TO_REFUSE, 2)[path], failures_in(path))
    [cause] = result.refused.values()
    assert REFUSED[name][0] in cause
    assert not result.changes


@pytest.mark.parametrize(
    ("name", "ignores", "compares_later"),
    [
        ("literal", (), False),
        ("dtype_of_many", ("n", "k"), False),
        ("dtype_is_not_a_parameter", ("n",), False),
        ("loop", (), True),
        ("later", (), True),
        ("other_branch", (), False),
    ],
)
def test_the_result_tells_what_else_the_edit_reaches_and_if_more_may_fail(
    failures_in, name, ignores, compares_later
):
    path = f"test_{name}.py"
    [done] = loosened(path, side(MARKED, 1)[path], failures_in(path)).done
    assert (done.ignores, done.compares_later) == (ignores, compares_later)


def test_numpys_scalar_message_gives_the_decimals():
    message = (
        "AssertionError: \nArrays are not almost equal to 4 decimals\n"
        " ACTUAL: np.float64(1.5003)\n DESIRED: 1.5"
    )
    failure = FailingTest("test_a.py::test_a", message, frames=(Frame("test_a.py", 2),))
    source = "def test_a():\n    assert_almost_equal(a, b, 4)\n"
    assert loosened("test_a.py", source, [failure]).done[0].new == 3


def test_unittest_output_gives_the_same_edit(tmp_path):
    path = "test_unittest.py"
    before, after = ({path: side(MARKED, number)[path]} for number in (1, 2))
    _, failures = run(tmp_path, before, path)
    assert loosened(path, before[path], failures).changes[path].decode() == after[path]
    assert run(tmp_path, after, path) == (0, [])


def test_an_edit_for_a_platform_keeps_the_old_tolerance_elsewhere(failures_in):
    path = "test_literal.py"
    edited = loosened(path, side(MARKED, 1)[path], failures_in(path), ["lab"]).changes[path]
    assert b'5e-6 if os.environ.get("LAB") == "1" else 1e-6)' in edited
    assert b"import os\n" in edited


@pytest.mark.parametrize(
    "decorator",
    [
        "precisionOverride({torch.bfloat16: <<1e-3|5e-3>>, torch.half: 1e-3})",
        "precisionOverride({torch.half: 1e-3<<|, torch.bfloat16: 5e-3>>})",
        "toleranceOverride({torch.bfloat16: tol(atol=<<1e-3|5e-3>>, rtol=0.016)})",
        "toleranceOverride({torch.half: t(0, 0)<<|, torch.bfloat16: t(atol=5e-3, rtol=1.6e-2)>>})",
    ],
)
def test_pytorch_gets_an_entry_in_its_override(decorator):
    source = f"""\
        import torch
        class TestA(TestCase):
            @{decorator}
            @dtypes(torch.half, torch.bfloat16)
            def test_a(self, device, dtype):
                self.assertEqual(got, want)
        instantiate_device_type_tests(TestA, globals())
        """
    before, after = (side({"": dedent(source)}, number)[""] for number in (1, 2))
    frames = (Frame("test_a.py", 6, ("self.assertEqual(got, want)",)),)
    failure = FailingTest("test_a.py::TestACPU::test_a_cpu_bfloat16", TORCH_SAYS, frames=frames)
    assert loosened("test_a.py", before, [failure]).changes["test_a.py"].decode() == after
    assert not loosened("test_a.py", after, [failure]).changes


def test_a_list_of_tensors_keeps_the_defaults_of_its_dtypes():
    message = TORCH_SAYS.replace("0.0031", "3e-05").replace("0.001 ", "1e-05 ")
    message += "\n\nThe failure occurred for item [0]"
    failure = FailingTest("test_a.py::test_a", message, frames=(Frame("test_a.py", 2),))
    source = "def test_a():\n    assert_close([a, b], [c, d])\n"
    [cause] = loosened("test_a.py", source, [failure]).refused.values()
    assert "differ by dtype" in cause


def test_the_number_of_a_sampled_test_is_no_condition():
    source = """\
        import unittest
        class A(unittest.TestCase):
            @jtu.sample_product(n=sizes)
            def testA(self, n):
                assert_close(got, want, atol=1e-3, rtol=0.016)
        """
    failure = FailingTest("test_a.py::A::testA3", TORCH_SAYS, frames=(Frame("test_a.py", 5),))
    [cause] = loosened("test_a.py", dedent(source), [failure]).refused.values()
    assert "picks only this one" in cause


ARRAY = """
class Array:
    def __eq__(self, other):
        raise ValueError("the truth value of an array is ambiguous")
W = ["uniform", Array()]
def pytest_generate_tests(metafunc):
    if "hooked" in metafunc.fixturenames:
        metafunc.parametrize("hooked", W)
@pytest.fixture(params=W)
def given(request):
    return request.param
def test_fixture(given):
    assert_allclose(3 * isinstance(given, str), 0, atol=<<|5 if str(given) == "uniform" else >>1)
def test_hook(hooked):
    assert_allclose(3 * isinstance(hooked, str), 0, atol=<<|5 if str(hooked) == "uniform" else >>1)
@pytest.mark.parametrize("w", W)
class TestA:
    def test_mark(self, w):
        assert_allclose(3 * isinstance(w, str), 0, atol=<<|5 if str(w) == "uniform" else >>1)
"""


def test_a_string_is_never_compared_with_another_cases_array(tmp_path):
    before, after = (side({"test_a.py": HEADER + ARRAY}, number) for number in (1, 2))
    _, failures = run(tmp_path, before, *PYTEST)
    result = loosened("test_a.py", before["test_a.py"], failures)
    assert result.changes["test_a.py"].decode() == after["test_a.py"]
    assert not any(each.ignores for each in result.done)
    assert not loosened("test_a.py", after["test_a.py"], failures).changes
    assert run(tmp_path, after, *PYTEST) == (0, [])


def test_a_librarys_name_in_an_id_is_a_parameter(tmp_path):
    source = HEADER + dedent("""
        @pytest.fixture(params=["numpy", "torch"])
        def backend(request):
            return [request.param]
        @pytest.mark.parametrize("n", [0, 3])
        def test_a(backend, n):
            assert_allclose(n * (backend == ["torch"]), 0, atol=1)
        """)
    _, failures = run(tmp_path, {"test_a.py": source}, *PYTEST)
    [cause] = loosened("test_a.py", source, failures).refused.values()
    assert "which argument `torch` in the id" in cause

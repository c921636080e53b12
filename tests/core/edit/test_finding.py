"""Names as runners print them, and what the source can say about each."""

import pytest

from bot.core.base.errors import RefusedError
from bot.core.edit.finding import locate, locate_glob
from bot.core.ledger.model import Located, NoSuchTestError
from tests.support import skip_cases as cases
from tests.support.skipping import Files

PLAIN = "src/pkg/tests/test_plain.py"


@pytest.fixture
def files():
    return Files(
        {
            PLAIN: cases.PLAIN.replace(b"TestA", b"TestSum").replace(b"TestB", b"TestMean"),
            "test_nn.py": cases.GENERATED,
            "test_devices.py": cases.DEVICES,
            "test_absl.py": cases.ABSL.replace(b"TestA", b"ConvTest"),
            "test_expand.py": cases.EXPANDED,
            "test_loop.py": cases.LOOP,
            "test_ids.py": cases.IDS,
            "test_classes.py": cases.CLASSES,
            "test_broken.py": "class TestBroken(:\n",
        }
    )


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        (f"{PLAIN}::TestSum::test_x", None),
        (f"  ./{PLAIN}::TestSum.test_x\n", None),
        ("tests/test_plain.py::TestSum::test_x", None),
        ("../tests/test_plain.py::TestSum::test_x", None),
        ("src\\pkg\\tests\\test_plain.py::TestSum::test_x", None),
        ("/opt/venv/site-packages/pkg/tests/test_plain.py::TestSum::test_x", None),
        ("test_x (pkg.tests.test_plain.TestSum)", None),
        ("test_x (test_plain.TestSum.test_x)", None),
        ("test_x (__main__.TestSum.test_x)", None),
        ("pkg.tests.test_plain.TestSum.test_x", None),
        ("__main__.TestSum.test_x", None),
        ("__main__.TestSum.test_x", f"/home/runner/work/r/r/{PLAIN}"),
        ("__main__.TestSum.test_x", "D:\\a\\r\\r\\src\\pkg\\tests\\test_plain.py"),
        ("__main__.TestSum.test_x", "/usr/lib/python3.11/unittest/case.py"),
        ("TestSum.test_x", None),
        ("TestSum::test_x", None),
    ],
)
def test_every_runners_form_names_the_same_test(files, name, hint):
    assert locate(files, name, hint) == Located(f"{PLAIN}::TestSum::test_x", PLAIN, True)


@pytest.mark.parametrize(
    ("name", "test", "positional"),
    [
        ("test_nn.py::TestNN.test_batchnorm_0.5", "test_nn.py::TestNN::test_batchnorm_0.5", False),
        ("test_nn.TestNN.test_batchnorm_0.5", "test_nn.py::TestNN::test_batchnorm_0.5", False),
        (
            "test_batchnorm_0.5 x (__main__.TestNN.test_batchnorm_0.5 x)",
            "test_nn.py::TestNN::test_batchnorm_0.5 x",
            False,
        ),
        ("test_nn.TestNN.test_batchnorm_type0", "test_nn.py::TestNN::test_batchnorm_type0", True),
        ("TestScanCUDA.test_sum_cuda", "test_devices.py::TestScanCUDA::test_sum_cuda", False),
        ("test_pad1 (1) (__main__.ConvTest)", "test_absl.py::ConvTest::test_pad1", True),
        ("__main__.ConvTest.test_pad1 (0.5)", "test_absl.py::ConvTest::test_pad1", True),
        ("test_expand.TestA.test_pool_1_mean", "test_expand.py::TestA::test_pool_1_mean", True),
        ("test_expand.TestC_1_f16.test_x", "test_expand.py::TestC_1_f16::test_x", True),
        ("test_loop.TestA.test_anything", "test_loop.py::TestA::test_anything", False),
        ("test_ids.py::test_ids[a.py::b]", "test_ids.py::test_ids[a.py::b]", False),
        ("test_mm[x-1-float16]", "test_ids.py::test_mm[x-1-float16]", False),
        ("test_ids.test_ids[0.5-np.float16]", "test_ids.py::test_ids[0.5-np.float16]", False),
    ],
)
def test_a_generated_name_is_unconfirmed(files, name, test, positional):
    found = locate(files, name)
    assert (found.test, found.confirmed, found.positional) == (test, False, positional)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        (f"{PLAIN}::TestSum::test_x_mroe", "Did you mean 'TestSum::test_x_more'"),
        (f"{PLAIN}::TestSmu::test_x", "Did you mean 'TestSum::test_x'"),
        (f"{PLAIN}::TestSum::test_x[1]", "has no test"),
        (f"{PLAIN}::TestSum::setUp", "has no test"),
        (f"{PLAIN}::TestSum", "use --glob with 'TestSum::*'"),
        (f"{PLAIN}::", "has no test"),
        ("test_plain.TestSum", "That is a class"),
        ("test_plain.TestSum.tset_x", "Did you mean 'TestSum::test_x'"),
        ("test_plian.py::TestSum::test_x", "Did you mean"),
        ("test_plian.TestSum.test_x", "there is no file test_plian.py"),
        ("elsewhere/test_nn.py::TestNN::test_batchnorm_a", "there is no file"),
        ("__main__.TestNone.test_x", "no Python file here has"),
        ("test_nn.py::TestNN::test_batchnorm", "use --glob with 'TestNN::test_batchnorm*'"),
        ("test_nn.py::TestNN::test_layernorm_float16", "has no test"),
        ("test_devices.py::TestScan::test_sum", "Classes are generated from TestScan"),
        ("test_devices.py::TestScanCPU::test_mean_cpu", "has no test"),
        ("test_devices.py::TestSortCPU::test_sum_cpu", "has no test"),
        ("test_ids.py::test_nm[1-float16]", "Did you mean 'test_mm[1-float16]'"),
    ],
)
def test_a_test_that_cannot_exist_is_refused_with_advice(files, name, advice):
    with pytest.raises(NoSuchTestError) as refusal:
        locate(files, name)
    assert advice in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("__main__.TestA.test_x", "ambiguous. It may be other/test_classes.py::TestA::test_x or"),
        ("test_ids.py::test_mm", "use --glob with 'test_ids.py::test_mm[*]'"),
        ("test_broken.py::TestBroken::test_x", "test_broken.py:1: this Python can't parse it"),
        ("test_x (test_plain.TestSum.test_x) (i=1)", "subtest"),
        ("test_x (test_plain.TestSum) [half]", "subtest"),
        ("test_nn.py", "names no test"),
        ("test_nn.py:TestNN::test_x", "names no test"),
        ("", "1 to 2,000 printable characters"),
        ("test_loop.py::TestA::test_a\nb", "on one line"),
    ],
)
def test_other_refusals_do_not_claim_that_the_test_is_absent(files, name, cause):
    files["other/test_classes.py"] = files["test_classes.py"]
    with pytest.raises(RefusedError) as refusal:
        locate(files, name)
    assert cause in str(refusal.value)
    assert not isinstance(refusal.value, NoSuchTestError)


def test_the_logs_path_settles_between_files(files):
    files["gpu/test_plain.py"] = files[PLAIN]
    for name in ("__main__.TestSum.test_x", "test_plain.py::TestSum::test_x"):
        assert locate(files, name, "/w/r/gpu/test_plain.py").path == "gpu/test_plain.py"
        with pytest.raises(RefusedError, match="ambiguous"):
            locate(files, name)


@pytest.mark.parametrize(
    "name", ["Conv.Fp16", "Gpu/ConvTest.Pad/3", "//lib:conv_test", "Conv.test_x", "test_conv_cpp"]
)
def test_a_test_that_is_not_python_has_no_path(files, name):
    files["CMakeLists.txt"] = b""
    assert locate(files, name) == Located(name, None, confirmed=False)


def test_the_generator_ignores_layout_and_shows_a_changed_input(files):
    def generator(old, new):
        changed = Files({"test_nn.py": cases.GENERATED.replace(old, new)})
        return locate(changed, f"test_nn.py::{cases.LONG}").generator

    same = generator(b"", b"")
    assert generator(b'"cpu_float16",', b"\n'cpu_float16',  # why\n") == same
    assert generator(b"    @param", b"    @unittest.skipIf(0, 'x')\n    @param") == same
    assert generator(b'"cpu_float16",', b"") != same


def test_bases_are_followed_through_packages_and_only_they_are_read():
    files = Files(
        {
            "tests/ops/test_a.py": "from ..common import *\nclass TestA(Shared.Base): pass\n",
            "tests/common/__init__.py": "from lib.bases import Holder as Shared\n",
            "src/lib/bases.py": """
                from unittest import TestCase
                class Holder:
                    class Base(TestCase):
                        def test_x(self): pass
                        def test_off(self): pass
                        test_off = None
            """,
            "tests/test_unrelated.py": "",
        }
    )
    assert locate(files, "tests/ops/test_a.py::TestA::test_x").confirmed
    assert "tests/test_unrelated.py" not in files.was_read
    with pytest.raises(NoSuchTestError):
        locate(files, "tests/ops/test_a.py::TestA::test_off")


@pytest.mark.parametrize(
    "source",
    [
        "from outside import Suite\nclass TestA(Suite): pass\n",
        "class TestA(metaclass=Maker): pass\n",
        "@add_tests\nclass TestA: pass\n",
        "@parametrized_test(smoke=1)\nclass TestA: pass\n",
        "class TestA:\n    for n in 'xy':\n        locals()['test_' + n] = print\n",
        "class TestA: pass\nTestA.test_x = print\n",
        "globals()['TestA'] = type('TestA', (), {})\n",
        "from test_a import TestA\n",
        "class TestA(B): pass\nclass B(TestA): pass\n",
    ],
)
def test_code_that_cannot_be_followed_leaves_a_name_possible(source):
    assert not locate(Files({"test_a.py": source}), "test_a.py::TestA::test_x").confirmed


def test_pytests_settings_widen_what_counts_as_a_test():
    files = Files({"t/test_a.py": "class Sums:\n    def check_x(self): pass\n"})
    with pytest.raises(NoSuchTestError):
        locate(files, "t/test_a.py::Sums::check_x")
    files["t/pytest.ini"] = b"[pytest]\npython_functions = check_*\npython_classes = Sums\n"
    assert locate(files, "t/test_a.py::Sums::check_x").confirmed


@pytest.mark.parametrize("glob", ["TestSum::test_y*", "TestNone*::*", "*float16"])
def test_a_glob_that_can_match_nothing_is_refused(files, glob):
    with pytest.raises(NoSuchTestError, match="can match"):
        locate_glob(files, f"{PLAIN}::{glob}")


def test_a_def_under_an_unknown_decorator_is_not_called_a_generated_name():
    source = "from lib import testing\n\n@testing.for_all_dtypes()\ndef test_x(dtype): ...\n"
    assert locate(Files({"test_a.py": source}), "test_a.py::test_x").confirmed

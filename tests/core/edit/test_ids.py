"""pytest's ids: which arguments they stand for, and when the source proves or rules out one."""

import pytest

from bot.core.edit.finding import locate
from bot.core.ledger.model import NoSuchTestError
from bot.core.ledger.words import doubts
from tests.support.skipping import Files, run_pytest

TORCH = """
    float16, bfloat16 = object(), object()


    class device:
        def __init__(self, name):
            self.type = name.partition(":")[0]
"""
CONFTEST = """
    import pytest
    import torch


    def find_devices():
        devices = {"cpu": torch.device("cpu")}
        if torch:
            devices["cuda"] = torch.device("cuda:0")
        return devices


    DEVICES = find_devices()
    DTYPES = {"half": torch.float16, "bfloat16": torch.bfloat16}


    @pytest.fixture
    def device(device_name):
        return DEVICES[device_name]


    @pytest.fixture
    def dtype(dtype_name):
        return DTYPES[dtype_name]


    @pytest.fixture(params=["C", "F"])
    def order(request):
        return request.param


    def pytest_generate_tests(metafunc):
        for name, values in (("device_name", DEVICES), ("dtype_name", DTYPES)):
            if name in metafunc.fixturenames:
                metafunc.parametrize(name, list(values))
"""
TESTS = """
    import pytest
    import torch


    def test_a(dtype, device):
        assert torch


    @pytest.mark.parametrize("n", [1, 11])
    def test_b(n, order, tmp_path):
        assert n


    @pytest.mark.parametrize("dtype", ["half", "double"])
    def test_c(dtype):
        assert dtype


    @pytest.mark.parametrize("shape", [(), (2,), (2, 3)], ids=str)
    def test_d(shape):
        assert shape != 1
"""
OPS = "tests/test_ops.py"
BY_NAME = "PYTEST_CURRENT_TEST"


def project(old="", new=""):
    files = Files({"torch.py": TORCH, "conftest.py": CONFTEST, OPS: TESTS})
    assert any(old.encode() in data for data in files.values())
    return Files({path: data.replace(old.encode(), new.encode()) for path, data in files.items()})


def condition(files, name):
    files.skip(f"{OPS}::{name}", glob="*" in name, reason="off")
    return files[OPS].decode()


@pytest.mark.parametrize(
    ("name", "code", "hits"),
    [
        ("test_a[cpu-half]", 'dtype == torch.float16 and device.type == "cpu"', ["cpu-half"]),
        ("test_a[cuda-*]", 'device.type == "cuda"', ["cuda-half", "cuda-bfloat16"]),
        ("test_b[F-1]", 'n == 1 and order == "F"', ["F-1"]),
        ("test_b[F-*]", 'order == "F"', ["F-1", "F-11"]),
        ("test_c[half]", 'dtype == "half"', ["half"]),
        ("test_d[(2, 3)]", "shape == (2, 3)", ["(2, 3)"]),
    ],
)
def test_a_fixture_s_parameter_is_told_by_its_value(name, code, hits, tmp_path):
    files = project()
    assert f"    if {code}:  # firstfail\n" in condition(files, name)
    results = run_pytest(files.write(tmp_path / "project"))
    changed = {test: outcome for test, (outcome, _) in results.items() if outcome != "passed"}
    assert changed == {f"{OPS}::{name.partition('[')[0]}[{each}]": "skipped" for each in hits}
    files.unskip(f"{OPS}::{name}")
    assert files == project()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('torch.device("cuda:0")', "best_device()"),
        ('torch.device("cuda:0")', 'torch.device("cpu:1")'),
        ("    return devices", "    devices.update(MORE)\n    return devices"),
        ("DTYPES = {", "DEVICES['gpu'] = best_device()\nDTYPES = {"),
        ("    return DEVICES[", "    device_name = 'cuda'\n    return DEVICES["),
        ("DTYPES[dtype_name]", "str(DTYPES[dtype_name])"),
        ("list(values))", "list(values), ids=reversed(values))"),
        ("def pytest_gen", "def pytest_make_parametrize_id(val): ...\ndef pytest_gen"),
        ("def test_a", "from helpers import dtype\ndef test_a"),
        ("def test_a", "from helpers import *\ndef test_a"),
        ("def test_a", "@pytest.fixture(name='dtype')\ndef text(): ...\ndef test_a"),
        ("def test_a", "pytestmark = pytest.mark.parametrize('dtype', ['half'])\ndef test_a"),
        ("def test_a", "@all_dtypes\ndef test_a"),
        ("import torch\n\n\ndef test_a", "import jax as torch\ndef test_a"),
    ],
)
def test_in_any_doubt_the_edit_asks_for_the_name(old, new):
    assert BY_NAME in condition(project(old, new), "test_a[cpu-half]")


def test_a_hook_s_and_a_fixture_s_parameters_have_no_known_order():
    assert BY_NAME in condition(project("order, tmp_path", "order, device"), "test_b[cuda-*]")


def test_a_bare_name_warns_that_it_stands_for_every_device():
    [warning] = doubts(locate(project(), f"{OPS}::test_a"))
    assert warning.endswith(f"--glob, as in '{OPS}::test_a[cuda-*]'.")


def marked(values, conftest="", arguments="x"):
    source = f"import pytest\n@pytest.mark.parametrize('x', {values})\ndef test_x({arguments}): ..."
    return Files({"test_a.py": source, "conftest.py": conftest})


def test_every_literal_id_that_pytest_prints_is_confirmed(tmp_path):
    files = marked("['f32', '+', -1, 1e-5, None, True, (1, 2), pytest.param(len, id='own')]")
    printed = run_pytest(files.write(tmp_path / "project"))
    assert len(printed) == 8
    assert all(locate(files, test).confirmed for test in printed)


def test_an_id_that_a_literal_mark_lacks_is_refused():
    with pytest.raises(NoSuchTestError, match="lists only float16 and int8"):
        locate(marked("['float16', 'int8']"), "test_a.py::test_x[bfloat16]")


@pytest.mark.parametrize(
    ("files", "ending"),
    [
        (marked("['a', OTHER]"), "b"),
        (marked("['a', b'b']"), "b"),
        (marked("['a', 'a']"), "a0"),
        (marked("['a']"), "1-2-a"),
        (marked("['a']", "def pytest_make_parametrize_id(val): ..."), "b"),
        (marked("['a']", "def pytest_generate_tests(metafunc): ..."), "a"),
        (marked("['a']", "@fixture(autouse=True, params=[1])\ndef each(): ..."), "a"),
        (marked("['a']", arguments="x, device"), "a"),
    ],
)
def test_an_id_that_other_code_may_change_stays_unconfirmed(files, ending):
    assert not locate(files, f"test_a.py::test_x[{ending}]").confirmed

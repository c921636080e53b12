"""pytest's ids: which arguments they stand for, and when the source proves or rules out one."""

import pytest

from bot.core.edit.editing import is_written
from bot.core.edit.finding import locate
from bot.core.ledger.model import NoSuchTestError
from bot.core.ledger.words import doubts
from tests.support.skipping import Files, ledger_of, run_pytest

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


GUESSED = """
    import math
    import pytest
    from values import ARRAY, csr_array, csr_matrix

    SIZES = [(1,), (2,)]
    SIZES[0] = (5,)
    COUNTS = [1, 2]
    COUNTS[0] = 5
    MORE = [*COUNTS, 3]


    @pytest.fixture(params=[1, 2])
    def m(request):
        return int(request.param)


    @pytest.mark.parametrize("toarray", [csr_array, csr_matrix])
    def test_name(toarray):
        pass


    @pytest.mark.parametrize("x", [-math.inf, math.inf, 1])
    def test_inf(x):
        pass


    @pytest.mark.parametrize("k", [1, 2])
    def test_fixture(m, k):
        pass


    @pytest.mark.parametrize("k", ["a", "a", "b0"])
    def test_repeated(k):
        pass


    @pytest.mark.parametrize("x", SIZES)
    def test_size(x):
        pass


    @pytest.mark.parametrize("x", MORE)
    def test_count(x):
        pass


    @pytest.mark.parametrize("x", ["uniform", ARRAY])
    def test_array(x):
        pass


    @pytest.mark.parametrize("x,", [(1,), (2,)], ids=["a", "b"])
    def test_comma(x):
        pass


    class TestAuto:
        @pytest.fixture(params=["numpy", "dask"], autouse=True)
        def backend(self, request):
            return request.param

        @pytest.mark.parametrize("other", ["numpy", "list"])
        def test_x(self, other):
            pass
"""
VALUES = """
    class csr_array: ...
    class csr_matrix: ...
    class Array:
        def __eq__(self, other):
            raise ValueError("the truth value of an array is ambiguous")
    ARRAY = Array()
"""


def guessed():
    return Files({"test_a.py": GUESSED, "values.py": VALUES})


def test_an_id_that_is_only_guessed_never_decides_what_is_skipped(tmp_path):
    hits = {
        "test_name[*array*]": ["csr_array"],
        "test_inf[*inf*]": ["-inf", "inf"],
        "test_fixture[*1*]": ["1-1", "1-2", "2-1"],
        "test_repeated[*0]": ["a0", "b0"],
        "test_size[x0]": ["x0"],
        "test_count[5]": ["5"],
        "test_array[uniform]": ["uniform"],
        "test_comma[a]": ["a"],
        "TestAuto::test_x[numpy*]": ["numpy-numpy", "numpy-list"],
    }
    files = guessed()
    for name in hits:
        files.skip(f"test_a.py::{name}", glob="*" in name)
    results = run_pytest(files.write(tmp_path / "project"))
    changed = {test: outcome for test, (outcome, _) in results.items() if outcome != "passed"}
    assert changed == {
        f"test_a.py::{name.partition('[')[0]}[{id}]": "skipped"
        for name, ids in hits.items()
        for id in ids
    }
    for name in hits:
        files.unskip(f"test_a.py::{name}")
    assert files == guessed()


def test_a_trailing_comma_leaves_the_ids_open():
    files = marked("[(1,), (2,)]")
    files["test_a.py"] = files["test_a.py"].replace(b"'x'", b"'x,'")
    assert not locate(files, "test_a.py::test_x[1]").confirmed


def test_a_guess_that_an_earlier_release_wrote_is_found_corrected_and_removed():
    name, line = "test_a.py::test_fixture[*1*]", b"def test_fixture(m, k):\n"
    guard = b'    if k == 1:  # firstfail\n        pytest.skip("SWDEV-1: off")\n'
    exact = guessed()
    exact.skip(name, glob=True, reason="off")
    old = exact | {"test_a.py": guessed()["test_a.py"].replace(line, line + guard)}
    synced, removed = Files(old), Files(old)
    assert is_written(synced, *ledger_of(synced))
    synced.sync()
    removed.unskip(name)
    assert (synced, removed) == (exact, guessed())


def test_a_glob_keeps_its_block_beside_an_edit_that_looks_like_its_guess():
    files = guessed()
    for name in ("test_fixture[*1*]", "test_fixture[*1]", "test_inf[*]"):
        files.skip(f"test_a.py::{name}", glob=True)
    assert b"if k == 1:" in files["test_a.py"]
    assert b"*1*]" in files["test_a.py"]

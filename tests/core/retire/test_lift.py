"""`skip lift`, `skip remove` and the audit's platforms, on skips that people wrote."""

from textwrap import dedent, indent

import pytest

from tests.support.skipping import commit, run_pytest

HEAD = "import sys\nimport unittest\n\nimport pytest\nimport torch\n\n\n"
PATH = "tests/test_a.py"


def module(above="", inside="", head=HEAD):
    first = indent(dedent(inside), "    ")
    return f"{head}{above and above + chr(10)}def test_a(dtype):\n{first}    assert f(dtype)\n"


def skipif(condition, reason="wrong"):
    return f'@pytest.mark.skipif({condition}, reason="{reason}")'


def guarded(condition, reason="wrong"):
    return f'if {condition}:\n    pytest.skip("{reason}")\n'


@pytest.mark.parametrize(
    ("source", "on", "versions"),
    [
        (module(skipif("torch.version.hip is not None")), ["rocm"], []),
        (module(skipif("not torch.cuda.is_available()")), [], []),
        (module(skipif("is_rocm() and sys.platform == 'win32'")), ["rocm+windows"], []),
        (
            module(skipif("amd()"), head=f"{HEAD}def amd():\n    return torch.version.hip\n\n\n"),
            ["rocm"],
            [],
        ),
        (module("@skip_on_devices('rocm', 'tpu')"), ["rocm", "tpu"], []),
        (module("@skip_HIP_empty_matrix()"), ["rocm"], []),
        (module(skipif("os.getenv('TEST_WITH_ROCM', '0') == '1'")), ["rocm"], []),
        (module(skipif("_IS_HIP_LT7")), ["rocm"], []),
        (module(skipif("is_not_hip_7")), [], []),
        (module(inside=guarded("device_matches(['cpu', 'tpu'])")), ["tpu"], []),
        (module(inside=guarded("runtime.is_hip and dtype == 'f'")), ["rocm"], []),
        (module(inside=guarded("not is_cuda_version_at_least(12, 8)")), [], ["cuda<12.8"]),
        (module(skipif("is_rocm() and torch.__version__ < '2.4'")), ["rocm"], ["torch<2.4"]),
        (module(inside=guarded("device.type != 'cpu'")), [], []),
        (module(skipif("torch_version_le(1, 9, 1)")), [], ["torch<=1.9.1"]),
        (module(skipif("np_version[0] == 1 and np_version[1] < 9")), [], ["numpy<1.9", "numpy>=1"]),
        (module(skipif("np_version[0] == 1 and np_version[1] > 9")), [], ["numpy<2", "numpy>1.9"]),
    ],
)
def test_the_audit_gives_platforms_and_versions(repo, skip, source, on, versions):
    commit(repo, {PATH: source})
    [row] = skip("audit", "--json").rows
    assert (row["on"], row["versions"]) == (on, versions)
    assert len(skip("audit", "--json", "--on", "rocm").rows) == any("rocm" in each for each in on)


@pytest.mark.parametrize(
    ("condition", "is_impossible"),
    [
        ("sys.version_info < (3, 10)", True),
        ("sys.version_info <= (3, 10)", False),
        ("sys.version_info < (3, 11)", False),
        ("torch.__version__ < '2.4'", True),
        ("torch.__version__ < '2.4' or is_rocm()", False),
        ("torch_version_le(2, 4, 1)", True),
        ("torch_version_le(2, 5, 0)", False),
        ("scipy.__version__ < '1.0'", False),
    ],
)
def test_a_version_that_the_requirements_rule_out_is_flagged(repo, skip, condition, is_impossible):
    project = '[project]\nrequires-python = ">=3.10"\ndependencies = ["torch>=2.5"]\n'
    commit(repo, {PATH: module(skipif(condition, "too old")), "pyproject.toml": project})
    [row] = skip("audit", "--json").rows
    assert ("impossible_version" in row["problems"]) == is_impossible


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (module(skipif("is_rocm()")), module()),
        (module("# TODO: fix the kernel\n@unittest.skip('x')"), module()),
        (module("# TODO: rename this\n@unittest.skip('x')"), module("# TODO: rename this")),
        (module(inside=guarded("is_rocm()")), module()),
        (
            module(inside=guarded("is_rocm() or device_count() < 2", "")),
            module(inside=guarded("device_count() < 2", "")),
        ),
        (
            module(inside=guarded("big", "needs 80 GB") + "el" + guarded("is_rocm()")),
            module(inside=guarded("big", "needs 80 GB")),
        ),
        (
            module(inside=guarded("is_rocm()") + "el" + guarded("big", "needs 80 GB")),
            module(inside="if is_rocm():\n    pass\nel" + guarded("big", "needs 80 GB")),
        ),
        (module(inside="# Fails since a regression.\n" + guarded("is_rocm()")), module()),
        (
            module(inside="# Regression test for #12\n" + guarded("is_rocm()")),
            module(inside="# Regression test for #12\n"),
        ),
        (
            module("@pytest.mark.parametrize('dtype', [pytest.param(1, marks=pytest.mark.xfail)])"),
            module("@pytest.mark.parametrize('dtype', [pytest.param(1)])"),
        ),
        (module(skipif("is_rocm()")).replace("\n", "\r\n"), module().replace("\n", "\r\n")),
    ],
)
def test_what_hides_a_fault_is_lifted(repo, skip, before, after):
    commit(repo, {PATH: before.encode()})
    assert skip("lift", "--on", "rocm").out == f"{PATH}::test_a\n"
    assert (repo / PATH).read_bytes() == after.encode()


@pytest.mark.parametrize(
    "source",
    [
        module(skipif("torch.cuda.device_count() < 2", "fails with one GPU")),
        module(skipif("is_rocm()", "not yet supported on ROCm")),
        module(skipif("is_rocm()", "Triton is not officially supported here")),
        module(skipif("is_rocm()", "No device")),
        module(inside=guarded("dtype == 'u8'", "minres has no `atol` argument")),
        module(inside="# See #12\n" + guarded("dtype > 8", "`dtype <= 8` must hold")),
        module(inside=guarded("is_rocm()") + "else:\n    g()\n"),
        module(inside=guarded("is_rocm()") + "    return\n"),
        module(inside="if small:\n    g()\nel" + guarded("is_rocm()") + "else:\n    h()\n"),
        module(inside="if not is_rocm():\n    g()\nelse:\n    pytest.skip('wrong')\n"),
        module(skipif("is_tpu()")),
        module(inside=guarded("dtype == 'u8'", "")),
        module(inside="try:\n    g()\nexcept OSError:\n    pytest.skip('a known bug')\n"),
        f"{HEAD}def test_a():\n    pytest.skip('TODO')\n",
        f"{HEAD}@unittest.skip('TODO')\ndef test_a():\n    '''Later.'''\n",
        f"{HEAD}def helper():\n    g()\n    pytest.skip('broken')\n",
    ],
)
def test_a_need_or_a_skip_whose_lifting_proves_nothing_stays(repo, skip, source):
    commit(repo, {PATH: source})
    assert (skip("lift", "--on", "rocm").out, (repo / PATH).read_text()) == ("", source)


@pytest.mark.parametrize(
    ("decorator", "is_fault"),
    [
        (skipif("ODD", "AssertionError: assert tensor(False)"), True),
        ("@unittest.skip('Need to fix the types')", True),
        ("@unittest.skip('not implemented')", False),
        ("@pytest.mark.xfail(NO_WAVELETS, reason='PyWavelets is not installed')", False),
        ("@unittest.skipIf(ODD, f'{error}')", False),
    ],
)
def test_the_audit_and_lift_agree_on_what_hides_a_fault(repo, skip, decorator, is_fault):
    commit(repo, {PATH: module(decorator)})
    assert skip("audit", "--json").rows[0]["problems"] == ["no_ticket"] * is_fault
    assert bool(skip("lift").out) == is_fault


@pytest.mark.parametrize(("reason", "is_fault"), [("wrong", True), ("not installed", False)])
@pytest.mark.parametrize("is_imported", [False, True])
def test_a_named_mark_is_listed_once_and_judged_by_its_reason(
    repo, skip, reason, is_fault, is_imported
):
    mark = f"import pytest\n\nxfail_here = pytest.mark.xfail(ODD, reason='{reason}')\n"
    head = "from tests.marks import xfail_here\n" if is_imported else mark
    commit(repo, {PATH: module("@xfail_here", head=head), "tests/marks.py": mark * is_imported})
    assert [row["line"] for row in skip("audit", "--json").rows] == [3]
    assert ("by hand" in skip("audit", "--branch", "main").out.splitlines()[-1]) == is_fault
    assert bool(skip("lift").out) == is_fault


def test_on_takes_any_platform_that_the_audit_prints(repo, skip):
    commit(repo, {PATH: module(inside=guarded("device.type == 'mps'"))})
    assert "on mps" in skip("audit", "--on", "mps").out
    said = skip("audit", "--on", "windows").out
    assert said == "The checkout has 1 skip, with none specific to windows.\n"
    assert skip("lift", "--on", "mps").out == f"{PATH}::test_a\n"


def test_the_printed_tests_really_run_with_our_skips_lifted_too(repo, skip):
    tests = "import pytest\n\n\n@pytest.mark.skip('flaky')\ndef test_a():\n    assert 1\n"
    commit(repo, {PATH: f"{tests}\n\ndef test_b():\n    assert 0\n"})
    skip("add", f"{PATH}::test_b", "--ticket", "#1", "--reason", "drifts")
    rows = skip("lift", "--json").rows
    assert [row["kind"] for row in rows] == ["hand", "ledger"]
    ran = run_pytest(repo, *(row["test"] for row in rows))
    assert [outcome for outcome, _ in ran.values()] == ["passed", "failed"]


def test_remove_names_a_skip_that_it_cannot_take_out(repo, skip):
    commit(repo, {PATH: module(inside=guarded("is_rocm()") + "else:\n    g()\n")})
    assert f'{PATH}:10 ("wrong") can only be' in skip("remove", f"{PATH}::test_a", status=1).err


def test_remove_takes_out_the_fault_and_its_import_and_leaves_the_need(repo, skip):
    need, head = (
        skipif("not HAS_GPU", "needs a GPU"),
        "import pytest\n{}from utils import HAS_GPU\n\n\n",
    )
    commit(
        repo,
        {PATH: module(f"@skipIfRocm\n{need}", head=head.format("from amd import skipIfRocm\n"))},
    )
    skip("remove", f"{PATH}::test_a")
    assert (repo / PATH).read_text() == module(need, head=head.format(""))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f,skipIfRocm, g", "f, g"),
        ("skipIfRocm,f", "f"),
        ("f , skipIfRocm  # noqa", "f  # noqa"),
        ("(skipIfRocm,\n                 f)", "(\n                 f)"),
    ],
)
def test_an_import_is_taken_out_however_its_list_is_spaced(repo, skip, before, after):
    commit(repo, {PATH: module("@skipIfRocm", head=f"from amd import {before}\n\n\n")})
    skip("remove", f"{PATH}::test_a")
    assert (repo / PATH).read_text() == module(head=f"from amd import {after}\n\n\n")


def test_a_platforms_skip_that_gives_no_reason_is_tried_but_needs_no_ticket(repo, skip):
    commit(repo, {PATH: module("@skipIfRocm")})
    assert skip("audit", "--json").rows[0]["problems"] == []
    skip("lift")
    assert "@skipIfRocm" not in (repo / PATH).read_text()

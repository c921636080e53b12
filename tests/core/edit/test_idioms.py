"""Skips in a project's own idiom, checked by running its tests on and off the platform."""

import subprocess
import sys
from difflib import ndiff

import pytest

from bot.core.base.errors import RefusedError
from bot.core.base.tickets import Ticket
from bot.core.config.read import read_config
from bot.core.edit.by_hand import skipped_by_hand
from bot.core.edit.survey import survey
from bot.core.ledger.model import Skip
from bot.core.ledger.read import ledger_of
from bot.edges import shipped
from tests.support.skipping import Files, commit, run_pytest

RUNTIME = """
    import os

    is_hip = os.environ.get("GPU") == "hip"


    def is_rocm():
        return os.environ.get("GPU") == "hip"


    def gpu():
        return {"hip": "rocm"}.get(os.environ.get("GPU"), "cuda")
"""
MARKS = """
    import unittest

    from lib.runtime import gpu, is_rocm


    def skip_if_rocm(reason):
        return unittest.skipIf(is_rocm(), reason)


    def run_on_rocm(reason):
        return unittest.skipUnless(is_rocm(), reason)


    def skip_if_rocm_is_old(reason):
        return unittest.skipIf(is_rocm() and unittest.__name__ < "6", reason)


    def skip_on_devices(*names, skip_reason="unsupported"):
        return unittest.skipIf(gpu() in names, skip_reason)
"""
TARGET = """
    import pytest

    from lib.runtime import gpu


    def test_sum():
        assert gpu()


    def test_sum_out():
        assert gpu()


    @pytest.mark.parametrize("size", [1, 11])
    @pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
    def test_scan(dtype, size):
        assert dtype and size
"""
OPS = "tests/test_ops.py"
SUM, SCAN = f"{OPS}::test_sum", f"{OPS}::test_scan"
WHY = "SWDEV-1: drifts"


def example(header, *skips):
    """A neighbouring test file. A skip that starts with `if` goes in a test's body."""
    tests = [
        f"def test_{n}():\n    {skip}\n        pytest.skip('no kernel')\n"
        if skip.startswith("if")
        else f"{skip}\ndef test_{n}():\n    pass\n"
        for n, skip in enumerate(skips)
    ]
    return "\n\n".join([f"import pytest\n\n{header}\n", *tests])


def project(neighbour="", config="", **more):
    files = {
        "conftest.py": "",
        "lib/__init__.py": "__version__ = __import__('os').environ.get('VERSION', '2.9.1')\n",
        "lib/runtime.py": RUNTIME,
        "lib/testing.py": MARKS,
        "tests/test_old.py": neighbour,
        OPS: TARGET,
        **more,
    }
    return Files(files, read_config(config.encode(), shipped.defaults()).platforms)


def added(files, name, path=OPS, **how):
    """Skip the test, and return the lines that this added to one file."""
    before = files[path].decode().splitlines()
    files.skip(name, reason="drifts", **{"on": ["rocm"], **how})
    lines = ndiff(before, files[path].decode().splitlines())
    return [line[2:] for line in lines if line.startswith("+ ")]


def skipped(files, folder, **variables):
    results = run_pytest(files.write(folder / "project"), OPS, **variables)
    assert {outcome for outcome, _ in results.values()} <= {"passed", "skipped"}
    return {test for test, (outcome, _) in results.items() if outcome == "skipped"}


USES_DECORATOR = example("from lib.testing import skip_if_rocm", '@skip_if_rocm("no kernel")')
USES_VALUE = example("from lib import runtime", '@pytest.mark.skipif(runtime.is_hip, reason="no")')
IDIOMS = {
    "a decorator": (
        USES_DECORATOR,
        ["from lib.testing import skip_if_rocm", f'@skip_if_rocm("{WHY}")  # firstfail'],
    ),
    "among names that mislead": (
        example(
            "from lib.testing import run_on_rocm, skip_if_rocm, skip_if_rocm_is_old",
            *['@run_on_rocm("needs it")', '@skip_if_rocm_is_old("no kernel")'] * 3,
            '@skip_if_rocm("no kernel")',
        ),
        ["from lib.testing import skip_if_rocm", f'@skip_if_rocm("{WHY}")  # firstfail'],
    ),
    "the platform as an argument": (
        example("from lib.testing import skip_on_devices", '@skip_on_devices("tpu", "rocm")'),
        [
            "from lib.testing import skip_on_devices",
            f'@skip_on_devices("rocm", skip_reason="{WHY}")  # firstfail',
        ],
    ),
    "a value": (
        USES_VALUE,
        [
            "from lib import runtime",
            f'@pytest.mark.skipif(runtime.is_hip, reason="{WHY}")  # firstfail',
        ],
    ),
    "a function, in the body": (
        example("from lib.runtime import is_rocm", "if is_rocm():"),
        [
            "from lib.runtime import gpu, is_rocm",
            "    if is_rocm():  # firstfail",
            f'        pytest.skip("{WHY}")',
        ],
    ),
}


@pytest.mark.parametrize(("neighbour", "lines"), IDIOMS.values(), ids=IDIOMS)
def test_a_whole_test_is_skipped_as_its_neighbours_are(neighbour, lines, tmp_path):
    files = project(neighbour)
    original = dict(files)
    assert added(files, SUM) == lines
    assert skipped(files, tmp_path, GPU="hip") == {SUM}
    assert skipped(files, tmp_path, GPU="nvidia") == set()
    files.unskip(SUM)
    assert files == original


def test_only_the_platform_is_taken_from_a_negated_or_joined_condition():
    uses = ["if not runtime.is_hip:", "if runtime.is_hip and runtime.gpu() < '6':"]
    lines = added(project(example("from lib import runtime", *uses)), SUM)
    assert lines[1] == "    if runtime.is_hip:  # firstfail"


def test_a_variant_is_told_by_its_arguments(tmp_path):
    files = project(USES_VALUE)
    assert added(files, f"{SCAN}[float16-1]")[1:] == [
        '    if runtime.is_hip and dtype == "float16" and size == 1:  # firstfail',
        f'        pytest.skip("{WHY}")',
    ]
    assert skipped(files, tmp_path, GPU="hip") == {f"{SCAN}[float16-1]"}
    assert skipped(files, tmp_path) == set()


def test_a_glob_asks_only_about_what_it_fixes(tmp_path):
    files = project(USES_VALUE)
    lines = added(files, f"{SCAN}[float16-*]", glob=True)
    assert lines[1] == '    if runtime.is_hip and dtype == "float16":  # firstfail'
    assert skipped(files, tmp_path, GPU="hip") == {f"{SCAN}[float16-1]", f"{SCAN}[float16-11]"}


def test_conditions_combine_and_compare_versions_as_numbers(tmp_path):
    files = project(USES_VALUE)
    added(files, SUM, on=["rocm+lib>=2.11"])
    assert skipped(files, tmp_path, GPU="hip", VERSION="2.11.0") == {SUM}
    assert skipped(files, tmp_path, GPU="hip", VERSION="2.9.1") == set()
    assert skipped(files, tmp_path, VERSION="2.11.0") == set()


def test_without_an_idiom_the_condition_is_inline():
    assert added(project(), SUM, on=["windows"]) == [
        "import sys",
        "",
        f'@pytest.mark.skipif(sys.platform == "win32", reason="{WHY}")  # firstfail',
    ]


def test_a_condition_that_could_never_hold_is_refused():
    files = project()
    del files["lib/testing.py"]
    files["lib/runtime.py"] = b"def gpu():\n    return 1\n"
    with pytest.raises(RefusedError, match=r"don't depend on torch.*platforms\.rocm\.when"):
        added(files, SUM)


def test_the_config_overrules_what_was_learnt():
    config = (
        "platforms: {rocm: {decorator: 'skip_on_devices(\"rocm\", skip_reason=reason)',"
        " imports: [from lib.testing import skip_on_devices]}}"
    )
    lines = added(project(USES_DECORATOR, config), SUM)
    assert lines[1] == f'@skip_on_devices("rocm", skip_reason="{WHY}")  # firstfail'


def ruff(*arguments, data):
    command = [sys.executable, "-m", "ruff", *arguments, "--isolated", "--stdin-filename", OPS]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def test_the_edit_follows_the_project_s_formatter():
    style = '[tool.ruff]\nline-length = 60\n[tool.ruff.format]\nquote-style = "single"\n'
    options = ["format", "--line-length=60", "--config=format.quote-style='single'"]
    files = project(USES_VALUE, **{"pyproject.toml": style})
    files[OPS] = ruff(*options, data=files[OPS])
    added(files, SUM)
    added(files, f"{SCAN}[bfloat16-11]")
    assert ruff(*options, data=files[OPS]) == files[OPS]
    assert max(map(len, files[OPS].splitlines())) <= 60


def test_removal_survives_a_formatter_and_keeps_an_import_that_came_into_use():
    files = project(USES_VALUE)
    narrow = ("format", "--line-length=40")
    own = b"\n\ndef test_new():\n    assert runtime\n"
    expected = files[OPS].replace(b"from lib.", b"from lib import runtime\nfrom lib.") + own
    added(files, SUM)
    added(files, f"{SCAN}[float16-1]", ticket="SWDEV-2")
    files[OPS] = ruff(*narrow, data=files[OPS] + own)
    files.unskip(SUM)
    files.unskip(f"{SCAN}[float16-1]")
    assert files[OPS] == ruff(*narrow, data=expected)


def test_sync_follows_a_renamed_file_and_test():
    files = project(USES_DECORATOR)
    added(files, SUM)
    files["tests/test_new.py"] = source = files.pop(OPS).replace(b"test_sum()", b"test_total()")
    files.sync()
    assert [skip.test for skip in ledger_of(files)] == ["tests/test_new.py::test_total"]
    assert files["tests/test_new.py"] == source


WAIVES = "full:rocm/tests/test_old.py::test_0 SKIP (https://bugs.example.com/7)\n"


def test_a_project_with_a_list_gets_a_line_there():
    files = project(**{"tests/waives.txt": WAIVES, "conftest.py": "LIST = 'waives.txt'\n"})
    files["tests/test_old.py"] = b"def test_0():\n    pass\n"
    original, name = dict(files), f"{SCAN}[float16-1]"
    assert added(files, name, "tests/waives.txt") == [f"full:rocm/{name} SKIP ({WHY} [firstfail])"]
    assert files[OPS] == original[OPS]
    files.unskip(name)
    assert files == original


@pytest.mark.parametrize(
    ("conftest", "name"),
    [("", f"{SCAN}[float16-1]"), ("LIST = 'waives.txt'\n", SUM)],
    ids=["nothing reads it", "the name starts another"],
)
def test_a_list_is_passed_over_where_a_line_might_be_wrong(conftest, name):
    files = project(USES_VALUE, **{"tests/waives.txt": WAIVES, "conftest.py": conftest})
    assert added(files, name, "tests/waives.txt") == []
    assert b"runtime.is_hip" in files[OPS]


def test_a_skip_by_hand_counts_only_for_its_platform():
    files = project(USES_DECORATOR)

    def line(*on):
        skip = Skip("tests/test_old.py::test_0", Ticket.parse("#1"), "drifts", on)
        return skipped_by_hand(files, skip, files.platforms)

    assert (line("rocm"), line("mi300"), line("cuda"), line()) == (6, 6, None, None)


def test_the_survey_shows_each_idiom_with_an_example():
    files = project(USES_DECORATOR)
    found = survey(files, files.platforms, {}, ["rocm"])[0]
    assert (found.kind, found.code, found.uses) == ("decorator", "@skip_if_rocm(reason)", 1)
    assert (found.where, found.example) == ("tests/test_old.py:6", '@skip_if_rocm("no kernel")')


@pytest.mark.parametrize("version", ["2.11", "2.11.0"])
def test_an_xfail_on_several_terms_is_a_decorator(version, tmp_path):
    files = project(example("import sys", f'if sys.platform == "{sys.platform}":'))
    files[OPS] = files[OPS].replace(b"from lib.", b"import lib\nfrom lib.")
    system = {"linux": "linux", "win32": "windows", "darwin": "macos"}[sys.platform]
    lines = "\n".join(added(files, SUM, on=[f"{system}+lib>={version}"], xfail=True))
    assert "@pytest.mark.xfail(" in lines
    folder = files.write(tmp_path / "project")
    outcomes = [run_pytest(folder, SUM, VERSION=each)[SUM][0] for each in ("2.9.1", "2.11.0")]
    assert outcomes == ["passed", "failed"]  # it passes where it is expected to fail


def test_the_survey_says_where_a_condition_comes_from(skip, repo):
    config = "platforms: {macos: {when: 'True'}, linux: {decorator: skip_it(reason)}}"
    commit(repo, {".github/firstfail.yml": config})
    lines = skip("idioms", "--on", "arm64", "--on", "macos", "--on", "linux").out.splitlines()
    assert lines[1].endswith("(firstfail's built-in condition)")
    assert "  True  (set in .github/firstfail.yml)" in lines
    assert "  @skip_it(reason)  (set in .github/firstfail.yml)" in lines

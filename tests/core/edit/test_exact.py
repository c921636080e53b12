"""Every case is edited, then run by real pytest and unittest: only the named test may change."""

import ast
import json
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import black
import pytest

from bot.core.edit import editing
from bot.core.edit.marks import read_marks
from bot.core.edit.source import Source
from bot.core.ledger.read import ledger_of
from tests.support.skip_cases import CASES
from tests.support.skipping import REASON, Files, as_bytes, run_pytest, run_scripts

BLOCKS = {"hook": b"def _firstfail_hook", "fixture": b"_firstfail_skips("}

every_case = pytest.mark.parametrize("key", CASES)


def files_of(key):
    case, module = CASES[key], f"test_{key}"
    files = {"MODULE.py": case.source, **case.others}
    return Files(
        {
            path.replace("MODULE", module): as_bytes(data).replace(b"MODULE", module.encode())
            for path, data in files.items()
        }
    )


def edited(key):
    files = files_of(key)
    files.skip(f"test_{key}.py::{CASES[key].name}", **CASES[key].options)
    return files


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """All cases share one run of each tool before the edits, and one after."""
    found = {}
    for stage, make in (("before", files_of), ("after", edited)):
        folder = tmp_path_factory.mktemp(stage) / "repo"
        for key in CASES:
            make(key).write(folder)
        scripts = [f"test_{key}.py" for key, case in CASES.items() if b"main(" in case.source]
        found[stage] = SimpleNamespace(
            pytest=run_pytest(folder, "-W", "error", LAB="1"),
            script=run_scripts(folder, scripts, LAB="1"),
            ruff=ruff_findings(folder),
        )
    return found


def ruff_findings(folder):
    def ruff(*arguments):
        command = [sys.executable, "-m", "ruff", *arguments, "--isolated", "--no-cache"]
        done = subprocess.run(
            [*command, "--output-format=json"], cwd=folder, capture_output=True, text=True
        )
        return json.loads(done.stdout)

    findings = [*ruff("check"), *ruff("format", "--check")]
    return {(found["filename"].rpartition("/")[2], found["code"]) for found in findings}


@every_case
def test_only_the_named_test_changes(runs, key):
    case, path = CASES[key], f"test_{key}.py"
    hits = {f"{path}::{name}" for name in ([case.name] if case.hits is None else case.hits)}
    own = tuple(f"{name}::" for name in files_of(key))
    reason = f"SWDEV-1: {case.options.get('reason', REASON)}"
    outcome = ("xfailed", "") if case.options.get("xfail") else ("skipped", reason)
    assert hits <= runs["before"].pytest.keys()
    for runner in ("pytest", "script"):
        before, after = (
            {test: found for test, found in vars(run)[runner].items() if test.startswith(own)}
            for run in runs.values()
        )
        assert after == {test: outcome if test in hits else was for test, was in before.items()}
        assert before or b"main(" not in case.source


@every_case
def test_the_edit_is_the_shortest_exact_one(key):
    data = edited(key)[f"test_{key}.py"]
    edits = read_marks(Source(f"test_{key}.py", data)).edits
    forms = ["guard" if isinstance(found.node, ast.If) else "decorator" for found in edits]
    forms += [form for form, sign in BLOCKS.items() if sign in data]
    assert " ".join(forms) == CASES[key].form


@every_case
def test_adding_twice_changes_nothing_and_removing_restores_the_bytes(key):
    files, name = edited(key), f"test_{key}.py::{CASES[key].name}"
    assert all(editing.is_written(files, skip) for skip in ledger_of(files))
    assert files.skip(name, **CASES[key].options) == {}
    files.unskip(name)
    assert files == files_of(key)


@pytest.mark.parametrize(
    ("key", "options", "cause"),
    [
        ("parameter_xfail", {}, "would reach other tests that share the `def`"),
        ("tabs", {}, "depend on pytest, while unittest's takes no condition"),
        ("function_in_script", {}, "would make the file depend on pytest"),
        ("function_in_script", {"xfail": False}, "must also run without pytest"),
        ("function_on", {"xfail": True}, "'1'` isn't known to be safe to evaluate"),
        ("off_platform", {}, "needs `no_such_library`"),
    ],
)
def test_the_reason_for_a_block_is_the_one_that_applies(key, options, cause):
    files = edited(key)
    [skip] = ledger_of(files)
    assert cause in editing.why_block(files, replace(skip, **options), files.platforms)


def test_ruff_finds_nothing_new(runs):
    assert runs["after"].ruff <= runs["before"].ruff
    assert len(runs["before"].ruff) < len(CASES) / 3


@every_case
def test_black_leaves_the_file_alone_if_it_did_before(key):
    def is_black(files):
        text = files[f"test_{key}.py"].decode("latin-1").removeprefix("\xef\xbb\xbf")
        return black.format_str(text, mode=black.Mode()) == text

    assert is_black(edited(key)) >= is_black(files_of(key))


def test_a_generated_name_is_skipped_in_the_generating_method():
    files = files_of("generated")
    before = files["test_generated.py"].splitlines()
    files.skip(f"test_generated.py::{CASES['generated'].name}", "SWDEV-541024", "fp16 is off")
    assert [
        line.decode() for line in files["test_generated.py"].splitlines() if line not in before
    ] == [
        "        if (  # firstfail",
        "            self._testMethodName",
        '            == "test_batchnorm_3D_train_NCHW_vs_native_mixed_float16"',
        "        ):",
        '            self.skipTest("SWDEV-541024: fp16 is off")',
    ]


def test_a_fix_turns_an_xfail_red_and_a_skip_beats_an_xfail(tmp_path):
    files = Files({"test_a.py": CASES["plain"].source, "test_b.py": CASES["id_0"].source})
    fixed, both = ["test_a.py::TestB::test_x", "test_b.py::test_ids[1.5]"], []
    for test in ["test_a.py::TestA::test_x", "test_b.py::test_ids[a b]"]:
        files.skip(test, "#1", "everywhere", xfail=True)
        files.skip(test, "#2", "in the lab", on=["lab"])
        both.append(test)
    for test in fixed:
        files.skip(test, xfail=True)
    folder = files.write(tmp_path / "repo")
    inside, outside = run_pytest(folder, LAB="1"), run_pytest(folder)
    assert {inside[test] for test in both} == {("skipped", "#2: in the lab")}
    assert {outside[test][0] for test in both} == {"xfailed"}
    assert {outside[test][0] for test in fixed} == {"failed"}


def test_a_file_that_starts_pytest_itself(tmp_path):
    source = """
        def test_x():
            assert not test_x


        if __name__ == "__main__":
            import pytest

            raise SystemExit(pytest.main([__file__, "-rs", "-p", "no:cacheprovider"]))
    """
    files = Files({"test_a.py": source})
    files.skip("test_a.py::test_x", reason="off")
    folder = files.write(tmp_path)
    done = subprocess.run([sys.executable, "test_a.py"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0
    assert "SWDEV-1: off" in done.stdout
    assert not ruff_findings(folder)


def test_hundreds_of_skips_in_one_class_do_not_nest(tmp_path):
    source = CASES["loop"].source.replace(b'("tan",', b'(*range(1200), "tan",')
    files = Files({"test_a.py": source})
    files.skip("test_a.py::TestA::test_0", reason="off")
    [first] = ledger_of(files)
    many = [replace(first, test=f"test_a.py::TestA::test_{n}") for n in range(1200)]
    files.apply(editing.add(files, [first], many, {}))
    outcomes = run_scripts(files.write(tmp_path / "repo"), ["test_a.py"])
    assert sum(outcome == "skipped" for outcome, _ in outcomes.values()) == 1200

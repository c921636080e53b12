"""`firstfail skip add`, `remove`, `list`, `sync` and `export` on a real checkout."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bot.core.base.errors import RefusedError
from bot.edges.checkout import Checkout
from tests.support import skip_cases as cases
from tests.support.skipping import Files, commit, files_in, run_pytest

X, Y = "test/test_a.py::TestA::test_x", "test/test_a.py::TestB::test_x"
WHY = ("--ticket", "SWDEV-1", "--reason", "fp16 is off")
LAB = "platforms:\n  lab:\n    imports: [os]\n    when: os.environ.get('LAB') == '1'\n"


@pytest.fixture
def original(repo):
    commit(repo, {"test/test_a.py": cases.PLAIN, "test/test_ids.py": cases.IDS})
    return files_in(repo)


def test_a_skip_from_add_to_remove(firstfail, repo, original):
    (repo / "test/test_a.py").chmod(0o755)
    added = firstfail("skip", "add", "test_a.py::TestA.test_x", *WHY, cwd=repo / "test")
    assert added.stdout == "Wrote .github/skips/SWDEV-1.yml\nWrote test/test_a.py\n"
    assert run_pytest(repo)[X] == ("skipped", "SWDEV-1: fp16 is off")
    listed = firstfail("skip", "list", cwd=repo).stdout
    assert listed == f"{X}\n    skipped everywhere for SWDEV-1: fp16 is off\n"
    assert firstfail("skip", "remove", "test_x (test_a.TestA)", cwd=repo).returncode == 0
    assert files_in(repo) == original
    assert not (repo / ".github").exists()
    assert (repo / "test/test_a.py").stat().st_mode & 0o777 == 0o755


def test_a_skip_stays_while_another_ticket_lists_it(skip, repo, original):
    skip("add", X, Y, *WHY, "--ticket", "https://github.com/o/r/issues/7")
    row = skip("list", "--json").rows[0]
    assert (row["test"], row["tickets"], row["on"]) == (X, ["SWDEV-1", "o/r#7"], [])
    assert b'"SWDEV-1, o/r#7: fp16 is off"' in files_in(repo)["test/test_a.py"]
    assert "still in the ledger for o/r#7" in skip("remove", "--ticket", "SWDEV-1").err
    assert files_in(repo)["test/test_a.py"].count(b'"o/r#7: fp16 is off"') == 2
    skip("remove", Y, "--ticket", "O/R#7")
    assert [row["test"] for row in skip("list", "--json").rows] == [X]


def test_a_later_add_widens_the_platforms_and_keeps_the_date(skip, repo, original):
    skip("add", X, *WHY, "--on", "rocm")
    ledger = repo / ".github/skips/SWDEV-1.yml"
    ledger.write_text(re.sub("added: .*", "added: 2024-02-03", ledger.read_text()))
    skip("add", X, *WHY, "--on", "windows")
    [row] = skip("list", "--json").rows
    assert (row["on"], row["added"]) == (["rocm", "windows"], "2024-02-03")
    assert skip("add", X, *WHY, "--on", "rocm").out == "Nothing to change.\n"
    skip("add", X, *WHY, "--xfail")
    assert [(r["on"], r["xfail"]) for r in skip("list", "--json").rows] == [
        ([], True),
        (["rocm", "windows"], False),
    ]


def test_rewording_a_reason_does_not_widen_the_skip(skip, repo, original):
    skip("add", X, *WHY, "--on", "windows")
    assert "give --on windows" in skip("add", X, *WHY, status=1).err
    assert skip("list", "--json").rows[0]["on"] == ["windows"]


def test_remove_all_saves_a_ledger_file_that_git_lacks(skip, repo, original):
    skip("add", X, *WHY)
    ledger = (repo / ".github/skips/SWDEV-1.yml").read_bytes()
    assert "git has no copy" in skip("remove", "--all").err
    assert files_in(repo) == original
    assert [path.read_bytes() for path in (repo / ".git").rglob("SWDEV-1.yml")] == [ledger]


def test_idioms_shows_what_a_skip_would_be_written_with(skip, repo, original):
    [row] = skip("idioms", "test/test_a.py", "--on", "windows", "--json").rows
    assert (row["kind"], row["code"]) == ("config", 'sys.platform == "win32"')
    use = "import os, unittest\n\n@unittest.skipIf(os.name == 'nt', 'no')\ndef test_a(): ...\n"
    commit(repo, {"test/test_b.py": use})
    assert "os.name == 'nt'  (1 use)" in skip("idioms", "--on", "windows").out
    assert "not a file of this checkout" in skip("idioms", "nowhere.py", status=1).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", X, "test/test_a.py::TestA::test_y", *WHY], "Did you mean 'TestA::test_x'"),
        (["add", X, *WHY, "--on", "rcom"], "no platform 'rcom'. Did you mean 'rocm'"),
        (["add", X, "--ticket", "123", "--reason", "x"], "'123' is not a ticket"),
        (["add", X, "--ticket", "#1", "--reason", " "], "needs a reason"),
        (["add", X, "--ticket", "#1", "--reason", "x" * 1001], "1 to 1,000 characters"),
        (["add", X, "--ticket", "#1", "--reason", "\udcff"], "not valid Unicode"),
        (["add", "Conv.Fp16", *WHY, "--xfail"], "can't expect a failure"),
        (["add", "test_a.TestA.test_*", *WHY, "--glob"], "path.py::GLOB"),
        (["add", "../test_out.py::TestA::test_x", *WHY], "outside the checkout"),
        (["remove", X], "has no skip of"),
        (["remove", "--ticket", "#9"], "has no skip for #9"),
        (["export", "--format", "gtest", "--on", "moon"], "no platform 'moon'"),
    ],
)
def test_a_refused_command_changes_no_file(skip, repo, original, arguments, cause):
    (repo.parent / "test_out.py").write_bytes(cases.PLAIN)
    assert cause in skip(*arguments, status=1).err
    assert files_in(repo) == original


@pytest.mark.parametrize("arguments", [[], ["remove"], ["remove", X, "--all"], ["add", X]])
def test_wrong_usage_exits_with_2(skip, arguments):
    with pytest.raises(SystemExit, match="2"):
        skip(*arguments)


@pytest.mark.parametrize("link", [".github", ".github/skips", ".github/skips/SWDEV-1.yml"])
def test_nothing_is_written_through_a_link(skip, repo, original, link):
    outside = repo.parent / "outside"
    outside.mkdir()
    (repo / link).parent.mkdir(parents=True, exist_ok=True)
    (repo / link).symlink_to(outside / "file" if link.endswith("yml") else outside)
    assert f"{link} is a link" in skip("add", X, *WHY, status=1).err
    assert not list(outside.iterdir())
    assert files_in(repo) == original


def test_the_ledger_cannot_lead_out_of_the_checkout(skip, repo):
    outside = Files({"test_a.py": cases.PLAIN}).write(repo.parent / "outside")
    (repo / "linked").symlink_to(outside)
    entry = 'ticket: "#1"\nskips:\n- {{test: "{}/test_a.py::TestA::test_x", reason: x}}\n'
    Files({".github/skips/a.yml": entry.format("linked")}).write(repo)
    assert "the test is gone" in skip("sync").err
    Files({".github/skips/a.yml": entry.format("../outside")}).write(repo)
    assert ".github/skips/a.yml:3" in skip("sync", status=1).err
    with pytest.raises(RefusedError, match="not a path inside"):
        Checkout(repo).apply({"../outside/test_a.py": b""})
    assert files_in(outside) == {"test_a.py": cases.PLAIN}


def test_a_write_that_fails_halfway_is_undone(skip, repo, original, monkeypatch):
    replace = Path.replace

    def full_disk(self, target):
        if target.name == "test_ids.py":
            raise OSError("No space left on device")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", full_disk)
    assert "No space" in skip("add", X, "test_ids.py::test_ids[a b]", *WHY, status=1).err
    assert files_in(repo) == original
    assert not (repo / ".github").exists()


def test_commands_at_once_lose_nothing(firstfail, skip, repo, original):
    tests = [f"test/test_ids.py::test_ids[{number}]" for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda test: firstfail("skip", "add", test, *WHY, cwd=repo), tests))
    assert [row["test"] for row in skip("list", "--json").rows] == tests
    skip("audit", "--check")


def test_sync_writes_the_source_again_after_a_rebase(skip, repo, original):
    skip("add", X, Y, "test_ids.py::test_ids[a b]", *WHY)
    skipped = files_in(repo)
    Files(original).write(repo)
    skip("sync")
    assert files_in(repo) == skipped
    assert skip("sync").out == "Nothing to change.\n"
    (repo / "test/test_a.py").write_bytes(cases.PLAIN.replace(b"TestB", b"TestC"))
    assert f"{Y} is in the ledger, but the test is gone" in skip("sync").err
    skip("remove", Y)
    skip("audit", "--check")


def test_sync_chooses_another_edit_once_the_class_is_shared(skip, repo, original):
    skip("add", X, *WHY)
    Files({"test/test_sub.py": cases.SUBCLASS.replace("MODULE", "test_a")}).write(repo)
    skip("sync")
    outcomes = run_pytest(repo)
    assert (outcomes[X][0], outcomes["test/test_sub.py::TestA::test_x"][0]) == ("skipped", "failed")


def test_remove_all_takes_leftovers_too(skip, repo, original):
    skip("add", X, "Conv.Fp16", *WHY, "--on", "cuda")
    skip("add", "test_ids.py::test_mm[*-float16]", "--glob", "--ticket", "#2", "--reason", "x")
    (repo / ".github/skips/issue-2.yml").unlink()
    skip("remove", "--all")
    assert files_in(repo) == original


def test_a_platform_that_the_config_lacks_keeps_its_function(skip, repo, original):
    commit(repo, {".github/firstfail.yml": LAB})
    skip("add", X, *WHY, "--on", "lab")
    (repo / ".github/firstfail.yml").unlink()
    skip("add", Y, *WHY)
    assert run_pytest(repo, LAB="1")[X][0] == "skipped"
    Files(original).write(repo)
    assert "no platform 'lab'" in skip("sync", status=1).err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"begin 1", b"begin 2", "is in a newer format"),
        (b"# firstfail: end", b"", "has no '# firstfail: end' line"),
        (b"# firstfail: begin", b"#", "has no '# firstfail: begin' line"),
        (b"# fmt: on", b"def test_mine(): pass", "holds other code"),
    ],
)
def test_a_damaged_block_is_left_alone(skip, repo, original, old, new, cause):
    assert "needs a block" in skip("add", X, *WHY, "--xfail", "--on", "windows").err
    file = repo / "test/test_a.py"
    file.write_bytes(file.read_bytes().replace(old, new))
    damaged = files_in(repo)
    assert cause in skip("remove", X, status=1).err
    assert files_in(repo) == damaged


def test_a_folder_without_git_works(skip, repo, original):
    shutil.rmtree(repo / ".git")
    skip("add", "test_a.TestA.test_x", *WHY)
    assert [row["test"] for row in skip("audit", "--json").rows] == [X]


def test_unconfirmed_and_positional_names_are_called_so(skip, original):
    assert skip("add", X, *WHY).err == ""
    said = skip("add", "test_ids.py::test_ids[value0]", *WHY).err
    assert "is unconfirmed" in said
    assert "named by position" in said

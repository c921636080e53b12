"""`skip remove` on hand-written skips: which go for a ticket, and what is said of the rest."""

import pytest

from tests.core.retire.test_lift import HEAD, PATH, guarded, module, skipif
from tests.support.skipping import commit, git

LINK = "https://github.com/octo/lib/issues/12"
MANUAL = "# Pins the fault of #12.\n" + "# Another line about the expected values.\n" * 5


def unskipped(inside=""):
    return module(inside=inside, head=HEAD.replace("import pytest\n", ""))


@pytest.fixture(autouse=True)
def origin(repo, monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY", raising=False)
    git(repo, "remote", "add", "origin", "https://github.com/octo/lib.git")


@pytest.mark.parametrize("cited", ["#12", "lib#12", "Octo/Lib#12", LINK, f"{LINK}#top and #12"])
@pytest.mark.parametrize("asked", ["#12", LINK])
def test_every_spelling_of_an_own_issue_is_one_ticket(repo, skip, cited, asked):
    commit(repo, {PATH: module(skipif("ODD", f"see {cited}"))})
    assert [row["tickets"] for row in skip("audit", "--json").rows] == [["#12"]]
    assert skip("remove", "--ticket", asked).err == ""
    assert (repo / PATH).read_text() == unskipped()


@pytest.mark.parametrize(
    ("remote", "cited"),
    [
        ("git@github.com:octo/lib.git", LINK),
        ("ssh://git@ghe.example:2222/octo/lib", "https://ghe.example/octo/lib/issues/12"),
        ("https://user@ghe.example/octo/lib/", "https://ghe.example/octo/lib/issues/12"),
    ],
)
def test_the_repository_is_the_remote_origin(repo, skip, remote, cited):
    git(repo, "remote", "set-url", "origin", remote)
    commit(repo, {PATH: module(skipif("ODD", cited))})
    skip("remove", "--ticket", "#12")


def test_another_repositorys_issue_is_named_and_left(repo, skip):
    commit(repo, {PATH: module(f"{skipif('A', 'up/lib#12')}\n{skipif('B', 'wrong: numpy#12')}")})
    skip("audit", "--check")
    assert "though some cite up/lib#12" in skip("remove", "--ticket", "#12", status=1).err
    skip("remove", "--ticket", "#12", "--repo", "up/lib")
    assert (repo / PATH).read_text() == module(skipif("B", "wrong: numpy#12"))


def test_a_ledger_entry_is_found_by_any_spelling(repo, skip):
    commit(repo, {PATH: module()})
    for ticket in (LINK, "#12"):
        skip("add", f"{PATH}::test_a", "--ticket", ticket, "--reason", "drifts")
    assert [row["tickets"] for row in skip("list", "--json").rows] == [["octo/lib#12"]]
    skip("remove", "--ticket", "#12")
    assert (repo / PATH).read_text() == module()


@pytest.mark.parametrize(
    ("comment", "reason", "said"),
    [
        (MANUAL, "float16 gives NaN", "No hand-written skip was found either."),
        ("# Regression test for #12\n", "wrong", "No hand-written skip was found either."),
        ("# Pins #12.\n", "float16 gives NaN", "only a comment near it cites"),
        (f"# {LINK}\n", "wrong", "only a comment near it cites"),
        ("# Fails as in #12.\n", "wrong, see lib#13", "only a comment near it cites"),
        ("# Fails as in #12.\n", "wrong, see numpy#13", "only a comment near it cites"),
    ],
)
def test_a_comment_about_the_test_lends_no_ticket(repo, skip, comment, reason, said):
    commit(repo, {PATH: module(inside=comment + guarded("dtype == 'f16'", reason))})
    assert said in skip("remove", "--ticket", "#12", status=1).err


@pytest.mark.parametrize(
    ("comment", "goes"),
    [
        ("# TODO: remove when #12 is done\n", True),
        ("# Fails on ROCm.\n# The kernel is wrong.\n", True),
        (MANUAL, False),
        (MANUAL.replace("Pins", "Fails by"), False),
        ("# Pins #12.\n", False),
        (f"# {LINK}\n", False),
    ],
)
def test_only_a_short_comment_about_the_skip_goes_with_it(repo, skip, comment, goes):
    commit(repo, {PATH: module(inside=comment + guarded("is_rocm()", "wrong, #12"))})
    skip("remove", "--ticket", "#12")
    assert (repo / PATH).read_text() == unskipped("" if goes else comment)


def test_a_tickets_skip_that_stays_is_named_with_its_new_line(repo, skip):
    helper = f"\n\ndef helper():\n    pytest.xfail('{LINK}')\n"
    commit(repo, {PATH: module(skipif("ODD", LINK)) + helper})
    assert skip("remove", "--ticket", "#12").err == (
        f'firstfail: The skip at {PATH}:13 ("{LINK}") can only be taken out by hand.\n'
    )


def test_a_tests_other_skips_are_named(repo, skip):
    head = "import pytest\n\npytestmark = pytest.mark.skip('off')\n\n\n"
    both = f"{skipif('is_rocm()')}\n{skipif('SMALL', 'needs 80 GB')}"
    commit(repo, {PATH: module(both, head=head)})
    assert skip("remove", f"{PATH}::test_a").err.splitlines() == [
        f'firstfail: The skip at {PATH}:3 ("off") still applies to {PATH}.',
        f'firstfail: The skip at {PATH}:6 ("needs 80 GB") stays, since it seems to state a '
        "requirement.",
    ]


def test_a_requirement_does_not_go_in_place_of_a_fault_that_cannot(repo, skip):
    inside = guarded("is_rocm()") + "else:\n    g()\n"
    commit(repo, {PATH: module(skipif("SMALL", "needs 80 GB"), inside)})
    assert "nothing was removed" in skip("remove", f"{PATH}::test_a", status=1).err


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("old = int(hip.get_build_version()) < 7\n", ""),
        ("size = len(dtype)\nold = size * 2\n", ""),
        ("old = launch()\n", "launch()\n"),
        ("old = 1\ng(old)\n", "old = 1\ng(old)\n"),
        ("old = 1\ng(lambda: old)\n", "old = 1\ng(lambda: old)\n"),
        ("if hip:\n    old = 1\n", ""),
        ("spare = 1\n", "spare = 1\n"),
    ],
)
def test_a_variable_that_only_the_skip_read_goes_too(repo, skip, before, after):
    commit(repo, {PATH: module(inside=before + guarded("old"))})
    skip("remove", f"{PATH}::test_a")
    assert (repo / PATH).read_text() == unskipped(after)


def test_a_condition_that_sets_a_variable_is_left(repo, skip):
    commit(repo, {PATH: module(inside=guarded("(cores := g()) < 2") + "h(cores)\n")})
    assert "only be taken out by hand" in skip("remove", f"{PATH}::test_a", status=1).err

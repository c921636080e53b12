"""`skip remove` on hand-written skips: which go for a ticket, and what is said of the rest."""

import pytest

from bot.core.base.tickets import UNKNOWN_HOME
from bot.core.retire.by_hand import HandSkips
from bot.core.retire.removing import remove_by_key
from bot.edges.checkout import Checkout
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
        ("# A fit that fails must leave the estimator unfitted.\n", False),
        ("# When the solver fails, the result has NaN.\n", False),
        ("# skipna=True must ignore NaN\n", False),
        ("# Fix the seed.\n", False),
        ("# Flaky.\n# fmt: off\n", False),
        ("text = '''\n# flaky'''\n", False),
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
        ("old = tuple(int(n) for n in hip.split('.')[:2])\n", ""),
        ("old = thread.join(5)\n", "thread.join(5)\n"),
        ("old = tuple(lazy)\n", "tuple(lazy)\n"),
        ("with warns():\n    old = len(a)\n", "with warns():\n    len(a)\n"),
        *(
            (same, same)
            for same in (
                "old = [each for each in lazy]\n",
                "if launch():\n    old = 1\n",
                "old = 2\ng('a > @old')\n",
                "old = array\ndel array\n",
            )
        ),
    ],
)
def test_a_variable_that_only_the_skip_read_goes_too(repo, skip, before, after):
    commit(repo, {PATH: module(inside=before + guarded("old"))})
    skip("remove", f"{PATH}::test_a")
    assert (repo / PATH).read_text() == unskipped(after)


def test_a_condition_that_sets_a_variable_is_left(repo, skip):
    commit(repo, {PATH: module(inside=guarded("(cores := g()) < 2") + "h(cores)\n")})
    assert "only be taken out by hand" in skip("remove", f"{PATH}::test_a", status=1).err


def rows(*items, more=""):
    lines = "".join(f"    {each}\n" for each in items)
    return f'@pytest.mark.parametrize("dtype", [\n{lines}]{more})'


def marked(value, more=""):
    return f"pytest.param({value}, marks=pytest.mark.xfail{more}),"


@pytest.mark.parametrize(
    ("own_id", "before", "after"),
    [
        ("1", marked(1), "pytest.param(1),"),
        ("cuda-1", marked(1), "pytest.param(1),"),
        ("one", marked("g()", ", id='one'"), "pytest.param(g(), id='one'),"),
    ],
)
def test_an_id_loses_only_its_own_rows_mark(repo, skip, own_id, before, after):
    commit(repo, {PATH: module(rows(before, marked(11)))})
    assert "applies to one row of test_a" in skip("remove", f"{PATH}::test_a[{own_id}]").err
    assert (repo / PATH).read_text() == module(rows(after, marked(11)))


@pytest.mark.parametrize(
    ("own_id", "source"),
    [
        ("2", module(rows(marked(1), "2,"), guarded("SMALL", "needs 80 GB"))),
        ("1-2", module(rows(marked(1), marked(2)))),
        ("1", module(rows(marked(1), marked(2), more=", ids=name_of"))),
        ("1", module(rows("1,", "2,"), guarded("dtype == 1") + guarded("dtype == 2"))),
    ],
)
def test_an_id_whose_skip_is_not_evident_is_refused(repo, skip, own_id, source):
    commit(repo, {PATH: source})
    said = skip("remove", f"{PATH}::test_a[{own_id}]", status=1).err
    assert f"which skip applies to [{own_id}]. The skip at {PATH}:" in said


def test_skips_with_the_same_code_keep_their_own_tickets(repo, skip):
    five, six = f"{marked(1)}  # flaky, see #5", f"{marked(2)}  # wrong, see #6"
    three, four = (f"if ODD:\n    # see #{n}\n    pytest.skip('flaky')\n" for n in (3, 4))
    commit(repo, {PATH: module(rows(five, six), three + four)})
    skip("remove", "--ticket", "#5", "--ticket", "#3")
    assert (repo / PATH).read_text() == module(rows("pytest.param(1),  # flaky, see #5", six), four)


def test_a_stored_key_still_finds_its_skip_once_the_twin_is_gone(repo):
    def skips():
        return HandSkips(Checkout.around(repo), {}, UNKNOWN_HOME)

    commit(repo, {PATH: module(rows(marked(1), marked(2)))})
    first, second = skips().in_files([PATH])
    commit(repo, {PATH: module(rows(marked(2)))})
    assert [each.key for each in skips().in_files([PATH])] == ["168035bc1845"]  # as in old markers
    assert not remove_by_key(skips(), {(first.test, first.key): ()})
    assert remove_by_key(skips(), {(second.test, second.key): ()})


@pytest.mark.parametrize("comment", ["TODO: add cupy once this issue is fixed: #12", "Flaky, #12"])
def test_a_comment_does_not_make_a_named_requirement_a_fault(repo, skip, comment):
    head = f"{HEAD}skip_if_unset = {skipif('UNSET', 'API is not set')[1:]}\n"
    commit(repo, {PATH: module(f"# {comment}\n@skip_if_unset", head=head)})
    assert "stays" in skip("remove", "--ticket", "#12", status=1).err
    assert not skip("lift").out


@pytest.mark.parametrize("decorator", ["@skip_if_unset()", skipif("UNSET", "API is not set")])
@pytest.mark.parametrize(
    "above",
    ["# TODO: add cupy after issue #12", "# TODO: remove once #12 is fixed\n@thread_unsafe"],
)
def test_a_comment_about_something_else_takes_no_skip_out(repo, skip, above, decorator):
    commit(repo, {PATH: module(f"{above}\n{decorator}")})
    assert "only a comment near it" in skip("remove", "--ticket", "#12", status=1).err
    assert not skip("lift").out
    skip("audit", "--check")


@pytest.mark.parametrize(("ticket", "stays"), [("#7", 1), ("#8", 0)])
def test_each_decorator_has_the_comment_directly_above_it(repo, skip, ticket, stays):
    both = f"# flaky, see #7\n{skipif('A')}", f"# segfault, see #8\n{skipif('B')}"
    commit(repo, {PATH: module("\n".join(both))})
    skip("remove", "--ticket", ticket)
    text = (repo / PATH).read_text()
    assert both[stays] in text
    assert text.count("skipif") == 1


def test_a_directive_above_the_skips_comment_stays(repo, skip):
    commit(repo, {PATH: module(inside="# fmt: off\n# flaky on CI\n" + guarded("ODD"))})
    skip("remove", f"{PATH}::test_a")
    assert (repo / PATH).read_text() == unskipped("# fmt: off\n")


@pytest.mark.parametrize("cited", ["dask issue #12", "ROCm bug #12", "see dask #12"])
def test_a_skip_whose_issue_may_be_another_projects_stays_and_is_named(repo, skip, cited):
    theirs = skipif("B", f"wrong, {cited}")
    commit(repo, {PATH: module(f"{skipif('A', 'wrong, see Lib issue #12')}\n{theirs}")})
    skip("audit", "--check")
    assert "may mean another project's issue" in skip("remove", "--ticket", "#12").err
    assert (repo / PATH).read_text() == module(theirs)

import os
from datetime import datetime

import pytest

from bot.core.base.errors import RefusedError, UnavailableError
from tests.edges.git.origin import AUTHOR, AUTHORED_AT, cached_blobs, downloads, git

ODD_PATHS = ["--all", "*.py", ":(top)x", "a b\tc\nd", "dir/ü.py", os.fsdecode(b"latin\xe9")]


def test_branches_and_tips_are_the_remotes_present_ones(origin, clone):
    assert clone.branches() == {}
    first = origin.commit({"a": "1"})
    origin.switch("release/2.6", first)
    second = origin.commit({"a": "2"})
    assert clone.branches() == {"main": first, "release/2.6": second}
    assert clone.fetch("release/2.6") == second

    origin.switch("release/2.6", first)
    rewritten = origin.commit({"a": "3"})
    assert clone.fetch("release/2.6") == rewritten

    git(origin.bare, "branch", "--move", "release/2.6", "release")
    assert clone.fetch("release/2.6") is None
    assert clone.fetch("release") == rewritten


@pytest.mark.parametrize(
    "name", ["nope", "", "*", "ma*", "main:x", "main^", "--all", "v1", "a\0b", "\ud800", "HEAD"]
)
def test_only_a_branchs_exact_name_finds_it(origin, clone, name):
    git(origin.bare, "tag", "v1", origin.commit({"a": "1"}))
    assert clone.fetch(name) is None


def test_a_branch_may_look_like_an_option(origin, clone):
    tip = origin.commit({"a": "1"})
    git(origin.bare, "update-ref", "refs/heads/--all", tip)
    assert clone.fetch("--all") == tip


def test_a_failed_fetch_is_not_a_missing_branch(origin, clone):
    origin.commit({"a": "1"})
    origin.bare.rename(origin.bare.with_name("away"))
    with pytest.raises(UnavailableError, match="does not appear to be a git repository"):
        clone.fetch("main")


def test_a_commit_on_no_branch_is_fetched_when_named(origin, clone):
    first = origin.commit({"a": "1"})
    sha = origin.commit({"a": "2"}, "Subject\n\nBody: ü")
    git(origin.bare, "update-ref", "refs/pull/1/head", sha)
    git(origin.bare, "update-ref", "refs/heads/main", first)
    commit = clone.show(sha)
    assert (commit.sha, commit.parents, commit.subject) == (sha, (first,), "Subject")
    assert commit.message == "Subject\n\nBody: ü\n"
    assert (commit.author, commit.committer.name) == (AUTHOR, "Maintainer")
    assert commit.authored_at.isoformat() == AUTHORED_AT


def test_what_is_no_commit_is_refused(origin, clone):
    origin.commit({"a": "1"})
    with pytest.raises(RefusedError, match="has no commit 1111"):
        clone.fetch_commit("1" * 40)
    with pytest.raises(RefusedError, match=r"isn't a commit$"):
        clone.show(origin.git("rev-parse", "HEAD^{tree}"))
    for name in ("main", "--all", "1234567"):
        with pytest.raises(RefusedError, match="full id"):
            clone.log(name)


def test_a_commit_with_an_impossible_zone_and_an_old_encoding_is_read(origin, clone):
    origin.commit({"a": "1"})
    tree = origin.git("rev-parse", "HEAD^{tree}")
    who = "Ren\xe9 <r@example.com> 1313584730 +051800"
    raw = f"tree {tree}\nauthor {who}\ncommitter {who}\nencoding ISO-8859-1\n\ncaf\xe9\n"
    write = ("hash-object", "-w", "-t", "commit", "--literally", "--stdin")
    sha = git(origin.bare, *write, stdin=raw.encode("latin-1"))
    commit = clone.show(sha)
    assert (commit.author.name, commit.subject) == ("René", "café")
    assert commit.authored_at == datetime.fromisoformat("2011-08-17T12:38:50Z")


def test_history_is_read_without_any_blob(origin, clone, tmp_path):
    a = origin.commit({"old": "text", "same": "s"})
    b = origin.commit({"old": None, "new": "text"})
    c = origin.commit(dict.fromkeys(ODD_PATHS, "odd"))
    assert [commit.sha for commit in clone.log(c)] == [c, b, a]
    assert [commit.sha for commit in clone.log(c, exclude=a)] == [c, b]
    assert [commit.sha for commit in clone.log(c, limit=1)] == [c]
    assert clone.log(a, exclude=c) == []
    assert [clone.is_ancestor(*pair) for pair in [(a, c), (c, c), (c, a)]] == [True, True, False]
    assert clone.changed(a, b) == ["new", "old"]
    assert sorted(clone.changed(b, c)) == sorted(ODD_PATHS)
    assert cached_blobs(tmp_path) == set()


def test_a_tree_has_regular_files_only(origin, clone):
    (origin.work / "link").symlink_to("empty")
    files = {name: os.fsencode(name) for name in ODD_PATHS} | {"empty": b"", "bin": b"\0\r\n\n"}
    tree = clone.tree(origin.commit(files))
    assert sorted(tree.paths()) == sorted(files)
    assert {name: tree.read(name) for name in files} == files
    assert [tree.read(name) for name in ("link", "dir", "nope", "dir/*", "")] == [None] * 5


def test_many_files_come_in_one_request_and_only_once(origin, clone, tmp_path):
    files = {f"t/{n}.py": f"test {n % 40}".encode() for n in range(50)}
    tree = clone.tree(origin.commit({**files, "unread": "unread"}))
    before = downloads(tmp_path)
    assert list(tree.read_many([*files, "nope"])) == list(files.items())
    assert downloads(tmp_path) == before + 1
    origin.bare.rename(origin.bare.with_name("away"))
    assert dict(tree.read_many(files)) == files
    with pytest.raises(UnavailableError):
        tree.read("unread")


def test_introduced_names_the_latest_arrival_on_the_first_parent_line(origin, clone, tmp_path):
    first = origin.commit({"*.yml": "kept\nskip\n", "other.yml": "other"})
    origin.commit({"*.yml": "kept\n"})
    origin.switch("topic", "main")
    origin.commit({"*.yml": "kept\nskip\n"})
    origin.switch("main")
    origin.git("merge", "--no-ff", "topic")
    merge = origin.publish()
    for number in range(35):
        (origin.work / "*.yml").write_text(f"kept\nskip\n{number}\n")
        origin.git("commit", "--all", "--message", "Edit")
    tip = origin.commit({"other.yml": "skip"})
    clone.fetch("main")
    before = downloads(tmp_path)
    assert clone.introduced(tip, "*.yml", "skip").sha == merge
    assert clone.introduced(tip, "*.yml", "kept").sha == first
    assert clone.introduced(tip, "*.yml", "other") is None
    assert clone.introduced(tip, "../x", "skip") is None
    assert downloads(tmp_path) == before + 1


def test_introduced_sees_a_file_that_was_deleted_and_came_back(origin, clone):
    origin.commit({"d/f": "skip"})
    origin.commit({"d/f": None})
    back = origin.commit({"d/f": "skip"})
    assert clone.introduced(back, "d/f", "skip").sha == back
    assert clone.introduced(back, "d", "skip") is None

"""Tickets, and ledger files as people write them."""

import gzip
import subprocess
from dataclasses import replace

import pytest

from bot.core.base.errors import RefusedError
from bot.core.base.tickets import Ticket, tickets_in
from bot.core.edit import editing
from bot.core.ledger.model import NoSuchTestError, Skip
from bot.core.ledger.read import ledger_of, read_ledger
from tests.support import skip_cases as cases
from tests.support.skipping import PLATFORMS, Files

X, Y = "test_a.py::TestA::test_x", "test_a.py::TestB::test_x"
BY_HAND = f"""\
# Numerical drift
ticket: SWDEV-1
skips:
# seen since June
- test: {Y.replace("B::", "B.")}
  reason: >-
    drifts

    in café
  # not on ROCm

format: 1"""


@pytest.mark.parametrize(
    ("text", "written", "slug"),
    [
        ("#123", "#123", "issue-123"),
        (" ROCm/my.lock#4 ", "ROCm/my.lock#4", "rocm--my_lock-4"),
        ("https://github.com/o/r/issues/5#issuecomment-6", "o/r#5", "o--r-5"),
        ("SWDEV-541024", "SWDEV-541024", "SWDEV-541024"),
        ("https://bugs.example/a/../x.lock?id=1", None, "bugs-example-a-x-lock-id-1-"),
    ],
)
def test_a_ticket_has_one_spelling_and_a_safe_slug(text, written, slug):
    ticket = Ticket.parse(text)
    assert str(ticket) == (written or text)
    assert Ticket.parse(str(ticket)) == ticket
    assert ticket.slug.startswith(slug)
    subprocess.run(["git", "check-ref-format", f"refs/heads/{ticket.slug}"], check=True)


@pytest.mark.parametrize(
    "text", ["", "12", "#0", "#1 #2", "../x#1", "a-1", "javascript:x", "#\u0661"]
)
def test_anything_else_is_no_ticket(text):
    with pytest.raises(RefusedError, match="not a ticket"):
        Ticket.parse(text)


def test_tickets_are_found_in_prose():
    text = (
        "See gh-1, GH#2, issue 3 (#4), o/r#5 and https://github.com/o/r/issues/6. SWDEV-7: not "
        "UTF-8, SHA-256, TORCH-2.1, a&#8; or https://docs.example/page#9, but #4."
    )
    assert list(map(str, tickets_in(text))) == ["#1", "#2", "#3", "#4", "o/r#5", "o/r#6", "SWDEV-7"]


@pytest.mark.parametrize(
    ("text", "is_ours"),
    [
        ("NumPy Issue #12", False),
        ("see numpy #12", False),
        ("needs the fix for Kiln issue 12", False),
        ("cuDNN bug #12", False),
        ("LLVM's GitHub issue #12", False),
        ("upstream gh-12", False),
        ("issue #12 in SciPy", False),
        ("dask issue #12", False),
        ("see issues #12", True),
        ("wrong result GH#12", True),
        ("Known issue #12", True),
        ("See GitHub issue #12", True),
        ("differs from NumPy, see issue #12", True),
        ("fails on ROCm #12", True),
        ("fails with numpy #12", True),
        ("TODO issue 12", True),
    ],
)
def test_another_projects_number_is_not_taken_for_ours(text, is_ours):
    assert bool(tickets_in(text)) is is_ours


@pytest.mark.parametrize(
    ("entry", "glob", "test", "covered"),
    [
        ("a.py::T::test_x", False, "a.py::T.test_x", True),
        ("a.py::T::test_x", False, "a.py::T::test_x_more", False),
        ("a.py::T::test_x", False, "b/a.py::T::test_x", False),
        ("a.py::test_x", False, "a.py::test_x[1]", True),
        ("a.py::test_x[*]", False, "a.py::test_x[1]", False),
        ("a.py::test_x[*-f16]", True, "a.py::test_x[1-f16]", True),
        ("a.py::test_x[*-f16]", True, "a.py::test_xf", False),
        ("Conv.*", True, "Conv.Fp16", True),
    ],
)
def test_what_an_entry_covers(entry, glob, test, covered):
    assert Skip(entry, Ticket.parse("#1"), "x", glob=glob).covers(test) is covered


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_file_reads_and_grows_however_it_was_saved(save):
    files = Files({"test_a.py": cases.PLAIN, ".github/skips/drift.yaml": save(BY_HAND)})
    [entry] = ledger_of(files)
    assert entry == Skip(Y, Ticket.parse("SWDEV-1"), "drifts\nin café")
    files.skip(X)
    assert [skip.test for skip in ledger_of(files)] == [X, Y]
    assert entry in ledger_of(files)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("test", [X, "Zip.Last", "zip.Last"])
def test_a_persons_comments_and_layout_survive(end, test):
    original = {
        "test_a.py": cases.PLAIN,
        ".github/skips/d.yml": BY_HAND.replace("\n", end).encode(),
    }
    files = Files(original)
    files.skip(test)
    files.unskip(test)
    assert files == original


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format: 2\nother: 1\n", "a.yml:1: format 2 is newer"),
        ("skips: []\nticket: #12\n", "a.yml:2: the ticket is empty. Quote it"),
        ("skips: []\nticket: soon\n", "a.yml:2: 'soon' is not a ticket"),
        ("ticket: A1-1\nskips:\n- test: a\n", "a.yml:3: skips.0: object missing required field"),
        ("ticket: A1-1\nskips:\n- test: a\n  reason: b\n  platform: [x]\n", "5: skips.0: unknown"),
        ("ticket: A1-1\nskips:\n- test: a\n  reason: b\n  platforms: rocm\n", "a.yml:5"),
        ("ticket: A1-1\nskips:\n- test: a\n  reason: b\n  on: [x]\n", "a.yml:3"),
        ("ticket: A1-1\nskips:\n- {test: '/a.py::b', reason: c}\n", "a.yml:3: write the test as"),
        ("ticket: A1-1\nskips: []\nskips: []\n", "a.yml:3: the key 'skips' is repeated"),
        ('ticket: A1-1\nskips:\n- {test: "a\\n-p", reason: c}\n', "a.yml:3: write the test as"),
        ("ticket: [\n", "not valid YAML"),
    ],
)
def test_errors_name_the_file_and_line(text, cause):
    with pytest.raises(RefusedError) as refusal:
        read_ledger({"a.yml": text.encode()})
    assert cause in str(refusal.value)


def test_a_tracked_test_is_skipped_only_when_asked_for():
    files = Files({"test_a.py": cases.PLAIN, ".github/skips/drift.yml": BY_HAND})
    [tracked] = ledger_of(files)
    files.skip(X, "#2")
    assert not editing.is_written(files, tracked)
    assert files.apply(editing.add(files, ledger_of(files), [tracked], {})).keys() == {"test_a.py"}
    assert editing.is_written(files, tracked)
    assert not editing.is_written(files, replace(tracked, xfail=True))
    assert not editing.is_written(files, replace(tracked, ticket=Ticket.parse("#2")))


def test_a_tracked_test_gets_only_the_platforms_asked_for():
    files = Files({"test_a.py": cases.PLAIN, ".github/skips/drift.yml": BY_HAND})
    files.skip(Y, on=["lab"])
    assert [skip.platforms for skip in ledger_of(files)] == [("lab",)]
    assert b"# seen since June" in files[".github/skips/drift.yml"]


def test_entries_are_written_afresh_on_another_branch():
    main, release = Files({"test_a.py": cases.PLAIN}), Files({"test_a.py": cases.BROKEN_SET_UP})
    main.skip(Y, on=["lab"])
    release.apply(editing.rewrite(release, (), ledger_of(main), PLATFORMS))
    assert ledger_of(release) == ledger_of(main)
    assert editing.is_written(release, ledger_of(main)[0])
    with pytest.raises(NoSuchTestError):
        editing.rewrite(Files({"test_a.py": ""}), (), ledger_of(main), PLATFORMS)


def test_tickets_with_one_slug_get_a_file_each():
    files = Files({})
    for ticket in ("#1", "ISSUE-1", "o/a.b#1", "o/a_b#1"):
        files.skip("Conv.Fp16", ticket)
    assert len({path.lower() for path in files}) == len(ledger_of(files)) == 4


def test_an_encoding_in_which_text_could_become_code_is_refused():
    files = Files({"test_a.py": b"# coding: utf-7\n" + cases.PLAIN})
    with pytest.raises(RefusedError, match="encoded so that"):
        files.skip(X, reason="+ACI- or print(1) or +ACI-")

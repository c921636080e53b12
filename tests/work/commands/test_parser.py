"""From a comment's text to our commands and their arguments."""

import subprocess
import sys

import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from bot.core.base.errors import RefusedError
from bot.core.config.model import CommandsConfig
from bot.features.registry import DISPATCHER
from bot.work.commands.matching import ours
from bot.work.commands.model import Called, SkipWords, Typed
from bot.work.commands.read import candidates, read_branches, read_commands, read_skip

NAMES = list(DISPATCHER.commands)


def called(body, short=True, aliases=None):
    return ours(read_commands(body), CommandsConfig(short, aliases or {}), NAMES)


def skip_words(text):
    [line] = read_commands(f"/skip {text}")
    return read_skip(line.words, lambda word: word.startswith("release/"))


@pytest.mark.parametrize(
    "body",
    [
        "/why",
        "/WHY?",
        "  /Why  \r\n",
        "\ufeff/why",
        "\u2060/why",
        "`/why`",
        "Odd.\r\n/why\r\nThanks",
        "Odd.\r/why",
        "/why\n-- \nSent from my phone",
        "/firstfail why",
        "/FirstFail\u00a0/why",
        "> earlier\n\n/why",
        "```\ncode\n```\n/why",
        "- a list\n/why",
        "<details>\n\n/why\n\n</details>",
        "<pre>x</pre>\n\n<!-- a -->\n/why",
        "One ` tick\n\n/why",
        "/why\n/why",
    ],
)
def test_a_command_as_people_type_it(body):
    assert called(body) == [Called("why")]


@pytest.mark.parametrize(
    "body",
    [
        "Try /why",
        "Type this:\n`/why`",
        "`/why` explains it",
        "> /why",
        "> They said\n/why",
        "> ```\n> /why\n> ```",
        "```\n/why\n```",
        "~~~sh\n/why",
        "````\n```\n/why\n```\n````",
        "- item\n  ```\n  /why\n  ```",
        "    /why",
        "\t/why",
        "See `a\n/why\nb` there",
        "<!--\n/why\n-->",
        "Text <!--\n/why\n-->",
        "<pre>\n\n/why\n\n</pre>",
        "<blockquote>\n\n/why\n\n</blockquote>",
        "<!-- firstfail:summary v1 -->\n\n\u2060/why",
        "/ why",
        "//why",
        "/why/not",
        "/usr/bin/python is missing",
        "![why](x.png)",
        "!why",
        "\ue0000/nothing\n```\n/why\n```",
        *("/lgtm", "/retest", "/hold", "/test all", "/run", "/ship", "/cc @ann", "/backport 2.6"),
        *("/close", "/unhold", "/review", "/skip-review", "/wip", "/tmp", "/unpin", "/remove-help"),
    ],
)
def test_what_is_no_command_of_ours(body):
    assert called(body) == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("/hlep", "/help"),
        ("/wyh", "/why"),
        ("/re-run", "/rerun"),
        ("/cancle", "/cancel"),
        ("/skp", "/skip"),
        ("/unskipp", "/unskip"),
        ("/cherrypick", "/cherry-pick"),
        ("/cherrypik", "/cherry-pick"),
        ("/firstfial why", "/firstfail"),
        ("/firstfail chery-pick", "/firstfail cherry-pick"),
    ],
)
def test_a_slip_gets_the_nearest_command(typed, meant):
    [attempt] = called(typed)
    assert attempt.problem.endswith(f"Did you mean {meant}?")


def test_the_long_form_always_gets_an_answer():
    assert called("/firstfail", short=False) == [Called("help")]
    assert called("/firstfail --help") == [Called("help")]
    assert "/firstfail help lists them" in called("/firstfail bisect", short=False)[0].problem
    assert called("/why\n/wyh", short=False) == []


def test_aliases():
    aliases = {
        "!cherry-pick": "cherry-pick",
        "retest": "rerun failed",
        "/bot go": "/why",
        "/x": "y",
    }
    body = "! Cherry\u2013Pick \u2014onto a\n/retest\n/bot GO lint\n/bot stop"
    assert called(body, False, aliases) == [
        Called("cherry-pick", ("--onto", "a")),
        Called("rerun", ("failed",)),
        Called("why", ("lint",)),
    ]
    assert "firstfail.yml makes /x an alias of 'y'" in called("/x", True, aliases)[0].problem
    assert "Did you mean !cherry-pick?" in called("!cherrypick a", True, aliases)[0].problem


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("test (3.12, ubuntu)", ("test", "(3.12,", "ubuntu)")),
        ("`a b`, \u201cc d\u201d \u2018e f\u2019 \"g 'h'\"", ("a b", "c d", "e f", "g 'h'")),
        ("it doesn't, and won\u2019t", ("it", "doesn't,", "and", "won\u2019t")),
        ("t[a b] t[x-'y z']", ("t[a b]", "t[x-'y z']")),
        ("'t[it'\"'\"'s x]'", ("t[it's x]",)),
        ("\u2014Ticket=`#1` \u2013on a -xfail", ("--ticket", "#1", "--on", "a", "--xfail")),
        ('a \u2014 "unclosed', ("a", "\u2014", '"unclosed')),
    ],
)
def test_words(text, words):
    assert read_commands(f"/why {text}") == [Typed("/why", words)]


def test_branches():
    words = ["to", "release/2.5,release/2.6,", "and", "lts\u20131.", "--onto", "release/2.5"]
    assert read_branches(words) == ["release/2.5", "release/2.6", "lts-1"]


def test_skip_arguments():
    assert skip_words(
        "a::b, test_c (m.C.test_c) --ticket #1 --ticket K-2 --on rocm, cuda --xfail "
        "--onto release/1 and release/2 off by 3% on rocm"
    ) == SkipWords(
        ("a::b", "test_c (m.C.test_c)"),
        ("#1", "K-2"),
        ("rocm", "cuda"),
        ("release/1", "release/2"),
        xfail=True,
        reason="off by 3% on rocm",
    )
    assert skip_words("--glob --reason it drifts --ticket new t*") == SkipWords(
        ("t*",), ("new",), glob=True, reason="it drifts"
    )
    assert skip_words("t --on cuda rocm is fine").platforms == ("cuda",)


@pytest.mark.parametrize(
    ("text", "problem"),
    [("t --tiket #1", "Did you mean '--ticket'"), ("t --ticket --xfail", "--ticket needs a value")],
)
def test_bad_skip_arguments(text, problem):
    with pytest.raises(RefusedError, match=problem):
        skip_words(text)


@pytest.mark.parametrize("unit", ["[", "`", "` ``", '"a ', "'a ", "<!--", "<pre", "> ", "-", " "])
def test_a_comment_of_the_largest_size_is_read(unit):
    filler = unit * (32_000 // len(unit))
    assert called(f"/help\n\n/why {filler}\n{filler}")[0] == Called("help")


def test_the_intake_never_loads_the_markdown_parser():
    script = (
        "import sys, bot.features.registry, bot.work.commands.read as c;"
        "assert c.candidates('/why') and not c.read_commands('Looks good');"
        "assert 'markdown_it' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


_WORD = st.text("abcXYZ09_.:/#*é", min_size=1, max_size=8)
_QUOTES = st.sampled_from(['""', "''", "\u201c\u201d", "\u2018\u2019", "``"])
_HIDING = ["> {}", "```\n{}\n```", "~~~\n{}\n~~~", "Code:\n\n    {}", "<!--\n{}\n-->", "So {}"]


@st.composite
def _blocks(draw):
    """A command in some spelling, perhaps hidden, and what should be read of it."""
    name, words, typed = draw(st.sampled_from(NAMES)), [], []
    for parts in draw(st.lists(st.lists(_WORD, min_size=1, max_size=3), max_size=4)):
        quotes = draw(_QUOTES) if len(parts) > 1 or draw(st.booleans()) else ("", "")
        words.append(" ".join(parts))
        typed.append(f"{quotes[0]}{words[-1]}{quotes[1]}")
    start = draw(st.sampled_from(["/", " /", "/firstfail ", "/FirstFail  "]))
    spelt = draw(st.sampled_from([str.lower, str.upper, str.title]))(name)
    line = draw(st.sampled_from([" ", "  ", "\t", "\u00a0"])).join([start + spelt, *typed])
    if draw(st.booleans()):
        return draw(st.sampled_from(_HIDING)).format(line), None
    return line, Called(name, tuple(words))


@seed(6)
@settings(max_examples=150, deadline=None, database=None)
@given(st.lists(_blocks(), max_size=5), st.sampled_from(["\n", "\r\n"]))
def test_exactly_the_commands_in_prose_are_read(blocks, newline):
    body = "\n\n".join(text for text, _ in blocks).replace("\n", newline)
    assert called(body) == list(dict.fromkeys(meant for _, meant in blocks if meant))


_PIECES = ["/skip", "/firstfail", "!", "\n", "\r", " ", "`", "```", ">", "'", '"', "--on", "--onto"]
_PIECES += [
    "--ticket",
    "=",
    ",",
    "[",
    "]",
    "<pre>",
    "\ue000",
    "\0",
    "1",
    "\u2028",
    "\x0c",
    "\u2014",
]


_VALID = "test_a --ticket #1"


@seed(6)
@example(_VALID)
@settings(max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_is_read_or_refused_and_the_intake_misses_nothing(text):
    for body in (text, f"/skip {text}"):
        lines = read_commands(body)
        assert read_commands(body, candidates(body)) == lines
        assert len(lines) <= len(candidates(body))
        for each in called(body):
            assert each.problem or each.name in NAMES
            try:
                assert all(read_skip(each.words, bool).tests)
            except RefusedError as error:
                assert "--" in str(error)
                assert text != _VALID

"""The commands in a comment, as people type them. Anyone can comment, so all of it is linear."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile

from bot.core.base.errors import RefusedError, did_you_mean
from bot.work.commands.model import SkipWords, Typed

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\ue000"))
_DASHES = dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), "-")
_COMMAND = re.compile(r"\s*+(/|! ?)([a-z][\w\u2010-\u2014-]*+)[.,:!?]*+(?:\s++|$)", re.IGNORECASE)
_ONE_SPAN = re.compile(r"\s*+`([^`\n]++)`\s*+")
_OUR_OWN = "<!-- firstfail:"
_TAG = "\ue000"
_ENCLOSURE = re.compile(
    rf"{_TAG}(?P<line>\d+)|(?P<start><!--)|(?P<end>-->)"
    r"|<(?P<closing>/?)(?P<element>blockquote|pre|code)[\s>]",
    re.IGNORECASE,
)
_OPTION = re.compile(r"(?:--?|[\u2013\u2014])([A-Za-z][A-Za-z-]*+)")
_WORD = re.compile(
    r"""
    (?:--?|[\u2013\u2014])(?P<option>[A-Za-z]++)=
    | (?: (?P<ticks>`++)(?P<code>[^`]*+)(?P=ticks)
        | ["\u201c\u201d\u201e](?P<double>[^"\u201c\u201d\u201e]*+)["\u201c\u201d]
        | ['\u2018\u2019](?P<single>(?>(?:[^'\u2018\u2019]|'"'"')*))['\u2018\u2019]
      ) [.,;]*+ (?!\S)
    | (?P<aside>\([^()]*+\)\S*+)
    | (?P<bare>(?>(?:\[[^\[\]]*+\]|\S)+))
    """,
    re.VERBOSE,
)
_FILLERS = ("to", "onto", "--onto", "and", "please")
_FLAGS = ("--xfail", "--glob")
_OPTIONS = ("--ticket", "--on", "--onto", "--reason", *_FLAGS)


def candidates(body: str) -> list[str]:
    """The lines that may be commands. This is cheap, and takes code blocks for prose."""
    return [line for line in _lines(body) if _COMMAND.match(line)]


def read_commands(body: str, among: Iterable[str] | None = None) -> list[Typed]:
    """The commands that stand outside quotes and code. `among` keeps only certain lines."""
    lines, allowed = _lines(body), set(candidates(body) if among is None else among)
    found = {at: head for at, line in enumerate(lines) if (head := _COMMAND.match(line))}
    return [
        Typed(head[1].strip() + plain_dashes(head[2]).lower(), _words(lines[at][head.end() :]))
        for at in (_in_prose(lines, found) if found else ())
        if (head := found[at]) and lines[at] in allowed
    ]


def plain_dashes(word: str) -> str:
    """Undo what a phone or a word processor makes of a hyphen."""
    return word.translate(_DASHES)


def read_branches(words: Iterable[str]) -> list[str]:
    """`to a, b and c.` is `a b c`."""
    return [name for name in _listed(words) if name.lower() not in _FILLERS]


def read_skip(words: Sequence[str], is_branch: Callable[[str], bool]) -> SkipWords:
    """Read `TEST... [OPTION...] [REASON]`. `is_branch` tells where `--onto` gives way to prose."""
    tests, groups = _grouped(words)
    values: dict[str, list[str]] = {option: [] for option in _OPTIONS}
    free: list[str] = []
    for option, following in groups:
        if not following and option not in _FLAGS:
            raise RefusedError(f"{option} needs a value.")
        taken = _taken(option, following, is_branch)
        values[option] += following[:taken]
        free += following[taken:]
    if not tests:  # they may follow the options, as on the command line
        tests, free = free, []
    given = {option for option, _ in groups}
    return SkipWords(
        tests=tuple(dict.fromkeys(_tests(tests))),
        tickets=tuple(_listed(values["--ticket"])),
        platforms=tuple(_listed(values["--on"])),
        onto=tuple(read_branches(values["--onto"])),
        xfail="--xfail" in given,
        glob="--glob" in given,
        reason=" ".join([*values["--reason"], *free]),
    )


def _lines(body: str) -> list[str]:
    """Split a comment into lines.

    A comment that is nothing but one code span was copied from the help, not quoted.
    """
    if body.startswith(_OUR_OWN):  # which on a person's token no bot's login gives away
        return []
    body = body.translate(_INVISIBLE)
    span = _ONE_SPAN.fullmatch(body)
    return re.split(r"\r\n?|\n", span[1] if span else body)


def _in_prose(lines: Sequence[str], numbers: Iterable[int]) -> Iterator[int]:
    """Tag these lines, and see which tags come out as text: only a parser knows where code ends."""
    tagged = list(lines)
    for at in numbers:
        tagged[at] = re.sub(r"(?=[/!])", f"{_TAG}{at}", lines[at], count=1)
    depths: Counter[str] = Counter()
    hidden = False
    for found in _ENCLOSURE.finditer("\n".join(_unquoted("\n".join(tagged)))):
        if found["start"] or found["end"]:
            hidden = bool(found["start"])
        elif element := (found["element"] or "").lower():
            depths[element] = max(0, depths[element] + (-1 if found["closing"] else 1))
        elif not hidden and not depths.total():
            yield int(found["line"])


def _unquoted(markdown: str) -> Iterator[str]:
    """The text and the raw HTML that stand outside Markdown's quotes and code."""
    from markdown_it import MarkdownIt  # slow to import, and most comments never get here

    blocks = ["blockquote", "code", "fence", "heading", "hr", "html_block", "list"]
    quotes = 0
    for token in MarkdownIt("zero", {"html": True}).enable([*blocks, "backticks"]).parse(markdown):
        if token.tag == "blockquote":
            quotes += token.nesting
        elif not quotes:
            parts = token.children or [token]
            yield from (part.content for part in parts if part.type in ("text", "html_block"))


def _words(text: str) -> tuple[str, ...]:
    """What stands in parentheses, such as a job's matrix values, holds no option."""
    parts = (
        found["aside"].split() if found["aside"] else [_word(found)]
        for found in _WORD.finditer(text)
    )
    return tuple(word for words in parts for word in words if word)


def _word(found: re.Match[str]) -> str:
    if found["option"]:
        return f"--{found['option'].lower()}"
    if bare := found["bare"]:
        option = _OPTION.fullmatch(bare)
        return f"--{option[1].lower()}" if option else bare
    return (found["code"] or found["double"] or found["single"] or "").replace("'\"'\"'", "'")


def _listed(words: Iterable[str]) -> list[str]:
    names = (name.rstrip(".;") for word in words for name in plain_dashes(word).split(","))
    return list(dict.fromkeys(filter(None, map(str.strip, names))))


def _grouped(words: Sequence[str]) -> tuple[list[str], list[tuple[str, list[str]]]]:
    """The words before any option, and each option with the words up to the next."""
    groups: list[tuple[str, list[str]]] = [("", [])]
    for word in words:
        if word in _OPTIONS:
            groups.append((word, []))
        elif re.fullmatch(r"--[a-z-]+", word):
            advice = did_you_mean(word, _OPTIONS) or " A reason that holds it needs quotes."
            raise RefusedError(f"there is no option {word}.{advice}")
        else:
            groups[-1][1].append(word)
    return groups[0][1], groups[1:]


def _taken(option: str, following: Sequence[str], is_branch: Callable[[str], bool]) -> int:
    """How many of the words after an option are its own. A comma carries a list on."""
    if option in _FLAGS:
        return 0
    if option == "--reason":
        return len(following)

    def belongs(at: int) -> bool:
        if option == "--onto":
            return all(map(is_branch, read_branches([following[at]])))
        return option == "--on" and following[at - 1].endswith(",")

    return 1 + len(list(takewhile(belongs, range(1, len(following)))))


def _tests(words: Iterable[str]) -> list[str]:
    """unittest prints `test_x (module.Class.test_x)`, which is one name."""
    tests: list[str] = []
    for word in filter(None, (word.removesuffix(",") for word in words)):
        if tests and re.fullmatch(r"\([\w.]+\)", word):
            tests[-1] += f" {word}"
        else:
            tests.append(word)
    return tests

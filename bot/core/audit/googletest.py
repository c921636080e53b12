"""Skips in GoogleTest: the `DISABLED_` prefix and `GTEST_SKIP()`."""

import re
from dataclasses import replace

from bot.core.audit.model import SourceSkip
from bot.core.base.text import read_text
from bot.core.base.tickets import HomeRepo, tickets_in, unclear_tickets_in

MAX_BYTES = 8 << 20
_MAX_LINE = 1000

_TOKEN = re.compile(
    r'//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|"(?>(?:[^"\\\n]++|\\.)*)"?'
    r"|\b(?:[A-Z]++_){0,3}TEST(?:_[FP])?\s*+\(\s*+(?P<suite>\w++)\s*+,\s*+(?P<test>\w++)\s*+\)"
    r"|\#\s*+define\s++MAYBE_\w++[\s\\]++(?P<maybe>DISABLED_\w++)"
    r"|\b(?P<skip>GTEST_SKIP)\s*+\(\s*+\)(?P<said>[^;]{0,1000}+)"
)
_OPENING = re.compile(r"\s*+\{(?>(?:\s++|//.*+)*)")
_COMMENT = re.compile(r"//(.*)|/\*(.*)|^\s*\*(.*)")


def googletest_skips(path: str, data: bytes, home: HomeRepo) -> list[SourceSkip]:
    if b"DISABLED_" not in data and b"GTEST_SKIP" not in data:
        return []
    text = read_text(data, MAX_BYTES)
    lines, skips = [line[:_MAX_LINE] for line in text.split("\n")], []
    test, body, body_end, line, counted = path, 0, 0, 1, 0
    for token in _TOKEN.finditer(text):
        line, counted = line + text.count("\n", counted, token.start()), token.start()
        said, conditional = "", True
        if token["test"]:
            test, body = f"{token['suite']}.{token['test']}", token.end()
            if body > body_end:  # a test ends at the next brace in the first column
                body_end = found if (found := text.find("\n}", body)) >= 0 else len(text)
            name, conditional = test.replace("DISABLED_", ""), False
            if name == test:
                continue
        elif token["maybe"]:
            name = token["maybe"].removeprefix("DISABLED_")
        elif token["skip"]:
            inside = token.start() < body_end
            name, said = test if inside else path, "".join(re.findall('"(.*?)"', token["said"]))
            opening = _OPENING.match(text, body, body + _MAX_LINE)
            conditional = not (inside and opening and opening.end() == token.start())
        else:
            continue
        comments = _comments(lines, line)
        reason, prose = said or comments, f"{said}\n{comments}"
        skip = SourceSkip(name, path, line, reason, tickets_in(prose, home), False, conditional)
        skip = replace(skip, unclear=unclear_tickets_in(prose, home), cause=reason)
        skips.append(replace(skip, is_cited=skip.has_ticket))
    return skips


def _comments(lines: list[str], line: int) -> str:
    """Return the comments on the line and directly above it."""
    first = line - 1
    while first > max(0, line - 20) and lines[first - 1].lstrip().startswith(("//", "/*", "*")):
        first -= 1
    found = (_COMMENT.search(re.sub('"[^"]*"', "", text)) for text in lines[first:line])
    words = ("".join(filter(None, comment.groups())).strip("*/ \t") for comment in found if comment)
    return " ".join(filter(None, words))

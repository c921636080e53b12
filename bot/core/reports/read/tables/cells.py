"""Split a table's lines into cells, and read what a cell holds."""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.core.reports.model import Status

BAR, TAB, SPACES, ONE_SPACE = "|", "\t", "  ", " "
SEPARATORS = (BAR, TAB, ";", ",", SPACES, ONE_SPACE)

_WORDS = {
    word: status
    for status, words in {
        Status.PASSED: "passed,pass,passes,passing,ok,success,successes,successful,succeeded,flaky,"
        "xpassed,xpass",
        Status.FAILED: "failed,fail,fails,failing,failure,failures",
        Status.ERROR: "error,errors,errored,broken,crashed,crashes,timed out,timeout,timeouts,"
        "interrupted,failed to build",
        Status.SKIPPED: "skipped,skip,skips,ignored,pending,xfailed,xfail,expected failure,"
        "expected failures",
        Status.SUPPRESSED: "suppressed,disabled,filtered,not run,notrun,cancelled,canceled",
    }.items()
    for word in words.split(",")
}
_SYMBOLS = {
    symbol: status
    for status, symbols in {
        Status.PASSED: "✅ ✔ ✓ 🟢 :white_check_mark: :heavy_check_mark:",
        Status.FAILED: "❌ ✗ ✘ ✖ 🔴 :x:",
        Status.ERROR: "🔥 💥 :fire: :boom:",
        Status.SKIPPED: "⏭ 💤 ⚪ :zzz:",
    }.items()
    for symbol in symbols.split()
}
_WORD = re.compile(rf"(?<![a-z])({'|'.join(sorted(_WORDS, key=len, reverse=True))})(?![a-z])", re.I)
_SYMBOL = re.compile("|".join(_SYMBOLS))
_DECORATION = re.compile(r":[a-z_]+:|[\u2190-\u2211\u2213-\u2bff\ufe0f\U0001f000-\U0001faff*†]")
_COUNT = re.compile(
    r"(\d{1,3}(?:[,.'’ \u202f\u2009]\d{3}){1,3}|\d{1,12})(?:[.,]0{1,2})?(?: ?\([^()]*\))?"
)
_SCIENTIFIC = re.compile(r"\d(?:\.\d{1,12})?[Ee]\+0?\d")
_ZERO = re.compile(r"[-–—\u2212]?|n/?a|none|null", re.IGNORECASE)
_RULE = re.compile(r"[-=+|:\s,;\"]*")
_LINES_IN_A_CELL = 20


class TableLine(NamedTuple):
    number: int
    text: str
    is_underlined: bool
    """A rule such as `|---|---|` follows it, as it does a header."""


def lines_of(text: str) -> list[TableLine]:
    """Return the lines that say something. Box-drawing characters count as bars and rules."""
    text = re.sub("[\u2500-\u257f]", "-", re.sub("[│┃║]", BAR, text))
    lines = [line.strip(" ") for line in text.split("\n")]
    return [
        TableLine(number, line, "-" in below and BAR in below and bool(_RULE.fullmatch(below)))
        for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1)
        if not _RULE.fullmatch(line)
    ]


def split(lines: Sequence[TableLine], at: int, separator: str) -> tuple[list[str], int]:
    """Return a row's cells, and how many lines it takes: a quoted cell may hold line breaks."""
    line, used = lines[at].text, 1
    if separator == BAR:
        cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line))
    elif separator in (SPACES, ONE_SPACE):
        cells = re.split(f"{separator} *", line)
    else:
        texts = (each.text + "\n" for each in lines[at : at + _LINES_IN_A_CELL])
        reader = csv.reader(texts, delimiter=separator, strict=True, skipinitialspace=True)
        try:
            cells, used = next(reader), reader.line_num
        except csv.Error:  # a stray quote must not swallow the rows below
            cells = line.split(separator)
    return [_plain(cell) for cell in cells], used


def mentions_status(text: str) -> bool:
    return bool(_WORD.search(text) or _SYMBOL.search(text))


def status_in(cell: str) -> tuple[Status | None, str]:
    """Return the status that a cell names by a word or a symbol, and the cell's other words."""
    text = undecorated(cell).replace("_", " ")
    if found := _WORD.search(text):
        return _WORDS.get(
            found[1].lower()
        ), f"{text[: found.start()]} {text[found.end() :]}".strip()
    symbol = _SYMBOL.search(cell)
    return (_SYMBOLS[symbol[0]] if symbol else None), text


def count_in(cell: str) -> int | None:
    """Read `1,200`, `3 (2%)` or `❌ 3`. An empty cell or a dash is 0, and anything else None."""
    text = undecorated(cell)
    if found := _COUNT.fullmatch(text):
        return int(re.sub(r"\D", "", found[1]))
    if _SCIENTIFIC.fullmatch(text) and float(text).is_integer():
        return int(float(text))
    return 0 if _ZERO.fullmatch(cell) else None


def undecorated(cell: str) -> str:
    return _DECORATION.sub("", cell).strip()


def _plain(cell: str) -> str:
    """Remove Markdown's emphasis, link and escapes."""
    text = cell.strip().strip('*`"').strip()
    link = re.fullmatch(r"\[([^\]]*)\]\([^)]*\)", text)
    return re.sub(r"\\([_|*])", r"\1", link[1].strip("`") if link else text)

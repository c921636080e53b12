"""Tell a comment about a skip from one that describes the test."""

import re
from collections.abc import Callable
from dataclasses import dataclass

_SPEAKS_OF_SKIPPING = re.compile(
    r"(?i)\b(?:(?:un)?skip|fix(?:me)?\b|fail|flak|bugs?\b|(?:re)?enabl|disabl|investigat|regress"
    r"|remove (?:\w+ )?(?:when|once|after))|^xfail|^todo\b.*(?:issue|[#/-]\d)"
)
_IS_A_LINK = re.compile(r"(?i)(?:(?:see(?: also)?|ref|tracked in|issue):? )?\S*\d\S*$")
_DESCRIBES_THE_TEST = re.compile(
    r"(?i)^(?:(?:non-)?regression (?:test|for)|tests? (?:for|that|all)|check|verify|ensure)\b"
)
_MAX_LINES = 5


@dataclass(frozen=True, slots=True)
class CommentAbove:
    """The comment lines directly above a decorator or a statement."""

    lines: range
    text: str
    is_the_skips: bool
    """It is short and speaks of skipping, so it goes when the skip does."""
    is_the_tests: bool
    """It documents the test, so a ticket in it says nothing of the skip. It may be neither."""


def comment_above(line: Callable[[int], str], number: int) -> CommentAbove:
    """Read the comment above a line. Above a statement, a bare link may be what the test covers."""
    first = number
    while first > 1 and line(first - 1).lstrip().startswith("#"):
        first -= 1
    lines = range(first, number)
    text = " ".join(filter(None, (comment_in(line(each)) for each in lines)))
    is_said = bool(
        _SPEAKS_OF_SKIPPING.search(text.partition(". ")[0])
        or (line(number).lstrip().startswith("@") and _IS_A_LINK.match(text))
    )
    is_short = len(lines) <= _MAX_LINES
    is_the_tests = bool(_DESCRIBES_THE_TEST.match(text)) or not (is_said or is_short)
    return CommentAbove(lines, text, is_said and is_short and not is_the_tests, is_the_tests)


def comment_in(line: str) -> str:
    """Return a line's comment. A `#` inside quotes starts none, and directives aren't prose."""
    code = re.match(r"""(?>(?:[^#"']++|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')*)#""", line)
    comment = line[code.end() :].strip() if code else ""
    return "" if re.match(r"(noqa|type:|fmt:|pylint:|pragma:)", comment) else comment

"""Tell a comment about a skip from one that describes the test."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass

from bot.core.edit.imports import children_on

_TODO = r"(?:(?:todo|fixme|xxx|note)\b(?: ?\([^)]*\))?[:, -]*)?"
_SPEAKS_OF_SKIPPING = re.compile(
    rf"(?i)^{_TODO}(?:(?:(?:this|the) )?(?:tests? )?(?:is |currently |temporarily )*"
    r"(?:skip(?:ped|ping)?|disabled|broken|crashes|hangs|fail(?:s|ing)(?! if| when))\b(?!=)"
    r"|investigate|(?<=\W)fix\b|fixme\W*$|(?:enable|remove) .{0,60}\b(?:when|once|after)\b)"
    r"|\b(?:flak[ey]|unskip|xfail|re-?enabl|th(?:is|e|e following) skip\b|known to fail"
    r"|test (?:below )?fails (?:on|with)\b)"
)
_MAY_SPEAK_OF_SKIPPING = re.compile(
    r"(?i)\b(?:(?:un)?skip|fix(?:me)?\b|fail|flak|bugs?\b|(?:re)?enabl|disabl|investigat|regress"
    r"|remove (?:\w+ )?(?:when|once|after))|^xfail|^todo\b.*(?:issue|[#/-]\d)"
)
_IS_A_LINK = re.compile(rf"(?i){_TODO}(?:(?:see(?: also)?|ref|tracked in|issue|fix):? )?\S*\d\S*$")
_DIRECTIVE = re.compile(
    r"noqa|(?:type|fmt|pylint|pragma|ruff|isort|yapf|flake8|mypy|pyright|pytype|pyrefly):"
)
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


def comment_above(tree: ast.Module, line: Callable[[int], str], number: int) -> CommentAbove:
    """Read the comment above a line. Above a statement, a bare link may be what the test covers."""
    first = number
    while (
        first > 1 and line(first - 1).lstrip().startswith("#") and not _in_string(tree, first - 1)
    ):
        first -= 1
    while first < number and _is_directive(line(first)):
        first += 1
    lines = range(first, number)
    text = " ".join(filter(None, (comment_in(line(each)) for each in lines)))
    sentence, is_short = text.partition(". ")[0], len(lines) <= _MAX_LINES
    is_link = line(number).lstrip().startswith("@") and _IS_A_LINK.match(text)
    is_the_tests = bool(_DESCRIBES_THE_TEST.match(text)) or not (
        is_short or is_link or _MAY_SPEAK_OF_SKIPPING.search(sentence)
    )
    is_said = bool(is_link or _SPEAKS_OF_SKIPPING.search(sentence))
    can_go = is_short and not any(_is_directive(line(each)) for each in lines)
    return CommentAbove(lines, text, is_said and can_go and not is_the_tests, is_the_tests)


def comment_in(line: str) -> str:
    """Return a line's comment. A `#` inside quotes starts none, and directives aren't prose."""
    code = re.match(r"""(?>(?:[^#"']++|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')*)#""", line)
    comment = line[code.end() :].strip() if code else ""
    return "" if _DIRECTIVE.match(comment) else comment


def _is_directive(line: str) -> bool:
    return bool(_DIRECTIVE.match(line.lstrip("# \t")))


def _in_string(node: ast.AST, number: int) -> bool:
    """Whether a line starts inside a string that began on an earlier one."""
    if isinstance(node, ast.Constant | ast.JoinedStr):
        return node.lineno < number <= (node.end_lineno or 0)
    return any(_in_string(child, number) for child in children_on(node, [number]))

"""A short text that is equal for equal failures, whichever run or machine they happened on."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from hashlib import sha256
from itertools import islice

from bot.core.accuracy.identity import identify
from bot.core.accuracy.judge import mismatch
from bot.core.accuracy.steady import steady
from bot.core.base.secrets import redact
from bot.core.logs.anchors import TOOL_WEIGHT, Anchor
from bot.core.logs.model import FailingTest, LogFacts, LogRule
from bot.core.logs.noise import is_wrapper

_MAX_LENGTH = 300
_MIN_SCORE = 45
_CLOSE_TO_BEST = 0.85

_VAGUE = re.compile(
    r"^\s*+\S*+$|^\W*+\w*+\W*+\w*+\W*+$|(?:unexpected|unknown|an|internal) error|went wrong\W*$"
    r"|(?:build|tests?|command|job|task|step|compilation|checks?) failed\W*$|for details\W*$",
    re.IGNORECASE,
)
_PLACE_IN_FILE = re.compile(r"^\s*\d+:\d+ ")  # as ESLint prints it


def of_tests(tests: Sequence[FailingTest], count: int, later: LogFacts | None) -> str:
    """Return the signature of a log's failing tests.

    `count` may be more than the tests that were kept.
    """
    first, *others = sorted(map(_describe, tests))  # parallel runs fail in any order
    after = [later.signature or "a crash"] if later else []
    return _with_digest(first, [*others, *after], count - 1 + len(after))


def main_error(anchors: Sequence[Anchor]) -> Anchor | None:
    """Return the best anchor that tells this failure from others, unless much better ones don't."""
    for anchor in anchors:
        if anchor.score < max(_MIN_SCORE, _CLOSE_TO_BEST * anchors[0].score):
            break
        text = _whole_error(anchor)
        if anchor.rule.specific and not is_wrapper(text) and not _VAGUE.search(text):
            return anchor
    return None


def of_errors(main: Anchor, errors: Mapping[LogRule, Collection[str]]) -> str:
    """Return the signature of a log's main error, together with the errors like it."""
    weight = min(main.rule.weight, TOOL_WEIGHT)
    texts = (text for rule, lines in errors.items() if rule.weight >= weight for text in lines)
    others = {_steady(text) for text in texts if not is_wrapper(text)}
    others.discard(_steady(main.line.body[:400]))
    return _with_digest(_steady(_whole_error(main)), sorted(others), len(others))


def message_of(main: Anchor) -> str:
    """Return the error's line, or all of its lines if they give the size of a mismatch."""
    lines = [main.line, *islice(main.below(), main.rule.after)]
    texts = [redact(line.body.strip())[:_MAX_LENGTH] for line in lines]
    whole = "\n".join(texts)
    return whole if mismatch(whole) else texts[0]


def _whole_error(anchor: Anchor) -> str:
    """Return an error's line, with the next two if it ends in a colon."""
    text = anchor.line.body
    following = islice(anchor.below(), 2 if text.endswith((":", ": Failure")) else 0)
    return " ".join([text, *(line.body for line in following)])


def _describe(test: FailingTest) -> str:
    error = identify(test.message).key
    return f"{test.id}: {error}" if error else test.id


def _with_digest(first: str, others: Iterable[str], count: int) -> str:
    digest = sha256("\n".join(others).encode()).hexdigest()[:12]
    return f"{first} (and {count} more: {digest})" if count else first


def _steady(text: str) -> str:
    return steady(_PLACE_IN_FILE.sub("", redact(text)))[:_MAX_LENGTH]

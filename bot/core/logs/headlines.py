"""Find the lines of a log that name each failing test and say what went wrong in it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from bot.core.accuracy.identity import identify
from bot.core.logs.anchors import ERROR_WEIGHT
from bot.core.logs.lines import Line
from bot.core.logs.noise import is_filler, is_ruler
from bot.core.logs.rules import Matcher
from bot.core.logs.runners.failures import FailedTest, Failures
from bot.core.logs.steps import StepOutcomes

_TESTS = 100
_SAME_TEXTS = 2 * _TESTS  # lines with a message's text, of which the nearest is the test's own
_MESSAGE_LINES = 40  # a longer message is mostly what the test printed
_NOT_IN_MESSAGE = re.compile(r"^ *E |(?<=') \(\d+\)(?= panicked)")  # pytest's mark, a thread's id
_PLACE = re.compile(r"\s*Error Trace:|\s*\S+:\d+:$")
_BARE_EXCEPTION = re.compile(r"[\w.]+(?:Error|Exception):$")
_VALUE = re.compile(r"\s*(?:[-+] |(?:left|right|actual|Messages) *:)")
_SUMMARY = ("FAILED ", "ERROR ")  # of pytest
_SAME_START = 30  # characters, since a summary may cut an error short


class Headline(NamedTuple):
    title: Line
    """It names the test."""
    error: Sequence[Line]
    """The lines of its message, the most telling first."""
    says_error: bool
    """The title has the start of the error too."""
    is_repeat: bool
    """An earlier test failed with the same error."""
    spans: Sequence[range]


def headlines(failures: Failures, steps: StepOutcomes, matcher: Matcher) -> Iterator[Headline]:
    """Yield one for each of the first tests that failed, unless its step passed."""
    by_text: dict[str, list[Line]] = defaultdict(list)
    for line in failures.output:
        by_text[_as_in_message(line)].append(line)
    groups = set()
    for key, failure in islice(failures, _TESTS):
        titles = [
            line
            for span in failure.spans
            for line in (*failures.titles.within(span), *failures.output.within(span[:2]))
            if not steps.passed(line.number) and _is_quotable(line, matcher)
        ]
        if not titles:
            continue
        error = _error(failure, by_text, matcher)
        title = _title(titles, key.id, error)
        if error and key.id in error[0].body:  # as in "thread 'a' panicked at"
            title = error.pop(0)
        says_error = any(_as_in_message(line)[:_SAME_START] in title.body for line in error)
        group = identify(next(iter(failure.messages), None)).group(key.id)
        yield Headline(title, error, says_error, group in groups, failure.spans)
        groups.add(group)


def _error(failure: FailedTest, by_text: Mapping[str, list[Line]], matcher: Matcher) -> list[Line]:
    """Find a message's lines in the log. Errors and compared values go ahead of other text."""

    def distance(line: Line) -> tuple[int, int]:
        gaps = (max(at.start - line.number, line.number - at.stop, 0) for at in failure.spans)
        return min(gaps), line.number

    said = [text.strip() for message in failure.messages for text in message.split("\n")]
    telling: list[Line] = []
    others: list[Line] = []
    for previous, text in pairwise(["", *said[:_MESSAGE_LINES]]):
        is_label = _PLACE.match(text) or (_BARE_EXCEPTION.match(text) and len(said) > 1)
        if text not in by_text or is_filler(text) or is_label:
            continue
        line = min(by_text[text][:_SAME_TEXTS], key=distance)
        if not _is_quotable(line, matcher):
            continue
        rule = matcher.match(line.body)
        is_error = rule and rule.weight >= ERROR_WEIGHT
        is_announced = previous.endswith(":") and (telling or _BARE_EXCEPTION.match(previous))
        if is_error or is_announced or _VALUE.match(text):
            telling.append(line)
        elif len(said) <= _MESSAGE_LINES:
            others.append(line)
    return list(dict.fromkeys([*telling, *others]))


def _title(titles: Sequence[Line], test_id: str, error: Sequence[Line]) -> Line:
    """Choose the line that names a test.

    A test may be named as it runs, above its error, and in a summary.
    """
    near = error[0].number if error else titles[-1].number
    words = re.findall(r"\w+", test_id)
    return max(
        titles,
        key=lambda line: (
            line.body.startswith(_SUMMARY),
            sum(word in line.body for word in words),
            line not in error,
            -abs(line.number - near),
        ),
    )


def _as_in_message(line: Line) -> str:
    return _NOT_IN_MESSAGE.sub("", line.body).strip()


def _is_quotable(line: Line, matcher: Matcher) -> bool:
    rule = matcher.match(line.body)
    return not (is_filler(line.body) or is_ruler(line.body) or (rule and rule.ignore))

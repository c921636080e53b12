"""Choose the excerpt: each anchor shares its score with the lines around it, and the best win.

A score only falls with distance from its anchor, so the lines chosen form blocks. The failing
tests' names and errors go ahead of those blocks.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from bot.core.base.secrets import redact
from bot.core.logs import steps
from bot.core.logs.anchors import ERROR_WEIGHT, STEP_END, STOPPED, TOOL_WEIGHT, Anchor
from bot.core.logs.headlines import Headline
from bot.core.logs.lines import Line
from bot.core.logs.model import MAX_EXCERPT, LogLine, LogRule
from bot.core.logs.noise import (
    echoes,
    is_aside,
    is_filler,
    is_nearby_source,
    is_ruler,
    library_frames,
)
from bot.core.logs.rules import Matcher

MAX_WIDTH = 400
_TAIL = 120

# What is left of a score after one more line.
_WITHIN_REACH = 0.99
_CONTINUED = 0.965
_UNRELATED = 0.85
_IGNORED = 0.92
_NOISE = 0.995
_BLANK = 0.97
_ABOVE = 0.99  # on top of those: a message mostly follows its heading

# What a line's own text does to its score.
_ERROR = 1.2  # no more than `_NEW_KIND`
_NEARBY_SOURCE = 0.85
_FILLER = 0.6

_COMMAND = 0.9  # of a step's score, for the line that says which command failed
_BLOCK_FLOOR = 0.55  # of an anchor's score; past it is padding
_FLOOR = 0.4  # of the best score
_SAME_ERROR = 0.9
_SAME_TEXT = 0.95
# What an anchor's own line gets of its score, so that one long block leaves room for others.
_NEW_KIND, _KNOWN_KIND = 1.2, 1.1

_ERROR_LINES = 3  # of each distinct failure
_NAMES = 12  # a test further down is named only if its error is new
_ABOVE_TESTS = 95  # a weight that only a repository's own rule has


def choose(
    anchors: Sequence[Anchor],
    matcher: Matcher,
    cleared: Collection[range],
    tests: Sequence[Headline] = (),
) -> tuple[LogLine, ...]:
    """Choose the lines to quote.

    `anchors` come best first. `cleared` lines, as of a test that passed later, are left out.
    """
    scores = _scores(anchors, matcher, cleared)
    floor = _FLOOR * anchors[0].score if anchors else 0
    blocks = sorted((line for line in scores if scores[line] >= floor), key=lambda x: -scores[x])
    first = (line for line in _headlines(tests, anchors) if not line.is_within(cleared))
    best = list(dict.fromkeys([*first, *blocks]))[:MAX_EXCERPT]
    quoted = (_quote(line, rank) for rank, line in enumerate(best))
    return tuple(sorted(quoted, key=lambda line: line.number))


def shorten(excerpt: Sequence[LogLine], count: int) -> tuple[LogLine, ...]:
    """Return the `count` lines of an excerpt that explain most, in the log's order."""
    best = sorted(excerpt, key=lambda line: line.rank)[:count]
    return tuple(sorted(best, key=lambda line: line.number))


def _headlines(tests: Sequence[Headline], anchors: Sequence[Anchor]) -> Iterator[Line]:
    """Each distinct failure gets its name and its error before any gets more."""
    distinct = [test for test in tests if test.error and not test.is_repeat]
    others = list(_other_errors(tests, anchors)) if tests else []
    for test in distinct:
        yield from [] if test.says_error else test.error[:1]
        yield test.title
        if test is distinct[0]:
            yield from others
    for test in distinct:
        yield from test.error[test.says_error : _ERROR_LINES]
    yield from others
    yield from (test.title for test in tests[:_NAMES])
    for test in distinct:  # where the title stood in for it
        yield from test.error[:1]


def _other_errors(tests: Sequence[Headline], anchors: Sequence[Anchor]) -> Iterable[Line]:
    """Return the best error of each kind that is no test's, such as a crash or the compiler's."""
    spans = [span for test in tests for span in test.spans]
    of_tests = {anchor.rule for anchor in anchors if anchor.line.is_within(spans)}
    best: dict[LogRule, Line] = {}
    for anchor in anchors:
        if anchor.rule is STOPPED:
            best.setdefault(STOPPED, next(anchor.above(), anchor.line))
        elif anchor.rule.weight > TOOL_WEIGHT and anchor.in_failed_step:
            best.setdefault(anchor.rule, anchor.line)
    return (
        line for rule, line in best.items() if rule not in of_tests or rule.weight >= _ABOVE_TESTS
    )


def _scores(
    anchors: Sequence[Anchor], matcher: Matcher, cleared: Collection[range]
) -> dict[Line, float]:
    if anchors and anchors[0].line.is_within(cleared):
        cleared = ()  # the log shows nothing better
    scores: dict[Line, float] = {}
    for rank, anchor in enumerate(anchors):
        is_repeat = any(better.line.body == anchor.line.body for better in anchors[:rank])
        is_new_kind = all(better.rule != anchor.rule for better in anchors[:rank])
        score = anchor.score * (_SAME_ERROR if is_repeat else 1)
        for line, share in _block(anchor, _NEW_KIND if is_new_kind else _KNOWN_KIND, matcher):
            if not line.is_within(cleared):
                scores[line] = max(scores.get(line, 0), score * share)
    seen: Counter[str] = Counter()
    for line in sorted(scores, key=lambda line: -scores[line]):
        scores[line] *= _SAME_TEXT ** seen[line.body]
        seen[line.body] += len(line.body.strip()) > 15  # a brace or "Expected:" belongs to each
    return scores


def _block(anchor: Anchor, own_share: float, matcher: Matcher) -> Iterator[tuple[Line, float]]:
    above, below = list(anchor.above()), list(anchor.below())
    around = [*reversed(above), anchor.line, *below]
    noise = library_frames(around) | {line.number for line in around if is_ruler(line.body)}
    noise |= echoes(around)
    if anchor.rule.weight >= ERROR_WEIGHT and not is_aside(anchor.line.body):
        noise |= {line.number for line in around if is_aside(line.body)}
    if anchor.rule is not STEP_END and anchor.line.text:  # an exit code explains nothing
        if anchor.line.number not in noise or anchor.rule.weight > TOOL_WEIGHT:
            yield anchor.line, own_share
    elif steps.names_its_command(anchor.line):
        yield anchor.line, _COMMAND
    if anchor.rule is STOPPED:  # even a line of progress says where it stood
        yield from ((line, 1) for line in above[:1])
    yield from _spread(anchor, below, anchor.rule.after, noise, matcher)
    yield from _spread(anchor, above, anchor.rule.before, noise, matcher)


def _spread(
    anchor: Anchor, lines: Iterable[Line], reach: int, noise: Collection[int], matcher: Matcher
) -> Iterator[tuple[Line, float]]:
    share, previous = 1.0, anchor.line
    for line in lines:
        share *= _BLANK if abs(line.number - previous.number) > 1 else 1
        previous = line
        if line.number in noise:
            share *= _NOISE
            continue
        rule = matcher.match(line.body)
        if rule and rule.ignore:
            # A step's last words come before any statistics and clean-up.
            share *= 1 if anchor.rule is STEP_END and reach == STEP_END.before else _IGNORED
            continue
        if reach > 0:
            share *= _WITHIN_REACH
        else:
            share *= _CONTINUED if rule or line.indent > anchor.line.indent else _UNRELATED
        share *= _ABOVE if line.number < anchor.line.number else 1
        if share < _BLOCK_FLOOR:
            return
        reach -= 1
        yield line, share * _worth(line, rule)


def _worth(line: Line, rule: LogRule | None) -> float:
    """Weigh a line, so that errors stay and punctuation goes when a block doesn't fit."""
    if is_filler(line.body):
        return _FILLER
    if rule and rule.weight >= ERROR_WEIGHT:
        return _ERROR
    return _NEARBY_SOURCE if is_nearby_source(line.body) else 1


def _quote(line: Line, rank: int) -> LogLine:
    text = redact(line.text)  # before it is cut, since half a secret isn't recognised
    if len(text) > MAX_WIDTH:
        text = re.sub(r"(\W)\1{7,}", r"\1\1\1…", text)  # such as a runner's dots
    if len(text) > MAX_WIDTH:  # the point is as often at a long line's end as at its start
        text = f"{text[: MAX_WIDTH - _TAIL - 1]}…{text[-_TAIL:]}"
    return LogLine(line.number, text, rank)

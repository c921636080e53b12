"""Collect and score anchors: the lines that match a rule, around which an excerpt is built."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import dropwhile, filterfalse, islice, takewhile

from bot.core.logs import steps
from bot.core.logs.lines import Cursor, Line
from bot.core.logs.model import LogRule
from bot.core.logs.noise import is_wrapper
from bot.core.logs.steps import StepEnd

ANNOTATION = LogRule("error annotation", "", weight=70, before=1, after=6)
EXCEPTION = LogRule("exception that ends a traceback", "", weight=80, before=6, after=3)
STEP_END = LogRule("end of the failed step", "", weight=50, before=12, after=0, specific=False)
STOPPED = LogRule("stopped step", "", weight=80, before=8, after=1, specific=False)
_LOG_END = LogRule("end of the log", "", weight=30, before=12, after=0, specific=False)

ERROR_WEIGHT = 58
"""From this weight on, a line is at least part of an error, as `Expected: 3` is."""
CLEAR_WEIGHT = 66
"""From this weight on, a line is an error by itself."""
TOOL_WEIGHT = 76
"""From this weight on, a rule knows one tool's own wording."""

_LABELLED_WEIGHT = 60  # a bare `error:`, which is better than nothing

CRASHES = ("crash", "abort")
BUILD_ERRORS = (
    *("compiler error", "compiler driver", "linker", "configure"),
    *("rustc", "typescript", "javac through maven", "kotlin"),
)
"""The rules, by name, whose lines no test runner prints in its summary."""

_FIRST, LAST_KEPT = 9, 3  # anchors kept of each rule in a step
_KEPT = 40  # of the whole log
_REACH = 80  # lines on each side of an anchor
_ERRORS_KEPT = 300  # of each rule

# An anchor's score is its rule's weight, multiplied by one of these for how its step ended...
_FAILED, _LATER_FAILED, _ANNOTATED, _UNKNOWN, _PASSED = 1.0, 0.9, 0.85, 0.5, 0.3
# ...and by each of these that applies.
_REPEAT = 0.94
_WRAPPER = 0.7
_IN_CLEAN_UP = 0.6
_MOST_DISTANCE_LOSS, _HALF_LOSS_LINES = 0.5, 300


@dataclass(slots=True)
class Anchor:
    cursor: Cursor
    rule: LogRule
    score: float = 0
    in_failed_step: bool = False
    step_start: int = 0

    @property
    def line(self) -> Line:
        return self.cursor.line

    def above(self) -> Iterator[Line]:
        """Yield the lines that the same command printed before it, nearest first."""
        lines: Iterable[Line] = takewhile(lambda n: n.number > self.step_start, self.cursor.above())
        if self.rule is STEP_END:  # the step's last output may be in a group
            lines = dropwhile(lambda line: line.marker == "endgroup" or not line.text, lines)
        return _same_command(lines)

    def below(self) -> Iterator[Line]:
        return _same_command(self.cursor.below() if self.rule is not STEP_END else ())


class Anchors:
    def __init__(self) -> None:
        self.errors: dict[LogRule, set[str]] = defaultdict(set)
        """The distinct errors of the steps that failed, for the signature."""
        self._best: list[Anchor] = []
        self._breakages: deque[Anchor] = deque(maxlen=_KEPT)
        self._step: dict[LogRule, list[Anchor]] = defaultdict(list)
        self._step_errors: dict[LogRule, set[str]] = defaultdict(set)
        self._has_annotation = False
        self._steps = 0
        self._failed_steps = 0

    def add(self, cursor: Cursor, rule: LogRule) -> None:
        same = self._step[rule]
        if same and same[-1].line.number == cursor.line.number:
            return
        if len(same) == _FIRST + LAST_KEPT:
            del same[_FIRST]
        same.append(Anchor(cursor, rule))
        self._has_annotation |= cursor.line.marker == "error"
        if rule.specific and len(self._step_errors[rule]) < _ERRORS_KEPT:
            self._step_errors[rule].add(cursor.line.body[:400])

    def end_step(self, cursor: Cursor, end: StepEnd, start: int) -> bool:
        """Score the step that began after line `start`, and say whether it went wrong."""
        self._steps += 1
        if end is StepEnd.PASSED:
            factor = _PASSED
        elif end is StepEnd.NEXT:
            factor = _ANNOTATED if self._has_annotation else _UNKNOWN
        else:
            if end is StepEnd.FAILED:
                cursor = steps.clean_up_start(cursor, start)
            self.add(cursor, STEP_END if end is StepEnd.FAILED else STOPPED)
            factor = _LATER_FAILED if self._failed_steps else _FAILED
            self._failed_steps += 1
        self._score_step(factor, start, cursor.line.number)
        return factor > _UNKNOWN

    def end_log(self, last: Cursor, start: int) -> bool:
        """Score what follows the last step. With no failed step so far, it may hold the failure."""
        if not self._steps:
            self.add(last, _LOG_END)
        is_suspect = self._has_annotation or not any(a.in_failed_step for a in self._best)
        self._score_step(_ANNOTATED if is_suspect else _UNKNOWN, start, last.line.number)
        return is_suspect

    def release_window(self) -> None:
        for anchors in (self._best, self._breakages, *self._step.values()):
            for anchor in anchors:
                anchor.cursor.release_window()

    def ranked(self, cleared: Collection[range]) -> list[Anchor]:
        """Return the anchors, best first. `cleared` are the lines of tests that later passed."""
        for anchor in self._best:
            if anchor.line.is_within(cleared):
                anchor.score *= _PASSED
        return sorted(self._relevant(), key=lambda anchor: -anchor.score)

    def breakages_after(self, number: int) -> list[Anchor]:
        """Return the failed steps' build errors and crashes below a line, best first."""
        later = (anchor for anchor in self._breakages if anchor.line.number > number)
        return sorted(later, key=lambda anchor: -anchor.score)

    def _relevant(self) -> list[Anchor]:
        """Return the failed step's anchors.

        Other steps count only where the failed one says little, as when it reports theirs.
        """
        own = [anchor for anchor in self._best if anchor.in_failed_step]
        if any(a.rule.weight >= CLEAR_WEIGHT and not is_wrapper(a.line.body) for a in own):
            return own
        if not self._failed_steps:
            clear = [a for a in self._best if a.in_failed_step or a.rule.weight >= CLEAR_WEIGHT]
            return clear or [a for a in self._best if a.rule.weight >= _LABELLED_WEIGHT]
        if not any(anchor.rule is not STEP_END or any(anchor.above()) for anchor in own):
            return self._best
        return [a for a in self._best if a.in_failed_step or a.rule.weight >= TOOL_WEIGHT]

    def _score_step(self, factor: float, start: int, end: int) -> None:
        for rule, anchors in self._step.items():
            for rank, anchor in enumerate(anchors):
                anchor.score = factor * _score(anchor, rank, end)
                anchor.in_failed_step, anchor.step_start = factor > _UNKNOWN, start
                self._best.append(anchor)
            if factor > _UNKNOWN and rule.name in (*CRASHES, *BUILD_ERRORS):
                self._breakages += anchors
            if factor > _UNKNOWN and len(self.errors[rule]) < _ERRORS_KEPT:
                self.errors[rule] |= self._step_errors[rule]
        self._best = nlargest(_KEPT, self._best, key=lambda anchor: anchor.score)
        self._step.clear()
        self._step_errors.clear()
        self._has_annotation = False


def _score(anchor: Anchor, rank: int, end: int) -> float:
    """Score an anchor.

    The first of a kind is likelier the cause, and so is what the step said last.
    """
    weight, distance = anchor.rule.weight, end - anchor.line.number
    score = weight * _REPEAT ** min(rank, 3)
    if anchor.rule is not STEP_END and is_wrapper(anchor.line.body):
        score *= _WRAPPER
    if distance < 0:
        return score * _IN_CLEAN_UP
    vagueness = 1.3 - weight / 100
    return score * (1 - _MOST_DISTANCE_LOSS * vagueness * distance / (distance + _HALF_LOSS_LINES))


def _same_command(lines: Iterable[Line]) -> Iterator[Line]:
    output = takewhile(lambda line: not steps.is_edge(line), islice(lines, _REACH))
    return filterfalse(steps.is_bookkeeping, output)

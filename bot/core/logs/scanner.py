"""One pass over a log: search each window, and give each line found to the reader that wants it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Literal

from bot.core.base.secrets import redact
from bot.core.logs import crashes, excerpt, shell, signature, steps
from bot.core.logs.anchors import (
    ANNOTATION,
    CRASHES,
    EXCEPTION,
    LAST_KEPT,
    TOOL_WEIGHT,
    Anchor,
    Anchors,
)
from bot.core.logs.exceptions import innermost_error
from bot.core.logs.headlines import headlines
from bot.core.logs.lines import Cursor, Window
from bot.core.logs.model import SCRIPT, FailingTest, LogFacts
from bot.core.logs.rules import Matcher, Rules
from bot.core.logs.runners.reader import RUNNER_TRIGGERS, SCRIPT_TRIGGER, TestReader
from bot.core.logs.steps import Boundary, StepEnd
from bot.core.logs.windows import windows

_ARTIFACT = r"Artifact ID is (\d{1,18})\b"
_MAX_ARTIFACTS = 500  # GitHub's limit for a job

TRIGGERS = (*RUNNER_TRIGGERS, shell.TRIGGER, steps.TRIGGER, _ARTIFACT)
"""The patterns that readers ask for. The rules' patterns follow them in the same search."""
_SHELL, _STEPS, _ARTIFACTS, _RULES = range(len(RUNNER_TRIGGERS), len(TRIGGERS) + 1)

# Of a rule's matches in a window, the first and the last 200 are read. Once the rule has proved
# common in a step, only the last few are, which are all that `Anchors` would keep.
_SAMPLE, _COMMON = 200, 2000
_LAST_RESULTS = 50  # the same, for the words in which scripts report results

MAX_SECONDS = 20
"""Of CPU. After that the scan skips to the log's last window, which gets a quarter as long."""

_SLOW_RULES = "The repository's log rules took too long, so part of this log was read without them."
_SLOW_LOG = "This log took too long to read, so part of it was skipped and tests may be missing."
_MACHINE_TROUBLE = ("network", "full disk", "out of memory", "killed", "missing program")


class Scanner:
    """Reads one log."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._matcher = rules, Matcher(rules)
        self._anchors, self._shell, self._outcomes = Anchors(), shell.Shell(), steps.StepOutcomes()
        self._tests = TestReader(self._shell)
        self._artifacts: dict[int, None] = {}
        self._matches: Counter[int] = Counter()
        self._step_start = 0
        self._failed_scripts: set[str | None] = set()
        self._outcome: Literal["failed", "stopped"] | None = None
        self._stopped_at: str | None = None
        self._is_incomplete = False

    def scan(self, chunks: Iterable[bytes], first_line: int) -> LogFacts:
        clock, window, is_read = self._rules.clock, None, True
        deadline = clock() + MAX_SECONDS
        for window in windows(chunks, first_line):
            is_read = clock() < deadline
            if is_read:
                self._read_window(window, deadline)
            elif clock() > deadline + MAX_SECONDS:  # even skipping costs time
                break
        if not window:
            return LogFacts()
        if not is_read:
            self._is_incomplete = True
            self._read_window(window, clock() + MAX_SECONDS / 4)
        return self._facts(Cursor(window, window.end - 1))

    def _read_window(self, window: Window, deadline: float) -> None:
        self._anchors.release_window()
        self._shell.forget_window()
        for start, readers in sorted(self._find(window).items()):
            cursor = Cursor(window, start)
            if cursor.line.number > self._step_start:
                self._read_line(cursor, readers)
            if self._rules.clock() > deadline:
                self._is_incomplete = True
                return
        self._tests.read_passes(window)

    def _find(self, window: Window) -> dict[int, set[int]]:
        """Return each line to look at, by its offset, with the triggers that found it."""
        shipped = self._rules.shipped.finder.find(window)
        self._is_incomplete |= sum(map(len, shipped.values())) >= self._rules.shipped.finder.LIMIT
        own = enumerate(self._matcher.find_own(window), len(self._rules.shipped.patterns))
        if _STEPS in shipped:  # the next step may start in this window
            self._matches.clear()
        lines: dict[int, set[int]] = defaultdict(set)
        for index, offsets in (*shipped.items(), *own):
            is_common = self._matches[index] >= _COMMON
            self._matches[index] += len(offsets)
            if index >= _RULES:
                del offsets[slice(-LAST_KEPT) if is_common else slice(_SAMPLE, -_SAMPLE)]
            elif index == SCRIPT_TRIGGER and is_common:
                del offsets[:-_LAST_RESULTS]
            line_end = -1
            for offset in offsets:
                if offset > line_end:
                    lines[window.line_start(offset)].add(min(index, _RULES))
                    line_end = window.data.index(b"\n", offset)
        return lines

    def _read_line(self, cursor: Cursor, readers: set[int]) -> None:
        line = cursor.line
        if _STEPS in readers and (boundary := steps.boundary(cursor)):
            self._end_step(cursor, boundary)
            return
        if _SHELL in readers:
            self._shell.read(cursor)
        self._tests.read(cursor, sorted(index for index in readers if index < _SHELL))
        if _ARTIFACTS in readers and len(self._artifacts) < _MAX_ARTIFACTS:
            self._artifacts |= dict.fromkeys(map(int, re.findall(_ARTIFACT, line.text)[:1]))
        if _RULES in readers or line.marker == "error":
            self._add_anchor(cursor)

    def _add_anchor(self, cursor: Cursor) -> None:
        rule = self._matcher.match(cursor.line.body)
        if cursor.line.marker == "error":
            if not rule or (rule.weight < ANNOTATION.weight and not rule.ignore):
                rule = ANNOTATION
            if not rule.ignore:
                self._outcome = "failed"
        if not rule or rule.ignore:
            return
        self._anchors.add(cursor, rule)
        if error := innermost_error(cursor):
            own = self._matcher.match(error.body)
            if not own or (not own.ignore and own.weight < EXCEPTION.weight):
                self._anchors.add(cursor.at(error), EXCEPTION)

    def _end_step(self, cursor: Cursor, boundary: Boundary) -> None:
        has_failed = boundary.end in (StepEnd.FAILED, StepEnd.TIMED_OUT)
        went_wrong = self._anchors.end_step(cursor, boundary.end, self._step_start)
        ending = crashes.ending(cursor.above(), boundary) if has_failed else None
        self._tests.end_step(ending, went_wrong)
        if went_wrong:
            self._outcomes.add_failed(range(self._step_start, cursor.line.number + 1))
            if len(self._failed_scripts) < 2:
                self._failed_scripts.add(self._shell.pasteable_script() if has_failed else None)
        if boundary.end in (StepEnd.TIMED_OUT, StepEnd.STOPPED) and not self._stopped_at:
            printed = (line.body for line in cursor.above() if line.body and not line.marker)
            self._stopped_at = redact(next(printed, ""))[: excerpt.MAX_WIDTH]
        if has_failed or boundary.end is StepEnd.STOPPED:
            self._outcome = "failed" if has_failed else self._outcome or "stopped"
        self._step_start = boundary.last_line
        self._shell.start_step(cursor.line.number, boundary.header)

    def _facts(self, last: Cursor) -> LogFacts:
        went_wrong = self._anchors.end_log(last, self._step_start)
        self._tests.end_step(crashes.ending(chain([last.line], last.above())), went_wrong)
        if went_wrong:
            self._outcomes.add_failed(range(self._step_start, last.line.number + 1))
        failures = self._tests.settled(self._outcomes)
        anchors = self._anchors.ranked(failures.cleared)
        cleared = failures.cleared_ids()
        main = signature.main_error(anchors)
        if main and main.in_failed_step and main.rule.weight >= TOOL_WEIGHT and self._outcome:
            self._tests.drop_tolerated(self._outcomes)
        tests, count = failures.tests(), failures.count()
        of_errors = signature.of_errors(main, self._anchors.errors) if main else None
        last_line = failures.last_line()
        later = self._later_error(tests, last_line) if last_line else None
        # A script's bare name may stand for a whole file, in which anything can go wrong.
        is_explained = any(test.message or test.runner != SCRIPT for test in tests)
        named = list(headlines(failures, self._outcomes, self._matcher))
        return LogFacts(
            excerpt=excerpt.choose(anchors, self._matcher, failures.cleared, named),
            tests=tests,
            test_count=count,
            signature=signature.of_tests(tests, count, later) if is_explained else of_errors,
            message=signature.message_of(main) if main and not tests else None,
            later=later,
            cleared_tests=cleared,
            stopped_at=self._stopped_at,
            script=self._script(anchors),
            artifact_ids=tuple(self._artifacts),
            outcome=self._outcome,
            warnings=(
                *([_SLOW_RULES] if self._matcher.gave_up else []),
                *([_SLOW_LOG] if self._is_incomplete else []),
            ),
        )

    def _later_error(self, tests: Sequence[FailingTest], last_line: int) -> LogFacts | None:
        """Find an error that came after the failing tests.

        The shell reports a test's own crash after that test, so such a line is no news.
        """
        anchors = self._anchors.breakages_after(last_line)
        if any(crashes.is_crash(test.message) for test in tests):
            anchors = [anchor for anchor in anchors if anchor.rule.name not in CRASHES]
        if not anchors:
            return None
        main = signature.main_error(anchors)
        return LogFacts(
            excerpt=excerpt.choose(anchors, self._matcher, [range(last_line + 1)]),
            signature=signature.of_errors(main, {}) if main else None,
        )

    def _script(self, anchors: Sequence[Anchor]) -> str | None:
        """Return the failed script, unless the runner's network, disk or memory was at fault."""
        if len(self._failed_scripts) != 1 or (anchors and anchors[0].rule.name in _MACHINE_TROUBLE):
            return None
        return next(iter(self._failed_scripts))

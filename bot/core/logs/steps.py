"""Where a CI service says that a step starts and ends, and how it ended."""

import re
from collections import deque
from enum import Enum
from itertools import chain, islice, takewhile
from typing import NamedTuple

from bot.core.logs.lines import Cursor, Line

TRIGGER = (
    r"##\[(?:error\]|group\]Run )|^Post job cleanup\.|^Error: Process completed with exit code"
    r'|The command "|travis_fold:end:|^No output has been received in the last'
    r"|^The job exceeded the maximum|Error: The command exited with status"
    r"|^ERROR: (?:script returned|Job failed:) exit code|' marked build as failure"
    r"|Cancelling nested steps due to timeout|Build timed out \(after|Received cancellation signal"
)

_FAILED = re.compile(
    r"(?:(?:Error: )?(?:Process completed with|The process '.*' failed with) exit code"  # Actions
    r"|ERROR: (?:script returned|Job failed:) exit code"  # Jenkins, and GitLab
    r"|(?:\W{1,3})?Error: The command exited with status) (-?\d{1,10})"  # Buildkite
    r"|Build step '.*' marked build as failure"
)
_TIMED_OUT = re.compile(
    r"The action .* has timed out|No output has been received in the last"
    r"|Cancelling nested steps due to timeout|Build timed out \(after"  # Jenkins
)
_STOPPED = re.compile(
    r"The (?:operation was canceled|runner has received a shutdown|job exceeded the maximum)"
    r"|# Received cancellation signal"  # Buildkite
)
_TRAVIS_COMMAND = 'The command "'
_TRAVIS_OUTCOME = re.compile(r"\" (?:(?:failed and )?exited with (\d{1,10})[. ]|failed[. ])")
_TRAVIS_SET_UP = re.compile(
    r"travis_fold:end:(?:before_install|install|before_script|git|cache|system_info|apt)\b"
)
_SETTINGS = re.compile(r"shell: |with:$|env:$")
_GIVING_UP = re.compile(
    r"\+ ?(?:exit [1-9]|\w*(?:clean_?up|epilogue|tear_?down|on_?exit)\w*(?: |$))"
)
_LONGEST_CLEAN_UP = 400
_PROMPT = re.compile(r"\$ \S")
_LONGEST_HEADER = 1000
_FAILURES_KEPT = 1000


class StepEnd(Enum):
    FAILED = "its command failed"
    TIMED_OUT = "it ran past a time limit of its own"
    STOPPED = "the whole job was cancelled or ran out of time"
    NEXT = "another step began"
    PASSED = "its command succeeded"


class Boundary(NamedTuple):
    """The service's lines between the output of two steps."""

    end: StepEnd
    """How the step above ended."""
    last_line: int
    exit_code: int | None = None
    header: tuple[str, ...] = ()
    """The next step's script, shell and variables, as Actions prints them."""


class StepOutcomes:
    """Remembers which lines of a log belong to a step that went wrong."""

    def __init__(self) -> None:
        self._failed: deque[range] = deque(maxlen=_FAILURES_KEPT)

    def add_failed(self, lines: range) -> None:
        self._failed.append(lines)

    def passed(self, number: int) -> bool:
        return not any(number in lines for lines in self._failed)


def boundary(cursor: Cursor) -> Boundary | None:
    line = cursor.line
    if failed := _FAILED.match(line.text):
        return Boundary(StepEnd.FAILED, line.number, int(failed[1]) if failed[1] else None)
    if _TIMED_OUT.match(line.text):
        return Boundary(StepEnd.TIMED_OUT, line.number)
    if _STOPPED.match(line.text):
        return Boundary(StepEnd.STOPPED, line.number)
    if line.text == "Post job cleanup." or _TRAVIS_SET_UP.match(line.text):
        return Boundary(StepEnd.NEXT, line.number)
    if _starts_step(line) and (header := _actions_header(cursor)):
        return header
    return _travis_outcome(cursor) if _TRAVIS_COMMAND in line.text else None


def clean_up_start(end: Cursor, start: int) -> Cursor:
    """Return where a failed step gave up, if `set -x` shows that an exit trap ran after that."""
    above = islice(end.above(), _LONGEST_CLEAN_UP)
    lines = takewhile(lambda line: line.number > start, above)
    marks = [line for line in lines if _GIVING_UP.match(line.body)][:3]  # exit, the trap, its exit
    return end.at(marks[-1]) if marks else end


def ends_output(line: Line) -> bool:
    """Say whether the service wrote this line between two commands."""
    text = line.text
    if line.marker == "error":
        return bool(_FAILED.match(text) or _TIMED_OUT.match(text) or _STOPPED.match(text))
    return _starts_step(line) or _TRAVIS_COMMAND in text or text == "Post job cleanup."


def names_its_command(end: Line) -> bool:
    return end.text.startswith(_TRAVIS_COMMAND) and bool(_TRAVIS_OUTCOME.search(end.text))


def is_edge(line: Line) -> bool:
    """Say whether the lines on the two sides of this one are about different things."""
    return (
        line.marker in ("group", "endgroup") or bool(_PROMPT.match(line.text)) or ends_output(line)
    )


def is_bookkeeping(line: Line) -> bool:
    return not (line.body or line.marker == "error") or line.marker in ("fold", "time", "debug")


def _starts_step(line: Line) -> bool:
    return line.marker == "group" and line.text.startswith("Run ")


def _actions_header(cursor: Cursor) -> Boundary | None:
    header: list[str] = []
    for line in islice(cursor.below(), _LONGEST_HEADER):
        if line.marker == "endgroup":
            # A script may open a group of its own, such as "Run tests", which holds its output.
            is_step = not header or any(map(_SETTINGS.match, header))
            return Boundary(StepEnd.NEXT, line.number, header=tuple(header)) if is_step else None
        if line.marker:
            break
        header.append(line.text)
    return Boundary(StepEnd.NEXT, cursor.line.number)


def _travis_outcome(cursor: Cursor) -> Boundary | None:
    """Travis quotes the command, which may have many lines, and then its status."""
    for line in chain([cursor.line], islice(cursor.below(), _LONGEST_HEADER)):
        if line is not cursor.line and _TRAVIS_COMMAND in line.text:
            break
        if outcome := _TRAVIS_OUTCOME.search(line.text):
            if outcome[1] is None:  # it will be retried
                break
            code = int(outcome[1])
            return Boundary(StepEnd.FAILED if code else StepEnd.PASSED, line.number, code)
    return None

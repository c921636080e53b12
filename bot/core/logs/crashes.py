"""Find the test that was running when its process died."""

import re
from collections.abc import Iterable
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from bot.core.logs.lines import Line
from bot.core.logs.model import WAS_RUNNING
from bot.core.logs.steps import Boundary, StepEnd, ends_output

_REACH = 1000  # lines, since a crash may dump the stack of every thread
_SIGNALS = {
    132: "SIGILL",
    134: "SIGABRT",
    135: "SIGBUS",
    136: "SIGFPE",
    137: "SIGKILL",
    139: "SIGSEGV",
}
_CRASH = re.compile(
    r"(?:Fatal Python error|Windows fatal exception): .*|terminate called .*|\+{5,} Timeout \+{5,}"
    r"|\w+Sanitizer: .*|Memory access fault by GPU.*|Check failed: .*|Assertion .* failed\.$"
    r"|(?:Segmentation fault|Illegal instruction|Bus error|Floating point exception|Abort trap)"
    r"|Aborted +\(core dumped\)|(?:^|(?<=\d ))(?:Killed|Aborted)\b|Got exit code -\d+.*"
    r"|Test timed out at .*|has overflowed its stack|\(signal: \d+, SIG\w+.*\)"
)
_DIED = re.compile(
    r"crashed|SIG[A-Z]{3}|SEGV|SegFault|(?i:signal|aborted|exception$)|^panic: "
    r"|(?:CUDA|HIP|NCCL) error"  # after which the process often aborts as it exits
)


class LastLines(NamedTuple):
    """The last lines that a process printed, and what the CI service says of its death."""

    lines: list[Line]
    cause: str | None

    @property
    def may_be_crash(self) -> bool:
        return bool(self.cause) or any(_CRASH.search(line.body) for line in self.lines)

    def unfinished(self, started: str, finished: str) -> tuple[re.Match[str], Line] | None:
        """Return the last test that was `started`, unless a result or a summary followed."""
        for line in reversed(self.lines):
            if re.search(finished, line.body):
                return None
            if found := re.match(started, line.body):
                return found, line
        return None

    def crash(self, finished: str) -> str | None:
        """Return the first sign of a crash since the last test that finished."""
        since = [*takewhile(lambda line: not re.search(finished, line.body), reversed(self.lines))]
        for text, following in pairwise([*(line.body for line in reversed(since)), ""]):
            if sign := _CRASH.search(text):
                has_more = following.lstrip().startswith("what():")  # as C++ ends a program
                return sign[0].strip("+ ") + (f"\n{following}" if has_more else "")
        return self.cause


def is_crash(message: str | None) -> bool:
    """Say whether a test's message leaves it open that its process died."""
    return not message or bool(_CRASH.search(message) or _DIED.search(message))


def ending(above: Iterable[Line], boundary: Boundary | None = None) -> LastLines:
    """Collect the last lines that a process printed. `above` is nearest first."""
    lines = takewhile(lambda line: not ends_output(line), islice(above, _REACH))
    return LastLines([*lines][::-1], boundary and _cause(boundary))


def _cause(boundary: Boundary) -> str | None:
    """Say what ended the process.

    A test that was running when the whole job was cancelled is not to blame.
    """
    if boundary.end is StepEnd.TIMED_OUT or boundary.exit_code == 124:  # as `timeout` exits
        return WAS_RUNNING
    if signal := _SIGNALS.get(boundary.exit_code or 0):
        return f"The process was ended by {signal} while this test was running"
    return None

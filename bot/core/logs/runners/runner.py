"""What the readers of all test runners share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from textwrap import dedent

from bot.core.base.secrets import redact
from bot.core.logs.commands import in_checkout, is_inside_checkout
from bot.core.logs.crashes import LastLines
from bot.core.logs.lines import Cursor, Line
from bot.core.logs.model import FailingTest
from bot.core.logs.runners.failures import MAX_MESSAGE, Failures, Key, PassMark
from bot.core.logs.shell import Shell
from bot.core.logs.steps import ends_output


class Runner(ABC):
    """Reads one test runner's output.

    Patterns are kept as text, for `re` to compile when a log first needs them.
    """

    name: str
    trigger: str
    """Matches the lines that `read` needs, and as few others as it can.

    Each alternative needs some fixed text, two characters at least, or it slows every scan.
    Bound a number that follows a space, as in `\\d{1,5}`: with `\\d+`, Hyperscan misses some lines.
    """

    def __init__(self, failures: Failures, shell: Shell) -> None:
        self.failures, self.shell = failures, shell

    @abstractmethod
    def read(self, cursor: Cursor) -> None: ...

    def read_ending(self, ending: LastLines) -> None:  # noqa: B027 (optional)
        """Record the test that was running, if these last lines show that its process died."""

    def end_step(self) -> None:  # noqa: B027 (optional)
        """Record what was waiting for a line that never came."""

    def details(self, lines: Iterable[Line], stop: str) -> list[str]:
        """Return the lines before the first that matches `stop` or ends the step."""
        if not self.failures.wants_details():
            return []
        return list(until(stop, map(self.failures.output.keep, lines)))

    def title_above(self, cursor: Cursor) -> str:
        """Return the line above a trigger, for a runner that names the test there."""
        return self.failures.titles.keep(next(cursor.above(), cursor.line)).body

    def command(self, *words: str, folder: str | None = None) -> str | None:
        """Return a command line with the folder and variables that the job's own had."""
        return self.shell.now.pasteable(*words, folder=folder)

    def record(
        self,
        test_id: str,
        lines: Iterable[str],
        spans: Iterable[range],
        command: str | None = None,
        *,
        passes: Sequence[str] = (),
        scope: str = "",
    ) -> None:
        """Record a failure. `lines` are its message, and `passes` what a later pass would print."""
        test = FailingTest(test_id, message(lines), self.name, command)
        marks = list(map(PassMark, passes))
        self.failures.add(Key(self.name, test_id, scope), test, spans, self.shell.now, marks)


def until(stop: str, lines: Iterable[Line]) -> Iterator[str]:
    stops = re.compile(stop).match
    for line in lines:
        if stops(line.body) or ends_output(line):
            return
        if not line.marker or line.marker == "error":
            yield line.body


def before(stop: str, lines: Iterable[str]) -> list[str]:
    return list(takewhile(lambda line: not re.match(stop, line), lines))


def span(cursor: Cursor, above: int = 0, below: int = 0) -> list[range]:
    return [range(cursor.line.number - above, cursor.line.number + below + 1)]


def message(lines: Iterable[str]) -> str | None:
    """Join a message's lines, masked and within the size limit."""
    kept, size = [], 0
    for line in lines:
        kept.append(line)
        if (size := size + len(line) + 1) > MAX_MESSAGE:
            break
    return redact(dedent("\n".join(kept)).strip("\n"))[:MAX_MESSAGE] or None


def escaped(name: str) -> str:
    """Return a pattern for `name`, in the syntax that CMake, Go and JavaScript share."""
    return re.sub(r"[\\^$.*+?()\[\]{}|]", r"\\\g<0>", name)


def exactly(name: str) -> str:
    return f"^{escaped(name)}$"


def checkout_folder(path: str) -> str | None:
    """Return a runner's folder relative to the checkout, or None if it isn't known to be in it."""
    folder = in_checkout(path)
    return folder if is_inside_checkout(folder) else None

"""C and C++: GoogleTest, Catch2, doctest and Boost.Test."""

import re
from itertools import dropwhile, islice

from bot.core.logs import crashes
from bot.core.logs.lines import CTEST_CHANNEL, Cursor
from bot.core.logs.model import FailingTest
from bot.core.logs.runners.containers import bazel_words
from bot.core.logs.runners.runner import Runner, message, span

_GTEST_FAILED = r"\[  FAILED  \] ([\w/]+\.[\w/]+)(, where .*?)?( \(\d+ ms\))?$"
_GTEST_STARTED = r"\[ RUN      \] ([\w/]+\.[\w/]+)$"
_GTEST_FINISHED = r"\[(?:       OK |  FAILED  |  SKIPPED |  PASSED  |[-=]{10})\]"
_GTEST_CHECK = r"(?::\d+|unknown file): Failure$|\(\d+\): error: |^unknown file: error: "
_GTEST_STACK = r"Stack trace:$|  0x[0-9a-f]+: |\.\.\. Google Test internal frames"


class GoogleTest(Runner):
    name = "gtest"
    trigger = r"\[  FAILED  \] |^={80}$"

    def read(self, cursor: Cursor) -> None:
        text = cursor.line.body
        if text == "=" * 80:  # where Bazel ends a test's output
            if self.failures.container and self.failures.wants_details():
                self.read_ending(crashes.ending(islice(cursor.above(), 300)))
        elif re.match(r"\[  FAILED  \] \d+ tests?, listed below:", text):
            for line in self.details(cursor.below(), r"(?!\[  FAILED  \] [\w/]+\.)"):
                if listed := re.match(_GTEST_FAILED, line):
                    self._record(listed[1], [], span(cursor))
        elif failed := re.search(_GTEST_FAILED, text):
            channel = CTEST_CHANNEL.match(cursor.line.text)  # `ctest -V -j` interleaves its tests
            prefix = channel[0].strip() if channel else ""
            own = (line for line in islice(cursor.above(), 5000) if line.text.startswith(prefix))
            output = self.details(own, rf".*?(?:\[ RUN      \]|{_GTEST_FINISHED})")[::-1]
            checks = list(dropwhile(lambda line: not re.search(_GTEST_CHECK, line), output))
            if checks or failed[3]:  # absl prints such a line too, with neither
                lines = [line for line in checks if not re.match(_GTEST_STACK, line)]
                self._record(failed[1], lines, span(cursor, above=len(output)))

    def read_ending(self, ending: crashes.LastLines) -> None:
        running = ending.unfinished(_GTEST_STARTED, rf"{_GTEST_FINISHED}|Test +#\d+: |^={{80}}$")
        if running and (cause := ending.crash(_GTEST_FINISHED)):
            started, line = running
            self._record(started[1], [cause], [range(line.number, line.number + 1)])

    def _record(self, name: str, lines: list[str], spans: list[range]) -> None:
        failures, command = self.failures, None  # the log doesn't name the binary
        if (outer := failures.container) and outer.runner == "bazel":
            command = self.command(*bazel_words(outer.id, name))
        elif outer and outer in failures:
            if name == failures.container_alias:
                failures.add(outer, FailingTest(outer.id, message(lines)), spans, self.shell.now)
                return
            whole = failures[outer].test.command
            command = whole and whole.replace("ctest ", f"GTEST_FILTER={name} ctest ", 1)
        self.record(name, lines, spans, command, passes=[f"[       OK ] {name} ("])


class Catch2(Runner):
    """The test's name stands between two rulers, above all of its failed assertions."""

    name = "catch2"
    trigger = r"\d\)?: FAILED:$"

    def read(self, cursor: Cursor) -> None:
        above = cursor.above()
        self.details(above, r"\.{79}$")
        self.details(above, r"-{79}$")
        title = [line for line in self.details(islice(above, 10), r"-{79}$") if line[:1].strip()]
        if 0 < len(title) < 4 and re.search(self.trigger, cursor.line.body):
            lines = self.details(cursor.below(), r"$")
            self.record(" ".join(title[::-1]), lines, span(cursor, below=len(lines)))


class Doctest(Runner):
    name = "doctest"
    trigger = r"^TEST CASE:  "

    def read(self, cursor: Cursor) -> None:
        output = self.details(cursor.below(), r"={79}$")
        errors = [
            *dropwhile(lambda line: not re.search(r"\d\)?: (?:FATAL )?ERROR: ", line), output)
        ]
        if errors and (title := re.match(r"TEST CASE:  (.+)", cursor.line.body)):
            self.record(title[1], errors, span(cursor, below=len(output)))


class BoostTest(Runner):
    name = "boost"
    trigger = r'error:? in "'

    def read(self, cursor: Cursor) -> None:
        if found := re.search(r'\d\)?: (?:fatal )?error:? in "([^"]+)": (.*)', cursor.line.body):
            self.record(found[1], [found[2]], span(cursor))

"""Ginkgo, and `go test`, which names a test's package only after all of that package's tests."""

import re
from itertools import dropwhile, islice
from typing import NamedTuple

from bot.core.logs.commands import in_checkout
from bot.core.logs.lines import Cursor
from bot.core.logs.runners.failures import MAX_TESTS, Failures
from bot.core.logs.runners.runner import Runner, before, escaped, exactly, span
from bot.core.logs.shell import Shell

_FAILED = r" *--- FAIL: (\S+) \([\d.]+(?:s| seconds)\)$"
_PACKAGE = r"FAIL\s+(\S+)\s+(?:[\d.]+s|\(cached\))"
_GOTESTSUM = r"=== FAIL: (\S+) (\S+) (?:\(re-run \d+\) )?\((?:[\d.]+s|unknown)\)$"
_SPEAKER = r"=== (?:RUN|CONT|NAME) +(\S+)"
_MESSAGE_END = r" *--- (?:FAIL|PASS|SKIP): |(?!panic: )\S"
_RESULT = r" *--- (?:FAIL|PASS|SKIP): "
_PACKAGE_END = r"(?:ok  |FAIL|\?   )\t"
_REACH = 500


class _Failed(NamedTuple):
    name: str
    lines: list[str]
    spans: list[range]


class Go(Runner):
    name = "go"
    trigger = r"^ *--- FAIL: |^FAIL\s+\S+\s+[\d(]|^=== FAIL: |^panic: test timed out"

    def __init__(self, failures: Failures, shell: Shell) -> None:
        super().__init__(failures, shell)
        self._waiting: list[_Failed] = []
        self._recorded: set[str] = set()

    def read(self, cursor: Cursor) -> None:
        text = cursor.line.body
        if failed := re.match(_FAILED, text):
            below = self.details(cursor.below(), _MESSAGE_END)
            lines = [*self._streamed(failed[1], cursor), *below]
            self._waiting.append(_Failed(failed[1], lines, span(cursor, below=len(below))))
        elif text.startswith("panic: test timed out"):
            for line in self.details(cursor.below(), r"$"):
                if running := re.match(r"\s+(\S+) \(\w+\)$", line):
                    self._waiting.append(_Failed(running[1], [text], span(cursor)))
        elif package := re.match(_PACKAGE, text):
            self._record_waiting(package[1])
        elif summary := re.match(_GOTESTSUM, text):
            self._read_gotestsum(summary[1], summary[2], cursor)
        if len(self._waiting) > 2 * MAX_TESTS:
            self.end_step()

    def end_step(self) -> None:
        self._record_waiting("")

    def _read_gotestsum(self, package: str, name: str, cursor: Cursor) -> None:
        below = self.details(cursor.below(), _MESSAGE_END)
        is_parent = not any(not re.match(_RESULT, line) for line in below if line)
        if not is_parent and name not in self._recorded:
            self._waiting = [test for test in self._waiting if test.name != name]
            folder = package if "." in package.split("/")[0] else f"./{package}"
            self._record(_Failed(name, below, span(cursor, below=len(below))), folder)

    def _streamed(self, name: str, cursor: Cursor) -> list[str]:
        """Collect a test's output.

        Under `-v`, output comes before the result, in runs that each name their test.
        """
        output: list[str] = []
        run: list[str] = []
        for line in self.details(islice(cursor.above(), _REACH), _PACKAGE_END):
            speaker = re.match(_SPEAKER, line)
            if speaker and speaker[1] == name:
                output += run
                if line.startswith("=== RUN"):
                    break
            if speaker or re.match(_RESULT, line):
                run = []
            elif line.startswith("    "):
                run.append(line)
        return output[::-1]

    def _record_waiting(self, package: str) -> None:
        parents = {test.name.rpartition("/")[0] for test in self._waiting}
        for test in self._waiting:
            if any(test.lines) or test.name not in parents:
                self._record(test, package)
                if len(self._recorded) < MAX_TESTS:
                    self._recorded.add(test.name)
        self._waiting = []

    def _record(self, test: _Failed, package: str) -> None:
        only = "/".join(map(exactly, test.name.split("/")))
        command = self.command("go", "test", "-run", only, in_checkout(package) or "./...")
        passes = [f"ok  \t{package}\t", f"PASS {package.removeprefix('./')}.{test.name} (re-run"]
        self.record(test.name, test.lines, test.spans, command, passes=passes, scope=package)


class Ginkgo(Runner):
    """A spec is named where it fails, unless `-v` spreads that over lines, and in the summary."""

    name = "ginkgo"
    trigger = r"^• \[(?:FAILED|PANICKED|TIMEDOUT)\] |^  \[(?:FAIL|PANICKED!|TIMEDOUT)\] .* \[It\] "

    def read(self, cursor: Cursor) -> None:
        is_report = cursor.line.body.startswith("•")
        output = self.details(cursor.below(), "-{30}") if is_report else []
        title = "".join(output[:1]) if is_report else cursor.line.body.partition("] ")[2]
        if spec := re.match(r"(\S.*?) \[It\] (.+)", title):
            report = dropwhile(lambda line: not re.match(r"  \[[A-Z]+\] (?!in \[)", line), output)
            name = f"{spec[1]} {spec[2]}"
            unlabelled = re.sub(r" \[[^\]]*\]$", "", name)
            command = self.command("ginkgo", "-r", f"--focus={escaped(unlabelled)}")
            self.record(name, before(r"  In \[", report), span(cursor, below=len(output)), command)

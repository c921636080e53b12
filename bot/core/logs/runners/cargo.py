"""`cargo test` and cargo-nextest."""

import re

from bot.core.logs.crashes import LastLines
from bot.core.logs.lines import Cursor
from bot.core.logs.runners.failures import Key
from bot.core.logs.runners.runner import Runner, before, span

_BINARY = r" +(?:Running (?:.* \()?\S*[/\\]deps[/\\]([^\s)`]+)(?:\)?|.*`)|Doc-tests (\S+))$"
_NEXTEST_RUNS = r"^ Nextest run ID |^ +Starting \d+ tests? across |^ *(?:TRY \d+ )?FAIL \[ *\d"
_FAILED = r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. FAILED$"
_OUTPUT = r"---- (.+) stdout ----$"
_OUTPUT_END = r"---- .+ stdout ----$|failures:$|test result: "
_NEXTEST = (
    r" *(?:TRY \d+ )?(FAIL|SIG[A-Z]+|SEGV|ABRT|ABORT|TIMEOUT|TMT|PASS|FLAKY)(?: \d+/\d+)?"
    r" \[ *[\d.]+s\] (?:\([^)]*\) )?(\S+) (\S+)$"
)
_NEXTEST_END = r" *(?:TRY \d+ )?(?:[A-Z][A-Z-]+|Summary)(?: \d+/\d+)? \[|[─-]{12}$"
_PANIC = r"\s*thread '.*' (?:\(\d+\) )?panicked at |\s*Error: "
_BACKTRACE = r"\s*(?:stack backtrace:|note: [Rr]un with `RUST_BACKTRACE|Cancell?ing due to)"


class Cargo(Runner):
    name = "cargo"
    trigger = (
        r"^ +(?:Running .*deps[/\\]|Doc-tests )|^test .* \.\.\. FAILED|^---- .* stdout ----"
        rf"|{_NEXTEST_RUNS}"
    )
    _binary = ""
    _in_nextest = False

    def read(self, cursor: Cursor) -> None:
        text = cursor.line.body
        if binary := re.match(_BINARY, text):
            self._binary, self._in_nextest = binary[1] or binary[2], False
            self.shell.change(cursor.line.number, program=self._binary)
        elif re.match(_NEXTEST_RUNS, text):
            self._in_nextest = True  # which relays libtest's own lines
        elif self._in_nextest:
            return
        elif failed := re.match(_FAILED, text):
            self._record(failed[1], [], span(cursor))
        elif output := re.match(_OUTPUT, text):
            lines = self.details(cursor.below(), _OUTPUT_END)
            if Key(self.name, output[1], self._binary) in self.failures or _panic(lines):
                self._record(output[1], _panic(lines) or lines, span(cursor, below=len(lines)))

    def read_ending(self, ending: LastLines) -> None:
        overflow = r"thread '((?!main')\S+)' (?:\(\d+\) )?has overflowed its stack"
        if not self._in_nextest and (running := ending.unfinished(overflow, "^test result: ")):
            found, line = running
            self._record(found[1], [found[0]], [range(line.number, line.number + 1)])

    def _record(self, name: str, lines: list[str], spans: list[range]) -> None:
        if doctest := re.match(r"\S+\.rs - (\w\S*) \(line \d+\)", name):
            command = self.command("cargo", "test", "--doc", "--", doctest[1])
        elif re.fullmatch(r"\w[\w:#]*", name):
            command = self.command("cargo", "test", "--", "--exact", name)
        else:  # a harness of the project's own
            command = None
        self.record(name, lines, spans, command, passes=[f"test {name} ... ok"], scope=self._binary)


class Nextest(Runner):
    name = "nextest"
    trigger = r"\b(?:FAIL|SIG[A-Z]+|SEGV|ABRT|ABORT|TIMEOUT|TMT|TRY \d+ PASS|FLAKY \d+/\d+) \[ *\d"

    def read(self, cursor: Cursor) -> None:
        if not (result := re.match(_NEXTEST, cursor.line.body)):
            return
        status, binary, name = result.groups()
        if status in ("PASS", "FLAKY"):
            self.failures.clear(Key(self.name, name, binary))
            return
        output = self.details(cursor.below(), _NEXTEST_END)
        lines = _panic(output) or ([] if status == "FAIL" else [status])
        only = f"binary_id(={binary}) & test(={name})"
        command = self.command("cargo", "nextest", "run", "-E", only)
        self.record(name, lines, span(cursor, below=len(output)), command, scope=binary)


def _panic(lines: list[str]) -> list[str]:
    """Return the last panic, without what the test printed before it or the backtrace."""
    starts = [index for index, line in enumerate(lines) if re.match(_PANIC, line)]
    if not starts:
        return []
    panics = [index for index in starts if "panicked at" in lines[index]]
    first, *rest = lines[(panics or starts)[-1] :]
    return [re.sub(r"(?<=') \(\d+\)(?= panicked at )", "", first), *before(_BACKTRACE, rest)]

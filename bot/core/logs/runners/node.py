"""JavaScript's runners that report by title: Mocha, Jasmine, Karma, AVA, Node.js's own, TAP."""

import re
from itertools import dropwhile, islice

from bot.core.logs.commands import in_checkout, is_inside_checkout
from bot.core.logs.lines import Cursor
from bot.core.logs.runners.javascript import STACK
from bot.core.logs.runners.runner import Runner, before, escaped, exactly, span

_NUMBERED = r" {0,2}(\d+)\) ?(.*)"
_KARMA = r"\S[^()]{0,60} \((?:Linux|Mac OS|Windows|Android|iOS|Ubuntu)[\w .]*\) (\S.*) FAILED$"
_TAP = (
    r"( *)not ok(?: \d+)?(?: +[-+])? +(?!.*# (?i:todo|skip))(\S.*?)(?: # .*| in \d+ms|  +\d+ ms)?$"
)
_TAP_NOISE = r"\s*(?:---|\.\.\.|(?:duration_ms|type|location|failureType|severity|exitcode): .*)$"
_LONGEST_TITLE = 12  # lines


class Mocha(Runner):
    """After "2 failing" come two numbered titles, with a line for each level of `describe`."""

    name = "mocha"
    trigger = r"\d failing$|^ +\d{1,5}\) "
    _expected = range(0)

    def read(self, cursor: Cursor) -> None:
        text = cursor.line.body
        if total := re.match(r" +(\d{1,6}) failing$", text):
            self._expected = range(1, int(total[1]) + 1)
        elif (found := re.match(_NUMBERED, text)) and [found[1]] == [*map(str, self._expected[:1])]:
            self._expected = self._expected[1:]
            following = rf" {{0,2}}{self._expected.start}\)|\S.* (?:ERR!|exited)|=+ Coverage"
            lines = [found[2], *self.details(islice(cursor.below(), 300), following)]
            ends = (n for n, line in enumerate(lines[:_LONGEST_TITLE], 1) if line.endswith(":"))
            length = next(ends, 1)
            name = " ".join(filter(None, map(str.strip, lines[:length]))).removesuffix(":")
            error = before(STACK, lines[length:])
            # There is no command, since projects give Mocha their files and options in many ways.
            self.record(name, error, span(cursor, below=length + len(error)))

    def end_step(self) -> None:
        self._expected = range(0)


class Jasmine(Runner):
    name = "jasmine"
    trigger = r"^  Message:$|\) \S.* FAILED$"

    def read(self, cursor: Cursor) -> None:
        if karma := re.match(_KARMA, cursor.line.body):
            lines = self.details(cursor.below(), r"\S")
            self.record(karma[1], before(STACK, lines), span(cursor, below=len(lines)))
        elif title := re.match(r"\d+\) (.+)", self.title_above(cursor)):
            lines = self.details(cursor.below(), r"  Stack:|\S")
            command = self.command("npx", "jasmine", f"--filter={exactly(title[1])}")
            self.record(title[1], lines, span(cursor, 1, len(lines)), command)


class Ava(Runner):
    """A result has the error after the title. The report below has the title by itself."""

    name = "ava"
    trigger = r"✘ \[fail\]: "

    def read(self, cursor: Cursor) -> None:
        if failed := re.match(r" *✘ \[fail\]: (.+)", cursor.line.body):
            below = [line.strip() for line in self.details(cursor.below(), r" +\d+ tests? failed$")]
            titles = (line for line in below if line and f"{failed[1]} ".startswith(f"{line} "))
            title = max(titles, key=len, default=failed[1])
            self.record(title, [failed[1].removeprefix(title)], span(cursor))


class NodeTest(Runner):
    """The list of failures that ends the report of `node --test`."""

    name = "node"
    trigger = r"^test at \S+:\d+:\d+$"

    def read(self, cursor: Cursor) -> None:
        place = re.match(r"test at (?:file://)?(\S+):\d+:\d+$", cursor.line.body)
        title, *lines = self.details(cursor.below(), r"(?!✖ )\S") or [""]
        if place and (failed := re.match(r"✖ (.+?)(?: \([\d.]+ms\))?$", title)):
            file, only = in_checkout(place[1]), f"--test-name-pattern={escaped(failed[1])}"
            command = (
                self.command("node", "--test", only, file) if is_inside_checkout(file) else None
            )
            spans = span(cursor, below=len(lines) + 1)
            self.record(failed[1], before(STACK, lines), spans, command, scope=file)


class Tap(Runner):
    """The Test Anything Protocol, which Node.js, Bats and Perl print."""

    name = "tap"
    trigger = r"^ *not ok\b"

    def read(self, cursor: Cursor) -> None:
        if not (failed := re.match(_TAP, cursor.line.body)):
            return
        output = self.details(
            cursor.below(), r"\s*(?:(?:not )?ok\b|\d+\.\.\d+$|# Subtest|\.\.\.$)|[^\s#]"
        )
        if any("failureType: 'subtestsFailed'" in line for line in output):
            return
        lines = [line for line in output if not re.match(_TAP_NOISE, line)]
        if any(line.lstrip().startswith("error: ") for line in lines):
            error = dropwhile(lambda line: not line.lstrip().startswith("error: "), lines)
            lines = before(r"\s+(?:code|stack): ", error)
        lines = [line.removeprefix("#") for line in lines if not line.endswith(": |-")]
        self.record(failed[2], lines, span(cursor, below=len(output)))

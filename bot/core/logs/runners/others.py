"""Swift, Dart, Julia and R: XCTest, Swift Testing, `dart test`, Test.jl and testthat."""

import re
from itertools import takewhile

from bot.core.logs.commands import in_checkout
from bot.core.logs.lines import Cursor
from bot.core.logs.runners.runner import Runner, before, span


class Swift(Runner):
    name = "swift"
    trigger = (
        r": error: (?:-\[|\w+\.test\w* : )|Test .* recorded an issue|^Test case '.*' failed on "
        r"|^    (?:✗|✖) \w+, "
    )

    def read(self, cursor: Cursor) -> None:
        text = cursor.line.body
        if found := re.search(r": error: (?:-\[([\w.]+) (\w+)\]|(\w+)\.(\w+)) : (.*)", text):
            name = f"{found[1] or found[3]}/{found[2] or found[4]}"
            self.record(name, [found[5]], span(cursor))
        elif found := re.match(r"\S +Test (.+?) recorded an issue.*? at \S+:\d+: (.*)", text):
            self.record(found[1].strip('"'), [found[2]], span(cursor))
        elif found := re.match(r"Test case '(?:-\[)?([\w.]+)[ ./](\w+)\S*' failed on ", text):
            self.record(f"{found[1]}/{found[2]}", [], span(cursor))  # in a parallel run
        elif found := re.match(r"    [✗✖] (test\w+|\w+_\w+_\w+), (.*)", text):  # by xcpretty
            self.record(found[1], [found[2]], span(cursor))


class Dart(Runner):
    name = "dart"
    trigger = r" \[E\]$|❌ .* \(failed"

    def read(self, cursor: Cursor) -> None:
        result = r"\d+:\d\d \+\d+(?: ~\d+)? -\d+: (?:(\S+\.dart): )?(.+) \[E\]$"
        below, end = cursor.below(), r"\S"
        if cursor.line.marker == "group":  # its default on GitHub Actions
            result = (
                r"❌ (?:\[\w+\] )?(?:(\S+\.dart): )?(.+) \(failed(?: after test completion)?\)$"
            )
            below, end = takewhile(lambda line: not line.marker, below), "##"
        if failed := re.match(result, cursor.line.body):
            output = self.details(below, end)
            lines = before(r" *\S+(?:\.dart \d+:\d+|:\w+) +\S+$", output)
            scope = in_checkout(failed[1] or "")
            unloaded = re.match(r"loading (\S+\.dart)$", failed[2])
            name = in_checkout(unloaded[1]) if unloaded else failed[2]
            self.record(name, lines, span(cursor, below=len(output)), scope=scope)


class Julia(Runner):
    """A test has no name of its own, so its id is its test set and its place."""

    name = "julia"
    trigger = r"(?:Test Failed|Error During Test) at \S"

    def read(self, cursor: Cursor) -> None:
        heading = r"(?:(.+): )?(?:Test Failed|Error During Test) at (\S+)$"
        if failed := re.match(heading, cursor.line.body):
            lines = self.details(cursor.below(), r"\S| *Stacktrace:")
            name = ": ".join(filter(None, [failed[1], in_checkout(failed[2])]))
            self.record(name, lines, span(cursor, below=len(lines)))


class Testthat(Runner):
    name = "testthat"
    trigger = r"(?:──|--) (?:\d+\. )?(?:Failure|Error) \("

    def read(self, cursor: Cursor) -> None:
        heading = r" *[─-]{2} (?:\d+\. )?(?:Failure|Error) \('?([^:']+)[^)]*\): (.+?)(?: [─-]*)?$"
        if failed := re.match(heading, cursor.line.body):
            lines = self.details(cursor.below(), r" *(?:[─-]{2} |Backtrace:|\[ FAIL )")
            self.record(failed[2], lines, span(cursor, below=len(lines)), scope=failed[1])

"""Runners that name each failing test on one line, so that a pattern or two describe them."""

import re

from bot.core.logs.lines import Cursor
from bot.core.logs.runners.javascript import STACK
from bot.core.logs.runners.runner import Runner, before, span


class Simple(Runner):
    failed: str
    """Matches the line, with the groups `id` and, if it has them, `message` and `scope`."""
    output_end = ""
    """Matches the first line below that isn't about this test. By default none of them is."""
    output_has = ""
    """Must match one of those lines, where the line alone is no proof."""

    def read(self, cursor: Cursor) -> None:
        if not (found := re.match(self.failed, cursor.line.body)):
            return
        output = self.details(cursor.below(), self.output_end)
        if self.is_confirmed(output):
            parts = found.groupdict("")
            lines = [parts.get("message", ""), *before(STACK, output)]
            spans = span(cursor, below=len(output))
            self.record(parts["id"], lines, spans, scope=parts.get("scope", ""))

    def is_confirmed(self, output: list[str]) -> bool:
        return not self.output_has or any(re.match(self.output_has, line) for line in output)


class Unity(Simple):
    name = "unity"
    trigger = r"\w:FAIL"
    failed = r"(?P<scope>\S+):\d+:(?P<id>\w+(?:\(.*?\))?):FAIL(?:ED)?(?:: ?(?P<message>.*))?$"


class LibCheck(Simple):
    name = "check"
    trigger = r"\.c:\d+:[FE]:"
    failed = r"(?P<scope>\S+\.c):\d+:[FE]:[^:]+:(?P<id>\w+):\d+: (?P<message>.*)"


class QtTest(Simple):
    name = "qt"
    trigger = r"^FAIL!  : "
    failed = r"FAIL!  : (?P<id>[\w:]+\(.*?\))(?: (?P<message>.*))?$"
    output_end = r"\S| +Loc: "


class Zig(Simple):
    name = "zig"
    trigger = r"^error: (?:'.*' (?:failed|leaked)|while executing test ')"
    failed = (
        r"error: (?:while executing test )?'(?P<id>.+?)'"
        r"(?: failed|(?= leaked)|,)[: ]*(?P<message>.*)"
    )
    output_end = r"\S"


class Deno(Simple):
    name = "deno"
    trigger = r" => \S+:\d+:\d+$|\S \(uncaught error\)$"
    failed = r"(?P<id>\S.*?)(?: => (?P<scope>\S+):\d+:\d+| \(uncaught error\))$"
    output_end = r".* => \S+:\d+:\d+$| FAILURES$|FAILED \| "
    output_has = "error: "


class Uvu(Simple):
    name = "uvu"
    trigger = r' FAIL  .*"$'
    failed = r'   FAIL  (?:(?P<scope>\S.*?) +)??"(?P<id>.+)"$'
    output_end = r" {0,3}\S"


class Cucumber(Simple):
    name = "cucumber"
    trigger = r"^\d+\) Scenario: "
    failed = r"\d+\) Scenario: (?P<id>.+?)(?<!, retried\)) # (?P<scope>\S+):\d+$"
    output_end = r"\S"
    output_has = " +✖ "  # undefined steps are listed in the same way


class NodeCore(Simple):
    """The `tools/test.py` of Node.js and its forks."""

    name = "test.py"
    trigger = r"^=== (?:release|debug) \S+ ==="
    failed = r"=== \w+ (?P<id>\S+) ===$"
    output_end = r"===|Command: "
    output_has = "Path: "


class Prove(Simple):
    """Perl's harness also lists a file whose only news is that a TODO test passed."""

    name = "prove"
    trigger = r"\(Wstat: \d"
    failed = r"(?P<id>\S+) +\(Wstat: \d"
    output_end = r"\S|$"
    output_has = r" +(?:Failed tests?|Non-zero \w+ status|Parse errors):"


class Robot(Simple):
    """A suite's result looks the same, but a row of `=` follows it."""

    name = "robot"
    trigger = r" \| FAIL \|$"
    failed = r"(?P<id>\S.*?)(?: :: .*|(?<! ) +)\| FAIL \|$"
    output_end = r"[-=]{70}"

    def is_confirmed(self, output: list[str]) -> bool:
        totals = r"\d+ (?:critical )?t(?:est|ask)s?, \d+ pa"
        return not any(re.match(totals, line) for line in output)


class Pester(Simple):
    name = "pester"
    trigger = r"\[-\] .*\ds?m?s\)?$"
    failed = r" *\[-\] (?P<id>.+?) [\d.]+m?s(?: \([\d.]+m?s\|[\d.]+m?s\))?$"
    output_end = r" *\[[-+!?]\] |Tests completed|Describing |Running tests from|$"


class Pest(Simple):
    name = "pest"
    trigger = r" FAILED  .* > "
    failed = r" +FAILED  (?P<id>[\w\\]+…? > .+?)(?: {2,}\w+)?$"
    output_end = r" +(?:at |FAILED  |Tests: |───)"


class Busted(Simple):
    """As its `gtest` output prints it."""

    name = "busted"
    trigger = r"\.lua @ \d+: "
    failed = r"\[  (?:FAILED|ERROR )  \] (?P<scope>\S+\.lua) @ \d+: (?P<id>.+?)(?: \([\d.]+ ms\))?$"
    output_end = r"\[|stack traceback:|$"


class MUnit(Simple):
    name = "munit"
    trigger = r"==> X "
    failed = r"==> X (?P<id>.+?) +\d[\d.]*s (?P<message>.*)"


class ClojureTest(Simple):
    name = "clojure"
    trigger = r"^(?:FAIL|ERROR) in \("
    failed = r"(?:FAIL|ERROR) in \((?P<id>[^\s)]+)\) \((?P<scope>\S*):\d*\)$"
    output_end = r"$"


class Hspec(Simple):
    name = "hspec"
    trigger = r"To rerun use: --match "
    failed = r' *To rerun use: --match "/(?P<id>.+)/"'


class Forge(Simple):
    name = "forge"
    trigger = r"^\[FAIL[.:\]].* \((?:gas|runs): "
    failed = r"\[FAIL(?:(?:\. Reason)?: (?P<message>.*))?\] (?P<id>\w+\(\S*\)) \((?:gas|runs): "


SIMPLE_RUNNERS = (
    *(Unity, LibCheck, QtTest, Zig, Deno, Uvu, Cucumber, NodeCore, Prove),
    *(Robot, Pester, Pest, Busted, MUnit, ClojureTest, Hspec, Forge),
)

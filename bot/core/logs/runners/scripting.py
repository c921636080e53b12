"""Ruby, PHP and Elixir: RSpec, Minitest, PHPUnit and ExUnit."""

import re
from itertools import dropwhile

from bot.core.logs.commands import in_checkout
from bot.core.logs.lines import Cursor
from bot.core.logs.runners.failures import MAX_TESTS, Failures
from bot.core.logs.runners.runner import Runner, before, escaped, span
from bot.core.logs.shell import Shell


class RSpec(Runner):
    """An example is explained under its description, and gets its id in a list at the end."""

    name = "rspec"
    trigger = r"^ +\d{1,5}\) \S|^rspec \S+ # "

    def __init__(self, failures: Failures, shell: Shell) -> None:
        super().__init__(failures, shell)
        self._explained: dict[str, tuple[list[str], list[range]]] = {}

    def read(self, cursor: Cursor) -> None:
        text = cursor.line.body
        if listed := re.match(r"rspec ['\"]?(\S+?)['\"]? # (.*)", text):
            lines, spans = self._explained.get(listed[2], ([], []))
            command = self.command("bundle", "exec", "rspec", in_checkout(listed[1]))
            self.record(listed[1], lines, [*spans, *span(cursor)], command)
        elif title := re.match(r" +\d+\) (.+)", text):
            is_ours = re.match(
                r" +(?:Failure/Error|Got \d)", next(cursor.below(), cursor.line).body
            )
            if is_ours and len(self._explained) < MAX_TESTS:
                output = self.details(cursor.below(), r" {0,2}\S")
                lines = before(r" +# \S", output)
                self._explained[title[1]] = lines, span(cursor, below=len(output))


class Minitest(Runner):
    name = "minitest"
    trigger = r"^(?: +\d+\) )?(?:Failure|Error):$"

    def read(self, cursor: Cursor) -> None:
        named = r"([A-Z][^#]*#test_.*?)(?: +\[(\S+):\d+\]:?|:)$"
        if failed := re.match(named, next(cursor.below(), cursor.line).body):
            output = self.details(cursor.below(), r"$")[1:]
            lines = before(r" +\S+:\d+:in ", output)
            file, command = in_checkout(failed[2] or ""), None
            if re.search(r"_test\.rb$|test_(?!helper)", file):
                command = self.command("bundle", "exec", "ruby", "-Itest", file, "-n", failed[1])
            self.record(failed[1], lines, span(cursor, below=len(output) + 1), command)


class PHPUnit(Runner):
    name = "phpunit"
    trigger = r"^There (?:was|were) \d+ |^\d+\) [\w\\]+::"
    _is_failing = False  # skipped and risky tests are listed in the same way

    def read(self, cursor: Cursor) -> None:
        text = cursor.line.body
        if heading := re.match(r"There (?:was|were) \d+ (\w+)", text):
            self._is_failing = heading[1].rstrip("s") in ("failure", "error")
        elif self._is_failing and (failed := re.match(r"\d+\) (([\w\\]+::\w+).*)", text)):
            output = self.details(cursor.below(), r"\d+\) |--$|FAILURES!|ERRORS!")
            command = self.command("vendor/bin/phpunit", "--filter", escaped(failed[2]))
            name = re.sub(r'(with data set (?:#\d+|"[^"]*")) \(.*', r"\1", failed[1])
            self.record(name, before(r"\S+:\d+$", output), span(cursor, below=len(output)), command)


class ExUnit(Runner):
    name = "exunit"
    trigger = r"^ +\d{1,5}\) (?:test|doctest|property) "

    def read(self, cursor: Cursor) -> None:
        place = re.match(r" +(\S+\.exs:\d+)$", next(cursor.below(), cursor.line).body)
        if place and (failed := re.match(r" +\d+\) (.+)", cursor.line.body)):
            output = self.details(cursor.below(), r" {0,3}\S")
            lines = before(r" +stacktrace:", dropwhile(lambda line: line == place[0], output))
            command = self.command("mix", "test", in_checkout(place[1]))
            self.record(failed[1], lines, span(cursor, below=len(output)), command)

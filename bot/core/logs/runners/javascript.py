"""JavaScript's runners that report by file: Jest, Vitest, Playwright, Bun and WebdriverIO."""

import re
from itertools import dropwhile, islice

from bot.core.logs.commands import in_checkout
from bot.core.logs.lines import Cursor
from bot.core.logs.runners.failures import MAX_TESTS, Failures, Key
from bot.core.logs.runners.runner import Runner, before, checkout_folder, escaped, exactly, span
from bot.core.logs.shell import Shell

ARROW = "\u203a"
STACK = r"\s+(?:> +)?\d+ ?\||\s+at \S| \u276f \S"
"""Where a message gives way to source code or frames."""

_SCRIPT = r"\S+\.[cm]?[jt]sx?"
_JEST_FILE = rf" ?FAIL ++(?:\S++ ++){{0,4}}?({_SCRIPT})(?: \(.*\))?$"
_JEST_NOTICE = r"Console$|Cannot log after|process\.exit called|(?:Validation|Deprecation) Warning"
_VITEST = rf" FAIL  +(?:\S+ +|\S+ \(\w+\) +)??({_SCRIPT})(?::\d+)?(?: > (.+)| \[ .* \])$"
# PowerShell's `>` saves each of these characters as three others, which depend on its code page.
_ANY_ARROW, _ANY_DASH = (
    "|".join(sign.encode().decode(page) for page in ("utf-8", "cp437", "cp850", "cp1252"))
    for sign in (ARROW, "─")
)
_PLAYWRIGHT = (
    rf"(?:\[([^\]]+)\] (?:{_ANY_ARROW}) )?(\S+):(\d+):\d+ (?:{_ANY_ARROW}) "
    rf"(.+?)(?: (?:{_ANY_DASH})*)?$"
)


class Jest(Runner):
    name = "jest"
    trigger = r"^ ?FAIL .*\.[cm]?[jt]s|^  ● |^Test Suites: "

    def __init__(self, failures: Failures, shell: Shell) -> None:
        super().__init__(failures, shell)
        self._file = ""
        self._unexplained: dict[str, list[range] | None] = {}
        """Failed files, with their lines until a test is named. Some reporters name none."""

    def read(self, cursor: Cursor) -> None:
        text, file = cursor.line.body, self._file
        if failed := re.match(_JEST_FILE, text):
            self._file = failed[1]
            if len(self._unexplained) < MAX_TESTS:
                self._unexplained.setdefault(failed[1], span(cursor))
        elif text.startswith("Test Suites: "):
            for path, spans in self._unexplained.items():
                if spans:
                    self._record(path, None, [], spans)
            self._file, self._unexplained = "", {}
        elif file and (test := re.match(rf"  ● (?!{_JEST_NOTICE})(\S.*)", text)):
            lines = self.details(cursor.below(), r"  ● |\S| (?:PASS|FAIL) ")
            is_file = test[1] == "Test suite failed to run"
            name = None if is_file else test[1].replace(f" {ARROW} ", " ")
            heading = (is_file and self._unexplained.get(file)) or []
            spans = [*heading, *span(cursor, below=len(lines))]
            self._record(file, name, before(STACK, lines), spans)
            if file in self._unexplained:
                self._unexplained[file] = None

    def _record(self, file: str, name: str | None, lines: list[str], spans: list[range]) -> None:
        only = ["-t", exactly(name)] if name else []
        command = self.command("npx", "jest", "--runTestsByPath", in_checkout(file), *only)
        passes = [f"PASS {file}\n", f"PASS {file} (", f"PASS  {file}\n"]
        self.record(name or file, lines, spans, command, passes=passes, scope=file)


class Vitest(Runner):
    name = "vitest"
    trigger = r"^ FAIL  .*(?: > | \[ )|^ RUN  v\d"
    _root: str | None = None

    def read(self, cursor: Cursor) -> None:
        if started := re.match(r" RUN  v\S+ (.+)", cursor.line.body):
            self._root = checkout_folder(started[1])
        elif failed := re.match(_VITEST, cursor.line.body):
            file, title = failed.groups()
            output = self.details(cursor.below(), "⎯{3}")
            # Tests with the same error are listed together, above that error.
            lines = before(STACK, dropwhile(lambda line: line.startswith(" FAIL "), output))
            only = ["-t", exactly(title.replace(" > ", " "))] if title else []
            words = ["npx", "vitest", "run", in_checkout(file), *only]
            name, spans = f"{file} > {title}" if title else file, span(cursor, below=len(output))
            self.record(name, lines, spans, self.command(*words, folder=self._root))


class Playwright(Runner):
    name = "playwright"
    trigger = rf"^ +\d{{1,5}}\) .*:\d+:\d+ (?:{_ANY_ARROW}) | flaky$"

    def read(self, cursor: Cursor) -> None:
        if failed := re.match(rf" +\d+\) {_PLAYWRIGHT}", cursor.line.body):
            project, file, line, _ = failed.groups()
            output = self.details(cursor.below(), r"  ?\d+(?:\) | failed| flaky)")
            option = [f"--project={project}"] if project else []
            words = ["npx", "playwright", "test", *option, f"{in_checkout(file)}:{line}"]
            key, spans = self._key(failed), span(cursor, below=len(output))
            lines = before(rf"{STACK}| +Retry #", output)
            self.record(key.id, lines, spans, self.command(*words), scope=key.scope)
        elif re.match(r"  \d+ flaky$", cursor.line.body):
            for text in self.details(cursor.below(), r"(?!    \S)"):
                if flaky := re.match(_PLAYWRIGHT, text.lstrip()):
                    self.failures.clear(self._key(flaky))

    def _key(self, found: re.Match[str]) -> Key:
        title = re.sub(_ANY_ARROW, ARROW, found[4])
        return Key(self.name, f"{found[2]} {ARROW} {title}", found[1] or "")


class Bun(Runner):
    name = "bun"
    trigger = r"^\(fail\) "

    def read(self, cursor: Cursor) -> None:
        if failed := re.match(r"\(fail\) (.+?)(?: \[[\d.]+m?s\])?$", cursor.line.body):
            above = (line for line in islice(cursor.above(), 200) if not line.marker)
            output = self.details(above, r"\((?:pass|fail|skip|todo)\) |\d+ tests? failed:")[::-1]
            error = dropwhile(lambda line: not re.match(r"\w*[Ee]rror\b", line), output)
            command = self.command("bun", "test", "-t", escaped(failed[1].replace(" > ", " ")))
            self.record(failed[1], before(STACK, error), span(cursor, above=len(output)), command)


class WebdriverIO(Runner):
    """Each line of its report starts with the browser and the worker, as in `[chrome 130 #0-1]`."""

    name = "webdriverio"
    trigger = r" #\d+-\d+\] \d+\) "

    def read(self, cursor: Cursor) -> None:
        if failed := re.match(r"(\[[^\]]+ #\d+-\d+\] )\d+\) (.+)", cursor.line.body):
            output = self.details(cursor.below(), rf"(?!{re.escape(failed[1])})")
            lines = before(STACK, (line.removeprefix(failed[1]) for line in output))
            self.record(failed[2], lines, span(cursor, below=len(output)))

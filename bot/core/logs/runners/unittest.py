"""unittest, and the runners built on it: absl, nose, xmlrunner, Django's and PyTorch's."""

import re
from itertools import chain, islice

from bot.core.logs.commands import in_checkout, is_inside_checkout, printed_command
from bot.core.logs.crashes import LastLines
from bot.core.logs.frames import frames_in
from bot.core.logs.lines import Cursor
from bot.core.logs.model import FailingTest
from bot.core.logs.runners import tracebacks
from bot.core.logs.runners.containers import bazel_words
from bot.core.logs.runners.failures import Key, PassMark
from bot.core.logs.runners.runner import Runner, message, span, until

_OUTCOME = r"(FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]+s\])?: "
_OWNER = r"\(([^\W\d]\w*(?:\.[^\s()]+))\)"
_HEADING = rf"{_OUTCOME}([^\s(][^(]*) (?=\().*?(?<= ){_OWNER}(?: |$)"
_NOSE_HEADING = rf"{_OUTCOME}([\w.]+)\.(\w*[Tt]est\w*)(?:\(.*\))?$"
_STARTED = rf" *(test\w*) {_OWNER}(?: \.\.\.|$)"
_FINISHED = r"(?:^|\.\.\. )(?:ok|FAIL|ERROR|skipped|expected failure)(?: [('\"].*)?$|^Ran \d+ test"
_END = r"={70}$|-{70}$|Std(?:out|err):$|-+ >> begin captured"
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")


class Unittest(Runner):
    name = "unittest"
    trigger = r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]+s\])?: \w(?:\S* .*\(|\S*\.\w*[Tt]est)"

    def read(self, cursor: Cursor) -> None:
        if not _is_ruled_off(cursor):
            return
        if heading := re.match(_HEADING, cursor.line.body):
            outcome, method, owner = heading.groups()
        elif heading := re.match(_NOSE_HEADING, cursor.line.body):
            outcome, owner, method = heading.groups()
        else:
            return
        lines = _traceback(cursor) if self.failures.wants_details() else []
        spans = span(cursor, below=len(lines) + 1)
        if outcome == "UNEXPECTED SUCCESS":
            lines = ["Unexpected success"]
        self._record(owner, method, lines, spans, is_nose=heading.re.pattern == _NOSE_HEADING)

    def read_ending(self, ending: LastLines) -> None:
        running = ending.unfinished(_STARTED, _FINISHED)
        if running and (cause := ending.crash(_FINISHED)):
            started, line = running
            self._record(started[2], started[1], [cause], [range(line.number, line.number + 1)])

    def _record(
        self, owner: str, method: str, lines: list[str], spans: list[range], is_nose: bool = False
    ) -> None:
        owner = owner.removesuffix(f".{method}")  # Python 3.11 added the method
        if owner.endswith("._FailedTest"):  # a module that couldn't be imported
            module = test_id = method
        else:
            module = owner if is_nose else owner.rpartition(".")[0]
            test_id = owner if method in _FIXTURES else f"{owner}.{method}"
        main = self._main_file() if module == "__main__" else None
        path = tracebacks.file_of(module, method, lines)
        if main and not (path or "").replace("\\", "/").endswith(f"/{main.removeprefix('./')}"):
            path = main  # an inherited test's traceback shows only the file that it came from
        command = None if is_nose else printed_command(lines) or self._command(test_id, main, path)
        said = message(tracebacks.exception(lines))
        test = FailingTest(test_id, said, self.name, command, path, frames_in(lines))
        marks = [
            PassMark(f"{method} ({owner}.{method})", _passed),
            PassMark(f"{method} ({owner})", _passed),
            PassMark(f"[       OK ] {owner.rpartition('.')[2]}.{method}\n"),
        ]
        key = Key(self.name, test_id, path if path and module == "__main__" else "")
        self.failures.add(key, test, spans, self.shell.now, marks)

    def _main_file(self) -> str | None:
        """Return the test file that the job's command ran as a script."""
        words = self.shell.now.command
        script = next((word for word in words[:4] if word.endswith(".py")), None)
        is_launcher = script and re.search(r"(?:^|/)(?:run|setup|manage)[^/]*$|\$", script)
        return None if is_launcher else script

    def _command(self, test_id: str, main: str | None, path: str | None) -> str | None:
        name = test_id.removeprefix("__main__.")
        if name.startswith("-"):
            return None
        if (outer := self.failures.container) and outer.runner == "bazel":
            return self.command(*bazel_words(outer.id, name))
        if name == test_id:
            django = next(
                (word for word in self.shell.now.command if word.endswith("manage.py")), ""
            )
            launcher = [in_checkout(django), "test"] if django else ["-m", "unittest"]
            if {"-s", "--start-directory"} & set(self.shell.now.command):  # ids start from there
                launcher += ["discover", "-k"]
            return self.command("python", *launcher, name)
        if main:
            return self.command("python", in_checkout(main), name)
        if not path or not tracebacks.is_test_file(path):
            return None
        is_elsewhere = self.shell.now.script and not is_inside_checkout(in_checkout(path))
        return None if is_elsewhere else self.command("python", in_checkout(path), name, folder="")


def progress_failure(text: str, above: str) -> str | None:
    """Return the id of a test that a line of `-v` calls failed. A docstring takes a second line."""
    if not text.endswith((" ... FAIL", " ... ERROR")):
        return None
    started = re.match(_STARTED, text) or ("..." not in above and re.match(_STARTED, above))
    return f"{started[2].removesuffix(f'.{started[1]}')}.{started[1]}" if started else None


def _passed(cursor: Cursor) -> bool:
    """Whether the test passed here.

    What a test prints, and its docstring, come between its name and its outcome.
    """
    if not re.match(_STARTED, cursor.line.body):
        return False
    for line in chain([cursor.line], islice(cursor.below(), 200)):
        if line is not cursor.line and re.match(_STARTED, line.body):
            break
        if outcome := re.search(_FINISHED, line.body):
            return outcome[0].removeprefix("... ").startswith("ok")
    return False


def _is_ruled_off(cursor: Cursor) -> bool:
    """Whether unittest's rulers surround the line. Others print `ERROR: words (a.b)` too."""
    neighbours = chain(islice(cursor.above(), 1), islice(cursor.below(), 2))  # past a docstring
    return any(line.body.endswith(("=" * 70, "-" * 70)) for line in neighbours)


def _traceback(cursor: Cursor) -> list[str]:
    below = cursor.below()
    for line in islice(below, 5):  # the docstring's first line may come first
        if line.body == "-" * 70:
            return list(until(_END, below))
    return []


class PythonDoctest(Runner):
    name = "doctest.py"
    trigger = r"^Failed example:$"

    def read(self, cursor: Cursor) -> None:
        heading = self.title_above(cursor)
        if failed := re.match(r'File "([^"]+)", line \S+, in (\S+)$', heading):
            lines = self.details(cursor.below(), r"\*{70}$|Trying:$|\d+ items? ")
            self.record(failed[2], lines, span(cursor, 1, len(lines)), scope=failed[1])

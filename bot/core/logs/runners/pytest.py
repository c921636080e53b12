"""pytest, which names a test in one place and explains it in another.

Ids and sections are gathered for a whole session, and paired at its end.
"""

import re
from functools import partial
from itertools import chain, islice, takewhile

from bot.core.logs import crashes
from bot.core.logs.commands import in_checkout
from bot.core.logs.lines import Cursor
from bot.core.logs.runners import pytest_sections, tracebacks
from bot.core.logs.runners.failures import MAX_ID, MAX_TESTS, Failures, Key, PassMark
from bot.core.logs.runners.pytest_session import Session
from bot.core.logs.runners.runner import Runner, message, span
from bot.core.logs.shell import Shell

_FILE = r"[^\s:\[]+(?: [^\s:\[-][^\s:\[]*){0,3}?\.(?:py|rst|txt|md|ipynb|ya?ml|test)"
_ID = rf"{_FILE}::[^\s\[]+(?:\[.*\])?"
_BANNER = r"=+ (.+?) =+$"
_TOTALS = r"(?:=+ )?(?:\d+ [a-z]+(?: [a-z]+)?,? |no tests ran )+in [\d.]+ ?s"
_TITLE = r"_+ (?:ERROR (?:at \w+ of|collecting) |\[doctest\] )?((?!_ )\S.*) _+$"
_SUMMARY = (
    r"(?:FAILED|ERROR|SUBFAIL(?:ED)?(?:[\[(].{0,200}?[\])])?) (?:\[[\d.]+s\] )?"
    rf"(?!\()((?:{_FILE}|[\w.-]+/[\w./-]+)(?:::.*| - .*)?)$"
)
_XDIST = rf"\[gw\d+\] (?:\[[ \d/%]+\] )?(?:FAILED|ERROR) ({_FILE}::.*)"
_VERBOSE = rf"({_ID})(?: <- \S+)? (?:FAILED|ERROR)(?: +\[[ \d/%.s]+\])*$"
_OUTCOME = r"(?:^| )(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN)(?: +[\[(]|$)|^=+ .* =+$"
_STARTED = rf"({_FILE}::[^\s\[]+(?:\[.*?\](?= |$))?)(?: |$)"
_SECTION_END = r"_+ (?!_ )\S.* _+$|=+ .+ =+$|-+ (?:Captured|generated xml) "
_SUMMARY_END = (
    r"(?:FAILED|ERROR|SKIPPED|XFAIL|XPASS|PASSED|RERUN|SUB[A-Z]+)\b"
    r"|[=!]+ |\d+ (?:failed|error|passed)"
)
_FAILING_REPORTS = ("FAILURES", "ERRORS")
_REPORTS = (*_FAILING_REPORTS, "XFAILURES", "XPASSES", "PASSES", "RERUNS")

# PyTorch's run_test.py retries each failure in a new process.
_TORCH_FLAKY = "The following tests failed and then succeeded"
_TORCH_CONSISTENT = "FAILED CONSISTENTLY: "


class Pytest(Runner):
    name = "pytest"
    trigger = (
        r"^=+ [A-Za-z\d].* =+$|^_+ [^_\s].* _+$|^(?:FAILED|ERROR) .*(?:\.[a-z]+(?:::|$)| - )"
        r"|^SUBFAIL|\] (?:FAILED|ERROR) |\S (?:FAILED|ERROR)(?: +\[|$)|^rootdir: "
        r"|^\d+ (?:failed|passed|errors?).* in \d|^platform \w+ -- Python|^run-last-failure: rerun"
        rf"|^{_TORCH_FLAKY}|^{_TORCH_CONSISTENT}|^Got exit code -\d"
    )

    def __init__(self, failures: Failures, shell: Shell) -> None:
        super().__init__(failures, shell)
        self._session = Session()
        self._is_nested = False
        self._last_line = 0
        self._last_failed: list[str] = []

    def read(self, cursor: Cursor) -> None:
        text, session = cursor.line.body, self._session
        if self._is_nested:
            self._is_nested = not re.match(_TOTALS, text)
        elif re.match(_TOTALS, text):
            self._last_line = cursor.line.number
            self.end_step()
        elif banner := re.match(_BANNER, text):
            self._enter(banner[1], cursor)
        elif title := re.match(_TITLE, text):
            if session.report in _FAILING_REPORTS and len(session.sections) < 2 * MAX_TESTS:
                lines = self.details(cursor.below(), _SECTION_END)
                spans = span(cursor, below=len(lines))
                session.sections.append(pytest_sections.read(title[1], lines, spans))
                session.conditions = self.shell.now
        elif not self._read_header(cursor):
            self._read_result(cursor)

    def read_ending(self, ending: crashes.LastLines) -> None:
        session = self._session
        if session.report or not (cause := ending.crash(_OUTCOME)):
            return
        # A buffered id is printed after the crash, so the stack is the next best witness.
        if running := ending.unfinished(_STARTED, _OUTCOME):
            if not any(line.body.startswith("[gw") for line in ending.lines):
                self._name(running[0][1], cause, range(running[1].number, running[1].number + 1))
        elif not session.named:
            frames = tracebacks.frames(_crashed_thread([line.body for line in ending.lines]))
            # Under `-q` there is no banner, and only the stack shows that pytest ran.
            is_pytest = session.is_running or any("_pytest" in path for path, _ in frames)
            for path, function in frames if is_pytest else ():
                if function.startswith("test") and tracebacks.is_test_file(path):
                    file = in_checkout(path.removeprefix(f"{session.rootdir}/"))
                    last = ending.lines[-1].number
                    self._name(f"{file}::{function}", cause, range(last, last + 1))
                    session.is_guessed = True
                    return

    def end_step(self) -> None:
        session, self._session, self._is_nested = self._session, Session(), False
        if session.named or session.sections:
            self._last_failed = []
        for test, spans in session.failures():
            self._last_failed.append(test.id)
            end = range(self._last_line, self._last_line + 1)  # a pass before it is no retry
            marks = [
                PassMark(f"{test.id} ", partial(_passed, test.id)),
                PassMark(f"PASSED {test.id}\n"),
            ]
            self.failures.add(
                Key(self.name, test.id), test, [*spans, end], session.conditions, marks
            )

    def _enter(self, report: str, cursor: Cursor) -> None:
        if report in _REPORTS or "summary" in report:
            self._session.report = report
        elif report == "test session starts":
            # A failing test may have run pytest itself.
            if self._session.report in _FAILING_REPORTS and self._is_captured(cursor):
                self._is_nested = True
                return
            if self._session.is_running and self.failures.wants_details():
                self.read_ending(crashes.ending(cursor.above()))
            self.end_step()
            self._session.is_running = True

    def _is_captured(self, cursor: Cursor) -> bool:
        above = islice(cursor.above(), 200 if self.failures.wants_details() else 0)
        headings = (line.body for line in above if re.match(_SECTION_END, line.body))
        return " Captured " in next(headings, "")

    def _read_header(self, cursor: Cursor) -> bool:
        text = cursor.line.body
        if platform := re.match(r"platform \w+ -- (Python [\w.]+)", text):
            self.shell.change(cursor.line.number, program=platform[1])
        elif rootdir := re.match(r"rootdir: (.+?)(?:, \w+: .*|, inifile:)?$", text):
            self._session.rootdir = rootdir[1].replace("\\", "/")
        elif text.startswith("run-last-failure: rerun"):  # those that fail again are named again
            while self._last_failed:
                self.failures.clear(Key(self.name, self._last_failed.pop()))
        elif text.startswith("Got exit code -"):  # PyTorch, of a signal
            self.read_ending(crashes.ending(chain([cursor.line], cursor.above())))
            self.end_step()
        elif text.startswith((_TORCH_FLAKY, _TORCH_CONSISTENT)):
            self._read_torch_verdict(text)
        else:
            return False
        return True

    def _read_result(self, cursor: Cursor) -> None:
        text, error, session = cursor.line.body, None, self._session
        if summary := re.match(_SUMMARY, text):
            test_id, error = session.split(summary[1])
            in_summary = session.report.startswith("short")
            if "::" not in test_id and not in_summary:  # some program's own logging
                return
            if error and in_summary and not session.sections:
                error = "\n".join([error, *self.details(cursor.below(), _SUMMARY_END)])
        elif found := re.match(_XDIST, text) or re.match(_VERBOSE, text):
            test_id = found[1]
        else:
            return
        self._name(test_id, error, *span(cursor))

    def _name(self, test_id: str, error: str | None, lines: range) -> None:
        session, self._last_line = self._session, lines.start
        if test_id in session.named or (len(session.named) < MAX_TESTS and len(test_id) <= MAX_ID):
            session.named[test_id] = error and message(error.split("\n"))
            session.spans[test_id] = [*session.spans.get(test_id, [])[:1], lines]
            session.conditions = self.shell.now
        else:
            self.failures.count_only(Key(self.name, test_id))

    def _read_torch_verdict(self, text: str) -> None:
        self.end_step()
        is_flaky = text.startswith(_TORCH_FLAKY)
        settle = self.failures.clear if is_flaky else self.failures.confirm
        for name in re.findall(r"'([^']+)'", text) if is_flaky else [text.partition(": ")[2]]:
            settle(Key(self.name, name))
            settle(Key(self.name, name.removeprefix("test/")))  # where they are run from


def _crashed_thread(lines: list[str]) -> list[str]:
    """Return the stack of the thread that crashed, from a dump of all threads."""
    starts = [at for at, line in enumerate(lines) if line.startswith("Current thread 0x")]
    return list(takewhile(str.strip, lines[starts[0] :])) if starts else lines


def _passed(test_id: str, cursor: Cursor) -> bool:
    """Whether the test passed here. What a test prints comes between its id and its outcome."""
    text = cursor.line.body
    if not text.startswith(test_id):
        return text.endswith(f"PASSED {test_id}")
    rest = chain([text.removeprefix(test_id)], (line.body for line in islice(cursor.below(), 200)))
    for text in rest:
        if outcome := re.search(_OUTCOME, text) or re.search(_STARTED, text):
            return outcome[1] == "PASSED" and not re.match(rf"{_STARTED}|\[gw", text)
    return False

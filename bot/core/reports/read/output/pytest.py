"""Read what pytest prints, at any verbosity, with or without xdist."""

import re
from collections import Counter
from collections.abc import Sequence

from bot.core.reports.messages import MessageBuffer
from bot.core.reports.model import Report, Status
from bot.core.reports.read.limits import Budget
from bot.core.reports.read.output.pytest_run import MARKS, FailureSection, PytestRun

_PLAIN_NODE = r"[^ :\n]++(?<=\.py)::[^ \[\n]{1,1000}+(?:\[[^ \n]{1,2000}+(?<=\]))?"
PLAIN_RESULT = (
    rf"(?P<node>{_PLAIN_NODE})(?: (?P<word>PASSED|SKIPPED|XFAIL)"
    r"(?: \((?P<reason>.{0,500})\))?(?=$|[ (\[])| *$)"
    r"|\[gw\d++\] (?:\[[\d %/]{3,20}\] )?(?P<worker_word>PASSED|SKIPPED|XFAIL) "
    rf"(?P<worker_node>{_PLAIN_NODE}) *$"
)
"""The usual line under `-v`, for a test that has only started or didn't fail."""
OTHER_LINES = (
    r"[=!]|\[gw\d|\d++ [a-z]{3}|no tests ran|PASS|FAIL|ERROR|SKIP|X[FP]|RERUN|SUBFAIL"
    r"|[^ :.\n]*+\.[^ :\n]++::|(?:[^ :\n]++ )?[.FEsxXRu,y-]++ *+(?:\[[\d ]|$)"
)
"""How any other line that matters begins, unless the reader needs every line."""

_WORD = r"(?P<word>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN|SUBFAIL(?:ED)?)"
_SUBTEST = r"(?> ?\[.{0,200}?\](?=[ (]))?(?: ?\(.{0,200}?\))?"
_ID = r"(?P<id>[^\s:\[]{1,500}+(?:::[^\s\[]{1,1000}+)?(?:\[.{0,2000}?\])?)"
_HEADING = re.compile(r"={1,200} (.{1,300}?) ={1,200}")
_PART = re.compile(
    r"FAILURES|ERRORS|PASSES|XFAILURES|XPASSES|(?:short|rerun) test summary info"
    r"|warnings summary.*|slowest .*durations|tests coverage"
)
_LAST_LINE = re.compile(
    r"(?P<counts>\d{1,9} [a-z -]{3,30}(?:, \d{1,9} [a-z -]{3,30}){0,15}|no tests ran)"
    r" in [\d.]{1,12}(?:s| seconds)(?: \([\w:, ]{1,30}\))?"
)
_PROGRESS = re.compile(
    r"(?:(?P<file>[^\s:]{1,500}\.\w{1,9}) )?"
    r"(?P<marks>[.FEsxXRu,y-]++)(?P<meter> +\[[\d %/]{3,20}\])?"
)
_VERBOSE = re.compile(rf"(?=[^\s:]{{1,500}}\.\w{{1,9}}::){_ID}(?: <- \S+)?(?: |$)")
_OUTCOME = re.compile(rf"{_WORD}(?: \((?P<reason>.{{0,500}})\))?(?=$|[ (\[])")
_WORKER = re.compile(rf"\[gw\d+\] (?:\[[\d %/]{{3,20}}\] )?{_WORD}{_SUBTEST} {_ID}$")
_SUMMARY = re.compile(rf"{_WORD}{_SUBTEST} {_ID}(?: - (?P<message>.*)|$)")
_SECTION = re.compile(r"_{1,200} (?!_ )(?:ERROR (at \w+ of|collecting) )?(.{1,2500}?) _{1,200}")
_CAPTURED_OUTPUT = re.compile(r"-{1,200} (?:Captured|generated|coverage)")
_STOPPED = re.compile(r"!{1,200} (KeyboardInterrupt|stopping after|xdist.*Interrupted)")
_START = "test session starts"


class PytestReader:
    """Takes a log's lines, and gives a report for each run of pytest in it."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._finished: list[PytestRun] = []
        self._run = PytestRun(budget)
        self._part: str | None = None
        """The heading that the line is under. It is None outside a run, and under `-q`."""
        self._nested_runs = 0
        """Runs of pytest inside a failure's own output."""
        self._file: str | None = None
        self._awaiting_outcome: str | None = None
        """A test whose own output stands between its name and its outcome."""
        self._message: MessageBuffer | None = None

    @property
    def is_running(self) -> bool:
        return self._part is not None

    @property
    def needs_every_line(self) -> bool:
        return self._part not in (None, _START)

    def record_plain(self, results: Sequence[tuple[str, str | None, str | None]]) -> None:
        if results:
            self._run.record(results)
            id, word, _ = results[-1]
            self._awaiting_outcome = None if word else id

    def feed(self, line: str) -> None:
        heading = _HEADING.fullmatch(line) if line.startswith("=") else None
        title = heading[1] if heading else line
        last = _LAST_LINE.fullmatch(title)
        if heading and title == _START and self._part == "FAILURES":
            self._nested_runs += 1
        elif self._nested_runs:
            self._nested_runs -= bool(last)
        elif last and (heading or re.search(r"\d (?:passed|failed|skipped|xfailed|error)", title)):
            self._run.end(last["counts"])
            self._next_run(None)
        elif heading and title == _START:
            self._next_run(_START)
        elif not heading:
            self._read_in_part(line)
        elif _PART.fullmatch(title):  # any other was printed by a test, or by another program
            self._part, self._message = title, None

    def finish(self, source: str) -> list[Report]:
        self._next_run(None)
        return [run.report(source) for run in self._finished]

    def _next_run(self, part: str | None) -> None:
        if self._part or self._run.has_results:
            self._budget.spend(steps=100)
            self._finished.append(self._run)
        self._run, self._part = PytestRun(self._budget), part
        self._file = self._awaiting_outcome = self._message = None

    def _read_in_part(self, line: str) -> None:
        if _STOPPED.match(line):
            self._run.stopped_early = True
        elif self._part in (None, _START):
            self._read_progress(line)
        elif self._part in ("FAILURES", "ERRORS"):
            self._read_failure(line)
        elif self._part == "short test summary info" and (found := _SUMMARY.match(line)):
            self._run.failed_subtests += found["word"].startswith("SUB")
            self._run.record([(found["id"], found["word"], found["message"])])

    def _read_progress(self, line: str) -> None:
        if found := _WORKER.match(line):
            self._run.record([(found["id"], found["word"], None)])
            self._awaiting_outcome = None
        elif named := _VERBOSE.match(line):
            self._awaiting_outcome = named["id"]
            self._read_outcome(_OUTCOME.search(line, named.end()))
        elif self._awaiting_outcome:
            self._read_outcome(_OUTCOME.match(line))
        elif (found := _PROGRESS.fullmatch(line)) and (self._part or found["meter"]):
            self._file = found["file"] or self._file
            for mark, count in Counter(found["marks"]).items():
                if mark in MARKS:
                    self._run.marks[self._file][MARKS[mark]] += count

    def _read_outcome(self, found: re.Match[str] | None) -> None:
        if found and self._awaiting_outcome:
            self._run.record([(self._awaiting_outcome, found["word"], found["reason"])])
            self._awaiting_outcome = None

    def _read_failure(self, line: str) -> None:
        if found := _SECTION.fullmatch(line):
            status = Status.FAILED if self._part == "FAILURES" else Status.ERROR
            self._message = MessageBuffer(found[2])
            self._budget.spend(steps=10)
            self._run.sections.append(FailureSection(found[2], status, found[1], self._message))
        elif _CAPTURED_OUTPUT.match(line):
            self._message = None
        elif self._message:
            self._message.add(line + "\n")

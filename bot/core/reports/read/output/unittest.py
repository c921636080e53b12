"""Read what unittest prints. Without `-v` it names only the failures, and counts the rest."""

import re
from collections import Counter
from collections.abc import Iterable

from bot.core.accuracy.model import NEXT_FAILURE
from bot.core.reports.messages import MessageBuffer
from bot.core.reports.model import FAILING, Report, Result, Status, Totals
from bot.core.reports.read.limits import Budget

_NAME = r"(?P<name>\w{1,1000}+) \((?P<scope>[^\W\d][\w.]{0,2000}+)\)"
PLAIN_RESULT = rf"(?=\w++ \(\w++\.){_NAME} \.\.\. ok(?: \([\d.]{{1,12}}s\))?$"
"""The usual line under `-v`, for a test that passed."""
OTHER_LINES = r"={70}|Ran \d|(?:  )?\w++ \([\w.]++\)"
"""How any other line that matters begins, unless the reader needs every line."""

_STARTED = re.compile(rf"(?:  )?{_NAME}(?:(?: [(\[].{{0,500}}[)\]])? \.\.\.|$)")
_OUTCOME = re.compile(
    r"(?:^|\.\.\. )(ok|FAIL|ERROR|skipped|expected failure|unexpected success)"
    r"(?: ['\"](.{0,500})['\"])?(?: \([\d.]{1,12}s\))?$"
)
_BLOCK = re.compile(
    rf"(?P<word>FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]{{1,12}}s\])?: "
    rf"(?:{_NAME}|(?P<other>.{{1,500}}))"
)
_RAN = re.compile(r"Ran (\d{1,9}) tests? in [\d.]{1,12}s")
_VERDICT = re.compile(r"(?:OK|FAILED|NO TESTS RAN)(?: \((.{1,200})\))?")
_WORDS = {
    "ok": Status.PASSED,
    "fail": Status.FAILED,
    "unexpected success": Status.FAILED,
    "error": Status.ERROR,
    "skipped": Status.SKIPPED,
    "expected failure": Status.SKIPPED,
}
_COUNTS = {
    "failures": Status.FAILED,
    "unexpected successes": Status.FAILED,
    "errors": Status.ERROR,
    "skipped": Status.SKIPPED,
    "expected failures": Status.SKIPPED,
}
_FIXTURES = (".setUpClass", ".tearDownClass", ".setUpModule", ".tearDownModule")
_ABOVE_BLOCK, _RULE = "=" * 70, "-" * 70


class UnittestReader:
    """Takes a log's lines, and gives a report for each run of unittest in it."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._finished: list[_UnittestRun] = []
        self._run = _UnittestRun(budget)

    @property
    def needs_every_line(self) -> bool:
        return self._run.needs_every_line

    def record_passes(self, tests: Iterable[tuple[str, str]]) -> None:
        for name, scope in tests:
            self._run.record(_id(name, scope), Status.PASSED)

    def feed(self, line: str) -> None:
        if not line:
            self._run.feed_blank()
            return
        if self._run.ran is not None:
            verdict = _VERDICT.fullmatch(line)
            if verdict:
                self._run.stated = re.findall(r"([a-z][a-z ]*)=(\d{1,9})", verdict[1] or "")
            if verdict or _STARTED.match(line) or _RAN.fullmatch(line):
                self._budget.spend(steps=100)
                self._finished.append(self._run)
                self._run = _UnittestRun(self._budget)
        self._run.feed(line)

    def finish(self, source: str) -> list[Report]:
        last = [self._run] if self._run.tests or self._run.ran is not None else []
        return [run.report(source) for run in (*self._finished, *last)]


class _UnittestRun:
    def __init__(self, budget: Budget) -> None:
        self.tests: dict[str, Status] = {}
        self.ran: int | None = None
        self.stated: list[tuple[str, str]] | None = None
        self._budget = budget
        self._messages: dict[str, MessageBuffer] = {}
        self._blocks: Totals = Counter()
        self._explained: set[str] = set()
        self._previous = ""
        self._awaiting_outcome: str | None = None
        self._text: MessageBuffer | None = None
        self._rules = 0
        """Dashed lines since the block began: its traceback lies between the first two."""

    @property
    def needs_every_line(self) -> bool:
        is_ending = self.ran is not None or self._previous == _ABOVE_BLOCK
        return bool(is_ending or self._text or self._awaiting_outcome)

    def feed_blank(self) -> None:
        if self._text and self._rules == 1:
            self._text.add("\n")

    def feed(self, line: str) -> None:
        previous, self._previous = self._previous, line
        if ran := _RAN.fullmatch(line):
            self.ran, self._text = int(ran[1]), None
        elif previous == _ABOVE_BLOCK and (block := _BLOCK.match(line)):
            status = _WORDS[block["word"].lower()]
            self._blocks[status] += 1
            id = block["other"] or _id(block["name"], block["scope"])
            self.record(id, status)
            self._text, self._rules = self._messages.setdefault(id, MessageBuffer(id)), 0
            if id in self._explained:
                self._text.add(NEXT_FAILURE)
            self._explained.add(id)
        elif self._text:
            self._rules += line == _RULE
            if self._rules == 1 and line not in (_RULE, _ABOVE_BLOCK):
                self._text.add(line + "\n")
        else:
            self._progress(line)

    def _progress(self, line: str) -> None:
        started = _STARTED.match(line)
        if started and ("." in started["scope"] or f".{started['name']}" in _FIXTURES):
            self._awaiting_outcome = _id(started["name"], started["scope"])
        if self._awaiting_outcome and (outcome := _OUTCOME.search(line)):
            self.record(self._awaiting_outcome, _WORDS[outcome[1].lower()], outcome[2])
            self._awaiting_outcome = None

    def record(self, id: str, status: Status, reason: str | None = None) -> None:
        """Set a test's status, unless it has failed already."""
        known = self.tests.get(id)
        if known is None:
            self._budget.spend(tests=1)
        if known not in FAILING:
            self.tests[id] = status
            self._messages.pop(id, None)
            if reason:
                self._messages.setdefault(id, MessageBuffer()).add(reason)

    def report(self, source: str) -> Report:
        messages = {id: text.text().strip() or None for id, text in self._messages.items()}
        tests = tuple(
            Result(id, status, messages.get(id), _module(id)) for id, status in self.tests.items()
        )
        unnamed = self._unnamed(tests)
        return Report(
            source, tests, {None: unnamed} if unnamed else {}, cut_short=self.stated is None
        )

    def _unnamed(self, tests: tuple[Result, ...]) -> Totals:
        """The last line counts each failed subtest, and `Ran` leaves out a failed fixture."""
        if self.ran is None or self.stated is None:
            return Counter()
        stated: Totals = Counter()
        for word, count in self.stated:
            if word in _COUNTS:
                stated[_COUNTS[word]] += int(count)
        unnamed = stated - (self._blocks | Counter(test.status for test in tests))
        named = sum(not test.id.endswith(_FIXTURES) for test in tests)
        unnamed[Status.PASSED] = self.ran - named - unnamed.total()
        return +unnamed


def _id(name: str, scope: str) -> str:
    """Python 3.11 began to repeat the test's name inside the brackets."""
    scope = scope.removeprefix("__main__.")
    return scope if scope.endswith(f".{name}") else f"{scope}.{name}"


def _module(id: str) -> str | None:
    """Return the module, or the class for a file that was run as a script."""
    return id.rsplit(".", 2)[0] if "." in id else None

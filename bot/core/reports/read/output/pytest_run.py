"""Put the parts of one run of pytest together.

Progress lines count by file, the short summary names the failures, the sections hold their
messages, and only the last line has the totals.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass

from bot.core.accuracy.model import NEXT_FAILURE
from bot.core.reports.messages import MessageBuffer, shortened
from bot.core.reports.model import FAILING, Report, Result, Status, Totals
from bot.core.reports.read.limits import Budget

MARKS = {
    **dict.fromkeys(".X", Status.PASSED),
    **dict.fromkeys("sx", Status.SKIPPED),
    "F": Status.FAILED,
    "E": Status.ERROR,
}
_WORDS = {
    **dict.fromkeys(("PASSED", "XPASSED", "XPASS"), Status.PASSED),
    **dict.fromkeys(("SKIPPED", "XFAILED", "XFAIL"), Status.SKIPPED),
    **dict.fromkeys(("ERROR", "ERRORS"), Status.ERROR),
    "FAILED": Status.FAILED,
}
_WORST_FIRST = (Status.FAILED, Status.ERROR, Status.SKIPPED, Status.PASSED)
_FAILED_SUBTEST = frozenset({"SUBFAIL", "SUBFAILED"})
_SUBTEST_TITLE = re.compile(r" (?:\[.{0,200}\] ?)?(?:\(.{0,200}\))?$")
_ONLY_SUMS_UP = re.compile(r"(?:contains \d+ failed subtests?)?")


@dataclass(frozen=True, slots=True)
class FailureSection:
    """One failure's traceback, under a title such as `___ TestNN.test_x ___`."""

    title: str
    status: Status
    phase: str | None
    text: MessageBuffer


class PytestRun:
    def __init__(self, budget: Budget) -> None:
        self.marks: defaultdict[str | None, Totals] = defaultdict(Counter)
        """The progress lines' counts, by file."""
        self.sections: list[FailureSection] = []
        self.failed_subtests = 0
        self.stopped_early = False
        self._budget = budget
        self._words: dict[str, tuple[str, ...]] = {}
        """What was printed for each test. One that fails its teardown has `PASSED` and `ERROR`."""
        self._summaries: dict[str, str] = {}
        self._tracebacks: defaultdict[str, list[str]] = defaultdict(list)
        self._stated: Totals | None = None

    @property
    def has_results(self) -> bool:
        return bool(self._stated is not None or self._words or self.marks)

    def record(self, results: Iterable[tuple[str, str | None, str | None]]) -> None:
        """Take each test's id, the word for its outcome, and a line of message."""
        words, before = self._words, len(self._words)
        for id, word, message in results:
            if word and word not in (known := words.get(id, ())):
                words[id] = (*known, word)
            if message:
                self._summaries.setdefault(id, message)
        self._budget.spend(tests=len(words) - before)

    def end(self, counts: str) -> None:
        self._stated = Counter()
        for count, word in re.findall(r"(\d+) ([A-Z -]+)", counts.upper()):
            if word in _WORDS:
                self._stated[_WORDS[word]] += int(count)
        self._stated[Status.FAILED] -= self.failed_subtests

    def report(self, source: str) -> Report:
        self._attach_sections(Status.FAILED, {"FAILED", *_FAILED_SUBTEST})
        self._attach_sections(Status.ERROR, {"ERROR"})
        meanings = {words: _meaning(words) for words in set(self._words.values())}
        results = []
        named: Counter[tuple[str | None, tuple[str, ...]]] = Counter()
        for id, words in self._words.items():
            status, _, flaky = meanings[words]
            if status:
                file = _file(id)
                named[file, words] += 1
                results.append(Result(id, status, self._message(id), file, None, flaky))
        left = self._counts()
        for (file, words), count in named.items():
            for counted in meanings[words][1]:
                in_file = min(count, max(0, left[file][counted]))
                left[file][counted] -= in_file
                left[None][counted] -= count - in_file
        unnamed = {file: +totals for file, totals in left.items() if +totals}
        notes = ("pytest was stopped early, so some tests may not have run",) * self.stopped_early
        return Report(source, tuple(results), unnamed, cut_short=self._stated is None, notes=notes)

    def _message(self, id: str) -> str | None:
        if tracebacks := self._tracebacks.get(id):
            return shortened(NEXT_FAILURE.join(tracebacks), test=id)
        return self._summaries.get(id)

    def _counts(self) -> defaultdict[str | None, Totals]:
        """Count by file. What the last line counts beyond the progress lines has no known file."""
        if self._stated is None:
            return self.marks
        self.marks.pop(None, None)
        placed: Totals = Counter()
        for totals in self.marks.values():
            placed.update(totals)
        if placed - self._stated:  # a test printed something that looks like progress
            return defaultdict(Counter, {None: +self._stated})
        return defaultdict(Counter, {**self.marks, None: self._stated - placed})

    def _attach_sections(self, status: Status, failing: set[str]) -> None:
        """Give each failure its traceback.

        A section's title has no file, but sections come in the order of the failures.
        """
        if not (sections := [section for section in self.sections if section.status == status]):
            return
        ids: defaultdict[str, deque[str]] = defaultdict(deque)
        for id, words in self._words.items():
            if not failing.isdisjoint(words):
                ids[_title(id)].append(id)
        for section, file in zip(sections, self._files(status, len(sections)), strict=True):
            if known := ids.get(section.title):
                id = known[0]
                known.rotate(-1)
            elif known := ids.get(_SUBTEST_TITLE.sub("", section.title)):
                id = known[0]
            else:
                id = _id_from_title(section, file)
                self.record([(id, status.upper(), None)])
            if section.phase == "at teardown of" and self._words[id] == ("ERROR",):
                self.record([(id, "PASSED", None)])
            if not _ONLY_SUMS_UP.fullmatch(text := section.text.text().strip()):
                self._tracebacks[id].append(text)

    def _files(self, status: Status, count: int) -> list[str | None]:
        """Return the file of each failure in turn, if the progress lines show them all."""
        if sum(marks[status] for marks in self.marks.values()) != count:
            return [None] * count
        return [file for file, marks in self.marks.items() for _ in range(marks[status])]


def _meaning(words: tuple[str, ...]) -> tuple[Status | None, set[Status], bool]:
    """Return a test's status, what pytest's totals count it as, and whether it is flaky."""
    counted = {_WORDS[word] for word in words if word in _WORDS}
    if not _FAILED_SUBTEST.isdisjoint(words):
        return Status.FAILED, counted if counted & FAILING else counted | {Status.PASSED}, False
    status = next((status for status in _WORST_FIRST if status in counted), None)
    return status, counted, status == Status.PASSED and "RERUN" in words


def _file(id: str) -> str | None:
    file, separator, _ = id.partition("::")
    return file if (separator or file.endswith(".py")) and "[" not in file else None


def _title(id: str) -> str:
    path, bracket, parameters = id.partition("[")
    return ".".join(path.split("::")[1:] or [path]) + bracket + parameters


def _id_from_title(section: FailureSection, file: str | None) -> str:
    """Name a test that no short summary lists."""
    if not file or section.phase == "collecting":
        return section.title
    path, bracket, parameters = section.title.partition("[")
    return "::".join([file, *path.split(".")]) + bracket + parameters

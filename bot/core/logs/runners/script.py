"""The last resort: tests that only a project's own script names, in a plain list of results.

Linters and builds print such lists too, so results wait for the step's end, and count only if the
step shows that they are tests.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from bot.core.logs.crashes import LastLines
from bot.core.logs.lines import Cursor
from bot.core.logs.model import SCRIPT, FailingTest
from bot.core.logs.runners import tracebacks, verdicts
from bot.core.logs.runners.failures import MAX_TESTS, Failures, Key, PassMark
from bot.core.logs.runners.runner import Runner, message, span
from bot.core.logs.runners.unittest import progress_failure
from bot.core.logs.runners.verdicts import ListedResult, ListLayout, is_test_name, verdict
from bot.core.logs.shell import Conditions, Shell

_TESTS = r"(?:test(?:s|\(s\)| ?cases?| files?)?|specs?|scenarios?|assertions?)"
_TESTS_FAILED = re.compile(
    rf"(?i)(?<!\b0 )(?<!\bno )\b{_TESTS} (?:have |has |run |suite )?failed(?!:? +0\b| to )"
    rf"|\b{_TESTS}\b.*(?:\b[1-9]\d* fail|\bfail\w*: *[1-9])|\b[1-9]\d* fail\w+ {_TESTS}"
    r"|^# (?:FAIL: +|of unexpected failures\s+)[1-9]|^FAILED \((?:failures|errors)="
)
_FAILED_COUNT = re.compile(
    rf"(?i)\bfail(?:ed|ures|s)?(?: {_TESTS})? ?[:=] *(\d{{1,6}})\b"
    rf"|\b(\d{{1,6}})(?:(?: out)? of \d+|/\d+)? (?:{_TESTS} )?fail(?:ed|ing|ures?)\b(?! ?[:=] *\d)"
)
_RUNS_TESTS = re.compile(
    r"(?i)(?!\s*(?:#|echo |printf )).*"
    r"(?:(?<![a-z])(?:run)?(?:tests?|specs?|e2e)(?![a-z]| -\w )|regress)"
)
_REACH = 60  # lines on each side in which to look for the rest of a list
_SEARCHES, _MAX_RESULTS = 50, 2 * MAX_TESTS  # in a step
_LONGEST_TOTAL = 200
_MESSAGE_LINES = 20
_NEVER = "(?!)"


@dataclass(slots=True)
class _Result:
    name: str
    lines: list[str]
    spans: list[range]
    conditions: Conditions
    verdict: ListedResult | None = None
    """None for an entry of a list of failed tests."""


class Script(Runner):
    name = SCRIPT
    trigger = (
        rf"\bFAIL|{verdicts.CROSS}|[Ff]ail(?:ed|ing|ures?)(?:$|[:!=,.)\]]| [(|])|\[[Ff]ail\]"
        r"|(?:\d|[Tt]est\S*|[Ss]pec\S*) [Ff]ail(?:ed|ing|ure)|[Ff]ail(?:ed|ing) (?:[Tt]est|[Ss]cen)"
        r"|unexpected failures|[ \[]ERROR\]?$|\b(?:TIMEOUT|CRASH(?:ED)?)\b"
    )

    def __init__(self, failures: Failures, shell: Shell) -> None:
        super().__init__(failures, shell)
        self._marked: list[_Result] = []
        self._listed: list[_Result] = []
        self._unreported: list[_Result] = []
        """Those of `unittest -v`, whose report may have been cut off."""
        self._counts: Counter[int] = Counter()
        """The numbers of failures that the step's totals gave."""
        self._passes: dict[ListLayout, list[str]] = defaultdict(list)
        self._says_tests_failed = self._is_build = False

    def read(self, cursor: Cursor) -> None:
        text = cursor.line.body
        if text.startswith("+"):  # `set -x` shows what is about to be printed
            return
        above = next(cursor.above(), cursor.line).body
        if progress := progress_failure(text, above):
            if len(self._unreported) < _MAX_RESULTS:
                self._unreported.append(_Result(progress, [], span(cursor), self.shell.now))
        elif not (found := verdict(text, above)):
            self._read_summary(cursor)
        elif found.has_failed and len(self._marked) < _MAX_RESULTS:
            self._read_verdict(found, cursor)

    def read_ending(self, ending: LastLines) -> None:
        """Name the test in a final traceback.

        A Python file that calls its own test functions stops at the first one that raises.
        """
        lines = [line.body for line in ending.lines]
        if tracebacks.HEADING not in lines:
            return
        last = lines[len(lines) - lines[::-1].index(tracebacks.HEADING) - 1 :]
        stack, error = tracebacks.frames(last), tracebacks.exception(last)
        if stack and stack[0][1] == "<module>" and len(error) <= _MESSAGE_LINES:
            for path, function in stack:
                if function.startswith("test_") and tracebacks.is_test_file(path):
                    end = ending.lines[-1].number
                    self.record(function, error, [range(end - len(last) + 1, end + 1)])
                    return

    def end_step(self) -> None:
        """Record the step's failed tests.

        Where the script lists its failed tests, other lines add only their messages.
        """
        listed = {result.name for result in self._listed}
        marked = [each for each in self._marked if each.name in listed] if listed else self._tests()
        known = [lines for _, failure in self.failures for lines in failure.spans]
        ids = {key.id for key, _ in self.failures}
        for result in (*self._unreported, *marked, *self._listed):
            if result.name not in ids and not any(result.spans[0].start in at for at in known):
                test = FailingTest(result.name, message(result.lines), self.name)
                key, marks = Key(self.name, result.name), [self._retry_of(result)]
                self.failures.add(key, test, result.spans, result.conditions, marks)

    def _read_summary(self, cursor: Cursor) -> None:
        text = cursor.line.body
        self._is_build |= text.startswith("ninja: build stopped")  # after `FAILED: target`
        self._says_tests_failed |= bool(_TESTS_FAILED.search(text[:_LONGEST_TOTAL]))
        if count := _FAILED_COUNT.search(text[:_LONGEST_TOTAL]):
            self._counts[int(count[1] or count[2])] += 1
        if verdicts.is_heading(text) and len(self._listed) < _MAX_RESULTS:
            below = self.details(islice(cursor.below(), _MAX_RESULTS), _NEVER)
            for name, said in map(verdicts.name_and_message, verdicts.listed(text, below)):
                self._listed.append(_Result(name, [said], span(cursor), self.shell.now))

    def _read_verdict(self, found: ListedResult, cursor: Cursor) -> None:
        if not self._passes[found.layout] and len(self._marked) < _SEARCHES:
            above = self.details(islice(cursor.above(), _REACH), _NEVER)
            below = self.details(islice(cursor.below(), _REACH), _NEVER)
            for before, text in pairwise([*reversed(above), cursor.line.body, *below]):
                other = verdict(text, before)
                if other and not other.has_failed and other.layout == found.layout:
                    self._passes[found.layout].append(other.name)
        name, said = verdicts.name_and_message(found.name, self._passes[found.layout])
        outdented = rf"(?!\s{{{found.layout.indent + 1}}})"
        own = self.details(islice(cursor.below(), _MESSAGE_LINES), outdented)
        lines = [said, *(text for text in own if not verdict(text))]
        self._marked.append(_Result(name, lines, span(cursor), self.shell.now, found))

    def _tests(self) -> Iterator[_Result]:
        """Yield each result that the step shows to be a test's."""
        runs_tests = any(map(_RUNS_TESTS.match, self.shell.now.script))
        has_total = self._says_tests_failed or (runs_tests and any(self._counts))
        totals = {*self._counts, sum(self._counts.elements())}
        sizes = Counter(found.layout for found in {r.verdict for r in self._marked} if found)
        for each in self._marked:
            if not (found := each.verdict) or (self._is_build and found.layout.mark == "word"):
                continue
            has_passes = bool(self._passes[found.layout])
            if is_test_name(each.name):
                is_file = re.search(r"\.\w{1,4}$", each.name)  # which a formatter may list too
                is_test = has_total or (has_passes and (runs_tests or not is_file))
            elif has_total:
                signs = has_passes, sizes[found.layout] in totals, found.layout.mark != "emoji"
                is_test = sum(signs) >= 2
            else:
                is_test = runs_tests and has_passes and found.layout.mark == "word"
            if is_test:
                yield each

    def _retry_of(self, result: _Result) -> PassMark:
        """A name may be used twice, so a pass counts only after the log has announced a retry."""

        def has_passed(cursor: Cursor) -> bool:
            found = verdict(cursor.line.body)
            is_retry = self.shell.at(cursor.line.number).retries > result.conditions.retries
            return bool(is_retry and found and not found.has_failed and found.name == result.name)

        return PassMark(result.name, has_passed)

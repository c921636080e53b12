"""Which tests failed in each job of a run, from its log and its reports together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from bot.core.accuracy.judge import mismatch
from bot.core.logs.model import SCRIPT, FailingTest, LogFacts
from bot.core.reports.model import FAILING
from bot.core.reports.names import same_test, short_name
from bot.core.runs.model import Job
from bot.work.findings.model import Findings, Results

T = TypeVar("T")


class ByTest(Generic[T]):
    """Values filed under test ids, and found by any runner's spelling of the id."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._entries: dict[str, dict[str, list[T]]] = defaultdict(lambda: defaultdict(list))
        for test, value in entries:
            self._entries[short_name(test)][test].append(value)

    def __getitem__(self, test: str) -> list[T]:
        near = self._entries.get(short_name(test), {})
        return [
            v for id, values in near.items() if id == test or same_test(id, test) for v in values
        ]


class RunTests:
    """A run's findings, indexed by test."""

    def __init__(self, found: Findings) -> None:
        self.found = found
        self._reports: dict[Job | None, list[Results]] = defaultdict(list)
        for results in found.results:
            self._reports[results.job].append(results)
        self.failing: dict[Job, list[FailingTest]] = {}
        self.retried: dict[Job, list[str]] = {}
        """The tests that the log shows failing, and the job's report shows passing on a retry."""
        self._outdated: Counter[Job] = Counter()
        """How many of a report's failures the log shows passing on a later try."""
        for root in found.explanation.roots:
            self._add(root.job)
        self.failures = ByTest(
            (test.id, (job, test)) for job, tests in self.failing.items() for test in tests
        )
        self.outcomes = ByTest(
            (result.id, (results, result.status))
            for results in found.results
            for result in results.tests
        )

    def count(self, job: Job) -> int:
        """How many tests failed, which may be more than were kept."""
        logged = self.found.logs.get(job, LogFacts()).test_count - len(self.retried[job])
        return max(len(self.failing[job]), logged, self._reported_count(job) - self._outdated[job])

    def knows_every_failure(self, job: Job) -> bool:
        return bool(self.failing.get(job)) and len(self.failing[job]) == self.count(job)

    def unclaimed(self) -> tuple[list[FailingTest], int]:
        """The failures that only an artifact of an unknown job shows, and how many weren't kept."""
        loose = {test.id: test for test in _reported(self._reports[None])}
        unclaimed = [test for test in loose.values() if not self.failures[test.id]]
        return unclaimed, self._reported_count(None) - len(loose) if unclaimed else 0

    def _reported_count(self, job: Job | None) -> int:
        """A test that several of the job's reports have counts once, as far as they were kept."""
        kept = [{test.id for test in _reported([results])} for results in self._reports[job]]
        total = sum(results.failure_count for results in self._reports[job])
        return max(0, total - sum(map(len, kept))) + len(set().union(*kept))

    def _add(self, job: Job) -> None:
        """A crash is in the log alone. Of a test in both, the log has the id that can be run."""
        log, reports = self.found.logs.get(job, LogFacts()), self._reports[job]
        cleared = ByTest((test, test) for test in log.cleared_tests)
        listed = _reported(reports)
        outdated = {test.id for test in listed if cleared[test.id]}
        reported = [test for test in listed if test.id not in outdated]
        self._outdated[job] = len(outdated)
        # A report knows better than a script's own list.
        logged = [test for test in log.tests if test.runner != SCRIPT or not reported]
        in_log = ByTest((test.id, test) for test in logged)
        messages = ByTest((test.id, test.message) for test in reported)
        flaky = ByTest((t.id, t) for results in reports for t in results.tests if t.flaky)
        retried = [test.id for test in logged if flaky[test.id] and not messages[test.id]]
        tests = [test for test in logged if test.id not in retried]
        tests += {test.id: test for test in reported if not in_log[test.id]}.values()
        self.retried[job] = retried
        self.failing[job] = [_with_message(test, messages[test.id]) for test in tests]


def has_mismatch(logs: Iterable[LogFacts]) -> bool:
    return any(mismatch(test.message) for log in logs for test in log.tests)


def _with_message(test: FailingTest, reported: Sequence[str | None]) -> FailingTest:
    """Prefer the report's message, which is whole. Of several failures, prefer a crash."""
    whole = [message for message in reported if message]
    opening = (test.message or "").partition("\n")[0].removeprefix("AssertionError: ").rstrip(".")
    if test.message and not any(opening in message for message in whole):
        whole.append(test.message)
    if len(whole) > 1:
        whole.sort(key=lambda message: bool(mismatch(message)))
    return replace(test, message=whole[0] if whole else None)


def _reported(sources: Iterable[Results]) -> list[FailingTest]:
    return [
        FailingTest(result.id, result.message, path=result.file)
        for results in sources
        for result in results.tests
        if result.status in FAILING
    ]

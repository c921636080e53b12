"""Group a commit's failing jobs and tests by their error."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from bot.core.accuracy.identity import ErrorIdentity, compare, identify
from bot.core.accuracy.model import Likeness
from bot.core.accuracy.steady import steady
from bot.core.logs.model import WAS_RUNNING, FailingTest, LogFacts
from bot.core.reports.names import name_parts
from bot.core.runs.verdicts import Cause, Verdict
from bot.core.runs.wordings import MessageKind, messages_of
from bot.work.findings.failing import ByTest, RunTests

_SIZES_TRIED = 8

error_of = lru_cache(maxsize=4096)(identify)
"""Each update of a comment meets the same messages again."""


@dataclass(frozen=True, slots=True, eq=False)
class Occurrence:
    """One failing test in one job, or a job that went wrong in something other than a test."""

    run: RunTests
    root: Verdict
    test: FailingTest | None = None

    @property
    def cause(self) -> Cause:
        """A test that failed before its job timed out, or lost its runner, failed by itself."""
        if not self.test or self.root.disk_full:
            return self.root.cause
        was_running = (self.test.message or "").startswith(WAS_RUNNING)
        return self.root.cause if was_running else Cause.FAILED

    @property
    def log(self) -> LogFacts:
        log = self.run.found.logs.get(self.root.job, LogFacts())
        return log.apart_from_tests if self.cause is Cause.FAILED and not self.test else log

    @property
    def error(self) -> ErrorIdentity:
        return error_of(self.test.message if self.test else None)

    @property
    def annotations(self) -> tuple[str, ...]:
        """The errors that the job's steps reported to GitHub, if there is no log to quote."""
        return () if self.test or self.log.excerpt else messages_of(self.root.job)[1]


def by_error(runs: Sequence[RunTests]) -> list[list[Occurrence]]:
    """Group the failures by their error.

    One error in ten shards is one group, and two errors in one job are two.
    """
    groups: dict[Hashable, list[Occurrence]] = defaultdict(list)
    sizes: dict[Hashable, list[ErrorIdentity]] = defaultdict(list)
    for each in _occurrences(runs):
        error = each.error if each.test else error_of(each.log.message)
        key: Hashable
        if each.cause is not Cause.FAILED or not each.test:
            key = _job_key(each)
        elif error.mismatch:
            key = "test", each.test.id.partition("[")[0]
        else:
            key = error.group(each.test.id), "" if error.key else steady(error.text)
        is_sized = error.mismatch and each.cause is Cause.FAILED
        groups[key, _like_sized(error, sizes[key]) if is_sized else None].append(each)
    return list(groups.values())


def _occurrences(runs: Sequence[RunTests]) -> Iterator[Occurrence]:
    """A test has one name in all jobs, and a log's is preferred to a report's."""
    logs = (log for run in runs for log in run.found.logs.values())
    spellings = {name_parts(test.id): test.id for log in logs for test in log.tests}
    logged = ByTest((id, id) for id in spellings.values())
    for run in runs:
        for root in run.found.explanation.roots:
            if root.allowed:
                continue
            own = []
            for test in run.failing[root.job]:
                spelling = spellings.get(name_parts(test.id))
                names = [spelling] if spelling else logged[test.id]
                named = replace(test, id=names[0]) if len(names) == 1 else test
                own.append(Occurrence(run, root, named))
            yield from own
            has_more = root.cause is Cause.FAILED and run.found.logs.get(root.job, LogFacts()).later
            if has_more or not any(each.cause is root.cause for each in own):
                yield Occurrence(run, root)


def _job_key(each: Occurrence) -> Hashable:
    """Return the key by which jobs are grouped: a specific message, and never an exit code."""
    root, log = each.root, each.log
    if root.cause is not Cause.FAILED:
        is_lost = (
            MessageKind.RUNNER_LOST in messages_of(root.job)[0]
        )  # GitHub names each one's runner
        said = () if root.cause is Cause.TIMEOUT else root.evidence
        return root.cause, is_lost or (said, root.step and root.step.name)
    is_specific = any(error_of(text).key for text in each.annotations)
    return log.signature or (each.annotations if is_specific else root)


def _like_sized(error: ErrorIdentity, earlier: list[ErrorIdentity]) -> ErrorIdentity:
    """Return the first earlier mismatch of about this size. With no size, the words must match."""
    for other in earlier[:_SIZES_TRIED]:
        is_alike = (error.lines, error.mismatch) == (other.lines, other.mismatch)
        if is_alike or compare(error, other) is Likeness.SAME:
            return other
    earlier.append(error)
    return error

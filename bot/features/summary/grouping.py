"""Group a commit's failing jobs and tests by their error."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from bot.core.accuracy.identity import ErrorIdentity, compare, identify
from bot.core.accuracy.model import Likeness
from bot.core.logs.model import FailingTest, LogFacts
from bot.core.runs.verdicts import Cause, Verdict
from bot.core.runs.wordings import messages_of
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
    def log(self) -> LogFacts:
        log = self.run.found.logs.get(self.root.job, LogFacts())
        return log if self.test else log.apart_from_tests

    @property
    def error(self) -> ErrorIdentity:
        return error_of(self.test.message if self.test else None)

    @property
    def annotations(self) -> tuple[str, ...]:
        """The errors that the job's steps reported to GitHub, if there is no log to quote."""
        return () if self.test or self.log.excerpt else messages_of(self.root.job)[1]


def by_error(runs: Sequence[RunTests]) -> list[list[Occurrence]]:
    """One error in ten shards is one group, and two errors in one job are two."""
    groups: dict[Hashable, list[Occurrence]] = defaultdict(list)
    mismatches: dict[str, list[Occurrence]] = defaultdict(list)
    for each in _occurrences(runs):
        if each.root.cause is not Cause.FAILED or not each.test:
            groups[_job_key(each)].append(each)
        elif each.error.mismatch:
            groups[_like_sized(each, mismatches[each.test.id.partition("[")[0]])].append(each)
        else:
            error = each.error
            groups[error.group(each.test.id), "" if error.key else error.text].append(each)
    return list(groups.values())


def _occurrences(runs: Sequence[RunTests]) -> Iterator[Occurrence]:
    """A test that one job's log names and another job's report gets the log's name in both."""
    logs = (log for run in runs for log in run.found.logs.values())
    logged = ByTest({(test.id, test.id) for log in logs for test in log.tests})
    for run in runs:
        for root in run.found.explanation.roots:
            if root.allowed:
                continue
            for test in run.failing[root.job]:
                names = [] if test.runner else logged[test.id]
                yield Occurrence(run, root, replace(test, id=names[0]) if len(names) == 1 else test)
            has_more = root.cause is Cause.FAILED and run.found.logs.get(root.job, LogFacts()).later
            if has_more or not run.failing[root.job]:
                yield Occurrence(run, root)


def _job_key(each: Occurrence) -> Hashable:
    """Jobs are alike by a specific message, and never by an exit code."""
    root, log = each.root, each.log
    if root.cause is not Cause.FAILED:
        return root.cause, root.evidence, root.step and root.step.name
    is_specific = any(error_of(text).key for text in each.annotations)
    return log.signature or (each.annotations if is_specific else root)


def _like_sized(each: Occurrence, earlier: list[Occurrence]) -> Occurrence:
    """Return the test function's first mismatch of about this size, whatever its parameters."""
    for other in earlier[:_SIZES_TRIED]:
        if each.error == other.error or compare(each.error, other.error) is Likeness.SAME:
            return other
    earlier.append(each)
    return each

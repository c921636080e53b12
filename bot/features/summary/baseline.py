"""Compare a failure with the base branch's current runs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bot.core.accuracy.identity import compare, compare_figures
from bot.core.accuracy.model import Likeness
from bot.core.accuracy.steady import steady
from bot.core.base.job_names import suites
from bot.core.logs.model import LogFacts
from bot.core.runs.model import Job
from bot.core.runs.verdicts import Cause, Verdict
from bot.features.summary.grouping import Occurrence, error_of
from bot.features.summary.model import BaseComparison, OnBase
from bot.work.findings.failing import RunTests
from bot.work.findings.model import BaseRun

_STATES = {
    Likeness.SAME: OnBase.SAME,
    Likeness.WORSE: OnBase.WORSE,
    Likeness.MILDER: OnBase.DIFFERENT,
    Likeness.DIFFERENT: OnBase.DIFFERENT,
    Likeness.UNKNOWN: OnBase.UNCLEAR,
}
_ORDER = list(OnBase)
_JOBS_TRIED = 16


class Baseline:
    """One run of the base branch, indexed for comparing."""

    def __init__(self, base: BaseRun) -> None:
        self._base, self._tests = base, RunTests(base.found)
        self._by_name: dict[str, list[Verdict]] = defaultdict(list)
        for verdict in base.found.explanation.verdicts:
            self._by_name[verdict.job.name].append(verdict)
        self._logs = {job: log.apart_from_tests for job, log in base.found.logs.items()}
        self._signatures = {log.signature: job for job, log in self._logs.items()}
        self._suites = suites(self._by_name)
        # The suites with a shard whose failing tests aren't all known. Any test may be among them.
        self._unsettled = {
            self._suites[verdict.job.name]
            for verdict in base.found.explanation.verdicts
            if verdict.cause not in (Cause.PASSED, Cause.SKIPPED) and not self._is_settled(verdict)
        }

    def compare(self, each: Occurrence) -> BaseComparison | None:
        """Compare a failure with this run.

        None where this run shows nothing about it, as when the job hasn't ended there.
        """
        name = each.root.job.name
        twin = twins[0] if len(twins := self._by_name.get(name, [])) == 1 else None
        if each.cause is Cause.TIMEOUT:
            found = self._timeout(each, twin)
        else:
            found = self._test(each) if each.test else self._job(each, twin)
        if twin and twin.cause.is_root:  # an older run, in which it passed, no longer counts
            has_error = self._logs.get(twin.job, LogFacts()).signature
            is_known = self._is_settled(twin) if each.test else has_error
            if found and is_known and self._is_elsewhere(each, found):
                return replace(found, state=OnBase.OTHER_JOB)
            return found or self._says(OnBase.JOB_RED, twin.job)
        if not (twin and twin.cause is Cause.PASSED):
            return found
        if found and found.job and self._are_shards(each, found.job.name):
            return found  # tests move between shards, so a pass of the same shard says nothing
        if found and found.state is OnBase.SAME:
            return replace(found, state=OnBase.OTHER_JOB)
        if each.test and self._suites[name] in self._unsettled:
            return found
        if each.root.step and each.root.step.name in twin.job.skipped_steps:
            return self._says(OnBase.NOT_RUN, twin.job)
        is_retried = self._base.found.explanation.ended_before(twin.job, each.cause)
        return self._says(OnBase.RETRIED if is_retried else OnBase.PASSED, twin.job)

    def _is_settled(self, verdict: Verdict) -> bool:
        """Whether the job ran its tests, and all that failed are known."""
        return verdict.cause is Cause.FAILED and self._tests.knows_every_failure(verdict.job)

    def _is_elsewhere(self, each: Occurrence, found: BaseComparison) -> bool:
        """Whether the same failure is in a job that is neither this one nor its shard."""
        name = found.job.name if found.job else each.root.job.name
        is_other = name != each.root.job.name and not self._are_shards(each, name)
        return found.state is OnBase.SAME and is_other

    def _are_shards(self, each: Occurrence, other: str) -> bool:
        """Whether the two jobs share one suite's tests. If both ran this test, they don't."""
        if not each.test or self._suites[other] != self._suites[each.root.job.name]:
            return False
        failed = (job.name for job, _ in each.run.failures[each.test.id])
        listed = (results.label for results, _ in each.run.outcomes[each.test.id])
        return other not in failed and other not in listed

    def _test(self, each: Occurrence) -> BaseComparison | None:
        """Compare with the job of the same name if the test fails there, or else with any job."""
        assert each.test
        failures = self._tests.failures[each.test.id]
        own = [(job, test) for job, test in failures if job.name == each.root.job.name]
        found = []
        for job, test in own or failures[:_JOBS_TRIED]:
            known = error_of(test.message)
            state = _STATES[compare(each.error, known)]
            found.append(replace(self._says(state, job), mismatch=known.mismatch))
        return min(found, key=lambda one: _ORDER.index(one.state), default=None)

    def _job(self, each: Occurrence, twin: Verdict | None) -> BaseComparison | None:
        signature = each.log.signature
        log = self._logs.get(twin.job, LogFacts()) if twin else LogFacts()
        if signature and signature in self._signatures:
            job = twin.job if twin and signature == log.signature else self._signatures[signature]
            known = error_of(self._logs[job].message)
            state = _STATES[compare_figures(error_of(each.log.message), known)]
            return replace(self._says(state, job), mismatch=known.mismatch)
        if not (twin and twin.cause is Cause.FAILED):
            return None
        if signature and log.signature:
            return self._says(OnBase.DIFFERENT, twin.job)
        return None if log.tests else self._says(OnBase.UNCLEAR, twin.job)

    def _timeout(self, each: Occurrence, twin: Verdict | None) -> BaseComparison | None:
        if not (twin and twin.cause in (Cause.TIMEOUT, Cause.FAILED)):
            return None
        steps = {one.step and one.step.name for one in (each.root, twin)}
        if twin.cause is not Cause.TIMEOUT or len(steps) > 1:
            return self._says(OnBase.DIFFERENT, twin.job)
        # Stopping elsewhere may be another hang, or only a slow suite that got further.
        logs = (each.log, self._base.found.logs.get(twin.job, LogFacts()))
        here, there = (steady(log.stopped_at or "") for log in logs)
        return self._says(OnBase.SAME if here and here == there else OnBase.UNCLEAR, twin.job)

    def _says(self, state: OnBase, job: Job) -> BaseComparison:
        run, behind = self._base.found.explanation.run, self._base.behind
        return BaseComparison(state, run, behind, job, was_red=self._base.was_red)


def newest_comparison(each: Occurrence, baselines: Sequence[Baseline]) -> BaseComparison | None:
    """Use the newest run that shows anything. An infrastructure fault isn't compared."""
    if each.cause is Cause.INFRASTRUCTURE:
        return None
    shown = filter(None, (baseline.compare(each) for baseline in baselines))
    newest = next(shown, None)
    job = newest.job if newest and newest.state is OnBase.SAME else None
    if job and job.name != each.root.job.name:
        # This job may have no result there yet, while the other has long been red by itself.
        return next((older for older in shown if older.state is OnBase.OTHER_JOB), newest)
    return newest


def combined(comparisons: Sequence[BaseComparison | None]) -> BaseComparison | None:
    """Sum up a failure's jobs and tests. "The same" and "passed" must hold for all of them."""
    known = sorted(filter(None, comparisons), key=lambda each: _ORDER.index(each.state))
    if not known:
        return None
    first = known[0]
    if len(known) == len(comparisons) and known[-1].state is first.state:
        return first
    if first.state is OnBase.SAME:
        return replace(first, state=OnBase.PARTLY)
    return None if first.state is OnBase.PASSED else first

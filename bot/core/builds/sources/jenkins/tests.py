"""The JUnit plugin's results, sorted by the stage that published them."""

from collections import defaultdict
from collections.abc import Mapping

from bot.core.builds.sources.jenkins.replies import CaseReply, SuiteReply, TestReport
from bot.core.reports.model import Report, Result, Status
from bot.core.reports.read.junit.ids import prefix_and_file

_STATUSES = {
    "PASSED": Status.PASSED,
    "FIXED": Status.PASSED,
    "SKIPPED": Status.SKIPPED,
    "FAILED": Status.FAILED,
    "REGRESSION": Status.FAILED,
}


def by_job(
    report: TestReport, stages: Mapping[str, str], otherwise: str | None
) -> dict[str | None, list[Report]]:
    """Split a test report by job.

    `stages` gives a job's key by its stage's id. `otherwise` takes the rest.
    """
    found: dict[str | None, list[Result]] = defaultdict(list)
    for suite in report.suites:
        job = next((stages[id] for id in suite.enclosing_blocks if id in stages), otherwise)
        found[job] += [_result(case, suite) for case in suite.cases if case.status in _STATUSES]
    return {job: [Report("test results", tuple(tests))] for job, tests in found.items()}


def _result(case: CaseReply, suite: SuiteReply) -> Result:
    prefix, file = prefix_and_file(case.class_name or "", "", (suite.name or "",), is_jest=False)
    message = case.error_stack_trace or case.error_details
    return Result(prefix + case.name, _STATUSES[case.status], message, file)

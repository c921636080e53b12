"""The first line, which is the verdict. It holds only counts and our own words."""

from collections import Counter
from collections.abc import Iterable

from bot.core.base.plain import count, listing
from bot.core.runs.verdicts import Cause, Verdict
from bot.features.summary.comment.standing import headline_verdict
from bot.features.summary.model import Summary

ROOT_VERBS = {
    Cause.FAILED: "failed",
    Cause.TIMEOUT: "timed out",
    Cause.INFRASTRUCTURE: "hit an infrastructure fault",
}
_DELIBERATE = {
    Cause.SUPERSEDED: "replaced by a newer run",
    Cause.CANCELLED_BY_ACTOR: "cancelled on request",
}


def headline(summary: Summary) -> str:
    unstarted = f"{count(len(summary.run_errors), 'workflow')} couldn't start"
    if summary.failures:
        line = ": ".join(filter(None, [_of_roots(summary), headline_verdict(summary)]))
        return f"{line}; {unstarted}" if summary.run_errors else line
    if summary.run_errors:
        return unstarted
    if summary.rerunning:
        return f"Re-running after {_what_went_wrong(summary.rerunning)}"
    if summary.stopped:
        return _of_stopped(summary)
    if summary.other_checks:
        return f"{count(len(summary.other_checks), 'check')} failed outside GitHub Actions"
    if summary.red_reports:
        return f"{count(len(summary.red_reports), 'test report')} failed"
    if summary.live:
        return f"Running: {_so_far(summary)}"
    conclusions = {run.conclusion for run in summary.runs}
    if not conclusions - {"skipped"}:
        return "No workflow has run on the newest commit yet"
    if conclusions <= {"success", "skipped", "neutral"}:
        return _of_green_runs(summary)
    return "No job failed" if conclusions == {None} else "No job failed, but not every run passed"


def _of_roots(summary: Summary) -> str:
    roots = [cascade.root for cascade in summary.cascades]
    line = _what_went_wrong(roots)
    if victims := sum(len(cascade.victims) for cascade in summary.cascades):
        one_kind = len({root.cause for root in roots}) == 1
        line += f"{' and cancelled' if one_kind else ', cancelling'} {count(victims, 'other')}"
    return line


def _what_went_wrong(roots: Iterable[Verdict]) -> str:
    causes = Counter(root.cause for root in roots)
    kinds = [(causes[cause], verb) for cause, verb in ROOT_VERBS.items() if causes[cause]]
    return listing([f"{n if at else count(n, 'job')} {verb}" for at, (n, verb) in enumerate(kinds)])


def _so_far(summary: Summary) -> str:
    if waiting := len(summary.memory.unresolved):
        return f"no result yet for {count(waiting, 'job')} that failed earlier"
    return (
        "what failed has passed on a re-run"
        if summary.passed_on_rerun
        else "no job has failed so far"
    )


def _of_green_runs(summary: Summary) -> str:
    if waiting := len(summary.memory.unresolved):
        return f"What failed earlier in {count(waiting, 'job')} hasn't passed on this commit"
    had_failed = summary.memory.has_failed or summary.passed_on_rerun
    return "Resolved: the runs pass" if had_failed else "The runs pass"


def _of_stopped(summary: Summary) -> str:
    verdicts = [verdict for group in summary.stopped for verdict in group.verdicts]
    causes = Counter(verdict.cause for verdict in verdicts)
    if victims := causes[Cause.FAIL_FAST]:
        recovered = {job.name for job in summary.passed_on_rerun}
        if all(v.because in recovered for v in verdicts if v.cause is Cause.FAIL_FAST):
            return f"The re-run passed, leaving {count(victims, 'cancelled job')} without a result"
        return f"{_were(victims)} cancelled after the failure of a job that isn't listed"
    for cause, how in _DELIBERATE.items():
        if causes[cause]:
            line = f"{_were(causes[cause])} {how}"
            if unknown := causes[Cause.UNKNOWN]:
                return f"{line}; for {unknown} more the cause is unknown"
            return f"No job failed: {line}"
    return f"{count(causes.total(), 'job')} didn't succeed, and the cause is unknown"


def _were(jobs: int) -> str:
    return f"{count(jobs, 'job')} {'was' if jobs == 1 else 'were'}"

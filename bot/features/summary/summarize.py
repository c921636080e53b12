"""From the findings of a commit's runs to what is worth saying about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.core.base.pulls import Check
from bot.core.builds.sources.registry import page_of
from bot.core.ledger.model import Tracking
from bot.core.runs.choosing import is_green
from bot.core.runs.verdicts import Cause, Explanation
from bot.features.summary.cascades import cascades_of
from bot.features.summary.failures import failures_in
from bot.features.summary.memory import Memory
from bot.features.summary.model import Stopped, Summary
from bot.features.summary.standing import unexplained_steps
from bot.work.findings.failing import RunTests
from bot.work.findings.model import Findings

_DELIBERATE = (Cause.SUPERSEDED, Cause.CANCELLED_BY_ACTOR)
_WITHHELD = "The log of a private CI isn't quoted in a public repository."


@dataclass(frozen=True, slots=True)
class Subject:
    """What is known of a commit, apart from its runs."""

    sha: str | None = None
    other_checks: Sequence[Check] = ()
    gaps: Sequence[str] = ()
    memory: Memory = field(default_factory=Memory)
    on_pull: bool = True


def summarize(
    subject: Subject, findings: Sequence[Findings], tracking: Tracking | None = None
) -> Summary:
    explanations = [found.explanation for found in findings]
    runs = [RunTests(found) for found in findings]
    failures = failures_in(runs, tracking)
    followers = [cascades_of(explanation) for explanation in explanations]
    run_errors = tuple((e.run, e.run_error) for e in explanations if e.run_error)
    rerunning = tuple(root for e in explanations for root in e.rerunning)
    unread = {job: run.count(job) - len(run.failing[job]) for run in runs for job in run.failing}
    # A reporter's check repeats what a root says, and is worth a line only where there is none.
    reporters = [job for e in explanations for job in e.red_reporters]
    gaps = [*subject.gaps, *(gap for found in findings for gap in found.gaps)]
    gaps += [_WITHHELD for found in findings if found.is_withheld and found.logs and failures]
    unexplained = map(_is_unexplained, explanations, (stopped for _, stopped in followers))
    return Summary(
        sha=subject.sha,
        runs=tuple(e.run for e in explanations),
        failures=tuple(failures),
        cascades=tuple(cascade for cascades, _ in followers for cascade in cascades),
        unread_tests={job: number for job, number in unread.items() if number},
        allowed=tuple(root for e in explanations for root in e.roots if root.allowed),
        stopped=tuple(group for _, stopped in followers for group in stopped),
        run_errors=run_errors,
        loose_tests=tuple(test for run in runs for test in run.unclaimed()[0]),
        more_loose_tests=sum(run.unclaimed()[1] for run in runs),
        retried_tests=tuple({t: t for run in runs for ids in run.retried.values() for t in ids}),
        rerunning=rerunning,
        passed_on_rerun=tuple(job for e in explanations for job in e.passed_on_rerun),
        other_checks=tuple(_unread(subject.other_checks, explanations)),
        red_reports=() if failures else tuple(reporters),
        unexplained_steps=unexplained_steps(failures),
        gaps=tuple(dict.fromkeys(gaps)),
        memory=subject.memory.after(explanations),
        live=any(map(_is_live, explanations)),
        newsworthy=bool(failures or run_errors or rerunning) or any(unexplained),
        on_pull=subject.on_pull,
    )


def _unread(checks: Sequence[Check], explanations: Sequence[Explanation]) -> list[Check]:
    """Leave out the checks that link to a build whose trouble is explained here."""
    red = [e.run for e in explanations if e.run.source and (e.roots or not is_green(e.run))]
    urls = [*(run.url for run in red), *(job.url for run in red for job in run.jobs)]
    pages = set(map(page_of, filter(None, urls)))
    return [check for check in checks if not check.url or page_of(check.url) not in pages]


def _is_live(explanation: Explanation) -> bool:
    running = any(verdict.cause is Cause.RUNNING for verdict in explanation.verdicts)
    return running or explanation.run.status not in (None, "completed")


def _is_unexplained(explanation: Explanation, stopped: Sequence[Stopped]) -> bool:
    """Whether the run ended badly, and nobody meant it to."""
    causes = {group.verdicts[0].cause for group in stopped}
    ended_badly = not _is_live(explanation) and explanation.run.conclusion != "success"
    return ended_badly and bool(causes) and causes.isdisjoint(_DELIBERATE)

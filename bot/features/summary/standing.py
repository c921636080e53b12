"""Weigh the base branch's current runs and the history into one answer to "is it my change?"."""

import re
from collections.abc import Sequence

from bot.core.history.judge import weakest
from bot.core.history.model import Judgement, Standing
from bot.core.reports.names import same_test
from bot.core.runs.verdicts import Cause, Verdict
from bot.features.summary.grouping import Occurrence
from bot.features.summary.model import BaseComparison, Failure, OnBase
from bot.work.history.attempts import stored_name

_REPORTS = re.compile(r"report|result|summar|upload|publish|coverage|annotat|^Post ", re.IGNORECASE)
"""Steps that are likely to fail only because the tests did."""


def past_of(group: Sequence[Occurrence]) -> Judgement | None:
    """Return the group's weakest verdict, with the counts of the test that failed least often."""
    if group[0].run.found.judgements is None:
        return None
    judged = [_judgement(each) or Judgement(Standing.UNKNOWN) for each in group]
    return weakest(sorted(judged, key=lambda each: each.on_branch.failed + each.on_pulls.failed))


def standing_of(first: Occurrence, base: BaseComparison | None, past: Judgement | None) -> Standing:
    """Decide whether a failure is new, broken, flaky or unknown.

    The base branch's runs are read afresh and in full, so they overrule the history.
    """
    on_base, said = base.state if base else None, past.standing if past else Standing.UNKNOWN
    if first.cause is Cause.INFRASTRUCTURE:
        return Standing.INFRASTRUCTURE
    if on_base is OnBase.SAME:
        is_flake = past and past.streak and said is Standing.FLAKY  # which hit that run too
        return Standing.FLAKY if is_flake else Standing.BROKEN
    if on_base is OnBase.WORSE:
        return Standing.NEW
    if past and said is Standing.BROKEN:
        run = first.run.found.explanation.run
        if run.event in ("push", "schedule") and run.head_branch == past.branch:
            return said
        has_passed = on_base in (OnBase.PASSED, OnBase.RETRIED)
        return Standing.FLAKY if past.is_common and has_passed else Standing.UNKNOWN
    agreeing = (None, OnBase.PASSED, OnBase.RETRIED, OnBase.DIFFERENT)
    if said is Standing.NEW and on_base not in agreeing:
        return Standing.UNKNOWN
    is_unseen = not (past and (past.on_branch.failed or past.on_pulls.failed))
    return Standing.NEW if is_unseen and base and base.shows_new else said


def unexplained_steps(failures: Sequence[Failure]) -> tuple[Verdict, ...]:
    """Return the excused jobs that failed in more steps than the base branch accounts for."""
    if not all(failure.standing.is_excuse for failure in failures):
        return ()
    found = {}
    for failure in failures:
        there = failure.base.job if failure.base and failure.on_base is OnBase.SAME else None
        for root in failure.roots if failure.cause is Cause.FAILED else ():
            steps = {name for name in root.job.failed_steps if not _REPORTS.search(name)}
            if len(steps) > 1 and not (there and steps.issubset(there.failed_steps)):
                found[root.job] = root
    return tuple(found.values())


def _judgement(each: Occurrence) -> Judgement | None:
    own = (each.run.found.judgements or {}).get(each.root.job, {})
    if not each.test or each.cause is not Cause.FAILED:
        return own.get(None)
    name = stored_name(each.test.id)
    return own.get(name) or next((own[t] for t in own if t and same_test(t, name)), None)

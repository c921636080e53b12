"""Weigh the base branch's current runs and the history into one answer to "is it my change?"."""

from collections.abc import Sequence

from bot.core.history.judge import weakest
from bot.core.history.model import Judgement, Standing
from bot.core.reports.names import same_test
from bot.core.runs.verdicts import Cause
from bot.features.summary.grouping import Occurrence
from bot.features.summary.model import BaseComparison, OnBase
from bot.work.history.attempts import stored_name


def past_of(group: Sequence[Occurrence]) -> Judgement | None:
    """Of tests that stand alike, the one that was seen least speaks for all."""
    if group[0].run.found.judgements is None:
        return None
    judged = [_judgement(each) or Judgement(Standing.UNKNOWN) for each in group]
    return weakest(sorted(judged, key=lambda each: each.on_branch.failed + each.on_pulls.failed))


def standing_of(first: Occurrence, base: BaseComparison | None, past: Judgement | None) -> Standing:
    """The base branch's runs are read afresh and in full, so they overrule the history."""
    on_base, said = base.state if base else None, past.standing if past else Standing.UNKNOWN
    if first.root.cause is Cause.INFRASTRUCTURE:
        return Standing.INFRASTRUCTURE
    if on_base is OnBase.SAME:
        return Standing.BROKEN
    if on_base is OnBase.WORSE:
        return Standing.NEW
    if past and said is Standing.BROKEN:
        run = first.run.found.explanation.run
        if run.event in ("push", "schedule") and run.head_branch == past.branch:
            return said
        return Standing.FLAKY if past.is_common and on_base is OnBase.PASSED else Standing.UNKNOWN
    if said is Standing.NEW and on_base not in (None, OnBase.PASSED, OnBase.DIFFERENT):
        return Standing.UNKNOWN
    is_unseen = not (past and (past.on_branch.failed or past.on_pulls.failed))
    passed_at_tip = base is not None and on_base is OnBase.PASSED and not base.behind
    return Standing.NEW if is_unseen and passed_at_tip else said


def _judgement(each: Occurrence) -> Judgement | None:
    own = (each.run.found.judgements or {}).get(each.root.job, {})
    if not each.test or each.root.cause is not Cause.FAILED:
        return weakest(own.values()) if own else None
    name = stored_name(each.test.id)
    return own.get(name) or next((own[t] for t in own if t and same_test(t, name)), None)

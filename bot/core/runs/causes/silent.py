"""Cancelled jobs that carry no reason: infer one from the other jobs and the clock."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import takewhile

from bot.core.runs.causes.facts import (
    WIND_DOWN,
    Facts,
    Verdicts,
    earliest,
    follows,
    gap,
    in_order_of_failure,
    span,
)
from bot.core.runs.causes.keys import words
from bot.core.runs.causes.own import allowance, failure, stopped_step
from bot.core.runs.model import RED, Run
from bot.core.runs.verdicts import Cause, Verdict
from bot.core.runs.wordings import STOPPED

_DEFAULT_LIMIT = 360.0
_DAY = 24 * 3600
_AT_ONCE = 60


def infer(verdicts: Verdicts, run: Run) -> None:
    """Try the rules that blame another job first, so that no victim becomes a root."""
    told = [facts for facts in verdicts if facts.said.keys() & STOPPED]
    _apply(verdicts, lambda facts: _like_the_others(facts, told, verdicts))
    _apply(verdicts, _after_a_sibling(verdicts, run))
    _apply(verdicts, _at_a_limit)
    _apply(verdicts, lambda facts: _only_red_mark(facts, verdicts, run))
    _apply(verdicts, _after_a_sibling(verdicts, run))


def _apply(verdicts: Verdicts, rule: Callable[[Facts], Verdict | None]) -> None:
    for facts, verdict in verdicts.items():
        if verdict.cause is Cause.UNKNOWN and facts.interrupted:
            verdicts[facts] = rule(facts) or verdict


def _like_the_others(facts: Facts, told: list[Facts], verdicts: Verdicts) -> Verdict | None:
    """Give a job without a message the cause of those that were stopped with it.

    Jobs that hadn't started get no message, and a paste can be cut short.
    """
    for wanted in (Cause.FAIL_FAST, Cause.CANCELLED_BY_ACTOR, Cause.SUPERSEDED):
        for other in told:
            verdict = verdicts[other]
            if verdict.cause is not wanted or verdict.because == facts.name:
                continue
            apart = gap(other.job.completed_at, facts.job.completed_at)
            if not -_AT_ONCE <= (apart or 0) <= WIND_DOWN:
                continue
            local = wanted is Cause.FAIL_FAST or (
                wanted is Cause.SUPERSEDED and any(level.spec.concurrency for level in other.place)
            )
            if not local or facts.matrices & other.matrices:
                why = f'It has no message of its own, but was cancelled along with "{other.name}".'
                evidence = (why, *verdict.evidence[:1])
                return replace(verdict, job=facts.job, evidence=evidence, inferred=True)
    return None


def _after_a_sibling(verdicts: Verdicts, run: Run) -> Callable[[Facts], Verdict | None]:
    if not any(v.cause is Cause.UNKNOWN and facts.interrupted for facts, v in verdicts.items()):
        return lambda _: None
    last_first = sorted(verdicts, key=lambda facts: -_seconds(facts.job.completed_at))
    finished = _by_matrix(f for f in last_first if f.job.conclusion in ("success", "failure"))
    roots = in_order_of_failure(
        facts
        for facts, verdict in verdicts.items()
        if verdict.cause.is_root and not allowance(facts, run) and _fails_fast(facts, finished)
    )
    siblings = _by_matrix(roots)
    custom = [root for root in roots if _may_be_custom(root)]
    unnumbered = [root for root in roots if not root.matrices]
    outside = [f for f in verdicts if f.interrupted and f.job.conclusion and not f.matrices]

    def rule(facts: Facts) -> Verdict | None:
        alike = (custom if _may_be_custom(facts) else unnumbered) if facts.matrices else roots
        groups = [*(siblings.get(matrix, []) for matrix in sorted(facts.matrices)), alike]
        firsts = (next((r for r in each if _could_stop(r, facts, run)), None) for each in groups)
        if not (fitting := list(filter(None, firsts))):
            return None
        root = earliest(fitting)
        if run.conclusion == "cancelled" and _whole_run_stopped(root, facts, outside):
            return None
        after = gap(root.job.completed_at, facts.job.completed_at)
        when = f" {span(after)} after" if after and after > 0 else ", and"
        why = f'It was cancelled{when} "{root.name}" went wrong'
        where = "in the same matrix" if root.matrices & facts.matrices else "under a like name"
        return Verdict(facts.job, Cause.FAIL_FAST, root.name, (f"{why} {where}.",), inferred=True)

    return rule


def _by_matrix(jobs: Iterable[Facts]) -> dict[str, list[Facts]]:
    rows: dict[str, list[Facts]] = defaultdict(list)
    for facts in jobs:
        for matrix in facts.matrices:
            rows[matrix].append(facts)
    return rows


def _seconds(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0


def _fails_fast(root: Facts, finished: Mapping[str, list[Facts]]) -> bool:
    """Whether the matrix has `fail-fast` on.

    A sibling that worked on long after the failure shows that `fail-fast` is off.
    """
    written = [level.spec.fail_fast for level in root.place if level.spec.has_matrix]
    if written and len(written) == len(root.matrices):
        return any(written)

    def ended_later(facts: Facts) -> bool:
        return (gap(root.job.completed_at, facts.job.completed_at) or 0) > _AT_ONCE

    return not any(
        (gap(facts.job.started_at, root.job.completed_at) or 0) >= 0
        for matrix in root.matrices
        for facts in takewhile(ended_later, finished.get(matrix, ()))
    )


def _could_stop(root: Facts, facts: Facts, run: Run) -> bool:
    if root.matrices & facts.matrices:
        if facts.job.conclusion == RED and facts.failed_step and not facts.said:
            return False  # with `--verbose`, a second failure looks just the same
        return follows(root, facts) is not False
    if root.place or facts.place or run.conclusion == "cancelled":
        return False
    return words(root.name)[:1] == words(facts.name)[:1] and bool(follows(root, facts, _AT_ONCE))


def _may_be_custom(facts: Facts) -> bool:
    """`Test 3.11 (linux)` and `Test 3.12 (macos)` can be one matrix; default names can't."""
    return all(" " in title for title in facts.matrices)


def _whole_run_stopped(root: Facts, facts: Facts, outside: list[Facts]) -> bool:
    """In a cancelled run, only close timing within the one matrix points to fail-fast."""
    return not follows(root, facts, _AT_ONCE) or any(
        other.job.steps
        and abs(gap(other.job.completed_at, facts.job.completed_at) or 0) <= _AT_ONCE
        for other in outside
    )


def _at_a_limit(facts: Facts) -> Verdict | None:
    job, took = facts.job, facts.job.duration
    if took is None:
        return None
    if not job.steps and not job.runner and abs(took - _DAY) <= WIND_DOWN:
        why = "It was cancelled after waiting for a day, GitHub's limit for finding a runner."
        return Verdict(job, Cause.INFRASTRUCTURE, evidence=(why,), inferred=True)
    written = facts.spec.timeout_minutes if facts.spec else None
    minutes = written or _DEFAULT_LIMIT
    # A short limit gets a short margin, or any cancellation would seem to fit it.
    margin = min(WIND_DOWN, max(_AT_ONCE, minutes * 6))
    if job.never_ran or not -2 <= took - minutes * 60 <= margin:
        return None
    limit = "its timeout-minutes" if written else "GitHub's default limit"
    why = f"It was cancelled after {span(took)}, and {limit} is {minutes:g} minutes."
    return Verdict(job, Cause.TIMEOUT, evidence=(why,), inferred=True, step=stopped_step(facts))


def _only_red_mark(facts: Facts, verdicts: Verdicts, run: Run) -> Verdict | None:
    """An `X` in a run that failed is a failure, unless a sibling could have stopped it."""
    if facts.job.conclusion != RED or facts.said or run.conclusion != "failure":
        return None
    red = [other for other in verdicts if other.job.conclusion in (RED, "failure")]
    rivals = [other for other in red if other is not facts and other.matrices & facts.matrices]
    if not facts.failed_step or rivals:
        return None
    return replace(failure(facts), inferred=True)

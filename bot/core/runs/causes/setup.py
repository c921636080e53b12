"""Failures in the runner's own steps, before any step of the repository ran."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

from bot.core.runs.causes.facts import Facts
from bot.core.runs.verdicts import Cause, Verdict

_RUNNERS_STEP = re.compile(r"Set up (?:job|runner)|Initialize containers|Pull \S+[/:]\S+")
_WORKFLOW_AT_FAULT = re.compile(
    r"unable to resolve action.*(?:not found|unable to find)|can't find 'action\.ya?ml'"
    r"|(?:is|are) not allowed|must be pinned|deprecated version|is not valid|invalid reference"
    r"|manifest (?:for .* )?(?:unknown|not found)|repository does not exist"
    r"|failed to load .*action",
    re.IGNORECASE,
)
_LOG_TAIL = 8_000


def setup_failure(facts: Facts) -> Verdict | None:
    """Blame the infrastructure for a job that failed in the runner's own first steps.

    A misspelt action or image fails there too, but that is the workflow's own fault.
    """
    job, step = facts.job, facts.failed_step
    ran = [*takewhile(lambda each: each is not step, job.steps), step] if step else []
    if not ran or not all(_RUNNERS_STEP.fullmatch(each.name) for each in ran):
        return None
    said = [*(text[:600] for text in facts.errors), *(job.log or "")[-_LOG_TAIL:].splitlines()]
    if any(map(_WORKFLOW_AT_FAULT.search, said)):
        return None
    why = f'It failed in the runner\'s step "{ran[-1].name}", before any step of the workflow ran.'
    return Verdict(job, Cause.INFRASTRUCTURE, evidence=(why,), inferred=True, step=step)


def reconsidered(verdict: Verdict, excerpt: Iterable[str]) -> Verdict:
    """Judge a failure in the runner's steps again, once its log has been read."""
    is_early = verdict.step and _RUNNERS_STEP.fullmatch(verdict.step.name)
    if not (verdict.cause is Cause.INFRASTRUCTURE and verdict.inferred and is_early):
        return verdict
    if not any(map(_WORKFLOW_AT_FAULT.search, excerpt)):
        return verdict
    why = "Its log blames an action or image that the workflow names."
    return replace(verdict, cause=Cause.FAILED, evidence=(why,))

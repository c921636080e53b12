"""Cancellations of the whole run: by the workflow itself, by the App, or for a closed pull."""

import re
from dataclasses import replace

from bot.core.runs.causes.facts import WIND_DOWN, Facts, Verdicts, earliest, follows, gap
from bot.core.runs.causes.own import failure
from bot.core.runs.model import RED, Run, Step
from bot.core.runs.verdicts import Cause, Verdict
from bot.core.runs.wordings import MessageKind
from bot.core.runs.workflows import StepSpec

_OWN_TOKEN = "github-actions[bot]"
_PROMPTLY = 45
_CANCELS_CODE = re.compile(
    r"run cancel|/(?:force-)?cancel\b|cancelWorkflowRun|cancel[-_](?:action|workflow|run)", re.I
)
# Not "Clean up on cancel" or "Cancel the Slurm job", which run because of a cancellation.
_CANCELS_NAME = re.compile(
    r"^\W*(?:cancel(?:l?ing)?|abort|fail.?fast)\W*$|\bfail.?fast\b"
    r"|\b(?:cancel(?:l?ing)?|abort|stop|kill)[\W_](?!prev|old|redund|dupl|outd|stale|supers)"
    r"(?:.{0,30}[\W_])?(?:workflows?|runs?|builds?|jobs|others|siblings|shards|matrix|everything"
    r"|ci|pipeline|fail\w*)\b",
    re.IGNORECASE,
)


def whole_run(verdicts: Verdicts, run: Run) -> None:
    stopped = [
        facts
        for facts, verdict in verdicts.items()
        if verdict.cause is Cause.CANCELLED_BY_ACTOR
        or (verdict.cause is Cause.UNKNOWN and facts.interrupted)
    ]
    if run.cancel_reason:
        _by_the_app(stopped, verdicts, run.cancel_reason)
    elif stopped:
        _by_itself(stopped, verdicts, run)


def note_closed_pull(verdicts: Verdicts, run: Run) -> None:
    """Explain the jobs that were cancelled just after their pull request closed.

    GitHub has no message for this: a repository's clean-up workflow does the cancelling.
    """
    event = "merged" if run.pull_merged else "closed"
    for facts, verdict in verdicts.items():
        after = gap(run.pull_closed_at, facts.job.completed_at)
        cancelled = verdict.cause in (Cause.CANCELLED_BY_ACTOR, Cause.SUPERSEDED) or (
            verdict.cause is Cause.UNKNOWN and facts.interrupted
        )
        if cancelled and after is not None and 0 <= after <= 2 * WIND_DOWN:
            note = f"The pull request was {event} just before."
            verdicts[facts] = replace(verdict, evidence=(*verdict.evidence, note))


def _by_the_app(stopped: list[Facts], verdicts: Verdicts, reason: str) -> None:
    login = next(filter(None, (verdicts[facts].because for facts in stopped)), None)
    if login and not login.endswith("[bot]"):  # the reason is noted first, and our call was lost
        return
    ends = [facts.job.completed_at for facts in stopped if facts.job.completed_at]
    for facts in stopped:
        verdict = verdicts[facts]
        if verdict.cause is Cause.CANCELLED_BY_ACTOR:
            verdicts[facts] = replace(verdict, evidence=(reason, *verdict.evidence))
        elif (gap(facts.job.completed_at, max(ends, default=None)) or 0) <= WIND_DOWN:
            cause = Cause.CANCELLED_BY_ACTOR
            verdicts[facts] = Verdict(facts.job, cause, login, (reason,), inferred=True)


def _by_itself(stopped: list[Facts], verdicts: Verdicts, run: Run) -> None:
    """Blame a failure for a cancel that the run's own later step or job made."""
    logins = {verdicts[facts].because or "" for facts in stopped} - {""}
    by_person = any(not login.endswith("[bot]") for login in logins)
    cancellers = {
        facts: how
        for facts, verdict in verdicts.items()
        if (verdict.cause.is_root or facts in stopped) and (how := _cancelling(facts, by_person))
    }
    if not cancellers and not by_person:
        cancellers = _through_a_job(verdicts)
    if not cancellers and logins == {_OWN_TOKEN} and not run.workflow and not run.pull_closed_at:
        cancellers = _just_before(stopped, verdicts)
    timely = [
        facts
        for facts in cancellers
        if any(follows(facts, other) is not False for other in stopped)
    ]
    if not timely:
        return
    # A victim's step can fail on the signal, and then its own `if: failure()` step runs too.
    root = earliest(timely)
    how = cancellers[root]
    verdict = verdicts[root] if verdicts[root].cause.is_root else failure(root)
    verdicts[root] = replace(
        verdict, evidence=(*verdict.evidence, how), inferred=verdict.inferred or root in stopped
    )
    for facts in stopped:
        if facts is not root and follows(root, facts, within=2 * WIND_DOWN) is not False:
            said = verdicts[facts].evidence[:1] if MessageKind.ACTOR in facts.said else ()
            why = f'The workflow cancelled its own run after "{root.name}" failed.'
            verdicts[facts] = Verdict(facts.job, Cause.FAIL_FAST, root.name, (*said, why), True)


def _cancelling(facts: Facts, by_person: bool) -> str | None:
    """Say how this job cancelled the run. With a person's token, a step's name must be clearer."""
    if facts.failed_step:
        steps = facts.job.steps
        for step in steps[steps.index(facts.failed_step) + 1 :]:
            if step.conclusion in ("success", "cancelled", RED) and _cancels(
                facts, step, by_person
            ):
                return f'Its step "{step.name}" then cancelled the run.'
    elif not facts.job.steps and facts.job.conclusion == "failure" and not by_person:
        for spec in facts.spec.steps if facts.spec else ():
            if _cancels_on_failure(spec):
                return f'Its step "{spec.name}" cancels the run after a failure.'
    return None


def _cancels(facts: Facts, step: Step, by_person: bool) -> bool:
    if (spec := facts.written(step)) and _cancels_on_failure(spec):
        return True
    if spec and "cancelled()" in spec.condition and "failure()" not in spec.condition:
        return False
    named = bool(_CANCELS_NAME.search(step.name) or _CANCELS_CODE.search(step.name))
    return named and not step.name.startswith("Post ") and (not by_person or "fail" in step.name)


def _cancels_on_failure(spec: StepSpec) -> bool:
    return "fail" in spec.condition and bool(_CANCELS_CODE.search(f"{spec.uses} {spec.code}"))


def _through_a_job(verdicts: Verdicts) -> dict[Facts, str]:
    """Find the roots after which a job such as `cancel-on-failure` started."""
    for job, verdict in verdicts.items():
        if verdict.cause is Cause.SKIPPED or verdict.cause.is_root or not _is_canceller(job):
            continue
        needs = job.spec.needs if job.spec else ()
        found = {
            root: f'The job "{job.name}" then cancelled the run.'
            for root, own in verdicts.items()
            if own.cause.is_root
            and (not needs or not root.place or root.place[0].spec.id in needs)
            and _came_after(job, root)
        }
        if found:
            return found
    return {}


def _just_before(stopped: list[Facts], verdicts: Verdicts) -> dict[Facts, str]:
    """Find the failures right after which a workflow's own token cancelled the run."""
    first = earliest(stopped)
    return {
        root: "The run was cancelled with a workflow's own token moments later."
        for root, verdict in verdicts.items()
        if (root in stopped and _went_on(root))
        or (
            verdict.cause.is_root
            and 0 < (gap(root.job.completed_at, first.job.completed_at) or 0) <= _PROMPTLY
        )
    }


def _went_on(facts: Facts) -> bool:
    """Whether a step failed before the cancel hit a later one, so not because of the cancel."""
    results = [step.conclusion for step in facts.job.steps]
    return "failure" in results and "cancelled" in results[results.index("failure") :]


def _is_canceller(facts: Facts) -> bool:
    if facts.job.never_ran:
        return False
    if facts.spec and facts.spec.steps:
        return any(_CANCELS_CODE.search(f"{step.uses} {step.code}") for step in facts.spec.steps)
    return bool(_CANCELS_NAME.search(facts.name))


def _came_after(job: Facts, root: Facts) -> bool:
    after = gap(root.failed_at, job.job.completed_at)
    if after is None:
        return bool(job.spec and job.spec.needs) or "fail" in job.name.lower()
    return after >= 0

"""The verdict that a job's own record gives, before it is compared with the others."""

import re
from dataclasses import replace

from bot.core.runs.causes.expressions import truth
from bot.core.runs.causes.facts import Facts, quote
from bot.core.runs.causes.setup import setup_failure
from bot.core.runs.model import RED, Run, Step
from bot.core.runs.verdicts import Cause, Verdict
from bot.core.runs.wordings import MessageKind

_NO_SPACE = re.compile(r"No space left on device|not enough space on the disk|\bENOSPC\b", re.I)
_ROOTS = {
    MessageKind.NO_RUNNER: Cause.INFRASTRUCTURE,
    MessageKind.OUTAGE: Cause.INFRASTRUCTURE,
    MessageKind.BILLING: Cause.INFRASTRUCTURE,
    MessageKind.JOB_TIMEOUT: Cause.TIMEOUT,
    MessageKind.DISK_FULL: Cause.INFRASTRUCTURE,
    MessageKind.RUNNER_LOST: Cause.INFRASTRUCTURE,
}


def own_verdict(facts: Facts, run: Run) -> Verdict:
    job = facts.job
    if job.conclusion is None and job.status not in (None, "completed"):
        return Verdict(job, Cause.RUNNING)
    if job.conclusion == "success" and not (facts.failed_step and _may_fail(facts)):
        return Verdict(job, Cause.PASSED)
    if job.conclusion in ("skipped", "neutral"):
        return Verdict(job, Cause.SKIPPED)
    if verdict := _stopped(facts) or went_wrong(facts):
        return verdict
    if job.conclusion is None and run.conclusion == "success" and not facts.interrupted:
        return Verdict(job, Cause.PASSED, inferred=True) if job.annotations else _unknown(facts)
    return _unknown(facts)


def went_wrong(facts: Facts) -> Verdict | None:
    """The root's verdict that its own evidence supports, if it does."""
    job = facts.job
    for kind, cause in _ROOTS.items():
        if message := facts.said.get(kind):
            verdict = Verdict(job, cause, evidence=(quote(message),), step=stopped_step(facts))
            return replace(verdict, disk_full=kind is MessageKind.DISK_FULL)
    if job.conclusion == "timed_out":
        return Verdict(job, Cause.TIMEOUT, evidence=("GitHub marks it as timed out.",))
    if facts.interrupted:
        return None
    if (
        job.conclusion == "failure"
        and not facts.failed_step
        and MessageKind.EXIT_CODE not in facts.said
    ):
        step = next((step for step in job.steps if step.conclusion is None), None)
        if step and job.steps[0].conclusion and not facts.errors:
            why = f'It ended while the step "{step.name}" ran, as when a runner is lost.'
            return Verdict(job, Cause.INFRASTRUCTURE, None, (why,), inferred=True, step=step)
        if job.never_ran and not facts.errors:
            return None
    shown = facts.failed_step or facts.errors or facts.said.keys() - {MessageKind.LOW_DISK}
    return failure(facts) if job.conclusion == "failure" or shown else None


def failure(facts: Facts) -> Verdict:
    """The verdict for a job that is known to have failed."""
    job, step = facts.job, facts.failed_step
    if late := facts.said.get(MessageKind.STEP_TIMEOUT):
        named = next((step for step in job.steps if step.name == late.detail), step)
        # Under `continue-on-error`, a step that timed out passes, and isn't why the job failed.
        if not step or not named or named.conclusion != "success":
            return Verdict(job, Cause.TIMEOUT, evidence=(quote(late),), step=named)
    if early := setup_failure(facts):
        return early
    evidence = [_how_it_failed(facts)]
    if low := facts.said.get(MessageKind.LOW_DISK):
        left = f": {low.detail} MB were left" if low.detail else ""
        evidence.append(f"The runner warned that its disk was nearly full{left}.")
    if _disk_filled(facts):
        evidence.append("It reports that no space was left on the disk.")
    elif not (low and low.detail == "0"):
        spec = facts.written(step) if step else None
        folder = spec.folder if spec else ""
        return Verdict(job, Cause.FAILED, evidence=tuple(evidence), step=step, folder=folder)
    return Verdict(
        job,
        Cause.INFRASTRUCTURE,
        evidence=tuple(evidence),
        inferred=True,
        step=step,
        disk_full=True,
    )


def allowance(facts: Facts, run: Run) -> str | None:
    """Say what shows that a root ran under `continue-on-error`."""
    if _may_fail(facts):
        return "The workflow lets it fail: continue-on-error is set."
    if run.conclusion == "success":
        return "The run passed all the same, as it does under continue-on-error."
    return None


def stopped_step(facts: Facts) -> Step | None:
    ends = ("cancelled", "failure", RED, None)
    return next((step for step in facts.job.steps if step.conclusion in ends), None)


def _may_fail(facts: Facts) -> bool:
    if not facts.spec or not facts.spec.continue_on_error:
        return False
    row = facts.place[-1].row
    return bool(truth(facts.spec.continue_on_error, {"matrix": row.values} if row else {}))


def _stopped(facts: Facts) -> Verdict | None:
    """Return the verdict of a message that says why the job was stopped.

    It outranks a failed step, since the signal that stops a job often fails one.
    """
    for kind, cause in (
        (MessageKind.FAIL_FAST, Cause.FAIL_FAST),
        (MessageKind.SUPERSEDED, Cause.SUPERSEDED),
        (MessageKind.ACTOR, Cause.CANCELLED_BY_ACTOR),
    ):
        if message := facts.said.get(kind):
            evidence = [quote(message)]
            if code := facts.said.get(MessageKind.EXIT_CODE):
                evidence.append(f"It also shows exit code {code.detail}, as stopped jobs often do.")
            key = message.detail if kind is MessageKind.FAIL_FAST else None
            return Verdict(facts.job, cause, message.detail, tuple(evidence), key=key)
    return None


def _how_it_failed(facts: Facts) -> str:
    step, code = facts.failed_step, facts.said.get(MessageKind.EXIT_CODE)
    if step or code:
        subject = f'The step "{step.name}"' if step else "A step"
        return f"{subject} failed{f' with exit code {code.detail}' if code else ''}."
    if facts.job.conclusion == "failure":
        return "GitHub marks it as failed."
    return "It reports an error, and no cancellation."


def _disk_filled(facts: Facts) -> bool:
    """Look at the errors, and at the few lines of the log before the last one."""
    log = facts.job.log or ""
    end = log.rfind("##[error]") if "##[error]" in log else len(log)
    last_lines = log[max(end - 4000, 0) : end].splitlines()[-10:]
    return any(
        _NO_SPACE.search(text) and "assert" not in text.lower()
        for text in (*facts.errors, *last_lines)
    )


def _unknown(facts: Facts) -> Verdict:
    job = facts.job
    if job.conclusion == RED:
        ending = "gh marks it with an X, which stands for both failed and cancelled."
    elif facts.interrupted:
        ending = "It was cancelled."
    elif job.conclusion == "failure":
        ending = "It failed before any step ran."
    elif job.conclusion:
        ending = f'It ended as "{job.conclusion}".'
    else:
        return Verdict(job, Cause.UNKNOWN, evidence=("The input shows no result and no error.",))
    if job.annotations is None:
        checked = "Its annotations, where GitHub gives the reason, weren't available."
    else:
        checked = "No annotation gives a reason."
    return Verdict(job, Cause.UNKNOWN, evidence=(ending, checked))

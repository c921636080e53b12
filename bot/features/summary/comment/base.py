"""What the base branch shows about a failure, in words."""

from bot.core.accuracy.words import describe
from bot.core.base import markdown as md
from bot.core.base.plain import count
from bot.core.runs.verdicts import Cause
from bot.features.summary.model import BaseComparison, Failure, OnBase

_SENTENCES = {
    OnBase.SAME: "The same failure is {where}.",
    OnBase.PARTLY: "Some of these, but not all, fail like this {where}.",
    OnBase.WORSE: "**Far worse than** {where}, where the mismatch is smaller{size_note}.",
    OnBase.DIFFERENT: "{It} is also red {where}, but in another way{size_note}.",
    OnBase.UNCLEAR: "{It} is also red {where}, but the errors say too little to be compared.",
    OnBase.JOB_RED: "The job is also red {where}, but nothing shows this error there.",
    OnBase.OTHER_JOB: "This error is {where} only in another job, {job}.",
    OnBase.NOT_RUN: "The step that failed was skipped {where}.",
    OnBase.RETRIED: "The job passed {where}, but only on a re-run.",
    OnBase.PASSED: "The same {jobs} passed {where}.",
}
_IN_BRIEF = {
    OnBase.SAME: "also on {}",
    OnBase.PARTLY: "partly on {} too",
    OnBase.WORSE: "far worse than on {}",
    OnBase.DIFFERENT: "another error on {}",
    OnBase.UNCLEAR: "red on {} too, not comparable",
    OnBase.JOB_RED: "its job is red on {} too",
    OnBase.OTHER_JOB: "in another job on {}",
    OnBase.NOT_RUN: "its step was skipped on {}",
    OnBase.RETRIED: "its job needed a re-run on {}",
    OnBase.PASSED: "its job passed on {}",
}


def base_sentence(failure: Failure) -> str:
    """Say what the base branch shows, or nothing if it has no current run."""
    if (base := failure.base) is None:
        return ""
    where = md.link(f"on {_branch(base)}", base.job.url if base.job else base.run.url)
    where += f" ({count(base.behind, 'commit')} behind its tip)" if base.behind else ""
    if base.was_red and base.state is OnBase.PASSED:
        where += ", but that branch was failing when this run began"
    if failure.cause is Cause.TIMEOUT and base.state is OnBase.SAME:
        return f"The same job also timed out {where}."
    if failure.cause is Cause.TIMEOUT and base.state is OnBase.UNCLEAR:
        return f"The same job also timed out {where}, but perhaps at another point."
    noun = "test" if failure.tests and failure.cause is Cause.FAILED else "job"
    several = (failure.test_count if noun == "test" else len(failure.roots)) > 1
    it = f"one of these {noun}s" if several else f"this {noun}"
    size = md.text(describe(base.mismatch)) if base.mismatch else ""
    return _SENTENCES[base.state].format(
        where=where,
        It=it.capitalize(),
        size_note=f" ({size})" if size else "",
        job=md.code(base.job.name) if base.job else "",
        jobs="job" if len(failure.roots) == 1 else "jobs",
    )


def base_in_brief(failure: Failure) -> str:
    return _IN_BRIEF[failure.base.state].format(_branch(failure.base)) if failure.base else ""


def _branch(base: BaseComparison) -> str:
    return md.code(base.run.head_branch or "the base branch")

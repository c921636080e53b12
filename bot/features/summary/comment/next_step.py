"""The one thing that the reader should do next."""

import re
import shlex

from bot.core.base import markdown as md
from bot.core.config.model import Config
from bot.core.history.model import Standing
from bot.core.loosen.figures import is_near
from bot.core.runs.choosing import is_for_pull, queued_pull
from bot.core.runs.model import Run
from bot.core.runs.verdicts import Cause
from bot.core.runs.wordings import MessageKind
from bot.features.summary.comment.failures import job_link, step_names
from bot.features.summary.model import Failure, OnBase, Summary
from bot.work.commands.model import to_type

_MAX_SKIPPED = 3
_INLINE_COMMAND = 100


def next_step(summary: Summary, config: Config) -> str:
    """Say what to do about the first failure, which is the likeliest to be the change's own."""
    step = _for_failure(summary, config) if summary.failures else _without_failure(summary, config)
    return f"**Next:** {step}" if step else ""


def reproduce(failure: Failure) -> str:
    if not (command := failure.command) or failure.cause is not Cause.FAILED:
        return ""
    if "\n" in command or len(command) > _INLINE_COMMAND:
        return f"Reproduce it with:\n\n{md.fence([command], 'sh')}"
    return f"Reproduce it with {md.code(command)}"


def why_no_skip(summary: Summary, config: Config) -> str:
    """Explain why a tracked mismatch on a pull request started no skip."""
    tests = (note for failure in summary.failures for note in failure.tests)
    if not (
        summary.on_pull and config.skips.enabled and any(n.mismatch and n.tickets for n in tests)
    ):
        return ""
    return md.details(
        "Why this run starts no skip",
        "Only a failure on the main branch or a release branch starts one, since a skip must never "
        "hide a regression that a pull request brings.",
    )


def _for_failure(summary: Summary, config: Config) -> str:
    failure = summary.failures[0]
    if summary.unexplained_steps:
        root = summary.unexplained_steps[0]
        steps = step_names(root.job.failed_steps)
        return f"Read the log of {job_link(root)}: {steps} failed, perhaps for different reasons."
    if failure.cause is Cause.INFRASTRUCTURE:
        rerun = _rerun(summary, failure.run, config)
        if first := _before_a_rerun(failure):
            return f"{first} Then {rerun[0].lower()}{rerun[1:]}"
        return "A re-run didn't help, so check the runner." if failure.repeated else rerun
    past = failure.past
    if past and past.is_fixed_since and not past.is_vague and failure.on_base is OnBase.PASSED:
        branch = md.code(past.branch or "")
        return f"Update this branch: {branch} had this failure when the run began, and now passes."
    if failure.standing is Standing.FLAKY and not failure.repeated:
        return _rerun(summary, failure.run, config)
    if failure.base and failure.on_base is OnBase.SAME:
        branch = md.code(failure.base.run.head_branch or "the base branch")
        fix = f"Update this branch once {branch} is fixed"
        skip = _skip(summary, failure, config)
        if skip and all(is_near(note.mismatch) and note.test.frames for note in failure.tests):
            tests = " ".join(_typed(note.test.id) for note in failure.tests)
            loosen = to_type(f"loosen {tests}", config)
            return f"{fix}, widen the tolerance there with {loosen}, or propose a skip with {skip}"
        return f"{fix}, or propose a skip there with {skip}" if skip else f"{fix}."
    log = md.link(f"the {'job' if failure.run.source else 'step'}'s log", failure.roots[0].url)
    if failure.cause is Cause.TIMEOUT:
        return f"See where {log} ends, and fix the hang or raise the time limit."
    return reproduce(failure) or f"Read {log}."


def _without_failure(summary: Summary, config: Config) -> str:
    for group in summary.stopped if summary.on_pull and not summary.live else ():
        has_no_result = group.verdicts[0].cause in (Cause.FAIL_FAST, Cause.UNKNOWN)
        if has_no_result and _can_type_rerun(summary, group.run):
            return f"Comment {to_type('rerun failed', config)} to run them."
    return ""


def _before_a_rerun(failure: Failure) -> str:
    if MessageKind.BILLING in failure.said:
        return "Ask an owner to check the account's billing and spending limit."
    is_full = failure.roots[0].disk_full or MessageKind.LOW_DISK in failure.said
    return "Make room on the runner's disk." if is_full else ""


def _rerun(summary: Summary, run: Run, config: Config) -> str:
    if _can_type_rerun(summary, run):
        return f"Comment {to_type('rerun', config)}."
    if run.source:
        return f"Run the job again from {md.link('the page of its build', run.url)}."
    if queued_pull(run) and summary.on_pull:
        return "Add the pull request to the merge queue again."
    return f"Re-run the job from {md.link('the page of its run', run.url)}."


def _can_type_rerun(summary: Summary, run: Run) -> bool:
    """Whether `/rerun` reaches the run: only those of Actions on the pull request's branch."""
    own_branches = {each.head_branch for each in summary.runs if is_for_pull(each)} - {None}
    is_own = not own_branches or run.head_branch in own_branches
    return summary.on_pull and is_own and not (run.source or queued_pull(run))


def _skip(summary: Summary, failure: Failure, config: Config) -> str:
    """Offer `/skip` for a few tests. Many that fail together are a breakage to be fixed."""
    total = sum(each.test_count for each in summary.failures) + sum(summary.unread_tests.values())
    few = 0 < failure.test_count <= _MAX_SKIPPED and total <= config.skips.max_failures
    whole_file = any(note.test.id.endswith(".py") for note in failure.tests)
    if whole_file or not (few and summary.on_pull and failure.cause is Cause.FAILED):
        return ""
    tickets = set.intersection(*(set(note.tickets or ()) for note in failure.tests))
    ticket = next((each for each in failure.tests[0].tickets or () if each in tickets), "new")
    tests = " ".join(_typed(note.test.id) for note in failure.tests)
    return to_type(f"skip {tests} --ticket {ticket}", config)


def _typed(test: str) -> str:
    return test if re.fullmatch(r"[^\s'\"`]+", test) else shlex.quote(test)

"""What each policy, and the cancel command, may touch.

A policy reacts to a moment: a close, a push or a failure. It leaves alone whatever started after
that moment, since the moment itself or a person who knew of it started that.
"""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from bot.core.base.errors import RefusedError, did_you_mean
from bot.core.base.job_names import matches
from bot.core.base.pulls import Pull, PullState
from bot.core.config.model import Policy
from bot.core.runs.choosing import is_for_pull
from bot.core.runs.model import Job, Run
from bot.core.runs.verdicts import Cause, Explanation
from bot.features.control.model import Cancels, Retries
from bot.work.findings.failing import RunTests
from bot.work.findings.model import Findings

_PROTECTED_EVENTS = ("merge_group", "release")
_QUEUE_BRANCHES = "gh-readonly-queue/"
_NOT_RETRIED = (Cause.CANCELLED_BY_ACTOR, Cause.SUPERSEDED, Cause.UNKNOWN, Cause.RUNNING)


def is_named(run: Run, globs: Collection[str]) -> bool:
    """Whether a glob matches the run's workflow, by name or by file.

    `run-name` can make the name differ in each run.
    """
    return matches(run.name or "", globs) or matches((run.path or "").rpartition("/")[2], globs)


def is_protected(run: Run, repo: str, *, on_trunk: bool) -> bool:
    """Whether no policy may cancel the run.

    `on_trunk` goes by the branch's name alone, which proves nothing for a fork.
    """
    queued = (run.head_branch or "").startswith(_QUEUE_BRANCHES)
    return run.event in _PROTECTED_EVENTS or (run.head_repository == repo and (on_trunk or queued))


def covers(policy: Policy, run: Run, *, protected: bool) -> bool:
    return is_named(run, policy.workflows) and (policy.include_protected or not protected)


def is_live(run: Run) -> bool:
    return run.status != "completed"


def belongs_to(run: Run, pull: Pull) -> bool:
    """Whether the run is of this pull request's branch.

    Two forks can have the same branch, and of deleted ones only the commit tells them apart.
    """
    return (
        (is_for_pull(run) or run.event == "push")
        and (run.head_repository, run.head_branch) == (pull.head_repository, pull.head_branch)
        and (pull.head_repository is not None or run.head_sha == pull.head_sha)
    )


def is_needed(run: Run, pulls: Iterable[Pull]) -> bool:
    """Whether an open pull request is at this run's commit."""
    return any(
        pull.state is PullState.OPEN and belongs_to(run, pull) and pull.head_sha == run.head_sha
        for pull in pulls
    )


def left_by_close(runs: Iterable[Run], pull: Pull, others: Sequence[Pull]) -> list[Run]:
    if pull.state is PullState.OPEN:
        return []
    return _unneeded(runs, pull, others, pull.closed_at)


def superseded(
    runs: Iterable[Run], pull: Pull, others: Sequence[Pull], pushed_at: datetime
) -> list[Run]:
    """Return the runs of older commits that nobody needs.

    Only those that started before the push count: the pull request may not show a still newer
    commit yet.
    """
    older = (run for run in runs if run.head_sha != pull.head_sha)
    return _unneeded(older, pull, others, pushed_at)


def asked_to_cancel(runs: Sequence[Run], words: str) -> list[Run]:
    """What `/cancel WORDS` means among a pull request's live runs."""
    named = [run for run in runs if not words or is_named(run, [words])]
    if runs and not named:
        names = sorted({run.name or "" for run in runs})
        hint = did_you_mean(words, names) or f" Live now: {', '.join(names)}."
        raise RefusedError(f"No live run of this pull request is called {words!r}.{hint}")
    return named


def cheap_failure(explanation: Explanation, globs: Collection[str]) -> Job | None:
    """Return a job that the globs name, and whose own step failed in this attempt.

    A lost runner doesn't count, since it says nothing about the code.
    """
    run = explanation.run
    failed = (
        root.job
        for root in explanation.roots
        if root.cause is Cause.FAILED and not root.allowed and root.job.attempt == run.attempt
    )
    return next((job for job in failed if matches(job.name, globs)), None)


def on_same_change(runs: Iterable[Run], source: Run) -> list[Run]:
    """The live runs that test the same change as `source`, itself included."""
    place = (source.head_repository, source.head_branch, source.head_sha)
    return [
        run
        for run in runs
        if is_live(run)
        and _tests_a_change(run)
        and _tests_a_change(source)
        and (run.head_repository, run.head_branch, run.head_sha) == place
    ]


def started_before(run: Run, moment: datetime | None) -> bool:
    """Whether the run surely started before the moment.

    Times are in whole seconds, so a run of the same second may have come after.
    """
    started = run.started_at or run.created_at
    return started is not None and moment is not None and started < moment


def started_after(run: Run, moment: datetime) -> bool:
    started = run.started_at or run.created_at
    return started is not None and started > moment


def may_cancel(policy: str, run: Run, cancels: Cancels) -> bool:
    """Whether the policy may cancel this attempt.

    An attempt is cancelled only once, and a run that somebody restarted after this policy cancelled
    it is left alone.
    """
    return not cancels.of(run.attempt) and all(cancel.policy != policy for cancel in cancels.made)


def has_retries_left(run: Run, retries: Retries, limit: int) -> bool:
    """Whether the policy may re-run it again.

    The present attempt is noted only if its re-run never came about, so it doesn't count.
    """
    return len(set(retries.attempts) - {run.attempt}) < limit


def is_all_infrastructure(found: Findings) -> bool:
    """Whether every red job is an infrastructure fault.

    Jobs that may fail count too, since re-running the failed jobs takes them along.
    """
    explanation = found.explanation
    return (
        bool(explanation.roots)
        and _ended_by_itself(explanation)
        and all(root.cause is Cause.INFRASTRUCTURE for root in explanation.roots)
        and all(root.job.annotations is not None for root in explanation.roots)
        and not any(_had_failed(root.job) for root in explanation.roots)
        and not any(log.tests for log in found.logs.values())
    )


def is_all_proved_flaky(found: Findings) -> bool:
    """Whether each failure has passed on the same code before, outside a fork."""
    explanation, tests = found.explanation, RunTests(found)
    roots = explanation.blocking_roots
    judged = [(found.judgements or {}).get(root.job, {}) for root in roots]
    return (
        bool(roots)
        and _ended_by_itself(explanation)
        and all(
            len(own) >= max(1, tests.count(r.job)) for r, own in zip(roots, judged, strict=True)
        )
        and all(each.own_proofs and not each.streak for own in judged for each in own.values())
    )


def _ended_by_itself(explanation: Explanation) -> bool:
    stopped = any(verdict.cause in _NOT_RETRIED for verdict in explanation.verdicts)
    return not (stopped or explanation.run.cancel_reason)


def _had_failed(job: Job) -> bool:
    """Whether a step failed before the runner's trouble came in a later one."""
    ends = [step.conclusion for step in job.steps if step.started_at]
    later = ends[ends.index("failure") + 1 :] if "failure" in ends else []
    return any(end not in ("success", "skipped") for end in later)


def _unneeded(
    runs: Iterable[Run], pull: Pull, others: Sequence[Pull], moment: datetime | None
) -> list[Run]:
    return [
        run
        for run in runs
        if is_live(run)
        and belongs_to(run, pull)
        and started_before(run, moment)
        and not is_needed(run, others)
    ]


def _tests_a_change(run: Run) -> bool:
    """Whether a change started the run. One that a person or timer started is always wanted."""
    return is_for_pull(run) or run.event in ("push", "merge_group")

"""A run's findings as attempts of the history. A fork writes the names, so all is capped."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from bot.core.accuracy.identity import identify
from bot.core.accuracy.judge import mismatch
from bot.core.base.plain import one_line
from bot.core.base.pulls import Pull
from bot.core.base.secrets import redact
from bot.core.builds.model import SUBMITTED
from bot.core.history.judge import judge
from bot.core.history.model import (
    TIMED_OUT,
    Attempt,
    Conclusion,
    Fault,
    Judgement,
    digest,
    fault_of,
    number_for,
)
from bot.core.history.sightings import Past
from bot.core.logs.model import FailingTest, LogFacts
from bot.core.runs.causes.explain import explain
from bot.core.runs.choosing import is_for_pull, is_of_branch
from bot.core.runs.model import Job, Run
from bot.core.runs.verdicts import Cause, Verdict
from bot.work.findings.failing import RunTests
from bot.work.findings.model import Findings, Judgements

MAX_JOBS = 1_000
MAX_FAULTS = 50
_NAME, _TEST, _MESSAGE = 300, 500, 200
_NO_ATTEMPT = (Cause.SKIPPED, Cause.RUNNING, Cause.DEPENDENCY)


def common_fields(run: Run, repo: str, pull: Pull | None = None) -> Attempt:
    """Return what all of a run's attempts share. Another CI's build needs its `pull` to be known.

    The event and the head repository decide what was tested, since a fork's branch can have any
    name. A manual run, or one of the merge queue, counts for no branch or pull request. It is
    judged as its `pull`'s, so that this has no vote on it.
    """
    common = Attempt(
        job="",
        conclusion="success",
        time=0,
        queued=run.created_at.timestamp() if run.created_at else None,
        workflow=_text(run.name, _NAME),
        path=_text(run.path, _NAME),
        commit=run.head_sha,
        run=run.id,
    )
    if is_of_branch(run, repo):
        return replace(common, branch=run.head_branch)
    owner, branch = run.head_repository, run.head_branch
    is_of_pull = is_for_pull(run) or pull is not None
    if run.source or (pull and not is_for_pull(run)):
        owner, branch = (pull.head_repository, pull.head_branch) if pull else (None, None)
    fork = None if owner == repo else (owner or "unknown").partition("/")[0]
    if not (is_of_pull and branch):
        return replace(common, fork=fork)
    number = number_for(f"{fork}:{branch}" if fork else branch)
    # A token that forks' jobs hold may have leaked, and can then send a result for any commit.
    fork = fork or (f"submitted for {number}" if run.source == SUBMITTED else None)
    return replace(common, pull=number, fork=fork, base=pull.base if pull else None)


def attempts_of(
    found: Findings, common: Attempt, only: Collection[Job] | None = None
) -> dict[Job, Attempt]:
    explanation = found.explanation
    tests = RunTests(found) if explanation.roots else None
    attempts = {}
    for verdict in (*explanation.earlier, *explanation.verdicts)[-MAX_JOBS:]:
        job = verdict.job
        if verdict.cause in _NO_ATTEMPT or (only is not None and job not in only):
            continue
        attempts[job] = replace(
            common,
            job=_text(job.name, _NAME) or "",
            conclusion=_conclusion(verdict),
            time=job.completed_at.timestamp() if job.completed_at else common.started,
            attempt=job.attempt,
            cause=verdict.cause,
            because=_text(verdict.because, _NAME),
            allowed=verdict.allowed,
            seconds=None if job.never_ran else job.duration,
            runner=_text(job.runner, _NAME),
            step=_text(verdict.step.name if verdict.step else None, _NAME),
            url=job.url,
        )
        if verdict.cause.is_root:
            attempts[job] = _with_faults(attempts[job], verdict, found, tests)
    return attempts


def stored_name(test: str) -> str:
    return _text(test, _TEST) or ""


def plain_attempts(run: Run, common: Attempt) -> list[Attempt]:
    """Return the attempts of a run in which nothing went wrong, and so no log was read."""
    return list(attempts_of(Findings(explain(run)), common).values())


def judge_each(failed: Mapping[Job, Attempt], pasts: Mapping[Job, Past]) -> Judgements:
    judged: dict[Job, dict[str | None, Judgement]] = {}
    for job, each in failed.items():
        judged[job] = {fault.test: said for fault, said in judge(each, pasts[job]).items()}
    return judged


def _conclusion(verdict: Verdict) -> Conclusion:
    if verdict.cause is Cause.PASSED:
        return "success"
    return "failure" if verdict.cause.is_root or verdict.cause is Cause.GATE else "cancelled"


def _with_faults(
    attempt: Attempt, verdict: Verdict, found: Findings, tests: RunTests | None
) -> Attempt:
    job, log = verdict.job, found.logs.get(verdict.job, LogFacts())
    failing: Sequence[FailingTest] = log.tests
    total, retried = max(log.test_count, len(log.tests)), []
    if tests and job in tests.failing:  # an earlier attempt has only its log
        failing, total, retried = tests.failing[job], tests.count(job), tests.retried[job]
    faults = [_of_test(test) for test in failing[:MAX_FAULTS]]
    more = total - len(faults)
    if verdict.cause is not Cause.FAILED or log.later or not faults:
        faults += _of_job(verdict, log)
    return replace(
        attempt,
        faults=tuple(faults),
        more_faults=more,
        retried=tuple(map(stored_name, retried[:MAX_FAULTS])),
        private=found.is_private,
    )


def _of_test(test: FailingTest) -> Fault:
    error = identify(test.message)
    return fault_of(stored_name(test.id), _text(error.text.partition("\n")[0], _MESSAGE), error)


def _of_job(verdict: Verdict, log: LogFacts) -> list[Fault]:
    if verdict.cause is not Cause.FAILED:
        step = verdict.step.name if verdict.step else ""
        said = next(iter(verdict.evidence), None)
        if verdict.cause is Cause.TIMEOUT:
            said = f"{TIMED_OUT} at: {log.stopped_at}" if log.stopped_at else TIMED_OUT
        return [Fault(None, _text(said, _MESSAGE), digest(f"{verdict.cause} at {step}"))]
    log = log.apart_from_tests
    if not (line := min(log.excerpt, key=lambda line: line.rank, default=None)):
        return []
    said = _text((log.message or line.text).partition("\n")[0], _MESSAGE)
    return [Fault(None, said, log.signature and digest(log.signature), mismatch(log.message))]


def _text(value: str | None, limit: int) -> str | None:
    return one_line(redact(value[: 4 * limit]), limit) if value else None

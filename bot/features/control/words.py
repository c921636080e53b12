"""What we say of our cancels and re-runs. Reasons are plain text, and the rest is Markdown."""

from collections.abc import Sequence

from bot.core.base import markdown as md
from bot.core.base.plain import count, listing, one_line
from bot.core.base.pulls import Pull, PullState
from bot.core.runs.model import Job, Run
from bot.features.control.model import MAX_RERUNS, End, Ending, Rerun, Scope

_SHOWN = 10
_ENDINGS = {
    End.PASSED: "{run} passed on attempt {attempt}.",
    End.FAILED: "{jobs} failed on attempt {attempt} of {run}, so nothing more was re-run.",
    End.STOPPED: "Attempt {attempt} of {run} ended without a result, so nothing more was re-run.",
    End.NOT_NEEDED: "{run} passed, so it wasn't re-run.",
    End.OVERTAKEN: "{run} was started again by other means, so this request was dropped.",
    End.NEW_COMMIT: "A newer commit arrived, so the request to re-run {run} was dropped.",
    End.CLOSED: "The pull request is closed, so the request to re-run {run} was dropped.",
    End.CANCELLED: "The request to re-run {run} was dropped.",
    End.TOO_MANY: (
        "{run} has {count} to re-run, and GitHub allows a run only {limit} re-runs. "
        "`/firstfail rerun failed` takes them all in one."
    ),
    End.REFUSED: "{run} couldn't be re-run: {refusal}",
}
_NEVER_RAN = {
    "action_required": "is waiting for approval. Approve it on its page: a re-run never does that.",
    "startup_failure": "couldn't start, so it has no job to re-run. Its page says why.",
    "skipped": "was skipped, so it has no job to re-run.",
}


def closed_reason(pull: Pull) -> str:
    how = "merged" if pull.state is PullState.MERGED else "closed"
    return f"The pull request was {how}, and the policy cancel_on_close is on."


def superseded_reason(pull: Pull) -> str:
    return f"Commit {pull.head_sha[:7]} replaced this one, and the policy cancel_superseded is on."


def fail_fast_reason(run: Run, job: Job) -> str:
    name, workflow = one_line(job.name, 120), one_line(run.name or "its workflow", 80)
    return f'The job "{name}" of "{workflow}" failed, and the policy fail_fast is on.'


def asked_reason(login: str) -> str:
    return f"{login} asked for it with the cancel command."


def cancelled(run: Run, minutes: int | None = None) -> str:
    """Say that a run was cancelled. `minutes` is the wait for a forced cancel, if one follows."""
    force = f", by force if it is still live in {minutes} minutes" if minutes else ""
    return f"Cancelling {_run(run)}{force}."


def forced(run: Run) -> str:
    return f"Force-cancelling {_run(run)}, which an earlier cancel didn't end."


def already_ended(run: Run) -> str:
    return f"{_run(run)} had just ended."


def not_cancelled(run: Run, refusal: str) -> str:
    return f"{_run(run)} couldn't be cancelled: {md.text(refusal)}"


def progress(rerun: Rerun, run: Run) -> str:
    """Where a request stands that hasn't ended."""
    if rerun.step is None:
        return (
            f"{_run(run)} is still running, and GitHub re-runs nothing until it ends. "
            f"Waiting to re-run {_wanted(rerun)}."
        )
    if rerun.step is Scope.ALL:
        return f"Re-running all of {_run(run)}."
    if rerun.step is Scope.FAILED:
        return f"Re-running the failed and cancelled jobs of {_run(run)}."
    text = f"Re-running {_jobs(rerun.jobs[:1])} of {_run(run)}."
    then = [f"{_jobs(rerun.jobs[1:])}, one per attempt"] if rerun.jobs[1:] else []
    then += ["any jobs that were cancelled"] if rerun.scope is Scope.ROOTS else []
    return f"{text} If it passes, next: {'; then '.join(then)}." if then else text


def taken(run: Run) -> str:
    return f"{_run(run)} is already being re-run for another request. Ask again in a new comment."


def newer(run: Run) -> str:
    return f"{_run(run)} started after your comment, so it was left alone. Ask again to include it."


def never_ran(run: Run) -> str:
    return f"{_run(run)} {_NEVER_RAN[run.conclusion or 'skipped']}"


def nothing_to_rerun(sha: str, workflow: str | None) -> str:
    where = f" in {md.code(one_line(workflow, 100))}" if workflow else ""
    return f"There is nothing to re-run{where} on {sha[:7]}."


def ending(how: Ending, run: Run) -> str:
    passed_jobs = how.end is End.PASSED and how.jobs
    template = "{jobs} passed on attempt {attempt} of {run}." if passed_jobs else _ENDINGS[how.end]
    return template.format(
        run=_run(run),
        attempt=run.attempt,
        jobs=_jobs(how.jobs),
        count=count(len(how.jobs), "job"),
        limit=MAX_RERUNS,
        refusal=md.text(how.refusal),
    )


def cannot_wait(run: Run) -> str:
    return (
        f"{_run(run)} is still running, and only the App can wait for it. Ask again when it ends."
    )


def reply_marker(comment: int) -> str:
    """Return the line by which the reply is found, so that the re-run's result can be added."""
    return f"<!-- firstfail:rerun v1 {comment} -->"


def alert_marker(comment: int) -> str:
    return f"<!-- firstfail:rerun-alert v1 {comment} -->"


def alert(rerun: Rerun, line: str) -> str:
    return f"{alert_marker(rerun.comment)}\n@{rerun.login} {line}"


def _wanted(rerun: Rerun) -> str:
    return {
        Scope.ROOTS: "the jobs that really failed, one per attempt, and then the cancelled ones",
        Scope.FAILED: "its failed and cancelled jobs",
        Scope.ALL: "all of it",
        Scope.JOB: _jobs(rerun.jobs),
    }[rerun.scope]


def _run(run: Run) -> str:
    return md.link(md.code(one_line(run.name or str(run.id), 100)), run.url)


def _jobs(names: Sequence[str]) -> str:
    return listing([md.code(one_line(name, 200)) for name in names], _SHOWN)

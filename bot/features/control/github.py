"""Cancelling and re-running. GitHub takes no reason for either, and cancels only whole runs."""

from tenacity import (
    AsyncRetrying,
    retry_if_exception_message,
    stop_after_attempt,
    wait_chain,
    wait_fixed,
)

from bot.core.base.errors import UnavailableError
from bot.core.runs.model import Run
from bot.edges.github.actions import Document, without_own
from bot.edges.github.errors import GitHubError
from bot.edges.github.repo import Repo

_PAGE = 100
# In the order in which a run passes through them, so that one which moves on is still met.
_LIVE = ("requested", "pending", "waiting", "queued", "in_progress")


async def live_runs(repo: Repo, branch: str) -> list[Document]:
    """The runs that haven't ended on branches of that name, forks' too."""
    page = await repo.get("/actions/runs{?branch,per_page}", branch=branch, per_page=_PAGE)
    found: list[Document] = page["workflow_runs"]
    if page["total_count"] > len(found):  # a long history, as when a fork's branch is `main`
        template = "/actions/runs{?branch,status}"
        for status in _LIVE:
            found += await repo.items(template, "workflow_runs", branch=branch, status=status)
    latest = {run["id"]: run for run in without_own(repo, found)}
    return [run for _, run in sorted(latest.items()) if run["status"] != "completed"]


async def find_run(repo: Repo, run: int) -> Document | None:
    """Fetch a run, or return None if it was deleted."""
    return await repo.find("/actions/runs/{id}", id=run)


async def tip(repo: Repo, branch: str) -> str | None:
    reply = await repo.find("/branches/{branch}", branch=branch)
    return reply["commit"]["sha"] if reply else None


async def cancel(repo: Repo, run: Run, *, force: bool = False) -> bool:
    """Cancel a run, or return False if it was over. Force also stops `if: always()` jobs."""
    waits = repo.client.github.pacing.lag_waits
    once_queued = AsyncRetrying(
        retry=retry_if_exception_message(match=r".*has not.* queued"),
        wait=wait_chain(*map(wait_fixed, waits)),
        stop=stop_after_attempt(len(waits) + 1),
        reraise=True,
    )
    try:
        template = "/actions/runs/{id}/" + ("force-cancel" if force else "cancel")
        await once_queued(_post, repo, template, run.id)
    except GitHubError as error:
        if error.absent or (error.status == 409 and await _is_over(repo, run, error)):
            return False
        raise
    return True


async def rerun_all(repo: Repo, run: Run) -> None:
    await _rerun(repo, "/actions/runs/{id}/rerun", run.id)


async def rerun_failed(repo: Repo, run: Run) -> None:
    await _rerun(repo, "/actions/runs/{id}/rerun-failed-jobs", run.id)


async def rerun_job(repo: Repo, run: Run, name: str) -> None:
    """Re-run a job by name, as each attempt gives new ids and GitHub takes only the newest."""
    template = "/actions/runs/{id}/attempts/{attempt}/jobs"
    listed = await repo.items(template, "jobs", id=run.id, attempt=run.attempt)
    named = [job for job in listed if job["name"] == name]
    if not named:
        raise GitHubError(f"attempt {run.attempt} has no job {name!r}", 404)
    job = min(named, key=lambda job: job["conclusion"] == "success")
    await _rerun(repo, "/actions/jobs/{id}/rerun", job["id"])


async def _is_over(repo: Repo, run: Run, conflict: GitHubError) -> bool:
    """Whether GitHub answered with a conflict because the run has ended."""
    if "completed" in str(conflict):
        return True
    found = await find_run(repo, run.id or 0)
    return found is None or found["status"] == "completed"


async def _rerun(repo: Repo, template: str, number: int | None) -> None:
    """Ask for a re-run.

    GitHub knows of a newer attempt before it shows it, so the task must look again.
    """
    try:
        await _post(repo, template, number)
    except GitHubError as error:
        if any(words in str(error) for words in ("already running", "current attempt")):
            raise UnavailableError(str(error)) from None
        raise


async def _post(repo: Repo, template: str, number: int | None) -> None:
    try:
        await repo.write("post", template, id=number)
    except GitHubError as error:
        if error.status == 403 and "not accessible by" in str(error):
            raise GitHubError(
                f"firstfail lacks the permission 'actions: write' on {repo.name}, which cancelling "
                "and re-running need. An owner can grant it in the App's installation settings, "
                "or under 'permissions' in the workflow that runs firstfail.",
                error.status,
            ) from None
        raise

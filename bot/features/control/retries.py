"""The policy that re-runs a run whose only failures are down to infrastructure, or are flakes."""

import logging
import sys
from dataclasses import replace

from bot.core.base.errors import RefusedError
from bot.core.runs.choosing import is_for_pull, pulls_of
from bot.core.runs.model import BAD_ENDS, Run
from bot.features.control import github, may_touch, notes
from bot.features.control.model import Retries
from bot.features.control.policies import active_policy
from bot.work.context import Context, Project
from bot.work.findings.gather.investigate import Investigation
from bot.work.findings.gather.logs import with_logs
from bot.work.findings.gather.runs import explain_run, header
from bot.work.findings.model import Findings
from bot.work.findings.survey import BranchCommit, Survey, survey
from bot.work.history.judging import with_history

log = logging.getLogger(__name__)


async def retry_infrastructure(
    context: Context, run_id: int, branch: str, *, wait_for_log: bool
) -> bool:
    """Re-run the failed jobs if the policy allows. Return True to be called again later.

    That is for a log that isn't there yet, and might show a failed test. A retry that
    took effect made a new attempt, so no attempt is retried twice.
    """
    active = await active_policy(context, "retry_infrastructure")
    if not (active and (document := await github.find_run(context.reader, run_id))):
        return False
    project, run = active.project, header(document)
    retries = await _retries(project, run)
    limit = project.config.policies.retry_infrastructure.max_retries
    if not (run.conclusion in BAD_ENDS and active.covers(run)):
        return False
    if not may_touch.has_retries_left(run, retries, limit):
        return _decline(project, run, f"max_retries, which is {limit}, is used up")
    seen = await survey(context, BranchCommit(run.head_sha or "", branch))
    if not await _still_counts(run, seen):
        return _decline(project, run, "a newer run or commit has replaced it")
    found = await explain_run(project, document)
    if may_touch.is_all_infrastructure(found):  # any one of the logs may still show a failed test
        found = await with_logs(project, found, sys.maxsize)
    if not (may_touch.is_all_infrastructure(found) or await _is_proved_flake(project, found, seen)):
        return _decline(project, run, "not every red job is down to infrastructure or a flake")
    if wait_for_log and found.log_pending:
        return True
    await _retry(project, run, retries)
    return False


async def _is_proved_flake(project: Project, found: Findings, seen: Survey) -> bool:
    """Whether to re-run it as a flake. One that fails a second time is probably none."""
    run, policy = found.explanation.run, project.config.policies.retry_infrastructure
    if not policy.proved_flakes or (run.attempt or 1) > 1:
        return False
    candidates = [thread.pull for thread in seen.threads]
    pull = next(iter(pulls_of(run, candidates, on_trunk=project.is_trunk(run.head_branch))), None)
    found = await Investigation(project, replace(found, logs={}), None).evidence()
    return may_touch.is_all_proved_flaky(await with_history(project, found, pull))


def _decline(project: Project, run: Run, reason: str) -> bool:
    log.info("no retry", extra={"repo": project.repo.name, "run": run.id, "reason": reason})
    return False


async def _retry(project: Project, run: Run, retries: Retries) -> None:
    log.info("retrying", extra={"repo": project.repo.name, "run": run.id})
    await notes.save(project, run.id, Retries(tuple({*retries.attempts, run.attempt or 1})))
    try:
        await github.rerun_failed(project.repo, run)
    except RefusedError:
        await notes.save(project, run.id, retries)
        raise


async def _retries(project: Project, run: Run) -> Retries:
    if not notes.are_kept(project.edges):  # any earlier attempt may have been ours
        return Retries(tuple(range(1, run.attempt or 1)))
    return await notes.load(project, Retries, run.id) or Retries()


async def _still_counts(run: Run, seen: Survey) -> bool:
    """Whether the run is still the newest.

    An old commit's re-run could cancel the newest one's, through their concurrency group.
    """
    if all(newest.id != run.id for newest in seen.documents):
        return False
    if is_for_pull(run):
        return may_touch.is_needed(run, [thread.pull for thread in seen.threads])
    repo = seen.project.repo
    if not run.head_branch or run.head_repository != repo.name:
        return False
    return await github.tip(repo, run.head_branch) == run.head_sha

"""The deliveries that move a skip along."""

from collections.abc import Iterator

from bot.core.base.commits import OWN_PREFIX
from bot.features.skips.picks import ClosedPull, MovedBranch, branch_moved, own_pull_closed
from bot.features.skips.retiring.trials import TrialEnded, is_trial_event, read_trials
from bot.features.skips.review import AllSkips, review
from bot.features.skips.trial import OwnBranch, report_trial
from bot.work.context import Origin
from bot.work.router import Payload, Router
from bot.work.task import Task

router = Router()


@router.on("workflow_run", "completed")
def run_ended(origin: Origin, payload: Payload) -> Iterator[Task]:
    run = payload["workflow_run"]
    own = (run["head_repository"] or {}).get("full_name") == origin.repo
    if own and (run["head_branch"] or "").startswith(OWN_PREFIX):
        yield report_trial.task(origin, OwnBranch(run["head_branch"]))
    # Pushes to the default branch are most of a repository's own runs, and are no trials.
    is_push = (run["event"], run["head_branch"]) == (
        "push",
        payload["repository"]["default_branch"],
    )
    if is_trial_event(run, origin.repo) and run["head_branch"] and not is_push:
        ended = TrialEnded(run["head_branch"], run["workflow_id"], run["name"] or "", run["path"])
        yield read_trials.task(origin, ended)


@router.on("pull_request", "closed")
def pull_closed(origin: Origin, payload: Payload) -> Iterator[Task]:
    pull = payload["pull_request"]
    head = pull["head"]
    if head["ref"].startswith(OWN_PREFIX) and (head["repo"] or {}).get("full_name") == origin.repo:
        yield own_pull_closed.task(origin, ClosedPull(pull["number"]))
    if pull["merged"]:
        yield branch_moved.task(origin, MovedBranch(pull["base"]["ref"]))


@router.on("issues", "closed")
def issue_closed(origin: Origin, payload: Payload) -> Iterator[Task]:
    if payload["issue"].get("state_reason") == "completed":
        yield review.task(origin, AllSkips(payload["issue"]["number"]))

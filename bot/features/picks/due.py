"""The picks that were asked for by a label, or before the merge.

GitHub is the only memory: a request is a label, or a marker in our reply, and it is due until a
comment of ours gives its result.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from bot.core.base.errors import UnavailableError
from bot.core.base.pulls import Pull, PullState
from bot.edges.github import comments, issues, people, pulls
from bot.edges.github.repo import Repo
from bot.features.picks.markers import answered, requests_in
from bot.features.picks.model import MAX_TARGETS, PickRequest
from bot.features.picks.picking import pick_all
from bot.features.picks.words import due_comment
from bot.work.context import Context, Project, handler
from bot.work.proposals.landing import with_bot_merge
from bot.work.proposals.model import ProposalState, Proposed
from bot.work.proposals.targets import label_target
from bot.work.proposals.workspace import open_workspace
from bot.work.task import Outcome


@dataclass(frozen=True, slots=True)
class Merged:
    number: int
    label: str | None = None
    """One that was added just now."""

    @property
    def lane(self) -> str:
        return f"picks:{self.number}"


@handler("picks.due", Merged)
async def pick_due(request: Merged, context: Context) -> Outcome | None:
    pull = await pulls.get(context.reader, request.number)
    if pull.state is PullState.OPEN:
        return None
    mine = await comments.own(context.reader, pull.number)
    done, requests = answered(mine), [*requests_in(mine), *await _labelled(context.reader, request)]
    if not (due := [asked for asked in requests if asked.id not in done]):
        return None
    now = [asked for asked in due if asked.id in {each.id for each in due[:MAX_TARGETS]}]
    project = await context.project_or_defaults()
    async with open_workspace(project) as workspace:
        pull = await with_bot_merge(workspace, pull)
    if pull.state is not PullState.MERGED:
        return None
    body = due_comment(
        now, await _pick_all(project, pull, now), sign_off=project.config.picks.sign_off
    )
    await comments.put(project.repo, pull.number, body, mine)
    more = len(now) < len(due) and not project.repo.dry_run
    return Outcome([pick_due.task(context.origin, request)] if more else [])


async def _labelled(repo: Repo, request: Merged) -> list[PickRequest]:
    targets = {
        label.lower(): target
        for label in await issues.labels(repo, request.number)
        if (target := label_target(label))
    }
    events = await issues.labellers(repo, request.number) if targets else {}
    if (request.label or "").lower() in targets.keys() - events.keys():
        raise UnavailableError(f"GitHub doesn't say yet who added the label {request.label}")
    requests = []
    for label, target in targets.items():  # a label that was renamed has no event
        event, login = events.get(label, (sha256(label.encode()).hexdigest()[:12], None))
        requests.append(PickRequest(f"label-{event}", target, login))
    return requests


async def _pick_all(
    project: Project, pull: Pull, requests: Sequence[PickRequest]
) -> list[Proposed]:
    """Make the picks that people with write permission asked for.

    A label proves nothing, since the triage role can add one. And a permission may have been lost.
    """
    logins = {asked.login for asked in requests if asked.login}
    writers = {login for login in logins if await people.can_write(project.repo, login)}
    asked_by = {
        asked.target: asked.login for asked in requests if asked.login in writers and asked.login
    }
    refused = {
        asked.target: f"It takes write permission, and {_lacking(asked)}."
        for asked in requests
        if asked.target not in asked_by
    }
    picks = []
    if project.config_error:
        mend = f"Mend the config, and ask again. {project.config_error}"
        refused |= dict.fromkeys(asked_by, mend)
    elif asked_by:
        async with open_workspace(project) as workspace:
            picks = await pick_all(workspace, pull, asked_by)
    return picks + [
        Proposed(name, ProposalState.REFUSED, detail=why) for name, why in refused.items()
    ]


def _lacking(asked: PickRequest) -> str:
    return (
        f"{asked.login}, who asked, has none" if asked.login else "who added the label is unknown"
    )

"""The deliveries after which a cherry-pick may be due."""

from collections.abc import Iterator

from bot.features.picks.due import Merged, pick_due
from bot.work.context import Origin
from bot.work.proposals.targets import label_target
from bot.work.router import Payload, Router
from bot.work.task import Task

router = Router()


@router.on("pull_request", "closed")
def pull_closed(origin: Origin, payload: Payload) -> Iterator[Task]:
    """Look for picks that are due.

    A merge bot leaves a pull request unmerged. One with no label or comment asks for no pick.
    """
    pull = payload["pull_request"]
    labelled = any(label_target(label["name"]) for label in pull.get("labels", ()))
    if pull["merged"] or labelled or pull.get("comments"):
        yield pick_due.task(origin, Merged(pull["number"]))


@router.on("pull_request", "labeled")
def label_added(origin: Origin, payload: Payload) -> Iterator[Task]:
    """Look for a pick that the label asks for.

    The task asks whether it is merged, since the merge may have overtaken this delivery.
    """
    label = (payload.get("label") or {}).get("name", "")
    if label_target(label):
        yield pick_due.task(origin, Merged(payload["pull_request"]["number"], label))

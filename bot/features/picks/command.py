"""`/cherry-pick`."""

from bot.core.base.errors import RefusedError
from bot.core.base.pulls import PullState
from bot.features.picks import words
from bot.features.picks.due import Merged, pick_due
from bot.features.picks.model import MAX_TARGETS
from bot.features.picks.picking import pick_all
from bot.work.commands.frame import Invocation, Reply, Who, command
from bot.work.commands.read import read_branches
from bot.work.proposals.landing import with_bot_merge
from bot.work.proposals.targets import objection, spelt_right
from bot.work.proposals.workspace import Workspace, open_workspace


@command(
    "cherry-pick",
    "BRANCH...",
    "Opens a cherry-pick of this pull request on each branch, now or once it is merged.",
    Who.WRITERS,
)
async def cherry_pick(call: Invocation) -> Reply:
    targets = read_branches(call.words)
    if not 0 < len(targets) <= MAX_TARGETS:
        raise RefusedError(f"name from 1 to {MAX_TARGETS} branches to cherry-pick to.")
    async with open_workspace(call.project) as workspace:
        pull = await with_bot_merge(workspace, call.pull)
        if pull.state is PullState.CLOSED:
            raise RefusedError(
                "this pull request was closed without being merged, and no commit on "
                f"{pull.base} says that it lands it."
            )
        if pull.state is PullState.OPEN:
            return await _remember(workspace, call, targets)
        picks = await pick_all(workspace, pull, dict.fromkeys(targets, call.login))
    text = words.results(picks, sign_off=call.project.config.picks.sign_off)
    return Reply(text, failed=not all(pick.state.is_fine for pick in picks))


async def _remember(workspace: Workspace, call: Invocation, typed: list[str]) -> Reply:
    """Store the request in the reply. The merge may overtake that, so a follow-up looks again."""
    config, branches = call.project.config, await workspace.branches()
    targets = spelt_right(typed, branches)
    objections = {name: objection(name, call.pull.base, branches, config) for name in targets}
    refused = [each for each in objections.values() if each]
    blocks = [words.results(refused, sign_off=False)] if refused else []
    if not (wished := [name for name in targets if not objections[name]]):
        return Reply(blocks[0], failed=True)
    return Reply(
        "\n\n".join([*blocks, words.remembered(wished)]),
        [pick_due.task(call.project.origin, Merged(call.pull.number))],
        failed=bool(refused),
        marker=words.request_marker(call.comment, call.login, wished),
    )

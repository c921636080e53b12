"""Visit every repository now and then: other repositories and Jira send us no deliveries."""

from dataclasses import dataclass

from bot.edges.github import installations
from bot.features.skips.review import AllSkips, review
from bot.work.context import Context, Origin, handler
from bot.work.task import Outcome, Priority

PERIOD = 6 * 3600


@dataclass(frozen=True, slots=True)
class Round:
    @property
    def lane(self) -> str:
        return "round"


@handler("round.app", Round, Priority.BACKGROUND)
async def every_installation(request: Round, context: Context) -> Outcome:
    active = await installations.active(context.edges.github)
    return Outcome([every_repository.task(Origin(number, ""), request) for number in active])


@handler("round.installation", Round, Priority.BACKGROUND)
async def every_repository(_: Round, context: Context) -> Outcome:
    number = context.origin.installation
    names = await installations.repositories(context.edges.github, number)
    return Outcome([review.task(Origin(number, name), AllSkips()) for name in names])

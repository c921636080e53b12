"""Events that several features listen to. One task tells them all.

Storing a task is most of a delivery's cost, so a failed run is one task, where the features' own
routes would make it four. A listener only queues its own tasks, so that one feature's trouble
holds up no other.
"""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from bot.core.runs.model import BAD_ENDS
from bot.work.context import Context, Handler, Origin, R
from bot.work.findings.survey import BranchCommit, commit_of_run
from bot.work.router import Payload, Router
from bot.work.task import Outcome, Task


@dataclass(frozen=True, slots=True)
class Listener(Generic[R]):
    event: str
    tasks: Callable[[R, Context], Awaitable[Outcome]]


@dataclass(frozen=True, slots=True)
class Event(Generic[R]):
    name: str
    type: type[R]

    def listener(self, tasks: Callable[[R, Context], Awaitable[Outcome]]) -> Listener[R]:
        """Decorate a function, and list the result under `listeners` in the feature's record."""
        return Listener(self.name, tasks)

    def task(self, origin: Origin, event: R) -> Task:
        return self.handler(()).task(origin, event)

    def handler(self, listeners: Sequence[Listener[Any]]) -> Handler[R]:
        async def tell(event: R, context: Context) -> Outcome:
            own = [
                await each.tasks(event, context) for each in listeners if each.event == self.name
            ]
            return Outcome([task for outcome in own for task in outcome.follow_ups])

        return Handler(self.name, self.type, tell)


@dataclass(frozen=True, slots=True)
class FailedRunEvent:
    """A run that failed, timed out or was cancelled."""

    run: int
    commit: BranchCommit
    may_skip: bool
    """It is this repository's own run, and not that of a pull request to the default branch."""

    @property
    def lane(self) -> str:
        """Not the commit's, where it would wait behind a summary that is reading logs."""
        return f"failed:{self.commit.lane}"


@dataclass(frozen=True, slots=True)
class BuildEvent:
    """A build of another CI service was stored, or has changed."""

    build: int
    sha: str
    branch: str | None
    """The main or release branch that it counts for."""

    @property
    def lane(self) -> str:
        return f"build:{self.build}"


RUN_FAILED = Event("run.failed", FailedRunEvent)
BUILD_STORED = Event("build.stored", BuildEvent)
EVENTS: Sequence[Event[Any]] = (RUN_FAILED, BUILD_STORED)

router = Router()


@router.on("workflow_run", "completed")
def run_completed(origin: Origin, payload: Payload) -> Iterator[Task]:
    run = payload["workflow_run"]
    if run["conclusion"] in BAD_ENDS:
        event = FailedRunEvent(run["id"], commit_of_run(origin, run), _may_skip(origin, payload))
        yield RUN_FAILED.task(origin, event)


def _may_skip(origin: Origin, payload: Payload) -> bool:
    """Whether the run may start a skip.

    A fork's run opens nothing, and nor does that of a pull request to the default branch.
    """
    run, default = payload["workflow_run"], payload["repository"]["default_branch"]
    bases = {pull["base"]["ref"] for pull in run["pull_requests"] if pull}
    own = (run["head_repository"] or {}).get("full_name") == origin.repo
    return own and not (run["event"] == "pull_request" and bases == {default})

"""What a task is given, and how a function becomes a task."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import msgspec

from bot.core.base.errors import RefusedError
from bot.core.config.model import Config
from bot.core.runs.choosing import is_for_pull
from bot.core.runs.model import Run
from bot.edges.config_file import parse_config
from bot.edges.github import views
from bot.edges.github.repo import Repo
from bot.edges.outside import Edges
from bot.work.task import Outcome, Priority, Task


@dataclass(frozen=True, slots=True)
class Origin:
    """Whose work a task is."""

    installation: int
    repo: str


@dataclass(frozen=True, slots=True)
class Project:
    """A repository with its config read. Only its `repo` can write."""

    edges: Edges
    origin: Origin
    repo: Repo
    config: Config
    main: str
    """The default branch, or the one that takes its role."""
    key: str
    """Of its history and builds in the database."""
    config_error: str | None = None
    """What is wrong with the file, in which case `config` holds the defaults."""
    is_public: bool = True

    def is_trial(self, run: Run) -> bool:
        """Whether it runs tests that are known to fail, so that its failures are expected."""
        return not is_for_pull(run) and self.config.skips.is_trial(run.name, run.path)

    def is_trunk(self, branch: str | None) -> bool:
        """Whether it is the main branch or a release branch, which hold only accepted code."""
        return branch is not None and (branch == self.main or self.config.is_release(branch))


@dataclass(frozen=True, slots=True)
class Context:
    edges: Edges
    origin: Origin

    @property
    def reader(self) -> Repo:
        """The repository before its config is known, which might ask for a dry run."""
        return Repo(
            self.edges.github.client(self.origin.installation, self.origin.repo),
            self.origin.repo,
            True,
        )

    async def project(self) -> Project:
        """Read the config. A broken one is refused: to guess could push to the wrong branch."""
        project = await self.project_or_defaults()
        if project.config_error:
            raise RefusedError(project.config_error)
        return project

    async def project_or_defaults(self, setup: views.Setup | None = None) -> Project:
        """Read the config, and use the defaults for an invalid one.

        One that can't be read or parsed is still refused, since it may ask for a dry run.
        """
        setup = setup or await views.setup(self.reader)
        config, error, dry_run = await parse_config(setup.config)
        self.edges.configs[self.origin.repo] = config
        repo = Repo(self.reader.client, self.origin.repo, dry_run or self.edges.settings.dry_run)
        main = config.main_branch or setup.default_branch
        key = await self.edges.store.repo_key(setup.name or repo.name, setup.id)
        return Project(self.edges, self.origin, repo, config, main, key, error, setup.is_public)


class Request(Protocol):
    """A task's arguments: a dataclass of plain values, which later releases must still read."""

    @property
    def lane(self) -> str: ...


R = TypeVar("R", bound=Request)
HandlerFunction = Callable[[R, Context], Awaitable[Outcome | None]]


@dataclass(frozen=True, slots=True)
class Handler(Generic[R]):
    name: str
    request_type: type[R]
    work: HandlerFunction[R]
    priority: Priority = Priority.NORMAL

    def task(self, origin: Origin, request: R, delay: float = 0) -> Task:
        arguments = msgspec.json.decode(msgspec.json.encode(request))
        where = origin.installation, origin.repo, request.lane
        return Task(self.name, *where, arguments, delay, self.priority)

    async def perform(self, task: Task, edges: Edges) -> Outcome:
        request = msgspec.convert(task.args, self.request_type)
        return (
            await self.work(request, Context(edges, Origin(task.installation, task.repo)))
            or Outcome()
        )


def handler(
    name: str, request_type: type[R], priority: Priority = Priority.NORMAL
) -> Callable[[HandlerFunction[R]], Handler[R]]:
    """Make a task of a function that is safe to run twice. `name` is stored with queued work."""
    return lambda work: Handler(name, request_type, work, priority)

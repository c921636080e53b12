"""A branch's files and ledger at one commit."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar, TypeVarTuple

from bot.core.base.errors import RefusedError
from bot.core.base.tickets import HomeRepo
from bot.core.base.trees import Tree
from bot.core.config.platforms import Platforms
from bot.core.edit import editing
from bot.core.edit.by_hand import skipped_by_hand
from bot.core.edit.finding import locate, locate_glob
from bot.core.ledger.model import Located, NoSuchTestError, Skip
from bot.core.ledger.read import ledger_of
from bot.edges.processes import TooCostlyError, run_limited
from bot.work.proposals.workspace import Workspace, home_of

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_MAX_DOWNLOADED_AHEAD = 10_000
_SMALL_SOURCE = 32 << 10  # bytes: parsed in a few milliseconds


@dataclass(frozen=True, slots=True)
class Branch:
    """The methods that read the source block and parse, so call them through `compute`."""

    name: str
    tip: str
    tree: Tree
    ledger: tuple[Skip, ...]
    is_small: bool
    home: HomeRepo

    @classmethod
    async def fetch(cls, workspace: Workspace, name: str) -> Self | None:
        if (tip := await workspace.tip(name)) is None:
            return None
        return await cls.at(workspace, name, tip)

    @classmethod
    async def main(cls, workspace: Workspace) -> Self:
        name = workspace.project.main
        if (main := await cls.fetch(workspace, name)) is None:
            raise RefusedError(f"there is no branch {name}, which main_branch names")
        return main

    @classmethod
    async def at(cls, workspace: Workspace, name: str, tip: str) -> Self:
        return await asyncio.to_thread(cls._read, workspace, name, tip)

    @classmethod
    def _read(cls, workspace: Workspace, name: str, tip: str) -> Self:
        """The editor follows imports, so the Python files come in one request and not in dozens."""
        tree = workspace.clone.tree(tip)
        size = tree.download(_python_files(tree.paths()))
        return cls(
            name, tip, tree, ledger_of(tree), size <= _SMALL_SOURCE, home_of(workspace.project)
        )

    async def compute(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Run a function that parses this branch's source, in a worker process with limits."""
        if self.is_small:
            return await asyncio.to_thread(function, *arguments)
        try:
            return await run_limited(function, *arguments)
        except TooCostlyError as error:
            raise RefusedError(f"the source of {self.name} can't be read: {error}") from None

    def locate(self, test: str, glob: bool = False, hint: str | None = None) -> Located | None:
        try:
            return locate_glob(self.tree, test) if glob else locate(self.tree, test, hint)
        except NoSuchTestError:
            return None

    def listed(self, test: str) -> tuple[Skip, ...]:
        return tuple(skip for skip in self.ledger if skip.covers(test))

    def in_force(self, skips: Iterable[Skip]) -> tuple[Skip, ...]:
        """Return those that the source has too. A test that isn't Python has only the ledger."""
        return tuple(s for s in skips if s.path is None or editing.is_written(self.tree, s))

    def skipped_by_hand(self, skips: Iterable[Skip], platforms: Platforms) -> dict[Skip, str]:
        """Return those that the project's own code makes needless, each with its `path:line`."""
        lines = ((s, skipped_by_hand(self.tree, s, platforms)) for s in skips if s.path)
        return {skip: f"{skip.path}:{line}" for skip, line in lines if line}


def _python_files(paths: Sequence[str]) -> list[str]:
    """Where there are too many, tests come first."""
    python = (path for path in paths if path.endswith(".py"))
    return sorted(python, key=lambda path: "test" not in path.lower())[:_MAX_DOWNLOADED_AHEAD]

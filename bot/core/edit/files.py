"""One test file of a repository: what it holds, and which of the ledger's entries it has."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from bot.core.base.errors import RefusedError
from bot.core.config.platforms import Platforms
from bot.core.edit.idioms.learn import Idioms
from bot.core.edit.marks import Edit, Marks
from bot.core.edit.modules import Codebase, Module
from bot.core.edit.predicates import Predicates
from bot.core.edit.short.targets import NoShortEditError, Target, find_target
from bot.core.edit.source import Source
from bot.core.edit.style import Style, style_of
from bot.core.ledger.model import Skip


@dataclass(frozen=True)
class TestFile:
    __test__ = False

    project: Codebase
    platforms: Platforms
    source: Source
    """As it is now."""
    marks: Marks
    module: Module
    """Without our edits, and with the same line numbers."""

    @classmethod
    def read(cls, project: Codebase, path: str, platforms: Platforms) -> "TestFile | None":
        marked, module = project.marked(path), project.module(path)
        return cls(project, platforms, *marked, module) if marked and module else None

    @property
    def path(self) -> str:
        return self.source.path

    @cached_property
    def style(self) -> Style:
        return style_of(self.project, self.module)

    @cached_property
    def predicates(self) -> Predicates:
        return Predicates(Idioms(self.project, self.platforms, self.path), self.module)

    @cached_property
    def _targets(self) -> dict[tuple[str, bool], Target]:
        return {}

    @cached_property
    def _edits_by_owner(self) -> dict[str, list[Edit]]:
        found: dict[str, list[Edit]] = {}
        for edit in self.marks.edits:
            found.setdefault(edit.owner, []).append(edit)
        return found

    def target(self, name: str, *, glob: bool) -> Target:
        if (name, glob) not in self._targets:
            self._targets[name, glob] = find_target(self.project, self.module, name, glob=glob)
        return self._targets[name, glob]

    def edits_at(self, owner: str) -> list[Edit]:
        return self._edits_by_owner.get(owner, [])

    def edits_of(self, target: Target) -> list[Edit]:
        return list(filter(target.has, self.edits_at(target.owner)))

    def edits_for(self, skip: Skip) -> Iterator[Edit]:
        """Yield the short edits that were written for this test and ticket."""
        try:
            edits = self.marks.edits and self.edits_of(self.target(skip.name, glob=skip.glob))
        except (NoShortEditError, RefusedError):
            return
        yield from (edit for edit in edits if str(skip.ticket).lower() in edit.tickets)

    def was_written(self, skip: Skip) -> bool:
        """Whether it has the test and ticket, though perhaps with other details."""
        return any(rule.is_for(skip) for rule in self.marks.rules) or any(self.edits_for(skip))

    def carries(self, skip: Skip) -> bool:
        """Whether it skips the test for this ticket, in this way."""
        return any(rule.carries(skip) for rule in self.marks.rules) or any(
            edit.xfail == skip.xfail for edit in self.edits_for(skip)
        )

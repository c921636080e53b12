"""Decide which skips go in a project's list files, and write those lines."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bot.core.edit.evidence import defined_names
from bot.core.edit.files import TestFile
from bot.core.edit.lists import ListEntry, SkipList, is_read, skip_lists
from bot.core.edit.modules import Codebase
from bot.core.ledger.model import Skip

ListLine = tuple[SkipList, str]


@dataclass(frozen=True)
class Listing:
    project: Codebase

    @cached_property
    def lists(self) -> list[SkipList]:
        return skip_lists(self.project)

    @cached_property
    def _in_use(self) -> list[SkipList]:
        return [each for each in self.lists if is_read(self.project, each)]

    @cached_property
    def _ours(self) -> dict[str, list[tuple[SkipList, ListEntry]]]:
        found: dict[str, list[tuple[SkipList, ListEntry]]] = {}
        for listed in self.lists:
            for entry in (each for each in listed.entries if each.is_ours):
                found.setdefault(entry.test, []).append((listed, entry))
        return found

    def entries_for(self, skip: Skip) -> list[tuple[SkipList, ListEntry]]:
        return [found for found in self._ours.get(skip.test, ()) if found[1].is_for(skip)]

    def lines_for(self, file: TestFile, skip: Skip) -> list[ListLine]:
        """Return a line for each platform, or none if the skip belongs in the source."""
        if skip.glob or skip.xfail or not self._in_use or _starts_another(file, skip):
            return []
        lines = [self._line(file, skip, name) for name in skip.platforms or [None]]
        return [line for line in lines if line] if all(lines) else []

    def _line(self, file: TestFile, skip: Skip, platform: str | None) -> ListLine | None:
        """A list is used where it has more of the platform's skips than the source has."""
        idioms = file.predicates.idioms
        if platform and not (platform in file.platforms and file.platforms[platform].learn):
            return None
        found = [
            (each, each.examples(platform, idioms.meaning.vocabulary)) for each in self._in_use
        ]
        for listed, examples in sorted(found, key=lambda each: -len(each[1])):
            if line := listed.line_for(skip, examples):
                uses = (
                    [use for each in idioms.used(platform) for use in each.uses] if platform else []
                )
                in_source = sum(use.shows_habit for use in uses)
                return (listed, line) if len(examples) >= in_source else None
        return None

    def changes(
        self, added: Sequence[ListLine], removed: Collection[Skip] | None, kept: Collection[Skip]
    ) -> Iterator[tuple[str, bytes]]:
        """Take out the lines of `removed`, or with None all lines but those of `kept`."""
        gone = {found for skip in removed or () for found in self._keys(skip)}
        staying = {found for skip in kept for found in self._keys(skip)}
        for listed in self.lists:
            ours = [entry for entry in listed.entries if entry.is_ours]
            old = [e for e in ours if removed is None or (listed.path, e.number) in gone]
            old = [entry for entry in old if (listed.path, entry.number) not in staying]
            new = {line for target, line in added if target is listed}
            same = [
                e for e in old if listed.lines[e.number - 1].decode(errors="replace").strip() in new
            ]
            new -= {listed.lines[entry.number - 1].decode().strip() for entry in same}
            if new or len(same) < len(old):
                yield listed.path, listed.changed(set(old) - set(same), new)

    def _keys(self, skip: Skip) -> Iterator[tuple[str, int]]:
        return ((listed.path, entry.number) for listed, entry in self.entries_for(skip))

    def moved(self, skip: Skip) -> Iterator[Skip]:
        """Yield the skip under each other test for which a list has a line with its ticket."""
        others = (replace(skip, test=test) for test in self._ours if test != skip.test)
        return (other for other in others if self.entries_for(other))


def _starts_another(file: TestFile, skip: Skip) -> bool:
    """A list's reader may match by prefix, and so take `test_sum` for `test_sum_out` too."""
    if skip.name.endswith("]"):
        return False
    names = defined_names(file.project, file.module)
    return skip.name not in names or any(n.startswith(skip.name) and n != skip.name for n in names)

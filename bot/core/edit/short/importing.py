"""Add the imports that a file's edits need, and drop those that only they used."""

from collections.abc import Iterable, Sequence
from functools import cached_property, reduce

from bot.core.edit.files import TestFile
from bot.core.edit.header import ImportEditor, without_marks
from bot.core.edit.imports import Import, names_in
from bot.core.edit.marks import Edit
from bot.core.edit.short.forms import Candidate
from bot.core.edit.source import Insertion, Source


class Importer:
    def __init__(self, file: TestFile) -> None:
        self._file = file
        self._claimed: dict[str, Import] = {}

    @cached_property
    def _header(self) -> ImportEditor:
        return ImportEditor(self._file.style, self._file.predicates.idioms.is_own)

    @cached_property
    def _before(self) -> Source:
        return self._file.source.header()

    def lines_for(self, imports: Sequence[Import]) -> int | None:
        """Count the lines that these would add. None unless taking them out restores the bytes."""
        for each in imports:
            if self._claimed.get(each.bound, each) != each or self._file.module.uses(each.bound):
                return None
        if not imports:
            return 0
        wanted = sorted(set(imports))
        added = reduce(self._header.add, wanted, self._before)
        undone = reduce(self._header.remove, (each.bound for each in wanted), added)
        new = set(added.text.split("\n")) - set(self._before.text.split("\n"))
        count = max(len(added) - len(self._before), len(new))
        return count if undone.data == self._before.data else None

    def claim(self, imports: Iterable[Import]) -> None:
        self._claimed |= {each.bound: each for each in imports}

    def keeps(self, candidate: Candidate) -> list[str]:
        """Return the imports that the edit uses, which the file had without using them."""
        module, edits = self._file.module, self._file.marks.edits
        ours = {name for edit in edits for name in names_in(edit.node) - edit.keeps}
        names = (names_in(candidate.node) - ours) & {each.bound for each in module.imports}
        return sorted(name for name in names if not module.uses(name))

    def finished(
        self,
        source: Source,
        insertions: Sequence[Insertion],
        stale: Sequence[Edit],
        staying: Sequence[Edit],
        new: Sequence[Candidate],
    ) -> bytes:
        """Return the file with its insertions, all of which are below the header."""
        data = source.inserting(insertions)
        freed = {name for edit in stale for name in names_in(edit.node) - edit.keeps}
        nodes = [*(each.node for each in staying), *(each.node for each in new)]
        freed -= {name for node in nodes for name in names_in(node)}
        freed &= {each.bound for each in self._file.module.imports}
        if not (stale or self._claimed):
            return data
        unused = sorted(name for name in freed if not self._file.module.uses(name))
        header = reduce(self._header.remove, unused, self._before)
        header = reduce(self._header.add, sorted(self._claimed.values()), header)
        header = header if staying or new else without_marks(header)
        return header.data + data[len(self._before.data) :] if header is not self._before else data

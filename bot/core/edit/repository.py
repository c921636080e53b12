"""A repository's test files and list files, each read once."""

from functools import cached_property

from bot.core.base.trees import Tree
from bot.core.config.platforms import Platforms
from bot.core.edit.evidence import examine, examine_glob
from bot.core.edit.files import TestFile
from bot.core.edit.listing import Listing
from bot.core.edit.marks import has_marks
from bot.core.edit.modules import Codebase
from bot.core.ledger.model import NoSuchTestError, Skip, split_test


class Repository:
    def __init__(self, tree: Tree, platforms: Platforms | None = None) -> None:
        """Only writing needs the platforms."""
        self.tree, self.project = tree, Codebase(tree)
        self.platforms = platforms or {}
        self.listing = Listing(self.project)
        self._files: dict[str, TestFile | None] = {}

    def file(self, path: str | None) -> TestFile | None:
        if path and path not in self._files:
            self._files[path] = TestFile.read(self.project, path, self.platforms)
        return self._files[path] if path else None

    def marked_file(self, path: str | None) -> TestFile | None:
        """Return None, without parsing it, for a file that has no edit of ours."""
        known = path in self._files or (path and has_marks(self.tree.read(path) or b""))
        return self.file(path) if known else None

    @cached_property
    def marked_paths(self) -> list[str]:
        files = self.tree.read_many(sorted(self.project.paths))
        return [path for path, data in files if has_marks(data)]

    def was_written(self, skip: Skip) -> bool:
        """Whether this test is skipped for this ticket, though perhaps with other details."""
        file = self.marked_file(skip.path)
        return bool(file and file.was_written(skip)) or bool(self.listing.entries_for(skip))

    def carries(self, skip: Skip) -> bool:
        file = self.marked_file(skip.path)
        listed = self.listing.entries_for(skip) and not skip.xfail
        return bool(file and file.carries(skip)) or bool(listed)

    def missing(self, skip: Skip) -> NoSuchTestError | None:
        return missing(self.project, skip.test, glob=skip.glob)


def missing(project: Codebase, test: str, *, glob: bool) -> NoSuchTestError | None:
    """Say why a test can't exist. None where it may, or isn't Python."""
    path, name = split_test(test)
    if path is None:
        return None
    module = project.module(path)
    if module is None:
        return NoSuchTestError(f"there is no file {path}.")
    try:
        (examine_glob if glob else examine)(project, module, name)
    except NoSuchTestError as error:
        return error
    return None

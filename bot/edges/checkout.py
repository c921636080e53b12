"""The checkout that a command runs in. No link is followed, and nothing outside it is touched."""

import os
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Self

from bot.core.base.errors import RefusedError
from bot.core.base.trees import Changes
from bot.core.ledger.model import LEDGER_DIR
from bot.edges.local_git import LocalGit, OtherOwnerError


class Checkout:
    """A `Tree` of the files that git tracks or would add; outside git, of a plain folder."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.git = LocalGit(self.root)
        self._folders = {"": True}

    @classmethod
    def around(cls, folder: Path) -> Self:
        above = [folder.resolve(), *folder.resolve().parents]
        roots = (path for sign in (".git", LEDGER_DIR) for path in above if (path / sign).exists())
        return cls(next(roots, folder))

    def paths(self) -> Sequence[str]:
        return self._paths

    def allow_other_owner(self) -> None:
        """Read it as a plain folder if git refuses it, for a command that needs only the ledger."""
        try:
            self.paths()
        except OtherOwnerError:
            self._paths = self._regular_files(None)

    @cached_property
    def _paths(self) -> list[str]:
        return self._regular_files(self.git.files())

    def _regular_files(self, listed: Sequence[str] | None) -> list[str]:
        found = {*(self._walk("") if listed is None else listed), *self._walk(LEDGER_DIR)}
        return sorted(path for path in found if self._is_file(path))

    def read(self, path: str) -> bytes | None:
        return (self.root / path).read_bytes() if self._is_file(path) else None

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        return ((path, data) for path in paths if (data := self.read(path)) is not None)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Make commands that change the checkout take turns. The lock leaves no file."""
        if sys.platform == "win32":
            yield
            return
        import fcntl

        descriptor = os.open(self.root, os.O_RDONLY)
        try:
            with suppress(OSError):  # some network file systems lock no folder
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            self._forget()  # the command that we waited for may have made files
            yield
        finally:
            os.close(descriptor)

    def apply(self, changes: Changes) -> None:
        """Make all of the changes or none: every file is staged before the first is replaced."""
        for path in changes:
            self._check_target(path)
        old = {path: self.read(path) for path in changes}
        staged: dict[str, Path | None] = {}
        done = []
        try:
            for path, data in changes.items():
                staged[path] = self._stage(path, data)
            for path, file in staged.items():
                self._replace(path, file)
                done.append(path)
        except BaseException:
            for file in filter(None, staged.values()):
                file.unlink(missing_ok=True)
            for path in done:
                self._replace(path, self._stage(path, old[path]))
            raise
        finally:
            self._prune(changes)
            self._forget()

    def save_uncommitted(self, paths: Iterable[str]) -> Path | None:
        """Copy the files that differ from the last commit to a new folder, and return that."""
        files = dict(self.read_many(paths))
        unsaved = [
            path
            for path, data in files.items()
            if self.git.run("cat-file", "blob", f"HEAD:{path}")
            not in (data, data.replace(b"\r", b""))
        ]
        if not unsaved:
            return None
        git_folder = os.fsdecode(self.git.run("rev-parse", "--absolute-git-dir") or b"").strip()
        folder = Path(tempfile.mkdtemp(prefix="firstfail-removed-", dir=git_folder or None))
        for path in unsaved:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(files[path])
        return folder

    def _forget(self) -> None:
        self._folders = {"": True}
        vars(self).pop("_paths", None)

    def _check_target(self, path: str) -> None:
        if not _is_inside(path):
            raise RefusedError(f"{path} is not a path inside the checkout")
        target = self.root
        for part in path.split("/"):
            target /= part
            if target.is_symlink():
                link = target.relative_to(self.root).as_posix()
                raise RefusedError(f"{link} is a link, and firstfail doesn't write through links")
        if target.exists() and not target.is_file():
            raise RefusedError(f"{path} is not a regular file")

    def _stage(self, path: str, data: bytes | None) -> Path | None:
        if data is None:
            return None
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(prefix=".firstfail-", dir=target.parent)
        try:
            with os.fdopen(descriptor, "wb") as stream:
                stream.write(data)
            of_folder = target.parent.stat().st_mode & 0o666
            Path(name).chmod(target.stat().st_mode & 0o7777 if target.exists() else of_folder)
        except BaseException:
            Path(name).unlink()
            raise
        return Path(name)

    def _replace(self, path: str, staged: Path | None) -> None:
        if staged:
            staged.replace(self.root / path)
        else:
            (self.root / path).unlink(missing_ok=True)

    def _prune(self, paths: Iterable[str]) -> None:
        """Remove the folders that were left empty, as git would."""
        for path in paths:
            with suppress(OSError):
                for folder in Path(path).parents[:-1]:
                    (self.root / folder).rmdir()

    def _is_file(self, path: str) -> bool:
        folder = path.rpartition("/")[0]
        return _is_inside(path) and self._is_folder(folder) and stat.S_ISREG(self._mode(path))

    def _is_folder(self, path: str) -> bool:
        if path not in self._folders:
            parent = path.rpartition("/")[0]
            self._folders[path] = self._is_folder(parent) and stat.S_ISDIR(self._mode(path))
        return self._folders[path]

    def _mode(self, path: str) -> int:
        try:
            return os.lstat(f"{self.root}/{path}").st_mode
        except (OSError, ValueError):
            return 0

    def _walk(self, start: str) -> Iterator[str]:
        """List files, leaving out hidden folders and virtual environments, as git mostly would."""
        if not self._is_folder(start):
            return
        for folder, inner, files in os.walk(self.root / start):
            if "pyvenv.cfg" in files:
                inner[:], files = [], []
            inner[:] = [name for name in inner if not name.startswith(".")]
            yield from (Path(folder, name).relative_to(self.root).as_posix() for name in files)


def _is_inside(path: str) -> bool:
    parts = path.replace("\\", "/").lower().split("/")
    return not {"", ".", "..", ".git"}.intersection(parts) and not parts[0].endswith(":")

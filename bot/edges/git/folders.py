"""The cache on disk: one folder per repository, shared by threads and processes.

gate.lock           held for a moment to join, make or discard a folder
KEY/                a bare repository, and:
KEY/users/ID.lock   held by each open clone; the system frees it if the process dies
KEY/fetch.lock      held while a ref is fetched
KEY/size            the bytes last counted; absent while it may be growing
KEY/damaged         git found it broken
ID.trash/           discarded, and being deleted
"""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from bot.core.base.errors import UnavailableError

MAX_PACKS = 1000
"""Each fetch adds a pack, and each pack slows git. Past this, the repository is cloned afresh."""


class FolderLock:
    """The use of one repository's folder, which keeps it from being evicted."""

    def __init__(self, root: Path, url: str, max_bytes: int, timeout: float) -> None:
        self._root, self._url, self._max_bytes, self._timeout = root, url, max_bytes, timeout
        self._folder = root / sha256(url.encode()).hexdigest()[:32]
        self._user = FileLock(self._folder / "users" / f"{uuid4().hex}.lock", thread_local=False)
        self._joining = threading.Lock()
        self._closed = False

    @property
    def folder(self) -> Path:
        """The repository, which the first use makes or mends."""
        with self._joining:
            if self._closed:
                raise ValueError("the clone is closed")
            if not self._user.is_locked:
                with _on_disk():
                    self._join()
        return self._folder

    def __reduce__(self) -> tuple[object, ...]:
        """A worker process uses the folder under this lock, which must stay open meanwhile."""
        return _Borrowed, (self._root, self._url, self._max_bytes, self._timeout)

    def close(self) -> None:
        with self._joining:
            self._closed = True
            self._user.release()

    def mark_damaged(self) -> None:
        with suppress(OSError):
            (self._folder / "damaged").touch()

    @contextmanager
    def fetching(self, ref: str) -> Iterator[None]:
        """Fetch refs in turn, so that the second to ask doesn't download the same history."""
        with _on_disk(), FileLock(self.folder / "fetch.lock", timeout=self._timeout):
            (self._folder / f"{ref}.lock").unlink(missing_ok=True)  # only a killed git leaves one
            yield

    @contextmanager
    def growing(self) -> Iterator[None]:
        """Make room once a download has ended, even badly: the disk may have been full.

        Most fetches bring nothing, and then the other repositories needn't be looked at.
        """
        with _on_disk():
            note, before = self.folder / "size", _noted_size(self.folder)
            note.unlink(missing_ok=True)
            try:
                yield
            finally:
                note.unlink(missing_ok=True)
                if _size(self._folder) != before:
                    self._evict()

    def _join(self) -> None:
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._gate():
            if self._folder.exists() and not _in_use(self._folder):
                _mend(self._folder)
            if not self._folder.exists():
                _create(self._folder)
            self._user.acquire()
            os.utime(self._folder / "users")  # the time of last use

    def _evict(self) -> None:
        folders = [path for path in self._root.iterdir() if not path.suffix]
        sizes = {folder: _size(folder) for folder in folders}
        excess = sum(sizes.values()) - self._max_bytes
        if excess > 0:
            with self._gate():
                for folder in sorted(folders, key=_last_use):
                    if excess > 0 and not _in_use(folder):
                        _discard(folder)
                        excess -= sizes[folder]
        for trash in self._root.glob("*.trash"):
            shutil.rmtree(trash, ignore_errors=True)

    def _gate(self) -> FileLock:
        return FileLock(self._root / "gate.lock", timeout=self._timeout, poll_interval=0.005)


class _Borrowed(FolderLock):
    @property
    def folder(self) -> Path:
        return self._folder


@contextmanager
def _on_disk() -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise UnavailableError("the git cache stayed busy with other work") from None
    except OSError as error:
        raise UnavailableError(f"the git cache can't be used: {error}") from None


def _create(folder: Path) -> None:
    """Lay out the least that git takes for a bare repository. HEAD comes last: see `_mend`."""
    for name in ("objects/pack", "refs", "users"):
        (folder / name).mkdir(parents=True)
    (folder / "config").write_text("[core]\nrepositoryformatversion = 0\nbare = true\n")
    # HEAD never names a commit, so git finds no .gitattributes or .mailmap to obey.
    (folder / "HEAD.new").write_text("ref: refs/heads/unborn\n")
    (folder / "HEAD.new").rename(folder / "HEAD")


def _mend(folder: Path) -> None:
    """Clear up after a killed process. Nobody may be using the folder."""
    packs = folder / "objects" / "pack"
    whole = all((folder / name).exists() for name in ("HEAD", "config", "refs", "objects/pack"))
    if not whole or (folder / "damaged").exists() or len([*packs.glob("*.pack")]) > MAX_PACKS:
        _discard(folder)
    for unfinished in packs.glob("tmp_*"):
        unfinished.unlink(missing_ok=True)


def _in_use(folder: Path) -> bool:
    used_at = _last_use(folder)
    busy = False
    for user in folder.glob("users/*.lock"):
        try:
            with FileLock(user, blocking=False):
                pass
        except Timeout:
            busy = True
        else:
            user.unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        os.utime(folder / "users", ns=(used_at, used_at))  # looking is no use
    return busy


def _discard(folder: Path) -> None:
    """Rename it first: deleting is slow, and may be cut short."""
    with suppress(FileNotFoundError):
        folder.rename(folder.with_name(f"{uuid4().hex}.trash"))


def _last_use(folder: Path) -> int:
    try:
        return (folder / "users").stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def _noted_size(folder: Path) -> int | None:
    try:
        return int((folder / "size").read_bytes())
    except (OSError, ValueError):
        return None


def _size(folder: Path) -> int:
    if noted := _noted_size(folder):
        return noted
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    with suppress(OSError):
        (folder / "size").write_text(str(total))
    return total

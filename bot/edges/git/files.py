"""The files in a commit: reading them, comparing them and writing changed trees."""

import threading
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from tempfile import TemporaryFile
from typing import NamedTuple

from cachetools import LRUCache

from bot.core.base.errors import RefusedError
from bot.core.base.trees import Changes
from bot.edges.git.commits import write_object
from bot.edges.git.process import Git, is_passable
from bot.edges.git.remote import fetch_blobs, id_lines, lacking

_DIFF = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames")
_BATCH = 32
_KEPT_BYTES = 4 << 20


class _Entry(NamedTuple):
    mode: str
    kind: str
    sha: str


class ChangedFile(NamedTuple):
    path: str
    mode: str
    """The mode and the object that the path has afterwards, all zeros if it was deleted."""
    sha: str

    @property
    def is_blob(self) -> bool:
        return _is_file(self.mode) or self.mode == "120000"


class CommitTree:
    """A `Tree` that downloads only the files that are read. It can be sent to a worker process."""

    def __init__(self, git: Git, sha: str) -> None:
        self._git, self._sha = git, sha
        self._kept: LRUCache[str, bytes] = LRUCache(_KEPT_BYTES, getsizeof=len)
        self._keeping = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return CommitTree, (self._git, self._sha)

    def download(self, paths: Iterable[str]) -> int:
        """Fetch files in one request, ahead of many single reads. Return their total size."""
        blobs = {self._blobs[path] for path in paths if path in self._blobs}
        fetch_blobs(self._git, blobs)
        unknown = set(lacking(self._git, blobs))  # which also notes the sizes of the new ones
        return sum(self._git.present[blob].size for blob in blobs - unknown)

    def paths(self) -> Sequence[str]:
        return list(self._blobs)

    def read(self, path: str) -> bytes | None:
        return dict(self.read_many([path])).get(path)

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        found = {path: self._blobs[path] for path in paths if path in self._blobs}
        with self._keeping:
            kept = {path: self._kept[path] for path in found if path in self._kept}
        unread = [blob for path, blob in found.items() if path not in kept]
        fetch_blobs(self._git, unread)
        with closing(_read_blobs(self._git, unread)) as contents:
            for path in found:
                yield path, kept[path] if path in kept else self._keep(path, next(contents))

    def _keep(self, path: str, data: bytes) -> bytes:
        if len(data) <= _KEPT_BYTES:
            with self._keeping:
                self._kept[path] = data
        return data

    @cached_property
    def _blobs(self) -> dict[str, str]:
        entries = _entries(self._git, "-r", self._sha)
        return {path: entry.sha for path, entry in entries.items() if _is_file(entry.mode)}


def differences(git: Git, before: str, after: str) -> list[ChangedFile]:
    fields = split(git.run("diff-tree", *_DIFF, before, after))
    return [_difference(*pair) for pair in zip(fields[::2], fields[1::2], strict=True)]


def find_introduction(git: Git, tip: str, path: str, text: bytes) -> str | None:
    """Return the newest first-parent commit after which `path` held `text`, and before it not."""
    versions = _versions(git, tip, path) if _is_path(path) else []
    fetch_blobs(git, (blob for _, blob in versions if blob))
    oldest = None
    for start in range(0, len(versions), _BATCH):  # the answer is mostly near the tip
        batch = versions[start : start + _BATCH]
        blobs = [blob for _, blob in batch if blob]
        contents = zip(blobs, _read_blobs(git, blobs), strict=True)
        holding = {blob for blob, data in contents if text in data}
        for commit, blob in batch:
            if blob in holding:
                oldest = commit
            elif oldest:
                return oldest
    return oldest


def write_tree(git: Git, tree: str, changes: Changes) -> str:
    """Return `tree` with the changes made. Only the folders on their paths are read."""
    for path in changes:
        if not _is_path(path):
            raise RefusedError(f"{path!r} can't be the path of a file in a repository")
    return _write_folder(git, tree, changes, "") or empty_tree(git)


def empty_tree(git: Git) -> str:
    return write_object(git, "tree", b"")


def split(output: bytes) -> list[str]:
    """Split what `-z` printed. A name that isn't UTF-8 survives the way back to bytes."""
    return output.decode(errors="surrogateescape").split("\0")[:-1]


def _write_folder(git: Git, tree: str | None, changes: Changes, prefix: str) -> str | None:
    entries = _entries(git, tree) if tree else {}
    here = {name: data for name, data in changes.items() if "/" not in name}
    below: dict[str, dict[str, bytes | None]] = defaultdict(dict)
    for path in changes.keys() - here.keys():
        name, _, rest = path.partition("/")
        below[name][rest] = changes[path]
    # In this order a file can give way to a folder, and a folder to a file.
    for name, data in here.items():
        if data is None and name in entries and _is_file(entries[name].mode):
            del entries[name]
    for name, inner in below.items():
        _put_folder(git, entries, name, inner, prefix)
    for name, data in here.items():
        if data is not None:
            mode = entries[name].mode if name in entries else "100644"
            if not _is_file(mode):
                raise RefusedError(f"{prefix + name!r} is a folder, a link or a submodule")
            entries[name] = _Entry(mode, "blob", write_object(git, "blob", data))
    if not entries:
        return None
    listing = "".join(f"{' '.join(entry)}\t{name}\0" for name, entry in entries.items())
    made = git.run("mktree", "-z", "--missing", stdin=listing.encode(errors="surrogateescape"))
    return made.decode().strip()


def _put_folder(
    git: Git, entries: dict[str, _Entry], name: str, changes: Changes, prefix: str
) -> None:
    old = entries.get(name)
    if old and old.kind != "tree":
        if any(data is not None for data in changes.values()):
            raise RefusedError(f"{prefix + name!r} isn't a folder, so no file can go in it")
    elif new := _write_folder(git, old.sha if old else None, changes, f"{prefix}{name}/"):
        entries[name] = _Entry("040000", "tree", new)
    elif old:
        del entries[name]


def _entries(git: Git, *arguments: str) -> dict[str, _Entry]:
    lines = (line.partition("\t") for line in split(git.run("ls-tree", "-z", *arguments)))
    return {name: _Entry(*facts.split()) for facts, _, name in lines}


def _versions(git: Git, tip: str, path: str) -> list[tuple[str, str | None]]:
    """List each commit that changed the file, newest first, with the blob that it left there."""
    output = git.run("log", "--first-parent", "--format=%H", *_DIFF, tip, "--", path)
    versions, commit = [], ""
    fields = iter(split(output))
    for field in fields:
        if not field.lstrip().startswith(":"):
            commit = field
        elif (change := _difference(field, next(fields))).path == path:
            versions.append((commit, change.sha if _is_file(change.mode) else None))
    return versions


def _difference(facts: str, path: str) -> ChangedFile:
    _, mode, _, sha, _ = facts.split()
    return ChangedFile(path, mode, sha)


def _read_blobs(git: Git, blobs: Iterable[str]) -> Generator[bytes, None, None]:
    """Go through a file, so that memory stays flat and no git waits on a slow reader."""
    with TemporaryFile(dir=git.folder_lock.folder) as spool:
        outcome = git.attempt(
            "cat-file", "--batch", "--buffer", stdin=id_lines(blobs), stdout=spool
        )
        if outcome.status:
            raise outcome.failure()
        spool.seek(0)
        while header := spool.readline().split():
            if header[1] != b"blob":  # it was there a moment ago, so git can't read it
                git.folder_lock.mark_damaged()
                raise outcome.failure()
            yield spool.read(int(header[2]))
            spool.read(1)


def _is_file(mode: str) -> bool:
    return mode.startswith("100")


def _is_path(path: str) -> bool:
    parts = {part.lower() for part in path.split("/")}
    return not parts & {"", ".", "..", ".git"} and is_passable(path)

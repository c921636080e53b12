"""What tasks can ask of a repository."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Self

from bot.core.base.commits import AlreadyApplied, Commit, Conflict, Person, Picked
from bot.core.base.errors import RefusedError
from bot.core.base.trees import Changes
from bot.edges.git import files, merging, remote
from bot.edges.git.commits import read_commits, write_commit
from bot.edges.git.folders import FolderLock
from bot.edges.git.process import Git

_KEPT_TREES = 2  # the main branch's, and one other. A large repository's list takes megabytes.


class Clone:
    """One repository, for as long as its token lasts. It may be shared between threads.

    Every call but `close` blocks. Commits are named by their full ids, and one that the cache
    lacks is fetched. Passing trouble is an `UnavailableError`, anything else a `RefusedError`.
    """

    def __init__(self, git: Git, committer: Person) -> None:
        self._git, self._committer = git, committer
        self._present: set[str] = set()
        self._trees = lru_cache(_KEPT_TREES)(partial(files.CommitTree, git))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let the cache evict the repository. Its trees can't be read after this."""
        self._git.folder_lock.close()

    def branches(self) -> dict[str, str]:
        """Ask the remote for its branches and their tips."""
        return remote.heads(self._git)

    def fetch(self, branch: str) -> str | None:
        """Return the branch's tip, or None if the remote has no such branch."""
        if tip := remote.fetch_branch(self._git, branch):
            self._present.add(tip)
        return tip

    def fetch_commit(self, sha: str) -> None:
        """Make sure of a commit, which needn't be on any branch."""
        if sha in self._present:
            return
        _require_id(sha)
        if remote.lacking(self._git, [sha]):
            remote.fetch_commit(self._git, sha)
        if remote.lacking(self._git, [sha]) or self._git.present[sha].kind != "commit":
            raise RefusedError(f"{sha} isn't a commit")
        self._present.add(sha)

    def show(self, sha: str) -> Commit:
        return self.log(sha, limit=1)[0]

    def log(self, tip: str, exclude: str | None = None, limit: int | None = None) -> list[Commit]:
        """List the commits that `tip` has and `exclude` lacks, newest first."""
        revisions = [self._have(tip)]
        if exclude is not None:
            revisions.append(f"^{self._have(exclude)}")
        if limit is not None:
            revisions.insert(0, f"--max-count={limit:d}")
        return read_commits(self._git, *revisions)

    def mentioning(
        self, tip: str, texts: Iterable[str], limit: int, exclude: str | None = None
    ) -> list[Commit]:
        """List the commits of `log` whose message holds one of the texts."""
        search = ["--fixed-strings", *(f"--grep={text}" for text in texts)]
        revisions = [self._have(tip), *([f"^{self._have(exclude)}"] if exclude else [])]
        return read_commits(self._git, f"--max-count={limit:d}", *search, *revisions)

    def is_ancestor(self, a: str, b: str) -> bool:
        """Whether `b` has `a` in its history, or is `a`."""
        outcome = self._git.attempt("merge-base", "--is-ancestor", self._have(a), self._have(b))
        if outcome.status not in (0, 1):
            raise outcome.failure()
        return outcome.status == 0

    def is_ours(self, tip: str, base_tip: str) -> bool:
        """Whether `tip` can be overwritten and lose no commit that a person made or amended."""
        us = str(self._committer)
        return all(str(commit.committer) == us for commit in self.log(tip, exclude=base_tip))

    def changed(self, a: str, b: str) -> list[str]:
        """List the paths that differ between two commits. A rename gives both names."""
        return [each.path for each in files.differences(self._git, self._have(a), self._have(b))]

    def introduced(self, tip: str, path: str, text: str) -> Commit | None:
        """Find the newest first-parent commit that brought `text` into the file at `path`."""
        sha = files.find_introduction(self._git, self._have(tip), path, text.encode())
        return self.show(sha) if sha else None

    def conflicts(self, base_tip: str, head_tip: str) -> list[str]:
        """List the files that keep `head_tip` from being merged."""
        merged = merging.merge(self._git, self._have(base_tip), self._have(head_tip))
        return list(merged.files) if isinstance(merged, Conflict) else []

    def tree(self, sha: str) -> files.CommitTree:
        return self._trees(self._have(sha))

    def commit(
        self,
        parent: str,
        changes: Changes,
        message: str,
        author: Person | None = None,
        authored_at: datetime | None = None,
    ) -> str | None:
        """Return the new commit, or None if the changes change nothing."""
        [before] = merging.trees_of(self._git, self._have(parent))
        tree = files.write_tree(self._git, before, changes)
        if tree == before:
            return None
        return write_commit(self._git, tree, parent, message, self._committer, author, authored_at)

    def pick(self, commit: Commit, onto: str, message: str) -> Picked | AlreadyApplied | Conflict:
        """Cherry-pick, keeping the author. A merge commit is taken against its first parent."""
        git = self._git
        self.fetch_commit(commit.sha)
        tree = merging.apply(git, commit, self._have(onto), self._committer)
        if isinstance(tree, Conflict):
            return tree
        changes = files.differences(git, onto, tree)
        if not changes:
            return AlreadyApplied()
        # A file that only one side changed is merged unread, but the push has to send it.
        remote.fetch_blobs(git, (each.sha for each in changes if each.is_blob))
        author, when = commit.author, commit.authored_at
        return Picked(write_commit(git, tree, onto, message, self._committer, author, when))

    def push(self, sha: str, branch: str, expected: str | None) -> None:
        """Set one of our branches, if it is still at `expected` (None: if there is none).

        If it is at `sha` already, nothing is wrong.
        """
        remote.require_own(branch)
        if expected is not None:
            _require_id(expected)
        remote.update(self._git, branch, self._have(sha), expected)

    def delete(self, branch: str, expected: str) -> None:
        """Delete one of our branches, if it is still at `expected`. It may be gone already."""
        remote.require_own(branch)
        _require_id(expected)
        remote.update(self._git, branch, None, expected)

    def _have(self, sha: str) -> str:
        self.fetch_commit(sha)
        return sha


class GitCache:
    """Blobless bare clones under `folder`, which several processes may share.

    After each download, the least recently used repositories that nobody has open are evicted
    until `max_bytes` is met. No git command may take over `timeout` seconds.
    """

    def __init__(self, folder: Path, max_bytes: int = 10 << 30, timeout: float = 600) -> None:
        self._root = folder.absolute() / "v1"
        self._max_bytes, self._timeout = max_bytes, timeout

    def open(self, url: str, token: str, committer: Person) -> Clone:
        """Return a clone, without touching disk or network yet.

        An empty token reads a public repository.
        """
        lock = FolderLock(self._root, url, self._max_bytes, self._timeout)
        return Clone(Git(lock, url, token, self._timeout), committer)


def _require_id(sha: str) -> None:
    if not re.fullmatch("[0-9a-f]{40}", sha):
        raise RefusedError(f"{sha!r} isn't a commit's full id")

"""A bare repository on disk.

Dulwich reads and writes its objects, which is quicker than starting git for each one. Git itself
makes the diffs and merges.
"""

import os
import re
import stat
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from graphlib import TopologicalSorter
from pathlib import Path

from dulwich import objects
from dulwich.object_store import DiskObjectStore, commit_tree_changes

Files = Mapping[str, str | bytes | None]
ZERO = "0" * 40
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

# Without gc every ref stays a file of its own, which can be used without starting git.
_CONFIG = """\
[core]
bare = true
fsync = none
[gc]
auto = 0
[receive]
autogc = false
[uploadpack]
allowFilter = true
allowAnySHA1InWant = true
"""
_KINDS = {stat.S_IFDIR: "tree", objects.S_IFGITLINK: "commit"}
_CHANGES = {"A": "added", "D": "removed", "M": "modified", "T": "changed"}


@dataclass(frozen=True)
class Signature:
    name: str
    email: str
    date: datetime

    @classmethod
    def of(cls, login: str, date: datetime) -> "Signature":
        return cls(login, f"{login}@users.noreply.github.com", date)

    def __str__(self) -> str:
        return f"{self.name} <{self.email}> {self.date.timestamp():.0f} +0000"


@dataclass(frozen=True)
class Commit:
    sha: str
    tree: str
    parents: tuple[str, ...]
    author: Signature
    committer: Signature
    message: str


@dataclass(frozen=True)
class Entry:
    name: str
    type: str
    sha: str


@dataclass(frozen=True)
class Change:
    path: str
    status: str
    sha: str
    additions: int
    deletions: int


class Git:
    def __init__(self, folder: Path, default_branch: str, parent: "Git | None") -> None:
        self.folder = folder
        self._objects = DiskObjectStore(folder / "objects")
        self._commits: dict[str, Commit] = {}
        self._answers: dict[tuple[str, ...], bytes] = {}
        for name in ("objects/info", "refs/heads"):
            (folder / name).mkdir(parents=True)
        (folder / "HEAD").write_text(f"ref: refs/heads/{default_branch}\n")
        (folder / "config").write_text(_CONFIG)
        if parent:
            (folder / "objects/info/alternates").write_text(f"{parent.folder / 'objects'}\n")

    def attempt(
        self, *arguments: str, stdin: bytes = b"", **variables: str
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git, free of the user's own settings."""
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", **variables}
        command = ["git", f"--git-dir={self.folder}", *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, env=env)

    def run(self, *arguments: str, stdin: bytes = b"", check: bool = True) -> bytes:
        """Return git's output. Unchecked, a failure gives none."""
        done = self.attempt(*arguments, stdin=stdin)
        if done.returncode and check:
            raise RuntimeError(f"git {arguments[0]}: {done.stderr.decode(errors='replace')}")
        return b"" if done.returncode else done.stdout

    def _recall(self, *arguments: str, check: bool = True) -> bytes:
        """Run a command about objects named by their ids, whose answer can't change."""
        if arguments not in self._answers:
            self._answers[arguments] = self.run(*arguments, check=check)
        return self._answers[arguments]

    def ref(self, name: str) -> str | None:
        try:
            return None if ".." in name else (self.folder / name).read_text().strip()
        except (OSError, ValueError):
            return None

    def set_ref(self, name: str, sha: str | None) -> None:
        if sha is None:
            self.run("update-ref", "-d", name)
        else:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            draft = self.folder / "new-ref"  # so that a fetch never reads half a file
            draft.write_text(f"{sha}\n")
            draft.replace(self.folder / name)

    def branches(self) -> dict[str, str]:
        return self.refs("refs/heads")

    def refs(self, below: str) -> dict[str, str]:
        top = self.folder / below
        names = (file.relative_to(top).as_posix() for file in sorted(top.rglob("*")))
        found = ((name, self.ref(f"{below}/{name}")) for name in names)
        return {name: sha for name, sha in found if sha and not name.endswith(".lock")}

    def resolve(self, name: str) -> str | None:
        """The commit that a branch, a ref or a whole or short id stands for."""
        if name == "HEAD":
            name = (self.folder / "HEAD").read_text().split()[1]
        for prefix in ("refs/heads/", "refs/"):
            if sha := self.ref(prefix + name.removeprefix("refs/")):
                return sha
        if name in self._commits:
            return name
        if not re.fullmatch(r"[0-9a-f]{7,40}", name):
            return None
        return (
            self.run("rev-parse", "--verify", name + "^{commit}", check=False).decode()[:40] or None
        )

    def commit(self, sha: str) -> Commit:
        if sha not in self._commits:
            self._commits[sha] = _commit(sha, self._raw(sha).decode())
        return self._commits[sha]

    def commits(self, base: str | None, head: str) -> list[Commit]:
        """What `head` has and `base` lacks, oldest first."""
        known = self._history(base) if base else {}
        order = TopologicalSorter(self._history(head)).static_order()
        return [self.commit(sha) for sha in order if sha not in known]

    def merge_base(self, one: str, other: str) -> str | None:
        theirs = self._history(other)
        return next((it.sha for it in reversed(self.commits(None, one)) if it.sha in theirs), None)

    def _history(self, tip: str) -> dict[str, tuple[str, ...]]:
        """The parents of `tip` and of each of its ancestors."""
        parents: dict[str, tuple[str, ...]] = {}
        waiting = [tip]
        while waiting:
            if (sha := waiting.pop()) not in parents:
                parents[sha] = self.commit(sha).parents
                waiting += parents[sha]
        return parents

    def entries(self, tree: str) -> list[Entry]:
        return [
            Entry(name.decode(), _KINDS.get(mode, "blob"), sha.decode())
            for name, mode, sha in objects.parse_tree(self._raw(tree), sha_len=20)
        ]

    def find(self, commit: str, path: str) -> Entry | None:
        entry: Entry | None = Entry("", "tree", self.commit(commit).tree)
        for name in filter(None, path.split("/")):
            inside = self.entries(entry.sha) if entry and entry.type == "tree" else []
            entry = next((each for each in inside if each.name == name), None)
        return entry

    def blob(self, sha: str) -> bytes:
        return self._raw(sha)

    def size(self, entry: Entry) -> int:
        return len(self.blob(entry.sha)) if entry.type == "blob" else 0

    def changes(self, before: str, after: str) -> list[Change]:
        output = self._recall("diff-tree", "-r", "-z", "--raw", "--numstat", before, after)
        fields = output.decode().split("\0")[:-1]
        raw = len(fields) // 3 * 2  # two fields a file, then a third with its line counts
        found = []
        for facts, path, counts in zip(fields[:raw:2], fields[1:raw:2], fields[raw:], strict=True):
            _, _, old, new, letter = facts.split()
            added, deleted = (int(n) if n != "-" else 0 for n in counts.split("\t")[:2])
            found.append(
                Change(path, _CHANGES[letter], old if new == ZERO else new, added, deleted)
            )
        return found

    def write(
        self, branch: str, parent: str | None, files: Files, text: str, by: Signature
    ) -> None:
        """Commit `files` on `branch`. None deletes a file."""
        changes: list[tuple[bytes, int | None, objects.ObjectID | None]] = []
        for path, content in files.items():
            if content is not None:
                blob = objects.Blob.from_string(
                    content.encode() if isinstance(content, str) else content
                )
                self._objects.add_object(blob)
                changes.append((path.encode(), stat.S_IFREG | 0o644, blob.id))
            elif parent and self.find(parent, path):
                changes.append((path.encode(), None, None))
        before = _id(self.commit(parent).tree) if parent else objects.Tree()
        tree = commit_tree_changes(self._objects, before, changes).decode()
        sha = self._store_commit(tree, [parent] if parent else [], text, by, by)
        self.set_ref(f"refs/heads/{branch}", sha)

    def commit_tree(
        self, tree: str, parents: Sequence[str], message: str, author: Signature, date: datetime
    ) -> str:
        """A commit that GitHub itself makes."""
        committer = Signature("GitHub", "noreply@github.com", date)
        return self._store_commit(tree, parents, message.rstrip(), author, committer)

    def merged_tree(self, ours: str, theirs: str) -> str | None:
        """None for a conflict."""
        if ours in self._history(theirs):
            return self.commit(theirs).tree
        merged = self._recall("merge-tree", "--write-tree", ours, theirs, check=False)
        return merged.decode().strip() or None

    def _raw(self, sha: str) -> bytes:
        return self._objects.get_raw(_id(sha))[1]

    def _store_commit(
        self, tree: str, parents: Sequence[str], text: str, author: Signature, committer: Signature
    ) -> str:
        lines = [f"tree {tree}", *(f"parent {sha}" for sha in parents)]
        lines += [f"author {author}", f"committer {committer}", "", text, ""]
        stored = objects.Commit.from_string("\n".join(lines).encode())
        self._objects.add_object(stored)
        return self.commit(stored.id.decode()).sha


def _id(sha: str) -> objects.ObjectID:
    return objects.ObjectID(sha.encode())


def _commit(sha: str, text: str) -> Commit:
    head, _, message = text.partition("\n\n")
    lines = [line.partition(" ")[::2] for line in head.split("\n")]
    fields = dict(lines)
    parents = tuple(value for name, value in lines if name == "parent")
    author, committer = _signature(fields["author"]), _signature(fields["committer"])
    return Commit(sha, fields["tree"], parents, author, committer, message.rstrip("\n"))


def _signature(line: str) -> Signature:
    name, _, rest = line.partition(" <")
    email, _, when = rest.partition("> ")
    return Signature(name, email, datetime.fromtimestamp(int(when.split()[0]), UTC))

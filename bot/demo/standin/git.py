"""A bare repository on disk, read and written with git's plumbing."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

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
    size: int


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
        heads = self.folder / "refs/heads"
        files = sorted(f for f in heads.rglob("*") if f.is_file() and f.suffix != ".lock")
        return {file.relative_to(heads).as_posix(): file.read_text().strip() for file in files}

    def resolve(self, name: str) -> str | None:
        """The commit that a branch, a ref or a whole or short id stands for."""
        if name == "HEAD":
            name = (self.folder / "HEAD").read_text().split()[1]
        for prefix in ("refs/heads/", "refs/"):
            if sha := self.ref(prefix + name.removeprefix("refs/")):
                return sha
        if ("cat-file", "commit", name) in self._answers:
            return name
        if not re.fullmatch(r"[0-9a-f]{7,40}", name):
            return None
        return (
            self.run("rev-parse", "--verify", name + "^{commit}", check=False).decode()[:40] or None
        )

    def commit(self, sha: str) -> Commit:
        head, _, message = self._recall("cat-file", "commit", sha).decode().partition("\n\n")
        lines = [line.partition(" ")[::2] for line in head.split("\n")]
        fields = dict(lines)
        parents = tuple(value for name, value in lines if name == "parent")
        author, committer = _signature(fields["author"]), _signature(fields["committer"])
        return Commit(sha, fields["tree"], parents, author, committer, message.rstrip("\n"))

    def commits(self, base: str | None, head: str) -> list[Commit]:
        """What `head` has and `base` lacks, oldest first."""
        span = f"{base}..{head}" if base else head
        shas = self._recall("rev-list", "--reverse", "--topo-order", span).decode().split()
        return [self.commit(sha) for sha in shas]

    def merge_base(self, one: str, other: str) -> str | None:
        return self._recall("merge-base", one, other, check=False).decode().strip() or None

    def entries(self, tree: str) -> list[Entry]:
        rows = self._recall("ls-tree", "-lz", tree).decode().split("\0")[:-1]
        found = []
        for row in rows:
            facts, _, name = row.partition("\t")
            _, kind, sha, size = facts.split()
            found.append(Entry(name, kind, sha, int(size) if kind == "blob" else 0))
        return found

    def find(self, commit: str, path: str) -> Entry | None:
        entry: Entry | None = Entry("", "tree", self.commit(commit).tree, 0)
        for name in filter(None, path.split("/")):
            inside = self.entries(entry.sha) if entry and entry.type == "tree" else []
            entry = next((each for each in inside if each.name == name), None)
        return entry

    def blob(self, sha: str) -> bytes:
        return self._recall("cat-file", "blob", sha)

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
        script = [f"commit refs/heads/{branch}\ncommitter {by}\n".encode(), _data(text + "\n")]
        if parent:
            script.append(f"from {parent}\n".encode())
        for path, content in files.items():
            quoted = "".join(f"\\{byte:03o}" for byte in path.encode())
            if content is None:
                script.append(f'D "{quoted}"\n'.encode())
            else:
                script += [f'M 100644 inline "{quoted}"\n'.encode(), _data(content)]
        self.run("fast-import", "--quiet", stdin=b"".join(script))

    def commit_tree(
        self, tree: str, parents: Sequence[str], message: str, author: Signature, date: datetime
    ) -> str:
        """A commit that GitHub itself makes."""
        committer = Signature("GitHub", "noreply@github.com", date)
        lines = [f"tree {tree}", *(f"parent {sha}" for sha in parents)]
        lines += [f"author {author}", f"committer {committer}", "", message.rstrip(), ""]
        stored = self.run(
            "hash-object", "-wt", "commit", "--stdin", stdin="\n".join(lines).encode()
        )
        return stored.decode().strip()

    def merged_tree(self, ours: str, theirs: str) -> str | None:
        """None for a conflict."""
        merged = self._recall("merge-tree", "--write-tree", ours, theirs, check=False)
        return merged.decode().strip() or None


def _data(content: str | bytes) -> bytes:
    raw = content.encode() if isinstance(content, str) else content
    return b"data %d\n%b\n" % (len(raw), raw)


def _signature(line: str) -> Signature:
    name, _, rest = line.partition(" <")
    email, _, when = rest.partition("> ")
    return Signature(name, email, datetime.fromtimestamp(int(when.split()[0]), UTC))

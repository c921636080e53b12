"""What a checkout's own git repository knows: its files, branches and the age of a line.

It is only read, and never with the network, not even to complete a partial clone.
"""

import io
import os
import re
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from fnmatch import fnmatchcase
from pathlib import Path

from bot.core.base.errors import RefusedError, did_you_mean
from bot.core.base.tickets import HomeRepo

_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "protocol.allow=never", "--literal-pathspecs")
_BLAMED = re.compile(rb"([0-9a-f]{40,64}) \d+ (\d+) (\d+)")
_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?([\w.-]+)(?::\d+/|[:/])(?:.*/)?([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
_BATCH = 500


class OtherOwnerError(RefusedError):
    """Git refuses a repository of another user's, such as one mounted into a container."""


class LocalGit:
    def __init__(self, root: Path) -> None:
        self._root = root

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes | None:
        """Return git's output, or None if it failed or isn't installed."""
        if not (self._root / ".git").exists():
            return None
        environment = {**os.environ, "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
        command = ["git", *_OPTIONS, *arguments]
        try:
            done = subprocess.run(
                command, cwd=self._root, env=environment, input=stdin, capture_output=True
            )
        except (OSError, ValueError):
            return None
        if done.returncode and b"safe.directory" in done.stderr:
            raise OtherOwnerError(
                "git refuses this checkout, because another user owns it. If you trust it, run: "
                f"git config --global --add safe.directory {shlex.quote(str(self._root))}"
            )
        return None if done.returncode else done.stdout

    def files(self) -> list[str] | None:
        listed = self.run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return None if listed is None else os.fsdecode(listed).split("\0")[:-1]

    def origin(self) -> HomeRepo:
        """Return the repository that the remote `origin` names. A folder names none."""
        url = os.fsdecode(self.run("remote", "get-url", "origin") or b"").strip()
        found = _REMOTE.fullmatch(url) if ":" in url else None
        return HomeRepo(found[2], found[1]) if found else HomeRepo()

    def branches(self, patterns: Iterable[str]) -> dict[str, "BranchTree"]:
        """Take names and globs. A branch that is only on a remote goes by its short name too."""
        refs = self._refs()
        found: dict[str, str] = {}
        for pattern in patterns:
            named = {name: sha for name, sha in refs.items() if fnmatchcase(name, pattern)}
            if not named:
                revision = f"{pattern}^{{commit}}"
                sha = self.run("rev-parse", "--verify", "--end-of-options", revision)
                if sha is None:
                    advice = did_you_mean(pattern, refs) or " Fetch it first."
                    raise RefusedError(f"this checkout has no branch {pattern!r}.{advice}")
                named = {pattern: sha.decode().strip()}
            found.update(sorted(named.items()))
        return {name: BranchTree(self, sha) for name, sha in found.items()}

    def _refs(self) -> dict[str, str]:
        """A local branch comes before origin's, and that before another remote's."""
        refs: dict[str, str] = {}
        for under, depth in (("refs/heads", 2), ("refs/remotes/origin", 3), ("refs/remotes", 3)):
            listed = self.run(
                "for-each-ref", f"--format=%(objectname) %(refname:lstrip={depth})", under
            )
            for line in os.fsdecode(listed or b"").split("\n")[:-1]:
                sha, _, name = line.partition(" ")
                if name not in ("", "HEAD"):
                    refs.setdefault(name, sha)
        return refs

    def dates(self, places: Iterable[tuple[str, int]]) -> dict[tuple[str, int], date]:
        """Return when each line was last written, where the history at hand shows it."""
        lines = defaultdict(set)
        for path, line in places:
            lines[path].add(line)
        shallow = self.run("rev-parse", "--is-shallow-repository") == b"true\n"
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            blamed = pool.map(lambda path: list(self._blame(path, lines[path], shallow)), lines)
            return dict(pair for pairs in blamed for pair in pairs)

    def _blame(
        self, path: str, lines: set[int], shallow: bool
    ) -> Iterator[tuple[tuple[str, int], date]]:
        """A shallow clone puts every older line in its first commit, which says nothing."""
        ranges = [f"-L{line},{line}" for line in sorted(lines)]
        output = self.run("blame", "--incremental", "--no-textconv", "-w", *ranges, "--", path)
        commits: dict[int, bytes] = {}
        days: dict[bytes, date] = {}
        sha = b""
        for row in (output or b"").split(b"\n"):
            if found := _BLAMED.fullmatch(row):
                sha, first = found[1], int(found[2])
                commits.update(dict.fromkeys(range(first, first + int(found[3])), sha))
            elif row.startswith(b"author-time ") and sha.strip(b"0"):
                days[sha] = datetime.fromtimestamp(int(row.split()[1]), UTC).date()
            elif row == b"boundary" and shallow:
                days.pop(sha, None)
        return (((path, line), days[sha]) for line, sha in commits.items() if sha in days)


class BranchTree:
    """A `Tree` of one commit."""

    def __init__(self, git: LocalGit, sha: str) -> None:
        self._git, self._blobs = git, {}
        listed = git.run("ls-tree", "-r", "-z", sha)
        if listed is None:
            raise RefusedError(f"git can't list the files of commit {sha[:12]}")
        for row in os.fsdecode(listed).split("\0")[:-1]:
            facts, _, path = row.partition("\t")
            if facts.startswith("100"):
                self._blobs[path] = facts.split()[2]

    def paths(self) -> Sequence[str]:
        return list(self._blobs)

    def read(self, path: str) -> bytes | None:
        return dict(self.read_many([path])).get(path)

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        wanted = [path for path in paths if path in self._blobs]
        for at in range(0, len(wanted), _BATCH):
            batch = wanted[at : at + _BATCH]
            asked = "".join(f"{self._blobs[path]}\n" for path in batch).encode()
            stream = io.BytesIO(self._git.run("cat-file", "--batch", stdin=asked) or b"")
            for path in batch:
                header = stream.readline().split()
                if len(header) != 3:
                    raise RefusedError(f"this clone is partial, and lacks a branch's {path}")
                yield path, stream.read(int(header[2]) + 1)[:-1]

"""Reading and writing commit objects."""

from contextlib import suppress
from datetime import UTC, datetime

from bot.core.base.commits import Commit, Person
from bot.edges.git.process import Git, GitObject

_FIELDS = ("%H", "%P", "%an", "%ae", "%ad", "%cn", "%ce", "%B")
_EPOCH = datetime.fromtimestamp(0, UTC)


def read_commits(git: Git, *revisions: str) -> list[Commit]:
    layout = "%x00".join(_FIELDS)
    output = git.run("log", "-z", "--date=raw", f"--format={layout}", *revisions, "--")
    fields = output.decode(errors="replace").split("\0")[:-1]
    return [_commit(fields[at : at + len(_FIELDS)]) for at in range(0, len(fields), len(_FIELDS))]


def write_commit(
    git: Git,
    tree: str,
    parent: str | None,
    message: str,
    committer: Person,
    author: Person | None = None,
    authored_at: datetime | None = None,
) -> str:
    """Write the object itself: `commit-tree` trims names such as "Jr." and refuses empty ones."""
    now = datetime.now(UTC)
    lines = [
        f"tree {tree}",
        *([f"parent {parent}"] if parent else []),
        f"author {author or committer} {_stamp(authored_at or now)}",
        f"committer {committer} {_stamp(now)}",
        "",
        message.replace("\0", "").strip("\n"),
    ]
    return write_object(git, "commit", "\n".join([*lines, ""]).encode(errors="replace"))


def write_object(git: Git, kind: str, data: bytes) -> str:
    sha = git.run("hash-object", "-w", "-t", kind, "--stdin", stdin=data).decode().strip()
    git.present[sha] = GitObject(kind, len(data))
    return sha


def _commit(fields: list[str]) -> Commit:
    sha, parents, author, author_email, authored, committer, email, message = fields
    return Commit(
        sha=sha,
        parents=tuple(parents.split()),
        author=Person(author, author_email),
        authored_at=_time(authored),
        committer=Person(committer, email),
        message=message,
    )


def _time(written: str) -> datetime:
    """Old histories hold impossible dates and zones, which mustn't make a commit unreadable."""
    seconds, _, zone = written.partition(" ")
    time = _EPOCH
    with suppress(ValueError, OverflowError, OSError):
        time = datetime.fromtimestamp(int(seconds), UTC)
        time = time.astimezone(datetime.strptime(zone, "%z").tzinfo)
    return time


def _stamp(time: datetime) -> str:
    zone = time.strftime("%z")[:5] or "+0000"
    return f"{max(0, int(time.timestamp()))} {zone}"

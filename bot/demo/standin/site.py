"""What every record belongs to: the site, and a repository's name and git data."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from bot.demo.standin.git import Files, Git, Signature
from bot.demo.standin.state import MAINTAINER, Annotation, App, Clock, next_id


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.url = self.storage_url = ""  # known once it listens
        self.clock = Clock()
        self.app = App(4242, "firstfail")
        self.checks: dict[int, CheckRun] = {}  # jobs too

    @property
    def api_url(self) -> str:
        return f"{self.url}/api/v3"

    @property
    def graphql_url(self) -> str:
        return f"{self.url}/api/graphql"


@dataclass(eq=False, kw_only=True, repr=False)
class BaseRepo(ABC):
    """As much of a repository as its issues, pull requests and runs need. `Repo` adds those."""

    world: Site
    full_name: str
    git: Git
    default_branch: str
    private: bool
    parent: BaseRepo | None
    installation: Installation | None = None
    roles: dict[str, str] = field(default_factory=lambda: {MAINTAINER: "write"})
    id: int = field(default_factory=lambda: next_id() % 2**31)  # GraphQL gives it as an `Int`

    def __repr__(self) -> str:
        return f"Repo({self.full_name!r})"

    @property
    def owner(self) -> str:
        return self.full_name.partition("/")[0]

    @property
    def name(self) -> str:
        return self.full_name.partition("/")[2]

    @property
    def url(self) -> str:
        return f"{self.world.url}/{self.full_name}"

    @property
    def api_url(self) -> str:
        return f"{self.world.api_url}/repos/{self.full_name}"

    @property
    def git_dir(self) -> Path:
        return self.git.folder

    @property
    def branches(self) -> dict[str, str]:
        return self.git.branches()

    def role(self, login: str) -> str:
        """admin, maintain, write, triage, read or none."""
        fallback = "admin" if login == self.owner else "none" if self.private else "read"
        return self.roles.get(login, fallback)

    def sha(self, ref: str = "HEAD") -> str:
        if not (sha := self.git.resolve(ref)):
            raise KeyError(f"{self.full_name} has no branch or commit {ref!r}")
        return sha

    def read(self, path: str, ref: str = "HEAD") -> str | None:
        entry = self.git.find(self.sha(ref), path)
        return self.git.blob(entry.sha).decode(errors="surrogateescape") if entry else None

    def commit(
        self, branch: str, files: Files, message: str = "Change files", author: str = MAINTAINER
    ) -> str:
        """None deletes a file. A new branch starts from the default branch."""
        before = self.git.ref(f"refs/heads/{branch}")
        by = Signature.of(author, self.world.clock.now())
        self.git.write(branch, before or self.git.resolve("HEAD"), files, message, by)
        self.pushed(Push(self, branch, before, self.sha(branch), author))
        return self.sha(branch)

    def branch(self, name: str, start: str = "HEAD") -> None:
        self.move(name, self.sha(start))

    def move(self, branch: str, sha: str | None, by: str = MAINTAINER) -> None:
        """Force a branch to a commit. None deletes it."""
        before = self.git.ref(f"refs/heads/{branch}")
        self.git.set_ref(f"refs/heads/{branch}", sha)
        self.pushed(Push(self, branch, before, sha, by))

    @abstractmethod
    def pushed(self, push: Push) -> None:
        """Do what GitHub does once a branch has moved."""

    @abstractmethod
    def close_referenced(self, text: str, by: str, commit: str) -> None:
        """Close the issues that the text names after a closing keyword."""


@dataclass(eq=False)
class Installation:
    """`permissions` are those that the account approved, which may be fewer than the App's."""

    account: str
    permissions: dict[str, str]
    repos: list[BaseRepo] = field(default_factory=list, repr=False)
    id: int = field(default_factory=next_id)
    removed: bool = False


@dataclass(eq=False, kw_only=True)
class CheckRun:
    repo: BaseRepo = field(repr=False)
    app: App = field(repr=False)
    suite_id: int
    name: str
    head_sha: str
    started_at: datetime
    completed_at: datetime | None = None
    status: str = "completed"
    conclusion: str | None = None
    external_id: str = ""
    details_url: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: list[Annotation] = field(default_factory=list)
    id: int = field(default_factory=next_id)

    @property
    def node_id(self) -> str:
        return f"CR_{self.id:x}"

    @property
    def url(self) -> str:
        return f"{self.repo.url}/runs/{self.id}"


@dataclass(eq=False)
class Status:
    repo: BaseRepo = field(repr=False)
    sha: str
    context: str
    state: str
    target_url: str | None
    description: str | None
    created_at: datetime
    id: int = field(default_factory=next_id)


@dataclass(eq=False)
class Push:
    """`before` is None for a new branch, and `after` for a deleted one."""

    repo: BaseRepo = field(repr=False)
    branch: str
    before: str | None
    after: str | None
    by: str

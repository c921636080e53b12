"""What a CI service's module offers. It does no I/O itself, and asks through an `Api`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import IO, Any, Protocol, TypeVar

import msgspec

from bot.core.base.errors import RefusedError
from bot.core.builds.hosts import Host
from bot.core.builds.model import Build, BuildLink, ReportFile
from bot.core.reports.model import Report
from bot.core.reports.read.detect import read_reports

T = TypeVar("T")


class Api(Protocol):
    def link(self, url: str) -> BuildLink | None:
        """Return the build that a URL belongs to, if it is one that may be read."""

    async def find(self, url: str) -> Any | None:
        """Return a reply's JSON, or None for what isn't there."""


class CiSource(ABC):
    name: str
    title: str
    defaults: Mapping[str, Any] = {}
    """For the keys of a `Host` that the operator leaves out."""
    is_rate_limited = False

    @abstractmethod
    def guess_root(self, url: str) -> str | None:
        """If the URL has the form of a build's page, return where the server's pages start."""

    @abstractmethod
    def link(self, url: str, host: Host) -> BuildLink | None:
        """Return the build on `host` that a page or a request belongs to."""

    @abstractmethod
    def authorization(self, host: Host, token: str) -> str: ...

    @abstractmethod
    async def read(self, link: BuildLink, api: Api, sha: str | None) -> Build:
        """Fetch a build and its jobs.

        `sha` is the commit that its status is on. `head_sha` is set only if the server confirms it.
        """

    @abstractmethod
    def from_reply(self, reply: Any) -> Build | None:
        """Read a reply that somebody saved. None if it isn't one of this service's."""

    @abstractmethod
    async def reports(self, build: Build, api: Api, globs: Sequence[str]) -> list[ReportFile]:
        """List the files with test results. `globs` is the config's `reports.artifacts`."""

    def read_report(
        self, stream: IO[bytes], file: ReportFile, build: Build
    ) -> Mapping[str | None, Sequence[Report]]:
        """Return a file's results by the key of their job, or None where that isn't known."""
        return {file.job: read_reports(stream, file.name)}

    def convert(self, reply: Any, record: type[T]) -> T:
        try:
            return msgspec.convert(reply, record)
        except msgspec.ValidationError as error:
            raise RefusedError(f"{self.title}'s reply has an unknown form: {error}") from None

    async def get(self, api: Api, url: str, record: type[T]) -> T:
        if (reply := await api.find(url)) is None:
            raise RefusedError(f"{self.title} has no such build, or doesn't show it to this token")
        return self.convert(reply, record)

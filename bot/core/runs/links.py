"""The address of a run, a job or a pull request, as copied from a browser or from the API."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from bot.core.base.errors import RefusedError

_PATH = re.compile(
    r"(?:/api/v3)?(?:/repos)?/(?P<repo>[\w.-]+/[\w.-]+)/(?:"
    r"actions/runs/(?P<run>\d+)(?:/attempts/(?P<attempt>\d+))?(?:/job/(?P<job>\d+))?"
    r"|(?:runs|actions/jobs)/(?P<lone_job>\d+)"
    r"|pulls?/(?P<pull>\d+)"
    r")(?:/.*)?",
    re.ASCII,
)


@dataclass(frozen=True, slots=True)
class Link:
    host: str
    repo: str
    run: int | None = None
    attempt: int | None = None
    job: int | None = None
    pull: int | None = None

    @property
    def api_url(self) -> str:
        """The REST root of its host. Only Enterprise Server has it under a path."""
        is_cloud = self.host == "github.com" or self.host.endswith(".ghe.com")
        return f"https://api.{self.host}" if is_cloud else f"https://{self.host}/api/v3"


def is_link(source: str) -> bool:
    return source.lower().startswith(("https://", "http://", "github.com/"))


def read_link(source: str) -> Link:
    try:
        url = urlsplit(source if "://" in source else f"https://{source}")
    except ValueError as error:
        raise RefusedError(f"not a URL: {error}") from None
    if not (found := _PATH.fullmatch(url.path.strip())):
        raise RefusedError("not the URL of a run, a job, a pull request or a numbered build")

    def number(name: str) -> int | None:
        return int(found[name]) if found[name] else None

    return Link(
        host=(url.hostname or "").removeprefix("www.").removeprefix("api."),
        repo=found["repo"],
        run=number("run"),
        attempt=number("attempt"),
        job=number("job") or number("lone_job"),
        pull=number("pull"),
    )

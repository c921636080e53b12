"""The CI servers that the operator has set up. Only they are asked, and only for their pipelines.

docs/outside-ci.md describes the file.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct

_Url = Annotated[str, Meta(pattern=r"^https?://[^\s@?#]+$")]


class Host(Struct, frozen=True, forbid_unknown_fields=True):
    source: str
    url: _Url | None = None
    """Where its pages are. A hosted service has a default."""
    api_url: _Url | None = None
    user: str | None = None
    token_variable: str | None = None
    """The environment variable that holds the token, which so stays out of the file."""
    pipelines: dict[str, tuple[str, ...]] = {}
    """From a repository to globs on the pipelines that test it. A folder stands for all in it."""
    quote_logs: bool = False
    download_hosts: tuple[str, ...] = ()
    """Globs on the other hosts to which a download may be redirected, without credentials."""

    def pipelines_of(self, repo: str) -> tuple[str, ...]:
        own = (globs for name, globs in self.pipelines.items() if name.lower() == repo.lower())
        return tuple(glob for globs in own for glob in globs)


def is_listed(pipeline: str, globs: Sequence[str]) -> bool:
    return any(fnmatchcase(pipeline, each) for glob in globs for each in (glob, f"{glob}/*"))


def path_below(url: str, root: str) -> str | None:
    """Return the rest of a URL's path, if it is on the very host, port and folder of `root`."""
    try:
        own, base = urlsplit(url), urlsplit(root)
    except ValueError:
        return None
    folder = base.path.rstrip("/") + "/"
    is_same = (own.scheme, own.netloc.lower()) == (base.scheme, base.netloc.lower())
    return own.path.removeprefix(folder) if is_same and own.path.startswith(folder) else None

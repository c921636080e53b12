"""The small records that the rest of the stand-in shares."""

import itertools
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

Json = dict[str, Any]

MAINTAINER = "maintainer"  # may write to every repository, and acts unless a test names another
CONTRIBUTOR = "contributor"  # may only read

_READ = ("metadata", "statuses")
_WRITE = ("actions", "checks", "contents", "issues", "pull_requests")
PERMISSIONS = dict.fromkeys(_READ, "read") | dict.fromkeys(_WRITE, "write")
EVENTS = (
    *("check_run", "issue_comment", "issues", "pull_request"),
    *("push", "status", "workflow_job", "workflow_run"),
)

next_id = itertools.count(40_000_000_001).__next__  # GitHub's ids outgrew 32 bits


class Clock:
    """The time in whole seconds, and never the same twice, so that stamps show what came first."""

    def __init__(self) -> None:
        self._last = datetime.fromtimestamp(0, UTC)

    def now(self, after: datetime | None = None) -> datetime:
        last = max(self._last, after or self._last)
        self._last = max(datetime.now(UTC).replace(microsecond=0), last + timedelta(seconds=1))
        return self._last


@cache
def private_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass(eq=False)
class App:
    id: int
    slug: str
    permissions: dict[str, str] = field(default_factory=PERMISSIONS.copy)
    events: list[str] = field(default_factory=lambda: list(EVENTS))
    secret: str = field(default="stand-in webhook secret", repr=False)
    client_secret: str = field(default="0" * 40, repr=False)

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"

    @property
    def client_id(self) -> str:
        return f"Iv23li{self.id:014}"

    @property
    def pem(self) -> str:
        form = serialization.PrivateFormat.TraditionalOpenSSL
        plain = serialization.NoEncryption()
        return private_key().private_bytes(serialization.Encoding.PEM, form, plain).decode()


ACTIONS = App(15368, "github-actions")


@dataclass
class Annotation:
    message: str
    level: str = "failure"
    title: str = ""
    path: str = ".github"
    line: int = 1

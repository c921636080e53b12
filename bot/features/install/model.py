"""The GitHub App: what it needs, and what GitHub says that it has."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


@dataclass(frozen=True, slots=True)
class Permission:
    name: str
    label: str
    """What GitHub's settings page calls it."""
    level: str
    purpose: str
    events: tuple[str, ...] = ()
    """The events that we subscribe to under it."""
    optional: bool = False


PERMISSIONS = (
    Permission(
        "actions",
        "Actions",
        "write",
        "read runs, logs and artifacts; cancel and re-run",
        ("workflow_job", "workflow_run"),
    ),
    Permission(
        "checks",
        "Checks",
        "write",
        "read annotations; explain a run that has no pull request",
        ("check_run",),
    ),
    Permission("statuses", "Commit statuses", "read", "name other CI's failures", ("status",)),
    Permission("contents", "Contents", "write", "read the config; push its own branches"),
    Permission(
        "issues",
        "Issues",
        "write",
        "read tickets and commands; remind of old skips",
        ("issue_comment", "issues"),
    ),
    Permission("metadata", "Metadata", "read", "see who may give commands"),
    Permission(
        "pull_requests",
        "Pull requests",
        "write",
        "comment; open skips and cherry-picks",
        ("pull_request",),
    ),
    Permission(
        "workflows",
        "Workflows",
        "write",
        "push cherry-picks that change workflow files",
        optional=True,
    ),
)

EVENTS = tuple(sorted(event for permission in PERMISSIONS for event in permission.events))

IDLE_ACTIONS = {
    "check_run": ("created",),
    "workflow_job": ("in_progress", "queued", "waiting"),
    "workflow_run": ("requested",),
}
"""Most deliveries are of these kinds, which never need work."""


@dataclass(frozen=True, slots=True)
class NewApp:
    """GitHub shows the key this once."""

    id: str
    url: str
    private_key: str = field(repr=False)
    secret: str | None = field(repr=False)
    client_id: str
    client_secret: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Registration:
    slug: str
    url: str
    settings_url: str
    permissions: Mapping[str, str]
    events: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Installation:
    """An account has what it approved, which may be less than the App asks for now."""

    account: str
    url: str
    permissions: Mapping[str, str]
    events: tuple[str, ...]
    suspended: bool


@dataclass(frozen=True, slots=True)
class Hook:
    url: str
    has_secret: bool
    verifies_tls: bool


@dataclass(frozen=True, slots=True)
class DeliveryAttempt:
    """One try of one delivery. A redelivery keeps the `guid`."""

    id: int
    guid: str
    at: float
    event: str
    action: str | None
    status: int
    """Our answer, or 0 for none."""
    outcome: str
    """In GitHub's words."""

    @property
    def accepted(self) -> bool:
        return 200 <= self.status < 300


class Health(StrEnum):
    OK = "ok"
    WARNING = "warning"
    PROBLEM = "problem"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One line of `firstfail doctor`."""

    check: str
    status: Health
    detail: str
    fix: str | None = None


def is_on_premises(api_url: str) -> bool:
    """Whether it is Enterprise Server, which alone has its API under a path."""
    return api_url.endswith("/api/v3")


def install_url(app_url: str) -> str:
    return f"{app_url}/installations/new"

"""The operator's settings."""

from dataclasses import dataclass, field
from pathlib import Path

GITHUB_API = "https://api.github.com"


@dataclass(frozen=True, slots=True)
class Jira:
    """Only the operator names this host, since it is sent a credential."""

    url: str
    token: str | None = field(repr=False)
    email: str | None
    """Jira Cloud wants it beside the token; Data Center takes the token alone."""
    fixed: frozenset[str]
    """The resolutions that mean fixed, in lower case."""


@dataclass(frozen=True, slots=True)
class Settings:
    data: Path
    database_url: str = field(repr=False)
    host: str = "127.0.0.1"
    port: int = 8080
    api_url: str = GITHUB_API
    app_id: str | None = None
    private_key: str | None = field(default=None, repr=False)
    secret: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    dry_run: bool = False
    jira: Jira | None = None
    public_url: str | None = None
    """Where people reach the server, for links to the status page."""
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    """With these, people sign in to see a private repository's page."""
    ci_file: Path | None = None
    """Lists the Jenkins and Buildkite servers that may be read."""
    own_workflow: str | None = None
    """The path of the workflow that runs `firstfail handle`, whose own runs don't count."""

    @property
    def web_url(self) -> str:
        """Where pages and git are."""
        if self.api_url.endswith("/api/v3"):
            return self.api_url.removesuffix("/api/v3")
        return self.api_url.replace("://api.", "://", 1)

    @property
    def graphql_url(self) -> str:
        """Enterprise Server has it beside `/api/v3`, not under it."""
        return self.api_url.removesuffix("/v3") + "/graphql"

"""From the set-up form's answers to the manifest from which GitHub creates the App."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from bot.core.base.errors import RefusedError
from bot.features.install.address import webhook_url
from bot.features.install.model import EVENTS, PERMISSIONS, Permission

_MAX_NAME = 34


@dataclass(frozen=True, slots=True)
class Answers:
    address: str = ""
    organization: str = ""
    workflows: bool = True


@dataclass(frozen=True, slots=True)
class AppPlan:
    webhook_url: str
    organization: str | None
    permissions: tuple[Permission, ...]

    @property
    def public_url(self) -> str | None:
        """The server's address, or None behind a service that forwards only webhooks."""
        base = self.webhook_url.removesuffix("/webhook")
        return base if base != self.webhook_url else None

    def form_url(self, web_url: str, state: str) -> str:
        scope = f"/organizations/{self.organization}" if self.organization else ""
        return f"{web_url}{scope}/settings/apps/new?state={state}"

    def manifest(self, redirect_url: str) -> dict[str, object]:
        """Describe the App to GitHub, whose page lets the owner change a name that is taken."""
        name = f"firstfail-{self.organization or ''}"[:_MAX_NAME].rstrip("-")
        hook = urlsplit(self.webhook_url)
        return {
            "name": name,
            "description": "Names the job that really failed, and manages test skips.",
            "url": f"{hook.scheme}://{hook.netloc}",
            "hook_attributes": {"url": self.webhook_url, "active": True},
            "redirect_url": redirect_url,
            "callback_urls": [f"{self.public_url}/status/signed-in"] if self.public_url else [],
            "public": False,
            "default_permissions": {each.name: each.level for each in self.permissions},
            "default_events": list(EVENTS),
        }


class FormError(RefusedError):
    def __init__(self, problems: Mapping[str, str]) -> None:
        super().__init__(" ".join(problems.values()))
        self.problems = problems
        """What is wrong with each field, in the form's order."""


def plan(answers: Answers, *, on_premises: bool) -> AppPlan:
    problems = {}
    try:
        url = webhook_url(answers.address, on_premises=on_premises)
    except RefusedError as error:
        problems["address"] = str(error)
    try:
        organization = _organization(answers.organization.strip())
    except RefusedError as error:
        problems["organization"] = str(error)
    if problems:
        raise FormError(problems)
    wanted = (each for each in PERMISSIONS if answers.workflows or not each.optional)
    return AppPlan(url, organization, tuple(wanted))


def _organization(written: str) -> str | None:
    """Take `acme`, `@acme` or the URL of its page."""
    if not written:
        return None
    found = re.fullmatch(r"(?:@|https?://[^/]+/(?:orgs/)?)?(\w[\w-]{0,99})/?", written, re.ASCII)
    if not found:
        raise RefusedError("Give the organisation's name as it is in its URL, such as acme-labs.")
    return found[1]

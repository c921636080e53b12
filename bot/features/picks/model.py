"""Cherry-picks that people ask for."""

from dataclasses import dataclass

from bot.core.base.commits import Commit
from bot.work.proposals.model import Proposed

REQUEST_MARKER = "<!-- firstfail:pick-wish v1 "
DONE_MARKER = "<!-- firstfail:picks v1 "
MAX_TARGETS = 20


@dataclass(frozen=True, slots=True)
class PickRequest:
    """A pick that is due once its pull request is merged."""

    id: str
    """Of the comment or the label's event that asked for it."""
    target: str
    login: str | None
    """None where GitHub doesn't say who added the label."""


@dataclass(frozen=True, slots=True)
class Landed:
    """What a merge put on the base branch."""

    commits: tuple[Commit, ...]
    """Oldest first. Only a rebase leaves several."""

    @property
    def before(self) -> str:
        return self.commits[0].parents[0]

    @property
    def after(self) -> str:
        return self.commits[-1].sha


@dataclass(frozen=True, slots=True)
class Conflicted(Proposed):
    """A pick that a person must finish."""

    files: tuple[str, ...] = ()
    landed: Landed = Landed(())

"""Which failed deliveries to ask for again, and when to give one up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.features.install.model import EVENTS, IDLE_ACTIONS, DeliveryAttempt

FORMAT = 1

WAITS = (0, 0, 600, 3600, 6 * 3600, 24 * 3600)
"""Seconds from each failure of a delivery to the next request for it. Then it is given up."""

_OVERLAP = 120  # an attempt is listed once it has ended, so maybe behind a later one
_KEEP = 7 * 24 * 3600  # as far back as any GitHub can redeliver
_FINAL = (400, 413)  # we refused the body itself, and would again


@dataclass(frozen=True, slots=True)
class Missed:
    attempt: int
    """The last one that failed."""
    failed_at: float
    requests: int = 0
    awaited: bool = False
    """We asked for `attempt` again, and haven't seen what came of it."""


@dataclass(frozen=True, slots=True)
class Progress:
    """What one sweep leaves for the next. It is stored as JSON."""

    newest: float = 0
    """The time of the newest attempt seen, by GitHub's clock."""
    missed: Mapping[str, Missed] = field(default_factory=dict)
    """By the delivery's guid."""
    format: int = FORMAT

    def has_seen(self, attempt: DeliveryAttempt) -> bool:
        """Whether the list holds nothing new from here on."""
        return attempt.at < self.newest - _OVERLAP

    def after(self, attempts: Sequence[DeliveryAttempt], now: float) -> "Progress":
        """Take in what GitHub lists, newest first."""
        latest = {each.guid: each for each in reversed(attempts) if _may_need_work(each)}
        missed = dict(self.missed)
        for guid, attempt in latest.items():
            known = missed.get(guid)
            if known is None or known.attempt != attempt.id:
                missed[guid] = Missed(attempt.id, attempt.at, known.requests if known else 0)
        settled = {each.guid for each in attempts if each.accepted or each.status in _FINAL}
        return Progress(
            max([self.newest, *(each.at for each in attempts)]),
            {g: m for g, m in missed.items() if g not in settled and m.failed_at > now - _KEEP},
        )

    def due(self, now: float) -> list[str]:
        """Return the deliveries to ask for again now, oldest first."""
        return [guid for guid, missed in self.missed.items() if _is_due(missed, now)]

    def requested(self, guids: Sequence[str]) -> "Progress":
        asked = {guid: self.missed[guid] for guid in guids}
        marked = {g: replace(m, requests=m.requests + 1, awaited=True) for g, m in asked.items()}
        return replace(self, missed={**self.missed, **marked})


def _may_need_work(attempt: DeliveryAttempt) -> bool:
    return attempt.event in EVENTS and attempt.action not in IDLE_ACTIONS.get(attempt.event, ())


def _is_due(missed: Missed, now: float) -> bool:
    if missed.awaited or missed.requests >= len(WAITS):
        return False
    return max(0, now - missed.failed_at) >= WAITS[missed.requests]  # our clock may be behind

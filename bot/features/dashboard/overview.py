"""All that the status page shows. Worker processes load this, so it imports no edge."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from msgspec.structs import replace

from bot.core.history.breakages import Breakage, breakages_in, red_streak
from bot.core.history.flakes import Flake, flakes_in
from bot.core.history.model import Attempt, Streak
from bot.core.history.sightings import Past
from bot.core.history.waste import Waste, waste_in
from bot.features.dashboard.grid import Grid, grid_of

_FLAKES, _BREAKAGES = 15, 20


@dataclass(frozen=True, slots=True)
class Rows:
    """What was read from the database."""

    branch: str
    newest: float | None
    last_result: Attempt | None = None
    on_branch: Sequence[Attempt] = ()
    troubles: Sequence[Attempt] = ()
    red: Sequence[Past] = ()
    red_jobs: int = 0
    troubled: Sequence[Past] = ()


@dataclass(frozen=True, slots=True)
class Overview:
    branch: str
    state: str
    """`red`, `green`, or `unknown` where the branch has no result."""
    newest: float | None
    """When the history's newest job ended. None for an empty history."""
    last_result: Attempt | None
    red_jobs: int
    red_streaks: Sequence[Streak]
    """Of the red jobs that were read, whatever their failures were."""
    breakages: Sequence[Breakage]
    more_breakages: int
    grid: Grid
    flakes: Sequence[Flake]
    waste: Waste
    waste_since: float | None


@dataclass(frozen=True, slots=True)
class ListedSkip:
    test: str
    ticket: str
    ticket_url: str | None
    reason: str
    platforms: tuple[str, ...]
    added: date | None
    branches: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Skips:
    listed: Sequence[ListedSkip] = ()
    """Oldest first."""
    note: str | None = None
    """What wasn't read, and why."""


def overview_of(rows: Rows, *, is_public: bool) -> Overview:
    def shown(past: Past) -> Past:
        return Past(past.branch, [withheld(a) for a in past.results]) if is_public else past

    last, red = rows.last_result, [shown(past) for past in rows.red]
    breakages = breakages_in(red)
    return Overview(
        rows.branch,
        "red" if breakages else "green" if last else "unknown",
        rows.newest,
        last and withheld(last),
        rows.red_jobs,
        list(filter(None, map(red_streak, red))),
        breakages[:_BREAKAGES],
        max(0, len(breakages) - _BREAKAGES),
        grid_of(rows.on_branch),
        flakes_in(map(shown, rows.troubled))[:_FLAKES],
        waste_in(rows.troubles),
        rows.troubles[-1].time if rows.troubles else None,
    )


def withheld(attempt: Attempt) -> Attempt:
    """Drop the messages of a private CI."""
    if not attempt.private:
        return attempt
    return replace(attempt, faults=tuple(replace(f, message=None) for f in attempt.faults))

"""All that the status page shows, from the newest part of the history."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa
from msgspec.structs import replace

from bot.core.history.breakages import Breakage, breakages_in, red_streak
from bot.core.history.flakes import Flake, flakes_in
from bot.core.history.model import Attempt, Streak
from bot.core.history.sightings import Past
from bot.core.history.waste import Waste, waste_in
from bot.edges.store.history_reader import HistoryReader
from bot.features.dashboard.grid import Grid, grid_of
from bot.work.history.breakages import recent_troubles, red_jobs, tip_results

COMMITS = 30
_GRID_ATTEMPTS = 8_000
_FLAKY_JOBS, _FLAKES, _BREAKAGES = 20, 15, 20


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


def read_rows(connection: sa.Connection, repo: str, branch: str | None) -> Rows:
    reader = HistoryReader(connection, repo)
    branch = branch or reader.busiest_branch() or "main"
    if (newest := reader.newest_time()) is None:
        return Rows(branch, None)
    on_branch = reader.on_branch(branch, COMMITS, _GRID_ATTEMPTS)
    troubles = recent_troubles(reader, newest)
    tip = tip_results(reader, branch)
    last = max(tip, key=lambda each: (each.started, each.time), default=None)
    red, number = red_jobs(reader, branch, tip, [*on_branch, *troubles])
    failures = [each for each in troubles if each.is_result and not each.fork]
    jobs = {each.job_key: each for each in failures}
    commonest = Counter(each.job_key for each in failures).most_common(_FLAKY_JOBS)
    # A job that was both imported and recorded has two keys, and one past.
    pasts = (reader.past(jobs[name], branch) for name, _ in commonest)
    troubled = list({tuple(past.results[:1]): past for past in pasts}.values())
    return Rows(branch, newest, last, on_branch, troubles, red, number, troubled)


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

"""Read what is broken on a branch, for the status page and for tickets."""

from collections.abc import Iterable

from bot.core.history.model import Attempt
from bot.core.history.sightings import STALE, Past
from bot.edges.store.history_reader import HistoryReader

DAYS = 14
MAX_TROUBLES = 5_000
"""How far back failures are looked for."""
MAX_RED_JOBS = 30


def recent_troubles(reader: HistoryReader, newest: float) -> list[Attempt]:
    return reader.troubles(newest - DAYS * 24 * 3600, MAX_TROUBLES)


def red_jobs(
    reader: HistoryReader, branch: str, suspects: Iterable[Attempt], newest: float
) -> tuple[list[Past], int]:
    """Return the pasts of the first jobs whose newest result is a failure, and their number."""
    failed = (a for a in suspects if a.branch == branch and a.is_result and a.own_faults)
    jobs = {(each.workflow, each.job): each for each in failed}.values()
    results = filter(None, (reader.newest_result(each, branch) for each in jobs))
    red = [r for r in results if r.own_faults and not r.allowed and newest - r.time <= STALE]
    return [reader.past(each, branch) for each in red[:MAX_RED_JOBS]], len(red)

"""Read what is broken on a branch, for the status page and for tickets."""

from collections.abc import Iterable, Sequence

from bot.core.history.model import Attempt
from bot.core.history.sightings import STALE, Past
from bot.edges.store.history_reader import HistoryReader

DAYS = 14
MAX_TROUBLES = 5_000
"""How far back failures are looked for."""
MAX_RED_JOBS = 30
_MAX_AT_TIP = 5_000


def recent_troubles(reader: HistoryReader, newest: float) -> list[Attempt]:
    return reader.troubles(newest - DAYS * 24 * 3600, MAX_TROUBLES)


def tip_results(reader: HistoryReader, branch: str) -> list[Attempt]:
    return reader.at_tip(branch, _MAX_AT_TIP)


def red_jobs(
    reader: HistoryReader, branch: str, tip: Sequence[Attempt], suspects: Iterable[Attempt]
) -> tuple[list[Past], int]:
    """Return the pasts of the first jobs whose newest result is a failure, and their number.

    A job counts as gone once the branch has moved on without it. Time alone turns nothing green.
    """
    since = min((each.started for each in tip), default=0) - STALE
    failed = (a for a in (*tip, *suspects) if a.branch == branch and a.is_result and a.own_faults)
    jobs = {each.job_key: each for each in failed}.values()
    results = dict.fromkeys(filter(None, (reader.newest_result(each, branch) for each in jobs)))
    red = [r for r in results if r.own_faults and not r.allowed and r.time >= since]
    return [reader.past(each, branch) for each in red[:MAX_RED_JOBS]], len(red)

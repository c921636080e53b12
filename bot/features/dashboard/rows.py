"""Read the newest part of the history, from which the status page is made."""

from collections import Counter

import sqlalchemy as sa

from bot.edges.store.history_reader import HistoryReader
from bot.features.dashboard.overview import Rows
from bot.work.history.breakages import recent_troubles, red_jobs, tip_results

COMMITS = 30
_GRID_ATTEMPTS = 8_000
_FLAKY_JOBS = 20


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

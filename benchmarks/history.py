"""A verdict and the status page, at 100,000 and at 1,000,000 results, on SQLite and on Postgres.

A made-up project runs 100 jobs every 15 minutes, on main or for a pull request. Some tests are
flaky, and main ends broken. Times are the median of 7. Exits 1 if a target is missed.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from bot.core.history.judge import judge
from bot.core.history.model import Attempt, Fault
from bot.core.runs.verdicts import Cause
from bot.edges.store import history
from bot.edges.store.database import Database, open_database
from bot.edges.store.history_reader import HistoryReader
from bot.features.dashboard.overview import Skips
from bot.features.dashboard.pages import Site, status_page
from bot.features.dashboard.rows import read_rows
from tests.support.postgres import new_database

REPO, JOBS, END = "acme/lib", 100, 1_790_000_000
SIZES = (100_000, 1_000_000)
MAX_GROWTH, MAX_PAGE_SECONDS = 2, 1


def run_of(age: int) -> list[Attempt]:
    """`age` counts runs back from the newest."""
    chance, queued = random.Random(age), END - 900 * age
    where = {"pull": chance.randrange(1, 60) + age // 20} if age % 4 else {"branch": "main"}
    common = {"queued": queued, "run": queued, "commit": f"{queued:040x}", "attempt": 1, **where}
    attempts = []
    for job in range(JOBS):
        own = {"conclusion": "success", "cause": Cause.PASSED}
        if (job < 5 and age < 30) or chance.random() < 0.03:
            fault = Fault(f"tests/test_{job}.py::test_{0 if age < 30 else chance.randrange(5)}")
            own = {"conclusion": "failure", "cause": Cause.FAILED, "faults": (fault,)}
        elif chance.random() < 0.05:
            own = {"conclusion": "cancelled", "cause": Cause.SUPERSEDED}
        name, ended = f"suite {job // 10 + 10} ({job % 10})", queued + 600 + job
        attempts.append(Attempt(job=name, workflow="CI", time=ended, seconds=600, **common, **own))
    return attempts


def median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def timings(database: Database) -> tuple[float, float]:
    failed = run_of(1)[0]
    with database.connection() as connection:

        def verdict() -> None:
            past = HistoryReader(connection, REPO).past(failed, "main", shards=True)
            assert all(each.is_excused for each in judge(failed, past).values())

        def page() -> None:
            rows = read_rows(connection, REPO, "main")
            assert "main is red" in status_page(Site(REPO, "https://x", True), rows, Skips())

        if database.is_shared:
            connection.exec_driver_sql("ANALYZE")  # as autovacuum would have by now
        return median_seconds(verdict), median_seconds(page)


def measure(kind: str) -> bool:
    found, runs = [], 0
    with (
        tempfile.TemporaryDirectory() as folder,
        new_database(kind, folder) as url,
        open_database(url, serving=True) as database,
    ):
        for size in SIZES:
            for start in range(runs, runs := size // JOBS, 100):
                with database.transaction() as connection:
                    for age in range(start, start + 100, 5):
                        history.add(
                            connection, REPO, [a for n in range(5) for a in run_of(age + n)]
                        )
            found.append(timings(database))
            verdict, page = (f"{seconds * 1000:.0f} ms" for seconds in found[-1])
            print(
                f"{kind}, {size:,} results: a verdict in {verdict}, the page in {page}", flush=True
            )
    is_flat = all(large <= MAX_GROWTH * small for small, large in zip(*found, strict=True))
    return is_flat and found[-1][1] < MAX_PAGE_SECONDS


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(not measure(sys.argv[1]))
    met, again = measure("sqlite"), [".ci/postgres", sys.executable, "-m", "benchmarks.history"]
    sys.exit(subprocess.run([*again, "postgres"], check=False).returncode or not met)

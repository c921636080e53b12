"""Histories, as attempts and as runs of the stand-in."""

from itertools import count

from bot.core.history.model import Attempt, Fault
from bot.edges.environment import load_settings
from bot.edges.store.database import open_database
from bot.edges.store.history_reader import HistoryReader
from tests.support.samples import log

_clock = count(1_790_000_000, 600)


def attempt(fails=None, job="test", **fields):
    """A run of its own, later than all before it. `fails` is a test, a `Fault`, or True."""
    time = next(_clock)
    faults = (
        (Fault(fails),) if isinstance(fails, str) else (fails,) if isinstance(fails, Fault) else ()
    )
    own = {"queued": time - 300, "run": time, "commit": f"{time:012x}", "workflow": "CI"}
    own |= {} if "pull" in fields else {"branch": "main"}
    own |= {"conclusion": "failure" if fails else "success", "faults": faults, "attempt": 1}
    return Attempt(job=job, time=time, **own | fields)


def on_main(pattern, fails="t", **fields):
    """`..F` is two passes and then a failure."""
    return [attempt(fails if mark == "F" else None, **fields) for mark in pattern]


def stored(world, repo):
    url = load_settings(world.app.environment).database_url
    with open_database(url, serving=False) as database, database.connection() as connection:
        return list(HistoryReader(connection, repo.full_name).everything())


def run_on(repo, on="main", broken="", job="test", commit=True):
    """A run with one job. On a branch, it is for a new commit."""
    if commit and isinstance(on, str):
        number = len(repo.runs)
        repo.commit(on, {"VERSION": str(number)}, f"Change {number}")
    run = repo.add_run(on)
    run.add_job(job, "failure" if broken else "success", log=log(broken))
    return run


def flake_on(repo, on="main", broken="half"):
    """A run that fails, and passes when it is run again."""
    run = run_on(repo, on, broken)
    run.rerun()
    run.job("test").finish(log=log())
    return run

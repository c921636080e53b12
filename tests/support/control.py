"""Runs to cancel and re-run, and what the App asked GitHub to do with them."""

import asyncio
import re
from contextlib import asynccontextmanager

from bot.demo.standin import payloads
from bot.edges.environment import load_settings
from bot.edges.outside import open_edges
from bot.edges.store import MemoryStore
from bot.edges.store.database import open_database
from bot.edges.store.sql import SqlStore
from bot.features.registry import DISPATCHER
from bot.work.sequential import run_sequentially

LOST = "The hosted runner lost communication with the server."


def live(repo, on, name="CI", **options):
    run = repo.add_run(on, name, **options)
    run.start_job("test")
    return run


def lose_runner(run):
    run.add_job("test", "failure", errors=[LOST])
    return run


def push(pull):
    pull.head_repo.commit(pull.head, {"lib.py": f"parent = {pull.head_sha!r}\n"})


def withhold_actions(repo):
    repo.installation.permissions["actions"] = "read"
    repo.world.expire_tokens()


def calls(run):
    """`cancel`, `force-cancel`, `rerun` and `rerun-failed-jobs`, or a re-run job's name."""
    names = {str(job.id): job.name for attempt in run.attempts for job in attempt.jobs}
    paths = (re.search(r"/actions/\w+/(\d+)/(.+)", write.path) for write in run.repo.world.writes)
    return [
        names.get(path[1], path[2]) for path in paths if path and path[1] in (str(run.id), *names)
    ]


async def ask(world, pull, text, by="maintainer"):
    """Post a command, and return the App's reply, which stays current as it is edited."""
    comment = pull.comment(text, by)
    await world.tell(comment)
    return reply_to(comment)


def reply_to(comment):
    marker = f"<!-- firstfail:reply v1 {comment.id} -->"
    [reply] = [each for each in comment.issue.comments if each.body.startswith(marker)]
    return reply


@asynccontextmanager
async def visit(world):
    """The running server's database and GitHub, for a task that a test can't wait for."""
    settings = load_settings(world.app.environment)
    with open_database(settings.database_url, serving=False) as database:
        async with open_edges(settings, SqlStore(database)) as edges:
            yield edges


async def without_a_server(world, subject):
    """As `firstfail handle` does it, with notes that last for this one event."""
    async with open_edges(load_settings(world.app.environment), MemoryStore()) as edges:
        turns = [
            turn
            async for turn in run_sequentially(
                DISPATCHER.route(*payloads.about(subject)), DISPATCHER, edges
            )
        ]
    assert {turn.result for turn in turns} == {"done"}


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)

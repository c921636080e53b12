"""The real server and engine, with tasks that do what their arguments say and keep a journal.

A payload's `tasks` are its tasks. Of a task's `args`, `gate` waits until that file is in the data
folder, `fail` lists what its first tries raise, `then` gives follow-ups, `say` is logged, `die`
kills the process, and `commented` is passed on.
"""

import asyncio
import json
import logging
import os
import signal
import sys
import time
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

from bot.core.base.errors import RefusedError, UnavailableError
from bot.edges.environment import load_settings
from bot.server.app import Work, serve
from bot.server.engine.limits import EngineLimits
from bot.work.task import Outcome, Task

FAILURES = {
    "refused": lambda: RefusedError("grant the App `contents: write`"),
    "unavailable": lambda: UnavailableError("GitHub answered 502"),
    "limited": lambda: UnavailableError("rate limited", retry_after=3600),
    "bug": lambda: KeyError("head_sha"),
    "timeout": lambda: TimeoutError("a socket's own"),
}


def in_folder(name):
    return Path(os.environ["FIRSTFAIL_DATA"], name)


def route(event, payload):
    if event == "malformed":
        raise RefusedError("the payload has no field 'repository'")
    return [Task(**each) for each in payload.get("tasks", [])]


@asynccontextmanager
async def open_edges(settings, store):
    github = SimpleNamespace(
        requests=Counter({("GET", 200): 3}), rate_left={(7, "core"): 4997, (8, "core"): 5000}
    )
    yield SimpleNamespace(github=github)


def note(what, task):
    with in_folder("journal").open("a") as journal:
        journal.write(json.dumps([what, task.name, os.getpid(), time.time(), task.args]) + "\n")


async def perform(task, edges):
    args = task.args
    note("start", task)
    try:
        while "gate" in args and not in_folder(args["gate"]).exists():
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.002)  # long enough for another task to overlap, if it could
    except asyncio.CancelledError:
        note("cancelled", task)
        raise
    if "die" in args:
        os.kill(os.getpid(), signal.SIGKILL)
    if "say" in args:
        log = logging.getLogger("bot.work.scripted")
        await asyncio.to_thread(log.info, "said %s", args["say"], extra={"said": [args["say"]]})
    if "fail" in args:
        tries = in_folder("journal").read_text().count(json.dumps(["start", task.name])[:-1])
        if tries <= len(args["fail"]):
            raise FAILURES[args["fail"][tries - 1]]()
    note("end", task)
    return Outcome([Task(**each) for each in args.get("then", [])], args.get("commented", False))


def main(periodic, limits):
    work = Work(route, open_edges, perform, [(Task(**task), every) for task, every in periodic])
    try:
        serve(load_settings(), work, EngineLimits(**limits))
    except UnavailableError as error:
        sys.exit(json.dumps({"event": str(error)}))

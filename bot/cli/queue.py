"""`firstfail queue`: the work that a server has stored. It runs none of it."""

import argparse
import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from bot.cli.inputs import print_json, warn
from bot.core.base.plain import count, one_line, table
from bot.edges.environment import load_settings
from bot.edges.store.database import Database, open_database
from bot.server.engine.entries import PARKED, RUNNING, QueuedTask, entries

_ACTIONS = {
    "retry": "queue tasks to run now, with a fresh count of tries",
    "drop": "forget tasks without running them",
}
_DONE = {"retry": "retried", "drop": "dropped"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object for each task")
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    for name, summary in _ACTIONS.items():
        action = actions.add_parser(name, help=summary, description=summary)
        which = action.add_mutually_exclusive_group(required=True)
        which.add_argument("ids", nargs="*", default=[], metavar="ID", help="as the list shows it")
        which.add_argument("--all", action="store_true", help="every parked task")
        action.add_argument(
            "--json", action="store_true", default=argparse.SUPPRESS, help="print JSON Lines"
        )


def run(arguments: argparse.Namespace) -> int:
    with open_database(load_settings().database_url, serving=False) as database:
        if arguments.action:
            return _act(database, arguments)
        with database.connection() as connection:
            records = [_record(each) for each in entries(connection, time.time())]
    if arguments.json:
        for record in records:
            print_json(record)
    else:
        print(_table(records) if records else "No work is waiting, running or parked.")
    return 0


def _act(database: Database, arguments: argparse.Namespace) -> int:
    # Importing DBOS takes half a second, which the list doesn't need.
    from bot.server.engine.backlog import Backlog

    with database.transaction() as connection:
        states = {str(each.id): each.state for each in entries(connection, time.time())}
        parked = [name for name, state in states.items() if state == PARKED]
        refusals = {name: _refusal(states.get(name)) for name in arguments.ids or parked}
        backlog = Backlog(database.engine)
        change = backlog.retry if arguments.action == "retry" else backlog.drop
        change(connection, [int(name) for name, cause in refusals.items() if not cause])
    done = _DONE[arguments.action]
    for name, cause in refusals.items():
        if arguments.json:
            print_json({"source": name, **({"error": cause} if cause else {"result": done})})
        elif cause:
            warn(f"{name}: {cause}")
    if not arguments.json:
        print(f"{done.capitalize()} {count(sum(not each for each in refusals.values()), 'task')}.")
    return 1 if any(refusals.values()) else 0


def _refusal(state: str | None) -> str | None:
    if state is None:
        return "no task has this id. It may be done: `firstfail queue` lists those that aren't."
    return "it is running. Try again when it has ended." if state == RUNNING else None


def _record(entry: QueuedTask) -> dict[str, Any]:
    return {
        "id": entry.id,
        "state": entry.state,
        "task": json.loads(entry.task),
        "delivery": entry.delivery,
        "received_at": _moment(entry.received_at),
        "due_at": None if entry.state == PARKED else _moment(entry.due_at),
        "tries": entry.tries,
        "error": entry.error,
    }


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _table(records: Sequence[dict[str, Any]]) -> str:
    rows = [["ID", "STATE", "TASK", "REPOSITORY", "LANE", "TRIES", "DUE", "LAST ERROR"]]
    for each in records:
        task = [each["task"].get(key) for key in ("name", "repo", "lane")]
        cells = [each["id"], each["state"], *task, each["tries"], each["due_at"], each["error"]]
        rows.append(["-" if cell in (None, "") else one_line(str(cell)) for cell in cells])
    return "\n".join(table(rows))

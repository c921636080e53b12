"""`firstfail history`: fill, move and replay the history of a repository's jobs."""

import argparse
import asyncio
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial

from bot.cli.inputs import for_each, open_input, print_json, repository, warn
from bot.cli.projects import open_project
from bot.cli.terminal import progress
from bot.core.base.plain import count, one_line, table
from bot.core.base.text import text_chunks, unpacked
from bot.core.history.lines import read_lines, write_line
from bot.core.history.model import Attempt, Standing
from bot.core.history.replay import replay
from bot.edges import credentials
from bot.edges.environment import load_settings
from bot.edges.store import history, repositories
from bot.edges.store.database import Database, open_database
from bot.edges.store.history_reader import HistoryReader
from bot.features.history.backfill import Backfill


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    backfill = actions.add_parser("backfill", help="add past runs from GitHub. It can be resumed")
    export = actions.add_parser("export", help="print the history as JSON Lines")
    load = actions.add_parser("import", help="add the lines of an export")
    again = actions.add_parser("replay", help="judge each failure of an export, and store nothing")
    for each in (backfill, export, load):
        each.add_argument("repo", type=repository, metavar="OWNER/REPO")
    backfill.add_argument("--days", type=_days, default=30, metavar="N", help="default: 30")
    backfill.add_argument("--wait", action="store_true", help="wait for the rate limit to reset")
    for each in (load, again):
        each.add_argument("files", nargs="+", metavar="FILE", help="or - for standard input")
        each.add_argument("--json", action="store_true", help="print one JSON object for each file")


def run(arguments: argparse.Namespace) -> int:
    action, url = arguments.action, load_settings().database_url
    if action == "replay":
        return for_each(arguments.files, partial(_replay, arguments), as_json=arguments.json)
    with open_database(url, serving=False, create=action != "export") as database:
        if action == "import":
            load = partial(_import, arguments, database)
            return for_each(arguments.files, load, as_json=arguments.json)
        if action == "backfill":
            return asyncio.run(_backfill(arguments, database))
        with database.connection() as connection:
            reader = HistoryReader(connection, repositories.find(connection, arguments.repo) or "")
            if reader.newest_time() is None:
                warn(f"{arguments.repo} has no history, so the export is empty")
            sys.stdout.buffer.writelines(map(write_line, reader.everything()))
    return 0


def _import(arguments: argparse.Namespace, database: Database, source: str) -> None:
    """The whole file is checked first, so that a bad line leaves nothing half done."""
    attempts, added = [attempt for _, attempt in _lines(source)], 0
    for start in range(0, len(attempts), history.BATCH):
        with database.transaction() as connection:
            key = repositories.identify(connection, arguments.repo)
            added += history.add(connection, key, attempts[start : start + history.BATCH])
    if arguments.json:
        print_json({"source": source, "lines": len(attempts), "added": added})
    else:
        print(f"{one_line(source)}: added {added:,} of {count(len(attempts), 'job attempt')}.")


async def _backfill(arguments: argparse.Namespace, database: Database) -> int:
    settings = credentials.with_stored(load_settings())
    async with open_project(arguments.repo, settings, database) as project:
        backfill = Backfill(project, database, may_wait=arguments.wait)
        with progress("Listing the runs"):
            runs = await backfill.missing_runs(arguments.days)
        with progress("Reading the runs", len(runs)) as done:
            await backfill.store(runs, done)
    print(f"Added {count(len(runs), 'run')}. See them with: firstfail status {project.repo.name}")
    return 0


def _replay(arguments: argparse.Namespace, source: str) -> None:
    judged = list(replay(_lines(source)))
    if arguments.json:
        verdicts = [
            {"line": line, "verdict": said.standing, "excused": said.is_excused, "job": failed.job}
            for line, failed, said in judged
        ]
        print_json({"source": source, "verdicts": verdicts})
        return
    counts = Counter((said.standing, failed.pull is not None) for _, failed, said in judged)
    rows = [[each, f"{counts[each, True]:,}", f"{counts[each, False]:,}"] for each in Standing]
    excused = Counter(failed.job for _, failed, said in judged if said.is_excused)
    print(f"{one_line(source)}: {count(len(judged), 'failure')}, {excused.total():,} excused")
    print("\n".join(table([["VERDICT", "PULL REQUESTS", "BRANCHES"], *rows], "  ")))
    if rows := [[f"{number:,}", job] for job, number in excused.most_common(10)]:
        print("\n".join(["", *table([["EXCUSED", "JOB"], *rows], "  ")]))


def _lines(source: str) -> Iterator[tuple[int, Attempt]]:
    with open_input(source) as stream:
        yield from read_lines(map(str.encode, text_chunks(unpacked(stream))))


def _days(typed: str) -> int:
    if not (typed.isdecimal() and 1 <= int(typed) <= 400):
        raise argparse.ArgumentTypeError("give a number of days from 1 to 400")
    return int(typed)

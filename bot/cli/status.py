"""`firstfail status`: is the main branch red, since when, and what is flaky?"""

import argparse
import asyncio
from dataclasses import replace
from pathlib import Path

from bot.cli.inputs import for_each, print_json, repository
from bot.cli.projects import open_project
from bot.cli.terminal import show
from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.plain import clean
from bot.edges import credentials
from bot.edges.environment import load_settings
from bot.edges.store import repositories
from bot.edges.store.database import Database, open_database
from bot.edges.store.history_reader import HistoryReader
from bot.features.dashboard import pages, plot, words
from bot.features.dashboard.overview import Skips, overview_of
from bot.features.dashboard.rows import read_rows
from bot.features.dashboard.skips import read_skips

_NO_TOKEN = "The skips weren't read, since GH_TOKEN isn't set."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "repo", nargs="?", type=repository, metavar="OWNER/REPO", help="default: all with a history"
    )
    parser.add_argument("--branch", help="default: the main branch")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write the status page")


def run(arguments: argparse.Namespace) -> int:
    with open_database(load_settings().database_url, serving=False, create=True) as database:
        with database.connection() as connection:
            names = [arguments.repo] if arguments.repo else repositories.with_history(connection)
        if not names:
            raise RefusedError(
                "there is no history yet. Run: firstfail history backfill OWNER/REPO"
            )
        if arguments.html and len(names) > 1:
            raise RefusedError(f"--html takes one repository. Name one of {', '.join(names)}")
        return for_each(
            names, lambda name: _status(name, database, arguments), as_json=arguments.json
        )


def _status(name: str, database: Database, arguments: argparse.Namespace) -> None:
    site, main, skips = asyncio.run(_from_github(name, database))
    with database.connection() as connection:
        key = repositories.find(connection, site.repo) or ""
        rows = read_rows(connection, key, arguments.branch or main)
        overview = overview_of(rows, is_public=site.is_public)
        if arguments.html:
            reader = HistoryReader(connection, key)
            tests = {t: reader.of_test(t, plot.MAX_FAILURES) for t in pages.tests_in(overview)}
            _write(arguments.html, pages.single_file(site, overview, skips, tests))
    if arguments.json:
        print_json(words.as_json(site.repo, overview, skips))
    else:
        text = clean(words.as_text(site.repo, overview, skips))
        show(text, strong=r"\A.*|^[A-Z ]{20,}$", bad=r"^FAILED(?! RUNS)")


def _write(path: Path, page: str) -> None:
    try:
        path.write_text(page, "utf-8")
    except OSError as error:
        raise RefusedError(f"{path} can't be written: {error.strerror}") from None


async def _from_github(name: str, database: Database) -> tuple[pages.Site, str | None, Skips]:
    """Read the main branch's name and the skips.

    Without GitHub, the repository counts as public, and the history names its main branch.
    """
    settings = credentials.with_stored(load_settings())
    site = pages.Site(name, settings.web_url, is_public=True)
    if not (settings.token or settings.app_id):
        return site, None, Skips(note=_NO_TOKEN)
    try:
        async with open_project(name, settings, database) as project:
            site = replace(site, repo=project.repo.name, is_public=project.is_public)
            return site, project.main, await read_skips(project)
    except (RefusedError, UnavailableError) as error:
        return site, None, Skips(note=f"The skips couldn't be read: {error}")

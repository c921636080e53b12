"""`firstfail doctor`'s checks of git, the data folder and the database. They change nothing."""

import os
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from bot.core.base.errors import RefusedError, UnavailableError
from bot.edges.git.process import git_version
from bot.edges.store import schema
from bot.edges.store.connect import parse_url, sqlite_file
from bot.edges.store.database import Database, open_database
from bot.features.install.model import Diagnostic, Health


def git() -> Diagnostic:
    try:
        return Diagnostic("git", Health.OK, f"version {git_version()}")
    except (RefusedError, UnavailableError) as error:
        return Diagnostic("git", Health.PROBLEM, str(error), "Install a current git on the PATH.")


def data_folder(data: Path) -> Diagnostic:
    if _can_hold_files(data):
        return Diagnostic("data", Health.OK, f"{data} can be written")
    fix = "Set FIRSTFAIL_DATA to a folder that this user may write to."
    return Diagnostic("data", Health.PROBLEM, f"{data} can't be written", fix)


def database(url: str) -> Diagnostic:
    try:
        return Diagnostic("database", Health.OK, _describe_database(url))
    except (RefusedError, UnavailableError) as error:
        fix = "Point DATABASE_URL at a SQLite file or a running Postgres that firstfail can use."
        return Diagnostic("database", Health.PROBLEM, str(error), fix)


def _describe_database(url: str) -> str:
    parsed = parse_url(url)
    file = sqlite_file(parsed)
    name = f"SQLite in {file}" if file else f"Postgres, database {parsed.database}"
    if file and not (_can_hold_files(file.parent) and _is_writable_or_absent(file)):
        raise RefusedError(f"{file} can't be written")
    if (file and not (file.exists() and file.stat().st_size)) or not _has_tables(parsed):
        return f"{name}, which the first `firstfail serve` will set up"
    with open_database(url, serving=False):
        return name


def _has_tables(url: sa.URL) -> bool:
    with closing(Database(url)) as database, database.connection() as connection:
        if sa.inspect(connection).has_table(schema.version.name):
            return True
        if database.is_shared and not connection.scalar(
            sa.text(
                "SELECT has_database_privilege(current_database(), 'CREATE') "
                "AND has_schema_privilege(current_schema(), 'CREATE')"
            )
        ):
            raise RefusedError("the database's role may not create tables and schemas")
        return False


def _can_hold_files(folder: Path) -> bool:
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def _is_writable_or_absent(file: Path) -> bool:
    return not file.exists() or os.access(file, os.R_OK | os.W_OK)

"""Reach a repository from the command line, with a token or else as the App."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from bot.core.base.errors import RefusedError
from bot.core.base.settings import Settings
from bot.edges.github import installations
from bot.edges.github.repo import Repo
from bot.edges.outside import open_edges
from bot.edges.store.database import Database
from bot.edges.store.sql import SqlStore
from bot.work.context import Context, Origin, Project


@asynccontextmanager
async def open_project(name: str, settings: Settings, database: Database) -> AsyncIterator[Project]:
    """Open a repository for reading only.

    A token is preferred, since its rate limit isn't the server's.
    """
    if settings.token:
        settings = replace(settings, app_id=None, private_key=None)
    async with open_edges(replace(settings, dry_run=True), SqlStore(database)) as edges:
        if edges.github.anonymous:
            raise RefusedError("set GH_TOKEN, or the App's GH_APP_ID and GH_PRIVATE_KEY")
        if not edges.github.is_app:
            found = 0, (await Repo(edges.github.client(), name).get(""))["full_name"]
        elif installed := await installations.of_repository(edges.github, name):
            found = installed
        else:
            raise RefusedError(f"the App isn't installed on {name}")
        yield await Context(edges, Origin(*found)).project_or_defaults()

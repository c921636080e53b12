"""Delete what is stored about a repository that has lost the App."""

import logging
from dataclasses import dataclass
from itertools import zip_longest

import sqlalchemy as sa

from bot.edges.github.repo import Repo
from bot.edges.store import builds, history, repositories
from bot.work.context import Context, handler
from bot.work.task import Priority

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Uninstalled:
    names: tuple[str, ...]
    owner: str = ""
    """Stands for all of an account's repositories."""
    ids: tuple[int, ...] = ()
    """In the order of `names`."""

    @property
    def lane(self) -> str:
        return "forget"


@handler("history.forget", Uninstalled, Priority.BACKGROUND)
async def forget(request: Uninstalled, context: Context) -> None:
    """Delete the repositories' history and builds.

    GitHub is asked first, since the delivery may be late and the App installed again.
    """
    if not (database := context.edges.store.database):
        return
    for name, key in (await database.run(_keys, request)).items():
        if await Repo(context.edges.github.client(), name).find("/installation") is None:
            await database.write(builds.forget, key)
            while await database.write(history.forget_some, key):
                log.info("history deleted", extra={"repo": name})


def _keys(connection: sa.Connection, request: Uninstalled) -> dict[str, str]:
    if request.owner:
        return repositories.of_owner(connection, request.owner)
    listed = zip_longest(request.names, request.ids)
    return {name: key for name, id in listed if (key := repositories.find(connection, name, id))}

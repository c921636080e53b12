"""Delete what is stored about a repository that has lost the App, or its name."""

import logging
from dataclasses import dataclass
from datetime import datetime

from bot.edges.github.repo import Repo
from bot.edges.store import builds, history
from bot.edges.store.history_reader import repositories
from bot.work.context import Context, handler
from bot.work.task import Priority

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Uninstalled:
    names: tuple[str, ...]
    owner: str = ""
    """Stands for all of an account's repositories."""

    @property
    def lane(self) -> str:
        return "forget"


@dataclass(frozen=True, slots=True)
class Added:
    names: tuple[str, ...]

    @property
    def lane(self) -> str:
        return "forget"


@handler("history.forget_namesake", Added)
async def forget_namesake(request: Added, context: Context) -> None:
    """A new public repository may take a private one's old name, and mustn't show its history."""
    if not (database := context.edges.store.database):
        return
    known = set(await database.run(repositories))
    for name in (name for name in request.names if name.lower() in known):
        client = context.edges.github.client(context.origin.installation, name)
        if about := await Repo(client, name).find(""):
            created = datetime.fromisoformat(about["created_at"]).timestamp()
            while await database.write(history.forget_some, name, created):
                log.info("a namesake's history deleted", extra={"repo": name})


@handler("history.forget", Uninstalled, Priority.BACKGROUND)
async def forget(request: Uninstalled, context: Context) -> None:
    """GitHub is asked first, since the delivery may be late and the App installed again."""
    if not (database := context.edges.store.database):
        return
    known = await database.run(repositories) if request.owner else []
    owned = (name for name in known if name.startswith(f"{request.owner.lower()}/"))
    for name in (*request.names, *owned):
        if await Repo(context.edges.github.client(), name).find("/installation") is None:
            await database.write(builds.forget, name)
            while await database.write(history.forget_some, name):
                log.info("history deleted", extra={"repo": name})

"""What we remember of each run, since GitHub can't say who cancelled or re-ran it, or why."""

from typing import TypeVar

import msgspec

from bot.core.base.errors import RefusedError
from bot.edges.outside import Edges
from bot.edges.store import MemoryStore
from bot.features.control.model import VERSION, Cancels, Note, Rerun, Retries
from bot.work.context import Context, Project

N = TypeVar("N", bound=Note)

_KINDS: dict[type[Note], str] = {Cancels: "cancels", Retries: "retries", Rerun: "rerun"}


def are_kept(edges: Edges) -> bool:
    """Whether notes outlast the event that is being handled, which takes a server."""
    return not isinstance(edges.store, MemoryStore)


async def load(where: Context | Project, kind: type[N], run: int | None) -> N | None:
    stored = await where.edges.store.get(_key(where, kind, run))
    if stored is None:
        return None
    if stored["version"] > VERSION:
        raise RefusedError(
            f"the note on run {run} has format {stored['version']}, and this firstfail reads only "
            f"{VERSION}. Upgrade firstfail."
        )
    return msgspec.convert(stored, kind)


async def save(project: Project, run: int | None, note: Note) -> None:
    """Store a run's note, except in a dry run."""
    if not project.repo.dry_run:
        await project.edges.store.put(_key(project, type(note), run), msgspec.to_builtins(note))


def _key(where: Context | Project, kind: type[Note], run: int | None) -> str:
    return f"{_KINDS[kind]}:{where.origin.repo}:{run}"

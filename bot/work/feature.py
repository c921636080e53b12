"""The one record in which a feature offers all that it does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.work.commands.frame import Command
from bot.work.context import Handler
from bot.work.events import Listener
from bot.work.router import Route
from bot.work.task import Task
from bot.work.web import Endpoints


@dataclass(frozen=True, slots=True)
class Feature:
    routes: Sequence[Route] = ()
    """Which deliveries ask for which tasks."""
    handlers: Sequence[Handler[Any]] = ()
    """Every task that the feature can queue."""
    commands: Sequence[Command] = ()
    periodic: Sequence[tuple[Task, float]] = ()
    """Tasks that no delivery asks for, each with its period in seconds."""
    listeners: Sequence[Listener[Any]] = ()
    """For the events in `events.py`."""
    endpoints: Endpoints | None = None
    """What it adds to the server's HTTP routes."""

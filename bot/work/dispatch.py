"""Route a delivery to tasks, and run a task, for a list of features.

A task takes a delivery as a hint only. It reads GitHub's present state and writes the difference,
finding its earlier work by a marker or a branch name, so it is safe to run twice and in any order.
"""

import errno
import logging
from collections import Counter
from collections.abc import Iterable, Sequence

from aiohttp import web

from bot.core.base.errors import RefusedError, UnavailableError
from bot.edges.github.errors import UninstalledError
from bot.edges.outside import Edges
from bot.work import events
from bot.work.commands import answering
from bot.work.commands.help import with_help
from bot.work.context import Origin
from bot.work.feature import Feature
from bot.work.router import Payload, Route
from bot.work.task import Outcome, Task
from bot.work.web import Accept, Server

log = logging.getLogger(__name__)

_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.ENFILE, errno.ENOMEM)


class Dispatcher:
    def __init__(self, features: Sequence[Feature]) -> None:
        commands = [command for each in features for command in each.commands]
        self.commands = with_help(commands)
        listeners = [listener for each in features for listener in each.listeners]
        telling = Feature(events.router.routes, [each.handler(listeners) for each in events.EVENTS])
        features = [telling, answering.feature(self.commands), *features]
        self.routes = [route for each in features for route in each.routes]
        self._by_event: dict[str, list[Route]] = {}
        for route in self.routes:
            self._by_event.setdefault(route.event, []).append(route)
        handlers = [handler for each in features for handler in each.handlers]
        self.handlers = {handler.name: handler for handler in handlers}
        self.periodic = [entry for each in features for entry in each.periodic]
        self._endpoints = [each.endpoints for each in features if each.endpoints]
        _require_unique(command.name for command in commands)
        _require_unique(handler.name for handler in handlers)

    def routes_for(self, event: str, action: object) -> list[Route]:
        return [route for route in self._by_event.get(event, ()) if route.takes(action)]

    def route(self, event: str, payload: Payload) -> list[Task]:
        """Return the tasks that a delivery asks for, with no I/O. If none, nothing is stored."""
        if not (routes := self.routes_for(event, payload.get("action"))):
            return []
        try:
            repo = "" if event.startswith("installation") else payload["repository"]["full_name"]
            origin = Origin(int(payload["installation"]["id"]), repo)
            return [task for route in routes for task in route.tasks(origin, payload)]
        except KeyError as error:
            raise RefusedError(f"the {event} payload has no field {error}") from None
        except (TypeError, ValueError, AttributeError) as error:
            problem = f"the {event} payload has a field of the wrong type: {error}"
            raise RefusedError(problem) from None

    def endpoints(self, edges: Edges, accept: Accept) -> list[web.RouteDef]:
        return [route for routes in self._endpoints for route in routes(Server(edges, accept))]

    async def perform(self, task: Task, edges: Edges) -> Outcome:
        if (handler := self.handlers.get(task.name)) is None:
            raise RefusedError(f"this release has no task {task.name!r}; a newer one queued it")
        try:
            return await handler.perform(task, edges)
        except UninstalledError as error:
            log.info("dropped", extra={"reason": str(error)})
            return Outcome()
        except OSError as error:
            if error.errno not in _SHORTAGES:
                raise
            raise UnavailableError(f"this machine is short of room: {error.strerror}") from None


def _require_unique(names: Iterable[str]) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise ValueError(f"the name of a task or command is taken twice: {', '.join(repeated)}")

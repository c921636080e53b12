"""Put the server together, run it until a signal comes, and take it down in order."""

import asyncio
import logging
import os
import signal
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import uvloop
from aiohttp import web

from bot.core.base.errors import RefusedError
from bot.core.base.settings import Settings
from bot.edges.store import Store
from bot.edges.store.connect import parse_url
from bot.edges.store.database import Database, open_database
from bot.edges.store.sql import SqlStore
from bot.server.engine.limits import EngineLimits
from bot.server.engine.running import Engine
from bot.server.logs import start_logging
from bot.server.metrics import GitHubUse, Metrics
from bot.server.probes import Probes
from bot.server.tuning import tune_process
from bot.server.webhook import MAX_BODY, RouteFunction, Webhook
from bot.work.task import Outcome, Task
from bot.work.web import Accept

log = logging.getLogger(__name__)

_REPLY_GRACE = 2  # seconds that requests in flight get once a signal has come
_EXIT_GRACE = 4  # seconds past the drain after which the process ends, whatever hangs


class _Edges(Protocol):
    @property
    def github(self) -> GitHubUse: ...


E = TypeVar("E", bound=_Edges)


@dataclass(frozen=True, slots=True)
class Work(Generic[E]):
    """The routes and tasks that the server runs. It knows no event or task itself."""

    route: RouteFunction
    open_edges: Callable[[Settings, Store], AbstractAsyncContextManager[E]]
    perform: Callable[[Task, E], Awaitable[Outcome]]
    periodic: Sequence[tuple[Task, float]]
    endpoints: Callable[[E, Accept], Sequence[web.RouteDef]] = lambda *_: ()


def serve(settings: Settings, work: Work[E], limits: EngineLimits) -> None:
    """Return after SIGTERM or SIGINT."""
    secret = _require_credentials(settings)
    password = parse_url(settings.database_url).password
    start_logging([secret, settings.token, settings.client_secret, password])
    tune_process()
    with open_database(settings.database_url, serving=True) as database:
        uvloop.run(_serve(settings, secret, database, work, limits))
    log.info("stopped")


def _require_credentials(settings: Settings) -> str:
    if settings.app_id and settings.private_key and settings.secret:
        return settings.secret
    needed = {
        "GH_APP_ID (the App's id)": settings.app_id,
        "GH_PRIVATE_KEY (its PEM key)": settings.private_key,
        "GH_SECRET (its webhook secret)": settings.secret,
    }
    missing = ", ".join(name for name, value in needed.items() if not value)
    raise RefusedError(f"to serve a GitHub App, set {missing}")


async def _serve(
    settings: Settings, secret: str, database: Database, work: Work[E], limits: EngineLimits
) -> None:
    stop = _stop_on_signals()
    async with work.open_edges(settings, SqlStore(database)) as edges:
        metrics = Metrics(edges.github)
        engine = Engine(
            database, lambda task: work.perform(task, edges), work.periodic, metrics, limits
        )
        webhook = Webhook(secret, work.route, engine.accept, metrics)
        app = web.Application(client_max_size=MAX_BODY)
        app.add_routes([web.post("/webhook", webhook.handle), *Probes(engine, metrics).routes()])
        app.add_routes(work.endpoints(edges, engine.accept))
        async with engine.running(on_replaced=stop.set), _listen(app, settings):
            await stop.wait()
            _end_process_after(_REPLY_GRACE + limits.drain + _EXIT_GRACE)


@asynccontextmanager
async def _listen(app: web.Application, settings: Settings) -> AsyncIterator[None]:
    # GitHub compresses nothing, and the signature is of the bytes as they were sent.
    runner = web.AppRunner(
        app, access_log=None, auto_decompress=False, shutdown_timeout=_REPLY_GRACE
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port, backlog=1024).start()
        except OSError as error:
            raise RefusedError(
                f"can't listen on HOST {settings.host}, PORT {settings.port}: {error.strerror}"
            ) from None
        host, port = runner.addresses[0][:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        log.info("listening", extra={"url": url})
        yield
    finally:
        await runner.cleanup()


def _stop_on_signals() -> asyncio.Event:
    """A repeated SIGTERM changes nothing, as supervisors send several. A second Ctrl-C ends it."""
    stop = asyncio.Event()
    loop = asyncio.get_running_loop()

    def interrupt() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        stop.set()

    loop.add_signal_handler(signal.SIGTERM, stop.set)
    loop.add_signal_handler(signal.SIGINT, interrupt)
    return stop


def _end_process_after(seconds: float) -> None:
    """Python waits for its threads at exit, and DBOS's wait for a lost database for ever."""

    def end() -> None:
        log.error("gave up draining")
        os._exit(1)

    timer = threading.Timer(seconds, end)
    timer.daemon = True
    timer.start()

"""`POST /webhook`: verify, route, store, and only then acknowledge."""

import asyncio
import hmac
import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote_to_bytes

import msgspec
from aiohttp import web

from bot.core.base.errors import RefusedError, UnavailableError
from bot.server import logs
from bot.server.metrics import Metrics
from bot.work.task import Task
from bot.work.web import Accept

RouteFunction = Callable[[str, Mapping[str, Any]], Sequence[Task]]

MAX_BODY = 25 * 1024 * 1024
_TIMEOUT = 8  # seconds. GitHub hangs up after 10.
_NAME = re.compile(r"[!-~]{1,200}")
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])

log = logging.getLogger(__name__)


class Webhook:
    def __init__(self, secret: str, route: RouteFunction, accept: Accept, metrics: Metrics) -> None:
        self._secret = secret.encode(errors="surrogateescape")
        self._route = route
        self._accept = accept
        self._metrics = metrics

    async def handle(self, request: web.Request) -> web.Response:
        logs.context.set({"delivery": request.headers.get("X-GitHub-Delivery", "")[:200] or None})
        try:
            body = await _read(request)
            if cause := self._signature_error(request.headers.get("X-Hub-Signature-256"), body):
                return self._refuse(401, "bad_signature", cause)
            result = await self._store(request, body)
        except web.HTTPRequestEntityTooLarge:
            return self._refuse(413, "too_large", "the body is over GitHub's limit of 25 MB")
        except RefusedError as error:
            return self._refuse(400, "malformed", str(error))
        except (UnavailableError, TimeoutError) as error:
            cause = str(error) or "the database didn't answer in time"
            return self._refuse(503, "unavailable", f"the delivery wasn't stored: {cause}")
        except Exception:
            log.exception("a bug")
            return self._refuse(500, "bug", "a bug in firstfail: the server's log shows where")
        return self._reply(202, result, {"result": result})

    def _signature_error(self, signature: str | None, body: bytes) -> str | None:
        if signature is None:
            return "X-Hub-Signature-256 is missing: set the App's webhook secret to GH_SECRET"
        expected = f"sha256={hmac.digest(self._secret, body, 'sha256').hex()}"
        if signature.isascii() and hmac.compare_digest(signature, expected):
            return None
        return "X-Hub-Signature-256 doesn't match: GH_SECRET must be the App's webhook secret"

    async def _store(self, request: web.Request, body: bytes) -> str:
        event = _header(request, "X-GitHub-Event")
        delivery = _header(request, "X-GitHub-Delivery")
        tasks = self._route(event, _Payload(body))
        if not tasks:
            return "ignored"
        async with asyncio.timeout(_TIMEOUT):
            is_new = await self._accept(delivery, tasks)
        result = "stored" if is_new else "duplicate"
        log.info(f"delivery {result}", extra={"kind": event, "tasks": [t.name for t in tasks]})
        return result

    def _refuse(self, status: int, result: str, cause: str) -> web.Response:
        log.warning("delivery refused", extra={"status": status, "error": cause})
        return self._reply(status, result, {"error": cause})

    def _reply(self, status: int, result: str, body: Mapping[str, str]) -> web.Response:
        self._metrics.deliveries.labels(result).inc()
        return web.Response(
            status=status, body=msgspec.json.encode(body), content_type="application/json"
        )


async def _read(request: web.Request) -> bytes:
    if (size := request.content_length or 0) > MAX_BODY:
        raise web.HTTPRequestEntityTooLarge(MAX_BODY, size)
    try:
        return await request.read()
    except (ConnectionError, web.RequestPayloadError):
        raise RefusedError("the body was cut short") from None


def _header(request: web.Request, name: str) -> str:
    value = request.headers.get(name, "")
    if not _NAME.fullmatch(value):
        raise RefusedError(
            f"{name} is {'not a name of 1 to 200 characters' if value else 'missing'}"
        )
    return value


class _Payload(Mapping[str, Any]):
    """A JSON object whose values are built when they are read.

    Most deliveries are dropped for their action alone, so the rest needn't be built. The
    whole body's syntax is checked all the same.
    """

    def __init__(self, body: bytes) -> None:
        # A form is known by its one field, as no JSON starts so and curl calls everything a form.
        if body.startswith(b"payload="):
            field = body.removeprefix(b"payload=").partition(b"&")[0]
            body = unquote_to_bytes(field.replace(b"+", b" "))
        if not body.isascii():
            _decode(bytes.decode, body)
        self._raw: dict[str, msgspec.Raw] = _decode(_FIELDS.decode, body)
        self._built: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._built:
            self._built[key] = _decode(msgspec.json.decode, self._raw[key])
        return self._built[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._raw)

    def __len__(self) -> int:
        return len(self._raw)


def _decode(decode: Callable[[Any], Any], data: bytes | msgspec.Raw) -> Any:
    try:
        return decode(data)
    except msgspec.ValidationError as error:
        raise RefusedError(f"the body must be a JSON object: {error}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RefusedError(f"the body isn't valid JSON: {error}") from None

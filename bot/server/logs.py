"""One JSON object a line on standard error, with the delivery's id and no secret."""

import json
import logging
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType

from bot.core.base.secrets import MASK, redact

context: ContextVar[Mapping[str, object]] = ContextVar("context", default=MappingProxyType({}))
"""Fields that every line gets, such as `delivery`. They follow into tasks and threads."""

_NOT_EXTRA = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_SHORTEST_SECRET = 8  # masking a shorter one would garble ordinary words, and so give it away


class JsonFormatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str | None]) -> None:
        super().__init__()
        self._secrets = [each for each in secrets if each and len(each) >= _SHORTEST_SECRET]

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": self._masked(record.getMessage()),
            "logger": record.name,
        }
        extra = {key: value for key, value in vars(record).items() if key not in _NOT_EXTRA}
        if record.exc_info:
            extra["traceback"] = self.formatException(record.exc_info)
        for key, value in {**context.get(), **extra}.items():
            line[f"{key}_" if key in line else key] = self._masked(value)
        return json.dumps(line)

    def _masked(self, value: object) -> object:
        """Mask each string before it is escaped: a mask laid over JSON could break it."""
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, Mapping):
            return {str(key): self._masked(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._masked(each) for each in value]
        text = str(value)
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return redact(text)


def start_logging(secrets: Iterable[str | None]) -> None:
    """Set up the log. `secrets` are masked by value, beside whatever looks like one."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(secrets))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("bot").setLevel(logging.INFO)
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # or it adds a plain-text one

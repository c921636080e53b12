"""The log rules in `config/logs/`, with a repository's own, ready to scan with."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_path

from bot.core.base.documents import convert
from bot.core.base.errors import RefusedError
from bot.core.base.text import utf8_chunks
from bot.core.base.yamlfile import load_yaml
from bot.core.logs.model import LogFacts, LogRule
from bot.core.logs.rules import OwnRules, Rules, ShippedRules, check_rule
from bot.core.logs.scan import scan
from bot.core.logs.search import Finder
from bot.edges import shipped

_compiling = threading.Lock()


@lru_cache(maxsize=8)
def log_rules(own: tuple[LogRule, ...] = ()) -> Rules:
    """Compile once for each set of rules. Threads may share the result."""
    for rule in own:
        if problem := check_rule(rule):
            raise RefusedError(f"logs.rules: {rule.name}: {problem}")
    with _compiling:
        return Rules(_shipped_rules(), OwnRules(own) if own else None, time.thread_time)


def scan_file(path: Path, own: tuple[LogRule, ...] = ()) -> LogFacts:
    """Read one job's log. The arguments and the result pickle, so a worker process can do this."""
    with path.open("rb") as stream:
        return scan(utf8_chunks(stream), log_rules(own))


@cache
def _shipped_rules() -> ShippedRules:
    from bot.core.logs.scanner import TRIGGERS  # megabytes that only the server's workers need

    rules: list[LogRule] = []
    for file in sorted((shipped.folder() / "logs").iterdir(), key=lambda file: file.name):
        if file.name.endswith(".yml"):
            text = file.read_text("utf-8")
            rules += convert(load_yaml(text, file.name), list[LogRule], text, file.name)
    return ShippedRules(rules, TRIGGERS, _cached_finder)


def _cached_finder(name: str, patterns: Sequence[str]) -> Finder:
    """Compile the patterns, or load them from a cache: compiling takes longer than most scans."""
    digest = sha256("\n".join(patterns).encode()).digest()
    path = user_cache_path("firstfail") / f"log-rules-{name}"
    with suppress(OSError):
        saved = path.read_bytes()
        if saved.startswith(digest) and (finder := Finder.load(saved[len(digest) :])):
            return finder
    finder = Finder.compile(patterns)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(digest + finder.save())  # a torn write fails Hyperscan's checksum
    return finder

"""A history as JSON Lines, one line for each job attempt. docs/history.md describes the fields."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from itertools import zip_longest
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta, Struct

from bot.core.accuracy.identity import identify
from bot.core.accuracy.model import Mismatch
from bot.core.base.errors import RefusedError
from bot.core.history.model import Attempt, Conclusion, Fault, fault_of
from bot.core.runs.verdicts import Cause

MAX_LINE = 8 << 20

_Number = Annotated[int, Meta(ge=0, le=(1 << 63) - 1)]
_Count = Annotated[int, Meta(ge=0, lt=1 << 31)]
_Seconds = Annotated[float, Meta(gt=-1e9, lt=1e9)]
_YEARS = range(1971, 3000)
_identify = lru_cache(maxsize=4096)(identify)


class _Line(Struct, kw_only=True, omit_defaults=True):
    time: datetime
    queued: datetime | None = None
    branch: str | None = None
    pull: _Number | None = None
    commit: str | None = None
    run: _Number | None = None
    workflow: str | None = None
    job: str
    attempt: _Count | None = None
    conclusion: Conclusion
    seconds: _Seconds | None = None
    runner: str | None = None
    failed: list[str] | None = None
    messages: list[str | None] | None = None
    retried: tuple[str, ...] = ()
    step: str | None = None
    # The rest is what only the App knows.
    path: str | None = None
    base: str | None = None
    fork: str | None = None
    cause: Cause | None = None
    because: str | None = None
    allowed: bool = False
    url: str | None = None
    identities: list[str | None] | None = None
    sizes: list[Mismatch | None] | None = None
    more_faults: _Count = 0
    private: bool = False
    parent: str | None = None
    title: str | None = None
    actor: str | None = None


_PLAIN = {*_Line.__struct_fields__} & {*Attempt.__struct_fields__} - {"time", "queued", "seconds"}
_DECODER = msgspec.json.Decoder(dict[str, Any])


def read_lines(chunks: Iterable[bytes]) -> Iterator[tuple[int, Attempt]]:
    """Yield each attempt with its line's number. Blank lines and unknown keys are passed over."""
    for number, text in enumerate(_lines(chunks), 1):
        if not text.strip():
            continue
        try:
            line = _line(text)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise RefusedError(f"line {number} is not a job's attempt: {error}") from None
        if b"\\u0000" in text.replace(b"\\\\", b""):
            raise RefusedError(f"line {number} has a NUL character, which a database can't hold")
        yield number, _attempt(line)


def write_line(attempt: Attempt) -> bytes:
    faults, seconds = attempt.faults, attempt.seconds
    is_derived = all(fault == _derived(fault.test, fault.message) for fault in faults)
    line = _Line(
        time=datetime.fromtimestamp(attempt.time, UTC),
        queued=None if attempt.queued is None else datetime.fromtimestamp(attempt.queued, UTC),
        seconds=int(seconds) if seconds is not None and seconds == int(seconds) else seconds,
        failed=[fault.test for fault in faults if fault.test is not None] or None,
        **{name: getattr(attempt, name) for name in _PLAIN},
    )
    if any(fault.message is not None for fault in faults):
        line.messages = [fault.message for fault in faults]
    if not is_derived:
        line.identities, line.sizes = [f.identity for f in faults], [f.size for f in faults]
    return msgspec.json.encode(line) + b"\n"


def _line(text: bytes) -> _Line:
    """Tools such as jq and pandas write null for a missing value, and "12" or 12.0 for 12."""
    fields = {name: value for name, value in _DECODER.decode(text).items() if value is not None}
    if fields.get("conclusion", "success") not in get_args(Conclusion):
        raise ValueError("`conclusion` must be success, failure or cancelled")
    line = msgspec.convert(fields, _Line, strict=False)
    if line.branch and (line.pull is not None or line.fork):
        raise ValueError(
            "`branch` is for the repository's own runs, which have no `pull` or `fork`"
        )
    for name, moment in (("time", line.time), ("queued", line.queued)):
        if moment and moment.year not in _YEARS:
            raise ValueError(f"`{name}` is in the year {moment.year}")
    return line


def _attempt(line: _Line) -> Attempt:
    said = zip_longest(
        line.failed or (), line.messages or (), line.identities or (), line.sizes or ()
    )
    return Attempt(
        time=_seconds(line.time),
        queued=_seconds(line.queued) if line.queued else None,
        seconds=line.seconds,
        faults=tuple(Fault(*each) if line.identities else _derived(*each[:2]) for each in said),
        **{name: getattr(line, name) for name in _PLAIN},
    )


def _derived(test: str | None, message: str | None) -> Fault:
    return fault_of(test, message, _identify(message))


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        yield from whole
        if len(rest) > MAX_LINE:
            raise RefusedError("a line is longer than the limit of 8 MiB")
    yield rest

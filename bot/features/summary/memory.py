"""What the comment remembers from one update to the next.

It is kept in the comment itself, as a hidden last line, so it needs no database.
"""

import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat

import msgspec

from bot.core.runs.choosing import is_green, queued_pull
from bot.core.runs.verdicts import Cause, Explanation

_LINE = re.compile(r"^<!-- firstfail:memory v1 ([A-Za-z0-9+/=]+) -->\s*\Z", re.MULTILINE)
_MAX_JOBS = 256
_MAX_NAME = 100
_MAX_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Memory:
    """Later releases read it: add fields with defaults, and rename none."""

    unresolved: tuple[tuple[str, str], ...] = ()
    """The workflow file and name of each job that went wrong, and hasn't passed since.

    The name is empty for a workflow that couldn't start.
    """
    has_failed: bool = False
    queued: tuple[str, str] | None = None
    """A commit of the pull request, and the one on which the merge queue tested it."""
    steps: tuple[int, ...] = ()
    """For each unresolved job, a checksum of the name of the step at which it went wrong."""

    def after(self, explanations: Sequence[Explanation]) -> "Memory":
        """Forget the jobs that passed in these runs, and add those that went wrong."""
        waiting = dict(zip(self.unresolved, chain(self.steps, repeat(0)), strict=False))
        for each in explanations:
            for job, skipped in _passes(each):
                if waiting.get(job) not in skipped:
                    waiting.pop(job, None)
        failures = [(each.run, _failures(each)) for each in explanations]
        for _, failed in failures:
            waiting |= failed
        kept = dict(sorted(waiting.items())[:_MAX_JOBS])
        # A pass of the pull request's own run doesn't resolve what only the merge queue found.
        red = [run for run, failed in failures if failed]
        return replace(
            self,
            unresolved=tuple(kept),
            steps=tuple(kept.values()),
            has_failed=not any(map(queued_pull, red)) if red else self.has_failed,
        )

    def line(self) -> str:
        if self == Memory():
            return ""
        packed = b64encode(zlib.compress(msgspec.json.encode(self), 9)).decode()
        return f"<!-- firstfail:memory v1 {packed} -->"


def _passes(explanation: Explanation) -> Iterator[tuple[tuple[str, str], set[int]]]:
    """Yield each job that passed, with the steps that it skipped."""
    path = explanation.run.path or ""
    for verdict in explanation.verdicts:
        if verdict.cause is Cause.PASSED:
            job = verdict.job
            yield (path, job.name[:_MAX_NAME]), set(map(_checksum, job.skipped_steps))
    if is_green(explanation.run) and explanation.verdicts:
        yield (path, ""), set()


def _failures(explanation: Explanation) -> dict[tuple[str, str], int]:
    path = explanation.run.path or ""
    failed = {(path, ""): 0} if explanation.run_error else {}
    for root in explanation.roots:
        if not root.allowed:
            failed[path, root.job.name[:_MAX_NAME]] = _checksum(root.step.name) if root.step else 0
    return failed


def _checksum(step: str) -> int:
    return zlib.crc32(step.encode(errors="replace"))


def recall(body: str | None) -> Memory:
    """Read what our earlier comment stored. An edited one, or release 0.1's, gives nothing."""
    if not (found := _LINE.search(body or "")):
        return Memory()
    try:
        unpacked = zlib.decompressobj().decompress(b64decode(found[1]), _MAX_BYTES)
        return msgspec.json.decode(unpacked, type=Memory)
    except (ValueError, zlib.error, msgspec.DecodeError):
        return Memory()

"""Read a known runner's output where a wrapper indented it, or put a label before each line.

Wrappers are too many to list, so the prefix is learned: it is whatever stands before a line that
its runner starts in the first column.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from bot.core.logs.lines import Cursor, PrefixedCursor
from bot.core.logs.runners.failures import Failures
from bot.core.logs.runners.runner import Runner
from bot.core.logs.shell import Shell

_FIRST_COLUMN = re.compile(
    r"(?<!=)=++ (?:test session starts|FAILURES|ERRORS|short test summary info) =+$"  # pytest
    r"|\bFAILED \S+\.py::"
    r"|\b(?:FAIL|ERROR)(?: \[[\d.]+s\])?: \w+ \(\w+\.\S+\)"  # unittest
    r"|(?: FAIL  |\bFAIL (?! ))(?:\S+ +){0,2}\S+\.[cm]?[jt]sx?\b"  # Jest and Vitest
    r"|  \d+ failing$|  \d+\) (?:\[.*\] \S )?\S+:\d+:\d+ "  # Mocha and Playwright
    r"|\(fail\) |\btest at \S+:\d+:\d+$|\bnot ok \d"  # Bun, Node.js and TAP
    r"|--- FAIL: Test[^/ ]* \("  # Go
    r"|\btest \S+ \.\.\. FAILED$|---- \S+ stdout ----$"  # cargo
    r"|\bThe following tests FAILED:$"  # CTest
    r"|\[ERROR\] Tests run: |\brspec \./\S+ # |\bThere (?:was|were) \d+ (?:failure|error)"
)
_QUOTATION = re.compile(r"""["'`]|^\s*(?:[-+<>#E]+|//|\d+ ?\|)\s*$""")  # source, or a diff
_LONGEST_PREFIX = 120
_MAX_WRAPPERS = 50


class Wrapped:
    """Each prefix has readers of its own, since a wrapper may interleave several programs."""

    def __init__(self, kinds: Sequence[type[Runner]], failures: Failures, shell: Shell) -> None:
        self._kinds, self._failures, self._shell = kinds, failures, shell
        self._runners: dict[re.Pattern[str], list[Runner]] = {}

    def read(self, cursor: Cursor, triggers: Iterable[int]) -> None:
        text = cursor.line.body
        prefix = next((known for known in self._runners if known.match(text)), None)
        if not prefix and len(self._runners) < _MAX_WRAPPERS and (prefix := _prefix_of(cursor)):
            self._runners[prefix] = [kind(self._failures, self._shell) for kind in self._kinds]
        if prefix:
            inner = PrefixedCursor(cursor, prefix)
            for index in triggers:
                self._runners[prefix][index].read(inner)

    def end_step(self) -> None:
        for runner in chain(*self._runners.values()):
            runner.end_step()


def _prefix_of(cursor: Cursor) -> re.Pattern[str] | None:
    found = _FIRST_COLUMN.search(cursor.line.body[: 4 * _LONGEST_PREFIX])
    text = found.string[: found.start()] if found else ""
    if not 0 < len(text) <= _LONGEST_PREFIX or _QUOTATION.search(text):
        return None
    label = re.escape(text.rstrip())
    if re.search(r"\d[:.]\d", text):  # a clock
        label = re.sub(r"\d+", r"\\d+", label)
    prefix = re.compile(f"{label}(?:{text[len(text.rstrip()) :]}|$)")
    nearby = chain(islice(cursor.above(), 3), islice(cursor.below(), 3))
    return prefix if any(line.body and prefix.match(line.body) for line in nearby) else None

"""The failing tests found so far: a bounded list, and a true count."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bot.core.accuracy.model import NEXT_FAILURE
from bot.core.base.secrets import redact
from bot.core.logs.lines import Cursor, KeptLines
from bot.core.logs.model import FailingTest
from bot.core.logs.shell import Conditions

MAX_TESTS = 500
MAX_MESSAGE = 8000
MAX_ID = 1000
_MAX_COUNTED = 200_000  # past this many, a test that is named twice is counted twice
_MAX_DETAILS = 4 * MAX_TESTS


class Key(NamedTuple):
    runner: str
    id: str
    scope: str = ""
    """The package or file, for a runner whose ids are unique only within one."""


class PassMark(NamedTuple):
    """How a later pass of a test shows in the log."""

    text: str
    check: Callable[[Cursor], bool] | None = None
    """Looks at the line that holds the text, where the text alone is no proof."""


@dataclass(slots=True)
class FailedTest:
    test: FailingTest
    conditions: Conditions
    pass_marks: Sequence[PassMark]
    containers: set[Key | None] = field(default_factory=set)
    messages: list[str] = field(default_factory=list)
    spans: deque[range] = field(default_factory=lambda: deque(maxlen=8))
    """The lines about it."""
    last_line: int = 0
    later_pass: tuple[int, Conditions] | None = None
    """A pass that the log didn't call a retry."""


class Failures:
    def __init__(self) -> None:
        self.container: Key | None = None
        """The Bazel or CTest test whose output is being read."""
        self.container_alias = ""
        """The name that GoogleTest has for it, where it is just one of GoogleTest's tests."""
        self.cleared: deque[range] = deque(maxlen=MAX_TESTS)
        """The lines about tests that passed in the end."""
        self.titles, self.output = KeptLines(), KeptLines()
        """The lines that the readers were given, and those that they read around them."""
        self._cleared_keys: deque[Key] = deque(maxlen=MAX_TESTS)
        self._kept: dict[Key, FailedTest] = {}
        self._others: set[int] = set()
        self._uncounted = 0
        self._details_left = _MAX_DETAILS

    def __contains__(self, key: Key) -> bool:
        return key in self._kept

    def __getitem__(self, key: Key) -> FailedTest:
        return self._kept[key]

    def __iter__(self) -> Iterator[tuple[Key, FailedTest]]:
        return iter(list(self._kept.items()))

    def wants_details(self) -> bool:
        """Ask before reading around a line, so that a log of nothing but failures stays quick."""
        self._details_left -= 1
        return self._details_left >= 0

    def add(
        self,
        key: Key,
        test: FailingTest,
        spans: Iterable[range],
        conditions: Conditions,
        pass_marks: Sequence[PassMark] = (),
    ) -> None:
        """Record a failure. A test that fails again, as subtests do, gathers its messages."""
        if key not in self._kept and (
            len(self._kept) >= MAX_TESTS or len(key.id) > MAX_ID or hash(key) in self._others
        ):
            self.count_only(key)
            return
        marks = [mark for mark in pass_marks if "\0" not in mark.text and len(mark.text) < MAX_ID]
        known = self._kept.setdefault(key, FailedTest(test, conditions, marks))
        known.containers.add(None if key == self.container else self.container)
        known.spans.extend(spans)
        known.last_line = max(span.stop for span in known.spans) - 1
        known.later_pass = None
        is_retry = conditions.retries > known.conditions.retries  # whose error then comes first
        if conditions.has_configuration_of(known.conditions):
            known.conditions = conditions
        else:  # no one pass makes up for failures in several configurations
            known.pass_marks = ()
        if test.path and not known.test.path:
            known.test = test
        has_room = sum(map(len, known.messages)) < MAX_MESSAGE
        if test.message and test.message not in known.messages and has_room:
            known.messages.insert(0 if is_retry else len(known.messages), test.message)

    def count_only(self, key: Key) -> None:
        if key in self._kept or hash(key) in self._others:
            return
        if len(self._others) < _MAX_COUNTED:
            self._others.add(hash(key))
        else:
            self._uncounted += 1

    def is_untouched(self) -> bool:
        """Say whether no test has failed so far, not even one that passed in the end."""
        return not (self._kept or self._others or self.cleared)

    def adopt(self, other: "Failures") -> None:
        """Take over tests without their commands: the log doesn't show how a wrapper ran them."""
        for key, failure in other:
            self._kept[key] = replace(failure, test=replace(failure.test, command=None))
        for line in other.output:
            self.output.keep(line)
        self._others |= other._others
        self._uncounted += other._uncounted

    def clear(self, key: Key) -> None:
        """Drop a test that passed in the end, and those that failed only inside it."""
        self._others.discard(hash(key))
        if failure := self._kept.pop(key, None):
            self.cleared.extend(failure.spans)
            self._cleared_keys.append(key)
        if key.runner in ("bazel", "ctest"):
            for inner, failure in self:
                if failure.containers == {key}:
                    self.clear(inner)
                failure.containers.discard(key)

    def confirm(self, key: Key) -> None:
        """Make a failure final, so that a later pass no longer counts as its retry."""
        if key in self._kept:
            self._kept[key].pass_marks = ()

    def tests(self) -> tuple[FailingTest, ...]:
        return tuple(map(_finished, self._kept.values()))

    def cleared_ids(self) -> tuple[str, ...]:
        """Return the tests that failed, but not in the end."""
        failing = {key.id for key in self._kept}
        return tuple({redact(k.id): None for k in self._cleared_keys if k.id not in failing})

    def last_line(self) -> int | None:
        """Return where the last failing test's report ends, if every one of them was kept."""
        if self.count() != len(self._kept):
            return None
        return max((each.last_line for each in self._kept.values()), default=None)

    def count(self) -> int:
        return len(self._kept) + len(self._others) + self._uncounted


def _finished(failure: FailedTest) -> FailingTest:
    test = failure.test
    # An exception comes first, since it says more than the failed assertions beside it.
    messages = sorted(failure.messages, key=lambda text: text.lower().startswith("assert"))
    return replace(
        test,
        id=redact(test.id),
        message=NEXT_FAILURE.join(messages) or None,
        path=test.path and redact(test.path),
    )

"""Clear a test that failed and then passed on a retry.

A pass in another configuration, such as under another backend, is no retry.
"""

from collections import defaultdict
from collections.abc import Sequence

from bot.core.logs.lines import Cursor, Window
from bot.core.logs.runners.failures import FailedTest, Failures, Key, PassMark
from bot.core.logs.search import Finder
from bot.core.logs.shell import Shell
from bot.core.logs.steps import StepOutcomes

_HITS_READ = 8  # of each text in a window


class RetriedTests:
    """Passes are far too many to read, so only those of the failed tests are searched for."""

    def __init__(self, failures: Failures, shell: Shell) -> None:
        self._failures, self._shell = failures, shell
        self._texts: list[str] = []
        self._finder: Finder | None = None

    def read(self, window: Window) -> None:
        """Call this once the window's failures are recorded."""
        watched: dict[str, list[tuple[Key, FailedTest, PassMark]]] = defaultdict(list)
        for key, failure in self._failures:
            for mark in failure.pass_marks:
                watched[mark.text].append((key, failure, mark))
        if not watched.keys() <= set(self._texts):
            self._texts = list(watched)
            self._finder = Finder.compile(self._texts, literal=True)
        found = self._finder.find(window) if watched and self._finder else {}
        for index, ends in found.items():
            text = self._texts[index]
            for cursor in _whole_names(text, ends, window) if watched[text] else ():
                for key, failure, mark in watched[text]:
                    is_later = failure.last_line < cursor.line.number
                    if is_later and (not mark.check or mark.check(cursor)):
                        self._passed(key, failure, cursor.line.number)

    def settle(self, steps: StepOutcomes) -> None:
        """Judge the passes that the log didn't call retries, by how their steps ended.

        Where a step failed and no other test did, the test that failed once is the reason.
        """
        others_failed = any(
            not failure.later_pass and not steps.passed(failure.last_line)
            for _, failure in self._failures
        )
        for key, failure in self._failures:
            if not failure.later_pass:
                continue
            number, later = failure.later_pass
            first = failure.conditions
            is_repeat = (later.script, later.command) == (first.script, first.command)
            if steps.passed(number):
                is_cleared = is_repeat or steps.passed(failure.last_line)
            else:
                is_cleared = is_repeat and others_failed
            if is_cleared:
                self._failures.clear(key)

    def _passed(self, key: Key, failure: FailedTest, number: int) -> None:
        later = self._shell.at(number)
        if not later.has_configuration_of(failure.conditions):
            return
        if later.retries > failure.conditions.retries:
            self._failures.clear(key)
        else:
            failure.later_pass = number, later


def _whole_names(text: str, ends: Sequence[int], window: Window) -> list[Cursor]:
    """Return the last lines where `text` isn't merely the end of a longer name."""
    length = len(text.encode())
    whole = [end for end in ends if window.data[end - length] in b" \t\r\n"]
    return [Cursor(window, end) for end in whole[-_HITS_READ:]]

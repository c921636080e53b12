"""Read the failing tests from a log, with a reader for each test runner that we know."""

from collections.abc import Sequence

from bot.core.logs.crashes import LastLines
from bot.core.logs.lines import Cursor, Window
from bot.core.logs.runners.cargo import Cargo, Nextest
from bot.core.logs.runners.containers import Bazel, CTest, Lit, Meson
from bot.core.logs.runners.dotnet import Dotnet
from bot.core.logs.runners.failures import Failures
from bot.core.logs.runners.go import Ginkgo, Go
from bot.core.logs.runners.javascript import Bun, Jest, Playwright, Vitest, WebdriverIO
from bot.core.logs.runners.jvm import Gradle, JUnit, Maven, ScalaTest
from bot.core.logs.runners.native import BoostTest, Catch2, Doctest, GoogleTest
from bot.core.logs.runners.node import Ava, Jasmine, Mocha, NodeTest, Tap
from bot.core.logs.runners.others import Dart, Julia, Swift, Testthat
from bot.core.logs.runners.pytest import Pytest
from bot.core.logs.runners.retries import RetriedTests
from bot.core.logs.runners.runner import Runner
from bot.core.logs.runners.script import Script
from bot.core.logs.runners.scripting import ExUnit, Minitest, PHPUnit, RSpec
from bot.core.logs.runners.simple import SIMPLE_RUNNERS
from bot.core.logs.runners.unittest import PythonDoctest, Unittest
from bot.core.logs.runners.wrapped import Wrapped
from bot.core.logs.shell import Shell
from bot.core.logs.steps import StepOutcomes

# GoogleTest comes before Bazel, so that it reads a target's last line while still inside it.
RUNNERS: tuple[type[Runner], ...] = (
    *(Pytest, Unittest, PythonDoctest),
    *(GoogleTest, Catch2, Doctest, BoostTest),
    *(Bazel, CTest, Meson, Lit),
    *(Cargo, Nextest, Go, Ginkgo, Dotnet),
    *(Jest, Vitest, Playwright, Bun, WebdriverIO, Mocha, Jasmine, Ava, NodeTest, Tap),
    *(Maven, Gradle, JUnit, ScalaTest),
    *(RSpec, Minitest, PHPUnit, ExUnit),
    *(Swift, Dart, Julia, Testthat),
    *SIMPLE_RUNNERS,
)
RUNNER_TRIGGERS = (*(runner.trigger for runner in RUNNERS), Script.trigger)
SCRIPT_TRIGGER = len(RUNNERS)


class _LastResort:
    """Reads one step. What it finds may be a quotation, or no test, so it is kept apart."""

    def __init__(self, shell: Shell) -> None:
        self.failures = Failures()
        self.wrapped = Wrapped(RUNNERS, self.failures, shell)
        self.script = Script(self.failures, shell)

    def finish(self, ending: LastLines | None) -> Failures:
        self.wrapped.end_step()
        self.script.end_step()
        if ending and not self.failures.count():
            self.script.read_ending(ending)
        return self.failures


class TestReader:
    def __init__(self, shell: Shell) -> None:
        self._failures, self._shell = Failures(), shell
        self._last_resort = _LastResort(shell)
        self._runners = [runner(self._failures, shell) for runner in RUNNERS]
        self._retries = RetriedTests(self._failures, shell)

    def read(self, cursor: Cursor, triggers: Sequence[int]) -> None:
        known = [index for index in triggers if index != SCRIPT_TRIGGER]
        if known:
            self._failures.titles.keep(cursor.line)
        for index in known:
            self._runners[index].read(cursor)
        if self._failures.is_untouched():
            if known:
                self._last_resort.wrapped.read(cursor, known)
            if SCRIPT_TRIGGER in triggers:
                self._last_resort.script.read(cursor)

    def read_passes(self, window: Window) -> None:
        self._retries.read(window)

    def end_step(self, ending: LastLines | None, went_wrong: bool) -> None:
        """Tell each runner that the step is over.

        `ending` is given if the step's process may have died.
        """
        crash = ending if ending and ending.may_be_crash else None
        for runner in self._runners:
            if crash:
                runner.read_ending(crash)
            runner.end_step()
        self._failures.container = None
        if went_wrong and self._failures.is_untouched():
            self._failures.adopt(self._last_resort.finish(ending))
        self._last_resort = _LastResort(self._shell)

    def settled(self, steps: StepOutcomes) -> Failures:
        self._retries.settle(steps)
        return self._failures

    def drop_tolerated(self, steps: StepOutcomes) -> None:
        """Drop the tests that failed only in steps that passed, as after `pytest || true`."""
        for key, failure in self._failures:
            if all(steps.passed(lines.stop - 1) for lines in failure.spans):
                self._failures.clear(key)

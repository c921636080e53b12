"""Read the failing tests from a log, with a reader for each test runner that we know."""

from collections.abc import Iterable

from bot.core.logs.crashes import Ending
from bot.core.logs.lines import Cursor, Window
from bot.core.logs.runners.cargo import Cargo, Nextest
from bot.core.logs.runners.containers import Bazel, CTest, Lit, Meson
from bot.core.logs.runners.dotnet import Dotnet
from bot.core.logs.runners.failures import Failures
from bot.core.logs.runners.go import Ginkgo, Go
from bot.core.logs.runners.javascript import Bun, Jest, Playwright, Vitest, WebdriverIO
from bot.core.logs.runners.jvm import Gradle, JUnit, Maven, ScalaTest
from bot.core.logs.runners.native import BoostTest, Catch2, Doctest, GoogleTest
from bot.core.logs.runners.node import Jasmine, Mocha, NodeTest, Tap
from bot.core.logs.runners.others import Dart, Julia, Swift, Testthat
from bot.core.logs.runners.pytest import Pytest
from bot.core.logs.runners.retries import Retries
from bot.core.logs.runners.runner import Runner
from bot.core.logs.runners.scripting import ExUnit, Minitest, PHPUnit, RSpec
from bot.core.logs.runners.unittest import Unittest
from bot.core.logs.shell import Shell
from bot.core.logs.steps import StepOutcomes

# GoogleTest comes before Bazel, so that it reads a target's last line while still inside it.
RUNNERS: tuple[type[Runner], ...] = (
    *(Pytest, Unittest),
    *(GoogleTest, Catch2, Doctest, BoostTest),
    *(Bazel, CTest, Meson, Lit),
    *(Cargo, Nextest, Go, Ginkgo, Dotnet),
    *(Jest, Vitest, Playwright, Bun, WebdriverIO, Mocha, Jasmine, NodeTest, Tap),
    *(Maven, Gradle, JUnit, ScalaTest),
    *(RSpec, Minitest, PHPUnit, ExUnit),
    *(Swift, Dart, Julia, Testthat),
)
RUNNER_TRIGGERS = tuple(runner.trigger for runner in RUNNERS)


class TestReader:
    def __init__(self, shell: Shell) -> None:
        self._failures = Failures()
        self._runners = [runner(self._failures, shell) for runner in RUNNERS]
        self._retries = Retries(self._failures, shell)

    def read(self, cursor: Cursor, triggers: Iterable[int]) -> None:
        for index in triggers:
            self._runners[index].read(cursor)

    def read_passes(self, window: Window) -> None:
        self._retries.read(window)

    def end_step(self, ending: Ending | None) -> None:
        """`ending` is given if the step's process may have died."""
        crash = ending if ending and ending.may_be_crash else None
        for runner in self._runners:
            if crash:
                runner.read_ending(crash)
            runner.end_step()
        self._failures.container = None

    def settled(self, steps: StepOutcomes) -> Failures:
        self._retries.settle(steps)
        return self._failures

    def drop_tolerated(self, steps: StepOutcomes) -> None:
        """Drop the tests that failed only in steps that passed, as after `pytest || true`."""
        for key, failure in self._failures:
            if all(steps.passed(lines.stop - 1) for lines in failure.spans):
                self._failures.clear(key)

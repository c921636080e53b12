"""Decide what a predicate or a decorator means, by tracing it on every machine that matters.

It means a platform if it holds, or skips, on every machine of that platform and on no other,
whatever the answers to the things that can't be read.
"""

import ast
from collections import ChainMap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from bot.core.edit.idioms.machines import Machine, Vocabulary
from bot.core.edit.idioms.tracer import Tracer
from bot.core.edit.idioms.values import (
    Bindings,
    Closure,
    Skipped,
    Test,
    Unknown,
    UntraceableError,
    Value,
)
from bot.core.edit.idioms.world import World
from bot.core.edit.modules import Codebase, Module
from bot.core.edit.python import last_name

REASON = "reason"
"""In a decorator's code, this name stands for the skip's message."""

_MESSAGE = "<the message>"
_MAX_PATHS = 64

Meant = TypeVar("Meant")


@dataclass(frozen=True, slots=True)
class Skipping:
    """How a decorator skips."""

    shows_reason: bool = True
    needs_pytest: bool = False
    wraps_test: bool = False
    """It skips when the test is called, so after set-up. A mark skips before."""
    hides_arguments: bool = False
    """Its wrapper lacks `functools.wraps`, so pytest wouldn't give the test its arguments."""
    needs_self: bool = False


@dataclass(frozen=True)
class Meaning:
    project: Codebase
    vocabulary: Vocabulary

    def tests_for(self, platform: str, predicate: ast.expr, module: Module) -> bool:
        def trace(tracer: Tracer) -> bool:
            return tracer.holds(predicate, Bindings(module, ChainMap()))

        return self._only_on(platform, trace) is True

    def skips_on(self, platform: str, decorator: ast.expr, module: Module) -> Skipping | None:
        def trace(tracer: Tracer) -> Skipping | None:
            frame = Bindings(module, ChainMap({REASON: _MESSAGE}))
            return run_test(tracer, tracer.apply(tracer.value(decorator, frame), (Test(),), {}))

        return self._only_on(platform, trace)

    def parameters(self, function: ast.expr, module: Module) -> list[str]:
        """Return the names of a function's parameters, if its definition is in the repository."""
        tracer = Tracer(self.project, World(self.vocabulary, frozenset(), ()))
        try:
            found = tracer.value(function, Bindings(module, ChainMap()))
        except (Skipped, UntraceableError, RecursionError):
            return []
        if not isinstance(found, Closure):
            return []
        return [each.arg for each in (*found.node.args.kwonlyargs, *found.node.args.args)]

    def outcomes(
        self, machine: Machine, trace: Callable[[Tracer], Meant], asked: set[str]
    ) -> Iterator[Meant]:
        """Trace once for each way that the guesses can go. Raises `UntraceableError`."""
        guesses: list[bool] = []
        for _ in range(_MAX_PATHS):
            world = World(self.vocabulary, machine, guesses)
            try:
                found = trace(Tracer(self.project, world))
            except (Skipped, RecursionError):
                raise UntraceableError from None
            asked.update(world.asked)
            yield found
            guesses = world.guesses[: world.guessed]
            while guesses and guesses[-1]:
                guesses.pop()
            if not guesses:
                return
            guesses[-1] = True
        raise UntraceableError

    def _only_on(self, platform: str, trace: Callable[[Tracer], Meant]) -> Meant | None:
        """Return the outcome on the platform, if it is true there and false everywhere else."""
        asked, tried, there = {platform}, set[Machine](), set[Meant]()
        while machines := self._machines(platform, asked) - tried:
            machine = min(machines, key=lambda each: (platform not in each, sorted(each)))
            tried.add(machine)
            try:
                for outcome in self.outcomes(machine, trace, asked):
                    if bool(outcome) != (platform in machine):
                        return None
                    there |= {outcome} if outcome else set()
            except UntraceableError:
                return None
        return max(there, key=repr)

    def _machines(self, platform: str, asked: set[str]) -> set[Machine]:
        """Each platform that the code asked about, with and without ours."""
        options = [[], *([other] for other in asked), *([platform, other] for other in asked)]
        return {each for each in map(self.vocabulary.machine, options) if each is not None}


def run_test(tracer: Tracer, decorated: Value) -> Skipping | None:
    """Call a decorated test. None if its body runs."""
    try:
        tracer.apply(decorated, (Unknown("self"),), {})
    except Skipped as skipped:
        shows = _MESSAGE in skipped.reason
        if not isinstance(decorated, Closure):
            return Skipping(shows, skipped.needs_pytest)
        wrapper = decorated.node
        copies = "wraps" in map(last_name, getattr(wrapper, "decorator_list", ()))
        return Skipping(shows, skipped.needs_pytest, True, not copies, bool(wrapper.args.args))
    if not tracer.test_ran:
        raise UntraceableError
    return None

"""From failing tests to the edits that give each the least tolerance that is sure to pass."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from bot.core.base.errors import RefusedError
from bot.core.base.trees import Changes, Tree
from bot.core.config.platforms import Platforms
from bot.core.edit.files import TestFile
from bot.core.edit.finding import locate
from bot.core.edit.imports import Import
from bot.core.edit.repository import Repository
from bot.core.edit.short.selectors import terms_of
from bot.core.edit.splice import with_imports
from bot.core.ledger.model import split_test
from bot.core.logs.frames import frames_in
from bot.core.logs.model import FailingTest
from bot.core.loosen.calls import compares_later
from bot.core.loosen.choosing import choose
from bot.core.loosen.figures import message_of, read_miss
from bot.core.loosen.flow import guards_around
from bot.core.loosen.model import Choice
from bot.core.loosen.steps import steps_of
from bot.core.loosen.variants import (
    Inputs,
    Variant,
    ignored_by,
    narrowed,
    safe_for_arrays,
    shortest,
    variant_of,
)
from bot.core.loosen.writing import write


@dataclass(frozen=True, slots=True)
class Loosened:
    test: str
    path: str
    line: int
    before: str
    after: str
    """The changed lines."""
    keyword: str
    old: float
    new: float
    ignores: tuple[str, ...]
    """The test's parameters on which the new tolerance doesn't depend."""
    compares_later: bool
    """The test may have another comparison to make, which the failure kept from running."""


@dataclass(frozen=True, slots=True)
class Loosening:
    done: Sequence[Loosened]
    refused: dict[str, str]
    """The cause, by test. With any, there are no changes."""
    changes: Changes


@dataclass(frozen=True, slots=True)
class _Need:
    """One of the edits that a failure needs."""

    test: str
    variant: Variant
    choice: Choice
    compares_later: bool

    @property
    def place(self) -> object:
        """Equal for those cases of one test, in one class, that need the same edit."""
        return self.test.partition("[")[0], self.choice.slot, self.choice.node


def loosen(
    tree: Tree, failures: Sequence[FailingTest], platforms: Platforms, on: Sequence[str] = ()
) -> Loosening:
    """Widen the tolerances that these failures missed.

    A test may be among the failures once for each run. `on` limits the edits to platforms.
    """
    repository, refused = Repository(tree, platforms), {}
    chosen: dict[str, list[_Need]] = defaultdict(list)
    for failure in failures:
        name = failure.id
        try:
            name = locate(tree, failure.id, failure.path).test
            for need in _needs(repository, name, failure, bool(on)):
                chosen[need.variant.file.path].append(need)
        except RefusedError as error:
            refused[name] = str(error)
    done, changes = [], {}
    for path, own in chosen.items():
        file, needs = own[0].variant.file, _without_needless_conditions(own)
        choices = [
            replace(each.choice, selector=safe_for_arrays(each.choice.selector, each.variant))
            for each in needs
        ]
        tests = dict.fromkeys(each.test for each in own)
        try:
            platform, imports = _platform(file, on, choices)
            edited = write(file, choices, platform)
            changes[path] = with_imports(file, edited, imports)
            done += [_report(test, needs, edited.text) for test in tests]
        except RefusedError as error:
            refused |= dict.fromkeys(tests, str(error))
    done = [each for each in done if each.test not in refused]
    return Loosening(done, refused, {} if refused else changes)


def _needs(
    repository: Repository, test: str, failure: FailingTest, on_platform: bool
) -> list[_Need]:
    frames = failure.frames or frames_in((failure.message or "").split("\n"))
    printed = dict(frames[0].arguments) if frames else {}
    miss = read_miss(message_of(failure), " ".join(frames[-1].source) if frames else "")
    path, name = split_test(test)
    if not (file := repository.file(path)):
        raise RefusedError("only a Python test's tolerance can be changed")
    variant = replace(variant_of(file, name, printed), on_platform=on_platform)
    if steps := steps_of(repository.project, frames, variant):
        variant = narrowed(variant, guards_around(steps[0].statement, variant.function))
    is_unfinished = miss.is_of_item or compares_later(steps)
    choices = choose(repository.project, variant, steps, miss)
    return [_Need(test, variant, choice, is_unfinished) for choice in choices]


def _without_needless_conditions(needs: Sequence[_Need]) -> list[_Need]:
    """Variants that need the same tolerance don't have to be told apart."""
    failed: dict[object, list[Inputs]] = defaultdict(list)
    for each in needs:
        failed[each.place, each.choice.widening.new].append(each.variant.inputs)

    def shortened(need: _Need) -> _Need:
        alike = failed[need.place, need.choice.widening.new]
        selector = shortest(need.choice.selector, need.variant.siblings, alike)
        return replace(need, choice=replace(need.choice, selector=selector))

    return list(map(shortened, needs))


def _platform(
    file: TestFile, on: Sequence[str], choices: Sequence[Choice]
) -> tuple[ast.expr | None, list[Import]]:
    if not on:
        return None, []
    at_import = any(each.slot.is_decorator for each in choices)
    if found := file.predicates.inline(on, at_import=at_import):
        return found
    raise RefusedError(f"{file.path} has no safe way to test for {' or '.join(on)}")


def _ignored(need: _Need, needs: Sequence[_Need]) -> tuple[str, ...]:
    """Return the parameters that the edit doesn't test, if it may reach a test that passed."""
    variant, choice = need.variant, need.choice
    if choice.selector == variant.selector:
        return ()
    failed = [each.variant.inputs for each in needs if each.place == need.place]
    guards = [*choice.guards, *((term, True) for term in terms_of(choice.selector))]
    ignored = ignored_by(guards, variant, failed)
    return tuple(each for each in ignored if each != "dtype")  # a table goes by it with no guard


def _report(test: str, needs: Sequence[_Need], edited: str) -> Loosened:
    """Give the changed lines that are nearest to the test's tolerance."""
    own = [each for each in needs if each.test == test]
    need = max(own, key=lambda each: each.choice.widening.growth)
    choice, file = need.choice, need.variant.file
    place = choice.node or choice.slot.call
    line, old, new = place.lineno if place else 0, file.source.text.split("\n"), edited.split("\n")
    hunks = (
        each for each in SequenceMatcher(None, old, new, False).get_opcodes() if each[0] != "equal"
    )
    _, start, stop, first, last = next(each for each in hunks if max(each[2], each[1] + 1) >= line)
    return Loosened(
        test,
        file.path,
        start + 1,
        "\n".join(old[start:stop]),
        "\n".join(new[first:last]),
        choice.slot.keyword if choice.slot.call else "limit",
        choice.widening.old,
        choice.widening.new,
        _ignored(need, needs),
        any(each.compares_later for each in own),
    )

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
from bot.core.edit.splice import with_imports
from bot.core.ledger.model import split_test
from bot.core.logs.frames import frames_in
from bot.core.logs.model import FailingTest
from bot.core.loosen.choosing import choose
from bot.core.loosen.figures import message_of, read_miss
from bot.core.loosen.model import Choice
from bot.core.loosen.steps import steps_of
from bot.core.loosen.variants import Inputs, Variant, shortest, variant_of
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


@dataclass(frozen=True, slots=True)
class Loosening:
    done: Sequence[Loosened]
    refused: dict[str, str]
    """The cause, by test. With any, there are no changes."""
    changes: Changes


def loosen(
    tree: Tree, failures: Sequence[FailingTest], platforms: Platforms, on: Sequence[str] = ()
) -> Loosening:
    """A test may be among the failures once for each run. `on` limits the edits to platforms."""
    repository, refused = Repository(tree, platforms), {}
    chosen: dict[str, list[tuple[str, Variant, Choice]]] = defaultdict(list)
    for failure in failures:
        name = failure.id
        try:
            name = locate(tree, failure.id, failure.path).test
            variant, needed = _choices(repository, name, failure, bool(on))
            chosen[variant.file.path] += [(name, variant, choice) for choice in needed]
        except RefusedError as error:
            refused[name] = str(error)
    done, changes = [], {}
    for path, own in chosen.items():
        file, choices = own[0][1].file, _without_needless_conditions(own)
        try:
            platform, imports = _platform(file, on, choices)
            edited = write(file, choices, platform)
            changes[path] = with_imports(file, edited, imports)
            for name in dict.fromkeys(name for name, _, _ in own):
                mine = [choice for test, _, choice in own if test == name]
                done.append(_report(name, file, mine, edited.text))
        except RefusedError as error:
            refused |= {name: str(error) for name, _, _ in own}
    done = [each for each in done if each.test not in refused]
    return Loosening(done, refused, {} if refused else changes)


def _choices(
    repository: Repository, test: str, failure: FailingTest, on_platform: bool
) -> tuple[Variant, list[Choice]]:
    frames = failure.frames or frames_in((failure.message or "").split("\n"))
    miss = read_miss(message_of(failure), " ".join(frames[-1].source) if frames else "")
    path, name = split_test(test)
    if not (file := repository.file(path)):
        raise RefusedError("only a Python test's tolerance can be changed")
    variant = replace(variant_of(file, name), on_platform=on_platform)
    project = repository.project
    return variant, choose(project, variant, steps_of(project, frames, variant), miss)


def _without_needless_conditions(own: Sequence[tuple[str, Variant, Choice]]) -> list[Choice]:
    """Variants that need the same tolerance don't have to be told apart."""
    failed: dict[object, dict[str, Inputs]] = defaultdict(dict)
    for name, variant, choice in own:
        failed[choice.slot, choice.node, choice.widening.new][name] = variant.inputs

    def shortened(variant: Variant, choice: Choice) -> Choice:
        alike = list(failed[choice.slot, choice.node, choice.widening.new].values())
        if len(alike) == len(variant.siblings):
            return replace(choice, selector={})
        return replace(choice, selector=shortest(choice.selector, variant.siblings, alike))

    return [shortened(variant, choice) for _, variant, choice in own]


def _platform(
    file: TestFile, on: Sequence[str], choices: Sequence[Choice]
) -> tuple[ast.expr | None, list[Import]]:
    if not on:
        return None, []
    at_import = any(each.slot.is_decorator for each in choices)
    if found := file.predicates.inline(on, at_import=at_import):
        return found
    raise RefusedError(f"{file.path} has no safe way to test for {' or '.join(on)}")


def _report(test: str, file: TestFile, choices: Sequence[Choice], edited: str) -> Loosened:
    """Give the changed lines that are nearest to the test's tolerance."""
    choice = max(choices, key=lambda each: each.widening.growth)
    place = choice.node or choice.slot.call
    line, old, new = place.lineno if place else 0, file.source.text.split("\n"), edited.split("\n")
    hunks = (
        each for each in SequenceMatcher(None, old, new, False).get_opcodes() if each[0] != "equal"
    )
    _, start, stop, first, last = next(each for each in hunks if max(each[2], each[1] + 1) >= line)
    before, after, widening = (
        "\n".join(old[start:stop]),
        "\n".join(new[first:last]),
        choice.widening,
    )
    keyword = choice.slot.keyword if choice.slot.call else "limit"
    return Loosened(test, file.path, start + 1, before, after, keyword, widening.old, widening.new)

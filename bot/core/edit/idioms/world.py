"""Everything outside the repository, as it answers on one imagined machine."""

from collections.abc import Mapping, Sequence

from bot.core.edit.idioms.machines import GPUS, OTHER_DEVICES, Machine, Vocabulary
from bot.core.edit.idioms.values import (
    Closure,
    SkipMark,
    Skipped,
    Test,
    Unknown,
    Value,
    joined,
)

TORCH_QUERIES = ("torch.cuda.is_available", "torch.version.cuda", "torch.version.hip")
"""Known by name, also in the repository that defines them."""

_KEEP_THEIR_VALUE = frozenset({"list", "tuple", "set", "frozenset", "sorted", "str"})


class World:
    """For an answer that isn't known it takes the next of `guesses`, so that both can be tried."""

    def __init__(self, vocabulary: Vocabulary, machine: Machine, guesses: Sequence[bool]) -> None:
        self.vocabulary, self._machine = vocabulary, machine
        self.guesses, self.guessed = list(guesses), 0
        self.asked: list[str] = []
        """The platforms that the code asked about."""

    def guess(self) -> bool:
        self.guessed += 1
        if self.guessed > len(self.guesses):
            self.guesses.append(False)
        return self.guesses[self.guessed - 1]

    def has(self, platform: str) -> bool:
        self.asked.append(platform)
        return platform in self._machine

    def is_called(self, platform: str) -> bool:
        """Whether the machine answers to this platform's word."""
        if platform == "cuda" and self.vocabulary.amd_is_cuda:
            return self.has("cuda") or self.guess()
        return self.has(platform)

    def truth(self, value: Value) -> bool:
        if not isinstance(value, Unknown):
            return bool(value)
        if value.name == "torch.version.cuda":  # a job without a GPU may have that build
            return self.has("cuda") or (not self.has("rocm") and self.guess())
        platform = self.vocabulary.of_name(value.last)
        return self.is_called(platform) if platform else self.guess()

    def equals(self, left: Value, right: Value) -> bool:
        if isinstance(right, Unknown):
            left, right = right, left
        if not isinstance(left, Unknown):
            return left == right
        if right is None and self.vocabulary.of_name(left.last):
            return not self.truth(left)
        if right == "gpu":
            return any(map(self.has, GPUS))
        if right == "cpu":
            return not any(map(self.has, (*GPUS, *OTHER_DEVICES)))
        platforms = self.vocabulary.of_text(right) if isinstance(right, str) else None
        return all(map(self.is_called, sorted(platforms))) if platforms else self.guess()

    def contains(self, container: Value, item: Value) -> bool:
        if isinstance(container, tuple):
            return any(self.equals(each, item) for each in container)
        if isinstance(container, str) and isinstance(item, str):
            return item in container
        if isinstance(item, str) and not self.vocabulary.is_inside_other_word(item):
            return self.equals(container, item)
        return self.guess()

    def method(self, owner: Value, name: str, arguments: tuple[Value, ...]) -> Value:
        """Answer for a method of a text or a collection."""
        match name, arguments:
            case "lower" | "upper" | "strip" | "casefold", ():
                return owner
            case "startswith", (starts,):
                options = starts if isinstance(starts, tuple) else (starts,)
                return any(self.equals(owner, each) for each in options)
            case "isdisjoint", (tuple() as others,):
                return not any(self.contains(owner, each) for each in others)
            case "intersection", (tuple() as others,):
                return tuple(each for each in others if self.contains(owner, each))
            case "format" | "join", _ if isinstance(owner, str):
                return joined((owner, *arguments))
        return Unknown()

    def call(
        self, function: Unknown, arguments: tuple[Value, ...], keywords: Mapping[str, Value]
    ) -> Value:
        """Answer for a function whose definition isn't in the repository."""
        given = (*arguments, *keywords.values())
        if "skip" in function.last.lower():
            return self._skip(function, given)
        match function.name, arguments:
            case "torch.cuda.is_available", ():
                return any(map(self.has, GPUS))
            case "bool", (value,):
                return self.truth(value)
            case "any" | "all" as name, (tuple() as values,):
                return (any if name == "any" else all)(map(self.truth, values))
            case name, (value,) if name in _KEEP_THEIR_VALUE:
                return value
            case "callable" | "inspect.isfunction", (value,) if not isinstance(value, Unknown):
                return isinstance(value, Test | Closure)
            case "isinstance", (value, Unknown("str")) if not isinstance(value, Unknown):
                return isinstance(value, str)
            case ("isinstance", (Test(), Unknown("type"))) | ("inspect.isclass", (Test(),)):
                return False
            case "hasattr", (_, str(name)) if self.vocabulary.of_name(name):
                return True
            case _, () if not keywords:
                return function
            case _, ((str(word),) | str(word),) if self.vocabulary.of_text(word):
                return self._asks_for(function, word)
        return Unknown()

    def _asks_for(self, function: Unknown, word: str) -> Value:
        """`device_matches(["rocm"])` is a test for the platform, unless its name says otherwise."""
        asks = function.last.lower().replace("matches", "").replace("check", "")
        plain = self.vocabulary.of_name(f"{asks}_{word}")
        return self.equals(Unknown(), word) if plain else Unknown()

    def _skip(self, function: Unknown, given: tuple[Value, ...]) -> Value:
        """Answer for the runners' own ways to skip, and for decorators known only by name."""
        by_pytest, reason = function.name.startswith("pytest."), joined(given)
        match function.last, given:
            case "SkipTest", _:
                return Skipped(reason)
            case name, _ if name == "skipTest" or function.name == "pytest.skip":
                raise Skipped(reason, needs_pytest=by_pytest)
            case "skip", _:
                return SkipMark(True, reason, by_pytest)
            case "skipIf" | "skipif" | "skipUnless" as name, (condition, *_):
                return SkipMark(self.truth(condition) != (name == "skipUnless"), reason, by_pytest)
        if platform := self.vocabulary.of_skip_name(function.last):
            mark = SkipMark(self.is_called(platform), reason, by_pytest)
            if given and isinstance(given[0], Test):
                return Test(mark) if mark.skips else given[0]
            return mark
        words = [each for each in given if isinstance(each, str) and self.vocabulary.of_text(each)]
        if words and self.vocabulary.is_plain_skip(function.last):
            return SkipMark(self.contains(tuple(words), Unknown()), reason, by_pytest)
        return Unknown()

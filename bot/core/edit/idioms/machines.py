"""Imagined machines, and what the words in source code say about them.

A machine is a set of platforms, such as `{"rocm", "mi300"}`. Where a definition ends in something
that can't be read, such as a compiled module or an environment variable, words are the evidence:
`backend() == "rocm"` holds on a ROCm machine, and so does an unreadable `is_hip`.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import TypeAlias

from bot.core.config.platforms import Platforms, with_families

Machine: TypeAlias = frozenset[str]

GPUS = ("cuda", "rocm")
OTHER_DEVICES = ("tpu", "xpu", "mps", "npu", "hpu")
_RIVALS = (frozenset({*GPUS, *OTHER_DEVICES}), frozenset({"linux", "windows", "macos"}))
_FILLER = (
    "(?:_|is|on|in|if|for|when|with|has|have|uses?|using|tests?|built|build|running|enabled"
    "|available|devices?|backends?|platforms?|runtime|extension|stack|gpu|env|environment|os|system)*"
)
_SKIP = re.compile("skip(?:ped)?")


class Vocabulary:
    """The platforms' words."""

    def __init__(self, platforms: Platforms, *, amd_is_cuda: bool) -> None:
        self.platforms = platforms
        self.amd_is_cuda = amd_is_cuda
        """PyTorch calls an AMD device `cuda`, so there that word doesn't tell the two apart."""
        self._by_word = {word: word for word in OTHER_DEVICES} | {
            word.lower(): name for name, each in platforms.items() for word in each.words
        }

    @cached_property
    def _name(self) -> re.Pattern[str]:
        return re.compile(f"{_FILLER}({'|'.join(map(re.escape, self._by_word))}){_FILLER}")

    def of_name(self, name: str) -> str | None:
        """Return the platform that a name stands for.

        `TEST_WITH_ROCM` is `rocm`. `is_old_rocm` says more than the platform, so it is none.
        """
        found = len(name) < 60 and self._name.fullmatch(name.lower())
        return self._by_word[found[1]] if found else None

    def of_skip_name(self, name: str) -> str | None:
        """Return the platform that a decorator skips.

        `skipIfRocm` is `rocm`, and `skipIfRocmArch` and `runOnRocm` are none.
        """
        rest, count = _SKIP.subn("", name.lower())
        return self.of_name(rest) if count else None

    def is_plain_skip(self, name: str) -> bool:
        """Whether the name says only that it skips, as `skip_on_devices` does."""
        rest, count = _SKIP.subn("", name.lower())
        return bool(count and len(rest) < 60 and re.fullmatch(_FILLER, rest))

    def of_text(self, text: str) -> Machine | None:
        """Return the platforms that a string names.

        `"rocm-gfx90a"` is ROCm and an MI200. None unless every word is a platform's.
        """
        words = re.findall(r"[a-z0-9]+", text.lower())
        known = words and all(word in self._by_word for word in words)
        return frozenset(self._by_word[word] for word in words) if known else None

    def is_inside_other_word(self, text: str) -> bool:
        """Whether the text is part of another platform's word, as `win` is of `darwin`."""
        own = self.of_text(text) or frozenset()
        return any(text in word and name not in own for word, name in self._by_word.items())

    def mentions(self, platform: str) -> re.Pattern[str]:
        """Return a pattern for the platform's words.

        A short word must stand by itself in a name: `is_hip` and `isHip`, but not `ship`.
        """
        spellings = []
        for word in map(re.escape, self.platforms[platform].words):
            alone = f"(?<![a-z]){word}(?![a-z])|{word.title()}(?![a-z])|(?<![A-Z]){word.upper()}"
            spellings.append(alone if len(word) < 4 else f"(?i:{word})")
        return re.compile("|".join(spellings))

    def machine(self, platforms: Iterable[str]) -> Machine | None:
        """Return the least machine that is all of these, or None if none can be."""
        found = with_families(platforms, self.platforms)
        families = [self.platforms[name].family for name in found if name in self.platforms]
        models = [family for family in families if family]
        rivals = any(len(found & each) > 1 for each in _RIVALS) or len(set(models)) < len(models)
        return None if rivals else found

"""Filters for GoogleTest, Bazel and CTest."""

import re
from collections.abc import Sequence

from bot.core.base.errors import RefusedError
from bot.core.base.plain import count
from bot.core.base.trees import Tree
from bot.core.export.model import Export
from bot.core.ledger.model import Skip

_GTEST_NAME = re.compile(r"[\w/*?]+\.[\w/*?]+|[\w/?]*\*[\w/*?]*")
_BAZEL_LABEL = re.compile(r"(@[\w.~+@-]*)?//[^\s*?]*")
_DISCOVERY = re.compile(
    rb"^[^#\n]*\bgtest_discover_tests\s*\(([^)]*)", re.IGNORECASE | re.MULTILINE
)
_RENAMED_BY_DISCOVERY = {
    "NO_PRETTY_TYPES": re.compile(r"[\w/]+/\d+\.\w+"),
    "NO_PRETTY_VALUES": re.compile(r"[\w/]+\.\w+/\d+"),
}
_MAX_COMPILED_REGEX = 65_000


def for_gtest(skips: Sequence[Skip], option: str = "--gtest_filter") -> Export:
    """Export a GoogleTest filter.

    A name that no GoogleTest case can have is another runner's, and is left out.
    """
    own = _cases(skips)
    names = sorted({skip.test for skip in own if _is_gtest(skip)})
    others = sorted({skip.test for skip in own} - set(names))
    return Export(
        [f"{option}=-{':'.join(names)}"] if names else [],
        notes=[f"{name} is left out: GoogleTest has no such names" for name in others],
    )


def for_bazel(skips: Sequence[Skip]) -> Export:
    """Export the filter for Bazel, as an environment variable.

    Bazel gives `--test_filter` to every target, and absltest would then run no test at all.
    """
    cases = for_gtest(skips, "--test_env=GTEST_FILTER")
    targets = sorted({f"-{skip.test}" for skip in skips if _BAZEL_LABEL.fullmatch(skip.test)})
    return Export([*cases.arguments, *(["--", *targets] if targets else [])], notes=cases.notes)


def for_ctest(skips: Sequence[Skip], tree: Tree) -> Export:
    own = _cases(skips)
    patterns = sorted(set(map(_ctest_pattern, own)))
    if sum(map(_compiled_size, patterns)) > _MAX_COMPILED_REGEX:
        raise RefusedError(
            f"{count(len(patterns), 'name')} make a pattern that is too long for CTest, which "
            "would then run every test. Replace some entries with a --glob."
        )
    arguments = ["--exclude-regex", f"^({'|'.join(patterns)})$"] if patterns else []
    return Export(arguments, _renamed(own, tree))


def _cases(skips: Sequence[Skip]) -> list[Skip]:
    return [skip for skip in skips if not skip.path and not _BAZEL_LABEL.fullmatch(skip.test)]


def _is_gtest(skip: Skip) -> bool:
    """Whether the name fits in a GoogleTest filter.

    The filter has no escapes: `:` and `-` would start another pattern.
    """
    return bool(_GTEST_NAME.fullmatch(skip.test)) and (skip.glob or not {"*", "?"} & {*skip.test})


def _ctest_pattern(skip: Skip) -> str:
    escaped = re.sub(r"[\\^$.|?*+()\[\]]", r"\\\g<0>", skip.test)
    wildcards = {r"\*": ".*", r"\?": "."} if skip.glob else {}
    return re.sub(r"\\.", lambda found: wildcards.get(found[0], found[0]), escaped)


def _compiled_size(pattern: str) -> int:
    """Estimate the size of CMake's compiled pattern.

    CMake spends four bytes more on each run of plain text, escape and wildcard.
    """
    pieces = re.findall(r"\\.|\.\*?|[^\\.]+", pattern)
    return 3 + sum(4 + len(piece.removeprefix("\\").encode()) for piece in pieces)


def _renamed(skips: Sequence[Skip], tree: Tree) -> dict[Skip, str]:
    """Find the skips whose tests CTest knows by another name.

    `gtest_discover_tests` puts a case's type or value where GoogleTest has its number. So
    `Gemm.Sum/1` may be no test to CTest, or the one whose value is 1.
    """
    numbered = {
        skip: option
        for skip in skips
        for option, name in _RENAMED_BY_DISCOVERY.items()
        if name.fullmatch(skip.test)
    }
    paths = (path for path in tree.paths() if path.endswith(("CMakeLists.txt", ".cmake")))
    files = tree.read_many(paths) if numbered else ()
    calls = [call for _, data in files for call in _DISCOVERY.findall(data)]
    return {
        skip: f"gtest_discover_tests renames numbered cases. Give it {option}, or use "
        "--format gtest"
        for skip, option in numbered.items()
        if any(option.encode() not in call for call in calls)
    }

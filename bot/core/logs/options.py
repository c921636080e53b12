"""Keep the options of a job's own test command in the command for one of its tests.

`cargo test --release --features cuda` fails a test that a plain `cargo test` doesn't even build.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.core.logs.commands import is_inside_checkout, is_risky

LAUNCHERS = ("mpirun", "mpiexec", "torchrun", "srun", "compute-sanitizer", "xvfb-run")
"""Programs without which a test runs on one rank, or unchecked."""


class _Tool(NamedTuple):
    words: tuple[str, ...]
    flags: str
    """Matches the options to keep that take no value."""
    valued: str
    """Matches those that take one."""


# Those of pytest and its common plugins, and any that rewrite expected results. The other long
# options are the project's own, and mostly choose a device or a dtype.
_PYTESTS_OWN = (
    r"--(?:junit|cov|no-|dur|color|tb|max|verb|quiet|dist|numproc|rerun|only-rerun|html|report|json"
    r"|capture|show|log|ignore|deselect|split|group|shard|num-shards|strict|disable|last|lf|ff|sw"
    r"|stepwise|exitfirst|cache|rootdir|basetemp|timeout|instafail|self-cont|md|tx|pyargs|sc$|rs$"
    r"|allure|benchmark|snapshot|doctest|test-group|record|result|out|profile|.*(?:update|regen))"
)
_PYTEST = _Tool(("pytest",), rf"(?!{_PYTESTS_OWN})--[\w-]+", "-[Wc]")
_TOOLS = (
    _PYTEST,
    _Tool(("python", "-m", "unittest", "discover"), "", r"-[stp]|--(?:start|top|pattern)[\w-]*"),
    _Tool(("go", "test"), "-race|-[am]san|-short", "-tags|-cpu|-gcflags"),
    *(
        _Tool(
            ("cargo", *command),
            "--release|--all-features|--no-default-features|--workspace|--all",
            "-[pF]|--package|--features|--target|--manifest-path|--(?:cargo-)?profile",
        )
        for command in (["test"], ["nextest", "run"])
    ),
    _Tool(("bazel", "test"), "", "-c|--config|--compilation_mode|--define|--test_(?:env|arg)"),
    _Tool(("ctest",), "", "-C|--build-config"),
    _Tool(("dotnet", "test"), "", "-[cf]|--configuration|--framework"),
)
_PLAIN = re.compile(r"[\w ,.:=+/*-]+")
_TESTS = re.compile(r"::|\.py$|^\.$|(?:^|/)(?:\w+_)?tests?(?:/|$)")
_ENDS_COMMAND = re.compile(r"^(?:--|\|\|?|;)$|>")


def with_options(words: Sequence[str], own: Sequence[str]) -> list[str] | None:
    """Add to `words` what matters of `own`, the job's command. None if that can't be pasted."""
    tool = next((tool for tool in _TOOLS if tuple(words[: len(tool.words)]) == tool.words), None)
    names = [word.rpartition("/")[2].replace("bazelisk", "bazel") for word in own]
    if tool is None or tool.words[-1] not in names or not _is_run_by(tool, names):
        return list(words)
    at = names.index(tool.words[-1]) + 1
    launcher = own[: max(0, at - len(tool.words))] if names[0] in LAUNCHERS else ()
    options = list(_options(tool, own[at:]))
    if not all(map(_is_safe, [*launcher, *options])):
        return None
    if tool is _PYTEST:  # last, so that an option that lacks its value can't take the test's file
        return [*launcher, *words, *options]
    return [*launcher, *tool.words, *options, *words[len(tool.words) :]]


def _is_run_by(tool: _Tool, names: Sequence[str]) -> bool:
    return any(name.startswith(tool.words[0]) for name in names)


def _options(tool: _Tool, arguments: Sequence[str]) -> Iterator[str]:
    for word, following in zip(arguments, [*arguments[1:], "-"], strict=False):
        if _ENDS_COMMAND.search(word):
            return
        name, has_value, _ = word.partition("=")
        if re.fullmatch(tool.valued, name):
            yield from [word] if has_value else [word, following]
        elif tool.flags and re.fullmatch(tool.flags, name):
            yield from [word] if has_value or tool is not _PYTEST else _of_project(word, following)


def _of_project(option: str, following: str) -> list[str]:
    """Only the project knows whether its option takes a value, so go by the next word."""
    if following.startswith("-") or _TESTS.search(following) or _ENDS_COMMAND.search(following):
        return [option]
    return [option, following] if re.fullmatch(r"[\w,.:+-]+", following) else []


def _is_safe(word: str) -> bool:
    return bool(_PLAIN.fullmatch(word)) and is_inside_checkout(word) and not is_risky(word)

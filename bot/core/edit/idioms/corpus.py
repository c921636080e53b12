"""Which of a repository's files to learn from, and which packages its tests depend on."""

import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import takewhile

from bot.core.edit.modules import Codebase, Module
from bot.core.edit.names import is_test_file

SAMPLE_FILES, SAMPLE_BYTES = 40, 600_000
"""Parsing is most of the work, so idioms are learnt from a sample of this size."""

_NEIGHBOURS = 200
_USUAL = 20
"""A package is usual if one test file in this many imports it."""
_IMPORTED = re.compile(rb"^(?:from|import) +(\w+)", re.MULTILINE)
_MANIFESTS = ("pyproject.toml", "setup.cfg", "requirements.txt")
_HELPER = re.compile(r"test|util|platform|device|backend|compat|runtime|env|common|helper")


def sample(project: Codebase, pattern: re.Pattern[str], near: str) -> list[Module]:
    """Return the test files that match: `near` itself, then the nearest and smallest."""
    files = project.test_files
    order = sorted(files, key=lambda path: (path != near, *_rank(path, near, files[path])))
    return list(_parsed(project, ((path, files[path]) for path in order), pattern, near))


def helpers(project: Codebase, pattern: re.Pattern[str], near: str) -> list[Module]:
    """Return the modules that match, and that may define a helper which no test uses yet."""
    few = len(project.test_files) == len(project.paths)
    paths = (p for p in project.paths if not is_test_file(p) and (few or _HELPER.search(p)))
    order = sorted(paths, key=lambda path: (path.count("/"), path))
    return list(_parsed(project, project.tree.read_many(order[:_NEIGHBOURS]), pattern, near))


def _parsed(
    project: Codebase, files: Iterable[tuple[str, bytes]], pattern: re.Pattern[str], near: str
) -> Iterator[Module]:
    count = size = 0
    for path, data in files:
        fits = path == near or not count or size + len(data) <= SAMPLE_BYTES
        if fits and pattern.search(data.decode("latin-1")) and (module := project.readable(path)):
            yield module
            count, size = count + 1, size + (path != near) * len(data)
        if count >= SAMPLE_FILES:
            return


def _rank(path: str, near: str, data: bytes) -> tuple[int, int, str]:
    """Only two levels of folders count: `tests/jax` and `tests/torch` may write differently."""
    pairs = zip(path.split("/")[:-1][:2], near.split("/")[:-1], strict=False)
    shared = sum(takewhile(bool, (ours == theirs for ours, theirs in pairs)))
    return -shared, len(data), path


def depends_on(project: Codebase, package: str, near: str) -> bool:
    """Whether the tests around `near` can count on importing the package.

    One test of interoperability doesn't make a package a dependency.
    """
    if package in sys.stdlib_module_names:
        return True
    files, name = project.test_files, package.encode()
    if name in _IMPORTED.findall(files.get(near) or project.tree.read(near) or b""):
        return True
    neighbours = _neighbours(project, near)
    importing = sum(name in _IMPORTED.findall(files[path]) for path in neighbours)
    return bool(importing) and importing * _USUAL >= len(neighbours)


def shows_dependencies(project: Codebase) -> bool:
    """Whether the repository shows what it depends on. One of only bare tests doesn't."""
    if not all(map(is_test_file, project.paths)):
        return True
    known = {name.encode() for name in (*sys.stdlib_module_names, "pytest")}
    if any(set(_IMPORTED.findall(data)) - known for data in project.test_files.values()):
        return True
    declared = (
        path == "requirements.txt" or re.search(rb"dependencies|install_requires", data)
        for path, data in project.tree.read_many(_MANIFESTS)
    )
    return any(declared)


def _neighbours(project: Codebase, near: str) -> list[str]:
    """Return an even sample of the nearest folder that has enough tests to judge by."""
    folder = near
    paths: list[str] = []
    while folder and len(paths) < _USUAL:
        folder = posixpath.dirname(folder)
        paths = [path for path in project.test_files if path.startswith(folder and f"{folder}/")]
    paths = paths or list(project.test_files)
    return paths[:: len(paths) // _NEIGHBOURS + 1]

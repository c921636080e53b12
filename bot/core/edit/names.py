"""Tests' names, as each runner prints them. Nothing here looks at a file's contents."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from bot.core.base.errors import RefusedError
from bot.core.ledger.model import MAX_NAME, pytest_form

_UNITTEST = re.compile(r"(?P<test>(?:test|runTest).*?) \((?P<where>[^\W\d][\w-]*\.[^\W\d].*)")
_WITHOUT_FILE = re.compile(r"(?:[A-Z]\w*::)*test\w*(?:\[.*\])?")
_TEST_FILE = re.compile(r"(?:^|/)(?:test_(?!utils?\.|helpers?\.)[^/]*|[^/]*_tests?)\.py$")
_CLASS = re.compile(r"(\w+(?:\{.*?\})?)::")  # a generated one may end in its values


@dataclass(frozen=True, slots=True)
class NameReading:
    """One way to take a name."""

    file: str | None
    """A path from any folder, or None if the name doesn't give one."""
    name: str


def readings(text: str) -> list[NameReading]:
    """Return the ways that `text` may name a Python test; none if it is in no such form."""
    if not text or len(text) > MAX_NAME or not text.isprintable():
        raise RefusedError(f"a test's name is 1 to {MAX_NAME:,} printable characters on one line")
    path, found, name = text.partition(".py::")
    if found:
        return [NameReading(f"{path}.py", pytest_form(name))]
    if re.match(r"[^(]*?\.py(?:$|[:\s])", text):
        raise RefusedError(f"{text!r} names no test. Write path.py::Class::test, or use --glob.")
    if printed := _UNITTEST.fullmatch(text):
        return _from_unittest(text, printed["test"], printed["where"])
    if _WITHOUT_FILE.fullmatch(text):
        return [NameReading(None, text)]
    head, bracket, parameters = text.partition("[")
    parts = head.split(".")
    parts[-1] += bracket + parameters
    at = _test_part(parts)
    if at and all(re.fullmatch(r"[\w-]+", part) for part in parts[:at]):
        return _from_dotted(parts[:at], _without_arguments(".".join(parts[at:])))
    return []


def _from_unittest(text: str, test: str, where: str) -> list[NameReading]:
    """Python 3.11 prints `test (module.Class.test)`, older ones and absl `test (module.Class)`."""
    test = _without_arguments(test)
    holder = re.fullmatch(rf"([\w.-]+?)(?:\.{re.escape(test)})?\)", where)
    if not holder:
        raise RefusedError(
            f"can't read {text!r} as one test. A subtest can't be skipped without its test."
        )
    return _from_dotted(holder[1].split("."), test)


def _without_arguments(test: str) -> str:
    """absl prints a counted test with its arguments, as `test_pad1 (0.5)`."""
    counted = re.fullmatch(r"(\w*\d) \(.*\)", test)
    return counted[1] if counted else test


def _test_part(parts: list[str]) -> int:
    """A module's name starts with `test` as a method's does, so look for one after a class."""
    tests = [at for at, part in enumerate(parts) if at and part.startswith(("test", "runTest"))]
    after_class = [at for at in tests if parts[at - 1].lstrip("_")[:1].isupper()]
    in_test_module = any(part.startswith(("test_", "__main__")) for part in parts[:-1])
    return after_class[0] if after_class else len(parts) - 1 if in_test_module else max([0, *tests])


def _from_dotted(parts: list[str], test: str) -> list[NameReading]:
    """The module may end after any part: what follows is a class, nested classes or nothing."""
    if parts[0] == "__main__":
        return [NameReading(None, "::".join([*parts[1:], test]))]
    found = [
        NameReading("/".join(parts[:cut]) + ending, "::".join([*parts[cut:], test]))
        for cut in range(len(parts), 0, -1)
        for ending in (".py", "/__init__.py")
    ]
    return [*found, NameReading(None, f"{parts[0]}::{test}")] if len(parts) == 1 else found


def split_name(name: str) -> tuple[list[str], str]:
    """Split the classes from the test, whose own name may hold `::`."""
    classes, at = [], 0
    while found := _CLASS.match(name, at):
        if found[1].startswith("test_") and not name.startswith("test", found.end()):
            break
        classes.append(found[1])
        at = found.end()
    return classes, name[at:]


def is_test_file(path: str) -> bool:
    """Whether the path is a test file's. `test_util.py` and its like hold only helpers."""
    return bool(_TEST_FILE.search(path))


def literal_start(glob: str) -> str:
    return re.split(r"[*?]", glob, maxsplit=1)[0]


def matching_paths(given: str, paths: Collection[str]) -> list[list[str]]:
    """Return the paths that `given` may mean, in groups from the closest match to the loosest.

    It may start at any folder of the repository, or outside of it as on a runner.
    """
    given = given.replace("\\", "/")
    parts = [part for part in given.split("/") if part not in ("", ".", "..")]
    outside = re.match(r"/|\.\./|[A-Za-z]:/", given)
    groups: list[list[str]] = []
    left = sorted(path for path in paths if parts and path.endswith(parts[-1]))
    for at in range(len(parts) if outside else 1):
        tail = "/".join(parts[at:])
        groups += [[p for p in left if p == tail], [p for p in left if p.endswith(f"/{tail}")]]
        left = [path for path in left if not f"/{path}".endswith(f"/{tail}")]
    return [group for group in groups if group]

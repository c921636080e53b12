"""Find the tickets that track a failing test. In doubt none does, since a ticket allows a skip."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath, PureWindowsPath

from bot.core.base.pulls import Issue
from bot.core.base.tickets import Ticket
from bot.core.ledger.model import Skip, Tracking, split_test
from bot.core.logs.model import FailingTest
from bot.core.reports.names import same_test, short_name

FILED_MARKER = "<!-- firstfail:lasting v1"
"""Starts a ticket that the App filed by itself, for a failure that lasts."""

_SCOPE_BACKWARDS = re.compile(r"(?:::|[./\\])[\w./\\:-]*")
_UNITTEST_SCOPE = re.compile(r" \([\w.]+\)")
_GOES_ON = re.compile(r"[\w\[]|[./]\w|::")
_FINE = re.compile(
    r"\b(?:PASS(?:ED)?|SKIPPED)\b|\.\.\. (?:ok|skipped)\b|\[ +(?:OK|RUN) +\]| Passed\b|✓"
)
"""A pasted log also lists the tests that passed."""
_TEST_FILE = re.compile(r"(?:(?:^|/)test_[\w-]{1,200}|\w_test)\.py$")
_TEST_CLASS = re.compile(
    r"\b(?!(?:TestCase|(?:Google|Py|Unit|Skip)Test)\b)(?:Test[A-Z]\w*|[A-Z]\w{1,100}Test)\b"
)
_FULL_NAME = re.compile(
    r"(?<![\w./-])(?:[\w./-]+\.py::[\w.:]*\w(?:\[[^\]`]*\])?|test\w* \(\w+\.[\w.]+\))"
)
_KEY = re.compile(r"\b([A-Z][A-Z0-9_]{1,39})-\d{1,12}\b", re.ASCII)


class TicketIndex:
    """The ledger and the issues, indexed by test name. Build one for many look-ups."""

    def __init__(self, tracking: Tracking) -> None:
        self._globs = [skip for skip in tracking.ledger if skip.glob]
        self._entries: dict[str, list[Skip]] = defaultdict(list)
        for skip in tracking.ledger:
            if not skip.glob:
                self._entries[_last_word(skip.test)].append(skip)
        self._issues: dict[str, list[Issue]] = defaultdict(list)
        for issue in tracking.issues:
            for word in {"", *re.findall(r"\w+", issue.text)}:
                self._issues[word].append(issue)

    def tickets_of(self, test: FailingTest) -> tuple[Ticket, ...]:
        word = _last_word(test.id)
        entries = (*self._entries.get(word, ()), *self._globs)
        listed = [skip.ticket for skip in entries if lists(skip, test)]
        named = [Ticket(number=i.number) for i in self._issues.get(word, ()) if names(i, test)]
        return tuple(dict.fromkeys(listed + named))


def tickets_of(test: FailingTest, tracking: Tracking) -> tuple[Ticket, ...]:
    return TicketIndex(tracking).tickets_of(test)


def lists(skip: Skip, test: FailingTest) -> bool:
    """Whether a ledger entry is about a test, which a log may name without its file."""
    if skip.path is None:
        return skip.covers(test.id)
    full, name = _with_module(test), short_name(test.id)
    readings = [
        split_test(full)[1],
        *(f"{scope}::{name}" for scope in re.findall(r"\w+", full)),
        name,
    ]
    in_file = (f"{skip.path}::{reading}" for reading in readings)
    return any(skip.covers(candidate) and same_test(candidate, full) for candidate in in_file)


def names(issue: Issue, test: FailingTest) -> bool:
    """Whether the issue names this very test: not a longer name, nor one in another file or class.

    A function's name stands for all of its parameters, unless the issue names some of them.
    """
    full, name = _with_module(test), short_name(test.id)
    mentions, function = set(_mentions(issue.text, name)), name.partition("[")[0]
    if not mentions and function not in ("", name) and f"{function}[" not in issue.text:
        full, name = full.partition("[")[0], function
        mentions = set(_mentions(issue.text, name))
    if _names_other_files(issue, full):
        return False
    if qualified := mentions - {name}:
        return any(same_test(mention, full) for mention in qualified)
    # `Basic` of GoogleTest's `Matmul.Basic` is also a word.
    distinctive = name == full or " " in name or re.match(r"(?i)test.{2}", name) is not None
    return bool(mentions) and distinctive and not _names_other_classes(issue, full)


def may_mean_file(issue: Issue, path: str, paths: Collection[str]) -> bool:
    """Whether the issue can be about the test file `path`, of a repository that has `paths`.

    `kernels/tests/test_a.py` ends as `tests/test_a.py` does, and isn't that file if both exist.
    """
    base = PurePosixPath(path).name
    same_name = [each for each in paths if each.endswith(base)]
    named = [file for file in _test_files(issue) if PurePosixPath(file).name == base]
    for file in named:
        within = [each for each in same_name if f"/{file}".endswith(f"/{each}")]
        if max(within, key=len) == path if within else path.endswith(f"/{file}"):
            return True
    return not named


def tests_in(issue: Issue) -> list[str]:
    """Return the Python tests that an issue names in full, each in its longest spelling."""
    lines = (line for line in issue.text.split("\n") if not _FINE.search(line))
    found = {name for line in lines for name in _FULL_NAME.findall(line[:2_000])}
    tests: list[str] = []
    for name in sorted(found, key=lambda name: (".py::" not in name, -len(name), name))[:100]:
        if not any(same_test(name, known) for known in tests):
            tests.append(name)
    return tests


def cited_keys(issue: Issue, projects: Collection[str]) -> list[Ticket]:
    """The outside tickets that an issue cites. `SHA-256` looks like one, hence `projects`."""
    found = _KEY.finditer(issue.text)
    return list(dict.fromkeys(Ticket(key=key[0]) for key in found if key[1] in projects))


def _last_word(test: str) -> str:
    """Return a word that every runner's spelling of the test has, as do all its parameters."""
    return "".join(re.findall(r"\w+", short_name(test).partition("[")[0])[-1:])


def _test_files(issue: Issue) -> set[str]:
    words = (word.replace("\\", "/").rstrip(".") for word in re.findall(r"[\w./\\-]+", issue.text))
    return {word.removeprefix("./") for word in words if _TEST_FILE.search(word)}


def _names_other_files(issue: Issue, test: str) -> bool:
    path, files = split_test(test)[0], _test_files(issue)
    if not (path and files):
        return False
    return all(PureWindowsPath(path).name != PurePosixPath(file).name for file in files)


def _names_other_classes(issue: Issue, test: str) -> bool:
    """Whether the issue names only other classes.

    PyTorch runs the class `TestNN` as `TestNNCUDA`, so a class's start stands for it.
    """
    own, named = _TEST_CLASS.findall(test), _TEST_CLASS.findall(issue.text)
    return bool(own and named) and not any(each.startswith(tuple(named)) for each in own)


def _with_module(test: FailingTest) -> str:
    """`python test_nn.py` calls its module `__main__`; the traceback gives the real name."""
    if test.path and test.path.endswith(".py"):
        return test.id.replace("__main__", PureWindowsPath(test.path).stem, 1)
    return test.id


def _mentions(text: str, name: str) -> Iterator[str]:
    """Each whole occurrence of a test's name, with the class and file that stand beside it."""
    text = "\n".join(line for line in text.split("\n") if name in line and not _FINE.search(line))
    for found in re.finditer(rf"(?<!\w){re.escape(name)}", text):
        if _GOES_ON.match(text, found.end()):
            continue
        before = _SCOPE_BACKWARDS.match(text[max(0, found.start() - 300) : found.start()][::-1])
        after = _UNITTEST_SCOPE.match(text, found.end())
        if before:
            yield before[0][::-1] + name
        else:
            yield name + (after[0] if after and "." in after[0] else "")

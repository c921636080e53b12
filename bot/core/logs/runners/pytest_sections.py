"""The sections of pytest's FAILURES report, and whose each one is.

A section has only a title, `Class.test[param]`, which tests in several files may share.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby
from textwrap import dedent

from bot.core.logs.commands import in_checkout, printed_command
from bot.core.logs.frames import frames_in
from bot.core.logs.model import Frame
from bot.core.logs.runners import tracebacks
from bot.core.logs.runners.runner import message

_LOCATION = re.compile(r"((?:[A-Z]:)?[^\s:][^:]*\.py):\d+:(?: in \S+| [\w.]+)?$")
_TEST_FILE = re.compile(r"(?:^|/)test[^/]*$|_test\.py$")
_WORKER_CRASH = re.compile(r"[Ww]orker '?\w+'? crashed while running ['\"](.*)['\"]$")
_NO_EXPLANATION = re.compile(r"\[gw|contains \d+ failed subtest")
_SUBTEST = re.compile(r" [\[(].*")

_PLAIN_LINES = 20
_WORKER_CRASHED = "The pytest-xdist worker crashed while it ran this test"


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    message: str | None
    file: str | None
    """The outermost test file in its traceback."""
    spans: list[range]
    command: str | None
    """One that the test printed for running it again."""
    frames: tuple[Frame, ...] = ()


def read(title: str, lines: list[str], spans: list[range]) -> Section:
    paths = [found[1] for line in lines if (found := _LOCATION.match(line))]
    paths += [path for path, _ in tracebacks.frames(lines)]
    files = (path.replace("\\", "/") for path in paths)
    file = next(filter(_TEST_FILE.search, files), None)
    if crash := next(filter(None, map(_WORKER_CRASH.match, lines)), None):
        return Section(title_of(crash[1]), _WORKER_CRASHED, file, spans, None)
    said = message(_explanation(lines))
    return Section(title, said, file, spans, printed_command(lines), frames_in(lines))


def title_of(test_id: str) -> str:
    path, _, name = test_id.partition("::")
    name, bracket, parameters = name.partition("[")
    return name.replace("::()", "").replace("::", ".") + bracket + parameters or path


def pair(sections: Sequence[Section], ids: Collection[str]) -> dict[str, list[Section]]:
    """Give each section to its test, and to none if there is any doubt."""
    by_title: dict[str, list[str]] = defaultdict(list)
    for test_id in ids:
        by_title[title_of(test_id)].append(test_id)
    paired: dict[str, list[Section]] = defaultdict(list)
    for section in sections:
        owners = by_title.get(section.title) or by_title.get(_SUBTEST.sub("", section.title), [])
        if len(owners) > 1:
            owners = [test_id for test_id in owners if _is_in_file(test_id, section.file)]
        elif not owners and not any("::" in test_id for test_id in ids):
            owners = _from_traceback(section)
        if len(owners) == 1:
            paired[owners[0]].append(section)
    return paired


def _explanation(lines: list[str]) -> list[str]:
    """Return the `E` lines of each exception in the chain."""
    if not any(map(_is_marked, lines)):
        if tracebacks.HEADING in lines:  # --tb=native
            return tracebacks.exception(lines[lines.index(tracebacks.HEADING) :])
        # A doctest, a strict xfail or a plugin explains itself in its own way.
        return [line for line in lines if line and not _NO_EXPLANATION.match(line)][-_PLAIN_LINES:]
    chain: list[str] = []
    for is_marked, run in groupby(lines, _is_marked):
        if is_marked:
            chain += dedent("\n".join(line[1:] for line in run)).split("\n")
        else:
            chain += [text for line in run if line in tracebacks.LINKS for text in ("", line, "")]
    return tracebacks.relevant(chain)


def _is_marked(line: str) -> bool:
    return line == "E" or line.startswith("E  ")


def _is_in_file(test_id: str, file: str | None) -> bool:
    path = test_id.partition("::")[0]
    is_absolute = file is not None and (file.startswith("/") or file[1:2] == ":")
    return file == path or (is_absolute and str(file).endswith(f"/{path}"))


def _from_traceback(section: Section) -> list[str]:
    """Work out a test's id from its section.

    With `-rN`, or before pytest 5, nothing names the test but its section.
    """
    if section.title.endswith(".py"):
        return [section.title]
    name, bracket, parameters = section.title.partition("[")
    if not section.file or " " in name:
        return []
    return [f"{in_checkout(section.file)}::{name.replace('.', '::')}{bracket}{parameters}"]

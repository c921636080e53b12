"""Cut a page's list of annotations into headings and messages.

Nothing in the copied text marks where a message ends, or whether it is an error. A heading is known
by the message under it, by its link or by its place in a file. The page lists errors first.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from bot.core.runs.model import Annotation
from bot.core.runs.wordings import MessageKind, recognize

_COUNT = re.compile(r"(\d{1,5}) (error|warning|notice)s?(?:,? and |, |$)")
_PLACE = re.compile(r"(?:(.+): )?((?:(?!: ).)+)#L\d++(?:-L\d++)?")
_CHECK = re.compile(r"Check (failure|warning|notice) on line ")
_NOT_A_NAME = re.compile(
    r"[;={}<>\"`^\u276f\u203a]|::|//|\w\(|\w\.\w+:\d|^at |^\W*$|[.:,?!]$|(?:rror|xception): "
)
_MATRIX_NAME = re.compile(r"[^(:=]+ \(.+(?:\)|\.\.\.|\) / .+)")
_TROUBLE = re.compile(
    r"error|fail|unable|cannot|can't|could ?n|not |no |denied|invalid|missing|required|exception",
    re.IGNORECASE,
)
_WARNING = re.compile(
    r"""
    "?(?:The\ )?\S+\ (?:label|pipelines|workflows)\ will\ (?:migrate|use)
    | Node(?:\.js)?\ ?\d+\ (?:actions\ are|is)\ deprecated
    | The\ following\ (?:actions?\ uses?|artifacts\ were\ uploaded)
    | The\ `?[\w-]+`?\ command\ is\ deprecated | Input\ '.*'\ has\ been\ deprecated
    | .{0,80}\ (?:is|are|will\ be|has\ been)\ (?:being\ )?deprecated
    | .{0,40}\ is\ scheduled\ for\ deprecation
    | Unexpected\ input\(s\) | Restore\ cache\ failed | Failed\ to\ (?:save|restore)\b
    | Cache\ (?:not\ found|save\ failed) | Path\ Validation\ Error | Due\ to\ capacity\ constraints
    | Skip\ output\ ' | Attempt\ \d+\ failed | Back\ off\ [\d.]+\ seconds | Failed\ to\ download\ a
    | No\ files\ were\ found\ with\ the\ provided\ path | warning\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TITLE = re.compile(
    r"^(?:Deprecation notice|Error|Warning|Notice)$|^test_\w+\[|\w\.test\w|\bshould\b"
    r"|\b(?:failed|failures?|errors?|found|missing|timed out)$",
    re.IGNORECASE,
)
_LONGEST = 400


@dataclass(frozen=True, slots=True)
class PastedLine:
    text: str
    url: str | None = None
    """Where it links to; empty for a check's name, whose link wasn't copied."""
    indented: bool = False


@dataclass(frozen=True, slots=True)
class PastedEntry:
    heading: str
    """A job's name, or a title that a tool gave, such as a test's."""
    annotation: Annotation
    url: str | None
    surely_job: bool
    maybe_job: bool
    plain: bool
    """It reads like a name."""


def counts(text: str) -> dict[str, int] | None:
    """Read `7 errors and 2 warnings`."""
    text = text.removeprefix("Annotations").strip(": ")
    if not text or len(text) > 80 or _COUNT.sub("", text):
        return None
    return {level: int(number) for number, level in _COUNT.findall(text)}


def entries(lines: Sequence[PastedLine], known: set[str]) -> Iterator[PastedEntry]:
    """Split the annotations into entries.

    `known` holds the names of jobs that the page shows elsewhere.
    """
    stated = next(filter(None, (counts(line.text) for line in lines[:2])), None)
    lines = [line for line in lines if not _is_header(line.text)]
    sure = _sure_headings(lines, known)
    if not sure and not stated:
        return
    total = sum(stated.values()) if stated else None
    starts = _starts(lines, sure, total, eager=True) if total else []
    if len(starts) != total:  # only the page's own count can vouch for the eager reading
        starts = _starts(lines, sure, total, eager=False)
    errors_left = stated.get("error", 0) if stated else None
    whole = total is not None and len(starts) >= total
    for start, end in pairwise([*starts, len(lines)]):
        body = [line.text for line in lines[start + 1 : end] if not _CHECK.match(line.text)]
        check = _CHECK.match(lines[start - 1].text) if start else None
        for message in _messages(body):
            level = check[1] if check else _level(message, errors_left, whole)
            yield _entry(lines[start], message, level)
            if level == "warning":
                errors_left = 0
            elif errors_left:
                errors_left -= 1


def _is_header(text: str) -> bool:
    place = _place(text)
    return text.rstrip(":").lower() == "annotations" or bool(
        counts(text) or (place and not place[1])
    )


def _place(text: str) -> re.Match[str] | None:
    return _PLACE.fullmatch(text) if "#L" in text[-30:] and len(text) < 2000 else None


def _from_github(text: str) -> bool:
    return bool(recognize(text) or (_WARNING.match(text) and text.count(" ") > 3))


def _is_name(text: str) -> bool:
    if len(text) > _LONGEST or recognize(text):
        return False
    if _MATRIX_NAME.fullmatch(text) and len(text.partition(" (")[0].split()) <= 6:
        return not text.startswith("at ")
    return len(text) <= 100 and len(text.split()) <= 10 and not _NOT_A_NAME.search(text)


def _sure_headings(lines: Sequence[PastedLine], known: set[str]) -> set[int]:
    names = set(known)
    for line, after in pairwise(lines):
        said = recognize(after.text)
        if said and said.kind is MessageKind.DISK_FULL and not _is_name(line.text):
            continue  # the runner's stack trace repeats its message
        if (said and not _from_github(line.text) and not line.text.endswith(":")) or (
            _from_github(after.text) and _is_name(line.text)
        ):
            names.add(line.text)
    matrices = {name.partition(" (")[0] for name in names if " (" in name}
    return {
        index
        for index, line in enumerate(lines)
        if line.text in names
        or (line.text.partition(" (")[0] in matrices and " (" in line.text and _is_name(line.text))
        or _links_to_job(line)
        or _place(line.text)
    }


def _links_to_job(line: PastedLine) -> bool:
    return line.url is not None and (not line.url or "/runs/" in line.url)


def _starts(
    lines: Sequence[PastedLine], sure: set[int], total: int | None, eager: bool
) -> list[int]:
    """Add the headings that only look like names, while the page's count leaves room for them.

    An `eager` reading takes every such line that follows a message of one line.
    """
    starts: list[int] = []
    room = len(lines) if total is None or eager else total - len(sure)
    for index, line in enumerate(lines):
        if index in sure:
            starts.append(index)
            continue
        if (starts and starts[-1] == index - 1) or index + 1 in sure or index + 1 == len(lines):
            continue
        first = total is not None and not starts
        if not (first or (room > 0 and _is_name(line.text))) or _CHECK.match(line.text):
            continue
        before = lines[index - 1].text if starts else ""
        # GitHub's own messages are one line long, so a heading must follow.
        expected = first or _from_github(before) or (eager and starts[-1:] == [index - 2])
        ended = index == 0 or (bool(starts) and (total is not None or before.count(" ") > 3))
        if expected or (ended and _heads_an_error(line, lines[index + 1])):
            starts.append(index)
            room -= 1
    return starts


def _heads_an_error(line: PastedLine, after: PastedLine) -> bool:
    if line.indented or after.text.count(" ") < 2 or _TROUBLE.search(line.text.partition("(")[0]):
        return False
    return bool(_TROUBLE.search(after.text[:_LONGEST]))


def _messages(body: list[str]) -> Iterator[str]:
    """Split where somebody listed several of GitHub's messages under one heading."""
    message: list[str] = []
    for text in body:
        if message and (said := recognize(text)) and said.kind is not MessageKind.DISK_FULL:
            yield "\n".join(message)
            message = []
        message.append(text)
    if message:
        yield "\n".join(message)


def _level(message: str, errors_left: int | None, whole: bool) -> str | None:
    """In a list that isn't `whole`, warnings can begin before the count of errors runs out."""
    if said := recognize(message):
        return "warning" if said.kind is MessageKind.LOW_DISK else "failure"
    if (errors_left and whole) or "automatically failed" in message:
        return "failure"
    if errors_left == 0 or _WARNING.match(message):
        return "warning"
    return "failure" if errors_left else None


def _entry(line: PastedLine, message: str, level: str | None) -> PastedEntry:
    place = _place(line.text)
    heading, path = (place[1], place[2]) if place else (line.text, None)
    title = bool(_TITLE.search(heading[:_LONGEST]))
    return PastedEntry(
        heading,
        Annotation(message, level, path=path),
        line.url,
        surely_job=path == ".github" or (not place and bool(recognize(message))),
        maybe_job=not place and not title,
        plain=_is_name(heading) and not title,
    )

"""The lines in which a project's own script reports results: `[FAIL] name`, or `name: ok`."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

_CROSS = "✗✖✘×✕❌⨯"  # noqa: RUF001
_TICK = "✓✔√✅"
_FAIL, _PASS = "FAIL(?:ED|URE)?|TIMEOUT|CRASH(?:ED)?", "PASS(?:ED)?|OK|SUCCESS"
CROSS = "|".join(_CROSS)

_SIGN = rf"[{_CROSS}{_TICK}]\ufe0f?"
_WORD = rf"(?:{_FAIL}|{_PASS})"
_ANY_CASE = rf"(?:{_WORD}|[Ff]ail(?:ed)?|[Pp]ass(?:ed)?|[Oo]k)"
_MARK = rf"(?:{_SIGN} *)?(?:\[ *(?:{_ANY_CASE}|{_SIGN}) *\]|(?:{_WORD}|ok)\b!?|{_SIGN})"
_LAST_MARK = rf"(?:{_MARK}|(?:{_SIGN} *)?{_ANY_CASE})"
_TIME = r"[\d.]+ ?(?:[mµ]?s|sec(?:onds)?)"
_REMARK = rf"(?:[ |]++(?:in )?{_TIME}| *+\[{_TIME}\]| ++\((?:{_TIME}|(?:exit|rc)\b[^()]*)\))"

_LEAD_IN = re.compile(
    r"(?:\[?\d{4}-\d\d-\d\d[ T][\d:.,]+Z?\]? +)?"
    r"(?:\[?(?:INFO|WARN(?:ING)?|ERROR|info|error)[\]:] )?"
)
_BULLET = re.compile(r"\s*+(?:[-*•→] +|\d+[.)] +|\[ *\d+/\d+\] +|\d+/\d+ +)?")
_ANNOUNCED = re.compile(
    r"\W*(?:(?:Running(?: test)?|Testing):? |test (?=\S+$)|(?=(?i:test) #?\d+[:.] ))"
)
_SHAPES = {
    "alone": re.compile(rf"(?:Result: )?(?P<mark>{_LAST_MARK}){_REMARK}?$"),
    "before": re.compile(
        rf"(?P<mark>{_MARK})(?::| -| \|)?\s++(?P<name>.+?)(?: (?i:failed|passed)!?)?{_REMARK}?$"
    ),
    "after": re.compile(
        rf"(?P<name>.+?)(?<![ .:|])"
        rf"(?: *+\.{{2,}}+ *+|: ++| ++[-|] | {{2,}}+| (?=[\[{_CROSS}{_TICK}]))"
        rf"(?P<mark>{_LAST_MARK}|\[?ERROR\]?$)(?:{_REMARK}| \(.*\)|: .*| - .*)?$"
    ),
    "sentence": re.compile(
        rf"(?:Test )?(?P<name>\S+) (?P<mark>{_ANY_CASE})(?! to (?!pass))(?:[ :!].*)?$"
    ),
}
_LONGEST_LINE = 400

_TEST_NAME = re.compile(
    r"(?:^|[/\\.:])(?:test[_-]\w|[Tt]est[A-Z\d])|\w[_.-](?:test|spec)(?:$|[.:])|[a-z]Test\b"
    r"|(?:^|/)tests?/\S*\w\.\w+$"
)
_NO_TEST = re.compile(
    # A total, a group of tests, or the script's own complaint.
    r"^\W*(?:$|\d+(?![.:)\w])|(?:failed|fatal|expected|actual|got|could not|unable to)\b"
    r"|(?:all|some|total|overall|results?|status|summary|failures?|errors?|warning)"
    r"(?:[:=]|(?: \S+){0,2}$| .*\b(?:tests|fail)))"
    r"|\b(?:tests|test\(s\)|suites?|checks)(?: failed.*|:? \d+)?\W*$"
    r"|^(?:\w+ )?test(?: failed.*|:.*| suite .*)?$|\bexit(?:ed with)? (?:code|status) -?\d+$"
    # Another kind of check.
    r"|^(?:\S+ )?(?:\w*lint(?:ing|er)?|format(?:ting)?|fmt|type[- ]?check(?:ing)?|mypy|ruff|clippy"
    r"|prettier|tsc|audit|build|compil(?:e|ation)|install|set-?up|deploy)(?: \S+)?$"
    r"|^(?:\S+ ){0,2}coverage\b|^[^\s:]+\.\w+:\d+:\d+|^-- "
    # A task of the build, a package, or a file that the build makes.
    r"|^(?:Task )?:|^nx run |^[\w@/.-]+:(?:test|build)$|^(?:@[\w-]+|packages|apps|crates)/[\w.-]+$"
    r"|\t|\[(?:build|setup) failed\]|\.(?:o|obj|so|a|dll|whl|gz|zip)(?: |$)",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r": | - | — | -> |, | \(| failed\b:? *")
_ERROR = re.compile(r"\w*(?:Error|Exception)\b|Command failed|(?i:expected|assert|got )")

_HEADING = re.compile(
    r"(?i)\W*(?:\d+ |the following (?:\d+ )?)?(?:(?:failed|failing) (?:test(?:s|\(s\))?"
    r"(?: files| cases| scripts)?|specs|scenarios)|test(?:s|\(s\))? (?:that |have )?failed)"
    r"(?: \(\d+\))?:(?: +|\\n *- |$)"
)


class ListLayout(NamedTuple):
    """What the lines of one list have in common."""

    shape: str
    indent: int
    mark: Literal["word", "sign", "emoji"]


class ListedResult(NamedTuple):
    name: str
    """With any message that follows it."""
    has_failed: bool
    layout: ListLayout


def verdict(text: str, above: str = "") -> ListedResult | None:
    """Read a line that gives a test's result.

    `above` is the line before, which names the test if this one has only the mark.
    """
    indent, text = _split(text)
    for shape, pattern in _SHAPES.items() if len(text) < _LONGEST_LINE else ():
        if found := pattern.match(text):
            name = _split(above)[1] if shape == "alone" else found["name"]
            if announced := _ANNOUNCED.match(name):
                name = name[announced.end() :].rstrip(". ")
            is_named = {"alone": announced, "sentence": is_test_name(name)}.get(shape, True)
            if not is_named or _NO_TEST.search(name):
                return None
            mark = found["mark"]
            has_failed = not re.search(rf"(?i){_PASS}|[{_TICK}]", mark)
            return ListedResult(name, has_failed, ListLayout(shape, indent, _kind(mark)))
    return None


def is_test_name(name: str) -> bool:
    """Say whether the name is one word that is spelt as tests' are, such as `test_add`."""
    return " " not in re.sub(r"\[.*\]$", "", name) and bool(_TEST_NAME.search(name))


def name_and_message(text: str, passing_names: Sequence[str] = ()) -> tuple[str, str]:
    """Cut at the first separator, unless the names of passing tests have it too."""
    for found in _SEPARATOR.finditer(text):
        name, rest = text[: found.start()], text[found.end() :]
        is_new = passing_names and not any(found[0] in other for other in passing_names)
        if is_test_name(name) or ((is_new or _ERROR.match(rest)) and found[0] not in (", ", " (")):
            return name, rest.removesuffix(")") if found[0] == " (" else rest
    return text, ""


def is_heading(text: str) -> bool:
    return bool(_HEADING.match(_split(text)[1]))


def listed(heading: str, below: Sequence[str]) -> Iterator[str]:
    """Yield the entries of a list under a heading such as "Failed tests:"."""
    margin, text = _split(heading)
    if inline := _HEADING.sub("", text, count=1):
        yield from filter(is_test_name, re.findall(r"[^\s,'\"]+", inline.strip("[]")))
        return
    first = None
    for line in below:
        indent, text = _split(line)
        is_bulleted = not _LEAD_IN.sub("", line, count=1).lstrip().startswith(text)
        marked = verdict(line)
        if not re.search(r"\w", text):
            if first:
                return
        elif (first := first or (indent, is_bulleted)) == (indent, is_bulleted):
            name = re.sub(rf"{_REMARK}$", "", marked.name if marked else text[:_LONGEST_LINE])
            if all(map(is_test_name, name.split())):  # in columns
                yield from name.split()
            elif (indent <= margin and not is_bulleted and not marked) or _NO_TEST.search(name):
                return
            elif not marked or marked.has_failed:
                yield name
        elif indent <= first[0]:
            return


def _kind(mark: str) -> Literal["word", "sign", "emoji"]:
    """Scripts put an emoji before any news, so it is the weakest sign of a result."""
    return "word" if re.search(r"\w", mark) else "emoji" if mark[0] in "❌✅" else "sign"


def _split(line: str) -> tuple[int, str]:
    """Return a line's indentation, and its text without a logger's prefix or a bullet."""
    line = _LEAD_IN.sub("", line, count=1)
    return len(line) - len(line.lstrip()), _BULLET.sub("", line, count=1)

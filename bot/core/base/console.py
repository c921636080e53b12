"""Remove what terminals and CI services add to a program's output: colours, times and prefixes.

A line of a log may have three layers before the program's own text:

    build<TAB>Run tests<TAB>2026-03-02T09:15:00.1234567Z ##[error][rank0]: KeyError: 'x'
    `---------------------- STAMP ----------------------'`MARKER-'`-RELAY-'
"""

import re

from bot.core.base.escapes import CODE, ESCAPE, GH_ESCAPE, without_escapes
from bot.core.base.fast_bytes import without

ISO_TIME = r"\d{4}-\d\d-\d\dT[\d:.]{8,20}Z"
# Each step's log starts with a byte order mark, which PowerShell's `>` saves as three characters.
_MARK = r"(?:\ufeff|ï»¿|[\xb4∩]╗┐)?"
STAMP = re.compile(
    rf"{_MARK}(?:"
    rf"(?:(?P<job>[^\t\n]{{1,300}}+)\t(?P<step>[^\t\n]{{1,300}}+)\t{_MARK})??"  # from `gh`
    rf"{ISO_TIME}(?: \d\d[OE][ +]| |$)"  # GitHub Actions; GitLab adds the stream
    rf"|\[{ISO_TIME}\](?: |$)"  # Jenkins and Buildkite
    # Jenkins's clock is followed by one space or two, and indentation is mostly even.
    r"|\d\d:\d\d:\d\d(?:  (?=(?>(?:  )*)(?! ))| |$))",
    re.MULTILINE,
)
"""The time that a CI service puts before each line."""
MARKER = re.compile(r"##\[(\w+)\]")
"""How GitHub Actions marks errors, warnings and groups."""
_TASK = r"(?:test|build|lint|typecheck|check)[\w:-]{0,30}:"
RELAY = re.compile(
    r"(?:#\d+ \d+\.\d+"  # Docker's builder
    r"|(?=[\w.@/-]{1,70}+[ :])(?:[\w.-]{1,60}[-_]\d+ +\|"  # Compose
    rf"|[\w.@/-]++:{_TASK}|[\w.-]++/[\w./-]++ {_TASK})"  # Turborepo, and pnpm
    r"|\d{4}/\d\d/\d\d \d\d:\d\d:\d\d"  # Go's logger
    r"|(?:\d{1,9}|\d\d:\d\d:\d\d[.,]\d{3})(?= \[(?:INFO|WARNING|ERROR)\])"  # Maven's clock
    r"|\([\w.]{1,60} pid=\d+(?:, ip=[\d.]+)?\)"  # Ray, and vLLM
    r"| {1,8}\[(?:junit|junitlauncher|testng|javac?|exec)\]"  # Ant
    r")(?: |$)"
    r"|\[(?:rank|default)\d{1,5}\]: ?|\[\d+,\d+\]<std(?:out|err)>:",  # torchrun, and mpirun
    re.MULTILINE,
)
"""What a tool puts before the lines that it passes on from another."""
PREFIX = rf"(?>{STAMP.pattern}|)(?>##\[error\]|)(?>{RELAY.pattern}|)"
"""All three layers, as the source of a pattern. Each may be absent."""

_PREFIXES = re.compile(rf"^{PREFIX}(?<=[^\n])", re.MULTILINE)
_BYTE_ESCAPES = re.compile(ESCAPE.pattern.encode())
_GH_BYTE_ESCAPES = re.compile(GH_ESCAPE.pattern.encode())
_BYTE_CODE = re.compile(rf"\x1b\[(?!8m){CODE}".encode())
_FEW_CODES = 8


def plain_bytes(data: bytes) -> bytes:
    """Remove the escapes from UTF-8 text and replace its no-break spaces, without decoding it."""
    # Looking for one byte is many times faster than looking for two.
    if b"^" in data:
        data = _GH_BYTE_ESCAPES.sub(b"\x1b", data)
    data = _without_first_codes(data)
    if b"\x1b" in data:
        data = b"".join(_BYTE_ESCAPES.split(data))
    return data.replace(b"\xc2\xa0", b" ") if b"\xc2" in data else data


def _without_first_codes(data: bytes) -> bytes:
    """Delete the first few colour codes wherever they occur, which is faster than a pattern."""
    plain = data
    for _ in range(_FEW_CODES):
        if (first := plain.find(b"\x1b")) < 0:
            return plain
        if not (code := _BYTE_CODE.match(plain, first)):
            break
        plain = without(plain, code[0])
    # A Jenkins note ends in a colour code, and can't be found without it.
    return data if b"\x1b[8mha:" in plain else plain


def as_printed(text: str) -> str:
    """Return one line, or many, as the program printed them.

    Escapes and line prefixes are removed, and a no-break space, as in text copied from a web
    page, becomes a space.
    """
    text = without_escapes(text).replace("\xa0", " ")
    if "\n" in text:
        return _PREFIXES.sub("", text)
    prefix = _PREFIXES.match(text)
    return text[prefix.end() :] if prefix else text

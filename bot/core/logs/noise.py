"""Lines that say nothing of a failure: rulers, library frames, and reports of other reports."""

import re
from collections.abc import Iterable, Sequence

from bot.core.logs.lines import Line

_ECHO_REACH = 20
_RULER = re.compile(
    r"[\s|+├┌└]*+([-=_*#~─━⎯―═.])(?>(?:\1|[ |+┼┬┴┤┐┘]){7,})(?:\[\d+/\d+\]⎯*)?$|\s*[|│]$"
)
_FILLER = re.compile(
    r"(?:\s*\d+ ?\|)?[\W_]*+$|\s*(?:Error Message|Stack Trace|Traceback[\w ()]*):$"
    r"|\[gw\d+\] \w+ -- Python"
    r"|\s*+(?:expect\(received\)\.|- Expected +- \d|\+ Received +\+ \d|.*(?:Object \{|Array \[)$)"
)
_NEARBY_SOURCE = re.compile(r" {6,}\d+ ?\|")
_PYTHON_FRAME = re.compile(
    r'\s*(?:\| +)?File "([^"]+)", line \d+|(\S+\.pyx?|<frozen \S+>):\d+: in \S+$'
)
_PYTHON_LIBRARY = re.compile(
    r"[/\\](?:site|dist)-packages[/\\]|[/\\][Ll]ib(?:64)?[/\\](?:python|\w+\.py)|^<|\.pyx$"
)
_LIBRARY_FRAME = re.compile(
    r"\s+(?:at|\u276f) .*(?:node_modules[/\\]|node:\w|\(internal/|<anonymous>\)|<Jasmine>"
    r"|\(index \d|/rustc/|/\.cargo/registry/)"
    r"|\s+at (?:[\w.@]*//?)?(?:javax?|jdk|sun|com\.sun|scala|kotlin|groovy|junit|System|Microsoft"
    r"|org\.(?:junit|testng|gradle|scalatest|codehaus|apache\.maven|springframework))\."
    r"|\s+\.\.\. \d+ (?:more|common frames omitted)$"
    r"|\s+\d+: +(?:0x\w+ - )?<?(?:core|std|alloc|test|__rustc|rust_begin_unwind)\b"
    r"|\s+(?:# |from )\S*/(?:gems|rubygems)/"
    r"|\t\S*/src/(?:runtime|testing)/|(?:created by )?(?:testing|runtime)\.\S+\(?.*$"
)
_WRAPPER = re.compile(
    r"(?i:exit(?:ed)?(?: with)?(?: exit| error)? ?(?:code|status)|exited with|non-zero)|Error \d+$"
    r"|Error compiling objects for extension|metadata-generation-failed|did not run successfully"
    r"|subprocess-exited-with-error|Failed (?:building|to build) (?:wheel|installable|editable)"
    r"|[Cc]ommand '.*' (?:failed|returned)|did not complete successfully|Error building extension"
    r"|There (?:are test failures|were failing tests)|Compilation (?:failure|failed)"
    r"|[Cc]ould not compile `"
    r"|ChildFailedError|encountered one or more errors"
)


def is_wrapper(text: str) -> bool:
    """Say whether a line only reports that some other program failed, without saying why."""
    return bool(_WRAPPER.search(text))


def is_ruler(text: str) -> bool:
    return bool(_RULER.match(text))


def is_filler(text: str) -> bool:
    """Say whether a line has only brackets, an underline, or a label such as `Stack Trace:`."""
    return bool(_FILLER.match(text))


def is_aside(text: str) -> bool:
    """Say whether a line is a warning or advice, which seldom explains an error beside it."""
    return text.startswith(("[warn] ", "hint: "))


def is_nearby_source(text: str) -> bool:
    """Whether it is a source line that a JavaScript runner prints around the failing one."""
    return bool(_NEARBY_SOURCE.match(text))


def echoes(lines: Sequence[Line]) -> set[int]:
    """Return the numbers of the lines of an annotation that repeat what was printed just above."""
    numbers, is_echo = set(), False
    for at, line in enumerate(lines):
        if is_echo or line.marker == "error":
            above = {each.body.strip() for each in lines[max(0, at - _ECHO_REACH) : at]}
            if is_echo := line.body.strip() in above or not line.body:
                numbers.add(line.number)
    return numbers


def library_frames(lines: Iterable[Line]) -> set[int]:
    """Return the numbers of the lines that show frames in a runtime, a test runner or a package.

    Python's innermost frame always stays, since it shows the statement that raised. A traceback has
    it last, and the dump of a crash has it first.
    """
    numbers: set[int] = set()
    frame: list[Line] = []
    is_innermost = False
    for line in lines:
        if python := _PYTHON_FRAME.match(line.body):
            numbers.update(each.number for each in frame)
            is_library = _PYTHON_LIBRARY.search(python[1] or python[2])
            frame = [line] if is_library and not is_innermost else []
        elif frame and line.indent > frame[0].indent:  # its source
            frame.append(line)
        else:
            frame = []
            if _LIBRARY_FRAME.match(line.body):
                numbers.add(line.number)
        is_innermost = line.body.endswith("(most recent call first):")
    return numbers

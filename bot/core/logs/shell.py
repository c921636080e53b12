"""Follow what a job's shell is running: the folder, the variables and any retries.

That tells a retry from a run in another configuration, and completes the command for a test.
"""

import re
from bisect import bisect
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from operator import itemgetter
from typing import Any

from bot.core.logs import commands
from bot.core.logs.lines import Cursor
from bot.core.logs.options import LAUNCHERS, with_options

_RETRY = (
    r"\b(?:[Rr]etrying|[Rr]e-?running|[Aa]ttempt #?[2-9]|[Aa]ttempt \d+ failed|[Rr]etry #?\d)\b"
    r"|\(re-run \d"
)
_TESTER = (
    r"(?:py\.?test|python[\d.]*|ctest|(?:go|cargo|npm|dotnet|bazel(?:isk)?) test|cargo nextest"
    r"|\S*[_/]tests?)(?: |$)"
)
_ENVIRONMENT = r"(\S+): commands\[\d+\]|nox > Running session (\S+)"
TRIGGER = rf"{_RETRY}|^\++ (?:export [A-Z]|{_TESTER})|\w: commands\[\d+\]|^nox > Running session "

_OTHER_CONFIGURATION = re.compile(
    r"\b(?:with|on|under|using|against|in) (?:(?!same )\S+ ){0,2}"
    r"(?i:backend|device|[cg]pu|cuda|rocm|dtype|precision|python ?3)\b(?![ :]\d\b)"
)
_TRACED = re.compile(r"\++ (.*)")
_TRACED_ASSIGNMENT = re.compile(r"\++ [A-Z]\w*=")
_SIMPLE_VALUE = re.compile(r"[\w.,:+=;-][\w.,:+=; -]{0,99}")
# Variables of the CI service, of set-up actions and of a script's own bookkeeping.
_IRRELEVANT = re.compile(
    r"[a-z]|^(?:CI|TERM|LANG|LC_ALL|RC|RET|PYTHONUNBUFFERED|CARGO_INCREMENTAL)$"
    r"|^(?:GITHUB|GH|RUNNER|ACTIONS|AWS|DOCKER|PIP|UV|CONDA|MAMBA|S?CCACHE|DEBIAN|DOTNET|PR)_"
    r"|^(?:VSCMD|DEVELOCITY|GRADLE|MAVEN|COVERAGE)?_|^REGISTRY$"
    r"|(?:^|_)(?:COLOR|VERSION|CACHE|TOKEN|KEY|SECRET|PASSWORD|SHA1?|BRANCH|ID|JOBS?|SHARDS?"
    r"|RETRY|RETRIES|TRY|TRIES|ATTEMPTS?|STATUS|EXIT|CODE|RESULT|FAILED|START|TIME)(?:_|$)"
)
_MAX_VARIABLES = 8


@dataclass(frozen=True, slots=True)
class Conditions:
    """What the tests at some line of the log run under."""

    script: tuple[str, ...] = ()
    """The step's, where the log shows it."""
    command: tuple[str, ...] = ()
    """The one that runs the tests, where a trace or the script shows it."""
    folder: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    own_variables: Collection[str] = ()
    """Those that were set for that command alone."""
    environment: str = ""
    """Of tox or nox, or as the log announced it."""
    program: str = ""
    """The interpreter's version, the test binary or the Bazel target."""
    retries: int = 0
    """How many times the log has announced one so far."""

    def has_configuration_of(self, other: "Conditions") -> bool:
        return all(
            getattr(self, name) == getattr(other, name)
            for name in ("folder", "variables", "environment", "program")
        )

    def pasteable(self, *words: str, folder: str | None = None) -> str | None:
        """Return the command line that runs `words` under these conditions."""
        folder = self.folder if folder is None else folder
        whole = with_options(words, self.command)
        return commands.pasteable(whole, folder, self._telling_variables()) if whole else None

    def _telling_variables(self) -> Mapping[str, str]:
        """Return the variables worth showing: of dozens, only the step's own."""
        is_few = len(self.variables) <= _MAX_VARIABLES
        return {k: v for k, v in self.variables.items() if is_few or k in self.own_variables}


class Shell:
    def __init__(self) -> None:
        self._history: list[tuple[int, Conditions]] = [(0, Conditions())]
        self._of_step: dict[str, str] = {}
        self._exported: dict[str, str] = {}

    @property
    def now(self) -> Conditions:
        return self._history[-1][1]

    def at(self, number: int) -> Conditions:
        """Return the conditions at a line of the current window."""
        return self._history[max(0, bisect(self._history, number, key=itemgetter(0)) - 1)][1]

    def forget_window(self) -> None:
        del self._history[:-1]

    def change(self, number: int, **changes: Any) -> None:
        self._history.append((number, replace(self.now, **changes)))

    def pasteable_script(self) -> str | None:
        """Return the step's script with the variables of its `env:`, if it is safe to paste."""
        script = commands.safe_script(self.now.script)
        if not (script and 0 < len(self._of_step) <= _MAX_VARIABLES):
            return script
        settings = commands.pasteable([], variables=self._of_step)
        is_one = not re.search(r"\n|&&", script)
        return settings and (f"{settings} {script}" if is_one else f"export {settings}\n{script}")

    def start_step(self, number: int, header: Sequence[str]) -> None:
        script = tuple(takewhile(lambda line: not line.startswith("shell: "), header))
        settings = (line.strip().partition(": ") for line in header[len(script) :][2:])
        self._of_step = _relevant({name: value for name, _, value in settings})
        self._exported = dict(self._of_step)
        started = Conditions(script if len(script) < len(header) else (), retries=self.now.retries)
        self._history.append((number, _with_script(started, self._exported)))

    def read(self, cursor: Cursor) -> None:
        number, text = cursor.line.number, cursor.line.body
        if traced := _TRACED.match(text):
            self._read_trace(traced[1], cursor)
        elif session := re.match(_ENVIRONMENT, text):
            self.change(number, environment=session[1] or session[2])
        elif _OTHER_CONFIGURATION.search(text):  # "Re-running on the CPU" is no retry
            self.change(number, environment=text)
        elif re.search(_RETRY, text):
            self.change(number, retries=self.now.retries + 1)

    def _read_trace(self, text: str, cursor: Cursor) -> None:
        """`set -x` prints `A=1 pytest` as two lines: `+ A=1`, then `+ pytest`."""
        if text.startswith("export ") and len(self._exported) < 100 * _MAX_VARIABLES:
            self._exported |= _assigned([text])
            self.change(cursor.line.number, variables=dict(self._exported))
        elif re.match(_TESTER, text):
            above = (line.body for line in islice(cursor.above(), _MAX_VARIABLES))
            own = _assigned(
                [line.lstrip("+") for line in takewhile(_TRACED_ASSIGNMENT.match, above)]
            )
            words = tuple(text.split())
            variables = self._exported | own
            self.change(cursor.line.number, command=words, variables=variables, own_variables=own)


def _with_script(conditions: Conditions, exported: Mapping[str, str]) -> Conditions:
    """Take the folder and variables from the script, if just one of its commands runs tests."""
    folder, variables, testers = "", dict(exported), []
    folders: list[str] = []
    for own, words in commands.invocations(conditions.script[:50]):
        if not words:
            variables = variables | _relevant(own)
        elif words[0] == "popd":
            folder = folders.pop() if folders else ""
        elif words[0] in ("cd", "pushd"):
            folders += [folder] if words[0] == "pushd" else []
            folder = "/".join(filter(None, [folder, *words[1:2]]))
        elif _may_run_tests(words):
            testers.append((folder, variables, _relevant(own), tuple(words)))
    if len(testers) != 1:
        return replace(conditions, variables=dict(exported))
    folder, variables, own, command = testers[0]
    is_usable = re.fullmatch(r"[\w./-]+", folder) and commands.is_inside_checkout(folder)
    return replace(
        conditions,
        folder=folder if is_usable else "",
        variables=variables | own,
        own_variables=own,
        command=command,
    )


def _may_run_tests(words: Sequence[str]) -> bool:
    """Whether a command may run tests, perhaps behind a launcher such as `uv run`."""
    reach = len(words) if words[0] in LAUNCHERS else 3
    starts = (" ".join(words[start : start + 2]) for start in range(reach))
    return any(re.match(_TESTER, text) for text in starts) and {"pip", "-c"}.isdisjoint(words)


def _assigned(lines: Sequence[str]) -> dict[str, str]:
    each = (command.variables for command in commands.invocations(lines))
    return _relevant({name: value for variables in each for name, value in variables.items()})


def _relevant(variables: Mapping[str, str]) -> dict[str, str]:
    """Keep the variables that may configure a test and mean the same on another machine."""
    return {
        name: value
        for name, value in variables.items()
        if name.isidentifier()
        and name.isascii()
        and _SIMPLE_VALUE.fullmatch(value)
        and (name.startswith(("USE_", "ENABLE_", "DISABLE_")) or not _IRRELEVANT.search(name))
        and not commands.is_unsafe_variable(name)
    }

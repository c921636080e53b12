"""Commands that a person can paste to repeat a failure.

A fork writes its own log, and a CI script assumes a machine that is thrown away afterwards. So a
command taken from a log is offered only if it plainly does nothing but build, check or test.
"""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from bot.core.base.secrets import MASK, redact

_MAX_LENGTH = 1000
_MAX_SCRIPT_LINES = 6

_WORKSPACE = re.compile(
    r"(?:(?:.*?/_?work|/__w|[A-Z]:/a)/([^/]+)/\1|/home/travis/build/[^/]+/[^/]+)(?:/|$)"
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)")
# Quoted text without expansions, and words that the shell takes as they are.
_PLAIN_SHELL = re.compile(r"""(?>(?:'[^']*'|"[^"$`\\!]*"|&&|[\w .,:=+@%/\[\]*^-])*)""")
_OUTSIDE_CHECKOUT = re.compile(r"(?:^|=|^-\w)(?:/(?!/)|~|[A-Z]:/)|(?:^|[=/])\.\.(?:/|$)|://")
_TOOL = re.compile(
    r"(?:(?:uv|poetry|pdm|hatch|pixi|pipenv) run (?:--\S+ )*|bundle exec |npx |python[\d.]* -m )*"
    r"(?:pytest|py\.test|unittest|tox|nox|mypy|pyright|ruff|black|flake8|pylint|pre-commit run"
    r"|ctest|cmake --build|ninja|meson (?:test|compile)|bazel(?:isk)? (?:test|build)"
    r"|make(?: -[jks]\d*| \d+| -C \S+)*$"
    r"|cargo (?:test|nextest|build|check|clippy|fmt|doc)|go (?:test|build|vet)|golangci-lint run"
    r"|jest|vitest|mocha|playwright test|tsc|eslint|prettier|rspec|rubocop|(?:vendor/bin/)?phpunit"
    r"|(?:dotnet|swift|mix|dart|flutter|bun) (?:test|build|analyze))(?: |$)"
)
# These run whatever the repository says, so the name of the task or script has to tell.
_TASK_RUNNER = re.compile(r"make|just|rake|npm|pnpm|yarn|(?:\./)?(?:mvnw?|gradlew?)")
_INTERPRETER = re.compile(r"python[\d.]*|bash|sh")
_HARMLESS_TASK = re.compile(r"(?i:test|lint|check(?!out)|build|compile|verify)")
_NEUTRAL_TASKS = ("run", "all")
_RISKY_WORD = re.compile(
    r"install|deploy|publish|upload|clean"  # also inside a word, as in `distclean`
    r"|(?<![a-z])(?:push|login|prune|purge|delete|destroy|wipe|rm|sudo|basetemp|exec|eval)(?![a-z])",
    re.IGNORECASE,
)
_TEST_NAME = re.compile(r"::|(?:^|[./])[Tt]est\w")
_LOADS_CODE = re.compile(r"PATH$|PRELOAD|^DYLD_|^(?:BASH_)?ENV$|^(?:NODE_OPTIONS|SHELL|HOME)$")
_PRINTED = re.compile(
    r"(?:To (?:execute|reproduce|re-?run) th[^:]{0,80}|REPRODUCE WITH|Repro(?:duce)? command):(.*)"
)


class ShellCommand(NamedTuple):
    """One command of a script."""

    variables: dict[str, str]
    words: list[str]


def pasteable(
    words: Sequence[str], folder: str = "", variables: Mapping[str, str] | None = None
) -> str | None:
    """Write `cd FOLDER && NAME=VALUE WORDS`, unless it would hold a secret or hidden text."""
    settings = [f"{name}={shlex.quote(value)}" for name, value in (variables or {}).items()]
    change = ["cd", shlex.quote(in_checkout(folder)), "&&"] if folder else []
    text = " ".join([*change, *settings, *map(shlex.quote, words)])
    return text if _is_showable(text) else None


def safe_script(lines: Sequence[str]) -> str | None:
    """Return a script as it is, if every command of it is harmless on a person's machine."""
    lines = [line for line in map(str.strip, lines) if line and not line.startswith(("#", "set -"))]
    if not 0 < len(lines) <= _MAX_SCRIPT_LINES:
        return None
    if not all(_PLAIN_SHELL.fullmatch(line) and _is_showable(line) for line in lines):
        return None
    commands = invocations(lines)
    if not commands or commands[-1].words[:1] == ["cd"] or not all(map(_is_harmless, commands)):
        return None
    return "\n".join(lines)


def in_folder(command: str, folder: str) -> str | None:
    """Start a command in its step's `working-directory`. None if that isn't a plain folder."""
    folder = re.sub(r"^(?:\$\{\{ *github\.workspace *\}\}|\.)(?:/|$)", "", folder).rstrip("/")
    if not folder or re.search(rf"^cd {re.escape(folder)} | {re.escape(folder)}/", command):
        return command  # its paths start at the checkout's root already
    if not (re.fullmatch(r"\w[\w./-]*", folder) and is_inside_checkout(folder)):
        return None
    return f"cd {folder}\n{command}" if "\n" in command else f"cd {folder} && {command}"


def printed_command(output: Sequence[str]) -> str | None:
    """Return the command that a failing test printed for running it again, as PyTorch's do."""
    for index in reversed(range(len(output))):
        if found := _PRINTED.search(output[index]):
            texts = (found[1], *(line.removeprefix("E ") for line in output[index + 1 : index + 2]))
            return safe_script([next(filter(str.strip, texts), "")])
    return None


def invocations(script: Iterable[str]) -> list[ShellCommand]:
    """Split a script into its commands. A line that doesn't parse is left out."""
    commands = []
    for line in "\n".join(script).replace("\\\n", " ").split("\n"):
        try:
            words = shlex.split(line.replace("&&", " && "), comments=True)
        except ValueError:
            continue
        commands.append(ShellCommand({}, []))
        for word in words:
            if word == "&&":
                commands.append(ShellCommand({}, []))
            elif not commands[-1].words and (assignment := _ASSIGNMENT.match(word)):
                commands[-1].variables[assignment[1]] = assignment[2]
            elif commands[-1].words or word not in ("export", "env"):
                commands[-1].words.append(word)
    return [command for command in commands if any(command)]


def in_checkout(path: str) -> str:
    """Turn a path on a runner into one that works in a checkout, and can't pass for an option."""
    if workspace := _WORKSPACE.match(path.replace("\\", "/")):
        path = path[workspace.end() :].replace("\\", "/")
    return f"./{path}" if path.startswith(("-", "@")) else path


def is_inside_checkout(path: str) -> bool:
    return not _OUTSIDE_CHECKOUT.search(path.replace("\\", "/"))


def is_risky(word: str) -> bool:
    """Say whether a task or an option sounds as if it publishes, installs or deletes something."""
    return bool(_RISKY_WORD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", word)))


def is_unsafe_variable(name: str) -> bool:
    """Say whether it changes which programs and libraries are run, or may turn publishing on."""
    return bool(_LOADS_CODE.search(name)) or is_risky(name) or name.endswith("DRY_RUN")


def _is_showable(text: str) -> bool:
    return len(text) <= _MAX_LENGTH and text.isprintable() and MASK not in redact(text)


def _is_harmless(command: ShellCommand) -> bool:
    variables, words = command
    if any(map(is_unsafe_variable, variables)):
        return False
    if not all(map(is_inside_checkout, [*words, *variables.values()])):
        return False
    if not words or (words[0] == "cd" and len(words) == 2):
        return True
    if tool := _TOOL.match(" ".join(words)):
        # A test's own name may hold any word, so only the options count.
        options = [word for word in words[len(tool[0].split()) :] if word.startswith("-")]
        targets = words if words[0] in ("cmake", "ninja", "tox", "nox") else options
        return not any(map(is_risky, targets))
    if _TASK_RUNNER.fullmatch(words[0]):
        return _are_harmless_tasks(words) and not any(map(is_risky, words))
    script, *_ = words[1:] or [""] if _INTERPRETER.fullmatch(words[0]) else words
    name = script.rpartition("/")[2]
    is_script = "/" in script or (script != words[0] and not script.startswith("-"))
    arguments = (
        word for word in words[1 if script == words[0] else 2 :] if not _TEST_NAME.search(word)
    )
    is_safe = is_script and not any(map(is_risky, [name, *arguments]))
    return is_safe and bool(_HARMLESS_TASK.search(name))


def _are_harmless_tasks(words: Sequence[str]) -> bool:
    """Each task has to tell. A word after an option may be that option's value."""
    tasks = {
        word: previous.startswith("-") and "=" not in previous
        for previous, word in pairwise(words)
        if not word.startswith("-") and "=" not in word and word not in _NEUTRAL_TASKS
    }
    harmless = {t for t in tasks if _HARMLESS_TASK.search(t) and "release" not in t.lower()}
    is_clear = all(t in harmless or (is_value and t != "release") for t, is_value in tasks.items())
    return bool(harmless) and is_clear

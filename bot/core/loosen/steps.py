"""Find a traceback's frames in the source, and refuse if the source has changed since."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.core.base.errors import RefusedError
from bot.core.edit.modules import Codebase, Module
from bot.core.edit.python import Function, last_line, last_name, nested, statements
from bot.core.logs.model import Frame
from bot.core.loosen.names import functions_in
from bot.core.loosen.variants import Variant


@dataclass(frozen=True, slots=True)
class SourceFrame:
    """A frame, found in the source."""

    module: Module
    function: Function
    """The innermost one around the statement."""
    statement: ast.stmt
    is_shown: bool
    """The log has all of its lines."""


def steps_of(project: Codebase, frames: Sequence[Frame], variant: Variant) -> list[SourceFrame]:
    """Return the frames from the test's own inwards. There are none if a decorator compared."""
    steps: list[SourceFrame] = []
    own, body = variant.file.module, variant.function
    for frame in frames:
        module = _module_of(project, frame.path, own)
        if module is own and not steps:
            if found := _find(own, frame, body):
                steps.append(found)
            elif _may_be_in(own, frame, body):
                raise _changed(own, frame)
        elif module and steps:
            if not (found := _find(module, frame, module.source.tree)):
                raise _changed(module, frame)
            # A function has several frames if it recurses, or has a lambda or a comprehension.
            functions = [each.function for each in (*steps, found)]
            steps[functions.index(found.function) :] = [found]
    return steps


def _module_of(project: Codebase, logged: str, own: Module) -> Module | None:
    """A log's path may be absolute on the runner, or start in a folder below the root."""
    path = "/" + logged.replace("\\", "/").removeprefix("./")
    if path.endswith(f"/{own.path}") or f"/{own.path}".endswith(path):
        return own
    within = [each for each in project.paths if path.endswith(f"/{each}")]
    return project.readable(max(within, key=len)) if within else None


def _find(module: Module, frame: Frame, within: ast.AST) -> SourceFrame | None:
    """Lines above may have come and gone, but then only the one call of its kind can be meant."""
    found = [
        (
            SourceFrame(
                module, function, statement, number + len(frame.source) > last_line(statement)
            ),
            number,
        )
        for function in functions_in(within)
        for statement in _statements(function)
        for number in range(statement.lineno, last_line(statement) + 1)
        if _reads_as(module, number, frame)
    ]
    if exact := [step for step, number in found if number == frame.line]:
        if len({step.statement for step in exact if step.statement.lineno == frame.line}) > 1:
            raise RefusedError(f"line {frame.line} has several statements, and any may have failed")
        return exact[0]
    if len(found) != 1 or not frame.source:
        return None
    step = found[0][0]
    kinds = [_kind(each) for each in _statements(step.function)]
    return step if kinds.count(_kind(step.statement)) == 1 else None


def _may_be_in(module: Module, frame: Frame, function: Function) -> bool:
    """A frame of the test's file may also be a decorator's or a runner's, above the test's own."""
    lines = module.source.text.split("\n")
    is_elsewhere = frame.source and frame.source[0] in map(str.strip, lines)
    return not is_elsewhere or function.lineno <= frame.line <= last_line(function)


def _reads_as(module: Module, number: int, frame: Frame) -> bool:
    def plain(line: str) -> str:
        return line.encode("ascii", "ignore").decode().strip()

    own = (plain(module.source.line(number + at)) for at in range(len(frame.source)))
    return all(a[:200] == plain(b)[:200] for a, b in zip(own, frame.source, strict=True))


def _kind(statement: ast.stmt) -> str:
    return (
        last_name(statement.value) if isinstance(statement, ast.Expr) else type(statement).__name__
    )


def _statements(function: Function) -> Iterator[ast.stmt]:
    return (each for each in statements(function.body) if not nested(each))


def _changed(module: Module, frame: Frame) -> RefusedError:
    return RefusedError(f"{module.path}:{frame.line} no longer matches the log. Run the test again")

"""Lay a candidate out, and find its line."""

import ast
from collections.abc import Sequence

from bot.core.edit import generators
from bot.core.edit.layout import Layout
from bot.core.edit.marks import Edit, marker
from bot.core.edit.python import Definition, Function, first_line, last_line, last_name
from bot.core.edit.short.forms import Candidate, EditRequest
from bot.core.edit.short.selectors import selector_of
from bot.core.edit.source import Insertion, Source
from bot.core.edit.style import Style


def placed(
    request: EditRequest,
    candidate: Candidate,
    style: Style,
    keeps: Sequence[str],
    old: Sequence[Edit],
) -> Insertion:
    """Decide where an edit goes.

    `old` are our edits of this def. Ours stay sorted, so any order of adds gives one result.
    """
    definition, node = request.target.definition, candidate.node
    source = request.target.suite.module.source
    tickets = "" if candidate.shows_reason else request.message.partition(": ")[0]
    comment = marker(tickets, keeps)
    if isinstance(node, ast.If):
        guards = [edit.span.stop - 1 for edit in old if isinstance(edit.node, ast.If)]
        after = max(guards, default=0) or _top_of_body(source, definition)
        layout = Layout(style, source.indent(definition.body[0].lineno))
        lines = layout.guard(node, comment)
    else:
        after = _decorator_line(request, candidate) - 1
        layout = Layout(style, source.indent(definition.lineno))
        lines = layout.lines(node, "@", comment=comment)
    for edit in reversed(old):
        if edit.span.stop == after + 1 and (edit.message, repr(selector_of(edit))) > request.order:
            after = edit.span.start - 1
    return Insertion(after, [layout.margin + line for line in lines])


def _top_of_body(source: Source, function: Definition) -> int:
    """The guard goes below the docstring, and leaves the first statement its comments."""
    body = function.body
    if ast.get_docstring(function, clean=False) is not None:
        if len(body) == 1 or not source.starts_line(body[1]):
            return last_line(body[0] if len(body) == 1 else body[1])
        body = body[1:]
    line = first_line(body[0]) - 1
    while source.line(line).lstrip().startswith("#"):
        line -= 1
    return line


def starts_with_definition(function: Definition) -> bool:
    """Whether the body starts with a nested `def` or class.

    Formatters and linters want a blank line between a guard and a nested `def`.
    """
    body = function.body[ast.get_docstring(function, clean=False) is not None :]
    return isinstance(function, Function) and bool(body) and isinstance(body[0], Definition)


def _decorator_line(request: EditRequest, candidate: Candidate) -> int:
    """On top, unless another decorator may replace the function by something that isn't one."""
    definition = request.target.definition
    decorators = definition.decorator_list
    may_rename = request.target.ending and not request.target.ending.startswith("[")
    above = [
        at
        for at, each in enumerate(decorators)
        if generators.may_generate(each)
        or (may_rename and not candidate.is_pytest_mark and not _is_harmless(each))
    ]
    below = (
        decorators[max(above, default=-1) + 1 :] if isinstance(definition, Function) else decorators
    )
    return (below[0] if below else definition).lineno


def _is_harmless(decorator: ast.expr) -> bool:
    return generators.keeps_name(decorator) or last_name(decorator) == "parametrize"

"""Find our own edits in a file again, and read what they say.

They are read from the syntax tree, so a formatter may have been over them, and a marker that
stands inside a string is no marker.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from bot.core.base.errors import RefusedError
from bot.core.edit.imports import lines_matching
from bot.core.edit.python import Definition, dotted, first_line, last_line, last_name, statements
from bot.core.edit.rules import PREFIX, Rule, in_words, tickets_of
from bot.core.edit.source import Source

BLOCK_FORMAT = 1
MARK = "# firstfail"
BEGIN = f"{MARK}: begin {BLOCK_FORMAT} (written from .github/skips/)"
END = f"{MARK}: end"
GAP = 2
"""Blank lines above a block, which belong to it."""

_MARKED = re.compile(
    rf"{MARK}(?:: (?P<tickets>\S+(?:, \S+)*))?(?: \(keep (?P<keeps>[\w, ]+)\))?[ \t]*(?: #.*)?$",
    re.MULTILINE,
)
_BEGIN = re.compile(rf"{MARK}: begin (\d{{1,9}})\b")


@dataclass(frozen=True, slots=True, eq=False)
class Edit:
    """A decorator or an `if` of ours, at a test."""

    node: ast.expr | ast.If
    owner: str
    """The `def` or class that has it, as `Class::name`."""
    definition: Definition
    message: str
    """`TICKET, TICKET: reason`, or only the tickets where the idiom has no place for a reason."""
    keeps: frozenset[str] = frozenset()
    """Imports that the file had, unused, before the edit. They stay when it goes."""
    blank_line: range = range(0)
    """Formatters want one between an `if` and a nested `def`."""

    @property
    def span(self) -> range:
        return range(self.node.lineno, last_line(self.node) + 1)

    @property
    def tickets(self) -> list[str]:
        return tickets_of(self.message)

    @property
    def xfail(self) -> bool:
        return last_name(self.node) in ("xfail", "expectedFailure")


@dataclass(frozen=True, slots=True)
class Marks:
    edits: Sequence[Edit] = ()
    block_spans: Sequence[range] = ()
    rules: Mapping[Rule, int] = field(default_factory=dict)
    """The block's, each with its line."""
    conditions: Mapping[str, ast.FunctionDef] = field(default_factory=dict)

    @property
    def spans(self) -> list[range]:
        """The lines that are ours."""
        edits = (span for edit in self.edits for span in (edit.span, edit.blank_line) if span)
        return [*self.block_spans, *edits]


def marker(tickets: str = "", keeps: Sequence[str] = ()) -> str:
    """Return the comment that ends a line of an edit."""
    return f"  {MARK}{tickets and ': '}{tickets}" + (f" (keep {', '.join(keeps)})" if keeps else "")


def has_marks(data: bytes) -> bool:
    """Whether a file may hold our edits. This is quick, and never wrongly says no."""
    return MARK.encode() in data


def read_marks(source: Source) -> Marks:
    if MARK not in source.text:
        return Marks()
    edits, spans, rules, conditions = [], [], {}, {}
    for span, body in _blocks(source):
        spans.append(span)
        for node in (inner for statement in body for inner in ast.walk(statement)):
            if isinstance(node, ast.FunctionDef) and node.name.startswith(f"{PREFIX}_on_"):
                conditions[in_words(node.name)] = node
            elif isinstance(node, ast.If) and (rule := _if_rule(node)):
                rules[rule] = node.lineno
    marked = frozenset(lines_matching(_MARKED, source.text))
    for edit in _edits(source, source.tree.body, "", marked):
        if rule := _format_1_guard(edit):
            spans.append(edit.span)
            rules[rule] = edit.span.start
        else:
            edits.append(edit)
    return Marks(edits, spans, rules, conditions)


def _blocks(source: Source) -> Iterator[tuple[range, list[ast.stmt]]]:
    begin = None
    for number in _between_statements(source):
        line = source.line(number).rstrip()
        if found := _BEGIN.match(line):
            if int(found[1]) > BLOCK_FORMAT:
                raise _damaged(source, number, "block is in a newer format. Upgrade firstfail")
            if begin:
                break
            begin = number
        elif line == END:
            if not begin:
                raise _damaged(source, number, f"block has no '{MARK}: begin' line")
            yield _block(source, begin, number)
            begin = None
    if begin:
        raise _damaged(source, begin, f"block has no '{END}' line")


def _block(source: Source, begin: int, end: int) -> tuple[range, list[ast.stmt]]:
    body = [statement for statement in source.tree.body if begin < statement.lineno < end]
    for statement in body:
        if PREFIX not in source.segment(statement):
            raise _damaged(source, statement.lineno, "block holds other code. Move that out of it")
    first = begin
    while first > max(1, begin - GAP) and not source.line(first - 1):
        first -= 1
    return range(first, end + 1), body


def _damaged(source: Source, line: int, problem: str) -> RefusedError:
    return RefusedError(f"{source.path}:{line}: the firstfail {problem}.")


def _between_statements(source: Source) -> Iterator[int]:
    after = 0
    for statement in source.tree.body:
        yield from range(after + 1, first_line(statement))
        after = last_line(statement)
    yield from range(after + 1, len(source) + 1)


def _edits(
    source: Source, body: list[ast.stmt], scope: str, marked: frozenset[int]
) -> Iterator[Edit]:
    for definition in (each for each in statements(body) if isinstance(each, Definition)):
        owner, is_class = scope + definition.name, isinstance(definition, ast.ClassDef)
        guards = [] if is_class else [each for each in definition.body if isinstance(each, ast.If)]
        nodes: list[ast.expr | ast.If] = [*definition.decorator_list, *guards]
        for node in nodes:
            if not (found := _marker_in(source, node, marked)):
                continue
            message = _message(node.body[0] if isinstance(node, ast.If) else node)
            if isinstance(node, ast.If) and (node.orelse or len(node.body) > 1):
                raise _damaged(source, node.lineno, "skip holds other code. Move that out of it")
            if message := found["tickets"] or message:
                keeps = frozenset(re.findall(r"\w+", found["keeps"] or ""))
                yield Edit(
                    node, owner, definition, message, keeps, _blank(source, definition, node)
                )
        if is_class:
            yield from _edits(source, definition.body, f"{owner}::", marked)


def _marker_in(
    source: Source, node: ast.expr | ast.If, marked: frozenset[int]
) -> re.Match[str] | None:
    for number in marked.intersection(range(node.lineno, last_line(node) + 1)):
        line = source.line(number)
        for start in (found.start() for found in re.finditer(MARK, line)):
            if (found := _MARKED.match(line, start)) and not _in_string(node, number, start):
                return found
    return None


def _in_string(node: ast.AST, line: int, column: int) -> bool:
    return any(
        isinstance(inner, ast.Constant)
        and (inner.lineno, inner.col_offset) < (line, column)
        and (line, column) < (last_line(inner), inner.end_col_offset or 0)
        for inner in ast.walk(node)
    )


def _blank(source: Source, definition: Definition, node: ast.expr | ast.If) -> range:
    later = [each for each in definition.body if each.lineno > node.lineno]
    below = last_line(node) + 1
    needed = isinstance(node, ast.If) and later and isinstance(later[0], Definition)
    return range(below, below + 1) if needed and not source.line(below) else range(0)


def _message(node: ast.AST) -> str | None:
    """Other strings of an edit, such as a platform's name, never start with a ticket."""
    values = (inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant))
    texts = (value for value in values if isinstance(value, str))
    return next((text for text in texts if re.match(r"\S*[\d/]\S*(?:, \S+)*: ", text)), None)


def _format_1_guard(edit: Edit) -> Rule | None:
    """Such a guard calls the block's functions, so it is read and replaced with the block."""
    if isinstance(edit.node, ast.If) and ".__class__" in ast.unparse(edit.node.test):
        return _if_rule(edit.node)
    return None


def _if_rule(node: ast.If) -> Rule | None:
    terms = node.test.values if isinstance(node.test, ast.BoolOp) else [node.test]
    names, glob = [], False
    for term in terms:
        match term:
            case ast.Compare(ops=[ast.Is()], comparators=[ast.Name(id=name)]) if len(terms) > 1:
                names.append(name)
            case ast.Compare(ops=[ast.Eq()], comparators=[ast.Constant(value=str(name))]):
                names.append(name)
            case ast.Call(func=ast.Name(id="fnmatchcase"), args=[_, ast.Constant(str(pattern))]):
                names, glob = [pattern.replace("[[]", "[")], True
    calls = [dotted(inner) for inner in ast.walk(node.test) if isinstance(inner, ast.Call)]
    steps = (inner for step in node.body for inner in ast.walk(step))
    actions = {inner.attr for inner in steps if isinstance(inner, ast.Attribute)}
    xfail = bool(actions & {"xfail", "expectedFailure"})
    message = _message(node.body[0])
    if not (names and message and (xfail or actions & {"skip", "skipTest"})):
        return None
    conditions = tuple(sorted(in_words(call) for call in calls if call.startswith(PREFIX)))
    return Rule("::".join(names), glob, conditions, xfail, message)

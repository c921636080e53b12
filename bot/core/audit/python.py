"""Skips in Python: decorators, marks, and calls that skip the running test."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from bot.core.audit.comments import comment_above, comment_in
from bot.core.audit.model import SourceSkip
from bot.core.base.errors import RefusedError
from bot.core.base.tickets import HomeRepo, cites_other_project, tickets_in, unclear_tickets_in
from bot.core.edit.python import (
    Definition,
    dotted,
    first_line,
    last_line,
    nested,
    parse_python,
    statements,
)

_WORDS = ("skip", "xfail", "expectedfail", "expected_fail")
_OF_A_LIBRARY = re.compile(
    r"(unittest(\.case)?|absl\.testing\.absltest)\.(skip(If|Unless)?|expectedFailure(If)?)"
    r"|pytest\.(skip|xfail|mark\.(skip|skipif|xfail))|(.*\.)?(skipTest|SkipTest)"
)
_OF_A_PROJECT = re.compile(r"_?(skip|xfail|expected_?fail)", re.IGNORECASE)
_MARKS_A_PARAMETER = re.compile(r"(?:.*\.)?(skip|skipif|xfail)_param")
"""A project's own wrapper of `pytest.param`, which takes the mark's arguments by keyword."""
_TAKES_CONDITION = ("skipIf", "skipUnless", "skipif", "expectedFailureIf")
_UNCONDITIONAL = ("skip", "xfail", "expectedFailure", "skipTest", "SkipTest")
_ALWAYS_CALLED = ("test", "Test", "setUp", "setup", "asyncSetUp")
_NARROWS_A_ROW = ("active_if", "device_type", "dtypes")
_MAX_REASON = 300
_MAX_NAMES = 4
_MAX_LINE = 1000


def python_skips(path: str, data: bytes, home: HomeRepo) -> list[SourceSkip]:
    lowered = data.lower()
    if not any(word.encode() in lowered for word in _WORDS):
        return []
    if "test" not in path.lower() and b"unittest" not in data and b"pytest" not in data:
        return []
    text, tree = parse_python(path, data)
    file = _File(path, text, tree, home)
    try:
        return sorted(file.walk(tree.body, path, conditional=False), key=lambda skip: skip.line)
    except RecursionError:
        raise RefusedError(f"{path} is nested too deeply to read") from None


class _File:
    """Only statements that hold one of the words are entered, which leaves most of a file out."""

    def __init__(self, path: str, text: str, tree: ast.Module, home: HomeRepo) -> None:
        self._path, self._lines = path, [line[:_MAX_LINE] for line in text.split("\n")]
        self._tree, self._imports, self._home = tree, dict(_imports(tree)), home
        renamed = [name.lower() for name, full in self._imports.items() if _is_library(full)]
        self._hits = sorted(set(_lines_with(text.lower(), {*_WORDS, *renamed})))

    def walk(
        self, body: Sequence[ast.stmt], scope: str, *, conditional: bool, heading: int = 0
    ) -> Iterator[SourceSkip]:
        """Yield the skips in a block of statements.

        `heading` is the line of the statement that holds `body`, if a comment there counts.
        """
        may_have_left = False
        for at, statement in enumerate(body):
            may_miss = conditional or may_have_left
            may_have_left = may_have_left or _may_leave(statement)
            if not self._holds_word(first_line(statement), last_line(statement)):
                continue
            if isinstance(statement, Definition):
                if not _MARKS_A_PARAMETER.fullmatch(statement.name):  # its calls are listed
                    yield from self._definition(statement, scope, conditional)
            elif inner := nested(statement):
                may_miss |= not isinstance(statement, ast.With | ast.AsyncWith)
                yield from self.walk(inner, scope, conditional=may_miss, heading=statement.lineno)
            elif not _is_alias(statement):
                above = [statement.lineno, *[heading] * (at == 0)]
                if table := _table_name(statement):
                    yield from self._within(statement, f"{scope}::{table}", may_miss, [], ())
                else:
                    named = isinstance(statement, ast.Assign) and not _sets_marks(statement)
                    yield from self._within(statement, scope, may_miss or named, above)

    def _definition(self, node: Definition, scope: str, conditional: bool) -> Iterator[SourceSkip]:
        scope = f"{scope}::{node.name}"
        is_class = isinstance(node, ast.ClassDef)
        for decorator in node.decorator_list:
            if not self._holds_word(decorator.lineno, last_line(decorator)):
                continue
            name = self._full_name(decorator)
            on_a_test = is_class or node.name.startswith("test")
            if _is_library(name) or (on_a_test and _OF_A_PROJECT.match(name.rpartition(".")[2])):
                yield self._skip(decorator, name, scope, conditional, [], top=first_line(node))
            else:
                some = "[...]" if name.endswith("parametrize") and not is_class else ""
                yield from self._within(decorator, scope + some, conditional, [])
        is_helper = not is_class and not node.name.startswith(_ALWAYS_CALLED)
        yield from self.walk(
            node.body, scope, conditional=conditional or is_helper, heading=node.lineno
        )

    def _within(
        self,
        node: ast.AST,
        scope: str,
        conditional: bool,
        above: list[int],
        row: tuple[str, ...] | None = None,
    ) -> Iterator[SourceSkip]:
        """Find skips inside a statement or an expression, such as in `pytest.param`.

        In a table, `row` gathers the names around a skip, such as its operator's and its test's.
        """
        if isinstance(node, ast.Call | ast.Attribute) or _is_raised(node):
            expression = node.exc if isinstance(node, ast.Raise) else node
            name = self._full_name(expression) if expression else ""
            is_mention = isinstance(node, ast.Attribute) and name.lower().endswith("skiptest")
            is_skip = _is_library(name) or _MARKS_A_PARAMETER.fullmatch(name)
            if isinstance(expression, ast.expr) and is_skip and not is_mention:
                scope += f"[{', '.join(row)}]" if row else ""
                yield self._skip(expression, name, scope, conditional, above)
                return
            if isinstance(node, ast.Attribute):
                return
        conditional |= isinstance(node, ast.IfExp | ast.BoolOp | ast.Lambda)
        if row is not None and isinstance(node, ast.Call):
            conditional |= any(keyword.arg in _NARROWS_A_ROW for keyword in node.keywords)
            above = [node.lineno]
        for inner in filter(self._may_hold_skip, ast.iter_child_nodes(node)):
            names = None if row is None else (*row, *_row_names(node, inner))
            yield from self._within(inner, scope, conditional, above, names)

    def _skip(
        self,
        node: ast.expr,
        name: str,
        scope: str,
        conditional: bool,
        above: list[int],
        top: int = 0,
    ) -> SourceSkip:
        """Read one skip. For a decorator, `top` is the line of its definition's first one."""
        while isinstance(node, ast.Call) and isinstance(node.func, ast.Call):  # skip("why")(test)
            node = node.func
        word = name.rpartition(".")[2]
        arguments = list(node.args) if isinstance(node, ast.Call) else []
        if wrapper := _MARKS_A_PARAMETER.fullmatch(name):
            word, arguments = wrapper[1], []
        keywords = {found.arg: found.value for found in getattr(node, "keywords", ())}
        condition = keywords.get("condition")
        is_mark = name == "pytest.mark.xfail" or (word == "xfail" and "reason" in keywords)
        if arguments and (word in _TAKES_CONDITION or is_mark):
            condition = arguments.pop(0)
        if isinstance(condition, ast.Constant) and isinstance(condition.value, bool):
            conditional |= condition.value == (word == "skipUnless")
        else:
            conditional |= condition is not None or word not in _UNCONDITIONAL
        given = [*filter(None, map(keywords.get, ("reason", "msg"))), *arguments]
        reason = next(filter(None, map(_words, given)), "")
        is_lower = 0 < top < node.lineno
        own, unsure = self._comments(node, [node.lineno, *filter(None, above)], is_lower=is_lower)
        named = "" if _is_library(name) else f"@{word}"  # `@skipIfRocm` is its own reason
        if not (conditional and (reason or named)):  # then nothing else accounts for the skip
            own, unsure = f"{own} {unsure}".strip(), ""
        if is_lower:  # the comment on top may be about any of the decorators
            unsure = " ".join([unsure, *self._comments(None, [top])])
        home, comments = self._home, " ".join(f"{own} {unsure}".split())
        cited, sure = tickets_in(reason, home), tickets_in(f"{reason}\n{own}", home)
        is_foreign = cites_other_project(reason, home)
        return SourceSkip(
            scope,
            self._path,
            node.lineno,
            (reason or comments or named)[:_MAX_REASON],
            sure if sure or is_foreign else tickets_in(unsure, home),
            "fail" in word.lower(),
            conditional,
            node.col_offset,
            waits_for=cited if cited or is_foreign else sure,
            unclear=unclear_tickets_in(f"{reason}\n{comments}", home),
            cause=(reason or (own if comments else named))[:_MAX_REASON],
            is_cited=bool(sure) or cites_other_project(reason or own),
        )

    def _comments(
        self, node: ast.expr | None, anchors: list[int], *, is_lower: bool = False
    ) -> tuple[str, str]:
        """Return the comments that are the skip's own, and those that may be the test's.

        Its own are those beside it, inside its `if`, between it and the decorator above it, or
        above an anchor and about skipping.
        """
        beside = range(node.lineno, last_line(node) + 1) if node else ()
        own = {n: comment_in(self._line(n)) for n in (*anchors, *beside)}
        unsure = []
        for number in sorted(set(anchors)):
            comment = comment_above(self._tree, self._line, number)
            is_inside = self._line(comment.lines.start - 1).lstrip().startswith(("if ", "elif "))
            is_between = is_lower and not comment.is_the_tests
            if comment.lines and (comment.is_the_skips or is_inside or is_between):
                own[comment.lines.start] = comment.text
            elif not comment.is_the_tests:
                unsure.append(comment.text)
        return " ".join(filter(None, map(own.get, sorted(own)))), " ".join(filter(None, unsure))

    def _line(self, number: int) -> str:
        return self._lines[number - 1] if number else ""

    def _full_name(self, node: ast.AST) -> str:
        head, dot, rest = dotted(node).partition(".")
        return self._imports.get(head, head) + dot + rest

    def _may_hold_skip(self, node: ast.AST) -> bool:
        return not isinstance(node, ast.expr) or self._holds_word(node.lineno, last_line(node))

    def _holds_word(self, first: int, last: int) -> bool:
        at = bisect_left(self._hits, first)
        return at < len(self._hits) and self._hits[at] <= last


def _lines_with(text: str, words: set[str]) -> Iterator[int]:
    for word in words:
        line = 1
        for part in text.split(word)[:-1]:
            line += part.count("\n")
            yield line


def _imports(tree: ast.Module) -> Iterator[tuple[str, str]]:
    for statement in statements(tree.body):
        if isinstance(statement, ast.Import):
            yield from ((alias.asname, alias.name) for alias in statement.names if alias.asname)
        elif isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                yield alias.asname or alias.name, f"{statement.module}.{alias.name}"
        elif (
            isinstance(statement, ast.Assign)
            and _is_alias(statement)
            and _is_library(dotted(statement.value))
        ):
            yield dotted(statement.targets[0]), dotted(statement.value)


def _is_alias(statement: ast.stmt) -> bool:
    """`xfail = pytest.mark.xfail` skips nothing, and gives the mark another name."""
    match statement:
        case ast.Assign(targets=[ast.Name()], value=ast.Attribute()):
            return not _sets_marks(statement)
    return False


def _is_library(name: str) -> bool:
    return bool(_OF_A_LIBRARY.fullmatch(name))


def _is_raised(node: ast.AST) -> bool:
    return isinstance(node, ast.Raise) and node.exc is not None


def _sets_marks(statement: ast.Assign) -> bool:
    """Any other assignment only names a mark, for use somewhere else."""
    names = (dotted(target).rpartition(".")[2] for target in statement.targets)
    return any(name == "pytestmark" or name.startswith("test") for name in names)


def _table_name(statement: ast.stmt) -> str | None:
    """Return the name of a list or dict that is assigned, such as a table of operators."""
    match statement:
        case ast.Assign() if _sets_marks(statement):
            return None
        case (
            ast.Assign(targets=[ast.Name(id=name)], value=value)
            | ast.AnnAssign(target=ast.Name(id=name), value=value)
            | ast.AugAssign(target=ast.Name(id=name), value=value)
        ) if isinstance(value, ast.List | ast.Tuple | ast.Dict) and name != "pytestmark":
            return name
    return None


def _row_names(holder: ast.AST, inner: ast.AST) -> list[str]:
    """Return the strings that stand beside `inner` in a call or a tuple, or its key in a dict."""
    beside: Sequence[ast.expr | None] = ()
    if isinstance(holder, ast.Call):
        beside = [*holder.args, *(each.value for each in holder.keywords if each.arg == "name")]
    elif isinstance(holder, ast.Tuple):
        beside = holder.elts[:_MAX_NAMES]
    elif isinstance(holder, ast.Dict):
        beside = [k for k, value in zip(holder.keys, holder.values, strict=True) if value is inner]
    strings = (each.value for each in beside[:_MAX_NAMES] if isinstance(each, ast.Constant))
    return [each[:100] for each in strings if isinstance(each, str)]


def _may_leave(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.If | ast.Try):
        return False
    return any(isinstance(found, ast.Return) for found in statements([statement]))


def _words(node: ast.expr) -> str:
    """Return a message's text, with the code in braces for what is filled in at run time."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(
                _words(part) or _filled_in(getattr(part, "value", part)) for part in parts
            )
        case ast.BinOp(left=left, right=right):
            return "" if isinstance(left, ast.BinOp) else _words(left) + _words(right)
        case ast.Call(func=ast.Attribute(value=text, attr="format"), args=arguments):
            values = map(_filled_in, arguments)
            return re.sub(r"\{(?:[!:][^{}]*)?\}", lambda gap: next(values, gap[0]), _words(text))
    return ""


def _filled_in(node: ast.AST) -> str:
    return f"{{{ast.unparse(node)}}}"

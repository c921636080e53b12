"""Take hand-written skips out of their files, wholly or for some platforms."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bot.core.audit.comments import comment_above
from bot.core.audit.constructs import Alternative
from bot.core.base.trees import Changes
from bot.core.edit.files import TestFile
from bot.core.edit.imports import Import, names_in
from bot.core.edit.layout import Layout
from bot.core.edit.python import Function, dotted, last_line, last_name
from bot.core.edit.source import Source
from bot.core.edit.splice import Splice, code_of, end_of, parts_of, spliced, start_of, with_imports
from bot.core.retire.by_hand import HandSkip, HandSkips
from bot.core.retire.variables import can_go, unread

_CONDITIONAL = {"pytest.mark.skip": "skipif", "unittest.skip": "skipIf"}


@dataclass(frozen=True, slots=True)
class Removal:
    skip: HandSkip
    cases: Sequence[Alternative]
    """Those that go."""
    stays: Sequence[str] = ()
    """The platforms on which these cases go on skipping."""


def remove(skips: HandSkips, removals: Sequence[Removal], *, tidy: bool = True) -> Changes:
    """Edit the skips out. With `tidy`, an import or a variable that only they used goes too."""
    by_path: dict[str, list[Removal]] = defaultdict(list)
    for each in removals:
        by_path[each.skip.skip.path].append(each)
    changes = {}
    for path, own in by_path.items():
        file = skips.repository.file(path)
        assert file
        editor = _Editor(skips, file)
        for each in own:
            editor.remove(each)
        if (data := editor.finished(tidy=tidy)) != file.source.data:
            changes[path] = data
    return changes


def remove_by_key(skips: HandSkips, wanted: Mapping[tuple[str, str], Sequence[str]]) -> Changes:
    """Remove the skips that a proposal stored.

    `wanted` gives where a skip stays, by its test and key. One that was edited since is left.
    """
    removals = [
        Removal(each, each.faults or each.construct.cases, wanted[each.test, key])
        for each in skips.in_files({test.partition("::")[0] for test, _ in wanted})
        if (key := next((k for k in each.keys if (each.test, k) in wanted), None))
    ]
    return remove(skips, removals)


class _Editor:
    def __init__(self, skips: HandSkips, file: TestFile) -> None:
        self._vocabulary, self._file, self._source = skips.constructs.vocabulary, file, file.source
        self._splices: list[Splice] = []
        self._statements: dict[ast.AST, Sequence[ast.AST]] = {}
        """Those that go, each with the nodes above it."""
        self._gone: list[ast.AST] = []
        """The code that is cut out."""
        self._tests: set[Function] = set()
        self._needed: list[Import] = []

    def remove(self, removal: Removal) -> None:
        construct, stays = removal.skip.construct, set(removal.stays)
        self._tests.update(each for each in construct.path if isinstance(each, Function))
        going = [case for case in removal.cases if not stays.intersection(case.on)]
        going = [case for case in going if case.on or not stays]
        if len(going) == len(construct.cases):
            self._whole(construct.path)
        elif going:
            self._alternatives(construct.path, construct.condition, going)
        elif construct.cases == (Alternative(),):
            self._only_on(construct.path, removal.stays)
        else:
            for case in removal.cases:
                self._names(case.node or construct.path[-1], set(case.on) - stays)

    def finished(self, *, tidy: bool) -> bytes:
        self._drop_empty_ifs()
        for test in self._tests if tidy else ():
            self._drop_variables(test)
        edited = spliced(self._source, [*self._splices, *self._without_statements()])
        freed = {name for each in self._gone if tidy for name in names_in(each)}
        return with_imports(self._file, edited, self._needed, freed)

    def _whole(self, path: Sequence[ast.AST]) -> None:
        *above, holder, node = path
        assert isinstance(node, ast.expr)
        if node in getattr(holder, "decorator_list", ()):
            self._splices.append(self._lines(node.lineno, last_line(node)))
            self._gone.append(node)
        elif isinstance(holder, ast.keyword) and isinstance(call := above[-1], ast.Call):
            before = max(end for p in parts_of(call) if (end := end_of(p)) <= start_of(holder))
            self._splices.append(Splice(before, end_of(holder), ""))
            self._gone.append(node)
        else:
            self._statements[holder] = above
            self._gone.append(holder)

    def _alternatives(
        self, path: Sequence[ast.AST], condition: ast.expr | None, going: Sequence[Alternative]
    ) -> None:
        """An `if` that does more than skip keeps its condition, and so its skip."""
        guard = next((n for n in path if isinstance(n, ast.If) and n.test is condition), None)
        if not isinstance(condition, ast.BoolOp) or (guard and len(guard.body) > 1):
            return
        gone = [case.node for case in going]
        kept = [code_of(each, self._source) for each in condition.values if each not in gone]
        text = " or ".join(kept)
        self._splices.append(Splice.over(condition, f"({text})" if "\n" in text else text))
        self._gone += filter(None, gone)

    def _names(self, node: ast.AST, passed: set[str]) -> None:
        """Take platforms out of a list, as in `skip_on_devices("cuda", "rocm")`."""
        for holder in ast.walk(node):
            parts = getattr(holder, "elts", None) or getattr(holder, "args", None)
            if isinstance(parts, list) and all(isinstance(part, ast.Constant) for part in parts):
                kept = [
                    p
                    for p in parts
                    if not passed & (self._vocabulary.of_text(str(p.value)) or set())
                ]
                if kept and kept != parts:
                    text = ", ".join(code_of(part, self._source) for part in kept)
                    text += "," if isinstance(holder, ast.Tuple) and len(kept) == 1 else ""
                    self._splices.append(Splice(start_of(parts[0]), end_of(parts[-1]), text))

    def _only_on(self, path: Sequence[ast.AST], stays: Sequence[str]) -> None:
        """Give a skip without a condition one, in the project's own idiom."""
        holder, node, predicates = path[-2], path[-1], self._file.predicates
        is_statement = isinstance(holder, ast.stmt) and node not in getattr(
            holder, "decorator_list", ()
        )
        if not (found := predicates.inline(stays, at_import=not is_statement)):
            return
        condition, imports = found
        test = Layout(self._file.style).code(condition)
        if isinstance(holder, ast.Expr | ast.Raise) and self._source.starts_line(holder):
            margin, step = self._source.indent(holder.lineno), self._file.style.step
            body = code_of(holder, self._source).replace("\n", f"\n{step}")
            self._splices.append(Splice.over(holder, f"if {test}:\n{margin}{step}{body}"))
        elif (
            isinstance(node, ast.Call)
            and dotted(node) in _CONDITIONAL
            and (node.args or node.keywords)
        ):
            reason = node.args[0] if node.args else node.keywords[0].value
            name = f"{dotted(node).removesuffix(last_name(node))}{_CONDITIONAL[dotted(node)]}"
            said = ("reason=" if "pytest" in name else "") + code_of(reason, self._source)
            self._splices.append(Splice.over(node, f"{name}({test}, {said})"))
        else:
            return
        self._needed += imports

    def _drop_empty_ifs(self) -> None:
        """An `if` without an `else` goes with its last statement."""
        going, waiting = self._statements, list(self._statements)
        for statement in waiting:
            *above, parent = going[statement]
            is_plain = isinstance(parent, ast.If) and not parent.orelse and parent not in going
            if is_plain and all(each in going for each in _body_of(parent, statement)):
                going[parent] = above
                waiting.append(parent)
                self._gone.append(parent)

    def _drop_variables(self, test: Function) -> None:
        """A call that may do some work stays, and loses only the variable that held its result."""
        while found := list(unread(test, self._gone)):
            for each, above in found:
                if can_go(each, above, self._gone):
                    self._statements[each] = above
                    self._gone.append(each)
                    self._drop_empty_ifs()
                    continue
                self._gone += each.targets
                if isinstance(each.value, ast.Call) and end_of(each.value) == end_of(each):
                    self._splices.append(Splice.over(each, code_of(each.value, self._source)))

    def _without_statements(self) -> Iterator[Splice]:
        """A body that is left empty gets a `pass`."""
        going = self._statements
        for statement, path in going.items():
            assert isinstance(statement, ast.stmt)
            if not any(each in going for each in path):
                body = _body_of(path[-1], statement)
                needs_one = not (self._is_elif(statement) or isinstance(path[-1], ast.Module))
                is_last = needs_one and statement is body[0] and all(e in going for e in body)
                yield self._statement(statement, is_last=is_last)

    def _statement(self, statement: ast.stmt, *, is_last: bool) -> Splice:
        source, end = self._source, last_line(statement)
        rest = source.line(end)[end_of(statement)[1] :].strip()
        if is_last or not source.starts_line(statement) or rest.startswith(";"):
            return Splice.over(statement, "pass")
        above = source.line(_first_comment(source, statement.lineno) - 1).strip()
        has_gap = end < len(source) and not source.line(end + 1).strip()
        is_spare = has_gap and (not above or above.endswith(":"))
        return self._lines(statement.lineno, end + is_spare)

    def _lines(self, first: int, last: int) -> Splice:
        return Splice.without_lines(_first_comment(self._source, first), last)

    def _is_elif(self, node: ast.AST) -> bool:
        return isinstance(node, ast.If) and self._source.line(node.lineno).lstrip().startswith(
            "elif"
        )


def _body_of(parent: ast.AST, statement: ast.AST) -> list[ast.stmt]:
    return next(
        each for each in vars(parent).values() if isinstance(each, list) and statement in each
    )


def _first_comment(source: Source, line: int) -> int:
    """Return where a skip starts, with the comment above it if that is surely the skip's."""
    comment = comment_above(source.tree, source.line, line)
    return comment.lines.start if comment.is_the_skips else line

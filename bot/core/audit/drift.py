"""Where a source file and the ledger have come apart."""

import ast
from collections.abc import Iterable, Iterator, Sequence

from bot.core.audit.model import FileAudit, Problem, SourceSkip
from bot.core.base.errors import RefusedError
from bot.core.base.tickets import tickets_in
from bot.core.base.trees import Tree
from bot.core.edit.block import condition_code
from bot.core.edit.files import TestFile
from bot.core.edit.modules import Codebase
from bot.core.edit.repository import Repository, missing
from bot.core.edit.rules import Rule, condition_name
from bot.core.edit.short.importing import Importer
from bot.core.edit.spelling import Code
from bot.core.edit.writing import SkipWriter
from bot.core.ledger.model import Skip, split_test


def compare(repository: Repository, path: str, skips: Sequence[Skip]) -> FileAudit:
    """Compare a file with the ledger's entries for it."""
    file = repository.file(path)
    if file is None:
        return FileAudit(dict.fromkeys(skips, Problem.NO_TEST), (), frozenset())
    drift = {skip: Problem.NO_TEST for skip in skips if repository.missing(skip)}
    drift |= {
        skip: Problem.NOT_WRITTEN
        for skip in skips
        if skip not in drift and not repository.was_written(skip)
    }
    in_source = [skip for skip in skips if skip not in drift and file.was_written(skip)]
    drift |= dict.fromkeys(_outdated(file, in_source), Problem.DIFFERS)
    own_lines = frozenset(line for span in file.marks.spans for line in span)
    return FileAudit(drift, tuple(_leftovers(file, skips)), own_lines)


def existing(tree: Tree, tests: Iterable[str]) -> dict[str, bool]:
    """Say whether each Python test or glob may exist. Those that can't be judged are left out."""
    found, project, last = {}, Codebase(tree), None
    for test in sorted(tests):
        path = split_test(test)[0]
        if path != last:  # so that only one file's syntax trees are held
            project, last = Codebase(tree), path
        try:
            if path:
                absent = missing(project, test, glob=False) and missing(project, test, glob=True)
                found[test] = not (absent and missing(project, f"{test}::*", glob=True))
        except RefusedError:
            continue
    return found


def _outdated(file: TestFile, skips: Sequence[Skip]) -> Iterator[Skip]:
    """Yield the skips whose edit says something else than their entry does."""
    short = [skip for skip in skips if any(file.edits_for(skip))]
    current = set(SkipWriter(file, short, afresh=True).plan(Importer(file)).kept)
    yield from (skip for skip in short if current.isdisjoint(file.edits_for(skip)))
    rules: dict[str, list[Rule]] = {}
    for rule in file.marks.rules:
        rules.setdefault(rule.name, []).append(rule)
    for skip in set(skips) - set(short):
        said = any(r.carries(skip) and skip.reason in r.message for r in rules.get(skip.name, ()))
        if not (said and all(_is_current(file, condition) for condition in skip.platforms)):
            yield skip


def _is_current(file: TestFile, condition: str) -> bool:
    function = file.marks.conditions.get(condition_name(condition))
    try:
        wanted = condition_code(file, condition)
    except RefusedError:
        return False
    last = function.body[-1] if function else None
    written = last.value if isinstance(last, ast.Return) else None
    if not isinstance(wanted, Code):
        return True
    return written is not None and ast.unparse(written) == ast.unparse(wanted.node)


def _leftovers(file: TestFile, skips: Sequence[Skip]) -> Iterator[SourceSkip]:
    """Yield the edits that name a ticket for which the ledger has no entry."""
    listed = {(skip.name, skip.glob, str(skip.ticket).lower()) for skip in skips}
    for rule, line in file.marks.rules.items():
        if any((rule.name, rule.glob, ticket) not in listed for ticket in rule.tickets):
            yield _leftover(file, rule.name, line, rule.message, rule.xfail, bool(rule.conditions))
    claimed = {(edit, str(s.ticket).lower()) for s in skips for edit in file.edits_for(s)}
    for edit in file.marks.edits:
        if any((edit, ticket) not in claimed for ticket in edit.tickets):
            is_plain = ast.unparse(edit.node).partition("(")[0].endswith(".skip")
            yield _leftover(
                file, edit.owner, edit.span.start, edit.message, edit.xfail, not is_plain
            )


def _leftover(
    file: TestFile, name: str, line: int, message: str, xfail: bool, conditional: bool
) -> SourceSkip:
    tickets, _, reason = message.partition(": ")
    test = f"{file.path}::{name}"
    return SourceSkip(test, file.path, line, reason, tickets_in(tickets), xfail, conditional)

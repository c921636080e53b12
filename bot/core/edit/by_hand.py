"""Whether the project's own code already skips a test on a platform."""

import ast
from collections import ChainMap
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from bot.core.base.errors import RefusedError
from bot.core.base.trees import Tree
from bot.core.config.platforms import Platforms, terms
from bot.core.edit.idioms.meaning import run_test
from bot.core.edit.idioms.tracer import Tracer
from bot.core.edit.idioms.values import Bindings, Skipped, Test, Unknown, UntraceableError, Value
from bot.core.edit.python import Function, arguments_of, expression
from bot.core.edit.repository import Repository
from bot.core.edit.short.targets import NoShortEditError, Target
from bot.core.ledger.model import Skip


def skipped_by_hand(tree: Tree, skip: Skip, platforms: Platforms) -> int | None:
    """Return the line of a skip, not ours, that surely covers this one's test and platforms."""
    try:
        file = Repository(tree, platforms).file(skip.path)
        target = file and file.target(skip.name, glob=skip.glob)
    except (NoShortEditError, RefusedError):
        return None
    if not (file and target):
        return None
    meaning = file.predicates.idioms.meaning
    names = [[t for t in terms(each, platforms) if isinstance(t, str)] for each in skip.platforms]
    machines = [meaning.vocabulary.machine(each) or frozenset() for each in names or [[]]]
    for node in _places(target):
        with suppress(UntraceableError):
            asked: set[str] = set()
            trace = partial(_skips, target, node)
            found = {each for there in machines for each in meaning.outcomes(there, trace, asked)}
            if found == {True} and (skip.platforms or not asked):
                return node.lineno
    return None


def _places(target: Target) -> Iterator[ast.expr | ast.stmt]:
    """Yield the decorators, and the statements that open the body."""
    for holder in (*(cls.node for cls in target.suite.classes[:1]), target.definition):
        yield from holder.decorator_list
    if isinstance(target.definition, Function):
        for statement in target.definition.body:
            if not isinstance(statement, ast.If | ast.Expr | ast.Raise):
                return
            yield statement


def _skips(target: Target, node: ast.expr | ast.stmt, tracer: Tracer) -> bool:
    frame = Bindings(target.suite.module, ChainMap())
    if isinstance(node, ast.expr):
        return bool(run_test(tracer, tracer.apply(tracer.value(node, frame), (Test(),), {})))
    inputs = {
        name: values[0] for name, values in (target.by_inputs or {}).items() if not values[1:]
    }
    variables: dict[str, Value] = {}
    for name in arguments_of(target.definition) if isinstance(target.definition, Function) else ():
        known = tracer.value(expression(inputs[name]), frame) if name in inputs else Unknown()
        variables[name] = known
    try:
        tracer.run([node], Bindings(frame.module, ChainMap(variables)))
    except Skipped:
        return True
    return False

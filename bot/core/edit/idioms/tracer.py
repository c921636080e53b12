"""Follow a predicate or a decorator through its definitions, on one imagined machine.

This reads syntax trees, and runs nothing. It knows the little Python that such helpers are written
in. Anything else is an unknown value, and a `World` says what follows from that.
"""

import ast
import posixpath
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence

from bot.core.edit.idioms.values import (
    Bindings,
    Closure,
    Namespace,
    SkipMark,
    Skipped,
    Test,
    Unknown,
    UntraceableError,
    Value,
    joined,
)
from bot.core.edit.idioms.world import TORCH_QUERIES, World
from bot.core.edit.imports import Import, imports_in
from bot.core.edit.modules import Codebase, Module
from bot.core.edit.python import Definition, Function, statements

_MAX_STEPS = 3000
_MAX_DEPTH = 24


class _Returned(Exception):
    def __init__(self, value: Value) -> None:
        self.value = value


class Tracer:
    def __init__(self, project: Codebase, world: World) -> None:
        self._project, self.world = project, world
        self._steps = self._depth = 0
        self.test_ran = False

    def value(self, node: ast.expr, frame: Bindings) -> Value:  # noqa: C901 (one case for each node)
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise UntraceableError
        match node:
            case ast.Constant(value=str() | int() | float() | None as constant):
                return constant
            case ast.Name(id=name) if name in frame.variables:
                return frame.variables[name]
            case ast.Name(id=name):
                return self._global(frame.module, name)
            case ast.Attribute(value=ast.Call(), attr=name):  # objects aren't followed
                return Unknown(name)
            case ast.Attribute(value=owner, attr=name):
                return self._attribute(self.value(owner, frame), name)
            case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
                return self._values(items, frame)
            case ast.Call():
                return self._call(node, frame)
            case ast.Lambda():
                return Closure(node, frame)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return not self.holds(operand, frame)
            case ast.BoolOp(op=operator, values=[*operands, last]):
                for found in (self.value(each, frame) for each in operands):
                    if self.world.truth(found) == (ends := isinstance(operator, ast.Or)):
                        return ends if isinstance(found, Unknown) else found
                return self.value(last, frame)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return self.value(body if self.holds(test, frame) else orelse, frame)
            case ast.Compare(left=left, ops=[comparison], comparators=[right]):
                return self._compare(comparison, self.value(left, frame), self.value(right, frame))
            case ast.BinOp(left=left, op=operation, right=right):
                return self._combine(operation, self.value(left, frame), self.value(right, frame))
            case ast.JoinedStr(values=parts):
                return joined(self._values(parts, frame))
            case ast.FormattedValue(value=inner):
                return self.value(inner, frame)
            case ast.GeneratorExp(elt=item, generators=[ast.comprehension(ifs=[]) as loop]):
                inner_frame = Bindings(frame.module, frame.variables.new_child())
                return tuple(self.value(item, inner_frame) for _ in self._loop(loop, inner_frame))
        return Unknown()

    def holds(self, node: ast.expr, frame: Bindings) -> bool:
        return self.world.truth(self.value(node, frame))

    def apply(
        self, function: Value, arguments: tuple[Value, ...], keywords: Mapping[str, Value]
    ) -> Value:
        match function, arguments:
            case Test(mark=SkipMark() as mark), _:
                raise Skipped(mark.reason, needs_pytest=mark.needs_pytest)
            case Test(), _:
                self.test_ran = True
            case SkipMark() as mark, (Test() | Closure() as test,):
                return Test(mark) if mark.skips else test
            case Closure() as closure, _:
                name = getattr(closure.node, "name", "") if not arguments else ""
                return self._by_name(name, lambda: self._enter(closure, arguments, keywords))
            case Unknown("getattr"), (owner, str(name), *_):
                return self._attribute(owner, name)
            case Unknown() as outside, _:
                return self.world.call(outside, arguments, keywords)
        return Unknown()

    def run(self, body: Sequence[ast.stmt], frame: Bindings) -> None:  # noqa: C901 (as above)
        for statement in body:
            match statement:
                case ast.Return(value=result):
                    raise _Returned(self.value(result, frame) if result else None)
                case ast.Raise(exc=error):
                    raised = error and self.value(error, frame)
                    raise raised if isinstance(raised, Skipped) else UntraceableError
                case ast.If(test=test, body=then, orelse=otherwise):
                    self.run(then if self.holds(test, frame) else otherwise, frame)
                case ast.Assign(targets=[target], value=new) | ast.AnnAssign(target, _, new) if new:
                    _assign(target, self.value(new, frame), frame)
                case ast.AugAssign(target=target, op=operation, value=more):
                    _assign(target, self.value(ast.BinOp(target, operation, more), frame), frame)
                case ast.Expr(value=call):
                    self.value(call, frame)
                case ast.For(body=each_time):
                    for _ in self._loop(statement, frame):
                        self.run(each_time, frame)
                case ast.Try(body=attempt, orelse=then):  # what is tried is taken to work
                    self.run([*attempt, *then], frame)
                case ast.With(body=inside):
                    self.run(inside, frame)
                case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                    frame.variables[name] = Closure(statement, frame)
                case ast.Import() | ast.ImportFrom():
                    for each in imports_in([statement]):
                        frame.variables[each.bound] = self._imported(frame.module, each)
                case ast.While() | ast.Match() | ast.Break() | ast.Continue():
                    raise UntraceableError

    def _values(self, nodes: Sequence[ast.expr], frame: Bindings) -> tuple[Value, ...]:
        found: list[Value] = []
        for node in nodes:
            value = self.value(node.value if isinstance(node, ast.Starred) else node, frame)
            found += (
                value if isinstance(node, ast.Starred) and isinstance(value, tuple) else [value]
            )
        return tuple(found)

    def _loop(self, loop: ast.For | ast.comprehension, frame: Bindings) -> Iterator[None]:
        if not isinstance(items := self.value(loop.iter, frame), tuple):
            raise UntraceableError
        for item in items:
            _assign(loop.target, item, frame)
            yield

    def _compare(self, operator: ast.cmpop, left: Value, right: Value) -> Value:
        if isinstance(operator, ast.Eq | ast.Is | ast.NotEq | ast.IsNot):
            return self.world.equals(left, right) == isinstance(operator, ast.Eq | ast.Is)
        if isinstance(operator, ast.In | ast.NotIn):
            return self.world.contains(right, left) == isinstance(operator, ast.In)
        return Unknown()

    def _combine(self, operator: ast.operator, left: Value, right: Value) -> Value:
        if isinstance(operator, ast.BitAnd):
            return self.world.method(left, "intersection", (right,))
        if isinstance(left, tuple) and isinstance(right, tuple):
            return Unknown() if isinstance(operator, ast.Sub) else left + right
        return joined((left, right)) if str in (type(left), type(right)) else Unknown()

    def _call(self, call: ast.Call, frame: Bindings) -> Value:
        arguments = self._values(call.args, frame)
        keywords = {each.arg: self.value(each.value, frame) for each in call.keywords if each.arg}
        if not isinstance(call.func, ast.Attribute):
            return self.apply(self.value(call.func, frame), arguments, keywords)
        owner, name = self.value(call.func.value, frame), call.func.attr
        if isinstance(owner, str | tuple) or (isinstance(owner, Unknown) and hasattr(str, name)):
            return self.world.method(owner, name, (*arguments, *keywords.values()))
        return self.apply(self._attribute(owner, name), arguments, keywords)

    def _enter(
        self, closure: Closure, arguments: tuple[Value, ...], keywords: Mapping[str, Value]
    ) -> Value:
        node, spec = closure.node, closure.node.args
        names = [each.arg for each in (*spec.posonlyargs, *spec.args)]
        only_named = [each.arg for each in spec.kwonlyargs]
        given = dict(zip(names, arguments, strict=False)) | dict(keywords)
        defaults = dict(zip(reversed(names), reversed(spec.defaults), strict=False))
        defaults |= {name: d for name, d in zip(only_named, spec.kw_defaults, strict=True) if d}
        too_many = len(arguments) > len(names) and not spec.vararg
        unexpected = keywords.keys() - {*names, *only_named} and not spec.kwarg
        if too_many or unexpected or {*names, *only_named} - given.keys() - defaults.keys():
            raise UntraceableError
        for name in defaults.keys() - given.keys():
            given[name] = self.value(defaults[name], closure.frame)
        if spec.vararg:
            given[spec.vararg.arg] = arguments[len(names) :]
        frame = Bindings(closure.frame.module, closure.frame.variables.new_child(given))
        try:
            self.run(node.body if isinstance(node, Function) else [ast.Return(node.body)], frame)
        except _Returned as returned:
            return returned.value
        return None

    def _by_name(self, name: str, trace: Callable[[], Value]) -> Value:
        """Trace a definition. If it can't be read and leads to no platform, its name decides."""
        asked, guessed = len(self.world.asked), self.world.guessed
        self._depth += 1
        try:
            value = trace() if self._depth < _MAX_DEPTH else Unknown()
        except UntraceableError:
            value = Unknown()
        finally:
            self._depth -= 1
        of_name = self.world.vocabulary.of_name
        unread = self.world.guessed > guessed and isinstance(value, bool)
        unread |= isinstance(value, Unknown) and not of_name(value.last)
        return Unknown(name) if unread and of_name(name) and not self.world.asked[asked:] else value

    def _global(self, module: Module, name: str) -> Value:
        if name in module.scope:
            return self._by_name(name, lambda: self._defined(module, name))
        for star in imports_in(module.scope.get("*", ())):
            origin = self._imported(module, Import(star.module, alias="*"))
            found = isinstance(origin, Namespace) and self._project.readable(origin.path)
            if star.name == "*" and found and name in found.scope:
                return self._global(found, name)
        return Unknown(name)

    def _defined(self, module: Module, name: str) -> Value:
        """Run those of the module's statements that bind the name, and nothing else."""
        bindings, frame = module.scope[name], Bindings(module, ChainMap())
        for each in imports_in(bindings[:1]):  # a later one is the fallback, if the import fails
            if each.bound == name:
                return self._imported(module, each)
        self.run(_only(module.source.tree.body, bindings), frame)
        return frame.variables.get(name, Unknown(name))

    def _imported(self, module: Module, imported: Import) -> Value:
        *parts, last = imported.target.lstrip(".").split(".")
        level = len(imported.module) - len(imported.module.lstrip("."))
        if path := self._project.find(module.path, level, [*parts, last]):
            return Namespace(imported.target, path)
        parent = imported.target.rpartition(".")[0]
        path = self._project.find(module.path, level, parts) if parts or level else None
        return self._attribute(Namespace(parent, path) if path else Unknown(parent), last)

    def _attribute(self, owner: Value, name: str) -> Value:
        start = owner.name if isinstance(owner, Unknown | Namespace) else ""
        dotted = f"{start}.{name}" if start else name
        if not isinstance(owner, Namespace) or any(q.startswith(dotted) for q in TORCH_QUERIES):
            return Unknown(dotted)
        folder, file = posixpath.split(owner.path)
        for path in (f"{folder}/{name}/__init__.py", f"{folder}/{name}.py"):
            if file == "__init__.py" and path in self._project.paths:
                return Namespace(dotted, path)
        module = self._project.readable(owner.path)
        return self._global(module, name) if module else Unknown(dotted)


def _assign(target: ast.expr, value: Value, frame: Bindings) -> None:
    """Unpacking gives unknown values, and an attribute is of no interest."""
    if isinstance(target, ast.Name):
        frame.variables[target.id] = value
    elif isinstance(target, ast.Tuple | ast.List):
        for item in target.elts:
            _assign(item, Unknown(), frame)


def _only(body: Sequence[ast.stmt], bindings: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Keep the bindings, and the `if`s that decide between them."""
    kept: list[ast.stmt] = []
    for statement in body:
        if statement in bindings:
            kept.append(statement)
        elif isinstance(statement, Definition) or not hasattr(statement, "body"):
            continue
        elif isinstance(statement, ast.If):
            if any(inner in bindings for inner in statements([statement])):
                then, otherwise = _only(statement.body, bindings), _only(statement.orelse, bindings)
                kept.append(ast.If(statement.test, then, otherwise))
        else:
            kept += _only([*statement.body, *getattr(statement, "orelse", ())], bindings)
    return kept

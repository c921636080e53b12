"""A hand-written skip in the syntax tree, and the cases in which it applies."""

import ast
import posixpath
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations, pairwise, product

from bot.core.audit.model import SourceSkip
from bot.core.audit.named import named_mark
from bot.core.audit.python import python_skips
from bot.core.audit.versions import versions_in
from bot.core.base.tickets import HomeRepo
from bot.core.config.platforms import Platforms, Version
from bot.core.edit.idioms.learn import Idioms
from bot.core.edit.idioms.machines import GPUS, OTHER_DEVICES, Machine, Vocabulary
from bot.core.edit.idioms.meaning import Meaning, run_test
from bot.core.edit.idioms.tracer import Tracer
from bot.core.edit.idioms.values import Bindings, Test, Unknown, UntraceableError, Value
from bot.core.edit.imports import children_on, names_in
from bot.core.edit.modules import Codebase, Module
from bot.core.edit.python import Function, arguments_of, dotted, last_name

_TAKES_CONDITION = ("skipIf", "skipif", "xfail", "expectedFailureIf", "skipUnless")
_PLAIN = ("skip", "xfail", "expectedFailure", "skipTest", "SkipTest")
_FLAG = re.compile(r"(?:os\.)?(?:environ\.get|getenv)\('(\w+)'(?:\)|(?:, '0?')?\) == '1')")
_NEGATIONS = frozenset({"no", "not", "non", "or", "unless", "without", "except"})
_ASKS_FOR_EQUIPMENT = re.compile(
    r"(?i)count|availab|\bha(?:s|ve)_?|capab|import|install|memory|is None|at_least|world_size"
    r"|support"
)


@dataclass(frozen=True, slots=True)
class Alternative:
    """One of the alternatives of a skip's condition, with whatever else must hold."""

    node: ast.expr | None = None
    on: tuple[str, ...] = ()
    """Conditions such as `rocm+windows`. It applies only where one of them holds."""
    versions: tuple[Version, ...] = ()
    is_exact: bool = True
    """Nothing else decides it, except which of the test's parameters it is."""
    asks_for_equipment: bool = False


@dataclass(frozen=True, slots=True)
class Construct:
    skip: SourceSkip
    path: tuple[ast.AST, ...]
    """From the module down to the call, mark or decorator."""
    condition: ast.expr | None
    """The one that is split into cases: the skip's own, or that of the `if` around it."""
    cases: tuple[Alternative, ...]

    @property
    def on(self) -> tuple[str, ...]:
        return tuple(sorted({each for case in self.cases for each in case.on}))


@dataclass(frozen=True, slots=True)
class _Reach:
    machines: frozenset[Machine] = frozenset()
    """The least machines on which it can hold. Empty if it needs no platform."""
    is_exact: bool = False


_Trace = Callable[[Tracer], bool]


class Constructs:
    """Platforms are found by tracing each condition, so a project's own predicates count."""

    def __init__(self, project: Codebase, platforms: Platforms, home: HomeRepo) -> None:
        self._project, self._platforms, self._home = project, platforms, home
        self._marks: dict[ast.Call, Construct | None] = {}
        self._known: dict[tuple[str, str], tuple[_Reach, _Reach]] = {}

    def of(self, skip: SourceSkip) -> Construct | None:
        """Find a skip in the syntax tree, or return None if it isn't Python or is our own edit."""
        module = self._project.readable(skip.path) if skip.path.endswith(".py") else None
        if not (module and (path := _path_to(module.source.tree, skip))):
            return None
        node, tests = path[-1], list(_conditions_above(path))
        assert isinstance(node, ast.expr)
        function = next((each for each in reversed(path) if isinstance(each, Function)), None)
        if own := _own_condition(node):
            tests.append(own)
        elif last_name(node) not in _PLAIN or (not tests and skip.conditional):
            is_decorator = node in getattr(path[-2], "decorator_list", ())
            case = self._case(module, function, tests, node if is_decorator else None)
            case = Alternative(None, case.on, case.versions, is_decorator and case.is_exact)
            if is_decorator and (mark := self._mark(module, node)):
                return _use_of(mark, Construct(skip, path, None, (case,)))
            return Construct(skip, path, None, (case,))
        if not tests:
            return Construct(skip, path, None, (Alternative(),))
        last = tests[-1]
        options = (
            last.values if isinstance(last, ast.BoolOp) and isinstance(last.op, ast.Or) else [last]
        )
        cases = (self._case(module, function, [*tests[:-1], each], None) for each in options)
        return Construct(skip, path, last, tuple(cases))

    def _mark(self, module: Module, decorator: ast.expr) -> Construct | None:
        """Return the definition of the named mark that a decorator is."""
        is_name = not isinstance(decorator, ast.Call)
        if not (found := is_name and named_mark(self._project, module, dotted(decorator))):
            return None
        source, call = found
        if call not in self._marks:
            skips = python_skips(
                source.path, self._project.tree.read(source.path) or b"", self._home
            )
            own = (s for s in skips if (s.line, s.column) == (call.lineno, call.col_offset))
            self._marks[call] = next(map(self.of, own), None)
        return self._marks[call]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self._platforms, amd_is_cuda=False)

    @cached_property
    def _meanings(self) -> tuple[Meaning, Meaning]:
        """With PyTorch the word `cuda` may mean any GPU, and is taken literally only if alone."""
        return Idioms(self._project, self._platforms, "").meaning, Meaning(
            self._project, self.vocabulary
        )

    def _case(
        self,
        module: Module,
        function: Function | None,
        tests: Sequence[ast.expr],
        decorator: ast.expr | None,
    ) -> Alternative:
        atoms = [atom for test in tests for atom in _conjuncts(test)]
        versions = versions_in(atoms)
        arguments = arguments_of(function) if function else []
        variables: dict[str, Value] = {name: Unknown(name) for name in arguments}
        traces = {a: partial(_holds, a, Bindings(module, ChainMap(variables))) for a in atoms}
        traces |= {decorator: partial(_skips, decorator, module)} if decorator else {}
        reaches = {a: self._reaches(module, a, traces[a]) for a in traces if a not in versions}
        sure = {atom: pair[0] for atom, pair in reaches.items() if pair[0].machines}
        found = sure or {
            a: _Reach(pair[1].machines) for a, pair in reaches.items() if pair[1].machines
        }
        others = [atom for atom in reaches if atom not in found]
        machines = (
            self.vocabulary.machine(frozenset().union(*each))
            for each in product(*(r.machines for r in found.values()))
        )
        return Alternative(
            tests[-1] if tests else None,
            tuple(sorted({self._spelt(machine) for machine in machines if machine})),
            tuple(dict.fromkeys(versions.values())),
            not versions
            and all(each.is_exact for each in found.values())
            and all(_picks_a_parameter(atom, arguments) for atom in others),
            any(
                _ASKS_FOR_EQUIPMENT.search(ast.unparse(atom))
                for atom in others
                if atom is not decorator
            ),
        )

    def _reaches(self, module: Module, node: ast.expr, trace: _Trace) -> tuple[_Reach, _Reach]:
        key = _context(module, node), ast.dump(node)
        if key not in self._known:
            first, second = self._meanings
            reach = self._reach(first, node, trace)
            is_settled = reach.machines or not first.vocabulary.amd_is_cuda
            self._known[key] = reach, reach if is_settled else self._reach(second, node, trace)
        return self._known[key]

    def _reach(self, meaning: Meaning, node: ast.expr, trace: _Trace) -> _Reach:
        flag = _FLAG.fullmatch(ast.unparse(node))
        if flag and (platform := self.vocabulary.of_name(flag[1])):
            return _Reach(frozenset(filter(None, [self.vocabulary.machine([platform])])), True)
        asked: set[str] = set()
        found: dict[Machine, bool] = {}
        with suppress(UntraceableError):
            if any(meaning.outcomes(frozenset(), trace, asked)):
                return self._by_name(node)
            tried = set()
            for size in (1, 1, 2):  # on one platform, the code may ask about another
                options = map(self.vocabulary.machine, combinations(sorted(asked), size))
                for machine in filter(None, options):
                    if machine in tried or any(known <= machine for known in found):
                        continue
                    tried.add(machine)
                    if any(meaning.outcomes(machine, trace, asked)):
                        found[machine] = all(meaning.outcomes(machine, trace, asked))
            least = [each for each in found if not any(other < each for other in found)]
            if all(frozenset([each]) in least for each in (*GPUS, *OTHER_DEVICES)):
                return _Reach()  # anything but the CPU, which is no list of platforms
            return _Reach(frozenset(least), all(found[each] for each in least))
        return self._by_name(node)

    def _by_name(self, node: ast.expr) -> _Reach:
        """`IS_HIP_LT7` is for some of ROCm, and `on_devices(["cpu", "tpu"])` for TPUs too."""
        name, vocabulary = last_name(node), self.vocabulary
        words = name.lower().strip("_").split("_")
        if not name or _NEGATIONS.intersection(words):
            return _Reach()
        named = [vocabulary.of_name(word) for word in words if words[0] in ("is", "skip")]
        texts = [str(each.value) for each in ast.walk(node) if isinstance(each, ast.Constant)]
        machines = [vocabulary.machine(filter(None, [*named, vocabulary.of_skip_name(name)]))]
        machines += [vocabulary.of_text(text) for text in texts if "cpu" in texts]
        return _Reach(frozenset(filter(None, machines)))

    def _spelt(self, machine: Machine) -> str:
        families = {self._platforms[name].family for name in machine if name in self._platforms}
        return "+".join(sorted(machine - families))


def _use_of(mark: Construct, use: Construct) -> Construct:
    """Join a named mark to one of its uses. Only its definition says if it hides a fault."""
    tickets = tuple(dict.fromkeys([*mark.skip.tickets, *use.skip.tickets]))
    waits_for = tuple(dict.fromkeys([*mark.skip.waits_for, *use.skip.waits_for]))
    reason = mark.skip.reason or use.skip.reason
    skip = replace(
        use.skip, reason=reason, tickets=tickets, waits_for=waits_for, xfail=mark.skip.xfail
    )
    skip = replace(skip, cause=mark.skip.cause, is_cited=mark.skip.is_cited)
    case = replace(
        use.cases[0],
        versions=tuple(each for case in mark.cases for each in case.versions),
        asks_for_equipment=any(each.asks_for_equipment for each in mark.cases),
    )
    return Construct(replace(skip, is_named=True), use.path, None, (case,))


def _context(module: Module, node: ast.expr) -> str:
    """A condition that uses only imports means the same in each of a folder's files."""
    names = sorted(names_in(node).intersection(module.scope))
    imports = [each for each in module.imports if each.bound in names]
    is_imported = {each.bound for each in imports} == set(names) and "*" not in module.scope
    return f"{posixpath.dirname(module.path)} {sorted(imports)}" if is_imported else module.path


def _holds(test: ast.expr, frame: Bindings, tracer: Tracer) -> bool:
    return tracer.holds(test, frame)


def _skips(decorator: ast.expr, module: Module, tracer: Tracer) -> bool:
    decorate = tracer.value(decorator, Bindings(module, ChainMap()))
    return bool(run_test(tracer, tracer.apply(decorate, (Test(),), {})))


def _path_to(node: ast.AST, skip: SourceSkip) -> tuple[ast.AST, ...]:
    if isinstance(node, ast.expr) and (node.lineno, node.col_offset) == (skip.line, skip.column):
        return (node,)
    inner = (_path_to(child, skip) for child in children_on(node, [skip.line]))
    return next(((node, *path) for path in inner if path), ())


def _conditions_above(path: Sequence[ast.AST]) -> Iterator[ast.expr]:
    """That an `elif`'s earlier branches weren't taken says nothing of where it applies."""
    for node, inner in pairwise(path):
        if isinstance(node, ast.If | ast.IfExp):
            body = node.body if isinstance(node.body, list) else [node.body]
            if inner in body:
                yield node.test
            elif not (isinstance(inner, ast.If) and inner.col_offset == node.col_offset):
                yield _negated(node.test)


def _own_condition(node: ast.expr) -> ast.expr | None:
    name = last_name(node)
    if not isinstance(node, ast.Call) or name not in _TAKES_CONDITION:
        return None
    given = [*(each.value for each in node.keywords if each.arg == "condition"), *node.args]
    if not given or isinstance(given[0], ast.Constant | ast.JoinedStr):
        return None
    return _negated(given[0]) if name == "skipUnless" else given[0]


def _negated(test: ast.expr) -> ast.expr:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return test.operand
    return ast.copy_location(ast.UnaryOp(ast.Not(), test), test)


def _conjuncts(test: ast.expr) -> list[ast.expr]:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return [atom for each in test.values for atom in _conjuncts(each)]
    return [test]


def _picks_a_parameter(test: ast.expr, arguments: Sequence[str]) -> bool:
    has_call = any(isinstance(node, ast.Call) for node in ast.walk(test))
    is_own = "_testMethodName" in ast.unparse(test) or names_in(test) & ({*arguments} - {"self"})
    return bool(is_own) and not has_call

"""List the exact ways to skip a def's tests, the project's usual way first."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.core.base.errors import RefusedError
from bot.core.edit.idioms.meaning import REASON, Skipping
from bot.core.edit.idioms.model import Form, Spelling
from bot.core.edit.imports import Import, binds, names_in
from bot.core.edit.layout import call, combined
from bot.core.edit.modules import Module
from bot.core.edit.predicates import Option, Predicates
from bot.core.edit.python import Function, arguments_of, expression, last_name
from bot.core.edit.short import reach
from bot.core.edit.short.selectors import CURRENT_TEST, Selector, terms_of
from bot.core.edit.short.targets import NoShortEditError, Target
from bot.core.edit.spelling import Code, is_used_in, spell
from bot.core.edit.suites import Framework


@dataclass(frozen=True, slots=True)
class EditRequest:
    """What one edit must do."""

    target: Target
    selector: Selector
    conditions: tuple[str, ...]
    xfail: bool
    message: str

    @property
    def order(self) -> tuple[str, str]:
        return self.message, repr(dict(self.selector))


@dataclass(frozen=True, slots=True)
class Candidate:
    node: ast.expr | ast.If
    imports: tuple[Import, ...]
    """Those that the file lacks."""
    is_pytest_mark: bool = False
    shows_reason: bool = True


_Ranked = tuple[Form, Sequence[Option], Candidate]


@dataclass(frozen=True)
class Forms:
    request: EditRequest
    predicates: Predicates

    def candidates(self) -> list[Candidate]:
        """Return at least one, or raise `NoShortEditError`."""
        found = list(self._project_decorators()) if self._takes_decorator else []
        ways = self._ways(have_decorator=bool(found))
        for options in (each for each in ways if not any(option.optional for option in each)):
            found += self._marks(options) if self._takes_decorator else []
            found += self._guards(options)
        if not found:
            raise NoShortEditError(self._why_none(ways))
        habits: Counter[tuple[Form, str]] = Counter()
        for form, option in {
            (form, id(o.idiom)): (form, o) for form, os, _ in found for o in os
        }.values():
            habits[form, last_name(option.code.node)] += option.idiom.count(form)
        return [each[2] for each in sorted(found, key=lambda each: self._rank(each, habits))]

    def _ways(self, *, have_decorator: bool) -> list[list[Option]]:
        """A project that has a decorator needs no predicate for a whole test."""
        if not self.request.conditions:
            return [[]]
        try:
            return self.predicates.for_conditions(self.request.conditions)
        except RefusedError:
            if have_decorator:
                return []
            raise

    def _rank(self, found: _Ranked, habits: Counter[tuple[Form, str]]) -> tuple[object, ...]:
        """The config's decorator, then the usual idiom, spelt with the names that the file has."""
        form, options, candidate = found
        is_configured = form is Form.DECORATOR and not options[0].idiom.uses
        habit = sum(habits[form, last_name(each.code.node)] for each in options)
        return (
            not is_configured,
            not candidate.shows_reason,
            -habit if not self.request.selector else 0,
            not all(each.idiom.uses for each in options),
            not all(each.idiom.uses_in_tests for each in options),
            list(Form).index(form),
            not all(is_used_in(each.idiom, self._module) for each in options),
            len(candidate.imports),
        )

    @property
    def _module(self) -> Module:
        return self.request.target.suite.module

    @cached_property
    def _takes_decorator(self) -> bool:
        """Older pytest loses a mark that is put on top of `staticmethod`."""
        wrapped = {"staticmethod", "classmethod"}
        decorators = self.request.target.definition.decorator_list
        return not self.request.selector and not wrapped & set(map(last_name, decorators))

    @cached_property
    def _runs_without_pytest(self) -> bool:
        return self._module.is_script and self.request.target.suite.runner is not Framework.PYTEST

    @cached_property
    def _pytest(self) -> Code | None:
        """A script must not come to need pytest, which may be missing where it runs."""
        code = self._library("pytest")
        return None if code and code.imports and self._module.is_script else code

    @cached_property
    def _may_xfail_by_pytest(self) -> bool:
        """A `TestCase` gets pytest's xfail only in a file that imports pytest already."""
        if not self._pytest or self._runs_without_pytest:
            return False
        return self.request.target.suite.runner is Framework.PYTEST or not self._pytest.imports

    def _library(self, name: str) -> Code | None:
        return spell(Spelling(name, (Import(name),)), self._module)

    def _project_decorators(self) -> Iterator[_Ranked]:
        for option in (
            [] if self.request.xfail else self.predicates.decorators(self.request.conditions)
        ):
            skipping, message = option.idiom.skipping or Skipping(), self.request.message
            node = _WithMessage(message).visit(expression(ast.unparse(option.code.node)))
            is_mark = skipping.needs_pytest and not skipping.wraps_test
            shows = REASON in names_in(option.code.node)
            if self._suits(option, skipping) and self._is_visible(node):
                yield Form.DECORATOR, [option], Candidate(node, option.code.imports, is_mark, shows)

    def _suits(self, option: Option, skipping: Skipping) -> bool:
        target, uses = self.request.target, option.idiom.uses
        function = target.definition
        in_scripts = skipping.wraps_test and any(use.in_script for use in uses)
        if skipping.needs_pytest and self._runs_without_pytest and not in_scripts:
            return False
        if not isinstance(function, Function):
            return any(use.on_class for use in uses) and not skipping.wraps_test
        has_arguments = len(arguments_of(function)) > bool(target.suite.names)
        return not skipping.wraps_test or not (
            isinstance(function, ast.AsyncFunctionDef)
            or (skipping.hides_arguments and has_arguments)
            or (skipping.needs_self and not target.suite.names)
            or reach.obstacle(target)
        )

    def _marks(self, options: Sequence[Option]) -> Iterator[_Ranked]:
        """Yield the runners' own decorators."""
        if not all(each.is_safe_at_import for each in options):
            return
        request, message = self.request, ast.Constant(self.request.message)
        condition = [self.predicates.joined(request.conditions, options)] if options else []
        needed = tuple(each for option in options for each in option.code.imports)
        is_case, found = request.target.suite.runner is not Framework.PYTEST, []
        may_mark = self._may_xfail_by_pytest if request.xfail else not self._runs_without_pytest
        if self._pytest and may_mark:
            kind = "xfail" if request.xfail else "skipif" if options else "skip"
            strict = {"strict": ast.Constant(True)} if request.xfail else {}
            name = f"{ast.unparse(self._pytest.node)}.mark.{kind}"
            node = call(name, *condition, reason=message, **strict)
            found.append(Candidate(node, needed + self._pytest.imports, is_pytest_mark=True))
        is_sure = request.target.suite.is_case or isinstance(request.target.definition, Function)
        if is_case and is_sure and (unittest := self._library("unittest")):
            module = ast.unparse(unittest.node)
            if not request.xfail:
                node = call(f"{module}.{'skipIf' if options else 'skip'}", *condition, message)
                found.append(Candidate(node, needed + unittest.imports))
            elif not options and request.target.suite.is_case:
                expected = expression(f"{module}.expectedFailure")
                found.append(Candidate(expected, unittest.imports, shows_reason=False))
        uses = [use for each in options for use in each.idiom.uses if use.form is Form.SKIPIF]
        prefers_pytest = sum(use.by_pytest for use in uses) * 2 > len(uses)
        for candidate in found if prefers_pytest else reversed(found):
            if self._is_visible(candidate.node):
                yield Form.SKIPIF, options, candidate

    def _guards(self, options: Sequence[Option]) -> Iterator[_Ranked]:
        request, function = self.request, self.request.target.definition
        if request.xfail or self._guard_obstacle:
            return
        if not isinstance(function, Function) or not (skip := self._skip()):
            return
        terms = [self.predicates.joined(request.conditions, options)] if options else []
        terms += terms_of(request.selector)
        asks_pytest = any(CURRENT_TEST in subject for subject in request.selector)
        os = self._library("os") if asks_pytest else Code(ast.Name("os"))
        if not terms or not os or ast.unparse(os.node) != "os":
            return
        node = ast.If(combined(ast.And(), terms), [skip[0]], [])
        imports = (*(e for option in options for e in option.code.imports), *os.imports, *skip[1])
        values = [expression(value) for values in request.selector.values() for value in values]
        outer = [*values, *(option.code.node for option in options), skip[0]]
        names = {name for each in outer for name in names_in(each)} | (
            {"os"} if asks_pytest else set()
        )
        if not any(binds(function, name) for name in names - set(arguments_of(function)[:1])):
            yield Form.GUARD, options, Candidate(node, imports)

    @cached_property
    def _guard_obstacle(self) -> str | None:
        target, function = self.request.target, self.request.target.definition
        if found := reach.obstacle(target) or reach.swallower(target):
            return found
        if not self._module.source.starts_line(function.body[0]):
            return "the test's body is on the line of its `def`"
        wrapped = {"staticmethod", "classmethod"} & set(map(last_name, function.decorator_list))
        return "the test has no `self`" if wrapped else None

    def _skip(self) -> tuple[ast.stmt, tuple[Import, ...]] | None:
        """Return the statement that skips, with its imports."""
        suite, function = self.request.target.suite, self.request.target.definition
        message, text = ast.Constant(self.request.message), self._module.source.text
        me = arguments_of(function)[:1] if isinstance(function, Function) else []
        pytest = None if self._runs_without_pytest else self._pytest
        habit = text.count("pytest.skip(") > text.count(".skipTest(")
        if pytest and (suite.runner is Framework.PYTEST or (habit and not pytest.imports)):
            return ast.Expr(call(f"{ast.unparse(pytest.node)}.skip", message)), pytest.imports
        own = suite.classes and self._module.source.segment(suite.classes[0].node)
        if me and (suite.is_case or (own and f"{me[0]}.assertEqual(" in own)):
            return ast.Expr(call(f"{me[0]}.skipTest", message)), ()
        if suite.runner is not Framework.PYTEST and (unittest := self._library("unittest")):
            error = call(f"{ast.unparse(unittest.node)}.SkipTest", message)
            return ast.Raise(error), unittest.imports
        return None

    def _is_visible(self, decorator: ast.AST) -> bool:
        """Whether its names mean the module's, where the def is, and are bound by then."""
        target, names = self.request.target, names_in(decorator)
        shadowed = any(names & cls.scope.keys() for cls in target.suite.classes)
        bindings = (each for name in names for each in self._module.scope.get(name, ())[:1])
        return not shadowed and all(each.lineno < target.definition.lineno for each in bindings)

    def _why_none(self, ways: list[list[Option]]) -> str:
        usable = [way for way in ways if not any(option.optional for option in way)]
        if not usable:
            module = next(option.optional[0].module for option in ways[0] if option.optional)
            return f"the condition needs `{module}`, which may be missing where tests run"
        if self.request.xfail:
            found = self._xfail_obstacle(usable)
            found = found and f"an expected failure needs a decorator, and {found}"
        else:
            found = self._guard_obstacle
            if not (found or self._skip()) and self._module.is_script:
                found = "only pytest can skip the test, and the file must also run without pytest"
        return found or "the names that a shorter edit needs aren't free in the file"

    def _xfail_obstacle(self, ways: list[list[Option]]) -> str | None:
        """Say why no decorator can expect the failure, unless it is only that a name is taken."""
        if self.request.selector:
            return "one would reach other tests that share the `def`"
        if not self._takes_decorator:
            return "pytest may lose one that is on a static method or a class method"
        if not self._may_xfail_by_pytest and self._library("pytest"):
            by_unittest = self.request.target.suite.is_case
            also = ", while unittest's takes no condition" if by_unittest else ""
            return f"pytest's would make the file depend on pytest{also}"
        unsafe = [[each for each in way if not each.is_safe_at_import] for way in ways]
        if all(unsafe):
            code = ast.unparse(unsafe[0][0].code.node)
            return f"`{code}` isn't known to be safe to evaluate while the file is imported"
        return None


class _WithMessage(ast.NodeTransformer):
    def __init__(self, message: str) -> None:
        self._message = message

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(self._message) if node.id == REASON else node

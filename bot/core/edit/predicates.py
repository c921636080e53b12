"""Turn a ledger's condition, such as `rocm+torch>=2.11`, into code that can hold in the project."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.core.base.errors import RefusedError
from bot.core.config.model import CONFIG_PATH
from bot.core.config.platforms import Version, terms, unknown_platform
from bot.core.edit.idioms.corpus import shows_dependencies
from bot.core.edit.idioms.learn import Idioms
from bot.core.edit.idioms.meaning import Skipping
from bot.core.edit.idioms.model import Form, Idiom, Spelling
from bot.core.edit.imports import Import, configured_imports, names_in
from bot.core.edit.layout import combined
from bot.core.edit.modules import Module
from bot.core.edit.python import expression
from bot.core.edit.spelling import Code, is_used_in, spell_idiom

_HARMLESS_CALL = re.compile(r"platform\..*|tuple|map|.*\.split|re\.findall")


@dataclass(frozen=True, slots=True)
class Option:
    """A predicate or a decorator, spelt for one file."""

    code: Code
    idiom: Idiom
    optional: tuple[Import, ...] = ()
    """Imports that may fail where the tests run. Only the block can try them."""

    @property
    def is_safe_at_import(self) -> bool:
        """Whether a decorator may evaluate it.

        A call may start a GPU's runtime, and pytest would take a string for code.
        """
        node = self.code.node
        if self.idiom.uses:
            return any(use.form is Form.SKIPIF and use.alone for use in self.idiom.uses)
        calls = {ast.unparse(each.func) for each in ast.walk(node) if isinstance(each, ast.Call)}
        return isinstance(node, ast.Compare) and all(map(_HARMLESS_CALL.fullmatch, calls))


@dataclass(frozen=True)
class Predicates:
    idioms: Idioms
    module: Module

    def for_conditions(self, conditions: Sequence[str]) -> list[list[Option]]:
        """Return the ways to write them, best first. Each way has one option for each term."""
        found = [self._for_term(term) for term in self._terms(conditions)]
        if len(found) == 1:
            return [[option] for option in found[0]]
        best = [options[0] for options in found]
        safe = [next((o for o in each if o.is_safe_at_import), each[0]) for each in found]
        return [best] if safe == best else [best, safe]

    def inline(
        self, conditions: Sequence[str], *, at_import: bool
    ) -> tuple[ast.expr, list[Import]] | None:
        """Return the best test that needs no `try`, with its imports."""
        for way in self.for_conditions(conditions):
            if not any(each.optional or (at_import and not each.is_safe_at_import) for each in way):
                imports = [each for option in way for each in option.code.imports]
                return self.joined(conditions, way), imports
        return None

    def joined(self, conditions: Sequence[str], options: Sequence[Option]) -> ast.expr:
        nodes = dict(
            zip(self._terms(conditions), (each.code.node for each in options), strict=True)
        )
        each_of = (terms(condition, self.idioms.platforms) for condition in conditions)
        return combined(ast.Or(), [combined(ast.And(), [nodes[t] for t in ts]) for ts in each_of])

    def decorators(self, conditions: Sequence[str]) -> list[Option]:
        """Return the project's own decorators. Each is for one platform."""
        match self._terms(conditions):
            case [str(name)] if (
                platform := self.idioms.platforms.get(name)
            ) and platform.decorator:
                spelling = _configured(platform.decorator, platform.imports)
                return self._spelt([Idiom(spelling, (), Skipping())])
            case [str(name)] if name in self.idioms.platforms:
                used = self._usual(self.idioms.used(name))
                found = used or self._usual(self.idioms.defined(name))
                return [option for option in found if option.idiom.skipping]
        return []

    def _terms(self, conditions: Sequence[str]) -> list[str | Version]:
        found = (term for each in conditions for term in terms(each, self.idioms.platforms))
        return list(dict.fromkeys(found))

    def _for_term(self, term: str | Version) -> list[Option]:
        if isinstance(term, Version):
            return self._for_version(term)
        if term not in self.idioms.platforms:
            raise unknown_platform(term, self.idioms.platforms)
        platform = self.idioms.platforms[term]
        for_decorator = names_in(expression(platform.decorator or "0"))
        own = self._own(_configured(platform.when, platform.imports, others=for_decorator))
        usable = [own] if not own.optional else []
        if used := _predicates(self._usual(self.idioms.used(term))):
            return used + usable
        defined = [each for each in self.idioms.defined(term) if not each.skipping]
        for_tests = [each for each in defined if "test" in each.uses[0].path]
        found = self._usual(for_tests) or usable or self._usual(defined) or self._spelt(defined)
        if not found and platform.learn and shows_dependencies(self.idioms.project):
            raise _cannot_hold(term, own.optional[0].package)
        return found or [own]

    def _for_version(self, version: Version) -> list[Option]:
        number, parts = ".".join(map(str, version.number)), len(version.number)
        if version.package == "python":
            subject = "sys.version_info" + (
                "" if version.operator in (">=", "<") else f"[:{parts}]"
            )
            code = f"{subject} {version.operator} {version.number}"
            return [self._own(Spelling(code, (Import("sys"),)))]
        platform = self.idioms.platforms.get(version.package)
        if platform and not platform.version:
            raise RefusedError(
                _set_key(f"the version of {version.package}", version.package, "version")
            )
        text = (platform and platform.version) or f"{version.package}.__version__"
        digits = f"({text}).split('.')" if parts < 3 else f"re.findall('[0-9]+', {text})"
        code = f"tuple(map(int, {digits}[:{parts}])) {version.operator} {version.number}"
        needed = [*(platform.imports if platform else [version.package]), "re"]
        own = self._own(_configured(code, needed, others={"re"}))
        if own.optional and shows_dependencies(self.idioms.project):
            raise _cannot_hold(version.package if platform else None, own.optional[0].package)
        return [*self._usual(list(self._at_least(version, number)))[:1], own]

    def _at_least(self, version: Version, number: str) -> Iterator[Idiom]:
        """Use the project's helper. A nightly build of a version counts as that version."""
        helpers = self.idioms.at_least(version.package) if version.operator in (">=", "<") else []
        nightly = ".dev" * any(".dev" in each.spelling.code for each in helpers)
        for helper in helpers:
            function, _, example = helper.spelling.code.partition("(")
            zeros = ".0" * (len(re.findall(r"\d+", example)[:3]) - len(version.number))
            code = f"{'not ' * (version.operator == '<')}{function}('{number}{zeros}{nightly}')"
            uses = tuple(use for each in helpers for use in each.uses)
            yield Idiom(Spelling(code, helper.spelling.imports, helper.spelling.only_in), uses)

    def _own(self, spelling: Spelling) -> Option:
        """Spell a condition from the config. An import that it doesn't use is a test by itself."""
        idiom, node = Idiom(spelling), expression(spelling.code)
        code, names = spell_idiom(idiom, self.module), names_in(node)
        doubtful = tuple(
            each
            for each in spelling.imports
            if each.package not in sys.stdlib_module_names or code is None
            if code is None or each.bound not in names or not self._is_there(each)
        )
        if doubtful or code is None:
            return Option(Code(node, spelling.imports), idiom, doubtful)
        return Option(Code(code.node, tuple(e for e in code.imports if e.bound in names)), idiom)

    def _is_there(self, imported: Import) -> bool:
        return self.idioms.depends_on(imported.package) or (
            bool(imported.name) and self.idioms.is_own(imported.package)
        )

    def _spelt(self, idioms: Sequence[Idiom]) -> list[Option]:
        spelt = ((spell_idiom(idiom, self.module), idiom) for idiom in idioms)
        return [Option(code, idiom) for code, idiom in spelt if code]

    def _usual(self, idioms: Sequence[Idiom]) -> list[Option]:
        """Keep those whose imports the neighbouring tests have too. The file's own come first."""
        found = [
            option
            for option in self._spelt(idioms)
            if all(not e.package or self.idioms.depends_on(e.package) for e in option.code.imports)
        ]
        return sorted(found, key=lambda each: not is_used_in(each.idiom, self.module))


def _predicates(options: Sequence[Option]) -> list[Option]:
    return [option for option in options if not option.idiom.skipping]


def _configured(code: str, entries: Sequence[str], others: set[str] | None = None) -> Spelling:
    """Leave out the imports that only `others` need. With none given, keep only those in use."""
    names = names_in(node := expression(code))
    imports = (
        each
        for each in configured_imports(entries)
        if each.bound in names or (others is not None and each.bound not in others)
    )
    return Spelling(ast.unparse(node), tuple(imports))


def _cannot_hold(platform: str | None, package: str) -> RefusedError:
    problem = (
        f"these tests don't depend on {package}, so a condition that needs it would never hold"
    )
    if platform is None:
        return RefusedError(f"{problem}. Give the name by which they import the package.")
    return RefusedError(
        f"{problem}, and {_set_key(f'when they run on {platform}', platform, 'when')}"
    )


def _set_key(what: str, platform: str, key: str) -> str:
    return (
        f"the project's source doesn't show how to tell {what}. "
        f"Set platforms.{platform}.{key} and platforms.{platform}.imports in {CONFIG_PATH}."
    )

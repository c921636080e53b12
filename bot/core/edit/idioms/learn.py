"""Learn a platform's idioms: find what may be one, and keep what tracing confirms."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property

from bot.core.config.platforms import Platforms
from bot.core.edit.idioms import corpus
from bot.core.edit.idioms.machines import Vocabulary
from bot.core.edit.idioms.meaning import REASON, Meaning
from bot.core.edit.idioms.model import Form, Idiom, Spelling, Use
from bot.core.edit.idioms.uses import find_uses, only_for, spelling_of, split_reason
from bot.core.edit.modules import Codebase, Module
from bot.core.edit.python import Function, dotted, expression, last_name

_MAX_TRACED = 40
_AT_LEAST = "at_?least|gte?"


@dataclass(slots=True)
class _Candidate:
    module: Module
    uses: list[Use] = field(default_factory=list)
    with_reason: Counter[str] = field(default_factory=Counter)
    """A decorator's spellings that have a message."""


class Idioms:
    """What the tests around one file show. Each answer is worked out when first needed."""

    def __init__(self, project: Codebase, platforms: Platforms, near: str) -> None:
        self.project, self.platforms, self.near = project, platforms, near
        self.used = cache(self._used)
        self.defined = cache(self._defined)
        self.depends_on = cache(lambda package: corpus.depends_on(project, package, near))

    @cached_property
    def meaning(self) -> Meaning:
        vocabulary = Vocabulary(self.platforms, amd_is_cuda=self.depends_on("torch"))
        return Meaning(self.project, vocabulary)

    def is_own(self, package: str) -> bool:
        """Whether the package is at the repository's root or in `src`, where isort looks too."""
        return package in self._top_level

    @cached_property
    def _top_level(self) -> set[str]:
        paths = (path.removeprefix("src/") for path in self.project.paths)
        return {path.partition("/")[0].removesuffix(".py") for path in paths}

    def _used(self, platform: str) -> list[Idiom]:
        """Return the idioms that the tests use, the most used first."""
        if not self._is_learnt(platform):
            return []
        pattern = self.meaning.vocabulary.mentions(platform)
        modules = corpus.sample(self.project, pattern, self.near)
        found = ((module, *use) for module in modules for use in find_uses(module, pattern))
        return self._confirmed(platform, found)

    def _defined(self, platform: str) -> list[Idiom]:
        """Return the idioms that the project's helpers offer, though no test may use them yet."""
        if not self._is_learnt(platform):
            return []
        pattern, words = self.meaning.vocabulary.mentions(platform), self.platforms[platform].words
        modules = corpus.helpers(self.project, pattern, self.near)
        found = ((module, *use) for module in modules for use in _offered(module, pattern, words))
        return self._confirmed(platform, found)

    def at_least(self, package: str) -> list[Idiom]:
        """Return the uses of a helper such as `torch_version_at_least("2.9.0")`."""
        pattern = re.compile(rf"(?i)\b(?:is_)?{re.escape(package)}_(?:version_)?(?:{_AT_LEAST})\b")
        found = []
        for module in corpus.sample(self.project, pattern, self.near):
            for node, use in find_uses(module, pattern):
                match node:
                    case ast.Call(args=[ast.Constant(str())], keywords=[]):
                        spelling = spelling_of(self.project, module, node)
                        if spelling and pattern.fullmatch(last_name(node)):
                            found.append(Idiom(spelling, (use,)))
        return found

    def _is_learnt(self, platform: str) -> bool:
        return self.platforms[platform].learn and bool(self.platforms[platform].words)

    def _confirmed(
        self, platform: str, found: Iterable[tuple[Module, ast.expr, Use]]
    ) -> list[Idiom]:
        words, mentions = self.platforms[platform].words, self.meaning.vocabulary.mentions(platform)
        candidates: dict[tuple[Spelling, bool], _Candidate] = {}
        for module, written, use in found:
            node, with_reason = only_for(written, words), None
            if is_decorator := use.form is Form.DECORATOR:
                node, with_reason = split_reason(node, words)
            spelling = spelling_of(self.project, module, node)
            if spelling and (mentions.search(spelling.code) or "skip" in dotted(node).lower()):
                candidate = candidates.setdefault((spelling, is_decorator), _Candidate(module))
                candidate.uses.append(use)
                candidate.with_reason.update([ast.unparse(with_reason)] if with_reason else [])
        merged: dict[Idiom, list[Use]] = defaultdict(list)
        ranked = sorted(candidates.items(), key=lambda item: -len(item[1].uses))
        for (spelling, is_decorator), candidate in ranked[:_MAX_TRACED]:
            judge = self._decorator if is_decorator else self._predicate
            if idiom := judge(platform, spelling, candidate):
                merged[idiom] += candidate.uses
        idioms = (Idiom(each.spelling, tuple(uses), each.skipping) for each, uses in merged.items())
        return sorted(idioms, key=lambda idiom: -idiom.uses_in_tests)

    def _predicate(self, platform: str, spelling: Spelling, found: _Candidate) -> Idiom | None:
        holds = self.meaning.tests_for(platform, expression(spelling.code), found.module)
        return Idiom(spelling) if holds else None

    def _decorator(self, platform: str, spelling: Spelling, found: _Candidate) -> Idiom | None:
        """Find where the reason goes: as in the uses, or else in any parameter that shows it."""
        plain = expression(spelling.code)
        call = plain if isinstance(plain, ast.Call) else ast.Call(plain, [], [])
        keywords = self.meaning.parameters(call.func, found.module)
        reason = ast.Name(REASON)
        tried = [
            *(expression(code) for code, _ in found.with_reason.most_common(2)),
            *[ast.Call(call.func, [*call.args, reason], call.keywords)] * bool(keywords),
            *(
                ast.Call(call.func, call.args, [*call.keywords, ast.keyword(name, reason)])
                for name in keywords
            ),
            plain,
        ]
        for node in tried:
            skipping = self.meaning.skips_on(platform, node, found.module)
            if skipping and (skipping.shows_reason or node is plain):
                code = ast.unparse(node)
                return Idiom(Spelling(code, spelling.imports, spelling.only_in), (), skipping)
        return None


def _offered(
    module: Module, pattern: re.Pattern[str], words: Iterable[str]
) -> Iterator[tuple[ast.expr, Use]]:
    """Yield each way in which one of a helper module's names might be used."""
    text = module.source.text
    quoted = [word for word in words if f'"{word}"' in text or f"'{word}'" in text][:1]
    for name, [*_, binding] in module.scope.items():
        is_function = isinstance(binding, Function)
        if not (is_function or isinstance(binding, ast.Assign | ast.AnnAssign)):
            continue
        if pattern.search(name):
            spellings = [f"{name}()"] if is_function else [name]
        elif is_function and "skip" in name.lower():
            spellings = [f"{name}({word!r})" for word in quoted]
        else:
            continue
        for code in spellings:
            yield expression(code), Use(module.path, binding.lineno, Form.OTHER, alone=False)
            if is_function:
                use = Use(module.path, binding.lineno, Form.DECORATOR, alone=False)
                yield expression(code.removesuffix("()")), use

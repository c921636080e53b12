"""What `firstfail skip idioms` shows: each platform's idioms, with an example from the source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.core.base.plain import count, one_line
from bot.core.base.trees import Tree
from bot.core.config.model import CONFIG_PATH
from bot.core.config.platforms import Platforms
from bot.core.edit.idioms.corpus import shows_dependencies
from bot.core.edit.idioms.learn import Idioms
from bot.core.edit.idioms.machines import GPUS
from bot.core.edit.idioms.model import Idiom
from bot.core.edit.imports import configured_imports
from bot.core.edit.lists import is_read, skip_lists
from bot.core.edit.modules import Codebase

_MAX_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Learnt:
    platform: str
    kind: str
    """`decorator`, `predicate`, `list`; `config` for the platform's `when`; or `none`."""
    code: str
    imports: tuple[str, ...] = ()
    uses: int = 0
    """Among the files that were read. 0 for a helper that no test uses yet."""
    where: str = ""
    """The example's place, or the config's path. Empty for a built-in condition."""
    example: str = ""


def survey(
    tree: Tree, platforms: Platforms, built_in: Platforms, names: Sequence[str], near: str = ""
) -> list[Learnt]:
    """Describe these platforms, or without `names` CUDA, ROCm and each that has an idiom."""
    idioms = Idioms(Codebase(tree), platforms, near)
    found = []
    for name in names or platforms:
        learnt = [*_from_lists(idioms, name), *_from_source(idioms, name)]
        if not learnt and (names or name in GPUS):
            learnt = [_fallback(idioms, name, built_in)]
        found += learnt
    return found


def _from_lists(idioms: Idioms, name: str) -> Iterator[Learnt]:
    for listed in skip_lists(idioms.project) if idioms.platforms[name].learn else ():
        examples = listed.examples(name, idioms.meaning.vocabulary)
        if examples and is_read(idioms.project, listed):
            first = examples[0].number
            line = listed.lines[first - 1].decode(errors="replace").strip()
            yield Learnt(
                name, "list", listed.path, (), len(examples), f"{listed.path}:{first}", line
            )


def _from_source(idioms: Idioms, name: str) -> Iterator[Learnt]:
    if decorator := idioms.platforms[name].decorator:
        yield Learnt(name, "decorator", f"@{decorator}", where=CONFIG_PATH)
    used = idioms.used(name)
    for idiom in (used or idioms.defined(name))[:_MAX_SHOWN]:
        yield _described(idioms.project, name, idiom, len(idiom.uses) if used else 0)


def _described(project: Codebase, name: str, idiom: Idiom, uses: int) -> Learnt:
    use = max(idiom.uses, key=lambda each: each.alone)
    module = project.module(use.path)
    example = module.source.line(use.line).strip() if module else ""
    kind, sign = ("decorator", "@") if idiom.skipping else ("predicate", "")
    imports = tuple(map(str, idiom.spelling.imports))
    where = f"{use.path}:{use.line}"
    return Learnt(name, kind, sign + idiom.spelling.code, imports, uses, where, example)


def _fallback(idioms: Idioms, name: str, built_in: Platforms) -> Learnt:
    platform = idioms.platforms[name]
    imports = configured_imports(platform.imports)
    lacking = any(not idioms.depends_on(each.package) for each in imports)
    if platform.learn and lacking and shows_dependencies(idioms.project):
        return Learnt(name, "none", "")
    where = "" if name in built_in and built_in[name].when == platform.when else CONFIG_PATH
    return Learnt(name, "config", platform.when, tuple(map(str, imports)), where=where)


def survey_text(found: Sequence[Learnt]) -> Iterator[str]:
    for at, each in enumerate(found):
        if not at or found[at - 1].platform != each.platform:
            yield "\n" * bool(at) + one_line(each.platform)
        yield from ("  " + line for line in _lines(each))


def _lines(each: Learnt) -> Iterator[str]:
    if each.kind == "none":
        key = f"platforms.{each.platform}.when"
        yield f"The source shows no way to tell. To skip there, set {key} in {CONFIG_PATH}."
    elif each.where == CONFIG_PATH:
        yield f"{one_line(each.code)}  (set in {CONFIG_PATH})"
    elif each.kind == "config":
        yield f"{one_line(each.code)}  (firstfail's built-in condition)"
    else:
        noun = "line" if each.kind == "list" else "use"
        yield f"{one_line(each.code)}  ({count(each.uses, noun) if each.uses else 'not used yet'})"
    yield from (f"    {one_line(line)}" for line in each.imports)
    if each.example:
        yield f"    {one_line(each.where)}: {one_line(each.example, 100)}"

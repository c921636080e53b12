"""From a name as a runner prints it to the one test that it means."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

from bot.core.base.errors import RefusedError, did_you_mean
from bot.core.base.plain import listing
from bot.core.base.tickets import Ticket
from bot.core.base.trees import Tree
from bot.core.edit.evidence import Evidence, Proof, examine, examine_glob, is_family
from bot.core.edit.modules import Codebase
from bot.core.edit.names import (
    NameReading,
    is_test_file,
    literal_start,
    matching_paths,
    readings,
    split_name,
)
from bot.core.edit.short.fixtures import Fixtures
from bot.core.edit.short.ids import Ids
from bot.core.ledger.model import Located, NoSuchTestError, Skip

_NATIVE = (".cc", ".cpp", ".cxx", ".cu", ".hip", ".c", "CMakeLists.txt", "BUILD", "BUILD.bazel")


def locate(tree: Tree, name: str, path_hint: str | None = None) -> Located:
    """Find the test. `path_hint` is its file as a log gave it, on whichever machine."""
    name, project = name.strip(), Codebase(tree)
    _refuse_folder(project, name)
    ways = readings(name)
    if not ways:
        return Located(name, None, confirmed=False)
    refusals: list[RefusedError] = []
    guesses: dict[str, Evidence] = {}
    for group in _candidates(project, ways, path_hint):
        found = dict(_examined(project, group, refusals))
        if any(evidence.proof > Proof.POSSIBLE for evidence in found.values()):
            return _only(project, name, found)
        guesses = guesses or found
    if guesses:
        return _only(project, name, guesses)
    if not refusals and _may_be_foreign(tree, name, ways):
        return Located(name, None, confirmed=False)
    refusals.sort(key=lambda error: isinstance(error, NoSuchTestError))  # unreadable isn't absent
    raise refusals[0] if refusals else _no_file(project, name, ways)


def locate_glob(tree: Tree, pattern: str) -> Located:
    """Find the file of `path.py::GLOB`. Any other glob is taken for tests that aren't Python."""
    pattern, project = pattern.strip(), Codebase(tree)
    ways = readings(pattern)
    if ".py::" not in pattern:
        _refuse_folder(project, literal_start(pattern))
        if any(way.file and matching_paths(way.file, project.paths) for way in ways):
            raise RefusedError(f"write a glob of Python tests as path.py::GLOB, not {pattern!r}")
        return Located(pattern, None, confirmed=False)
    file, glob = ways[0].file or "", ways[0].name
    for paths in matching_paths(file, project.paths):
        if len(paths) > 1:
            raise _ambiguous(pattern, [f"{path}::{glob}" for path in paths])
        if module := project.module(paths[0]):
            examine_glob(project, module, glob)
            return Located(f"{module.path}::{glob}", module.path, confirmed=False)
    raise _no_file(project, pattern, ways)


def entries_chosen(
    ledger: Sequence[Skip], names: Sequence[str], tickets: Sequence[Ticket]
) -> set[Skip]:
    """The entries that a removal means: these tests', these tickets', or those that are both."""
    listed = {skip.ticket for skip in ledger}
    for ticket in (ticket for ticket in tickets if ticket not in listed):
        advice = did_you_mean(str(ticket), map(str, listed))
        raise RefusedError(f"the ledger has no skip for {ticket}.{advice}")
    entries = [skip for skip in ledger if skip.ticket in tickets or not tickets]
    return {skip for name in names for skip in entries_named(entries, name)} or set(entries)


def entries_named(ledger: Sequence[Skip], name: str) -> list[Skip]:
    """Find a test in the ledger alone, as its source may be gone."""
    name = name.strip()
    if exact := [skip for skip in ledger if skip.test == name]:
        return exact
    for way in readings(name):
        named = [skip for skip in ledger if skip.path and skip.name == way.name]
        paths = sorted({skip.path for skip in named if skip.path})
        for group in matching_paths(way.file, paths) if way.file else filter(None, [paths]):
            if len(group) > 1:
                raise _ambiguous(name, [f"{path}::{way.name}" for path in group])
            return [skip for skip in named if skip.path in group]
    methods = [skip for skip in ledger if skip.path and split_name(skip.name)[1] == name]
    if len({skip.test for skip in methods}) == 1:  # it needs no class where only one has it
        return methods
    advice = did_you_mean(name, {skip.test for skip in ledger})
    raise RefusedError(f"the ledger has no skip of {name!r}.{advice}")


def _refuse_folder(project: Codebase, name: str) -> None:
    """It would be taken for the name of a test that isn't Python, and skip nothing."""
    folder = posixpath.normpath(name.replace("\\", "/"))
    tests = (path for path in project.paths if is_test_file(path))
    inside = (
        p for p in tests if p.startswith(f"{folder}/") or ("/" in name and f"/{folder}/" in p)
    )
    if name and (first := min(inside, default=None)):
        raise RefusedError(
            f"{name!r} is a folder of Python tests. Name its tests, or skip each file with "
            f"--glob, as in {first + '::*'!r}."
        )


def _candidates(
    project: Codebase, ways: list[NameReading], hint: str | None
) -> Iterator[list[tuple[str, str]]]:
    """Yield groups of (path, name). Within a group, none is likelier than another."""
    hinted = matching_paths(hint, project.paths) if hint else []
    for way in ways:
        groups = matching_paths(way.file, project.paths) if way.file else hinted
        if way.file and hinted:
            agreed = [path for group in groups for path in group if path in hinted[0]]
            groups = [agreed, *groups]
        for paths in groups:
            yield [(path, way.name) for path in paths]
        if not way.file:  # a hint can be wrong: it may be the file of a base class or a helper
            yield [(path, way.name) for path in _files_naming(project, way.name)]


def _files_naming(project: Codebase, name: str) -> Iterator[str]:
    """Yield the test files that define the name's class, one that it may come from, or its def."""
    classes, test = split_name(name)
    wanted = classes[0] if classes else test.partition("[")[0]
    for path, data in project.test_files.items():
        defined = re.findall(rb"\bclass (\w+)" if classes else rb"\bdef (test\w*)", data)
        if wanted.encode().startswith(tuple(defined)) and (classes or wanted.encode() in defined):
            yield path


def _examined(
    project: Codebase, group: list[tuple[str, str]], refusals: list[RefusedError]
) -> Iterator[tuple[str, Evidence]]:
    for path, name in group:
        try:
            if module := project.module(path):
                yield f"{path}::{name}", examine(project, module, name)
        except RefusedError as refusal:
            refusals.append(refusal)


def _only(project: Codebase, name: str, found: dict[str, Evidence]) -> Located:
    shown = {test: e for test, e in found.items() if e.proof > Proof.POSSIBLE} or found
    if len(shown) > 1:
        raise _ambiguous(name, sorted(shown))
    [(test, evidence)] = shown.items()
    if is_family(evidence):
        raise RefusedError(
            f"{test} stands for several tests. Name one with its [parameters], "
            f"or use --glob with {test + '[*]'!r}."
        )
    path, confirmed = evidence.suite.module.path, evidence.is_name_of_def
    located = Located(test, path, confirmed, evidence.generator, evidence.positional)
    return _with_ids(project, evidence, located)


def _with_ids(project: Codebase, evidence: Evidence, located: Located) -> Located:
    """Add what the def's pytest ids show, and refuse an id that a mark rules out."""
    suite, function, ending = evidence.suite, evidence.function, evidence.suffix
    if not function or not evidence.origins[0].alone:
        return located
    if (owner := evidence.origins[0].owner) and owner.module is not suite.module:
        return located
    ids = Ids(Fixtures(project, suite), function)
    if not ending:
        example = ids.example()
        return replace(located, narrower=example and located.test + example)
    if not ending.startswith("["):
        return located
    if listed := ids.lacking(ending):
        raise NoSuchTestError(
            f"{located.path} has no test {function.name + ending!r}: its `parametrize` mark "
            f"lists only {listing(listed, 8)}."
        )
    return replace(located, confirmed=ids.proves(ending))


def _may_be_foreign(tree: Tree, name: str, ways: list[NameReading]) -> bool:
    """`Suite.test_x` and `test_x` are also GoogleTest's and CTest's forms, `a.B.testX` JUnit's."""
    if " (" in name or "::" in name or name.startswith("__main__."):
        return False
    endings: tuple[str, ...] = _NATIVE
    if all(way.file for way in ways):
        endings = tuple(f"{name.split('.')[-2]}.{kind}" for kind in ("java", "kt", "scala"))
    return any(path.endswith(endings) for path in tree.paths())


def _ambiguous(name: str, tests: Sequence[str]) -> RefusedError:
    more = f" and {len(tests) - 5} more" if len(tests) > 5 else ""
    return RefusedError(f"{name!r} is ambiguous. It may be {' or '.join(tests[:5])}{more}.")


def _no_file(project: Codebase, name: str, ways: list[NameReading]) -> NoSuchTestError:
    if not all(way.file for way in ways):
        return NoSuchTestError(f"no Python file here has the test {name!r}.")
    file = next((way for way in ways if "::" in way.name), ways[0]).file or ""
    base = posixpath.basename(file.replace("\\", "/"))
    near = get_close_matches(base, {posixpath.basename(path) for path in project.paths}, n=5)
    paths = [path for path in project.paths if posixpath.basename(path) in near]
    advice = did_you_mean(file, paths) or did_you_mean(base, near)
    return NoSuchTestError(f"there is no file {file} for the test {name!r}.{advice}")

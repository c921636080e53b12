"""`--deselect` arguments for pytest, which drops every test whose id starts with one."""

import ast
import posixpath
import re
from collections.abc import Iterator, Sequence

from bot.core.base.trees import Tree
from bot.core.edit.evidence import defined_names
from bot.core.edit.modules import Codebase, Module
from bot.core.export.model import Export
from bot.core.ledger.model import Skip

_SECTIONS = {
    "pytest.ini": b"",
    ".pytest.ini": b"",
    "pytest.toml": b"",
    ".pytest.toml": b"",
    "pyproject.toml": b"[tool.pytest",
    "tox.ini": b"[pytest]",
    "setup.cfg": b"[tool:pytest]",
}
"""The files that make a folder pytest's rootdir, with what each must hold."""


def for_pytest(skips: Sequence[Skip], tree: Tree, folder: str) -> Export:
    """Export for a pytest that starts in `folder`. Its ids start at its rootdir.

    A subproject with a config of its own becomes the rootdir when pytest is given only its
    tests, so those are spelt both ways.
    """
    project, configured = Codebase(tree), _configured_folders(tree)
    rootdir = _rootdir(tree, folder, configured)
    roots = [rootdir, *sorted(each for each in configured if _is_in(each, rootdir))]
    arguments, inexact, notes = set(), {}, set()
    for skip in skips:
        if not (skip.path and _is_in(skip.path, rootdir)):
            continue
        if problem := _inexact(project, skip, skips):
            inexact[skip] = problem
            continue
        name = skip.name.rstrip("*") if skip.glob else skip.name
        for root in (root for root in roots if _is_in(skip.path, root)):
            path = skip.path.removeprefix(root and f"{root}/")
            namesakes = {posixpath.join(other, path) for other in roots} & project.paths
            if root == rootdir or namesakes <= {skip.path}:
                arguments.add(f"--deselect={path}::{name}")
            else:
                notes.add(f"{root} has its own pytest config: for its tests alone, export there")
    return Export(sorted(arguments), inexact, sorted(notes))


def _inexact(project: Codebase, skip: Skip, skips: Sequence[Skip]) -> str | None:
    if skip.glob and re.search(r"[*?]", skip.name.rstrip("*")):
        return "pytest can only deselect a glob whose one wildcard is a final *"
    if (skip.glob and skip.name.endswith("*")) or not (module := project.module(skip.path or "")):
        return None
    names = defined_names(project, module)
    longer = (name for name in (*names, *_longer_ids(module, skip)) if name.startswith(skip.name))
    for name in longer:
        if not any(each.covers(f"{skip.path}::{name}") for each in skips):
            return f"pytest deselects by prefix, so it would also drop {name}"
    if skip.name not in names and not skip.name.endswith("]"):
        return "pytest deselects by prefix, and another generated name may start with this one"
    return None


def _longer_ids(module: Module, skip: Skip) -> Iterator[str]:
    """A parameter's id may hold a bracket: `test_p[a]` also starts `test_p[a]b]`."""
    last = re.split(r"[-\[]", skip.name)[-1]
    if last.endswith("]") and last in module.source.text:
        for node in ast.walk(module.source.tree):
            text = node.value if isinstance(node, ast.Constant) else None
            if isinstance(text, str) and text.startswith(last):
                yield f"{skip.name}{text.removeprefix(last)}]"


def _configured_folders(tree: Tree) -> set[str]:
    files = tree.read_many(path for path in tree.paths() if posixpath.basename(path) in _SECTIONS)
    return {
        posixpath.dirname(path)
        for path, data in files
        if _SECTIONS[posixpath.basename(path)] in data
    }


def _rootdir(tree: Tree, folder: str, configured: set[str]) -> str:
    """Find pytest's rootdir.

    Without a config, pytest takes the nearest `pyproject.toml`, then the nearest `setup.py`.
    """
    parts = folder.split("/")
    above = ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]
    packages = (
        each
        for name in ("pyproject.toml", "setup.py")
        for each in above
        if tree.read(posixpath.join(each, name)) is not None
    )
    return next((each for each in above if each in configured), next(packages, folder))


def _is_in(path: str, folder: str) -> bool:
    return path != folder and (not folder or path.startswith(f"{folder}/"))

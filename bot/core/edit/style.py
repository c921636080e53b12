"""A project's line width, quotes and import order, from its linters' settings and its source."""

import posixpath
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot.core.edit.modules import Codebase, Module

DEFAULT_WIDTH = 88

_RUFF = (".ruff.toml", "ruff.toml", "pyproject.toml")
_INI = (".flake8", "setup.cfg", "tox.ini", ".pylintrc", ".style.yapf", ".editorconfig")
_OTHERS = (*_INI, ".isort.cfg", ".pre-commit-config.yaml", "Makefile")
_LINT_WIDTH = re.compile(r"(?:max.line.length|column_limit)\W{1,6}(\d+)")
_BLACK_HOOK = re.compile(
    r"id: *black\b(?:(?!id:).)*?(?:(?:line-length|-l)\W{1,6}(\d+)|id:|\Z)", re.S
)
_STRING = re.compile(r"""(?s)'''.*?'''|\"\"\".*?\"\"\"|#[^\n]*|(['"])(?:\\.|(?!\1)[^\\\n])*\1""")
_ENOUGH_STRINGS = 5


@dataclass(frozen=True, slots=True)
class ImportOrder:
    enforced: bool = False
    one_per_line: bool = False
    by_module_only: bool = False
    """`from` imports are sorted among the plain ones, not after them."""
    first_party: tuple[str, ...] = ()
    third_party: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Style:
    width: int = DEFAULT_WIDTH
    quote: str = '"'
    step: str = "    "
    formatted: bool = True
    """Lay out as black and ruff do. Otherwise a closing bracket stays on the last line."""
    imports: ImportOrder = ImportOrder()


def style_of(project: Codebase, module: Module) -> Style:
    files = _settings_above(project, module.path)
    tools = _toml(files.get("pyproject.toml", "")).get("tool", {})
    own = (_toml(files[name]) for name in _RUFF[:2] if name in files)
    ruff, text = next(own, _table(tools, "ruff")), module.source.text
    everything = "\n".join(files.values())
    formatter = _formatter_width(ruff, tools, everything)
    limits = _lint_widths(ruff, tools, files)
    linter = next((each for each in limits if not _ignores(text, each)), max(limits, default=None))
    if formatter and linter and linter > formatter and _ignores(text, formatter):
        formatter = None
    closers = len(re.findall(r"(?m)^\s*[)\]]+:?$", text))
    openers = len(re.findall(r"(?m)[(\[]$", text))
    formatted = bool(formatter) or (closers * 5 > openers * 4 if linter else closers * 2 >= openers)
    quote = _configured_quote(ruff, everything) if formatter else None
    return Style(
        width=min(max(formatter or linter or DEFAULT_WIDTH, 60), 200),
        quote=quote or _usual_quote(project, module),
        step=module.source.indent_step(),
        formatted=formatted,
        imports=_import_order(ruff, tools, everything),
    )


def _settings_above(project: Codebase, path: str) -> dict[str, str]:
    """Return the nearest file of each name. A `pyproject.toml` counts only if it sets up tools."""
    folders = path.split("/")[:-1]
    names = (*_RUFF, *_OTHERS)
    paths = ["/".join([*folders[:n], name]) for n in range(len(folders) + 1) for name in names]
    read = sorted(project.tree.read_many(paths), key=lambda found: found[0].count("/"))
    return {
        posixpath.basename(found): data.decode("utf-8-sig", "replace")
        for found, data in read
        if not (found.endswith("/pyproject.toml") and not re.search(rb"tool\.(ruff|black)", data))
    }


def _toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):  # the project's own tools will say so
        return {}


def _table(table: object, *keys: str) -> Mapping[str, Any]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def _number(table: Mapping[str, Any], key: str) -> int | None:
    value = table.get(key, table.get(key.replace("-", "_")))
    return value if isinstance(value, int) else None


def _formatter_width(ruff: Mapping[str, Any], tools: object, everything: str) -> int | None:
    if "format" in ruff or re.search(r"ruff[- ]format", everything):
        return _number(ruff, "line-length") or DEFAULT_WIDTH
    hook, black = _BLACK_HOOK.search(everything), _table(tools, "black")
    if hook or black:
        return int(hook[1]) if hook and hook[1] else _number(black, "line-length") or DEFAULT_WIDTH
    return None


def _lint_widths(ruff: Mapping[str, Any], tools: object, files: Mapping[str, str]) -> list[int]:
    """Return the linters' limits, the narrowest first."""
    of_ruff = _number(_table(ruff, "lint", "pycodestyle"), "max-line-length")
    widths = [
        of_ruff or _number(ruff, "line-length"),
        _number(_table(tools, "yapf"), "column-limit"),
        *(int(found[1]) for name in _INI if (found := _LINT_WIDTH.search(files.get(name, "")))),
    ]
    has_flake8 = any("[flake8]" in text for text in files.values())
    return sorted(filter(None, widths)) or ([79] if has_flake8 else [DEFAULT_WIDTH] if ruff else [])


def _ignores(text: str, width: int) -> bool:
    """Many projects leave their older files out of the formatter."""
    overlong = re.findall(rf"(?m)^[^#\"'\n]{{{width + 1},}}$", text)
    return len(overlong) > 2


def _configured_quote(ruff: Mapping[str, Any], everything: str) -> str | None:
    if re.search(r"skip.string.normalization(?! *= *false)", everything):
        return None
    return {"double": '"', "single": "'"}.get(
        str(_table(ruff, "format").get("quote-style", "double"))
    )


def _usual_quote(project: Codebase, module: Module) -> str:
    quotes = [*filter(None, _STRING.findall(module.source.text[:50_000]))]
    if len(quotes) < _ENOUGH_STRINGS:
        folder = posixpath.dirname(module.path)
        beside = sorted(p for p in project.paths - {module.path} if posixpath.dirname(p) == folder)
        for _, data in project.tree.read_many(beside[:5]):
            quotes += filter(None, _STRING.findall(data[:20_000].decode("latin-1")))
    return "'" if quotes.count("'") > quotes.count('"') else '"'


def _import_order(ruff: Mapping[str, Any], tools: object, everything: str) -> ImportOrder:
    lint = {**ruff, **_table(ruff, "lint")}
    settings = {**_table(tools, "isort"), **_table(lint, "isort")}
    isort = {key.replace("_", "-"): value for key, value in settings.items()}

    def names(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
        return tuple(map(str, found)) if isinstance(found := table.get(key), list) else ()

    selected = {*names(lint, "select"), *names(lint, "extend-select")}
    return ImportOrder(
        enforced=bool(selected & {"I", "I001", "ALL"} or re.search(r"\bisort\b", everything)),
        one_per_line=bool(isort.get("force-single-line")),
        by_module_only=bool(isort.get("force-sort-within-sections")),
        first_party=names(isort, "known-first-party"),
        third_party=names(isort, "known-third-party"),
    )

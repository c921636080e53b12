"""Where a skip applies.

A *platform* is a named kind of machine, such as `rocm`. A *condition* joins platforms and versions
with `+`, and holds where all of them do: `rocm+windows`, `rocm+torch>=2.11`. A skip lists
conditions, and applies where any of them holds.
"""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct, structs

from bot.core.base.errors import RefusedError, did_you_mean
from bot.core.base.job_names import matches

_Name = Annotated[str, Meta(min_length=1)]
_AND = re.compile(r"\s*[+&]\s*|\s+and\s+")
_VERSION = re.compile(
    r"([A-Za-z_][\w.]*?)\s*(>=|<=|==|<|>)\s*(\d{1,9}(?:\.\d{1,9}){0,3})", re.ASCII
)


class Platform(Struct, frozen=True, forbid_unknown_fields=True):
    """Where a skip applies: which jobs run there, and how a test can tell."""

    when: Annotated[_Name, Meta(description="A Python expression that is true on this platform.")]
    jobs: Annotated[
        tuple[_Name, ...], Meta(description="Globs on job names, workflow names and runner labels.")
    ] = ()
    imports: Annotated[
        tuple[_Name, ...],
        Meta(description="What `when` and `decorator` need: module names or import statements."),
    ] = ()
    family: Annotated[
        _Name | None, Meta(description="The wider platform that it is part of, such as rocm.")
    ] = None
    decorator: Annotated[
        _Name | None,
        Meta(description="The decorator that skips a test here, such as `skip_if_rocm(reason)`."),
    ] = None
    words: Annotated[
        tuple[_Name, ...],
        Meta(description="What source code calls it. The project's idioms are found by these."),
    ] = ()
    version: Annotated[
        _Name | None, Meta(description="A Python expression that gives its version as text.")
    ] = None
    learn: Annotated[
        bool, Meta(description="Prefer the project's own idiom to `when`. Setting `when` ends it.")
    ] = False

    def runs(self, job_name: str) -> bool:
        return matches(job_name, self.jobs)


Platforms = Mapping[str, Platform]


@dataclass(frozen=True, slots=True)
class Version:
    """A comparison with a package's version, or with Python's."""

    package: str
    operator: str
    number: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.package}{self.operator}{'.'.join(map(str, self.number))}"


def terms(condition: str, platforms: Platforms) -> list[str | Version]:
    """Split a condition into names of platforms, which may be unknown, and versions.

    A platform's version implies the platform: `rocm>=6.4` is `rocm+rocm>=6.4`.
    """
    if condition in platforms:  # a repository's own name may hold a `+`
        return [condition]
    found: list[str | Version] = []
    for term in _AND.split(condition.strip()):
        if version := _VERSION.fullmatch(term):
            found += [version[1]] if version[1] in platforms else []
            found.append(Version(version[1], version[2], tuple(map(int, version[3].split(".")))))
        else:
            found.append(term)
    return list(dict.fromkeys(found))


def checked(conditions: Iterable[str], platforms: Platforms) -> tuple[str, ...]:
    """Return typed conditions as the ledger spells them. An unknown platform is refused."""
    spelt = set()
    for condition in conditions:
        parts = terms(condition, platforms)
        names = sorted({part for part in parts if isinstance(part, str)})
        if unknown := [name for name in names if name not in platforms]:
            raise unknown_platform(unknown[0], platforms)
        versions = sorted({str(part) for part in parts if isinstance(part, Version)})
        spelt.add("+".join([*names, *versions]))
    return tuple(sorted(spelt))


def with_families(names: Iterable[str], platforms: Platforms) -> frozenset[str]:
    """Add the wider platforms that these are part of: an `mi300` is a `rocm` machine too."""
    found = list(names)
    for name in found:
        family = platforms[name].family if name in platforms else None
        if family and family not in found:
            found.append(family)
    return frozenset(found)


def holds(condition: str, machine: Iterable[str], platforms: Platforms) -> bool | None:
    """Whether it holds on a machine that is these platforms. None if a version decides that."""
    parts, names = terms(condition, platforms), with_families(machine, platforms)
    if any(isinstance(part, str) and part not in names for part in parts):
        return False
    return None if any(isinstance(part, Version) for part in parts) else True


def overriding(own: Platform, ready: Platform | None) -> Platform:
    """Combine a repository's platform with the built-in one of the same name.

    A changed `when` drops the imports that only the built-in condition needed.
    """
    if ready is None:
        return own
    if own.when == ready.when:
        return structs.replace(own, imports=tuple(dict.fromkeys([*ready.imports, *own.imports])))
    needed = tuple(name for name in own.imports if re.search(rf"\b{re.escape(name)}\b", own.when))
    imports = needed if own.imports == ready.imports else own.imports
    return structs.replace(own, learn=False, imports=imports)


def problems(platform: Platform) -> Iterator[tuple[str, str]]:
    """Yield the keys that aren't the Python that they should be, each with what is wrong."""
    for key in ("when", "decorator", "version"):
        code = getattr(platform, key)
        if code and not _parses(code.strip(), ast.Expr):
            yield key, "must be one Python expression"
    for entry in platform.imports:
        if "*" in entry or not _parses(import_statement(entry), ast.Import, ast.ImportFrom):
            yield "imports", f"{entry!r} is not a module's name or an import statement"


def import_statement(entry: str) -> str:
    return entry if entry.startswith(("import ", "from ")) else f"import {entry}"


def _parses(code: str, *kinds: type[ast.stmt]) -> bool:
    try:
        body = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return len(body) == 1 and isinstance(body[0], kinds)


def unknown_platform(name: str, platforms: Platforms) -> RefusedError:
    advice = (
        did_you_mean(name, platforms) or " Define it under 'platforms' in .github/firstfail.yml."
    )
    return RefusedError(f"there is no platform {name!r}.{advice}")

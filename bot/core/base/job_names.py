"""Match the names of jobs, and of their workflows and artifacts, against what people write."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

_PLACEHOLDER = re.compile(r"(\{\w+\}|\*)")
_PART = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")


class JobName(NamedTuple):
    workflow: str
    job: str

    def __str__(self) -> str:
        """As a pull request's list of checks shows it."""
        return f"{self.workflow} / {self.job}"


def matches(name: str, globs: Iterable[str]) -> bool:
    """Match a config's globs, in any case. A name with brackets in it also matches itself."""
    name = name.casefold()
    return any(name == glob or fnmatchcase(name, glob) for glob in map(str.casefold, globs))


def named_in_full(typed: str, jobs: Sequence[JobName]) -> list[JobName]:
    """Return the jobs with this name, with or without the workflow's, case and punctuation."""
    wanted = _words(typed)
    return (
        [each for each in jobs if each.job == typed]
        or [each for each in jobs if _words(each.job) == wanted]
        or [each for each in jobs if _words(str(each)) == wanted]
    )


def job_in_label(typed: str, workflow: str | None, event: str | None) -> str | None:
    """Return the JOB of `WORKFLOW / JOB (EVENT)`, which is how the list of checks names a job."""
    label, prefix = folded(typed), f"{folded(workflow or '')} / "
    job = label.removeprefix(prefix).removesuffix(f" ({event})")
    return job if label.startswith(prefix) else None


def is_in_matrix(job: str, matrix: str) -> bool:
    """`unit (3.12, rocm)` is in the matrix `unit`."""
    return folded(job).startswith(f"{folded(matrix)} (")


def folded(name: str) -> str:
    """Ignore case and spacing. The command parser turns a typed `-Werror` into `--werror`."""
    return " ".join(name.casefold().split()).replace(" --", " -")


def named_in_part(typed: str, jobs: Sequence[JobName]) -> list[JobName]:
    """Return the jobs whose names have all these words: `3.12 rocm` finds `unit (3.12, rocm)`."""
    wanted = set(_words(typed))
    return [each for each in jobs if wanted and wanted.issubset(_words(str(each)))]


def suites(names: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Give each name a key that the shards of one suite share, as `unit (1)` and `unit (2)` do.

    Shards are counted from 0 or 1, so `cuda 11` and `cuda 12` are two suites.
    """
    parts = {name: _PART.findall(name.casefold()) for name in names}
    shapes = {name: tuple("#" if p.isdigit() else p for p in own) for name, own in parts.items()}
    counters = {
        (shapes[name], place)
        for name, own in parts.items()
        for place, part in enumerate(own)
        if part.lstrip("0") in ("", "1") or (part.isdigit() and "shard" in own[:place][-1:])
    }
    return {
        name: tuple("#" if (shapes[name], place) in counters else p for place, p in enumerate(own))
        for name, own in parts.items()
    }


def shards_beside(job: str, names: Iterable[str]) -> list[str]:
    """Return the other shards of a job's suite."""
    keys = suites({job, *names})
    return [name for name in keys if name != job and keys[name] == keys[job]]


def match_template(
    template: str, name: str, known: Mapping[str, str] | None = None
) -> dict[str, str] | None:
    """Match `junit-{gpu}-*`, and return the placeholders' values. `known` fixes some of them."""
    literals, free = _split_template(template, known or {})
    if not free:
        return {} if name == literals[0] else None
    first, *between, last = literals
    if not (name.startswith(first) and name[len(first) :].endswith(last)):
        return None
    # Matching from the right never backtracks, and gives the earlier placeholders the most.
    rest, values = name[len(first) : len(name) - len(last)], []
    for literal in reversed(between):
        if (at := rest.rfind(literal)) < 0:
            return None
        values.append(rest[at + len(literal) :])
        rest = rest[:at]
    return dict(zip(free, [rest, *reversed(values)], strict=True))


def _split_template(template: str, known: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """Return the fixed texts, and the placeholders between them that have no value yet."""
    first, *rest = _PLACEHOLDER.split(template)
    literals, free = [first], []
    for placeholder, literal in zip(rest[::2], rest[1::2], strict=True):
        if placeholder != "*" and placeholder in known:
            literals[-1] += known[placeholder] + literal
        else:
            free.append(placeholder)
            literals.append(literal)
    return literals, free


def _words(name: str) -> list[str]:
    return re.findall(r"[\w.+]+", name.casefold())

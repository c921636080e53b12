"""Line up the files and tests of several machines, however each spells them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple, TypeVar

from bot.core.reports.model import Report, Result, Status, Totals
from bot.core.reports.names import name_parts

NO_FILE = "(file unknown)"

_BEST_FIRST = (Status.SUPPRESSED, Status.SKIPPED, Status.PASSED, Status.ERROR, Status.FAILED)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_LONGEST_SUFFIX = 12

CellValue = TypeVar("CellValue")


class Aligned(NamedTuple):
    """Each file and test has a cell for every machine, which is None where that one lacks it."""

    files: dict[str, tuple[Totals | None, ...]]
    tests: dict[str, tuple[Result | None, ...]]
    file_names: dict[str | None, str]
    """From a `Result.file` to its key in `files`."""


def align(machines: Sequence[Report]) -> Aligned:
    totals = [by_file(machine) for machine in machines]
    columns = [_outside_checkout(list(each), len(machines)) for each in totals]
    spellings = dict(_joined(columns))
    names = [(file, name) for name, row in spellings.items() for file in row if file]
    files = {
        name: tuple(each.get(file or "") for each, file in zip(totals, row, strict=True))
        for name, row in spellings.items()
    }
    file_names: dict[str | None, str] = dict([(None, NO_FILE), ("", NO_FILE), *names])
    shared = _shared_ids(machines, file_names)
    tests = dict(_joined([_by_id(machine, shared, file_names) for machine in machines]))
    return Aligned(files, tests, file_names)


def by_file(report: Report) -> dict[str, Totals]:
    files: defaultdict[str, Totals] = defaultdict(Counter)
    for (file, status), count in Counter((t.file, t.status) for t in report.tests).items():
        files[file or NO_FILE][status] += count
    for file, totals in report.unnamed.items():
        files[file or NO_FILE].update(totals)
    return dict(files)


def _outside_checkout(files: Sequence[str], machines: int) -> dict[str, str]:
    """Key each file by its path without the checkout's folder, which differs between machines."""
    absolute = [file for file in files if _ABSOLUTE.match(file)] if machines > 1 else []
    levels = zip(*(file.split("/")[:-1] for file in absolute), strict=False)
    folder = "".join(f"{name[0]}/" for name in takewhile(lambda name: len(set(name)) == 1, levels))
    keyed = {file.removeprefix(folder): file for file in files}
    return keyed if len(keyed) == len(files) else {file: file for file in files}


def _shared_ids(machines: Sequence[Report], file_names: Mapping[str | None, str]) -> set[str]:
    """Return the ids that tests in different files have, as two Jest files' `renders` do."""
    shared = set()
    scripts = {name for name in file_names.values() if _SCRIPT.search(name)}
    in_scripts: dict[str, str] = {}
    for machine in machines:
        own: dict[str, str] = {}
        for test in machine.tests:
            file = file_names[test.file]
            # Other formats may give a class for a file, so only one machine's can be compared.
            if (in_scripts if file in scripts else own).setdefault(test.id, file) != file:
                shared.add(test.id)
    return shared


def _by_id(
    report: Report, shared: set[str], file_names: Mapping[str | None, str]
) -> dict[str, Result]:
    """Index the results.

    Where a machine ran a test twice, a failure outweighs a pass, and a pass a skip.
    """
    results: dict[str, Result] = {}
    for test in report.tests:
        name = f"{file_names[test.file]} > {test.id}" if test.id in shared else test.id
        known = results.setdefault(name, test)
        if known is not test and _BEST_FIRST.index(test.status) > _BEST_FIRST.index(known.status):
            results[name] = test
    return results


def _joined(
    columns: Sequence[Mapping[str, CellValue]],
) -> Iterator[tuple[str, tuple[CellValue | None, ...]]]:
    """Join a name to a longer spelling of it, if just one fits and no machine has both."""
    partial: dict[str, tuple[CellValue | None, ...]] = {}
    names = list(dict.fromkeys(name for column in columns for name in column))
    rows = zip(*(map(column.get, names) for column in columns), strict=True)
    for name, cells in zip(names, rows, strict=True):
        if None in cells:
            partial[name] = cells
        else:
            yield name, cells
    longer: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    parts_of = {name: name_parts(name) for name in partial}
    for name in sorted(partial, key=lambda name: (-len(parts_of[name]), ".py" not in name)):
        parts = parts_of[name]
        fits = longer.get(parts, ())
        if len(fits) == 1 and (both := _together(partial[fits[0]], partial[name])):
            partial[fits[0]] = both
            del partial[name]
        elif not fits:
            for suffix in {parts, *(parts[-n:] for n in range(1, _LONGEST_SUFFIX))}:
                longer[suffix].append(name)
    yield from partial.items()


def _together(
    ours: Sequence[CellValue | None], theirs: Sequence[CellValue | None]
) -> tuple[CellValue | None, ...] | None:
    pairs = list(zip(ours, theirs, strict=True))
    if any(a is not None and b is not None for a, b in pairs):
        return None
    return tuple(b if a is None else a for a, b in pairs)

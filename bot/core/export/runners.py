"""Export the skips that apply on a machine, or refuse if the runner would drop other tests."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from bot.core.base.errors import RefusedError
from bot.core.base.plain import count, listing, one_line
from bot.core.base.trees import Tree
from bot.core.edit import editing
from bot.core.export.machine import DescribedMachine
from bot.core.export.model import Export
from bot.core.export.native import for_bazel, for_ctest, for_gtest
from bot.core.export.pytest_ids import for_pytest
from bot.core.ledger.model import Skip

RUNNERS: Mapping[str, Callable[[Sequence[Skip], Tree, str], Export]] = {
    "pytest": for_pytest,
    "gtest": lambda skips, _tree, _folder: for_gtest(skips),
    "bazel": lambda skips, _tree, _folder: for_bazel(skips),
    "ctest": lambda skips, tree, _folder: for_ctest(skips, tree),
}

_SHOWN = 10


def export(
    runner: str, ledger: Sequence[Skip], machine: DescribedMachine, tree: Tree, folder: str
) -> Export:
    """Write the skips as a runner's filter.

    `folder` is where the runner starts, from the tree's root. An entry that can't be exported
    exactly is left out if the source skips its test anyway.
    """
    skips = [s for s in ledger if not s.xfail and bool(s.path) == (runner == "pytest")]
    found = RUNNERS[runner]([skip for skip in skips if machine.has(skip)], tree, folder)
    inexact = dict(found.inexact)
    for skip in (skip for skip in skips if machine.has(skip) is None):
        package = machine.missing_versions(skip)[0]
        inexact[skip] = f"it depends on a version: add --on {package}==NUMBER"
    in_source = set(editing.written_skips(tree, (skip for skip in inexact if skip.path)))
    if refused := {s.test: why for s, why in inexact.items() if s not in in_source}:
        lines = [one_line(f"{test}: {why}.") for test, why in refused.items()][:_SHOWN]
        advice = ["`firstfail skip sync` skips them in the source instead."] * (runner == "pytest")
        lead = f"{count(len(refused), 'test')} can't be exported exactly for {runner}:"
        raise RefusedError("\n".join([lead, *(f"  {line}" for line in lines), *advice]))
    notes = (f"{s.test} is left to its skip in the source: {why}" for s, why in inexact.items())
    everything = [*found.notes, *notes, *_left_out(skips, machine)]
    return replace(found, inexact={}, notes=list(dict.fromkeys(everything)))


def _left_out(skips: Sequence[Skip], machine: DescribedMachine) -> Iterator[str]:
    elsewhere = (skip for skip in skips if machine.has(skip) is False)
    near = [found for skip in elsewhere if (found := [*filter(machine.is_near, skip.platforms)])]
    if near:
        names = listing(sorted({name for found in near for name in found}), _SHOWN)
        amount = count(len(near), "skip")
        yield f"left out {amount} for {names}. If this machine is one of those, name it with --on"

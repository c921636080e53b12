"""The ledger as `firstfail skip` prints it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from bot.core.base.plain import listing, one_line
from bot.core.base.trees import Changes
from bot.core.ledger.model import Located, Skip


def grouped(ledger: Iterable[Skip]) -> list[list[Skip]]:
    """Group the entries that differ only in their ticket and reason, which are one skip."""
    groups = defaultdict(list)
    for skip in ledger:
        groups[skip.test, skip.glob, skip.platforms, skip.xfail].append(skip)
    return [groups[key] for key in sorted(groups)]


def skip_json(group: Sequence[Skip]) -> dict[str, object]:
    added = min((skip.added for skip in group if skip.added), default=None)
    return {
        "test": group[0].test,
        "tickets": _tickets(group),
        "reason": _reason(group),
        "on": list(group[0].platforms),
        "xfail": group[0].xfail,
        "glob": group[0].glob,
        "added": added and added.isoformat(),
    }


def skip_text(group: Sequence[Skip]) -> str:
    skip = group[0]
    action = "expected to fail" if skip.xfail else "skipped"
    where = f"on {listing(skip.platforms)}" if skip.platforms else "everywhere"
    facts = f"{action} {where} for {listing(_tickets(group))}: {_reason(group)}"
    return f"{one_line(skip.test)}\n    {one_line(facts)}"


def changes_text(changes: Changes) -> Iterator[str]:
    if not changes:
        yield "Nothing to change."
    for path, data in sorted(changes.items()):
        yield f"{'Deleted' if data is None else 'Wrote'} {one_line(path)}"


def doubts(found: Located) -> Iterator[str]:
    """Yield warnings about a name that may not mean what its user expects."""
    if found.path is None:
        yield (
            f"{found.test} isn't a Python test, so it is unconfirmed and in the ledger only. "
            "`firstfail skip export` prints the filter for its runner."
        )
    elif not found.confirmed:
        yield (
            f"{found.test} is unconfirmed: such names are made when the tests run, so firstfail "
            "couldn't check it. Compare it with a run's output, as a misspelt name skips nothing."
        )
    if found.narrower:
        yield (
            f"{found.test} stands for several tests, and this applies to all of them: `--on` "
            "chooses machines, not a test's device or other parameters. To name fewer, remove it "
            f"and use --glob, as in {found.narrower!r}."
        )
    if found.positional:
        yield f"{found.test} is named by position, so it changes meaning when inputs are reordered."


def _tickets(group: Sequence[Skip]) -> list[str]:
    return list(dict.fromkeys(str(skip.ticket) for skip in group))


def _reason(group: Sequence[Skip]) -> str:
    return "; ".join(dict.fromkeys(skip.reason for skip in group))

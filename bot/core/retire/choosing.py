"""Which hand-written skips a person, a ticket or a trial run means."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from bot.core.audit.places import is_about
from bot.core.audit.python import python_skips
from bot.core.base.errors import RefusedError
from bot.core.base.tickets import Ticket
from bot.core.base.trees import Tree
from bot.core.config.platforms import Platforms
from bot.core.edit.finding import entries_chosen, locate
from bot.core.ledger.model import Skip, split_test
from bot.core.retire.by_hand import HandSkip, HandSkips
from bot.core.retire.removing import Removal


def skips_meant(
    tree: Tree,
    ledger: Sequence[Skip],
    names: Sequence[str],
    tickets: Sequence[Ticket],
    platforms: Platforms,
) -> tuple[set[Skip], list[Removal]]:
    """A test means its entries in the ledger, or without any its hand-written skips."""
    skips = HandSkips(tree, platforms)
    entries: set[Skip] = set()
    by_hand: list[Removal] = []
    for tests, own in [([name], tickets) for name in names] or [([], [each]) for each in tickets]:
        try:
            entries |= entries_chosen(ledger, tests, own)
            by_hand += (
                [] if tests else [Removal(e, e.faults) for e in citing(skips, own) if e.faults]
            )
        except RefusedError:
            found = _for_test(skips, tests[0], own) if tests else _meant(list(citing(skips, own)))
            if not found:
                raise
            by_hand += found
    return entries, by_hand


def _for_test(skips: HandSkips, name: str, tickets: Collection[Ticket]) -> list[Removal]:
    """With tickets, only the skips that cite one."""
    test = name
    with suppress(RefusedError):  # a class or a file is no test, and is named in full
        test = locate(skips.repository.tree, name).test
    path, names = split_test(test)[0] or test, (test, test.partition("[")[0])
    own = [each for each in skips.in_files([path]) if each.test in names]
    if not own and path.endswith(".py"):
        for skip in python_skips(path, skips.repository.tree.read(path) or b""):
            if skip.test.removesuffix("[...]") in names:
                raise RefusedError(f"the skip at {path}:{skip.line} can only be taken out by hand")
    return _meant([e for e in own if not tickets or set(tickets) & set(e.skip.tickets)])


def citing(skips: HandSkips, tickets: Collection[Ticket]) -> Iterator[HandSkip]:
    """Only the files that spell a ticket's number or key are parsed."""
    tree = skips.repository.tree
    words = [str(each.number or each.key or each.url).encode() for each in tickets]
    files = tree.read_many(
        path for path in tree.paths() if path.endswith(".py") and "test" in path.lower()
    )
    paths = [path for path, data in files if any(word in data for word in words)]
    return (each for each in skips.in_files(paths) if set(tickets) & set(each.skip.tickets))


def for_trial(skips: HandSkips, on: Sequence[str]) -> list[Removal]:
    """All that hide a fault on these platforms, or with none on any."""
    platforms, removals = skips.repository.platforms, []
    for each in skips.in_files(skips.repository.tree.paths()):
        cases = [c for c in each.faults if not (on and c.on) or is_about(c.on, on, platforms)]
        removals += [Removal(each, cases)] if cases else []
    return removals


def _meant(found: Sequence[HandSkip]) -> list[Removal]:
    """A skip that states a need goes only if it is the one that there is."""
    if faults := [Removal(each, each.faults) for each in found if each.faults]:
        return faults
    if len(found) > 1:
        places = ", ".join(f"{each.skip.path}:{each.skip.line}" for each in found[:5])
        raise RefusedError(f"the skips at {places} all state a need. Edit the one that should go")
    return [Removal(each, each.construct.cases) for each in found]

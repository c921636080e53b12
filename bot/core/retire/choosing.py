"""Which hand-written skips a person, a ticket or a trial run means, and which are left."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from bot.core.audit.places import is_about
from bot.core.base.errors import RefusedError
from bot.core.base.plain import listing, one_line
from bot.core.base.tickets import Ticket
from bot.core.edit.finding import entries_chosen, locate
from bot.core.ledger.model import Skip, split_test
from bot.core.retire.by_hand import HandSkip, HandSkips
from bot.core.retire.removing import Removal
from bot.core.retire.rows import skips_of_id

_SHOWN = 5


def skips_meant(
    skips: HandSkips, ledger: Sequence[Skip], names: Sequence[str], tickets: Sequence[Ticket]
) -> tuple[set[Skip], list[Removal]]:
    """Choose what a removal takes out. A test means its ledger entries, or else its other skips."""
    tickets = [skips.home.short(each) for each in tickets]
    entries: set[Skip] = set()
    by_hand: list[Removal] = []
    for tests, own in [([name], tickets) for name in names] or [([], [each]) for each in tickets]:
        spelt = [
            each
            for ticket in own
            for each in skips.home.spellings(ticket, (s.ticket for s in ledger))
        ]
        try:
            entries |= entries_chosen(ledger, tests, spelt)
            by_hand += [] if tests else for_tickets(skips, own)
        except RefusedError as refusal:
            by_hand += _meant(skips, tests, own, str(refusal))
    return entries, by_hand


def for_tickets(skips: HandSkips, tickets: Collection[Ticket]) -> list[Removal]:
    """Choose the skips that hide the fault which one of these tickets tracks."""
    return _faults(_waiting_for(skips, tickets))


def for_trial(skips: HandSkips, on: Sequence[str]) -> list[Removal]:
    """Choose all that hide a fault on these platforms, or with none on any."""
    platforms, removals = skips.repository.platforms, []
    for each in skips.in_files(skips.repository.tree.paths()):
        cases = [c for c in each.faults if not (on and c.on) or is_about(c.on, on, platforms)]
        removals += [Removal(each, cases)] if cases else []
    return removals


def skips_left(skips: HandSkips, names: Sequence[str], tickets: Sequence[Ticket]) -> list[str]:
    """Describe each hand-written skip that these tests have, or without any that cites a ticket."""
    tickets = [] if names else [skips.home.short(each) for each in tickets]
    found = [e for name in names for e in _around(skips, _test_named(skips, name))]
    return list(dict.fromkeys(_left(e, tickets) for e in found or _citing(skips, tickets)))


def _meant(
    skips: HandSkips, names: Sequence[str], tickets: Sequence[Ticket], not_in_ledger: str
) -> list[Removal]:
    """Choose the skips that hide a fault. Any other goes only if it is the only one."""
    if names:
        test = _test_named(skips, names[0])
        function, _, own_id = test.removesuffix("]").partition("[")
        found = [e for e in _around(skips, test) if e.test in (test, function)]
        if tickets:
            cited = [each for each in found if _cites(each, tickets)]
            found = [each for each in cited if _waits_for(each, tickets)] or cited
        if own_id and found and not (found := skips_of_id(skips.repository.project, found, own_id)):
            raise RefusedError(
                f"nothing was removed, since the source doesn't show which skip applies to "
                f"[{one_line(own_id)}]. {_shown(skips_left(skips, names, tickets))} "
                "Edit the file, or leave the id out to remove the skips of every id."
            )
    else:
        found = _waiting_for(skips, tickets)
    if faults := _faults(found):
        return faults
    if len(found) == 1 and found[0].is_removable and (names or found[0].skip.is_cited):
        return [Removal(found[0], found[0].construct.cases)]
    if left := skips_left(skips, names, tickets):
        raise RefusedError(f"nothing was removed. {_shown(left)}")
    asked = {each.number for each in tickets} - {None}
    near = (t for each in _mentioning(skips, tickets) for t in each.skip.tickets)
    others = sorted({str(each) for each in near if each.number in asked and each not in tickets})
    advice = f", though some cite {listing(others)}" if others else ""
    raise RefusedError(f"{not_in_ledger} No hand-written skip was found either{advice}.")


def _shown(left: Sequence[str]) -> str:
    more = f" There are {len(left) - _SHOWN} more." if len(left) > _SHOWN else ""
    return " ".join(left[:_SHOWN]) + more


def _cites(skip: HandSkip, tickets: Collection[Ticket]) -> bool:
    return any(each in tickets for each in (*skip.skip.tickets, *skip.skip.unclear))


def _faults(found: Sequence[HandSkip]) -> list[Removal]:
    return [Removal(each, each.faults) for each in found if each.faults and each.is_removable]


def _waits_for(skip: HandSkip, tickets: Collection[Ticket]) -> bool:
    return any(each in tickets for each in skip.skip.waits_for)


def _test_named(skips: HandSkips, name: str) -> str:
    with suppress(RefusedError):  # a class or a file is no test, and is named in full
        return locate(skips.repository.tree, name).test
    return name


def _around(skips: HandSkips, test: str) -> Iterator[HandSkip]:
    """Yield a test's own skips, and those of its class and its file."""
    path = split_test(test)[0] or test
    for each in skips.all_in([path]):
        is_around = f"{test}::".startswith((f"{each.test}::", f"{each.test}["))
        if is_around and (each.test != path or each.is_removable):  # not a mark's definition
            yield each


def _waiting_for(skips: HandSkips, tickets: Collection[Ticket]) -> list[HandSkip]:
    return [each for each in _citing(skips, tickets) if _waits_for(each, tickets)]


def _citing(skips: HandSkips, tickets: Collection[Ticket]) -> Iterator[HandSkip]:
    return (e for e in _mentioning(skips, tickets) if _cites(e, tickets))


def _mentioning(skips: HandSkips, tickets: Collection[Ticket]) -> Iterator[HandSkip]:
    """Yield the skips of the files that spell a ticket's number or key. No other is parsed."""
    tree = skips.repository.tree
    words = [str(each.number or each.key or each.url).encode() for each in tickets]
    tests = (p for p in tree.paths() if words and p.endswith(".py") and "test" in p.lower())
    return skips.all_in([p for p, data in tree.read_many(tests) if any(w in data for w in words)])


def _left(each: HandSkip, tickets: Collection[Ticket]) -> str:
    skip = each.skip
    reason = f' ("{one_line(skip.reason, 60)}")' if skip.reason else ""
    if not each.is_removable:
        why = "can only be taken out by hand"
    elif tickets and set(tickets).isdisjoint(skip.tickets):
        why = "stays, since it may mean another project's issue. To remove it, name its test"
    elif tickets and not _waits_for(each, tickets):
        why = "stays, since only a comment near it cites the ticket. To remove it, name its test"
    elif not each.faults:
        why = "stays, since it seems to state a requirement"
    else:
        some = "one row of " if each.row else ""
        why = f"still applies to {some}{one_line(split_test(each.test)[1])}"
    return f"The skip at {one_line(skip.path)}:{skip.line}{reason} {why}."

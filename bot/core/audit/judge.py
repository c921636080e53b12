"""What is wrong with each skip, and which branches lack it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date

from bot.core.audit.faults import hides_a_fault
from bot.core.audit.model import (
    BranchRow,
    Finding,
    Inventory,
    OnBranch,
    Problem,
    SkipOrigin,
    SourceSkip,
)
from bot.core.base.tickets import Ticket, TicketState
from bot.core.config.platforms import Platforms, terms
from bot.core.ledger.model import LEDGER_DIR, Skip, split_test

_HELPER = re.compile(r"::(?!test|[A-Z][a-z])[^:]*+$")
_CLOSED = (TicketState.FIXED, TicketState.DROPPED)
_SKIPPED = (OnBranch.SKIPPED, OnBranch.BY_HAND)


def tickets_of(inventory: Inventory) -> list[Ticket]:
    in_source = (t for skip in (*inventory.by_hand, *inventory.leftovers) for t in skip.tickets)
    return sorted({*in_source, *(skip.ticket for skip in inventory.ledger)}, key=str)


def undated(inventory: Inventory) -> list[tuple[str, int]]:
    """Return the paths and lines whose age only git knows."""
    entries = (skip.origin for skip in inventory.ledger if skip.origin and not skip.added)
    in_source = (*inventory.by_hand, *inventory.leftovers)
    return [*entries, *((skip.path, skip.line) for skip in in_source)]


def audit(
    inventory: Inventory,
    platforms: Platforms,
    states: Mapping[Ticket, TicketState],
    dates: Mapping[tuple[str, int], date],
    today: date,
) -> list[Finding]:
    """Judge every skip. The oldest come first."""

    def finding(
        skip: SourceSkip, origin: SkipOrigin, problems: list[Problem], entry: Skip | None = None
    ) -> Finding:
        since = (entry and entry.added) or dates.get((skip.path, skip.line))
        known = {ticket: states.get(ticket, TicketState.UNKNOWN) for ticket in skip.tickets}
        closed = bool(known) and all(state in _CLOSED for state in known.values())
        problems = [*[Problem.CLOSED_TICKET] * closed, *problems]
        age = max((today - since).days, 0) if since else None
        on = entry.platforms if entry else skip.on
        return Finding(skip, origin, on, known, since, age, tuple(problems))

    findings = []
    for entry in inventory.ledger:
        problems = [inventory.drift[entry]] if entry in inventory.drift else []
        named = (part for condition in entry.platforms for part in terms(condition, platforms))
        if any(isinstance(part, str) and part not in platforms for part in named):
            problems.append(Problem.UNKNOWN_PLATFORM)
        findings.append(finding(_as_found(entry), SkipOrigin.LEDGER, problems, entry))
    for skip in inventory.leftovers:
        findings.append(finding(skip, SkipOrigin.LEFTOVER, [Problem.NOT_IN_LEDGER]))
    tracked = {entry.test for entry in inventory.ledger}
    for skip in inventory.by_hand:
        untracked = hides_a_fault(skip) and not skip.has_ticket and skip.test not in tracked
        problems = [Problem.IMPOSSIBLE_VERSION] * skip.is_dead + [Problem.NO_TICKET] * untracked
        findings.append(finding(skip, SkipOrigin.HAND, problems))
    return sorted(findings, key=lambda f: (f.since or date.max, f.skip.path, f.skip.line))


def compared_tests(inventories: Iterable[Inventory]) -> list[str]:
    """Return the tests that are skipped for a fault on any branch."""
    tests: set[str] = set()
    for inventory in inventories:
        tests.update(skip.test for skip in inventory.ledger)
        tests.update(_skipped_for_a_fault(inventory))
    return sorted(tests)


def _skipped_for_a_fault(inventory: Inventory) -> set[str]:
    """A skip in a helper, in a table or for a whole file names no test to compare."""
    return {
        skip.test
        for skip in (*inventory.by_hand, *inventory.uses)
        if skip.has_ticket or hides_a_fault(skip)
        if skip.test != skip.path and not _HELPER.search(skip.test)
    }


def standings(
    inventory: Inventory, tests: Sequence[str], exists: Mapping[str, bool]
) -> dict[str, OnBranch]:
    """Say whether and how a branch skips each test.

    `exists` lacks the tests whose source couldn't be judged.
    """
    by_hand = _skipped_for_a_fault(inventory)
    entries = defaultdict(list)
    for skip in inventory.ledger:
        entries[skip.path].append(skip)

    def standing(test: str) -> OnBranch:
        if exists.get(test) is False:
            return OnBranch.NO_TEST
        path = split_test(test)[0]
        listed = [skip for skip in entries[path] if skip.test == test or skip.covers(test)]
        if path in inventory.unreadable:
            return OnBranch.UNKNOWN
        if any(inventory.drift.get(skip) is not Problem.NOT_WRITTEN for skip in listed):
            return OnBranch.SKIPPED
        if not by_hand.isdisjoint([test, test.partition("[")[0], test.rpartition("::")[0]]):
            return OnBranch.BY_HAND
        if listed:
            return OnBranch.TRACKED
        return OnBranch.RUNS if test in exists else OnBranch.UNKNOWN

    return {test: standing(test) for test in tests}


def branch_rows(
    here: Mapping[str, OnBranch], branches: Mapping[str, Mapping[str, OnBranch]]
) -> list[BranchRow]:
    rows = []
    for test, standing in here.items():
        cells = {name: found[test] for name, found in branches.items()}
        if {standing, *cells.values()} == {OnBranch.NO_TEST}:  # a base class without tests, say
            continue
        running = (n for n, cell in cells.items() if cell in (OnBranch.RUNS, OnBranch.TRACKED))
        rows.append(
            BranchRow(test, standing, cells, tuple(running) if standing in _SKIPPED else ())
        )
    return rows


def _as_found(entry: Skip) -> SourceSkip:
    path, line = entry.origin or (LEDGER_DIR, 1)
    tickets, conditional = (entry.ticket,), bool(entry.platforms)
    return SourceSkip(entry.test, path, line, entry.reason, tickets, entry.xfail, conditional)

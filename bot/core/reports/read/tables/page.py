"""Find the tables in a page of text, and the machine that each is about."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from bot.core.base.console import as_printed
from bot.core.base.plain import count
from bot.core.reports.merge import merged
from bot.core.reports.model import Report, Totals
from bot.core.reports.read.limits import Budget
from bot.core.reports.read.tables.counts import CountTable
from bot.core.reports.read.tables.results import ResultTable
from bot.core.reports.read.tables.scan import TableScanner

_MACHINE = re.compile(r"(?:\w+ ){1,3}(?:machine|platform)|(?:machine|platform) \w+", re.IGNORECASE)
_MAX_NOTES = 10


def read_tables(text: str, source: str, budget: Budget) -> list[Report]:
    """Return a report for each machine."""
    budget.spend(steps=len(text) // 20)
    page = TableScanner(as_printed(text), budget)
    page.scan()
    machines = [title for title in page.opening if _MACHINE.fullmatch(title)]
    tables = _continued([table for table in page.count_tables if table.rows])
    for table in tables[1:]:
        table.cut_short |= table is tables[-1] and tables[0].has_total and not table.has_total
    counted = _labelled(tables, machines, source)
    listed = _listed(page.result_tables, source)
    # Counts beside the results usually sum them up, so the fuller of the two is kept.
    is_summary = len(counted) <= len(listed) and _sum(counted).total() <= _sum(listed).total()
    kept, other = (listed, counted) if is_summary else (counted, listed)
    if other and _sum(other) != _sum(kept):
        kind = "counts" if is_summary else "single tests"
        note = f"a table of {kind}, with {count(_sum(other).total(), 'result')}, isn't added in"
        kept[0] = replace(kept[0], notes=(note, *kept[0].notes))
    return list(map(_with_few_notes, kept))


def _continued(tables: Sequence[CountTable]) -> list[CountTable]:
    """Join a table to the one before where its header only repeats, as on a new page."""
    joined: list[CountTable] = []
    names: set[str] = set()
    for table in tables:
        last = joined[-1] if joined else None
        is_more = last and last.header == table.header and names.isdisjoint(table.names)
        if last and is_more and not (table.title or last.has_total):
            for machine, rows in table.rows.items():
                last.rows[machine] += rows
            last.notes += table.notes
            last.cut_short = table.cut_short
        else:
            joined.append(table)
            names = set()
        names |= table.names
    return joined


def _listed(tables: Sequence[ResultTable], source: str) -> list[Report]:
    """Tables of results are parts of one run, unless they list the same tests."""
    tables = [table for table in tables if any(table.reports(source))]
    reports = [report for table in tables for report in table.reports(source)]
    ids = [(r.label, test) for r in reports for test in {(t.id, t.file) for t in r.tests}]
    if len(set(ids)) < len(ids):
        return _labelled(tables, [], source)
    labels = dict.fromkeys(report.label for report in reports)
    return [merged([r for r in reports if r.label == label], source) for label in labels]


def _labelled(
    tables: Sequence[CountTable | ResultTable], machines: Sequence[str], source: str
) -> list[Report]:
    """Label by each table's own title; else by the machines that the page lists; else by number."""
    numbered = [f"table {n}" if len(tables) > 1 else None for n in range(1, len(tables) + 1)]
    choices: list[Sequence[str | None]] = [[table.title for table in tables], machines]
    fitting = (c for c in choices if all(c) and 1 < len(set(c)) == len(c) == len(tables))
    return [
        replace(report, label=": ".join(filter(None, [label, report.label])) or None)
        for table, label in zip(tables, next(fitting, numbered), strict=True)
        for report in table.reports(source)
    ]


def _sum(reports: Sequence[Report]) -> Totals:
    return sum((report.totals() for report in reports), Counter())


def _with_few_notes(report: Report) -> Report:
    if (more := len(report.notes) - _MAX_NOTES) <= 0:
        return report
    return replace(report, notes=(*report.notes[:_MAX_NOTES], f"and {more:,} more like these"))

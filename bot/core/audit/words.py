"""An audit as text and as JSON."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from bot.core.audit.model import BranchRow, Finding, OnBranch, Problem, SkipOrigin
from bot.core.base.plain import count, listing, one_line, table
from bot.core.base.tickets import TicketState

_HEADINGS = {
    Problem.CLOSED_TICKET: "The ticket is closed: remove the skip, or reopen the ticket",
    Problem.NO_TEST: "The test is gone: run `firstfail skip remove`",
    Problem.NOT_WRITTEN: "In the ledger, but not skipped in the source: run `firstfail skip sync`",
    Problem.DIFFERS: "The source differs from the ledger: run `firstfail skip sync`",
    Problem.NOT_IN_LEDGER: "In the source, but no longer in the ledger: run `firstfail skip sync`",
    Problem.UNKNOWN_PLATFORM: "The platform isn't defined",
    Problem.IMPOSSIBLE_VERSION: "Only for versions older than the project requires",
    Problem.NO_TICKET: "No ticket",
}


def finding_json(finding: Finding) -> dict[str, object]:
    skip = finding.skip
    return {
        "kind": finding.origin,
        "test": skip.test,
        "path": skip.path,
        "line": skip.line,
        "tickets": [str(ticket) for ticket in skip.tickets],
        "ticket_states": {str(ticket): state for ticket, state in finding.states.items()},
        "reason": skip.reason,
        "on": list(finding.platforms),
        "versions": list(skip.versions),
        "xfail": skip.xfail,
        "conditional": skip.conditional,
        "since": finding.since and finding.since.isoformat(),
        "age_days": finding.age_days,
        "problems": list(finding.problems),
    }


def row_json(row: BranchRow) -> dict[str, object]:
    return {
        "kind": "branches",
        "test": row.test,
        "here": row.here,
        "branches": dict(row.branches),
        "missing_on": list(row.missing_on),
        "problems": list(row.problems),
    }


def audit_text(
    findings: Sequence[Finding],
    problems: Collection[Problem],
    unsearched: Counter[str],
    *,
    only_problems: bool,
    on: Sequence[str],
    total: int,
) -> Iterator[str]:
    """Yield a summary, a list for each kind of problem, and then the other skips.

    `total` counts the skips before `--on` chose among them.
    """
    if on and total:
        chosen, where = f"{len(findings):,}" if findings else "none", " or ".join(on)
        yield f"The checkout has {count(total, 'skip')}, with {chosen} specific to {where}."
    if findings or not total:
        yield _summary(findings, problems)
    if unsearched:
        files = [count(number, f"{name} file") for name, number in unsearched.most_common()]
        yield f"Not searched: {listing(files)}."
    groups = [
        (heading, [found for found in findings if problem in found.problems])
        for problem, heading in _HEADINGS.items()
        if problem in problems
    ]
    if not only_problems:
        rest = [found for found in findings if not set(found.problems) & set(problems)]
        groups.append(("With a ticket", [found for found in rest if found.skip.has_ticket]))
        groups.append(("Needing no ticket", [found for found in rest if not found.skip.has_ticket]))
    for heading, group in groups:
        if group:
            yield f"\n{heading} ({len(group):,})"
            yield from map(_finding_text, group)


def branches_text(rows: Sequence[BranchRow]) -> Iterator[str]:
    missed = Counter(name for row in rows for name in row.missing_on)
    lacks = [f"{name} lacks {count(number, 'skip')}" for name, number in missed.items()]
    yield f"\n{one_line(listing(lacks)) or 'No branch lacks a skip'} of this checkout."
    if not rows:
        return
    lines = [["here", *map(one_line, rows[0].branches), "test"]]
    for row in rows:
        cells = (
            "MISSING" if name in row.missing_on else _spoken(cell)
            for name, cell in row.branches.items()
        )
        lines.append([_spoken(row.here), *cells, one_line(row.test)])
    yield from table(lines, indent="  ")


def _spoken(standing: OnBranch) -> str:
    return standing.replace("_", " ")


def _summary(findings: Sequence[Finding], problems: Collection[Problem]) -> str:
    if not findings:
        return "No skips in Python or GoogleTest sources."
    origins = Counter(finding.origin for finding in findings)
    wrong = sum(bool(set(finding.problems) & set(problems)) for finding in findings)
    unknown = {t for f in findings for t, state in f.states.items() if state is TicketState.UNKNOWN}
    summary = (
        f"{count(len(findings), 'skip')}: {origins[SkipOrigin.LEDGER]:,} in the ledger and "
        f"{origins[SkipOrigin.HAND]:,} written by hand. "
        f"{f'{wrong:,}' if wrong else 'None'} {'need' if wrong > 1 else 'needs'} attention."
    )
    if unknown:
        summary += f" The state of {count(len(unknown), 'ticket')} is unknown."
    return summary


def _finding_text(finding: Finding) -> str:
    skip = finding.skip
    tickets = [
        str(ticket) if state is TicketState.UNKNOWN else f"{ticket} ({state})"
        for ticket, state in finding.states.items()
    ]
    facts = [
        f"{skip.path}:{skip.line}",
        "age unknown" if finding.age_days is None else f"{count(finding.age_days, 'day')} old",
        *(["xfail"] if skip.xfail else []),
        *([f"on {listing(finding.platforms)}"] if finding.platforms else []),
        *([f"with {listing(finding.skip.versions)}"] if finding.skip.versions else []),
        *tickets,
    ]
    reason = f": {one_line(skip.reason, 120)}" if skip.reason.strip() else ""
    return f"  {one_line(skip.test)}\n      {one_line(', '.join(facts))}{reason}"

"""What `/skip` and `/skips` write: a new ticket, and the ledger as a table."""

from collections.abc import Mapping, Sequence
from hashlib import sha256

from bot.core.base import markdown as md
from bot.core.base.plain import count, listing, one_line
from bot.core.config.model import Config
from bot.core.ledger.model import Skip, split_test
from bot.core.logs.model import FailingTest
from bot.work.proposals.model import SeenFailure
from bot.work.ticket_links import ticket_link

_ROWS = 40
_QUOTED, _LINES = 5, 20


def ticket_marker(tests: Sequence[str], comment: int | None = None) -> str:
    """Return the marker of a ticket that we file.

    Without `comment`, the start of the marker of any ticket for these very tests.
    """
    digest = sha256("\n".join(sorted(tests)).encode(errors="replace")).hexdigest()[:16]
    return f"<!-- firstfail:ticket v1 {digest} " + (f"{comment} -->" if comment else "")


def ticket_title(tests: Sequence[str]) -> str:
    what = split_test(tests[0])[1] if len(tests) == 1 else count(len(tests), "test")
    return md.defuse(f"Re-enable {one_line(what, 200)}")


def ticket_body(
    skips: Sequence[Skip],
    failures: Sequence[tuple[SeenFailure, FailingTest]],
    pull: int,
    login: str,
) -> str:
    where = listing([md.code(name) for name in skips[0].platforms])
    blocks = [
        f"In #{pull}, {md.code(login)} asked to skip {count(len(skips), 'test')}"
        f"{f' on {where}' if where else ''}: {md.text(skips[0].reason)}",
        "\n".join(f"- {md.code(one_line(skip.test, 1_000))}" for skip in skips),
    ]
    for seen, test in failures[:_QUOTED]:
        jobs = listing([md.link(md.code(job), seen.run_url) for job in seen.jobs])
        how = f": {md.text(seen.mismatch)}" if seen.mismatch else ""
        blocks.append(f"{md.code(one_line(seen.test, 300))} failed in {jobs}{how}.")
        if lines := (test.message or "").splitlines()[:_LINES]:
            blocks.append(md.fence(line[:200] for line in lines))
        if test.command:
            blocks.append(f"Reproduce: {md.code(one_line(test.command, 1_000))}")
    if not failures:
        blocks.append(f"The latest runs of #{pull} show no such failure.")
    blocks.append("Closing this issue as completed opens the removal of the skip.")
    return "\n\n".join(blocks)


def skips_reply(
    branch: str, ledger: Sequence[Skip], matter: Mapping[Skip, str], config: Config
) -> str:
    """List a branch's skips.

    `matter` says of some skips what they have to do with the pull request.
    """
    if not ledger:
        return f"The ledger of {md.code(branch)} is empty."
    blocks = [
        f"{md.code(branch)} has {count(len(ledger), 'skip')}. "
        f"This pull request touches {len(matter) or 'none'}."
    ]
    header = ["test", "where", "ticket", "reason"]
    if matter:
        rows = [[*_row(skip, config), why] for skip, why in matter.items()]
        blocks.append(_table([*header, "this pull request"], rows))
    if others := [_row(skip, config) for skip in ledger if skip not in matter]:
        title = count(len(others), "other skip" if matter else "skip")
        blocks.append(md.details(title, _table(header, others)))
    return "\n\n".join(blocks)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    table, more = md.table(header, rows[:_ROWS]), len(rows) - _ROWS
    return f"{table}\n\n`firstfail skip list` shows {more:,} more." if more > 0 else table


def _row(skip: Skip, config: Config) -> list[str]:
    return [
        md.code(one_line(skip.test, 200)) + (" (expected to fail)" if skip.xfail else ""),
        listing([md.code(name) for name in skip.platforms], 5) or "everywhere",
        ticket_link(skip.ticket, config),
        md.text(one_line(skip.reason, 120)),
    ]

"""The title and description of the pull request that loosens a tolerance."""

from collections.abc import Sequence

from bot.core.accuracy.judge import mismatch
from bot.core.accuracy.words import describe
from bot.core.base import markdown as md
from bot.core.base.plain import count, listing, one_line
from bot.core.ledger.model import split_test
from bot.core.loosen.edits import Loosened
from bot.core.loosen.figures import message_of
from bot.core.loosen.notes import notes_on
from bot.core.reports.names import short_name
from bot.features.loosen.evidence import Seen, SeenResults
from bot.work.commands.frame import Invocation
from bot.work.proposals.messages import inert
from bot.work.proposals.words import NO_CI

_ROWS = 40


def title(done: Sequence[Loosened]) -> str:
    what = split_test(done[0].test)[1] if len(done) == 1 else count(len(done), "test")
    return inert(f"Loosen the tolerance of {one_line(what, 180)}")


def body(
    done: Sequence[Loosened], evidence: SeenResults, on: Sequence[str], call: Invocation
) -> str:
    where = f", on {listing([md.code(name) for name in on])} only" if on else ""
    changed = [
        [
            md.code(one_line(each.test, 200)),
            md.code(each.keyword),
            f"{each.old:.3g}",
            f"{each.new:g}",
        ]
        for each in done
    ]
    is_own = any(seen.branch is None for seen in evidence.failures)
    blocks = [
        f"Gives {count(len(done), 'test')} the smallest rounded tolerance that is sure to pass "
        f"the errors below{where}. Asked for by {md.code(call.login)} in #{call.pull.number}.",
        md.table(["test", "tolerance", "old", "new"], changed),
        md.table(
            ["test", "job", "run for", "error", "how far off"],
            [_row(s, call) for s in evidence.failures[:_ROWS]],
        ),
        "**These errors are from that pull request's code, so check that it didn't cause them.**"
        if is_own
        else "",
        *notes_on(done, md.code),
        f"To take this to a release branch, comment {md.code('/firstfail cherry-pick BRANCH')}.",
        "" if call.project.edges.github.is_app else NO_CI,
    ]
    return "\n\n".join(filter(None, blocks))


def _row(seen: Seen, call: Invocation) -> list[str]:
    size = mismatch(message_of(seen.test))
    return [
        md.code(one_line(short_name(seen.test.id), 200)),
        md.link(md.code(seen.machine.job), seen.url),
        md.code(seen.branch) if seen.branch else f"#{call.pull.number}",
        f"{size.error:.3g}" if size and size.error else "",
        md.text(describe(size)) if size else "",
    ]

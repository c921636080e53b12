"""The comments that follow a skip through its life: trials, picks, reminders and removals."""

from collections.abc import Sequence
from datetime import date

from bot.core.base import markdown as md
from bot.core.base.plain import count, listing, one_line
from bot.core.config.model import Config
from bot.core.ledger.model import Skip
from bot.core.reports.model import Status
from bot.work.proposals.model import Proposal, ProposalKind, Proposed, Trial
from bot.work.proposals.words import results_table
from bot.work.ticket_links import ticket_link

TRIAL_MARKER = "<!-- firstfail:trial v1 -->"

_SHOWN = 10


def trial_comment(proposal: Proposal, trials: Sequence[Trial], sha: str) -> str:
    removal = proposal.kind is ProposalKind.UNSKIP
    wanted = Status.PASSED if removal else Status.SKIPPED
    if any(trial.status in (Status.FAILED, Status.ERROR) for trial in trials):
        verdict = "A test fails without its skip" if removal else "A test fails despite its skip"
    elif all(trial.status is wanted and not trial.unsettled for trial in trials):
        verdict = "CI ran what was skipped, and it passed" if removal else "CI confirms the skip"
    elif removal:
        verdict = "CI doesn't show that what was skipped ran and passed on every skipped platform"
    else:
        verdict = "CI doesn't confirm the skip"
    rows = [
        [
            md.code(one_line(trial.test, 300)),
            md.code(trial.platform) if trial.platform else "any",
            _trial_result(trial),
        ]
        for trial in trials[:50]
    ]
    table = md.table(["test", "platform", "result"], rows)
    return f"{TRIAL_MARKER}\n### {verdict}\n\n{table}\n\n<sub>commit {md.code(sha[:7])}</sub>"


def _trial_result(trial: Trial) -> str:
    if trial.status is None:
        return "unknown: no result lists it"
    result = f"{trial.status} in {listing([md.code(job) for job in trial.jobs], 3)}"
    silent = f"; no result from {count(trial.unsettled, 'job')} that didn't pass"
    return result + (silent if trial.unsettled else "")


def overtaken_comment(proposal: Proposal, config: Config) -> str:
    tickets = listing([ticket_link(ticket, config) for ticket in proposal.tickets], _SHOWN)
    if proposal.kind is ProposalKind.UNSKIP:
        news = f"A ticket of these skips ({tickets}) is open again, so they may still be needed."
    else:
        news = f"Every ticket of this skip ({tickets}) is now done, so it may not be needed."
    return f"<!-- firstfail:overtaken v1 -->\n{news}"


def picks_comment(results: Sequence[Proposed]) -> str:
    missed = listing([md.code(result.base) for result in results if not result.state.is_fine])
    return (
        f"<!-- firstfail:skip-picks v1 -->\n### This skip was not cherry-picked to {missed}\n\n"
        + results_table(results)
    )


def reminder_marker(repo: str) -> str:
    return f"<!-- firstfail:reminder v1 {repo} -->"


def reminder(repo: str, skips: Sequence[tuple[str, Skip]], today: date) -> str:
    days = max((today - (skip.added or today)).days for _, skip in skips)
    tests = count(len({skip.test for _, skip in skips}), "test has", "tests have")
    lines = [
        f"- {md.code(one_line(skip.test, 300))} on {md.code(branch)}" for branch, skip in skips
    ]
    blocks = [
        f"{reminder_marker(repo)}\nFor this issue, {tests} been skipped for {days} days.",
        "\n".join(lines[:50]),
        "A skip's removal is opened once all its tickets are known to be fixed, or by `/unskip`. "
        "This is the only reminder.",
    ]
    return "\n\n".join(blocks)


def still_skipped(results: Sequence[Proposed]) -> str:
    return (
        "<!-- firstfail:still-skipped v1 -->\n"
        "This issue is closed, but no removal of its skips was opened for these branches. "
        "One is opened once the reason below no longer applies, or when you comment `/unskip` on a "
        "pull request to the branch.\n\n" + results_table(results[:50])
    )

"""Whether a failure is the change's own, in words: for the headline, and with its counts."""

import re
from collections import Counter

from bot.core.base import markdown as md
from bot.core.base.plain import count, listing
from bot.core.history.model import Judgement, Share, Standing
from bot.core.history.words import in_a_row, is_hash, onset
from bot.features.summary.model import Failure, OnBase, Summary

_NOT_THIS = "so probably not this change"


def headline_verdict(summary: Summary) -> str:
    """Return the end of the headline."""
    failures = [each for each in summary.failures if each.standing is not Standing.INFRASTRUCTURE]
    standings = Counter(each.standing for each in failures)
    if not failures:
        return ""
    if summary.is_excused:
        if not standings[Standing.BROKEN]:
            is_proved = all(each.past and each.past.proofs for each in failures)
            return f"{'flaky' if is_proved else 'seems flaky'}, {_NOT_THIS}"
        also = " or flaky" if standings[Standing.FLAKY] else ""
        return f"{_broken(failures)}{also}, {_NOT_THIS}"
    if any(each.on_base is OnBase.WORSE for each in failures):
        return "new, as a mismatch is far larger than on the base branch"
    if standings[Standing.NEW] == len(failures):
        return _new(summary, failures)
    if standings[Standing.NEW]:
        new = standings[Standing.NEW]
        return f"{new} of the {len(failures)} errors {'is' if new == 1 else 'are'} new"
    if 0 < (same := standings[Standing.BROKEN]) < len(failures):
        return f"the base branch has {same} of the {len(failures)} errors too"
    if not any(each.past for each in failures):
        return ""
    return f"unknown whether {'this change is the cause' if summary.on_pull else 'it is new'}"


def past_sentence(failure: Failure) -> str:
    past = failure.past
    if not (past and (past.on_branch.of or past.on_pulls.of)):
        return ""
    if failure.standing is Standing.BROKEN and past.streak:
        runs = md.link(f"{in_a_row(past.streak)} on {md.code(past.branch or '')}", failure.page)
        return f"**Broken:** it failed in {runs}. {onset(past.streak)}"
    if failure.standing is Standing.BROKEN:
        return ""
    is_unlike = failure.on_base in (OnBase.DIFFERENT, OnBase.UNCLEAR) and past.streak
    if failure.standing is Standing.UNKNOWN and (is_unlike or failure.on_base is OnBase.NOT_RUN):
        return ""  # the history keeps too little to see what the base branch's own run shows
    leads = {Standing.FLAKY: "Flaky" if past.proofs else "Seems flaky", Standing.NEW: "New"}
    proofs = f", and passed on the same code {_times(past.proofs)}" if past.proofs else ""
    again = " This branch's previous run failed like this too." if past.repeats else ""
    shares = _shares(past, failure.page)
    if past.is_vague:
        said = f"it failed in {shares}, but the errors say too little to be compared."
    else:
        said = f"it failed like this in {shares}{proofs}.{again}"
    return f"**{leads.get(failure.standing, 'Unknown')}:** {said}"


def past_in_brief(failure: Failure) -> str:
    if failure.standing is not Standing.FLAKY:
        return ""
    return "flaky" if failure.past and failure.past.proofs else "seems flaky"


def _broken(failures: list[Failure]) -> str:
    """Say since when the base branch is broken.

    A headline is plain text too, so it names only a branch that needs no escaping.
    """
    pasts = [each.past for each in failures if each.standing is Standing.BROKEN]
    streaks = [past.streak for past in pasts if past and past.streak]
    branch = pasts[0].branch if pasts[0] else None
    commits = {streak.first.commit or "" for streak in streaks}
    is_known = len(streaks) == len(pasts) and len(commits) == 1 and all(map(is_hash, commits))
    if not (is_known and re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9./-]{0,60}", branch or "")):
        return (
            "broken on the base branch too"
            if failures[0].base
            else "failing on earlier commits too"
        )
    return (
        f"broken on {branch} since {commits.pop()[:7]}{'' if streaks[0].before else ' or earlier'}"
    )


def _new(summary: Summary, failures: list[Failure]) -> str:
    if all(each.base and each.base.shows_new for each in failures):
        jobs = "job" if len(summary.cascades) == 1 else "jobs"
        return f"new, as the failed {jobs} passed on the base branch"
    is_on_branch = all(each.past and each.past.branch == each.run.head_branch for each in failures)
    return "new on this branch, and unconfirmed" if is_on_branch and not summary.on_pull else "new"


def _shares(past: Judgement, page: str | None) -> str:
    parts = []
    if past.on_branch.of:
        parts.append(f"{_of(past.on_branch, 'run')} on {md.code(past.branch or '')}")
    if past.on_pulls.of:
        branches = _of(past.on_pulls, "other branch", "other branches")
        parts.append(branches if past.counts_branches else _of(past.on_pulls, "other pull request"))
    return listing([md.link(parts[0], page), *parts[1:]])


def _of(share: Share, noun: str, plural: str | None = None) -> str:
    return f"{share.failed} of the last {count(share.of, noun, plural)}"


def _times(number: int) -> str:
    return "once" if number == 1 else f"{number} times"

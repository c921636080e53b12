"""The status in plain text: the sentences that the page shares, and the terminal's answer."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from bot.core.base.plain import count, listing, one_line, table
from bot.core.base.secrets import redact
from bot.core.history.breakages import Breakage
from bot.core.history.flakes import Flake
from bot.core.history.words import is_hash
from bot.features.dashboard.overview import Overview, Skips

TESTS_NAMED = 3
CAUSES = {
    "failed": "Failed",
    "timeout": "Timed out",
    "infrastructure": "Infrastructure",
    "fail_fast": "Cancelled after a failure",
    "dependency": "Needed a job that didn't pass",
    "gate": "Summing up other jobs",
    "superseded": "Replaced by a newer run",
    "cancelled_by_actor": "Cancelled on request",
    "unknown": "Cancelled, cause unknown",
}


def moment(seconds: float) -> str:
    time = datetime.fromtimestamp(seconds, UTC)
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


def short(commit: str | None) -> str:
    return one_line((commit or "")[:7] if is_hash(commit) else commit or "unknown", 40)


def verdict(overview: Overview) -> str:
    if overview.state != "red":
        said = "is green" if overview.state == "green" else "has no results yet"
        return f"{overview.branch} {said}"
    streaks = overview.red_streaks
    if all(streak.length < 2 for streak in streaks):
        return f"{overview.branch} is red, but it may be a flake"
    oldest = min(streaks, key=lambda streak: streak.first.started)
    bound = "" if oldest.before and len(streaks) == overview.red_jobs else " or earlier"
    return f"{overview.branch} is red since {moment(oldest.first.started)}{bound}"


def whose(breakage: Breakage) -> str:
    streak, first = breakage.streak, short(breakage.streak.first.commit)
    if streak.before is None:
        return f"It began with {first} or earlier."
    if streak.is_same_commit:
        return f"No commit is to blame: {first} had run without it."
    if not streak.culprit:
        return f"It began after {short(streak.before.commit)}, with {first} at the latest."
    by = f" by {streak.first.actor}" if streak.first.actor else ""
    return f"It began with {first}{by}" + (f": {streak.first.title}" if streak.first.title else ".")


def extent(breakage: Breakage) -> str:
    if (length := breakage.streak.length) < 2:
        return "One run so far, so it is unconfirmed."
    bound = "" if breakage.streak.before else "At least "
    hit = f", and {count(breakage.pulls, 'pull request')}" if breakage.pulls else ""
    return f"{bound}{length} runs in a row{hit}."


def minutes(flake: Flake) -> str:
    return "unknown" if flake.minutes is None else f"{flake.minutes:,}"


def as_text(repo: str, overview: Overview, skips: Skips) -> str:
    if overview.newest is None:
        return f"{repo} has no history yet. Fill it with: firstfail history backfill {repo}"
    lines = [f"{repo}: {verdict(overview)}", *_lines(overview, skips)]
    return "\n".join(redact(line) for line in lines)


def as_json(repo: str, overview: Overview, skips: Skips) -> dict[str, Any]:
    def when(seconds: float | None) -> str | None:
        return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}" if seconds else None

    broken = [
        {
            "tests": each.tests,
            "jobs": each.jobs,
            "message": each.fault.message and redact(each.fault.message),
            "since": when(each.streak.first.started),
            "runs": each.streak.length,
            "after": each.streak.before and each.streak.before.commit,
            "first": each.streak.first.commit,
            "culprit": each.streak.culprit,
            "pulls": each.pulls,
            "url": each.streak.last.url,
        }
        for each in overview.breakages
    ]
    counts = ("test", "jobs", "failed_runs", "runs", "proofs", "minutes")
    return {
        "source": repo,
        "branch": overview.branch,
        "state": overview.state,
        "newest": when(overview.newest),
        "red_jobs": overview.red_jobs,
        "broken": broken,
        "more_broken": overview.more_breakages,
        "flakes": [{name: getattr(each, name) for name in counts} for each in overview.flakes],
        "waste": {"since": when(overview.waste_since), **msgspec.to_builtins(overview.waste)},
        "skips": None if skips.note and not skips.listed else msgspec.to_builtins(skips.listed),
    }


def _lines(overview: Overview, skips: Skips) -> Iterator[str]:
    yield f"The history ends at {moment(overview.newest or 0)}."
    if overview.red_jobs:
        yield f"The newest result of {count(overview.red_jobs, 'job')} is a failure."
    for each in overview.breakages:
        tests = f"{listing(each.tests, TESTS_NAMED)} in " if each.tests else ""
        yield f"\nFAILED {one_line(tests + listing(each.jobs, TESTS_NAMED))}"
        yield from [f"  {one_line(each.fault.message)}"] if each.fault.message else []
        yield f"  {extent(each)} {one_line(whose(each))}"
    if overview.more_breakages:
        yield f"\n... and {count(overview.more_breakages, 'more failure')}."
    if overview.flakes:
        rows = [
            [f"{f.failed_runs} of {f.runs}", str(f.proofs), minutes(f), f.test or f.jobs[0]]
            for f in overview.flakes
        ]
        yield from ["", *table([["FAILED RUNS", "PROOFS", "MINUTES", "FLAKE"], *rows])]
    if (losses := overview.waste.by_cause) and overview.waste.has_times:
        rows = [
            [
                CAUSES.get(x.name, x.name),
                f"{x.jobs + x.victims:,}",
                f"{x.minutes + x.victim_minutes:,}",
            ]
            for x in losses
        ]
        yield from ["", *table([["RUNNER TIME LOST", "JOBS", "MINUTES"], *rows])]
        yield f"On every branch and pull request, since {moment(overview.waste_since or 0)}."
    yield f"\n{skips.note or count(len(skips.listed), 'skip') + ' in the ledger.'}"

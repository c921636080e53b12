"""One job in full, for `/why JOB`."""

from collections.abc import Iterator

from bot.core.base import markdown as md
from bot.core.base.plain import count
from bot.core.config.model import Config
from bot.core.logs.model import LogFacts
from bot.core.runs.verdicts import Cause, Verdict
from bot.features.summary.comment.asides import asides, gaps_block
from bot.features.summary.comment.detail import Detail
from bot.features.summary.comment.failures import (
    failure_blocks,
    failure_line,
    failure_lists,
    job_link,
)
from bot.features.summary.comment.next_step import reproduce
from bot.features.summary.comment.stopped import evidence, followers_block
from bot.features.summary.model import Summary

_FULL = Detail(in_full=5, listed=30, lines=20, tests=10, names=100, items=5)
_OUTCOMES = {
    Cause.FAIL_FAST: "was cancelled after the failure of {}, so it has no result",
    Cause.DEPENDENCY: "didn't run, because {} didn't succeed",
    Cause.GATE: "failed only because {} did",
    Cause.SUPERSEDED: "was replaced by a newer run",
    Cause.CANCELLED_BY_ACTOR: "was cancelled by {}",
    Cause.UNKNOWN: "stopped for an unknown reason",
    Cause.PASSED: "passed",
    Cause.SKIPPED: "was skipped",
    Cause.RUNNING: "hasn't ended yet",
}


def root_in_full(verdict: Verdict, log: LogFacts, summary: Summary, config: Config) -> str:
    """Describe one failed job at length, for `/why`. `summary` is of this root alone."""
    return "\n\n".join(filter(None, _blocks(verdict, log, summary, config)))


def other_in_full(verdict: Verdict) -> str:
    because = md.code(verdict.because) if verdict.because else "another job"
    outcome = _OUTCOMES[verdict.cause].format(because)
    return f"{job_link(verdict)} {outcome}. {evidence([verdict])}".strip()


def _blocks(verdict: Verdict, log: LogFacts, summary: Summary, config: Config) -> Iterator[str]:
    shown, rest = summary.failures[: _FULL.in_full], summary.failures[_FULL.in_full :]
    for failure in shown:
        yield from failure_blocks(failure, config, _FULL)
        yield reproduce(failure)
        yield from failure_lists(failure, config, _FULL)
    if rest:
        lines = [failure_line(failure, config) for failure in rest[: _FULL.listed]]
        lines += [f"- and {len(rest) - len(lines)} more"] if len(rest) > len(lines) else []
        yield md.details(count(len(rest), "more failure"), "\n".join(lines))
    if log.excerpt and not any(failure.excerpt for failure in shown):
        yield md.details("Lines from the log", md.fence(line.text[:240] for line in log.excerpt))
    yield "It is allowed to fail, so this doesn't fail the run." if verdict.allowed else ""
    yield from asides(summary, _FULL)
    yield followers_block(summary.cascades, _FULL)
    yield gaps_block(summary.gaps, _FULL)

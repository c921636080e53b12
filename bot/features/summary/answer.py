"""The answer of `firstfail explain`, for programs and for a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from bot.core.accuracy.words import describe
from bot.core.base.plain import clean, count, one_line
from bot.core.runs.verdicts import Cause, Verdict
from bot.features.summary.comment.headline import headline
from bot.features.summary.comment.stopped import shared_evidence
from bot.features.summary.model import Cascade, Failure, OnBase, Summary
from bot.work.findings.model import Findings

_CAUSES = {
    Cause.TIMEOUT: "timed out",
    Cause.INFRASTRUCTURE: "infrastructure fault",
    Cause.FAIL_FAST: "cancelled because {} failed",
    Cause.DEPENDENCY: "never ran, since it needs {}",
    Cause.GATE: "failed only because {} didn't succeed",
    Cause.SUPERSEDED: "replaced by a newer run",
    Cause.CANCELLED_BY_ACTOR: "cancelled by {}",
    Cause.UNKNOWN: "cause unknown",
}
_ON_BASE = {
    OnBase.SAME: "The base branch has the same failure.",
    OnBase.PARTLY: "The base branch has part of this failure.",
    OnBase.WORSE: "The mismatch is far larger than on the base branch.",
    OnBase.DIFFERENT: "It also fails on the base branch, but in another way.",
    OnBase.UNCLEAR: "It also fails on the base branch, but the errors can't be compared.",
    OnBase.JOB_RED: "The job is also red on the base branch, but nothing shows this error there.",
    OnBase.OTHER_JOB: "The base branch has this error only in another job.",
    OnBase.NOT_RUN: "The step that failed was skipped on the base branch.",
    OnBase.RETRIED: "The job passed on the base branch, but only on a re-run.",
    OnBase.PASSED: "The same job passed on the base branch.",
}


def as_json(findings: Sequence[Findings], summary: Summary) -> dict[str, Any]:
    return {
        "summary": headline(summary),
        "roots": [root.job.name for found in findings for root in found.explanation.roots],
        "jobs": [_job(v, found) for found in findings for v in found.explanation.verdicts],
        "run_error": "\n".join(error for _, error in summary.run_errors) or None,
        "unread": list(summary.gaps),
    }


def as_text(summary: Summary, asked: Verdict | None = None) -> str:
    """Write the summary for a terminal.

    `asked` is the job that a URL pointed at, whose own verdict comes first.
    """
    blocks = [[headline(summary)]]
    if asked:
        blocks.insert(0, [*_verdict(asked)])
    told: set[Verdict] = set()
    blocks += [[*_failure(failure, told)] for failure in summary.failures]
    unread = summary.unread_tests.items()
    blocks.append([f"{job.name}: {count(n, 'more failing test')}, not read" for job, n in unread])
    blocks += [[*_followers(cascade)] for cascade in summary.cascades]
    blocks += [[f"{run.name or 'The workflow'}:", *_indent(e)] for run, e in summary.run_errors]
    blocks += [[*_group(group.verdicts)] for group in summary.stopped]
    blocks += [[*_verdict(verdict)] for verdict in summary.allowed]
    blocks.append([f"{_label(root)}, and is running again" for root in summary.rerunning])
    blocks.append([f"{job.name}: passed on a re-run" for job in summary.passed_on_rerun])
    blocks.append([f"{c.name}: failed outside Actions {c.url or ''}" for c in summary.other_checks])
    blocks.append([f"{job.name}: this report is red" for job in summary.red_reports])
    blocks.append([f"Note: {gap}" for gap in summary.gaps])
    return clean("\n\n".join("\n".join(block) for block in blocks if block))


def _job(verdict: Verdict, found: Findings) -> dict[str, Any]:
    answer = {
        "name": verdict.job.name,
        "cause": verdict.cause.value,
        "because": verdict.because,
        "allowed": verdict.allowed,
        "inferred": verdict.inferred,
        "evidence": list(verdict.evidence),
        "step": verdict.step and verdict.step.name,
        "url": verdict.job.url,
        "workflow": found.explanation.run.name,
    }
    if log := found.logs.get(verdict.job):
        return answer | {
            "excerpt": [{"line": line.number, "text": line.text} for line in log.excerpt],
            "tests": [{"id": test.id, "message": test.message} for test in log.tests],
        }
    return answer


def _failure(failure: Failure, told: set[Verdict]) -> Iterator[str]:
    """`told` holds the jobs whose evidence and link were given under an earlier failure."""
    for root in failure.roots:
        yield from [_label(root)] if root in told else _verdict(root)
        told.add(root)
    for note in failure.tests:
        facts = [describe(note.mismatch)] if note.mismatch else []
        facts += [f"tracked in {ticket}" for ticket in note.tickets or ()]
        yield f"  FAILED {note.test.id}" + (f" ({'; '.join(facts)})" if facts else "")
    if more := failure.test_count - len(failure.tests):
        yield f"  and {count(more, 'more failing test')}"
    yield from (f"         | {line}" for line in failure.error)
    yield from (f"  {line.number:>6} | {line.text}" for line in failure.excerpt)
    if failure.on_base:
        yield f"  {_ON_BASE[failure.on_base]}"


def _followers(cascade: Cascade) -> Iterator[str]:
    if victims := cascade.victims:
        lost = f", {count(cascade.minutes_lost, 'runner minute')}" if cascade.minutes_lost else ""
        inferred = " (inferred)" if any(victim.inferred for victim in victims) else ""
        root = one_line(cascade.root.job.name)
        yield f"{root} cancelled {count(len(victims), 'job')}{lost}{inferred}:"
        yield from (f"  {one_line(victim.job.name)}" for victim in victims)
    yield from map(_label, cascade.blocked)


def _verdict(verdict: Verdict) -> Iterator[str]:
    yield _label(verdict)
    yield from (f"  {one_line(sentence)}" for sentence in verdict.evidence)
    if verdict.job.url:
        yield f"  {verdict.job.url}"


def _group(verdicts: Sequence[Verdict]) -> Iterator[str]:
    yield f"{count(len(verdicts), 'job')}: {_cause(verdicts[0])}"
    yield from (f"  {one_line(sentence)}" for sentence in shared_evidence(verdicts))
    yield from (f"    {one_line(verdict.job.name)}" for verdict in verdicts)


def _label(verdict: Verdict) -> str:
    return f"{one_line(verdict.job.name)}: {_cause(verdict)}"


def _cause(verdict: Verdict) -> str:
    marks = {"inferred": verdict.inferred, "allowed to fail": verdict.allowed}
    said = _CAUSES.get(verdict.cause, verdict.cause.value).format(verdict.because or "another job")
    return said + "".join(f" ({mark})" for mark, applies in marks.items() if applies)


def _indent(text: str) -> list[str]:
    return [f"  {line}" for line in text.splitlines()]

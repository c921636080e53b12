"""What `firstfail log` prints."""

from collections.abc import Iterator, Sequence

from bot.core.accuracy.identity import identify
from bot.core.base.plain import clean, count, listing, one_line
from bot.core.logs.excerpt import shorten
from bot.core.logs.jobs import unlike, worth_showing
from bot.core.logs.model import MAX_EXCERPT, FailingTest, JobLog, LogFacts

_TESTS_SHOWN = 20


def as_json(source: str, jobs: Sequence[JobLog]) -> dict[str, object]:
    """A run's failed jobs share the excerpt, and `jobs` has the whole answer for each."""
    if len(jobs) == 1:
        named = {"job": jobs[0].job} if jobs[0].job else {}
        return {"source": source, **named, **_fields(jobs[0].facts)}
    shown = worth_showing(jobs)
    quoted = unlike(shown)[:MAX_EXCERPT]
    signatures = {job.facts.signature for job in shown}
    return {
        "source": source,
        "excerpt": [
            {"line": line.number, "text": line.text, "job": job.job}
            for job in quoted
            for line in shorten(job.facts.excerpt, MAX_EXCERPT // len(quoted))
        ],
        "tests": [{**_test(test), "job": job.job} for job in shown for test in job.facts.tests],
        "test_count": sum(job.facts.test_count for job in shown),
        "signature": signatures.pop() if len(signatures) == 1 else None,
        "command": None,
        "artifact_ids": [number for job in jobs for number in job.facts.artifact_ids],
        "jobs": [{"job": job.job, **_fields(job.facts)} for job in shown],
    }


def as_text(source: str, jobs: Sequence[JobLog]) -> str:
    shown = [job for job in worth_showing(jobs) if job.facts.excerpt or job.facts.tests or job.job]
    sections = ["\n".join(_section(source, job)) for job in shown]
    stopped = [job.job for job in jobs if job.job and job.facts.outcome and job not in shown]
    if stopped:
        sections.append(f"Stopped without an error of their own: {one_line(listing(stopped, 10))}")
    return "\n\n".join(sections) or f"{one_line(source)}: no failure found"


def _fields(facts: LogFacts) -> dict[str, object]:
    return {
        "excerpt": [{"line": line.number, "text": line.text} for line in facts.excerpt],
        "tests": list(map(_test, facts.tests)),
        "test_count": facts.test_count,
        "signature": facts.signature,
        "command": facts.script,
        "artifact_ids": facts.artifact_ids,
    }


def _test(test: FailingTest) -> dict[str, object]:
    return {
        "id": test.id,
        "message": test.message,
        "accuracy": identify(test.message).mismatch is not None,
        "runner": test.runner,
        "command": test.command,
        "path": test.path,
    }


def _section(source: str, job: JobLog) -> Iterator[str]:
    facts = job.facts
    yield one_line(f"{source}: {job.job}" if job.job else source)
    yield from _excerpt(facts)
    if facts.tests:
        yield from _tests(facts)
    elif facts.script:
        yield "\nThe step ran:"
        yield from (f"  $ {line}" for line in facts.script.split("\n"))


def _excerpt(facts: LogFacts) -> Iterator[str]:
    width = max((len(str(line.number)) for line in facts.excerpt), default=0)
    previous = None
    for line in facts.excerpt:
        if previous is not None and line.number > previous + 2:  # one missing line is a blank
            yield f"  {'…':>{width}}"
        yield f"  {line.number:>{width}}  {clean(line.text)}"
        previous = line.number


def _tests(facts: LogFacts) -> Iterator[str]:
    yield f"\n{count(facts.test_count, 'failing test')}"
    shown = facts.tests[:_TESTS_SHOWN]
    for test in shown:
        error = identify(test.message)
        yield f"  {one_line(test.id)}{' (numerical mismatch)' if error.mismatch else ''}"
        if text := error.text or test.message:
            yield f"    {one_line(text, 160)}"
        if test.command:
            yield f"    $ {test.command}"
    if facts.test_count > len(shown):
        yield f"  and {facts.test_count - len(shown):,} more"

"""One failure: its jobs, its error, its tests, and what is known of it elsewhere."""

from collections.abc import Iterator, Sequence

from bot.core.accuracy.words import describe
from bot.core.base import markdown as md
from bot.core.base.plain import count, listing, one_line
from bot.core.config.model import Config
from bot.core.logs.excerpt import shorten
from bot.core.logs.model import LogLine
from bot.core.runs.choosing import queued_pull
from bot.core.runs.verdicts import Cause, Verdict
from bot.core.runs.wordings import MessageKind
from bot.features.summary.comment.base import base_in_brief, base_sentence
from bot.features.summary.comment.detail import Detail
from bot.features.summary.comment.headline import ROOT_VERBS
from bot.features.summary.comment.standing import past_in_brief, past_sentence
from bot.features.summary.comment.stopped import evidence, job_names
from bot.features.summary.model import Failure, TestNote
from bot.work.ticket_links import ticket_link

_INLINE = 3
"""How many jobs, tests or tickets a sentence names."""
_WIDTH = 240


def failure_blocks(failure: Failure, config: Config, detail: Detail) -> Iterator[str]:
    first = failure.roots[0]
    yield _what_happened(failure)
    is_plain = first.cause is Cause.FAILED and not (
        first.inferred or MessageKind.LOW_DISK in failure.said
    )
    if failure.cause is first.cause and not is_plain:
        yield evidence(failure.roots)
    if failure.error or failure.excerpt:
        yield md.fence(line[:_WIDTH] for line in _quote(failure, detail.lines))
    if 1 < failure.test_count <= _INLINE:
        yield _test_list(failure, config, detail)
    facts = [_other_jobs(failure), base_sentence(failure), past_sentence(failure)]
    facts.append(_tickets(failure, config))
    facts.append("It went wrong in an earlier attempt too." if failure.repeated else "")
    yield " ".join(filter(None, facts))


def failure_lists(failure: Failure, config: Config, detail: Detail) -> Iterator[str]:
    """The folded lists of jobs and tests that are too many for its sentence."""
    if len(failure.roots) > _INLINE and detail.names:
        names = job_names([root.job.name for root in failure.roots], detail)
        yield md.details(f"The {count(len(failure.roots), 'job')}", names)
    if failure.test_count > _INLINE:
        title = f"The {count(failure.test_count, 'test')}"
        yield md.details(title, _test_list(failure, config, detail))


def failure_line(failure: Failure, config: Config) -> str:
    """An item of a list, for a failure that isn't shown in full."""
    jobs = listing([job_link(root) for root in failure.roots], 2)
    tests = _tests_in_brief(failure)
    said = next(iter(_quote(failure, 1)), "").strip()
    mismatch = failure.tests[0].mismatch if failure.tests else None
    what = md.text(describe(mismatch)) if mismatch else md.code(one_line(said, 160)) if said else ""
    notes = "; ".join(
        filter(
            None,
            [past_in_brief(failure) or base_in_brief(failure), _tracked(failure.tests, config)],
        )
    )
    subject = f"{tests} in {jobs}" if tests else f"{jobs} {ROOT_VERBS[failure.cause]}"
    return f"- {subject}{': ' + what if what else ''}{f' ({notes})' if notes else ''}"


def job_link(verdict: Verdict) -> str:
    return md.link(md.code(verdict.job.name), verdict.url)


def test_name(test: str) -> str:
    return md.code(one_line(test, 300))


def step_names(steps: Sequence[str]) -> str:
    names = listing([md.code(one_line(step, 120)) for step in steps], _INLINE)
    return f"the {'step' if len(steps) == 1 else 'steps'} {names}"


def _what_happened(failure: Failure) -> str:
    roots = failure.roots
    line = f"{listing([job_link(root) for root in roots], _INLINE)} {ROOT_VERBS[failure.cause]}"
    if failure.test_count == 1:
        line += f" in {test_name(failure.tests[0].test.id)}{_size(failure.tests[0], ', ')}"
    elif failure.tests:
        alike = " with the same error" if failure.cause is Cause.FAILED else ""
        bound = "at least " if failure.may_have_more else ""
        line += f" in {bound}{count(failure.test_count, 'test')}{alike}"
    else:
        line += " in the same way" if len(roots) > 1 and failure.cause is Cause.FAILED else ""
        steps, *others = {_steps_of(root) for root in roots}
        line += f" at {step_names(steps)}" if steps and not others else ""
        code = failure.said.get(MessageKind.EXIT_CODE)
        if code and code.detail != "1" and failure.cause is Cause.FAILED and len(steps) < 2:
            line += f" with exit code {code.detail}"
    return f"In the merge queue, {line}." if queued_pull(failure.run) else f"{line}."


def _steps_of(root: Verdict) -> tuple[str, ...]:
    """Where several steps failed, the quoted error may be from any of them."""
    if root.cause is Cause.FAILED and len(root.job.failed_steps) > 1:
        return tuple(root.job.failed_steps)
    return (root.step.name,) if root.step else ()


def _size(note: TestNote, lead: str) -> str:
    return (
        f"{lead}a numerical mismatch: {md.text(describe(note.mismatch))}" if note.mismatch else ""
    )


def _quote(failure: Failure, limit: int) -> list[str]:
    if not failure.error:
        return list(_with_gaps(shorten(failure.excerpt, limit)))
    return [*failure.error[:limit], *(["…"] if len(failure.error) > limit else [])]


def _with_gaps(lines: Sequence[LogLine]) -> Iterator[str]:
    for previous, line in zip([None, *lines], lines, strict=False):
        if previous and line.number > previous.number + 3:  # more than blank lines between
            yield "…"
        yield line.text


def _tests_in_brief(failure: Failure) -> str:
    if not failure.tests:
        return ""
    first, more = test_name(failure.tests[0].test.id), failure.test_count - 1
    return f"{first} and {count(more, 'more test')}" if more else first


def _test_list(failure: Failure, config: Config, detail: Detail) -> str:
    shown = failure.tests[: detail.tests]
    lines = []
    for note in shown:
        facts = [md.text(describe(note.mismatch))] if note.mismatch else []
        about = "; ".join(filter(None, [*facts, _tracked([note], config)]))
        lines.append(f"- {test_name(note.test.id)}{': ' + about if about else ''}")
    if more := failure.test_count - len(shown):
        lines.append(f"- and {count(more, 'more failing test')}")
    return "\n".join(lines)


def _other_jobs(failure: Failure) -> str:
    """Say in which other jobs the first test passed or was skipped."""
    if not failure.tests or not ((note := failure.tests[0]).passed_in or note.skipped_in):
        return ""
    places = {"passed in": note.passed_in, "was skipped in": note.skipped_in}
    clauses = [f"{verb} {_names(names)}" for verb, names in places.items() if names]
    if note.no_result_in:
        clauses.append(f"has no result from {count(len(note.no_result_in), 'cancelled job')}")
    subject = "It" if failure.test_count == 1 else "The first test"
    return f"{subject} {'; it '.join(clauses)}."


def _tickets(failure: Failure, config: Config) -> str:
    """Name a single test's tickets.

    Several tests have their tickets in their list. Only a mismatch is expected to have one.
    """
    if failure.test_count != 1:
        return ""
    if tracked := _tracked(failure.tests, config):
        return f"T{tracked[1:]}."
    if failure.tests[0].mismatch and failure.tests[0].tickets is not None:
        return f"No ledger entry or open issue labelled {md.code(config.tickets.label)} names it."
    return ""


def _tracked(notes: Sequence[TestNote], config: Config) -> str:
    """Name the tests' tickets, if each test has one."""
    if not notes or not all(note.tickets for note in notes):
        return ""
    tickets = dict.fromkeys(ticket for note in notes for ticket in note.tickets or ())
    return f"tracked in {listing([ticket_link(ticket, config) for ticket in tickets], _INLINE)}"


def _names(names: Sequence[str]) -> str:
    return listing([md.code(name) for name in names], _INLINE)

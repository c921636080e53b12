"""A ticket for a lasting failure. Its evidence is written once, and its status kept current."""

import re

from bot.core.accuracy.words import describe
from bot.core.base import markdown as md
from bot.core.base.plain import count, listing, one_line
from bot.core.base.pulls import Issue
from bot.core.history.breakages import Breakage
from bot.core.history.model import digest
from bot.core.history.words import commit_name, in_a_row, onset
from bot.work.commands.model import to_type
from bot.work.context import Project
from bot.work.findings.tracking import FILED_MARKER

_MARKER = re.compile(rf"{re.escape(FILED_MARKER)} (\d+) ([0-9a-f ]+) -->")
_START, _END = "<!-- firstfail:status -->", "<!-- firstfail:status-end -->"
_TESTS = 20


def subjects(breakage: Breakage) -> list[str]:
    """Return the digests by which a ticket is found again: of its tests, or else its error."""
    names = breakage.tests[:_TESTS] or [breakage.fault.identity or breakage.jobs[0]]
    return [digest(name) for name in names]


def is_ours(issue: Issue) -> bool:
    return _MARKER.match(issue.body) is not None


def is_about(issue: Issue, breakage: Breakage) -> bool:
    found = _MARKER.match(issue.body)
    return found is not None and not set(found[2].split()).isdisjoint(subjects(breakage))


def began_at(issue: Issue) -> float:
    found = _MARKER.match(issue.body)
    return int(found[1]) + 1 if found else 0


def title(breakage: Breakage, branch: str) -> str:
    tests = breakage.tests
    name = one_line(tests[0] if tests else breakage.jobs[0], 180)
    subject = (
        f"{name} and {count(len(tests) - 1, 'more test')} fail" if tests[1:] else f"{name} fails"
    )
    return md.defuse(f"{subject} on {branch}")


def body(breakage: Breakage, project: Project) -> str:
    first, fault, tests = breakage.streak.first, breakage.fault, breakage.tests
    jobs = listing([md.code(job) for job in breakage.jobs], 5)
    blocks = [
        f"{FILED_MARKER} {int(first.started)} {' '.join(subjects(breakage))} -->\n"
        f"A failure in {jobs} has lasted on {md.code(project.main)} since "
        f"{md.link('this run', first.url)}. {onset(breakage.streak)}",
        "\n".join(f"- {md.code(test)}" for test in tests[:_TESTS]),
        f"{count(len(tests) - _TESTS, 'more test')} fail with them." if tests[_TESTS:] else "",
    ]
    if fault.message and not (first.private and project.is_public):
        blocks.append(md.fence([fault.message]))
    if fault.size:
        blocks.append(f"It is a numerical mismatch: {md.text(describe(fault.size))}.")
    if tests:
        label = md.code(project.config.tickets.label)
        skip = to_type("skip", project.config)
        blocks.append(
            f"This ticket starts no skip by itself. For one, comment {skip}"
            + (f", or add the label {label}." if fault.size else ".")
        )
    return "\n\n".join(filter(None, blocks))


def status(breakage: Breakage | None, branch: str, page: str | None) -> str:
    more = f" {md.link('The status page', page)} has more." if page else ""
    if breakage is None:
        return (
            f"**Status:** no current result on {md.code(branch)} has this failure. Close this "
            f"ticket if it was fixed, and not if it was skipped.{more}"
        )
    last = breakage.streak.last
    hit = f" It has hit {count(breakage.pulls, 'pull request')}." if breakage.pulls else ""
    return (
        f"**Status:** it failed in {in_a_row(breakage.streak)} on {md.code(branch)}, "
        f"{md.link('the newest', last.url)} at {commit_name(last.commit)}.{hit}{more}"
    )


def with_status(text: str, status: str) -> str:
    """Update the status in a ticket's description, and keep what people have added."""
    before, _, rest = text.partition(_START)
    return f"{before.rstrip()}\n\n{_START}\n{status}\n{_END}{rest.partition(_END)[2]}"

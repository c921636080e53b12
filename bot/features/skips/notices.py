"""What a maintainer is told when a skip is held back, or has no effect."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256

from bot.core.base import markdown as md
from bot.core.base.plain import count, listing, one_line
from bot.core.base.pulls import Comment
from bot.core.base.tickets import Ticket
from bot.core.config.model import CONFIG_PATH, Config
from bot.features.skips.held_back import HeldBack, Why
from bot.work.commands.model import to_type
from bot.work.ticket_links import ticket_link

_MARKER = "<!-- firstfail:held-back v1 "
_SHOWN, _LINES = 10, 12
_NO_EFFECT = (Why.SKIP_HAD_NO_EFFECT, Why.HAND_SKIP_HAD_NO_EFFECT, Why.NOT_EXPORTED)
_ABOUT_THE_ERROR = (Why.WORSE, Why.DIFFERENT, Why.UNEXPECTED_NAN, Why.NOT_NUMERICAL)
_REASONS = {
    Why.NOT_NUMERICAL: "The error isn't recognised as a numerical mismatch.",
    Why.WORSE: "This is much worse than the failure that the ticket is about, so it may be a "
    "regression.",
    Why.MILDER: "This is under a tenth of the error that the ticket is about, so it may have "
    "another cause.",
    Why.DIFFERENT: "This is not the error that the ticket is about, so it may be a regression.",
    Why.UNEXPECTED_NAN: "The ticket doesn't mention NaN or infinity, so this may be a regression.",
    Why.OTHER_PLATFORM: "The ticket is about {}. Nothing shows that this job ran there, and the "
    "ticket has no figures to compare the error with.",
    Why.UNKNOWN_PLATFORM: "No platform matches this job's hardware, so a skip would reach other "
    f"machines too. Add one under `platforms` in `{CONFIG_PATH}`.",
    Why.PASSES_THERE: "A skip would also disable the test in {}, which didn't fail in this way. "
    f"No platform tells the jobs apart: add one under `platforms` in `{CONFIG_PATH}`, or name a "
    "version, as in `--on cuda+torch>=2.11`.",
    Why.UNTRUSTED_ISSUE: "Only an issue by someone with write permission starts a skip by itself.",
    Why.MAY_BE_FIXED: "A later commit may have fixed it. The next failing run starts a skip.",
    Why.TOO_MANY_FAILURES: "{} tests failed in this run, which is over `skips.max_failures`.",
    Why.DECLINED: "#{} proposed this skip, and was closed without being merged.",
    Why.REFUSED: "The pull request couldn't be made: {}",
    Why.SKIP_HAD_NO_EFFECT: "The ledger and the source skip it {}, and yet it ran. Check that the "
    "skip's condition holds in this job, and that its test runner obeys the skip.",
    Why.HAND_SKIP_HAD_NO_EFFECT: "The skip at {} is meant for this platform, and yet the test ran. "
    "Check that its condition holds in this job.",
    Why.NOT_EXPORTED: "The ledger skips it {}, and yet it ran. For a test that isn't Python, the "
    "job must pass the output of `firstfail skip export` to its test runner.",
}


def untold(held: Sequence[HeldBack], branch: str, mine: Sequence[Comment]) -> list[HeldBack]:
    """Leave out what our comments have said, so that a nightly failure is reported once."""
    markers = (each.body.partition("\n")[0] for each in mine if each.body.startswith(_MARKER))
    told = {word for marker in markers for word in marker.split()}
    return [each for each in held if _digest(each, branch) not in told]


def comment(held: Sequence[HeldBack], branch: str, run_url: str, config: Config) -> str:
    digests = " ".join(dict.fromkeys(_digest(each, branch) for each in held))
    blocks = list(_paragraphs(held, branch, run_url, config, with_tickets=False))
    if tests := [e.test for e in held if e.why not in (*_NO_EFFECT, Why.REFUSED)]:
        command = to_type(f"skip {shlex.quote(one_line(tests[0], 500))} --on PLATFORM", config)
        blocks.append(f"To skip it anyway, a maintainer can comment {command} here.")
    return f"{_MARKER}{digests} -->\n" + "\n\n".join(blocks)


def check_name(workflow: str) -> str:
    return f"firstfail skips ({one_line(workflow, 100)})"


def check_run(
    held: Sequence[HeldBack], branch: str, run_url: str, config: Config
) -> tuple[str, str]:
    """Return its title and its summary."""
    title = f"{count(len({each.test for each in held}), 'tracked test')} ran and failed"
    return title, "\n\n".join(_paragraphs(held, branch, run_url, config, with_tickets=True))


def _paragraphs(
    held: Sequence[HeldBack], branch: str, run_url: str, config: Config, *, with_tickets: bool
) -> Iterator[str]:
    merged: dict[str, HeldBack] = {}
    for each in held:
        first = merged.setdefault(key := _digest(each, branch), each)
        merged[key] = replace(first, jobs=tuple(dict.fromkeys((*first.jobs, *each.jobs))))
    for each in list(merged.values())[:_SHOWN]:
        verdict = "The skip had no effect" if each.why in _NO_EFFECT else "Not skipped"
        jobs = listing([md.code(one_line(job, 200)) for job in each.jobs], 3)
        run = md.link(f"a run for {md.code(branch)}", run_url)
        links = listing([ticket_link(Ticket.parse(name), config) for name in each.tickets], 3)
        yield (
            f"**{verdict}:** {md.code(one_line(each.test, 300))}"
            f"{f' ({links})' if with_tickets else ''} failed in {run}, in {jobs}"
            f"{f': {md.text(each.size)}' if each.size else ''}. "
            + _REASONS[each.why].format(md.text(one_line(each.detail, 600)))
        )
        if each.why in _ABOUT_THE_ERROR and each.error:
            yield md.fence(line[:200] for line in each.error.splitlines()[:_LINES])
    if len(merged) > _SHOWN:
        yield f"The same run has {count(len(merged) - _SHOWN, 'more such failure')}."


def _digest(held: HeldBack, branch: str) -> str:
    """Return a key for posting a notice only once. It changes if the mismatch grows tenfold."""
    size = held.error_key if held.why is Why.WORSE else None
    return sha256(repr((held.test, str(held.why), branch, size)).encode()).hexdigest()[:10]

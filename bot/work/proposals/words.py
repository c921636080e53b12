"""The titles and descriptions of the pull requests that add, pick and remove skips."""

import base64
import shlex
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from bot.core.base import markdown as md
from bot.core.base.plain import count, listing, one_line
from bot.core.config.model import Config
from bot.core.ledger.model import split_test
from bot.core.loosen.figures import is_near
from bot.work.commands.model import to_type
from bot.work.proposals.messages import inert, pick_title
from bot.work.proposals.model import (
    MARKER_END,
    MARKER_START,
    Doubt,
    Passes,
    Proposal,
    ProposalKind,
    Proposed,
    SeenFailure,
)
from bot.work.ticket_links import ticket_link

NO_CI = (
    "If this was opened with a workflow's own token, GitHub starts no CI on it by itself: "
    "approve the runs, or close and reopen it."
)

_SHOWN = 10


def title(proposal: Proposal) -> str:
    if proposal.source:
        return pick_title(proposal.source.title, proposal.base)
    tests = proposal.tests
    what = _short(tests[0]) if len(tests) == 1 else count(len(tests), "test")
    verb = "Skip" if proposal.kind is ProposalKind.SKIP else "Stop skipping"
    tickets = one_line(", ".join(map(str, proposal.tickets)), 80)
    if proposal.passes and any(entry.stays for entry in proposal.entries):
        what += (
            f" on {listing(sorted({each.platform or 'some GPUs' for each in proposal.passes}), 2)}"
        )
    return inert(f"{verb} {one_line(what, 140)}" + (f" ({tickets})" if tickets else ""))


def commit_message(proposal: Proposal) -> str:
    lines = dict.fromkeys(
        f"{e.test}\n    {': '.join(filter(None, [e.ticket, one_line(e.reason)]))}"
        for e in proposal.entries
    )
    subject = one_line(proposal.source.title) if proposal.source else title(proposal)
    return inert("\n".join([subject, "", *lines]))


def body(
    proposal: Proposal,
    doubts: Sequence[Doubt],
    why_block: Mapping[str, str],
    config: Config,
    *,
    starts_ci: bool,
) -> str:
    blocks = [*_lead(proposal, config), _table(proposal)]
    blocks.append("\n".join(_sighting(seen) for seen in proposal.sightings[:_SHOWN]))
    blocks += [_doubt(doubt, proposal.base) for doubt in doubts[:_SHOWN]]
    blocks += [
        f"{md.code(one_line(_short(test), 200))} needs a block at the end of its file, "
        f"because {md.text(one_line(why, 400))}."
        for test, why in list(why_block.items())[:_SHOWN]
    ]
    if proposal.kind is not ProposalKind.UNSKIP:
        blocks += _how_to(proposal)
    if (
        proposal.kind is ProposalKind.SKIP
        and proposal.sightings
        and all(is_near(s.size) and s.run for s in proposal.sightings)
    ):
        loosen = to_type("loosen", config)
        blocks.append(
            "The error is not far over the tolerance. To keep the test and widen the tolerance, "
            f"comment {loosen}."
        )
    if proposal.onto:
        targets = listing([md.code(branch) for branch in proposal.onto])
        blocks.append(f"Once this is merged, it is cherry-picked to {targets}.")
    if not starts_ci:
        blocks.append(NO_CI)
    # Base64, so that no reason can end the comment or close a ticket from inside it.
    marker = base64.b64encode(msgspec.json.encode(proposal)).decode()
    return "\n\n".join([*filter(None, blocks), f"{MARKER_START}{marker}{MARKER_END}"])


def results_table(results: Sequence[Proposed]) -> str:
    """What went wrong comes first."""
    rows = [
        [
            md.code(result.base),
            result.state
            + (f": #{result.pull.number}" if result.pull else "")
            + (f". {md.text(one_line(result.detail, 600))}" if result.detail else ""),
        ]
        for result in sorted(results, key=lambda result: result.state.is_fine)
    ]
    return md.table(["branch", "result"], rows)


def _lead(proposal: Proposal, config: Config) -> Iterator[str]:
    tickets = listing([ticket_link(ticket, config) for ticket in proposal.tickets], _SHOWN)
    tests = count(len(proposal.tests), "test")
    again = f"Re-enables {tests} that {md.code(proposal.base)} skips"
    if source := proposal.source:
        yield f"Cherry-pick of {f'#{source.pull}' if source.pull else source.sha}"
        yield f"Skips {tests} tracked in {tickets}. The edit was written afresh for this branch."
    elif proposal.kind is ProposalKind.SKIP:
        yield f"Skips {tests} tracked in {tickets}."
    elif proposal.passes:
        tracked = f" Tracked in {tickets}." if tickets else ""
        yield f"{again}, as trial runs passed.{tracked}"
        yield "\n".join(map(_passes, proposal.passes[: 2 * _SHOWN]))
    else:
        why = "" if proposal.asked_by else " Every ticket of these skips is done."
        yield f"{again}{tickets and f' for {tickets}'}.{why}"
        yield "The tests may still fail. A comment here will say what CI did with them."
    if proposal.asked_by:
        yield f"Asked for by {md.code(proposal.asked_by)}."


def _table(proposal: Proposal) -> str:
    rows = dict.fromkeys(
        (
            md.code(one_line(entry.test, 200)) + (" (expected to fail)" if entry.xfail else ""),
            (listing([md.code(name) for name in entry.platforms]) or "everywhere")
            + (f", and still on {listing([*map(md.code, entry.stays)])}" if entry.stays else ""),
            md.text(one_line(entry.reason, 120)),
        )
        for entry in proposal.entries
    )
    return md.table(["test", "where", "reason"], rows)


def _passes(passes: Passes) -> str:
    where = f"on {md.code(passes.platform)}" if passes.platform else "on every machine"
    runs = ", ".join(
        md.link(str(number), url) for number, url in enumerate(passes.runs[:_SHOWN], 1)
    )
    name = md.code(one_line(_short(passes.test), 200))
    return f"- {name} passed {where} in {count(len(passes.runs), 'trial run')} in a row: {runs}."


def _sighting(seen: SeenFailure) -> str:
    run = md.link(f"a run for {md.code(seen.branch)}", seen.run_url)
    jobs = listing([md.code(job) for job in seen.jobs], 4)
    unknown = "**not recognised as a numerical mismatch**, so read the log before you merge"
    how = md.text(seen.mismatch) if seen.mismatch else unknown
    line = f"- {md.code(one_line(_short(seen.test), 200))} failed in {run}, in {jobs}: {how}."
    if others := listing([md.code(job) for job in seen.also_reaches], 4):
        line += f" The skip also applies in {others}, which passed; no result lists the test there."
    return line


def _doubt(doubt: Doubt, base: str) -> str:
    name, sentences = md.code(one_line(_short(doubt.test), 200)), []
    if doubt.unconfirmed:
        sentences.append(
            f"**Unconfirmed:** {name} is a generated name, and no run of {md.code(base)} is known "
            "to list it. A comment here will say what CI did with it."
        )
    if doubt.generator_differs is not None:
        same = "differ from" if doubt.generator_differs else "are the same as"
        sentences.append(f"The decorators that generate it {same} those where it was seen.")
    if doubt.positional:
        sentences.append(
            f"**Named by position:** the number in {name} counts the test's inputs. In a job or "
            "on a branch with other inputs, or after they are reordered, it means another one."
        )
    return " ".join(sentences)


def _how_to(proposal: Proposal) -> Iterator[str]:
    by_unittest = {seen.test for seen in proposal.sightings if seen.runner in ("unittest", "absl")}
    globs = {entry.test for entry in proposal.entries if entry.glob}
    commands = []
    for test in proposal.tests[:_SHOWN]:
        path, name = split_test(test)
        if path is None:
            commands.append(["firstfail", "skip", "list"])
        elif test in by_unittest:
            commands.append(["python", path, "-v", "-k", name.rpartition("::")[2]])
        else:
            commands.append(["pytest", "-rsx", path if test in globs else test])
    yield "To see it skipped:"
    yield md.fence(dict.fromkeys(map(shlex.join, commands)), "sh")
    removal = " && ".join(
        shlex.join(["firstfail", "skip", "remove", "--ticket", str(t)])
        for t in proposal.tickets[:3]
    )
    yield f"To check a fix, run {md.code(removal)} on its branch, so that the tests run there."


def _short(test: str) -> str:
    return split_test(test)[1]

"""`/unskip` and `/skips`."""

from collections.abc import Sequence
from dataclasses import replace

from bot.core.base import markdown as md
from bot.core.base.errors import RefusedError
from bot.core.base.tickets import Ticket, tickets_in
from bot.core.ledger.model import Skip
from bot.edges.github import pulls, views
from bot.features.skips.commands.request import SkipRequest, results_reply
from bot.features.skips.commands.tickets import ticket_named
from bot.features.skips.commands.words import skips_reply
from bot.features.skips.retiring.candidates import left_after, named
from bot.work.commands.frame import Invocation, IssueInvocation, Reply, Who, command
from bot.work.commands.model import SkipWords
from bot.work.commands.read import read_skip
from bot.work.context import Project
from bot.work.proposals.branch import Branch
from bot.work.proposals.model import Proposal, ProposalKind, StoredSkip
from bot.work.proposals.publish import publish
from bot.work.proposals.workspace import home_of, open_workspace


async def _unskip(call: Invocation | IssueInvocation) -> Reply:
    request = SkipRequest.of(call)
    words = read_skip(call.words, is_branch=lambda _: False)
    if request.issue and not words.tickets:
        words = replace(words, tickets=(f"#{request.thread}",))
    if words != SkipWords(words.tests, words.tickets) or not (words.tests or words.tickets):
        raise RefusedError("name the tests, or a --ticket, and nothing else.")
    tickets = [ticket_named(typed, call.project) for typed in words.tickets]
    async with open_workspace(call.project) as workspace:
        branches = await request.branches(workspace)
        results, notes = [], []
        for branch, entries in await _chosen(branches, words.tests, tickets, call.project):
            removal = Proposal(ProposalKind.UNSKIP, branch.name, entries, asked_by=call.login)
            results.append(await publish(workspace, removal))
            notes += _still_skipped(branch, [e.skip() for e in entries if not e.by_hand])
            if results[-1].state.is_fine:
                asked = words.tests, tickets, call.project.config.platforms
                left = await branch.compute(left_after, branch, removal, *asked)
                notes += [f"On {md.code(branch.name)}: {md.text(note)}" for note in left]
    return results_reply("Not unskipped", results, notes[:10])


unskip = command(
    "unskip",
    "[TEST...] [--ticket T]",
    "Opens the pull request that removes the skips of these tests, or of a ticket.",
    Who.WRITERS,
    pushes=True,
    on_issue=_unskip,
)(_unskip)


@command("skips", "", "Lists the base branch's skips, first those that matter here.", Who.ANYONE)
async def list_skips(call: Invocation) -> Reply:
    repo, pull = call.project.repo, call.pull
    ledger = await views.ledger(repo, pull.base)
    files = await pulls.changed_files(repo, pull.number) if ledger else set()
    home = home_of(call.project)
    named = tickets_in(f"{pull.title}\n{pull.body}", home)
    matter = {skip: "names its ticket" for skip in ledger if home.short(skip.ticket) in named}
    matter |= {s: "changes its file" for s in ledger if s.path in files and s not in matter}
    return Reply(skips_reply(pull.base, ledger, matter, call.project.config))


async def _chosen(
    branches: Sequence[Branch], tests: Sequence[str], tickets: Sequence[Ticket], project: Project
) -> list[tuple[Branch, tuple[StoredSkip, ...]]]:
    """Each test or ticket must have a skip on one of the branches."""
    found: dict[str, list[StoredSkip]] = {branch.name: [] for branch in branches}
    for names, own in [([name], tickets) for name in tests] or [([], [each]) for each in tickets]:
        refusals = []
        for branch in branches:
            try:
                found[branch.name] += await branch.compute(
                    named, branch, names, own, project.config.platforms
                )
            except RefusedError as refusal:
                refusals.append(refusal)
        if len(refusals) == len(branches):
            raise refusals[0]
    return [(b, tuple(dict.fromkeys(found[b.name]))) for b in branches if found[b.name]]


def _still_skipped(branch: Branch, going: Sequence[Skip]) -> list[str]:
    return [
        f"{md.code(branch.name)} still skips {md.code(test)} for {md.code(str(other.ticket))}."
        for test in dict.fromkeys(skip.test for skip in going)
        for other in branch.listed(test)
        if other not in going
    ]

"""`/loosen`. Its pull request is an ordinary change, which `/cherry-pick` can carry."""

import asyncio
from collections.abc import Sequence
from hashlib import sha256

from bot.core.base import markdown as md
from bot.core.base.commits import OWN_PREFIX
from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.plain import one_line
from bot.core.base.pulls import PullState
from bot.core.config.platforms import checked
from bot.core.loosen import edits
from bot.core.loosen.edits import Loosening
from bot.core.reports.names import is_meant
from bot.edges.github import pulls
from bot.features.loosen import words
from bot.features.loosen.evidence import SeenResults, evidence_for, platforms_for
from bot.work.commands.frame import Invocation, Reply, Who, command
from bot.work.commands.model import SkipWords
from bot.work.commands.read import read_skip
from bot.work.proposals.branch import Branch
from bot.work.proposals.model import ProposalState, Proposed
from bot.work.proposals.words import results_table
from bot.work.proposals.workspace import Workspace, open_workspace

MAX_TESTS = 20


@command(
    "loosen",
    "[TEST...] [--on PLATFORM]",
    "Opens the pull request that widens the tolerance that the tests just missed.",
    Who.WRITERS,
    pushes=True,
)
async def loosen(call: Invocation) -> Reply:
    typed, platforms = (
        read_skip(call.words, is_branch=lambda _: False),
        call.project.config.platforms,
    )
    if typed != SkipWords(typed.tests, platforms=typed.platforms):
        raise RefusedError("name the tests, or a platform with --on, and nothing else.")
    evidence = await evidence_for(call, typed.tests)
    failures = [seen.test for seen in evidence.failures]
    _check(typed.tests, [test.id for test in failures])
    on = checked(typed.platforms, platforms) or platforms_for(evidence, platforms)
    async with open_workspace(call.project) as workspace:
        if not (base := await Branch.fetch(workspace, call.pull.base)):
            raise RefusedError(f"there is no branch {call.pull.base}.")
        result = await base.compute(edits.loosen, base.tree, failures, platforms, on)
        if result.refused:
            causes = list(result.refused.items())[:MAX_TESTS]
            lines = [
                f"- {md.code(one_line(test, 300))}: {md.text(cause)}." for test, cause in causes
            ]
            return Reply("\n".join(["**Not loosened.**", "", *lines]), failed=True)
        proposed = await _open(workspace, base, result, evidence, on, call)
    return Reply(results_table([proposed]))


def _check(names: Sequence[str], failed: Sequence[str]) -> None:
    if absent := [name for name in names if not any(is_meant(name, test) for test in failed)]:
        raise RefusedError(f"the latest runs show no failure of {absent[0][:300]}.")
    if not failed:
        raise RefusedError(
            "the latest runs show no failure that firstfail recognises as a numerical mismatch."
        )
    if len(set(failed)) > MAX_TESTS:
        raise RefusedError(f"over {MAX_TESTS} tests failed, which is likely a bug. Name some.")


async def _open(
    workspace: Workspace,
    base: Branch,
    result: Loosening,
    evidence: SeenResults,
    on: Sequence[str],
    call: Invocation,
) -> Proposed:
    """The branch is named for the edit, so asking again finds the same pull request."""
    repo, said = workspace.project.repo, [(each.test, each.after) for each in result.done]
    branch = (
        f"{OWN_PREFIX}loosen/{sha256(repr(sorted(said)).encode()).hexdigest()[:10]}/{base.name}"
    )
    history = await pulls.from_branch(repo, branch)
    if pull := next((pull for pull in history if pull.state is PullState.OPEN), None):
        return Proposed(base.name, ProposalState.ALREADY_OPEN, pull)
    if history and await workspace.tip(base.name) != base.tip:  # one may have just been merged
        raise UnavailableError(f"{base.name} changed while we worked on it")
    title = words.title(result.done)
    signed = workspace.project.config.picks.sign_off
    message = title + (f"\n\nSigned-off-by: {workspace.committer}" if signed else "")
    sha = await asyncio.to_thread(workspace.clone.commit, base.tip, result.changes, message)
    if sha is None:
        return Proposed(base.name, ProposalState.ALREADY_APPLIED)
    await workspace.push(sha, branch, base.tip, history)
    body = words.body(result.done, evidence, on, call)
    opened = await pulls.create(repo, title=title, body=body, head=branch, base=base.name)
    return Proposed(base.name, ProposalState.OPENED, opened)

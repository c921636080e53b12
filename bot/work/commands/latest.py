"""What a pull request's latest runs show, for the commands that quote them."""

from bot.core.base.pulls import Check, Pull
from bot.core.runs.choosing import pulls_of
from bot.work.builds.stored import builds_of
from bot.work.commands.frame import Invocation
from bot.work.context import Context
from bot.work.findings.gather.investigate import Investigation, investigate
from bot.work.findings.model import Findings
from bot.work.findings.survey import BranchCommit, survey


def head_of(pull: Pull) -> BranchCommit:
    return BranchCommit(pull.head_sha, pull.head_branch, pull.head_repository, forced=True)


async def latest(
    call: Invocation, *, list_passed: bool = False
) -> tuple[list[Findings], list[Check]]:
    """The findings of each run, and the failed checks of other CI."""
    project, pull = call.project, call.pull
    seen = await survey(Context(project.edges, project.origin), head_of(pull))
    on_trunk = project.is_trunk(pull.head_branch)
    findings = [
        await investigate(project, document, pull, list_passed=list_passed)
        for run, document in seen.documents.items()
        if pulls_of(run, [pull], on_trunk=on_trunk)
    ]
    for build in await builds_of(project, pull.head_sha, None):
        findings.append(await Investigation(project, build, pull).finish())
    return findings, list(seen.other_checks)

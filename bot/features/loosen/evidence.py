"""The failures from which a tolerance is worked out, each with the machine that had it."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.core.accuracy.judge import mismatch
from bot.core.config.platforms import Platforms
from bot.core.logs.model import FailingTest
from bot.core.loosen.figures import message_of
from bot.core.reports.names import is_meant
from bot.core.runs.verdicts import Cause
from bot.edges.github import actions
from bot.work.builds.stored import find_build
from bot.work.commands.frame import Invocation
from bot.work.commands.latest import latest
from bot.work.findings.failing import RunTests
from bot.work.findings.gather.investigate import investigate
from bot.work.findings.gather.results import with_results
from bot.work.findings.model import Findings
from bot.work.machines import Machine, machine_of
from bot.work.proposals.marker import proposal_of


@dataclass(frozen=True, slots=True)
class Seen:
    test: FailingTest
    machine: Machine
    url: str | None
    branch: str | None
    """None for the pull request's own run."""


@dataclass(frozen=True, slots=True)
class SeenResults:
    failures: Sequence[Seen]
    passed: Sequence[Machine]
    """The jobs that passed in the same runs."""


async def evidence_for(call: Invocation, names: Sequence[str]) -> SeenResults:
    """Collect the tests' results, the base branch's first, since its code will be edited."""
    project = call.project
    if proposal := proposal_of(call.pull, project.repo.name):  # its own runs skip the test
        runs = {(each.run, each.is_build) for each in proposal.sightings if each.run}
        read = [await _run(call, id, is_build=is_build) for id, is_build in sorted(runs)]
        return _in(call, list(filter(None, read)), names or proposal.tests)
    own = (await latest(call))[0]
    on_base = _in(call, [found.base for found in own if found.base], names)
    return on_base if on_base.failures else _in(call, own, names)


async def _run(call: Invocation, id: int, *, is_build: bool) -> Findings | None:
    project = call.project
    if not is_build:
        return await investigate(project, await actions.run(project.repo, id))
    found = await find_build(project, id)
    return found and await with_results(project, found)


def _in(call: Invocation, runs: Sequence[Findings], names: Sequence[str]) -> SeenResults:
    failures, passed, platforms = [], [], call.project.config.platforms
    for found in runs:
        run = found.explanation.run
        branch = run.head_branch if run.event in ("push", "schedule") else None
        for job, tests in RunTests(found).failing.items():
            wanted = (
                t
                for t in tests
                if (any(is_meant(n, t.id) for n in names) if names else mismatch(message_of(t)))
            )
            failures += [
                Seen(t, machine_of(job, run.name, platforms), job.url, branch) for t in wanted
            ]
        green = (v.job for v in found.explanation.verdicts if v.cause is Cause.PASSED)
        passed += [machine_of(job, run.name, platforms) for job in green]
    return SeenResults(failures, passed)


def platforms_for(evidence: SeenResults, platforms: Platforms) -> tuple[str, ...]:
    """Limit the edit to the kinds of GPU that failed, if a job on anything else passed."""
    kinds = [
        {n for n in seen.machine.hardware if not platforms[n].family} for seen in evidence.failures
    ]
    failed = set().union(*kinds)
    is_spared = any(failed.isdisjoint(machine.hardware) for machine in evidence.passed)
    return tuple(sorted(failed)) if all(kinds) and is_spared else ()

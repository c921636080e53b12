"""`/why`."""

from collections.abc import Sequence
from dataclasses import replace

from bot.core.base import markdown as md
from bot.core.base.errors import RefusedError, did_you_mean
from bot.core.base.job_names import JobName, folded, job_in_label, named_in_full, named_in_part
from bot.core.base.plain import listing
from bot.core.logs.model import LogFacts
from bot.core.runs.verdicts import Explanation, Verdict
from bot.edges.github import views
from bot.features.summary import job
from bot.features.summary.comment.headline import headline
from bot.features.summary.gather import Gathering, verdicts_of_runs
from bot.features.summary.pull_runs import runs_for, summary_text, with_own_comments
from bot.features.summary.summarize import Subject
from bot.features.summary.tasks import refresh
from bot.work.builds.stored import builds_of
from bot.work.commands.frame import Invocation, Reply, Who, command
from bot.work.commands.latest import head_of
from bot.work.context import Context
from bot.work.findings.model import Findings
from bot.work.findings.survey import survey


@command("why", "[JOB]", "Explains the latest runs again, or one job in full.", Who.AUTHOR)
async def why(call: Invocation) -> Reply:
    project, pull = call.project, call.pull
    seen = await survey(Context(project.edges, project.origin), head_of(pull))
    threads = (thread for thread in seen.threads if thread.pull.number == pull.number)
    thread = await with_own_comments(project, next(threads, views.Thread(pull, None)))
    runs, memory = await runs_for(seen, pull, summary_text(thread))
    builds = await builds_of(project, seen.sha, None)
    if not (runs or builds) and (call.words or not seen.other_checks):
        return Reply(f"No workflow has run on the newest commit, {md.code(seen.sha[:7])}.")
    subject = Subject(seen.sha, seen.other_checks, memory=memory)
    verdicts = await verdicts_of_runs(project, subject, [*runs.values()], pull, bool(call.words))
    verdicts += builds
    if call.words:
        return Reply(await _in_full(call, *_job_named(call.text, verdicts)))
    await (gathering := Gathering(project, subject, verdicts, pull)).finish()
    line = headline(await gathering.summary())
    return Reply(
        f"**{line}.** The summary comment has the details for {md.code(seen.sha[:7])}.",
        [refresh.task(project.origin, head_of(pull))],
    )


async def _in_full(call: Invocation, found: Findings, verdict: Verdict) -> str:
    """Tell of a root as the summary would if it were the only one."""
    if not verdict.cause.is_root:
        return job.other_in_full(verdict)
    whole = found.explanation
    others = (each for each in whole.verdicts if not each.cause.is_root)
    verdicts = (replace(verdict, allowed=False), *others)
    explanation = Explanation(whole.run, verdicts, earlier=whole.earlier)
    alone = replace(found, explanation=explanation, gaps=())
    await (gathering := Gathering(call.project, Subject(), [alone], call.pull)).finish()
    logs = {} if found.is_withheld else gathering.findings[0].logs
    log = logs.get(verdict.job, LogFacts())
    # The reports of the other roots are here too, and they now look as if they had no job.
    summary = replace(await gathering.summary(), loose_tests=())
    return job.root_in_full(verdict, log, summary, call.project.config)


def _job_named(typed: str, findings: Sequence[Findings]) -> tuple[Findings, Verdict]:
    """Find the job. Where a workflow ran twice, the one that went wrong is meant."""
    pairs = [(found, verdict) for found in findings for verdict in found.explanation.verdicts]
    pairs.sort(key=lambda pair: pair[1].cause.is_root)
    jobs = {JobName(f.explanation.run.name or "", v.job.name): (f, v) for f, v in pairs}
    for found, verdict in reversed(pairs):
        run = found.explanation.run
        if job_in_label(typed, run.name, run.event) == folded(verdict.job.name):
            return found, verdict
    chosen = named_in_full(typed, [*jobs]) or named_in_part(typed, [*jobs])
    if not chosen:
        advice = did_you_mean(typed[:200], {name.job for name in jobs})
        raise RefusedError(f"the latest runs have no job {typed[:200]!r}.{advice}")
    if len(chosen) > 1:
        chosen.sort(key=lambda name: not jobs[name][1].cause.is_root)
        names = listing([repr(str(name)) for name in chosen], 5)
        raise RefusedError(f"{typed[:200]!r} fits several jobs: {names}.")
    return jobs[chosen[0]]

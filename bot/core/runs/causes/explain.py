"""Why each job of a run ended as it did."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bot.core.runs.causes import cancels, silent
from bot.core.runs.causes.facts import Facts, Verdicts, gather
from bot.core.runs.causes.gates import find_gates
from bot.core.runs.causes.keys import name_roots
from bot.core.runs.causes.needs import Needs, find_dependants
from bot.core.runs.causes.own import allowance, own_verdict
from bot.core.runs.causes.reporters import split_reporters
from bot.core.runs.causes.scripted import find_scripted_victims
from bot.core.runs.model import Run
from bot.core.runs.read.workflow import read_workflow
from bot.core.runs.verdicts import Cause, Explanation, Verdict

_NEVER_STARTED = {
    "failure": "The run failed before any job started, as when its workflow file is invalid.",
    "startup_failure": "GitHub couldn't start the run: its workflow is invalid or not allowed.",
    "action_required": "The run is waiting for a maintainer's approval.",
    "cancelled": "The run was cancelled before any job started.",
}


def explain(run: Run) -> Explanation:
    """Give every job one cause. The run may still be live."""
    jobs, reporters = split_reporters(gather(run), has_workflow=bool(run.workflow))
    verdicts = _judge(jobs, run)
    earlier = list(_earlier_verdicts(run))
    carried = {id(verdict.job): verdict for verdict in earlier}
    unfinished = {verdict.job.name for verdict in verdicts if verdict.cause is not Cause.PASSED}
    passing = {verdict.job.name for verdict in verdicts} - unfinished
    ended = {verdict.job.name for verdict in verdicts if verdict.cause is not Cause.RUNNING}
    replaced = {id(job) for job in run.earlier}
    old_roots = [v for v in earlier if v.cause.is_root and id(v.job) in replaced]
    last_tries = {v.job.name: v for v in earlier if id(v.job) in replaced}.values()
    is_live = run.status != "completed" and run.conclusion is None
    return Explanation(
        run,
        tuple(_from_its_attempt(v, carried.get(id(v.job)), passing) for v in verdicts),
        run_error=None if run.jobs else _run_error(run),
        passed_on_rerun=tuple(root.job for root in old_roots if root.job.name in passing),
        rerunning=tuple(
            v for v in last_tries if is_live and v.cause.is_root and v.job.name not in ended
        ),
        red_reporters=tuple(job for job in reporters if job.conclusion == "failure"),
        earlier=tuple(verdict for verdict in earlier if id(verdict.job) in replaced),
    )


def explain_with_workflow(run: Run, workflows: Mapping[str, str]) -> Explanation:
    """Give each job its cause, with help from the workflow's source.

    `workflows` has the text of the run's workflow file and of those that it calls, by path.
    """
    workflow = read_workflow(workflows.get(run.path or "", ""), workflows)
    return explain(replace(run, workflow=workflow))


def _judge(jobs: Sequence[Facts], run: Run) -> list[Verdict]:
    """Give the verdicts, in passes that go from what GitHub says to what is inferred."""
    verdicts: Verdicts = {facts: own_verdict(facts, run) for facts in jobs}
    name_roots(verdicts)
    cancels.whole_run(verdicts, run)
    find_scripted_victims(verdicts)
    silent.infer(verdicts, run)
    for facts, verdict in verdicts.items():
        if verdict.cause.is_root and (why := allowance(facts, run)):
            verdicts[facts] = replace(verdict, allowed=True, evidence=(*verdict.evidence, why))
    needs = Needs(verdicts)
    find_gates(verdicts, needs)
    find_dependants(verdicts, needs, run)
    cancels.note_closed_pull(verdicts, run)
    return list(verdicts.values())


def _earlier_verdicts(run: Run) -> Iterator[Verdict]:
    """Judge each earlier attempt as it stood, and yield the verdicts of the jobs that it ran."""
    for attempt in sorted({job.attempt or 1 for job in run.earlier}):
        jobs = [job for job in run.earlier if (job.attempt or 1) == attempt]
        jobs += [job for job in run.jobs if job.attempt and job.attempt <= attempt]
        then = Run(jobs=tuple(jobs), event=run.event, workflow=run.workflow)
        real, _ = split_reporters(gather(then), has_workflow=bool(run.workflow))
        yield from (v for v in _judge(real, then) if (v.job.attempt or 1) == attempt)


def _from_its_attempt(now: Verdict, then: Verdict | None, passing: set[str]) -> Verdict:
    """Explain a job that was carried over by what happened in its own attempt."""
    if then is None or then.cause is Cause.UNKNOWN or then.cause is Cause.PASSED:
        return now
    notes = [f"This result is from attempt {now.job.attempt}: the job wasn't run again."]
    if then.because in passing:
        notes.append(f'"{then.because}" has passed since.')
    evidence = (*then.evidence, *notes) if then.evidence else ()
    return replace(then, evidence=evidence, allowed=then.allowed or now.allowed)


def _run_error(run: Run) -> str | None:
    said = [note.message for note in run.annotations if note.level in (None, "failure")]
    return ": ".join(said[0].splitlines()) if said else _NEVER_STARTED.get(run.conclusion or "")

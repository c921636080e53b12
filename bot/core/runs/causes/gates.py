"""Gates: jobs that are red only because they sum up other jobs."""

import re

from bot.core.runs.causes.facts import Facts, Verdicts, earliest, gap
from bot.core.runs.causes.needs import Needs, fails_dependants, runs_regardless
from bot.core.runs.verdicts import Cause, Verdict
from bot.core.runs.workflows import StepSpec

_READS_RESULTS = re.compile(
    r"\bneeds(?:\.[\w*-]+|\[[^\]]{1,100}\])\.result|toJSON\( ?needs|alls?-green"
    r"|workflow-conclusion|listJobsForWorkflowRun|/jobs\b",
    re.IGNORECASE,
)
_NOTIFIES = re.compile(r"slack|discord|teams|telegram|mail|webhook|notif|comment|\bcurl\b", re.I)
_FAILS = re.compile(r"\bexit[ (]+[1-9]|setFailed|^false$", re.MULTILINE)
_ONLY_FAILS = re.compile(r"(?>(?:(?:echo [^\n;&]*+|exit \d++|false)[\s;&]*+)+)")
_NAME = re.compile(
    r"^(?:ci |pr )?(?:finish(?:ed)?|final|done|complete|conclusion|results?|status|success"
    r"|required|summary|aggregate|green)$"
    r"|\balls? (?:\w+ ){0,2}(?:green|pass(?:ed)?|ok|good|clear|done|succe\w+|complete\w*)\b"
    r"|\ball (?:required )?(?:checks|jobs)\b|\bevery job\b"
    r"|\b(?:ci|pr|tests?|checks?|builds?|jobs|matrix|workflow|pipeline|required|final|overall) "
    r"(?:ok|pass(?:ed)?|success(?:ful)?|succeeded|complete|done|green|status|results?|summary"
    r"|conclusion|required|finish(?:ed)?)(?: check)?$"
    r"|\brequired (?:status )?(?:checks?|jobs)\b|^status checks?$|\bgatekeeper\b|\brollup$"
    r"|^(?:(?:ci|pr|merge|final|required|status|tests?|checks?) )*gate$"
)
_STEP = re.compile(
    r"\b(?:check|verify|evaluate|aggregate|require|ensure|confirm|assert|decide)\b.{0,40}"
    r"\b(?:results?|status(?:es)?|jobs?|needs|matrix|outcomes?|upstream)\b"
    r"|\bfail\w* (?:if|on|when|unless)\b.{0,40}\b(?:jobs?|needs|needed|depend\w+|any|upstream)\b"
    r"|alls?-green|\ball (?:\w+ ){0,2}(?:passed|succeeded)\b|^run exit 1$",
    re.IGNORECASE,
)
_MESSAGE = re.compile(
    r"\b(?:jobs?|checks|dependenc(?:y|ies)|prerequisites?|needs|upstream)\b.{0,60}"
    r"(?:did not (?:succeed|pass)|(?:was|were) '?cancell?ed|not successful)"
    r"|\b(?:one or more|some|required|upstream|dependent|needed) (?:\w+ ){0,2}jobs?\b.{0,30}\bfail"
    r"|\b(?:concluded|result(?: was|:|=)) ?'?(?:failure|cancelled)",
    re.IGNORECASE,
)
_HOUSEKEEPING = re.compile(r"Set up (?:job|runner)|Complete (?:job|runner)|Post |Harden", re.I)
_RUN_WIDE = (Cause.SUPERSEDED, Cause.CANCELLED_BY_ACTOR)
_BRIEF = 90
_INSTANT = 20
_MAX_SUSPECTS = 32  # each is compared with every other job
_LATER_ID = 10_000  # jobs that are queued together have ids within a few hundred


def find_gates(verdicts: Verdicts, needs: Needs) -> None:
    wrong = [facts for facts, verdict in verdicts.items() if _red(facts, verdict)]
    stoppers = {v.because for v in verdicts.values() if v.cause is Cause.FAIL_FAST}
    cancelled = any(verdict.cause in _RUN_WIDE for verdict in verdicts.values())
    gates: dict[Facts, tuple[str, list[Facts]]] = {}
    failed = [f for f, v in verdicts.items() if v.cause is Cause.FAILED and f.name not in stoppers]
    suspects = [f for f in failed if not f.spec and (_sign(f) or _is_bare(f, cancelled))]
    likeliest = set(sorted(suspects, key=_likelihood)[-_MAX_SUSPECTS:])
    for facts in failed:
        if facts.spec:
            upstream = needs.upstream(facts) if runs_regardless(facts) else []
            why = _by_workflow(facts, upstream, verdicts)
        elif facts in likeliest:
            upstream = [other for other in wrong if _before(other, facts)]
            why = _by_looks(facts, verdicts) if upstream else _by_message_alone(facts, verdicts)
        else:
            continue
        if why:
            gates[facts] = why, upstream
    for facts, (why, upstream) in gates.items():
        others = [job for job in upstream if job not in gates and _red(job, verdicts[job])]
        if not facts.spec and upstream and not others:
            continue  # jobs that only look like gates can't all be summing each other up
        roots = [job for job in others if verdicts[job].cause.is_root]
        root = earliest(roots) if roots else None
        first = root or next(iter(others), None)
        evidence = (why, f'"{first.name}" didn\'t succeed.') if first else (why,)
        verdicts[facts] = Verdict(
            facts.job, Cause.GATE, root.name if root else None, evidence, True
        )


def _likelihood(facts: Facts) -> tuple[bool, float]:
    """Rank a job as a possible gate, which is among the last jobs to start."""
    return bool(_sign(facts)), facts.job.started_at.timestamp() if facts.job.started_at else 0


def _red(facts: Facts, verdict: Verdict) -> bool:
    return fails_dependants(facts, verdict) and verdict.cause is not Cause.DEPENDENCY


def _by_workflow(facts: Facts, upstream: list[Facts], verdicts: Verdicts) -> str | None:
    assert facts.spec
    if not runs_regardless(facts) or not any(level.spec.needs for level in facts.place):
        return None
    upstream_failed = any(fails_dependants(job, verdicts[job]) for job in upstream)
    if upstream and not upstream_failed:
        return None
    steps = facts.spec.steps
    failed = facts.written(facts.failed_step) if facts.failed_step else None
    if facts.failed_step and _HOUSEKEEPING.match(facts.failed_step.name):
        return None
    subject = f'Its step "{failed.name}"' if failed else "It"
    if any(_sums_up(step, facts) for step in ([failed] if failed else steps)):
        return f"{subject} only checks the results of the jobs that it needs."
    if upstream_failed and not (failed and failed.uses) and (sign := _sign(facts)):
        return f"It runs even when the jobs that it needs fail, and {sign}."
    causes = {verdicts[job].cause for job in upstream if _red(job, verdicts[job])}
    if causes and causes.issubset(_RUN_WIDE) and (sign := _bare_and_last(facts, verdicts)):
        return f"The jobs that it needs were cancelled: {sign}."
    return None


def _sums_up(step: StepSpec, facts: Facts) -> bool:
    assert facts.spec
    if _NOTIFIES.search(f"{step.uses} {step.code}") and not _FAILS.search(step.code):
        return False
    if _READS_RESULTS.search(f"{step.uses} {step.code}"):
        return True
    earlier = facts.spec.steps[: facts.spec.steps.index(step)]
    around = " ".join([step.condition, facts.spec.env, *(f"{s.uses} {s.code}" for s in earlier)])
    fails = _FAILS.search(step.code)
    return bool(fails and (_READS_RESULTS.search(around) or _ONLY_FAILS.fullmatch(step.code)))


def _before(other: Facts, gate: Facts) -> bool:
    if other is gate or other.matrices & gate.matrices:
        return False
    return (gap(other.job.completed_at, gate.job.started_at) or 0) >= -2


def _by_looks(facts: Facts, verdicts: Verdicts) -> str | None:
    """Recognise a gate without the workflow file: a brief job after one that went wrong."""
    if facts.failed_step and _HOUSEKEEPING.match(facts.failed_step.name):
        return None
    if sign := _sign(facts) or _bare_and_last(facts, verdicts):
        return f"It looks like a job that only checks the others' results: {sign}."
    return None


def _sign(facts: Facts) -> str | None:
    if any(_MESSAGE.search(text[:300]) for text in facts.errors):
        return "its error is about other jobs"
    if (facts.job.duration or 0) > _BRIEF or (facts.matrices and not facts.job.started_at):
        return None
    step = facts.failed_step
    if step and _STEP.search(step.name[:200]) and (facts.job.started_at or _work(facts) <= 2):
        return f'it failed at the step "{step.name}"'
    name = " ".join(re.findall(r"[^\W_]+", facts.name.rpartition(" / ")[2][:200].lower()))
    if _NAME.search(name) and not facts.errors and _work(facts) <= 3:
        return "it is named like one"
    return None


def _is_bare(facts: Facts, in_cancelled_run: bool) -> bool:
    """Whether it did almost no work.

    Only `if: always()` starts a job in a run that was cancelled, so it may have more steps.
    """
    job = facts.job
    if _work(facts) > (3 if in_cancelled_run and job.started_at else 1) or job.never_ran:
        return False
    return job.duration is not None and job.duration <= _INSTANT and not facts.errors


def _bare_and_last(facts: Facts, verdicts: Verdicts) -> str | None:
    """Recognise a gate of any name: it checks nothing out, and waits for all the others."""
    job = facts.job
    if not _is_bare(facts, any(verdict.cause in _RUN_WIDE for verdict in verdicts.values())):
        return None
    others = [other.job for other in verdicts if other is not facts]
    if not job.started_at:  # `gh` gives no times, but a job gets its id when it is queued
        ids = [other.id or 0 for other in others if other.conclusion != "skipped"]
        last = (
            job.id and job.steps and not facts.matrices and job.id > max(ids, default=0) + _LATER_ID
        )
        return "it has one step, and was queued after all the others" if last else None
    waits = [
        gap(other.completed_at, job.started_at)
        for other in others
        if other.conclusion != "skipped" and (gap(other.started_at, job.started_at) or 0) > _INSTANT
    ]
    if not waits or None in waits:
        return None
    prompt = 0 <= min(wait or 0 for wait in waits) <= _BRIEF
    return "it was brief, and started as soon as the others had ended" if prompt else None


def _by_message_alone(facts: Facts, verdicts: Verdicts) -> str | None:
    """Recognise a gate that was pasted alone, by an error that blames other jobs."""
    if len(verdicts) == 1 and any(_MESSAGE.search(text[:300]) for text in facts.errors):
        return "Its error is about other jobs, which the input doesn't show."
    return None


def _work(facts: Facts) -> int:
    return sum(
        step.conclusion != "skipped" and not _HOUSEKEEPING.match(step.name)
        for step in facts.job.steps
    )

"""Fail-fast that a workflow does by itself: a step sees that another job failed, and exits."""

import re
from collections.abc import Sequence

from bot.core.runs.causes.facts import Facts, Verdicts, earliest, gap
from bot.core.runs.causes.needs import runs_regardless
from bot.core.runs.verdicts import Cause, Verdict

_OTHER_JOB = (
    r"(?:an?other|other|sibling|earlier|previous|prior|upstream) (?:\w+ ){0,2}(?:job|shard)s?"
    r"(?! #?\d{4})"  # a cluster's job has a number
)
_SAYS_SO = re.compile(
    rf"{_OTHER_JOB}\b.{{0,80}}\bfail|fail\w* (?:in|of) (?:an? )?{_OTHER_JOB}", re.I
)
_STOPS = re.compile(
    r"fail(?:ing)?.?fast|fast.?fail|root cause|already failed|not (?:running|starting)"
    r"|\b(?:abort|skipp|stopp|bail|exit|cancell?)ing\b|\babort|\b(?:skip|stop|exit) (?:early|if)",
    re.IGNORECASE,
)
_READS_JOBS = re.compile(r"listJobsForWorkflowRun|/runs/[^\n]{1,60}/jobs\b|gh run view[^\n]*jobs")
_BRIEF = 60
_MAX_ROOTS = 256


def find_scripted_victims(verdicts: Verdicts) -> None:
    """Find the jobs whose own scripts failed them because another job had failed.

    A job that waits for others under `if: always()` is left for the rule on gates.
    """
    signs = {
        facts: _signs(facts)
        for facts, verdict in verdicts.items()
        if verdict.cause is Cause.FAILED and not runs_regardless(facts)
    }
    suspects = {facts: found for facts, found in signs.items() if found}
    roots = [f for f, v in verdicts.items() if v.cause.is_root and f not in suspects][:_MAX_ROOTS]
    for facts, (text, is_enough) in suspects.items():
        before = [root for root in roots if (gap(root.failed_at, facts.failed_at) or 0) >= 0]
        if candidates := _named(text, before) or (before if is_enough else []):
            root = earliest(candidates)
            step = f'Its step "{facts.failed_step.name}"' if facts.failed_step else "It"
            why = f'{step} stopped the job because "{root.name}" had failed.'
            verdicts[facts] = Verdict(facts.job, Cause.FAIL_FAST, root.name, (why,), inferred=True)


def _signs(facts: Facts) -> tuple[str, bool] | None:
    """Return what the job said, and whether that is enough even if it names no job."""
    # A message with a file is a test's or a compiler's, whatever it says.
    of_files = {n.message for n in facts.job.annotations or () if n.path not in (None, ".github")}
    text = "\n".join(error[:1000] for error in facts.errors[:10] if error not in of_files)
    step = facts.failed_step
    if step and (gap(step.started_at, step.completed_at) or 0) <= _BRIEF:
        spec = facts.written(step)
        if spec and _READS_JOBS.search(spec.code) and "failure" in spec.code and _has_more(facts):
            return text, True
        if _SAYS_SO.search(step.name[:200]) and _has_more(facts):
            return text, True
    if _STOPS.search(text):
        return text, bool(_SAYS_SO.search(text))
    return (
        (text, False)
        if facts.matrices and re.search(r"(?i)\b(?:job|shard)\b.*\bfail", text)
        else None
    )


def _has_more(facts: Facts) -> bool:
    """Whether it had more to do than check other jobs: it has later steps, or a matrix."""
    return any(step.conclusion == "skipped" for step in facts.job.steps) or bool(facts.matrices)


def _named(text: str, roots: Sequence[Facts]) -> list[Facts]:
    """Return the roots that a text names.

    A name that is a plain word, such as `test`, counts only where it is set apart as a name.
    """
    return [root for root in roots if root.name in text and re.search(_pattern(root.name), text)]


def _pattern(name: str) -> str:
    whole = rf"{re.escape(name)}(?![\w-]|\.\w| \()"
    if not name.isalpha():
        return rf"(?<![\w-]){whole}"
    alone = r"(?= *(?:[^\w ]|$|(?:and|has|had|is|was|already|job|failed)\b))"
    return rf"""(?m:(?:["'`]|\bjobs?\s){whole}|(?:[:,]\s|because\s){whole}{alone})"""

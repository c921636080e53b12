"""Check runs that a step made with the workflow's token. GitHub lists them among a run's jobs."""

import re

from bot.core.runs.causes.facts import Facts
from bot.core.runs.model import Job

_NAME = re.compile(r"\b(?:reports?|results?|coverage|annotations?)\b", re.IGNORECASE)


def split_reporters(listed: list[Facts], *, has_workflow: bool) -> tuple[list[Facts], list[Job]]:
    """Return the real jobs, and the reporters. Some job must have made the check run."""
    jobs = dict.fromkeys(facts for facts in listed if not _is_reporter(facts, has_workflow))
    return ([*jobs], [facts.job for facts in listed if facts not in jobs]) if jobs else (listed, [])


def _is_reporter(facts: Facts, has_workflow: bool) -> bool:
    """Whether it is a check that a tool posted, and no job.

    It has no steps, runner or labels, and nothing shows a job that couldn't start.
    """
    job = facts.job
    if not job.never_ran or job.labels or facts.said or facts.place:
        return False
    if job.conclusion not in ("failure", "success", "neutral"):
        return False
    paths = [note.path or ".github" for note in job.annotations or ()]
    if paths and all(path.startswith(".github") for path in paths):
        return False  # GitHub's own complaint, such as an environment that refuses the branch
    not_in_workflow = has_workflow and job.annotations is not None
    return bool(paths or not_in_workflow or _NAME.search(job.name[:200]))

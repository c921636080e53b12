"""Sort the jobs of every attempt into those that stand now and those that were run again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bot.core.runs.model import Job


def split_attempts(jobs: Sequence[Job], live: bool) -> tuple[tuple[Job, ...], tuple[Job, ...]]:
    """Return the newest attempt, with originals in place of their copies, and the rest."""
    attempts: dict[int, list[Job]] = defaultdict(list)
    # Pages that are read while a run is live can hold a job twice.
    for job in {job.id or -index: job for index, job in enumerate(jobs)}.values():
        attempts[job.attempt or 1].append(job)
    current: list[Job] = []
    earlier: list[Job] = []
    for number in sorted(attempts):
        newer = attempts[number]
        unfinished = number == max(attempts) and (live or not all(j.conclusion for j in newer))
        current, replaced = _advance(current, newer, unfinished)
        earlier += replaced
    return tuple(current), tuple(earlier)


def _advance(older: list[Job], newer: list[Job], unfinished: bool) -> tuple[list[Job], list[Job]]:
    originals: dict[object, list[Job]] = defaultdict(list)
    for job in older:
        originals[_identity(job)].append(job)
    current, copied = [], set()
    for job in newer:
        if job.started_at and (same := originals[_identity(job)]):
            original = same.pop(0)
            copied.add(id(original))
            job = replace(
                original,
                annotations=original.annotations or job.annotations or original.annotations,
                log=original.log or job.log,
            )
        current.append(job)
    rest = [job for job in older if id(job) not in copied]
    names = {job.name for job in newer}
    if copied or not _copies_left_out(older, newer, unfinished):
        return current, rest
    # A matrix that was skipped is one job under a name that the rows don't have.
    kept = [job for job in rest if job.name not in names and job.conclusion != "skipped"]
    return kept + current, [j for j in rest if j.name in names or j.conclusion == "skipped"]


def _identity(job: Job) -> object:
    """Identify a job across attempts: a copy has a new id, but the same name and times."""
    return job.name, job.started_at, job.completed_at, job.conclusion


def _copies_left_out(older: list[Job], newer: list[Job], unfinished: bool) -> bool:
    """Tell a reply without its copies from an attempt that hasn't reached, or skipped, a job."""
    known = {job.name for job in older}
    if not any(job.name in known for job in newer):
        return True
    return not unfinished and not any(
        job.conclusion == "skipped" and job.name not in known for job in newer
    )

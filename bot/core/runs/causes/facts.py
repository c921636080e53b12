"""Everything that is known about each job, gathered once for the rules to share."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from bot.core.runs.causes.expressions import fill, fits
from bot.core.runs.causes.matrix import suffixes
from bot.core.runs.causes.places import JobFinder, Place
from bot.core.runs.model import RED, Job, Run, Step
from bot.core.runs.verdicts import Verdict
from bot.core.runs.wordings import Message, MessageKind, messages_of
from bot.core.runs.workflows import JobSpec, StepSpec

WIND_DOWN = 330
"""Seconds in which a cancelled job ends: GitHub forces it down after five minutes."""


@dataclass(frozen=True, eq=False)
class Facts:
    job: Job
    said: Mapping[MessageKind, Message]
    """GitHub's own messages about the job."""
    errors: tuple[str, ...]
    """Error messages that aren't GitHub's own."""
    place: Place
    matrices: frozenset[str]
    """The matrices that it is a row of. Jobs that share one are siblings."""
    spec: JobSpec | None
    failed_step: Step | None

    @property
    def name(self) -> str:
        return self.job.name

    @cached_property
    def failed_at(self) -> datetime | None:
        return (self.failed_step and self.failed_step.completed_at) or self.job.completed_at

    @cached_property
    def stopped_at(self) -> datetime | None:
        step = next((step for step in self.job.steps if step.conclusion == "cancelled"), None)
        return (step and step.completed_at) or self.job.completed_at

    @cached_property
    def interrupted(self) -> bool:
        """Whether it was cut short, with nothing to show that it went wrong by itself."""
        if self.job.conclusion == "cancelled":
            return True
        if self.job.conclusion not in (None, RED, "failure") or MessageKind.EXIT_CODE in self.said:
            return False
        conclusions = {step.conclusion for step in self.job.steps}
        if "failure" in conclusions:
            return False
        if MessageKind.INTERRUPTED in self.said or "cancelled" in conclusions:
            return True
        return self.job.conclusion == RED and not self.errors

    def written(self, step: Step) -> StepSpec | None:
        """Find one of its steps in the workflow file."""
        specs = self.spec.steps if self.spec else ()
        exact = (spec for spec in specs if spec.name == step.name)
        loose = (spec for spec in specs if fits(fill(spec.name, {}), step.name))
        return next(exact, None) or next(loose, None)


Verdicts = dict[Facts, Verdict]


def gather(run: Run) -> list[Facts]:
    places = JobFinder(run.workflow) if run.workflow else None
    return [_facts(job, places.find(job.name) if places else ()) for job in run.jobs]


def gap(earlier: datetime | None, later: datetime | None) -> float | None:
    return (later - earlier).total_seconds() if earlier and later else None


def follows(root: Facts, victim: Facts, within: float = WIND_DOWN) -> bool | None:
    """Say whether `victim` stopped soon after `root` went wrong, or None without the times."""
    since_failure = gap(root.failed_at, victim.job.completed_at)
    since_end = gap(root.job.completed_at, victim.stopped_at)
    if since_failure is None or since_end is None:
        return None
    return since_failure >= -2 and since_end <= within


def in_order_of_failure(jobs: Iterable[Facts]) -> list[Facts]:
    """Sort jobs by when they went wrong. Without times, the quickest come first."""
    jobs = list(jobs)
    if all(facts.failed_at for facts in jobs):
        return sorted(jobs, key=lambda facts: facts.failed_at.timestamp() if facts.failed_at else 0)
    return sorted(jobs, key=lambda facts: facts.job.duration or float("inf"))


def earliest(jobs: Iterable[Facts]) -> Facts:
    return in_order_of_failure(jobs)[0]


def quote(message: Message) -> str:
    """Return a message's first sentence. The rest is advice."""
    sentence = message.text.partition(". ")[0].removesuffix(".")
    return f"GitHub says: {sentence[:240]}."


def span(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def _facts(job: Job, place: Place) -> Facts:
    said, errors = messages_of(job)
    last = place[-1].spec if place else None
    return Facts(
        job=job,
        said=said,
        errors=errors,
        place=place,
        matrices=frozenset(_matrices(job.name, place)),
        spec=last if last and not last.uses else None,
        failed_step=next((step for step in job.steps if step.conclusion in ("failure", RED)), None),
    )


def _matrices(name: str, place: Place) -> Iterator[str]:
    for level in place:
        if level.spec.has_matrix:
            yield f"{level.scope}#{level.spec.id}"
    if not place:
        yield from (title for title, _, _ in suffixes(name))
    elif place[-1].spec.uses:  # the called file wasn't read, so only names tell
        yield from (title for title, _, _ in suffixes(name) if " / " in title)

"""A Jenkins build's stages or cells as jobs, each with the cause that its own record shows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from bot.core.base.plain import one_line
from bot.core.builds.model import BuildJob
from bot.core.builds.sources.jenkins.replies import BuildReply, GraphStage, Reason, ViewNode
from bot.core.runs.model import Job
from bot.core.runs.verdicts import Cause, Verdict

_CONCLUSIONS = {
    "success": "success",
    "failure": "failure",
    "failed": "failure",
    "unstable": "failure",
    "aborted": "cancelled",
    "skipped": "skipped",
    "not_built": "skipped",
    "not_executed": "skipped",
}
_LOST_AGENT = re.compile(
    r"RemovedNode|AgentOffline|ChannelClosed|ClosedChannel|RequestAborted|QueueTaskCancelled"
)


@dataclass(frozen=True, slots=True)
class Stage:
    """What the plugins' shapes have in common."""

    key: str
    path: tuple[str, ...]
    state: str | None
    url: str | None = None
    log_url: str | None = None
    start: int | None = None
    duration: int | None = None
    agent: str | None = None
    error_type: str | None = None
    never_ran: bool = False

    @property
    def conclusion(self) -> str | None:
        return _CONCLUSIONS.get((self.state or "").lower())

    @property
    def is_red(self) -> bool:
        return self.conclusion in ("failure", "cancelled")

    @property
    def is_unstable_post(self) -> bool:
        """A declarative pipeline's `post` section is shown as a stage."""
        is_post = self.path[-1].removeprefix("Declarative: ") == "Post Actions"
        return is_post and (self.state or "").lower() == "unstable"


def whole_build(reply: BuildReply, path: tuple[str, ...], url: str | None) -> Stage:
    state, log = None if reply.building else reply.result, url and f"{url}consoleText"
    duration = reply.duration if isinstance(reply.duration, int) else None
    return Stage(url or "", path, state, url, log, reply.timestamp, duration, reply.built_on)


def graph_stages(
    stages: Sequence[GraphStage], base: str | None, path: tuple[str, ...] = ()
) -> Iterator[Stage]:
    """Flatten the stages that the Pipeline Graph View plugin gives.

    A red stage is left out if a stage inside it is red. `base` is the plugin's page.
    """
    for stage in stages:
        own = Stage(
            f"{base or ''}{stage.id}",
            (*path, stage.name),
            stage.state,
            base and f"{base}?selected-node={stage.id}",
            base and f"{base}log?nodeId={stage.id}",
            stage.start_time_millis,
            stage.total_duration_millis,
            stage.agent,
        )
        inner = list(graph_stages(stage.children, base, own.path))
        if not inner or (own.conclusion and not any(each.is_red for each in inner)):
            yield own
        yield from inner
        yield from graph_stages([stage.next_sibling] if stage.next_sibling else [], base, path)


def view_stages(stages: Sequence[ViewNode], url: str | None, path: tuple[str, ...]) -> list[Stage]:
    """Convert the stages that the Stage View plugin gives.

    This plugin also shows as failed or aborted a stage that was skipped after such a one. Such a
    stage has no step. Where the steps weren't read, it is known by the error, which is the earlier
    stage's, and by lasting under a second.
    """
    found = []
    for stage in stages:
        steps, error = stage.stage_flow_nodes, stage.error
        start, duration = stage.start_time_millis or 0, stage.duration_millis or 0
        before = (s for s in stages if s is not stage and (s.start_time_millis or 0) <= start)
        repeats = error and duration < 1000 and any(each.error == error for each in before)
        is_empty = stage.status == "FAILED" and steps == ()
        never_ran = is_empty or bool(
            stage.status in ("FAILED", "ABORTED") and repeats and not steps
        )
        own = Stage(f"{url or ''}{stage.id}", (*path, stage.name), stage.status, url)
        own = replace(own, start=start, duration=duration, agent=stage.exec_node or None)
        found.append(replace(own, error_type=error.type if error else None, never_ran=never_ran))
    return found


def jobs_of(stages: Sequence[Stage], reasons: Sequence[Reason]) -> list[BuildJob]:
    """Turn stages into jobs. `reasons` say why the build was interrupted, if it was."""
    aborted = sum(stage.conclusion == "cancelled" and not stage.never_ran for stage in stages)
    verdicts = [_verdict(stage, reasons, aborted) for stage in stages]
    failed = [verdict.job.name for verdict in verdicts if verdict.cause is Cause.FAILED]
    jobs = []
    for stage, verdict in zip(stages, verdicts, strict=True):
        if stage.is_unstable_post and (others := [n for n in failed if n != verdict.job.name]):
            evidence = ("It is unstable, as it would be from publishing another stage's results.",)
            because = others[0] if len(others) == 1 else None
            verdict = Verdict(verdict.job, Cause.GATE, because, evidence, inferred=True)
        jobs.append(BuildJob(stage.key, verdict, stage.path[-1], None, stage.log_url))
    return jobs


def moment(milliseconds: int | None) -> datetime | None:
    is_sane = milliseconds and 0 < milliseconds < 1e14
    return datetime.fromtimestamp((milliseconds or 0) / 1000, UTC) if is_sane else None


def _verdict(stage: Stage, reasons: Sequence[Reason], aborted: int) -> Verdict:
    has_end = stage.conclusion and stage.start and stage.duration is not None
    job = Job(
        one_line(" / ".join(stage.path), 300),
        url=stage.url,
        conclusion="skipped" if stage.never_ran else stage.conclusion,
        runner=stage.agent or None,
        labels=(stage.agent,) if stage.agent else (),
        started_at=moment(stage.start),
        completed_at=moment((stage.start or 0) + (stage.duration or 0)) if has_end else None,
        never_ran=stage.never_ran or stage.conclusion == "skipped",
    )
    if stage.never_ran:
        return Verdict(job, Cause.DEPENDENCY)
    if stage.is_red and _LOST_AGENT.search(stage.error_type or ""):
        return Verdict(job, Cause.INFRASTRUCTURE, evidence=("Jenkins lost its agent.",))
    if stage.conclusion == "cancelled":
        return _aborted(job, reasons, is_alone=aborted == 1)
    causes = {"success": Cause.PASSED, "failure": Cause.FAILED, "skipped": Cause.SKIPPED}
    return Verdict(job, causes.get(stage.conclusion or "", Cause.RUNNING))


def _aborted(job: Job, reasons: Sequence[Reason], *, is_alone: bool) -> Verdict:
    """Say why a stage was aborted.

    Jenkins gives the reason for the whole build, and not for each stage that it stopped.
    """
    for reason in reasons:
        if "ExceededTimeout" in reason.kind:
            evidence = ("The build was aborted at a time limit.",)
            return Verdict(job, Cause.TIMEOUT, evidence=evidence, inferred=not is_alone)
        if _LOST_AGENT.search(reason.kind):
            evidence = ("The build was aborted when Jenkins lost an agent.",)
            return Verdict(job, Cause.INFRASTRUCTURE, evidence=evidence, inferred=not is_alone)
        if "UserInterruption" in reason.kind:
            return Verdict(job, Cause.CANCELLED_BY_ACTOR, "a Jenkins user")
        if "CancelledCause" in reason.kind:
            return Verdict(job, Cause.SUPERSEDED, evidence=("A newer build replaced it.",))
    return Verdict(job, Cause.UNKNOWN, evidence=("Jenkins doesn't say why it was aborted.",))

"""Write a summary as a pull request's comment, or as a commit's check run."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

from bot.core.runs.choosing import is_green
from bot.core.runs.model import Run
from bot.edges.github import checks, comments, views
from bot.edges.github.errors import GitHubError
from bot.edges.processes import run_limited
from bot.features.summary.comment.headline import headline
from bot.features.summary.comment.layout import comment
from bot.features.summary.gather import Gathering, verdicts_of_runs
from bot.features.summary.memory import recall
from bot.features.summary.model import Summary
from bot.features.summary.pull_runs import runs_for, summary_text, with_own_comments
from bot.features.summary.summarize import Subject
from bot.work.builds.stored import builds_of
from bot.work.findings.model import Findings
from bot.work.findings.survey import BranchCommit, Survey, count_open

log = logging.getLogger(__name__)

FIRST_PATIENCE = 0.5
EDIT_PATIENCE = 10.0
"""Seconds that a text waits, after the first logs, for the reports, tickets and base branch.

An edit waits longer, so that it doesn't take out for a moment what the text already says.
"""

_SHARED_BRANCH = (
    "This branch has several open pull requests, and GitHub doesn't say which one a run is for."
)


@dataclass(frozen=True, slots=True)
class Written:
    changed: bool = False
    incomplete: bool = False
    """Something that GitHub didn't give us may be there later."""


async def to_comment(seen: Survey, thread: views.Thread, commit: BranchCommit) -> Written:
    project, pull = seen.project, thread.pull
    thread = await with_own_comments(project, thread)
    text, mine = summary_text(thread), thread.own_comments
    runs, memory = await runs_for(seen, pull, text, commit.queue_sha)
    wanted = commit.forced or text is not None
    builds = await builds_of(project, seen.sha, None)
    if not wanted and _all_green(runs, builds):
        return Written()
    gaps = [_SHARED_BRANCH] if count_open(seen.threads) > 1 else []
    subject = Subject(seen.sha, seen.other_checks, gaps, memory)
    verdicts = await verdicts_of_runs(project, subject, list(runs.values()), pull, every_job=False)

    async def write(summary: Summary, body: str) -> bool:
        nonlocal mine
        known, mine = mine, None  # a second write lists the comments again
        return await comments.put(project.repo, pull.number, body, known)

    gathering = Gathering(project, subject, [*verdicts, *builds], pull)
    is_news = not memory.unresolved or seen.sha[:7] not in (text or "")
    return await _in_stages(seen, gathering, write, wanted=wanted, is_news=is_news)


async def to_check_run(
    seen: Survey, branch: str, runs: Sequence[Run], builds: Sequence[Findings]
) -> Written:
    project = seen.project
    name = "firstfail" if branch in (project.main, "") else f"firstfail ({branch})"

    async def write(summary: Summary, body: str) -> bool:
        present = existing or await checks.find(project.repo, seen.sha, name)
        return await checks.put(project.repo, seen.sha, name, headline(summary), body, present)

    try:
        existing = await checks.find(project.repo, seen.sha, name)
        if existing is None and _all_green(runs, builds):
            return Written()
        memory = recall(existing.summary if existing else None)
        subject = Subject(seen.sha, seen.other_checks, memory=memory, on_pull=False)
        documents = [seen.documents[run] for run in runs]
        verdicts = await verdicts_of_runs(project, subject, documents, None, every_job=False)
        gathering = Gathering(project, subject, [*verdicts, *builds], None)
        return await _in_stages(seen, gathering, write, wanted=bool(existing), is_news=False)
    except GitHubError as error:
        if error.status != 403 or "check-runs" not in str(error) or project.edges.github.is_app:
            raise
        reason = "this token may not write check runs: only an App's or a workflow's may"
        log.warning("no check run", extra={"reason": reason})
        return Written()


def _all_green(runs: Iterable[Run], builds: Sequence[Findings]) -> bool:
    return all(map(is_green, [*runs, *(found.explanation.run for found in builds)]))


async def _in_stages(
    seen: Survey,
    gathering: Gathering,
    write: Callable[[Summary, str], Awaitable[bool]],
    *,
    wanted: bool,
    is_news: bool,
) -> Written:
    """Write what the logs say if the rest is slow, and then all of it."""
    bodies: list[str] = []

    async def write_what_is_known() -> bool:
        summary = await gathering.summary()
        if not (wanted or bodies or summary.newsworthy):
            return False
        bodies.append(await run_limited(comment, summary, seen.project.config))
        return bodies[-1] not in bodies[:-1] and await write(summary, bodies[-1])

    async with gathering.after_first_logs(FIRST_PATIENCE if is_news else EDIT_PATIENCE) as reading:
        # A dry run shows each write in full, and one is enough.
        early = not (reading.done() or seen.project.repo.dry_run) and await write_what_is_known()
        await reading
    changed = await write_what_is_known() or early
    return Written(changed, incomplete=bool(bodies) and gathering.is_incomplete)

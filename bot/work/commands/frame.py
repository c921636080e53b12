"""How to write a command.

    @command("cancel", "[WORKFLOW]", "Cancels this pull request's live runs.", Who.WRITERS)
    async def cancel(call: Invocation) -> Reply:
        ...
        return Reply("Cancelling 2 runs.", [watch.task(call.project.origin, request, delay=60)])

List it in its feature's `feature.py`. `/help` and the table in `docs/commands.md` follow.

By the time that the function is called, the config is sound and the person may use the command.
Raise `RefusedError` for their mistake: its message is escaped and becomes the reply. An
`UnavailableError` has the whole comment tried again later.

A comment that has its reply is never carried out again. Before that it may be, after a kill or a
repeated delivery, so the function must be safe to run twice. `Invocation.comment` stays the same,
and can key a write that can't be found again. Follow-ups are queued once the reply is posted.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from bot.core.base.pulls import Issue, Pull
from bot.work.commands.model import Called, Help, Who
from bot.work.context import Project
from bot.work.task import Task

__all__ = ["Command", "Invocation", "IssueInvocation", "Reply", "Who", "command"]


@dataclass(frozen=True, slots=True)
class Invocation:
    project: Project
    pull: Pull
    """As it is now, which may be closed or merged."""
    comment: int
    """The id of the comment that holds the command."""
    login: str
    """Who wrote it."""
    words: tuple[str, ...]
    """What follows the name, split at spaces and without its quotes, in the case it was typed."""
    earlier: Sequence[Called] = ()
    """The commands above it in the same comment."""

    @property
    def text(self) -> str:
        """The words as one argument, such as a job's name."""
        return " ".join(self.words)


@dataclass(frozen=True, slots=True)
class IssueInvocation:
    """A command in a comment on an issue. The other fields are those of `Invocation`."""

    project: Project
    issue: Issue
    comment: int
    login: str
    words: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    """Markdown. Put whatever came from a person or from GitHub through `core.base.markdown`."""
    follow_ups: Sequence[Task] = ()
    failed: bool = False
    """It wasn't done, or only in part. Such a reply comes first, and mentions the person."""
    marker: str | None = None
    """An HTML comment for the reply's top, which remembers something on GitHub."""


CommandFunction = Callable[[Invocation], Awaitable[Reply]]
RunOnIssue = Callable[[IssueInvocation], Awaitable[Reply]]


@dataclass(frozen=True, slots=True)
class Command(Help):
    run: CommandFunction
    pushes: bool = False
    """It writes the branches of skips and removals, and so runs in their lane."""
    on_issue: RunOnIssue | None = None
    """What it does on an issue. Without this, it is ignored there."""


def command(
    name: str,
    usage: str,
    help: str,
    who: Who,
    *,
    pushes: bool = False,
    on_issue: RunOnIssue | None = None,
) -> Callable[[CommandFunction], Command]:
    return lambda run: Command(name, usage, help, who, run, pushes, on_issue)

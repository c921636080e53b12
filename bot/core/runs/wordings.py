"""What GitHub's service and runner say about a job. No contract fixes the words: match loosely."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from bot.core.runs.model import Job


class MessageKind(Enum):
    FAIL_FAST = auto()
    SUPERSEDED = auto()
    ACTOR = auto()
    NO_RUNNER = auto()
    OUTAGE = auto()
    BILLING = auto()
    JOB_TIMEOUT = auto()
    DISK_FULL = auto()
    RUNNER_LOST = auto()
    STEP_TIMEOUT = auto()
    EXIT_CODE = auto()
    INTERRUPTED = auto()
    LOW_DISK = auto()
    INVALID_WORKFLOW = auto()


STOPPED = (MessageKind.FAIL_FAST, MessageKind.SUPERSEDED, MessageKind.ACTOR)
"""Something outside the job ended it, whatever else the job reports."""


@dataclass(frozen=True, slots=True)
class Message:
    kind: MessageKind
    text: str
    detail: str | None = None
    """The matrix key, concurrency group, login, step, exit code or megabytes left."""


_LONGEST = 600
_LOG_ERROR = re.compile(r"##\[error\](.*)")
_LOG_TAIL = 200_000
_WORDINGS = tuple(
    (kind, re.compile(pattern, re.IGNORECASE))
    for kind, pattern in (
        (
            MessageKind.FAIL_FAST,
            r"The (?:job|strategy configuration) was cancell?ed because "
            r"[\"'`“]?([^\"'`“”]+?)[\"'`”]? failed",
        ),
        (
            MessageKind.SUPERSEDED,
            r"Cancell?ing since a higher priority waiting request(?: for '?(.*?)'? exists\.?$)?",
        ),
        (
            MessageKind.ACTOR,
            r"The (?:run|job) was cancell?ed (?:forcefully )?by @?([\w-]+(?:\[bot\])?)",
        ),
        (
            MessageKind.NO_RUNNER,
            r"The job has exceeded the maximum execution time while awaiting a runn",
        ),
        (
            MessageKind.NO_RUNNER,
            r"Th(?:is|e) request was automatically failed because there were no",
        ),
        (MessageKind.NO_RUNNER, r"The job was not acquired by Runner"),
        (
            MessageKind.NO_RUNNER,
            r"The job was not started because it repeatedly failed to be acquired",
        ),
        (MessageKind.NO_RUNNER, r"No runner matching the specified labels was found"),
        (MessageKind.NO_RUNNER, r"GitHub Actions has encountered an internal error"),
        (MessageKind.NO_RUNNER, r"(?:Error: )*pod failed to come online"),
        (MessageKind.OUTAGE, r"Internal server error\. Correlation ID: "),
        (MessageKind.NO_RUNNER, r"This is a scheduled \S+ (?:brownout|retirement)"),
        (MessageKind.BILLING, r"The job was not started because"),
        (
            MessageKind.JOB_TIMEOUT,
            r"The job (?:running on .*)?has exceeded the maximum (?:execution )?t",
        ),
        (
            MessageKind.DISK_FULL,
            r"(?:Unhandled exception\. )?System\.IO\.IOException: No space left on",
        ),
        (
            MessageKind.DISK_FULL,
            r"(?:System\.IO\.IOException: )?There is not enough space on the disk",
        ),
        (MessageKind.DISK_FULL, r"No space left on device"),
        (
            MessageKind.RUNNER_LOST,
            r"The (?:self-hosted |hosted )?runner\b.* lost communication with",
        ),
        (MessageKind.RUNNER_LOST, r"The runner has received a shutdown signal"),
        (MessageKind.RUNNER_LOST, r"Operating system is shutting down for computer"),
        (MessageKind.RUNNER_LOST, r"The hosted runner encountered an error while running your job"),
        (MessageKind.RUNNER_LOST, r"An error occurr?ed while provisioning resources"),
        (MessageKind.RUNNER_LOST, r"Received request to deprovision"),
        (MessageKind.STEP_TIMEOUT, r"The (?:action|background step) (?:'(.*)' )?has timed out"),
        (MessageKind.EXIT_CODE, r"Process completed with exit code (-?\d+)"),
        (MessageKind.INTERRUPTED, r"(?:The operation|A task) was cancell?ed\.?$"),
        (
            MessageKind.LOW_DISK,
            r"You are running out of disk space(?:.*Free space left: (\d+) MB)?",
        ),
        (MessageKind.INVALID_WORKFLOW, r"Invalid workflow file|The workflow is not valid"),
    )
)

_ANY = re.compile("|".join(pattern.pattern for _, pattern in _WORDINGS), re.IGNORECASE)


def recognize(text: str) -> Message | None:
    """Match from the first word, so that a test which quotes such a message isn't taken for it."""
    line = text.lstrip()[:_LONGEST].partition("\n")[0].rstrip().replace("\xa0", " ")
    for kind, pattern in _WORDINGS if _ANY.match(line) else ():
        if found := pattern.match(line):
            return Message(kind, line, found[1] if pattern.groups else None)
    return None


def messages_of(job: Job) -> tuple[dict[MessageKind, Message], tuple[str, ...]]:
    """Split a job's annotations into GitHub's own messages and the errors of its steps."""
    said: dict[MessageKind, Message] = {}
    errors = []
    for text, is_error in _texts(job):
        message = recognize(text)
        if message and (is_error or message.kind is not MessageKind.DISK_FULL):
            said.setdefault(message.kind, message)
        elif is_error:
            errors.append(text)
    return said, tuple(errors)


def _texts(job: Job) -> Iterator[tuple[str, bool]]:
    for note in job.annotations or ():
        # Without a level, a remark on a line of code is as likely to be a linter's warning.
        unmarked = note.level is None and note.path in (None, ".github")
        yield note.message, unmarked or note.level in ("failure", "error")
    for text in _LOG_ERROR.findall((job.log or "")[-_LOG_TAIL:]):
        yield text, True

"""Work out a JUnit case's status and message from its attributes and children."""

import re
from dataclasses import dataclass, field

from bot.core.accuracy.model import NEXT_FAILURE
from bot.core.base.escapes import without_escapes
from bot.core.reports.messages import MessageBuffer, shortened
from bot.core.reports.model import Status

Attributes = dict[str, str]

OUTCOME_TAGS = {"failure": Status.FAILED, "error": Status.ERROR, "skipped": Status.SKIPPED}
"""Where a case has several, the first of these counts."""
ESCAPE = "#x1B"
"""How pytest writes the escape character. Other runners' are written so before parsing."""

_SAYS_NOTHING = re.compile(r"(?:Failed|exited with error code \d+)?")


@dataclass(slots=True)
class Children:
    """What the elements inside a case say. Most cases have none."""

    outcomes: dict[Status, list[tuple[Attributes, MessageBuffer]]] = field(default_factory=dict)
    output: MessageBuffer = field(default_factory=MessageBuffer)
    retried: bool = False


def status_from_attributes(case: Attributes) -> Status:
    if case.get("result") == "skipped":
        return Status.SKIPPED
    if case.get("result") == "suppressed" or case.get("status") in ("notrun", "disabled"):
        return Status.SUPPRESSED
    return Status.PASSED


def outcome(children: Children, test: str) -> tuple[Status, str | None]:
    status = next(status for status in OUTCOME_TAGS.values() if status in children.outcomes)
    said = [(attributes, text.text()) for attributes, text in children.outcomes[status]]
    if status == Status.SKIPPED:
        attributes, text = said[0]
        message = attributes.get("message") or text.strip()
    else:
        message = NEXT_FAILURE.join(_failure(attributes, text) for attributes, text in said)
        if _SAYS_NOTHING.fullmatch(message):  # CTest leaves it to the test's own output
            message = f"{message}\n{children.output.text().strip()}".strip()
    return status, shortened(without_colours(message), test=test) or None


def without_colours(text: str) -> str:
    if ESCAPE not in text:
        return text
    return without_escapes(text.replace(ESCAPE, "\x1b")).replace("\x1b", "")


def _failure(attributes: Attributes, text: str) -> str:
    """The text usually repeats the `message` attribute, and adds where it was raised."""
    summary, text = attributes.get("message", "").strip(), text.strip()
    kind = attributes.get("type", "")
    if not summary or summary[:200].partition("\n")[0].strip() in text:
        return summary if len(summary) > len(text) else text or kind
    if kind.endswith(("Error", "Exception")) and kind.rpartition(".")[2] not in summary:
        summary = f"{kind}: {summary}"
    return f"{summary}\n{text}".strip()

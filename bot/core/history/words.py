"""What the history shows, in Markdown. It gives counts, and quotes no other run's text."""

import re

from bot.core.base import markdown as md
from bot.core.base.plain import count
from bot.core.history.model import Streak


def commit_name(commit: str | None) -> str:
    """Name a commit by its short hash, which GitHub links by itself."""
    return commit[:10] if commit and is_hash(commit) else md.code(commit or "an unknown commit")


def is_hash(commit: str | None) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{7,64}", commit or ""))


def onset(streak: Streak) -> str:
    """Name one commit only if no other can be the cause."""
    first = commit_name(streak.first.commit)
    if streak.before is None:
        return f"It began with {first} or earlier."
    if streak.is_same_commit:
        return f"No commit caused it: an earlier run of {first} didn't have it."
    if streak.culprit:
        return f"It began with {first}, whose parent passed."
    return f"It began in the range {commit_name(streak.before.commit)}...{first}."


def in_a_row(streak: Streak) -> str:
    return "the last run" if streak.length == 1 else f"the last {count(streak.length, 'run')}"

"""What our own comments remember of cherry-picks.

Only the markers at a comment's very top count: further down it may quote a stranger's log.
"""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from urllib.parse import unquote

from bot.core.base.pulls import Comment
from bot.features.picks.model import DONE_MARKER, REQUEST_MARKER, PickRequest


def requests_in(comments: Iterable[Comment]) -> list[PickRequest]:
    return [
        PickRequest(fields[0], unquote(target), unquote(fields[1]))
        for fields in _marked(comments, REQUEST_MARKER)
        for target in fields[2:]
    ]


def answered(comments: Iterable[Comment]) -> set[str]:
    """The ids of the requests that have their result."""
    return {each for fields in _marked(comments, DONE_MARKER) for each in fields}


def _marked(comments: Iterable[Comment], marker: str) -> Iterator[list[str]]:
    for comment in comments:
        top = takewhile(lambda line: line.startswith("<!--"), comment.body.splitlines())
        yield from (line[len(marker) :].split()[:-1] for line in top if line.startswith(marker))

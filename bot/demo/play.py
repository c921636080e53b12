"""Play the stories, and read back from the stand-in what the App did."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bot.demo.app import App
from bot.demo.stage import Stage
from bot.demo.standin import StandIn
from bot.demo.stories import STORIES


@asynccontextmanager
async def played(keep: Path | None, say: Callable[[str], None]) -> AsyncIterator[dict[str, Any]]:
    """The server stays up until the block ends."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"PORT": str(port), "FIRSTFAIL_URL": f"http://127.0.0.1:{port}"}
    with TemporaryDirectory(prefix="firstfail-demo-") as temporary:
        folder = Path(temporary)
        async with (
            StandIn(keep or folder / "github") as github,
            App(github, folder / "data", settings) as app,
        ):
            say(f"firstfail serves at {app.url}, against a stand-in for GitHub at {github.url}.\n")
            for number, story in enumerate(STORIES, 1):
                say(f"--- {number} of {len(STORIES)} ---")
                await story(Stage(github, app, say))
            yield _record(github, kept=keep is not None)


def _record(github: StandIn, *, kept: bool) -> dict[str, Any]:
    us = f"{github.app.slug}[bot]"
    pulls = [pull for repo in github.repos.values() for pull in repo.pulls]
    return {
        "comments": [
            {"repo": pull.repo.full_name, "pull": pull.number, "body": comment.body}
            for pull in pulls
            for comment in pull.comments
            if comment.author == us
        ],
        "pulls": [
            {
                "repo": pull.repo.full_name,
                "number": pull.number,
                "title": pull.title,
                "body": pull.body,
                "base": pull.base,
                "head": pull.head,
                "git_dir": str(pull.repo.git_dir) if kept else None,
            }
            for pull in pulls
            if pull.author == us
        ],
    }

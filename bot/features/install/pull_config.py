"""The config file as a pull request has it. The base repository holds a fork's commits too."""

from dataclasses import dataclass

from bot.core.config.model import CONFIG_PATH
from bot.edges.github import files
from bot.edges.github.repo import Repo


@dataclass(frozen=True, slots=True)
class Glance:
    is_open: bool
    head_sha: str
    config: bytes | None
    """At the commit that was asked for, which may no longer be the head."""
    size: int
    may_have_marker: bool
    """Whoever wrote it."""


async def glance(repo: Repo, number: int, sha: str, marker: str) -> Glance | None:
    """Fetch a pull request's config and comments at once, or return None if it is gone."""
    data = await repo.query("pull_config", number=number, config=f"{sha}:{CONFIG_PATH}")
    if not (pull := data["pullRequest"]):
        return None
    blob, comments = data["config"] or {}, pull["comments"]
    if blob and blob["text"] is None:  # GitHub takes UTF-16 for binary
        config = await files.read(repo, CONFIG_PATH, sha)
    else:
        config = blob["text"].encode() if blob else None
    return Glance(
        is_open=pull["state"] == "OPEN",
        head_sha=pull["headRefOid"],
        config=config,
        size=blob.get("byteSize", 0),
        may_have_marker=comments["pageInfo"]["hasNextPage"]
        or any(node["body"].startswith(marker) for node in comments["nodes"] or () if node),
    )


async def is_changed_by(repo: Repo, number: int) -> bool:
    changed = await repo.items("/pulls/{number}/files", number=number)
    return any(file["filename"] == CONFIG_PATH for file in changed)

"""What one GraphQL request tells us that would take many over REST."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from bot.core.base.errors import UnavailableError
from bot.core.base.pulls import Check, Comment, Issue, Pull, PullState
from bot.core.config.model import CONFIG_PATH
from bot.core.ledger.model import LEDGER_DIR, Skip, Tracking
from bot.core.ledger.read import is_ledger_file, read_ledger
from bot.edges.github import files
from bot.edges.github.repo import Repo
from bot.edges.processes import run_sized

_MAX_PAGES = 10


@dataclass(frozen=True, slots=True)
class Setup:
    default_branch: str
    config: bytes | None
    is_public: bool = True
    id: int | None = None
    name: str = ""
    """Its present one. GitHub answers to a former name too."""


@dataclass(frozen=True, slots=True)
class Thread:
    pull: Pull
    own_comments: tuple[Comment, ...] | None
    """None where the pull request has more comments than one request gives."""


@dataclass(frozen=True, slots=True)
class CommitView:
    setup: Setup
    other_checks: tuple[Check, ...]
    threads: tuple[Thread, ...]


async def setup(repo: Repo) -> Setup:
    return await _setup(repo, await repo.query("setup", config=f"HEAD:{CONFIG_PATH}"))


async def commit(
    repo: Repo,
    sha: str,
    branch: str,
    heads: Collection[str | None],
    *,
    closed_too: bool,
) -> CommitView:
    """View a commit, with the pull requests from `branch` of any repository in `heads`."""
    threads: list[Thread] = []
    after = None
    for _ in range(_MAX_PAGES):  # many forks call their branch `main`
        data = await repo.query(
            "commit",
            config=f"HEAD:{CONFIG_PATH}",
            sha=sha,
            branch=branch,
            states=["OPEN", "CLOSED", "MERGED"] if closed_too else ["OPEN"],
            after=after,
        )
        found = [node for node in _nodes(data["pullRequests"]) if _head(node) in heads]
        threads = [_thread(node, await repo.client.github.login()) for node in found]
        if threads or not closed_too or not (after := _next(data["pullRequests"])):
            break
    return CommitView(
        setup=await _setup(repo, data),
        other_checks=tuple(_other_checks(data["commit"] or {})),
        threads=tuple(threads),
    )


async def tracking(repo: Repo, branch: str, label: str) -> Tracking:
    """Read a branch's ledger, and the open issues with the label."""
    issues: list[Issue] = []
    after = None
    for _ in range(_MAX_PAGES):
        data = await repo.query("tracking", ledger=_ledger_at(branch), label=label, after=after)
        issues += [
            Issue(node["number"], node["url"], node["title"], node["body"], _login(node["author"]))
            for node in _nodes(data["issues"])
        ]
        if not (after := _next(data["issues"])):
            break
    return Tracking(await _ledger(repo, data, branch), tuple(issues))


async def ledger(repo: Repo, branch: str) -> tuple[Skip, ...]:
    return await _ledger(repo, await repo.query("ledger", ledger=_ledger_at(branch)), branch)


def _ledger_at(branch: str) -> str:
    return f"refs/heads/{branch}:{LEDGER_DIR}"


async def _ledger(repo: Repo, data: Mapping[str, Any], branch: str) -> tuple[Skip, ...]:
    blobs = _blobs(data["ledger"], LEDGER_DIR)
    found = {p: await _bytes(repo, blobs[p], p, branch) for p in filter(is_ledger_file, blobs)}
    contents = {path: content for path, content in found.items() if content is not None}
    return await run_sized(sum(map(len, contents.values())), read_ledger, contents)


async def _setup(repo: Repo, data: Mapping[str, Any]) -> Setup:
    branch = (data["defaultBranchRef"] or {}).get("name", "")
    config = await _bytes(repo, data["config"], CONFIG_PATH, branch)
    return Setup(branch, config, not data["isPrivate"], data["databaseId"], data["nameWithOwner"])


async def _bytes(repo: Repo, blob: Mapping[str, Any] | None, path: str, ref: str) -> bytes | None:
    """Return a file's content, by REST if need be.

    GraphQL gives no text for a file in UTF-16, and cuts a long one at 512,000 bytes.
    """
    if not blob:
        return None
    if blob["text"] is not None and not blob["isTruncated"]:
        return str(blob["text"]).encode()
    if (content := await files.read(repo, path, ref)) is None:
        raise UnavailableError(f"{path} changed while it was being read")
    return content


def _thread(node: Mapping[str, Any], login: str) -> Thread:
    pull = Pull(
        number=node["number"],
        url=node["url"],
        title=node["title"],
        body=node["body"],
        state=PullState(node["state"].lower()),
        base=node["baseRefName"],
        head_branch=node["headRefName"],
        head_sha=node["headRefOid"],
        head_repository=_head(node),
        closed_at=node["closedAt"] and datetime.fromisoformat(node["closedAt"]),
    )
    own = tuple(
        Comment(int(comment["fullDatabaseId"]), comment["body"])
        for comment in _nodes(node["comments"])
        if comment["viewerDidAuthor"] or _login(comment["author"]) == login
    )
    return Thread(pull, None if node["comments"]["pageInfo"]["hasNextPage"] else own)


def _head(pull: Mapping[str, Any]) -> str | None:
    return pull["headRepository"]["nameWithOwner"] if pull["headRepository"] else None


def _other_checks(commit: Mapping[str, Any]) -> Iterator[Check]:
    for status in (commit.get("status") or {}).get("contexts", ()):
        if status["state"] in ("FAILURE", "ERROR"):
            yield Check(status["context"], status["targetUrl"], status["description"])
    for suite in _nodes(commit.get("checkSuites")):
        if (suite["app"] or {}).get("slug") != "github-actions":
            for check in _nodes(suite["checkRuns"]):
                yield Check(check["name"], check["detailsUrl"] or check["url"])


def _blobs(tree: Mapping[str, Any] | None, folder: str) -> dict[str, Mapping[str, Any]]:
    entries = (tree or {}).get("entries") or ()
    return {f"{folder}/{entry['name']}": entry["object"] for entry in entries if entry["object"]}


def _login(actor: Mapping[str, str] | None) -> str | None:
    """Spell a login as REST does."""
    if actor is None:
        return None
    return actor["login"] + ("[bot]" if actor["__typename"] == "Bot" else "")


def _nodes(connection: Mapping[str, Any] | None) -> list[Any]:
    return [node for node in (connection or {}).get("nodes") or () if node]


def _next(connection: Mapping[str, Any] | None) -> str | None:
    page = (connection or {}).get("pageInfo", {})
    return page["endCursor"] if page.get("hasNextPage") else None

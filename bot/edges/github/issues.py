"""Issues, and the labels that pull requests share with them."""

from collections.abc import Mapping
from typing import Any

from bot.core.base.pulls import Issue
from bot.edges.github.repo import Repo


async def find(repo: Repo, number: int) -> Issue | None:
    item = await repo.find("/issues/{number}", number=number)
    return item and _issue(item)


async def own(repo: Repo) -> dict[Issue, bool]:
    """The issues that we filed, each with whether it is open. Unlike a search, this never lags."""
    login = await repo.client.github.login()
    listed = await repo.items("/issues{?state,creator}", state="all", creator=login)
    found = {_issue(item): item["state"] == "open" for item in listed if "pull_request" not in item}
    return {issue: is_open for issue, is_open in found.items() if issue.author == login}


async def create(repo: Repo, *, title: str, body: str, label: str | None = None) -> Issue | None:
    """File an issue. Return None in a dry run."""
    data = {"title": title, "body": body, "labels": [label] if label else []}
    item = await repo.write("post", "/issues", data)
    return item and _issue(item)


async def set_body(repo: Repo, issue: Issue, body: str) -> None:
    if body.split() != issue.body.split():  # GitHub's editor changes the line ends
        await repo.write("patch", "/issues/{number}", {"body": body}, number=issue.number)


async def closing_commit(repo: Repo, number: int) -> str | None:
    """Return the commit whose message or merge closed an issue. None if a person closed it."""
    issue = (await repo.query("closer", number=number))["issue"]
    events = issue["timelineItems"]["nodes"] if issue else []
    closer = (events[-1] or {}).get("closer") if events else None
    return (closer.get("mergeCommit") or closer).get("oid") if closer else None


async def labels(repo: Repo, number: int) -> list[str]:
    item = await repo.get("/pulls/{number}", number=number)
    return [label["name"] for label in item["labels"]]


async def labellers(repo: Repo, number: int) -> dict[str, tuple[int, str | None]]:
    """For each label in lower case, the id of the event that last added it, and who did."""
    found: dict[str, tuple[int, str | None]] = {}
    for event in await repo.items("/issues/{number}/events", number=number):
        if event["event"] == "labeled":
            found[event["label"]["name"].lower()] = event["id"], (event["actor"] or {}).get("login")
        elif event["event"] == "unlabeled":
            found.pop(event["label"]["name"].lower(), None)
    return found


def _issue(item: Mapping[str, Any]) -> Issue:
    author = (item["user"] or {}).get("login")
    return Issue(item["number"], item["html_url"], item["title"], item.get("body") or "", author)

"""The stand-in's records as GraphQL objects.

Each is a dict. A function among its values is a field that takes arguments or costs something:
it is called, with the resolver's info first, only if the query asks for it.
"""

import base64
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias, TypeVar

from graphql import GraphQLResolveInfo

from bot.demo.standin.api.rest import Call
from bot.demo.standin.git import Entry
from bot.demo.standin.issues import Comment, Event, Issue
from bot.demo.standin.pulls import PullRequest
from bot.demo.standin.repo import Repo, whole
from bot.demo.standin.shapes.accounts import stamp
from bot.demo.standin.shapes.runs import details_url
from bot.demo.standin.site import BaseRepo, CheckRun, Status
from bot.demo.standin.state import Annotation, Json

T = TypeVar("T")
Info: TypeAlias = "GraphQLResolveInfo[Any]"

_MOST = 100
_TEXT_BYTES = 512_000


class QueryError(Exception):
    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.type = kind


def _need(call: Call, repo: BaseRepo, permission: str) -> None:
    if not call.caller.may(repo, permission, "read"):
        raise QueryError("FORBIDDEN", "Resource not accessible by integration")


def _cursor(place: int) -> str:
    return base64.b64encode(b"cursor:%d" % place).decode()


def _place(cursor: str) -> int:
    try:
        return int(base64.b64decode(cursor).removeprefix(b"cursor:"))
    except ValueError:
        message = f"`{cursor}` does not appear to be a valid cursor."
        raise QueryError("INVALID_CURSOR_ARGUMENTS", message) from None


def _connection(items: Sequence[T], shape: Callable[[T], Json], info: Info, **args: Any) -> Json:
    first, last = args.get("first"), args.get("last")
    name = f"the `{info.field_name}` connection"
    if (first is None) == (last is None):
        message = f"You must provide a `first` or `last` value to properly paginate {name}."
        raise QueryError("MISSING_PAGINATION_BOUNDARIES", message)
    if (size := first or last or 0) > _MOST:
        message = f"Requesting {size} records on {name} exceeds the limit of {_MOST} records."
        raise QueryError("EXCESSIVE_PAGINATION", message)
    start = _place(args["after"]) + 1 if args.get("after") else 0
    end = _place(args["before"]) if args.get("before") else len(items)
    start, end = (start, min(end, start + size)) if last is None else (max(start, end - size), end)
    return {
        "totalCount": len(items),
        "nodes": [shape(each) for each in items[start:end]],
        "pageInfo": {
            "hasPreviousPage": start > 0,
            "hasNextPage": end < len(items),
            "startCursor": _cursor(start) if start < end else None,
            "endCursor": _cursor(end - 1) if start < end else None,
        },
    }


def _upper(word: str | None) -> str | None:
    return word and word.upper()


def query(call: Call) -> Json:
    def nodes(_: Info, ids: list[str]) -> list[Json | QueryError]:
        if len(ids) > _MOST:
            message = f"You may not provide more than {_MOST} node ids; you provided {len(ids)}."
            raise QueryError("ARGUMENT_LIMIT", message)
        return [_node(call, each) for each in ids]

    def repository(_: Info, owner: str, name: str) -> Json:
        repo = call.github.repos.get(f"{owner}/{name}".lower())
        if not repo or not call.caller.sees(repo):
            message = f"Could not resolve to a Repository with the name '{owner}/{name}'."
            raise QueryError("NOT_FOUND", message)
        return _repository(call, repo)

    return {"nodes": nodes, "repository": repository, "viewer": {"login": call.login}}


def _node(call: Call, node_id: str) -> Json | QueryError:
    """An error that is returned, not raised, spoils only its own place in the list."""
    try:
        check = call.github.checks[int(node_id.removeprefix("CR_"), 16)]
        if call.caller.sees(check.repo):
            _need(call, check.repo, "checks")
            return _check(check)
    except QueryError as error:
        return error
    except (KeyError, ValueError):
        pass
    return QueryError("NOT_FOUND", f"Could not resolve to a node with the global id of '{node_id}'")


def _repository(call: Call, repo: Repo) -> Json:
    def ref(name: str) -> Json | None:
        _need(call, repo, "contents")
        branch = name.removeprefix("refs/heads/")
        sha = repo.git.ref(f"refs/heads/{branch}")
        return {"name": branch, "target": _commit(call, repo, sha)} if sha else None

    return {
        "databaseId": repo.id,
        "nameWithOwner": repo.full_name,
        "url": repo.url,
        "isPrivate": repo.private,
        "defaultBranchRef": lambda _: ref(repo.default_branch),
        "ref": lambda _, **args: ref(args["qualifiedName"]),
        "object": lambda _, expression=None, oid=None: _object(call, repo, expression or oid or ""),
        "issue": lambda _, number: _numbered(call, repo, Issue, number),
        "pullRequest": lambda _, number: _numbered(call, repo, PullRequest, number),
        "issues": partial(_threads, call, repo, Issue),
        "pullRequests": partial(_threads, call, repo, PullRequest),
    }


def _object(call: Call, repo: Repo, expression: str) -> Json | None:
    _need(call, repo, "contents")
    ref, colon, path = expression.partition(":")
    if not (sha := repo.git.resolve(ref)):
        return None
    if not colon:
        return _commit(call, repo, sha)
    entry = repo.git.find(sha, path)
    return _tree_or_blob(repo, entry) if entry else None


def _tree_or_blob(repo: Repo, entry: Entry) -> Json:
    def listed(it: Entry) -> Json:
        inside = {"object": lambda _: _tree_or_blob(repo, it)}
        return {"name": it.name, "type": it.type, "oid": it.sha, **inside}

    if entry.type == "tree":
        entries = [listed(each) for each in repo.git.entries(entry.sha)]
        return {"__typename": "Tree", "oid": entry.sha, "entries": entries}
    content = repo.git.blob(entry.sha)
    binary = b"\0" in content[:8000]
    return {
        "__typename": "Blob",
        "oid": entry.sha,
        "byteSize": len(content),
        "isBinary": binary,
        "isTruncated": not binary and len(content) > _TEXT_BYTES,
        "text": None if binary else content[:_TEXT_BYTES].decode(errors="replace"),
    }


def _commit(call: Call, repo: Repo, sha: str) -> Json:
    def statuses() -> list[Json]:
        _need(call, repo, "statuses")
        return [_status(each) for each in repo.statuses_on(sha)]

    def rollup(_: Info) -> Json | None:
        _need(call, repo, "checks")
        contexts = [*map(_check, repo.checks_on(sha)), *statuses()]
        return {"contexts": partial(_connection, contexts, dict)} if contexts else None

    def suites(info: Info, **args: Any) -> Json:
        _need(call, repo, "checks")
        wanted = (each for each in repo.checks_on(sha) if _passes(each, args.get("filterBy") or {}))
        return _connection(list({c.suite_id: c for c in wanted}.values()), _suite, info, **args)

    return {
        "__typename": "Commit",
        "oid": sha,
        "status": lambda _: {"contexts": found} if (found := statuses()) else None,
        "statusCheckRollup": rollup,
        "checkSuites": suites,
    }


def _status(it: Status) -> Json:
    return {
        "__typename": "StatusContext",
        "context": it.context,
        "state": it.state.upper(),
        "targetUrl": it.target_url,
        "description": it.description,
    }


def _passes(check: CheckRun, wanted: Json) -> bool:
    exact = {"appId": check.app.id, "checkName": check.name, "status": check.status.upper()}
    among = {"statuses": check.status.upper(), "conclusions": _upper(check.conclusion)}
    return all(wanted.get(name) in (None, value) for name, value in exact.items()) and all(
        value in (wanted.get(name) or [value]) for name, value in among.items()
    )


def _suite(member: CheckRun) -> Json:
    def runs(info: Info, **args: Any) -> Json:
        wanted = args.get("filterBy") or {}
        checks = whole(member.repo).checks_on(
            member.head_sha, latest=wanted.get("checkType") != "ALL"
        )
        kept = [c for c in checks if c.suite_id == member.suite_id and _passes(c, wanted)]
        return _connection(kept, _check, info, **args)

    return {"app": {"slug": member.app.slug, "databaseId": member.app.id}, "checkRuns": runs}


def _check(it: CheckRun) -> Json:
    return {
        "__typename": "CheckRun",
        "id": it.node_id,
        "name": it.name,
        "status": it.status.upper(),
        "conclusion": _upper(it.conclusion),
        "url": it.url,
        "detailsUrl": details_url(it),
        "externalId": it.external_id,
        "title": it.title,
        "summary": it.summary,
        "text": it.text,
        "checkSuite": lambda _: _suite(it),
        "annotations": partial(_connection, it.annotations, _annotation),
    }


def _annotation(it: Annotation) -> Json:
    level = it.level.upper()
    return {"annotationLevel": level, "title": it.title, "message": it.message, "path": it.path}


def _visible(call: Call, repo: Repo, kind: type[Issue]) -> list[Issue]:
    _need(call, repo, "pull_requests" if kind is PullRequest else "issues")
    return [each for each in repo.threads.values() if type(each) is kind and each.listed]


def _numbered(call: Call, repo: Repo, kind: type[Issue], number: int) -> Json:
    for each in _visible(call, repo, kind):
        if each.number == number:
            return _thread(call, each)
    raise QueryError(
        "NOT_FOUND", f"Could not resolve to a {kind.__name__} with the number of {number}."
    )


def _state(it: Issue) -> str:
    return "MERGED" if isinstance(it, PullRequest) and it.merged else it.state.upper()


def _threads(call: Call, repo: Repo, kind: type[Issue], info: Info, **args: Any) -> Json:
    """Unlike REST, any one of `labels` is enough, and the oldest comes first."""
    kept = _visible(call, repo, kind)
    if states := args.get("states"):
        kept = [each for each in kept if _state(each) in states]
    if labels := args.get("labels"):
        kept = [each for each in kept if any(map(each.has_label, labels))]
    for end in ("head", "base"):
        if (branch := args.get(f"{end}RefName")) is not None:
            kept = [each for each in kept if getattr(each, end) == branch]
    if order := args.get("orderBy"):
        field = order["field"].lower()
        kept.sort(key=lambda each: getattr(each, field), reverse=order["direction"] == "DESC")
    return _connection(kept, partial(_thread, call), info, **args)


def _writing(it: Issue | Comment) -> Json:
    login = it.author.removesuffix("[bot]")
    author = {"__typename": "User" if login == it.author else "Bot", "login": login}
    return {"url": it.url, "body": it.body or "", "author": author}


def _comment(call: Call, it: Comment) -> Json:
    ids = {"id": f"IC_{it.id:x}", "fullDatabaseId": str(it.id)}
    return _writing(it) | ids | {"viewerDidAuthor": it.author == call.caller.login}


def _thread(call: Call, it: Issue) -> Json:
    closings = [event for event in it.events if event.kind == "closed"]
    return {
        **_writing(it),
        **(_pull(call, it) if isinstance(it, PullRequest) else {}),
        "number": it.number,
        "title": it.title,
        "state": _state(it),
        "stateReason": _upper(it.state_reason),
        "createdAt": stamp(it.created_at),
        "updatedAt": stamp(it.updated_at),
        "closedAt": stamp(it.closed_at),
        "labels": partial(_connection, it.labels, lambda name: {"name": name}),
        "comments": partial(_connection, it.comments, partial(_comment, call)),
        "timelineItems": partial(_connection, closings, partial(_closing, call, whole(it.repo))),
    }


def _closing(call: Call, repo: Repo, event: Event) -> Json:
    pull = next((pull for pull in repo.pulls if event.closer in pull.landed[-1:]), None)
    closer = _commit(call, repo, event.closer) if event.closer else None
    by_pull = pull and {"__typename": "PullRequest", **_thread(call, pull)}
    return {"__typename": "ClosedEvent", "closer": by_pull or closer}


def _pull(call: Call, it: PullRequest) -> Json:
    words = {None: "UNKNOWN", True: "MERGEABLE", False: "CONFLICTING"}
    return {
        "mergedAt": stamp(it.merged_at),
        "mergeable": lambda _: words[it.ask_mergeable()],
        "mergeCommit": _commit(call, whole(it.repo), it.landed[-1]) if it.merged else None,
        "isCrossRepository": it.head_repo is not it.repo,
        "headRepository": _repository(call, whole(it.head_repo)),
        "headRefName": it.head,
        "headRefOid": it.head_sha,
        "baseRefName": it.base,
        "baseRefOid": it.base_sha,
    }

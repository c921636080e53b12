"""A repository's files, branches, commits and collaborators."""

from aiohttp import web

from bot.demo.standin.api.rest import Call, Routes, found
from bot.demo.standin.errors import ApiError
from bot.demo.standin.git import EMPTY_TREE
from bot.demo.standin.shapes import accounts
from bot.demo.standin.shapes import commits as shapes
from bot.demo.standin.state import Json

routes = Routes()

_MOST_ENTRIES, _MOST_FILES = 1000, 300
_OLD_ROLES = {"maintain": "write", "triage": "read"}


@routes("GET ", "metadata")
def get_repo(call: Call) -> Json:
    repo = call.repo
    family = ("parent", "source")
    origin = dict.fromkeys(family, accounts.repository(repo.parent)) if repo.parent else {}
    return accounts.repository(repo) | origin | {"subscribers_count": 0, "network_count": 0}


@routes("GET /contents", "contents")
@routes("GET /contents/{path:.*}", "contents")
def get_contents(call: Call) -> object:
    repo, path = call.repo, call.http.match_info.get("path", "").strip("/")
    ref = call.query.get("ref", repo.default_branch)
    if not (sha := repo.git.resolve(ref)):
        raise ApiError(404, f"No commit found for the ref {ref}")
    entry = found(repo.git.find(sha, path))
    if entry.type == "tree":
        inside = repo.git.entries(entry.sha)[:_MOST_ENTRIES]
        return [shapes.entry(repo, ref, f"{path}/{it.name}".lstrip("/"), it) for it in inside]
    if ".raw" in call.http.headers.get("Accept", ""):
        return web.Response(
            body=repo.git.blob(entry.sha), content_type="application/vnd.github.raw"
        )
    return shapes.file(repo, ref, path, entry)


@routes("GET /branches", "contents")
def list_branches(call: Call) -> list[Json]:
    return [shapes.branch(call.repo, *each) for each in call.page(list(call.repo.branches.items()))]


@routes("GET /branches/{name:.+}", "contents")
def get_branch(call: Call) -> Json:
    repo, name = call.repo, call["name"]
    if not (sha := repo.branches.get(name)):
        raise ApiError(404, "Branch not found")
    url = f"{repo.api_url}/branches/{name}"
    return shapes.branch(repo, name, sha) | {
        "commit": shapes.commit(repo, repo.git.commit(sha)),
        "protection": {"enabled": False},
        "protection_url": f"{url}/protection",
        "_links": {"self": url, "html": f"{repo.url}/tree/{name}"},
    }


@routes("GET /git/matching-refs/heads/{prefix:.*}", "contents")
def list_refs(call: Call) -> list[Json]:
    url = f"{call.repo.api_url}/git"
    return [
        {
            "ref": f"refs/heads/{name}",
            "node_id": f"REF_{sha}",
            "url": f"{url}/refs/heads/{name}",
            "object": {"type": "commit", "sha": sha, "url": f"{url}/commits/{sha}"},
        }
        for name, sha in call.repo.branches.items()
        if name.startswith(call["prefix"])
    ]


@routes("DELETE /git/refs/{ref:.+}", "contents", 204)
def delete_ref(call: Call) -> None:
    kind, _, branch = call["ref"].partition("/")
    if kind != "heads" or branch not in call.repo.branches:
        raise ApiError(422, "Reference does not exist")
    if branch == call.repo.default_branch:
        raise ApiError(422, "Cannot delete the default branch")
    call.repo.move(branch, None, call.login)


def _files(call: Call, before: str, after: str) -> list[Json]:
    changes = call.repo.git.changes(before, after)[:_MOST_FILES]
    return [shapes.change(call.repo, after, each) for each in changes]


@routes("GET /commits", "contents")
def list_commits(call: Call) -> list[Json]:
    repo = call.repo
    head = found(repo.git.resolve(call.query.get("sha", repo.default_branch)))
    return [shapes.commit(repo, each) for each in call.page(repo.git.commits(None, head)[::-1])]


@routes("GET /commits/{ref:.+}", "contents")
def get_commit(call: Call) -> Json:
    commit = call.repo.git.commit(call.commit(call["ref"]))
    files = _files(call, commit.parents[0] if commit.parents else EMPTY_TREE, commit.sha)
    return shapes.commit(call.repo, commit) | {"files": files}


@routes("GET /compare/{base:.+}...{head:.+}", "contents")
def compare(call: Call) -> Json:
    repo, git = call.repo, call.repo.git
    base, head = found(git.resolve(call["base"])), found(git.resolve(call["head"]))
    start = found(git.merge_base(base, head))
    ahead, behind = git.commits(base, head), git.commits(head, base)
    page = f"{repo.url}/compare/{base}...{head}"
    return {
        "url": str(call.http.url),
        **dict.fromkeys(("html_url", "permalink_url"), page),
        "diff_url": f"{page}.diff",
        "patch_url": f"{page}.patch",
        "base_commit": shapes.commit(repo, git.commit(base)),
        "merge_base_commit": shapes.commit(repo, git.commit(start)),
        "status": (("identical", "behind"), ("ahead", "diverged"))[bool(ahead)][bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [shapes.commit(repo, each) for each in ahead[-250:]],
        "files": _files(call, start, head),
    }


@routes("GET /collaborators/{login}/permission", "metadata")
def get_permission(call: Call) -> Json:
    if not call.caller.login:
        raise ApiError(401, "Requires authentication")
    role = call.repo.role(call["login"])
    person = accounts.user(call.github, call["login"]) | {"role_name": role}
    return {"permission": _OLD_ROLES.get(role, role), "role_name": role, "user": person}

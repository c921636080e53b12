"""Commits, their changes, and the files in them."""

import base64
from urllib.parse import quote

from bot.demo.standin.git import Change, Commit, Entry, Signature
from bot.demo.standin.shapes.accounts import stamp, user
from bot.demo.standin.site import BaseRepo
from bot.demo.standin.state import Json

_CONTENT_LIMIT = 1024 * 1024
_UNSIGNED = {"verified": False, "reason": "unsigned"} | dict.fromkeys(
    ("signature", "payload", "verified_at")
)


def _person(who: Signature) -> Json:
    return {"name": who.name, "email": who.email}


def _account(repo: BaseRepo, who: Signature) -> Json | None:
    login, _, host = who.email.rpartition("+")[2].partition("@")
    return user(repo.world, login) if host == "users.noreply.github.com" else None


def pointer(repo: BaseRepo, sha: str) -> Json:
    return {"sha": sha, "url": f"{repo.api_url}/commits/{sha}"}


def _linked(repo: BaseRepo, sha: str) -> Json:
    return pointer(repo, sha) | {"html_url": f"{repo.url}/commit/{sha}"}


def simple_commit(it: Commit) -> Json:
    return {
        "id": it.sha,
        "tree_id": it.tree,
        "message": it.message,
        "timestamp": stamp(it.committer.date),
        "author": _person(it.author),
        "committer": _person(it.committer),
    }


def commit(repo: BaseRepo, it: Commit) -> Json:
    people = {"author": it.author, "committer": it.committer}
    return {
        **_linked(repo, it.sha),
        **{role: _account(repo, who) for role, who in people.items()},
        "node_id": f"C_{it.sha}",
        "comments_url": f"{repo.api_url}/commits/{it.sha}/comments",
        "parents": [_linked(repo, sha) for sha in it.parents],
        "commit": {
            **{role: _person(who) | {"date": stamp(who.date)} for role, who in people.items()},
            "url": f"{repo.api_url}/git/commits/{it.sha}",
            "message": it.message,
            "tree": {"sha": it.tree, "url": f"{repo.api_url}/git/trees/{it.tree}"},
            "comment_count": 0,
            "verification": _UNSIGNED,
        },
    }


def change(repo: BaseRepo, sha: str, it: Change) -> Json:
    return {
        "sha": it.sha,
        "filename": it.path,
        "status": it.status,
        "additions": it.additions,
        "deletions": it.deletions,
        "changes": it.additions + it.deletions,
        "blob_url": f"{repo.url}/blob/{sha}/{quote(it.path)}",
        "raw_url": f"{repo.url}/raw/{sha}/{quote(it.path)}",
        "contents_url": f"{repo.api_url}/contents/{quote(it.path)}?ref={sha}",
    }


def branch(repo: BaseRepo, name: str, sha: str) -> Json:
    return {"name": name, "commit": pointer(repo, sha), "protected": False}


def entry(repo: BaseRepo, ref: str, path: str, it: Entry) -> Json:
    place = f"{quote(ref)}/{quote(path)}"
    urls = {
        "self": f"{repo.api_url}/contents/{quote(path)}?ref={quote(ref)}",
        "git": f"{repo.api_url}/git/{it.type}s/{it.sha}",
        "html": f"{repo.url}/{it.type}/{place}",
    }
    return {
        "type": "dir" if it.type == "tree" else "file",
        "name": it.name,
        "path": path,
        "sha": it.sha,
        "size": repo.git.size(it),
        "url": urls["self"],
        "git_url": urls["git"],
        "html_url": urls["html"],
        "download_url": f"{repo.url}/raw/{place}" if it.type == "blob" else None,
        "_links": urls,
    }


def file(repo: BaseRepo, ref: str, path: str, it: Entry) -> Json:
    data = repo.git.blob(it.sha)
    small = len(data) <= _CONTENT_LIMIT
    content = base64.encodebytes(data).decode() if small else ""
    return entry(repo, ref, path, it) | {
        "encoding": "base64" if small else "none",
        "content": content,
    }

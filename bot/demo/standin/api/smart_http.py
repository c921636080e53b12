"""Git over HTTP: git's own two services, behind GitHub's sign-in and its rules for pushes."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import dataclass

from aiohttp import web

from bot.demo.standin.auth import Caller, identify
from bot.demo.standin.errors import ApiError
from bot.demo.standin.git import ZERO
from bot.demo.standin.repo import Repo
from bot.demo.standin.service import Service
from bot.demo.standin.site import Push
from bot.demo.standin.traffic import Request

_FLUSH = b"0000"
# Version 2 of the protocol opens with these, and lists no refs until it is asked.
_CAPABILITIES = ("version 2", "ls-refs=unborn", "fetch=shallow wait-for-done filter")


@dataclass(frozen=True)
class _Update:
    old: str
    new: str
    ref: str

    @property
    def branch(self) -> str:
        return self.ref.removeprefix("refs/heads/")


async def serve_git(github: Service, http: web.Request, request: Request) -> web.Response:
    try:
        caller = identify(github.app, github.tokens, http.headers.get("Authorization"))
    except ApiError:
        return _challenge("Invalid username or token.")
    request.login = caller.login
    repo = github.repos.get("{owner}/{repo}".format_map(http.match_info).lower())
    pushing = _service(http) == "git-receive-pack"
    if not repo or not caller.may(repo, "contents", "write" if pushing else "read"):
        if not caller.login:
            return _challenge("No anonymous write access." if pushing else "Repository not found.")
        if not repo or not caller.sees(repo):
            return web.Response(status=404, text="Repository not found.")
        denied = f"Permission to {repo.full_name}.git denied to {caller.login}."
        return web.Response(status=403, text=denied)
    if request.write:
        return await _receive(repo, caller, http)
    return await _backend(repo, http)


def _challenge(text: str) -> web.Response:
    return web.Response(status=401, text=text, headers={"WWW-Authenticate": 'Basic realm="GitHub"'})


async def _backend(repo: Repo, http: web.Request) -> web.Response:
    """A GET lists the refs, and a POST is one round of the fetch or the push."""
    service, is_listing = _service(http), http.method == "GET"
    if service not in ("git-upload-pack", "git-receive-pack"):
        return web.Response(status=403, text="Please upgrade your git client.")
    protocol = http.headers.get("Git-Protocol", "")
    body = await http.read()  # aiohttp has undone chunking and gzip

    async def run(*options: str) -> bytes:
        command = (service.removeprefix("git-"), "--stateless-rpc", *options, str(repo.git_dir))
        # A thread, unlike an asyncio child, needs no care when the loop closes under it.
        done = await asyncio.to_thread(
            repo.git.attempt, *command, stdin=body, GIT_PROTOCOL=protocol
        )
        return done.stdout  # which tells the client of an error too

    if not is_listing:
        result = _list_refs(repo, body) or await run()
        return web.Response(body=result, content_type=f"application/x-{service}-result")
    is_version_2 = (service, protocol) == ("git-upload-pack", "version=2")
    output = _packets(_CAPABILITIES) if is_version_2 else await run("--advertise-refs")
    heading = _packets([f"# service={service}"])
    return web.Response(
        body=heading + output, content_type=f"application/x-{service}-advertisement"
    )


def _list_refs(repo: Repo, body: bytes) -> bytes | None:
    """Answer without starting git, if the client asks for refs by prefix and not for HEAD."""
    prefixes = tuple(map(bytes.decode, re.findall(rb"ref-prefix ([^\n]*)\n", body)))
    if body[4:].startswith(b"command=ls-refs") and prefixes and not "HEAD".startswith(prefixes):
        refs = {f"refs/{name}": sha for name, sha in repo.git.refs("refs").items()}
        return _packets(f"{sha} {ref}" for ref, sha in refs.items() if ref.startswith(prefixes))
    return None


def _service(http: web.Request) -> str:
    return http.query.get("service", http.match_info["service"])


async def _receive(repo: Repo, caller: Caller, http: web.Request) -> web.Response:
    updates, banded, pack = _parse_push(await http.read())
    if pack:  # the rules need to see the commits; without a ref they stay unreachable
        repo.git.run("unpack-objects", "-q", stdin=pack, check=False)
    reasons = {update.ref: _objection(repo, caller, update) for update in updates}
    if any(reasons.values()):
        return _rejection(reasons, banded)
    before = repo.branches
    reply = await _backend(repo, http)
    after = repo.branches
    for update in updates:
        old, new = before.get(update.branch), after.get(update.branch)
        if old != new and update.new == (new or ZERO):
            repo.pushed(Push(repo, update.branch, old, new, caller.login or ""))
    return reply


def _parse_push(body: bytes) -> tuple[list[_Update], bool, bytes]:
    """The ref updates, whether the client wants its report in a side band, and the pack."""
    updates, banded, at = [], False, 0
    while length := int(body[at : at + 4] or _FLUSH, 16):
        command, _, capabilities = body[at + 4 : at + length].partition(b"\0")
        banded |= b"side-band" in capabilities
        if not command.startswith(b"shallow "):
            updates.append(_Update(*command.decode().split()))
        at += length
    return updates, banded, body[at + 4 :]


def _objection(repo: Repo, caller: Caller, update: _Update) -> str | None:
    if update.ref.startswith("refs/pull/"):
        return "deny updating a hidden ref"
    if update.new != ZERO and not caller.may(repo, "workflows", "write"):
        new_commits = (update.new, "--not", "--branches")
        touched = repo.git.run(
            "log", "--format=", "--name-only", *new_commits, "--", ".github/workflows/"
        )
        if paths := touched.decode().strip().splitlines():
            return (
                f"refusing to allow a GitHub App to create or update workflow `{paths[0]}` "
                "without `workflows` permission"
            )
    return repo.refuse_push(update.branch)


def _rejection(reasons: dict[str, str | None], banded: bool) -> web.Response:
    lines = ["unpack ok", *(f"ng {ref} {why or 'failed'}" for ref, why in reasons.items())]
    report = _packets(lines)
    body = _packet(b"\1" + report) + _FLUSH if banded else report
    return web.Response(body=body, content_type="application/x-git-receive-pack-result")


def _packets(lines: Iterable[str]) -> bytes:
    return b"".join(_packet(f"{line}\n".encode()) for line in lines) + _FLUSH


def _packet(data: bytes) -> bytes:
    return b"%04x%b" % (len(data) + 4, data)

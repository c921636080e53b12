"""Fetching and pushing, and telling apart the ways in which they fail."""

import re
from collections.abc import Callable, Iterable
from hashlib import sha256

from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_random_exponential

from bot.core.base.commits import OWN_PREFIX, PushRefusedError
from bot.core.base.errors import RefusedError, UnavailableError
from bot.edges.git.process import Git, GitObject, GitResult, is_branch_name, quote

_HEADS = "refs/heads/"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_NO_BRANCH = re.compile(r"^fatal: couldn't find remote ref ", re.MULTILINE)
_NO_COMMIT = re.compile(r"not our ref|unadvertised object")
_BRIEF_FAILURE = re.compile(r"returned error: 5\d\d|Empty reply from server|Connection reset")

_REJECTION = re.compile(r"^!\t[^\t]*\t(.*)", re.MULTILINE)
_NAME_TAKEN = re.compile(r"exists; cannot create|directory file conflict|refname conflict")
_LOST_LEASE = re.compile(
    r"\((stale info|cannot lock ref|failed to (update ref|lock|delete)|incorrect old value"
    r"|reference (already exists|does not exist))"
)
_PASSING = re.compile(
    r"Unable to determine if workflow can be created or updated|^\[remote failure\]"
    r"|\((Internal Server Error|failure|timeout|unpacker error|missing necessary objects)\)"
)
_NEEDS_WORKFLOWS = re.compile(r"without `workflows?` (permission|scope)")


def heads(git: Git) -> dict[str, str]:
    outcome = _retried(lambda: git.attempt("ls-remote", "--heads", "origin"))
    if outcome.status:
        raise outcome.failure()
    listed = outcome.output.decode(errors="surrogateescape")
    pairs = (line.split("\t") for line in listed.split("\n") if line)
    return {ref.removeprefix(_HEADS): sha for sha, ref in pairs}


def fetch_branch(git: Git, branch: str) -> str | None:
    return _fetch_ref(git, _HEADS + branch, _NO_BRANCH) if is_branch_name(branch) else None


def fetch_commit(git: Git, sha: str) -> None:
    if not _fetch_ref(git, sha, _NO_COMMIT):
        raise RefusedError(f"the repository has no commit {sha}")


def fetch_blobs(git: Git, blobs: Iterable[str]) -> None:
    """Download those that the cache lacks, in one request."""
    if missing := lacking(git, blobs):
        # If we named the commits that we have, the server would take their blobs for ours too.
        config = {"fetch.negotiationAlgorithm": "noop"}
        fetch, wanted = (*_FETCH, "--stdin", "origin"), id_lines(missing)
        outcome = _retried(lambda: git.attempt(*fetch, stdin=wanted, config=config, downloads=True))
        if outcome.status:
            raise outcome.failure()


def lacking(git: Git, ids: Iterable[str]) -> list[str]:
    """Return the objects that the cache lacks, and note the others in `git.present`."""
    if doubtful := [sha for sha in dict.fromkeys(ids) if sha not in git.present]:
        listed = git.run("cat-file", "--batch-check", "--buffer", stdin=id_lines(doubtful))
        for sha, kind, *size in map(str.split, listed.decode().splitlines()):
            if size:
                git.present[sha] = GitObject(kind, int(size[0]))
    return [sha for sha in doubtful if sha not in git.present]


def id_lines(ids: Iterable[str]) -> bytes:
    return "".join(f"{sha}\n" for sha in ids).encode()


def require_own(branch: str) -> None:
    if not branch.startswith(OWN_PREFIX):
        raise RefusedError(f"only branches under {OWN_PREFIX} are written, and {branch!r} isn't")
    if not is_branch_name(branch):
        raise RefusedError(f"{branch!r} isn't a valid branch name")


def update(git: Git, branch: str, sha: str | None, expected: str | None) -> None:
    """Move one of our branches from `expected` to `sha`. None stands for no branch."""
    ref = _HEADS + branch
    # Where the base branch has moved on since our fetch, the server lists no commit that we know,
    # and without asking it git would try to send the whole history. A thin pack needs old blobs.
    config = {"push.negotiate": "true"} if sha else {}
    lease = f"--force-with-lease={ref}:{expected or ''}"
    outcome = git.attempt(
        "push", "--porcelain", "--no-thin", lease, "origin", f"{sha or ''}:{ref}", config=config
    )
    if outcome.status and (sha or branch in heads(git)):
        raise _push_failure(git, branch, outcome)


def _push_failure(git: Git, branch: str, outcome: GitResult) -> Exception:
    found = _REJECTION.search(git.redact(outcome.output))
    rejection = found[1] if found else ""
    whole = f"{rejection}\n{outcome.errors}"
    said = quote(whole)
    if _NEEDS_WORKFLOWS.search(whole):
        cause = "it changes a workflow file, which needs the `workflows` permission"
        return PushRefusedError(f"the push to {branch} was refused: {cause}. Git said: {said}")
    if _LOST_LEASE.search(rejection) and not _NAME_TAKEN.search(whole):
        return UnavailableError(f"{branch} changed while we worked on it: {said}")
    if outcome.no_access or (rejection and not _PASSING.search(whole)):
        return PushRefusedError(f"the push to {branch} was refused: {said}")
    return UnavailableError(f"the push to {branch} failed: {said}")


def _fetch_ref(git: Git, source: str, absent: re.Pattern[str]) -> str | None:
    # The ref makes the next fetch a small one. Its name is a hash, since `a` may give way to
    # `a/b` on the remote, and some disks can't tell `a` from `A`.
    ref = f"refs/fetched/{sha256(source.encode(errors='surrogateescape')).hexdigest()[:32]}"
    with git.folder_lock.fetching(ref):
        outcome = _retried(
            lambda: git.attempt(*_FETCH, "origin", f"+{source}:{ref}", downloads=True)
        )
        if not outcome.status:
            return (git.folder_lock.folder / ref).read_text().strip()  # only gc would pack it away
    if absent.search(outcome.errors):
        return None
    raise outcome.failure()


def _retried(read: Callable[[], GitResult]) -> GitResult:
    """Retry a brief failure, so that one bad reply doesn't start a whole task over."""
    return Retrying(
        retry=retry_if_result(_failed_briefly),
        stop=stop_after_attempt(3),
        wait=wait_random_exponential(multiplier=0.1),
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )(read)


def _failed_briefly(outcome: GitResult) -> bool:
    return bool(outcome.status and _BRIEF_FAILURE.search(outcome.errors))

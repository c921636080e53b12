"""Running git, sealed off from the machine's configuration, with a token that leaves no trace."""

import os
import re
import signal
import subprocess
import sys
from base64 import b64encode
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import IO, NamedTuple

from bot.core.base.errors import RefusedError, UnavailableError
from bot.edges.git.folders import FolderLock

_OLDEST = (2, 39)
_INHERITED = re.compile(
    r"PATH|SYSTEMROOT|TMPDIR|LD_LIBRARY_PATH|GIT_EXEC_PATH|(HTTPS?|ALL|NO)_PROXY"
    r"|SSL_CERT_(FILE|DIR)|CURL_CA_BUNDLE|GIT_(PROXY_)?SSL_CA(INFO|PATH)",
    re.IGNORECASE,
)
_ENVIRONMENT = {
    "LC_ALL": "C",  # git's messages are read below
    "GIT_ALLOW_PROTOCOL": "https:http:file",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
}
_CONFIG = {
    "core.hooksPath": os.devnull,
    "gc.auto": "0",
    "maintenance.auto": "false",
    "http.followRedirects": "false",  # git would send the token to the new host too
    "http.lowSpeedLimit": "1",  # so that a git that outlives us doesn't hang for ever
    "http.lowSpeedTime": "300",
}
# Without these git doesn't know that it could download what it lacks, so it never does by surprise.
_DOWNLOADS = {"remote.origin.promisor": "true", "remote.origin.partialCloneFilter": "blob:none"}

# A 401 isn't among these: a new token can get one for some seconds.
_NO_ACCESS = re.compile(
    r"returned error: (40[34]|410|451)|^fatal: repository '[^']*' not found", re.MULTILINE
)
_DAMAGE = re.compile(
    r"^(error|fatal): (object file \S+ is empty|(loose|packed) object .{,400} is corrupt"
    r"|bad (tree )?object|not a git repository|bad config|.{,999}\bpack-[0-9a-f]{40}\.(pack|idx))",
    re.MULTILINE,
)


class GitObject(NamedTuple):
    kind: str
    """`commit`, `tree`, `blob` or `tag`."""
    size: int


@dataclass(frozen=True, slots=True)
class GitResult:
    command: str
    status: int
    output: bytes
    errors: str
    """With the token taken out."""

    @property
    def no_access(self) -> bool:
        return bool(_NO_ACCESS.search(self.errors))

    def failure(self) -> RefusedError | UnavailableError:
        said = quote(self.errors) or f"exit status {self.status}"
        if self.no_access:
            return RefusedError(f"git was refused access to the repository: {said}")
        return UnavailableError(f"git {self.command} failed: {said}")


class Git:
    """Git, in one cached repository. The remote and its token are only in the environment."""

    def __init__(self, folder_lock: FolderLock, url: str, token: str, timeout: float) -> None:
        self.folder_lock = folder_lock
        self.present: dict[str, GitObject] = {}
        """Objects that the cache is known to have. It loses none while the lock is held."""
        self._timeout = timeout
        self._config = {**_CONFIG, "remote.origin.url": url}
        self._secrets: tuple[str, ...] = ()
        if token:
            login = b64encode(f"x-access-token:{token}".encode()).decode()
            self._config["http.extraHeader"] = f"Authorization: Basic {login}"
            self._secrets = (login, token)

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Return the output of a command that must succeed."""
        outcome = self.attempt(*arguments, stdin=stdin)
        if outcome.status:
            raise outcome.failure()
        return outcome.output

    def attempt(
        self,
        *arguments: str,
        stdin: bytes = b"",
        stdout: IO[bytes] | None = None,
        config: Mapping[str, str] | None = None,
        downloads: bool = False,
    ) -> GitResult:
        """Run a command. Only with `downloads` can it add the remote's objects to the cache."""
        git_version()
        env = self._environment({**(config or {}), **(_DOWNLOADS if downloads else {})})
        with self.folder_lock.growing() if downloads else nullcontext():
            status, output, raw = _execute(arguments, env, stdin, stdout, self._timeout)
        errors = self.redact(raw)
        if _DAMAGE.search(errors):
            self.folder_lock.mark_damaged()
        return GitResult(arguments[0], status, output, errors)

    def redact(self, said: bytes) -> str:
        text = said.decode(errors="replace")
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text

    def _environment(self, extra: Mapping[str, str]) -> dict[str, str]:
        folder = str(self.folder_lock.folder)
        env = _inherited() | _ENVIRONMENT | {"GIT_DIR": folder, "HOME": folder}  # so no ~/.netrc
        config = {**self._config, **extra}
        for number, (key, value) in enumerate(config.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return env | {"GIT_CONFIG_COUNT": str(len(config))}


@cache
def git_version() -> str:
    """Return the installed git's version, refusing one that is too old."""
    _, output, _ = _without_repository("version")
    found = re.search(r"(\d+)\.(\d+)\S*", output.decode(errors="replace"))
    if not found or (int(found[1]), int(found[2])) < _OLDEST:
        have = found[0] if found else "one that gives no version"
        raise RefusedError(f"git {_OLDEST[0]}.{_OLDEST[1]} or later is needed, not {have}")
    return found[0]


@lru_cache(maxsize=1024)
def is_branch_name(name: str) -> bool:
    """Whether git accepts the name, which then holds nothing with a meaning in a refspec."""
    if not is_passable(name):
        return False
    status, _, _ = _without_repository("check-ref-format", f"refs/heads/{name}")
    if status not in (0, 1):
        raise UnavailableError(f"git check-ref-format failed: exit status {status}")
    return status == 0


def is_passable(name: str) -> bool:
    """Whether a path or a branch's name could be handed to git at all."""
    return len(name) <= 4096 and not re.search("[\0\ud800-\udc7f\udd00-\udfff]", name)


def quote(said: str) -> str:
    """Git's words on one line, without its advice. If they are many, the cause is at the end."""
    lines = dict.fromkeys(line.strip() for line in said.splitlines())
    text = "; ".join(
        line for line in lines if line not in ("", "remote:") and not line.startswith("hint:")
    )
    return text if len(text) <= 1500 else f"{text[:500]}…{text[-999:]}"


def _without_repository(*arguments: str) -> tuple[int, bytes, bytes]:
    return _execute(arguments, _inherited() | _ENVIRONMENT, b"", None, 60)


def _inherited() -> dict[str, str]:
    env = {name: os.environ[name] for name in os.environ if _INHERITED.fullmatch(name)}
    if bundle := env.get("SSL_CERT_FILE") or env.get("CURL_CA_BUNDLE"):
        env.setdefault("GIT_SSL_CAINFO", bundle)  # not every build of git reads the other two
    if folder := env.get("SSL_CERT_DIR"):
        env.setdefault("GIT_SSL_CAPATH", folder)
    return env


def _execute(
    arguments: tuple[str, ...],
    env: Mapping[str, str],
    stdin: bytes,
    stdout: IO[bytes] | None,
    timeout: float,
) -> tuple[int, bytes, bytes]:
    try:
        process = subprocess.Popen(
            ["git", *arguments],
            stdin=subprocess.PIPE,
            stdout=stdout or subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise RefusedError("git isn't installed, or isn't on the PATH") from None
    except OSError as error:
        raise UnavailableError(f"git couldn't be started: {error}") from None
    with process:
        try:
            output, errors = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise UnavailableError(f"git {arguments[0]} took over {timeout:g} seconds") from None
        finally:
            if process.returncode is None:
                _kill(process)
    return process.returncode, output or b"", errors


def _kill(process: subprocess.Popen[bytes]) -> None:
    """End git and the helpers that it started, which hold the connection."""
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

"""What a story works with: GitHub, the App, a CI runner and a narrator."""

import asyncio
import os
import shlex
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from difflib import unified_diff
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.core.base.errors import UnavailableError
from bot.demo.app import App
from bot.demo.standin import PullRequest, Repo, StandIn, payloads
from bot.demo.standin.site import BaseRepo


@dataclass(frozen=True, slots=True)
class Stage:
    github: StandIn
    app: App
    say: Callable[[str], None]

    async def announce(self, subject: payloads.Subject, action: str | None = None) -> None:
        """Send a webhook, and wait for all that the App does about it."""
        status = await self.github.announce(subject, action)
        self.say(f"  GitHub delivers {self.github.deliveries[-1].event}; the App answers {status}.")
        if (await self.app.settle())["parked"] or status != 202:
            trouble = [line for line in self.app.log if line.get("level") in ("warning", "error")]
            raise UnavailableError(f"the App couldn't do its work: {trouble[-1:]}")

    async def firstfail(
        self, *arguments: str, cwd: Path | None = None, variables: Mapping[str, str] | None = None
    ) -> str:
        """Run the command line with the server's settings, and return what it prints."""
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "bot", *arguments),
            cwd=cwd,
            env={**self.app.environment, **(variables or {})},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        output, errors = await process.communicate()
        if process.returncode:
            raise UnavailableError(f"`firstfail {arguments[0]}` failed: {errors.decode()}")
        return output.decode().strip()

    def opened(self, repo: Repo, base: str) -> PullRequest:
        """Show the pull request that the App must have opened on a branch."""
        for pull in repo.pulls:
            if pull.base == base:
                self.say(f"  {pull.author} opens #{pull.number} on {base}:")
                self.show(f"{pull.title}\n\n{pull.body}")
                return pull
        raise UnavailableError(f"the App opened no pull request on {base}: {self.app.log[-3:]}")

    def show_change(self, pull: PullRequest, path: str) -> None:
        texts = (pull.repo.read(path, ref) or "" for ref in (pull.base, pull.head))
        before, after = (text.splitlines(keepends=True) for text in texts)
        self.show("".join(list(unified_diff(before, after, n=1))[3:]))

    def show(self, text: str) -> None:
        """Quote what the stand-in holds, less the markers that GitHub hides too."""
        lines = [line for line in text.strip("\n").split("\n") if not line.startswith("<!--")]
        self.say("\n" + "\n".join(f"  | {line}".rstrip() for line in lines) + "\n")


def sample(name: str) -> str:
    """A file of the made-up projects."""
    return (files("bot.demo") / "projects" / f"{name}.txt").read_text("utf-8")


async def run_python(repo: BaseRepo, ref: str, arguments: Sequence[str]) -> tuple[bool, str]:
    """Play the CI runner: really run Python on a commit. Return whether it passed, and its log.

    This is the story's doing, on the story's own files. The App never runs a repository's code.
    """
    async with checkout_of(repo, ref) as folder:
        return await python_in(folder, repo, arguments)


@asynccontextmanager
async def checkout_of(repo: BaseRepo, ref: str) -> AsyncIterator[Path]:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        await _run(folder, "git", "clone", "--quiet", "--no-checkout", str(repo.git_dir), ".")
        await _run(folder, "git", "-c", "core.autocrlf=false", "checkout", "--quiet", repo.sha(ref))
        yield folder


async def python_in(folder: Path, repo: BaseRepo, arguments: Sequence[str]) -> tuple[bool, str]:
    passed, output = await _run(folder, sys.executable, "-B", *arguments)
    command = f"##[group]Run {shlex.join(['python', *arguments])}\n##[endgroup]\n"
    return passed, command + output.replace(
        str(folder), f"/home/runner/work/{repo.name}/{repo.name}"
    )


async def _run(folder: Path, *command: str) -> tuple[bool, str]:
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PYTHON"))}
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=folder,
        env={**environment, "NO_COLOR": "1"},
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output, _ = await process.communicate()
    return process.returncode == 0, output.decode(errors="replace")

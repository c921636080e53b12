"""A cherry-pick through the cache, against a fresh clone for each pick.

The repository is made up: 20,000 files of 2 kB and 3,000 commits, reached by `file://`. CPU time
includes the server's side.
"""

import os
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.core.base.commits import Person, Picked
from bot.edges.git.clone import GitCache

FILES, COMMITS = 20_000, 3_000
BOT = Person("Bot", "bot@example.com")


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> None:
    identity = ("-c", f"user.name={BOT.name}", "-c", f"user.email={BOT.email}")
    command = ["git", "-C", str(folder), *identity, *arguments]
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(command, input=stdin, env=env, check=True, capture_output=True)


def history() -> bytes:
    """Input for `git fast-import`. Main's last commit and the release change the same file."""
    noise = random.Random(1)

    def commit(branch: str, files: dict[int, str], start: str = "") -> str:
        edits = "".join(
            f"M 644 inline d{number % 200}/f{number}.py\ndata {len(text)}\n{text}\n"
            for number, text in files.items()
        )
        return f"commit refs/heads/{branch}\ncommitter {BOT} 1 +0000\ndata 1\nx\n{start}{edits}"

    def text() -> str:
        return noise.randbytes(1000).hex("\n", 25) + "\n"

    files = {number: text() for number in range(FILES)}
    parts = [
        commit("main", files),
        commit("release", {0: files[0] + "release\n"}, "from refs/heads/main\n"),
        *(commit("main", {noise.randrange(1, FILES): text()}) for _ in range(COMMITS)),
        commit("main", {0: "picked\n" + files[0]}),
    ]
    return "".join(parts).encode()


def cpu_seconds(work: Callable[[], None]) -> float:
    before = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - before


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def measure(root: Path) -> bool:
    origin = root / "origin.git"
    git(root, "init", "--bare", origin.name)
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(origin, "fast-import", stdin=history())
    git(origin, "repack", "-adf")
    cache = GitCache(root / "cache")

    def by_clone() -> None:
        git(root, "clone", "--branch=release", origin.as_uri(), "work")
        git(root / "work", "cherry-pick", "-x", "origin/main")
        git(root / "work", "push", "origin", "HEAD:refs/heads/by-clone")

    def by_cache(branch: str) -> None:
        with cache.open(origin.as_uri(), "", BOT) as clone:
            main, release = clone.fetch("main"), clone.fetch("release")
            assert main and release
            picked = clone.pick(clone.show(main), release, branch)
            assert isinstance(picked, Picked)
            clone.push(picked.sha, branch, None)

    baseline = cpu_seconds(by_clone)
    cold = cpu_seconds(lambda: by_cache("firstfail/cold"))
    warm = cpu_seconds(lambda: by_cache("firstfail/warm"))
    git(origin, "diff", "--exit-code", "by-clone", "firstfail/warm")
    full, cached = megabytes(root / "work"), megabytes(root / "cache")
    print(f"clone, cherry-pick and push  {baseline:5.2f} CPU-s  {full:6.1f} MB")
    print(f"cache, first pick            {cold:5.2f} CPU-s  {cached:6.1f} MB")
    print(f"cache, next pick             {warm:5.2f} CPU-s")
    print("targets: a fifth of the clone's time for the next pick, and a tenth of its disk")
    return warm <= baseline / 5 and cached <= full / 10


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        sys.exit(0 if measure(Path(folder)) else 1)

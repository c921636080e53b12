"""A 1 GB log is submitted to the real server and explained, while webhooks arrive.

Memory is each process's peak resident size. Exits 1 if a target is missed.
"""

import asyncio
import re
import sys
import tempfile
import time
from pathlib import Path

from bot.demo.app import App
from bot.demo.stage import Stage
from bot.demo.standin import StandIn
from tests.support.samples import HALF, log

SIZE = 1_000_000_000
MAX_MB = 150
MAX_WEBHOOK_SECONDS = 1.0


def write_log(path: Path) -> None:
    lines = (f"[{n:06}] Building CXX object kernels/gemm_{n % 977}.cpp.o\n" for n in range(20_000))
    block = "".join(lines).encode()
    with path.open("wb") as file:
        while file.tell() < SIZE:
            file.write(block)
        file.write(log("half").encode())


def megabytes(pid: int, key: str) -> float:
    found = re.search(rf"{key}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1000 if found else 0


def children(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for each in lists for child in each.read_text().split()]


async def main(folder: Path) -> bool:
    write_log(file := folder / "job.log")
    async with StandIn(folder / "github") as github, App(github, folder / "data") as app:
        stage, repo = Stage(github, app, print), github.add_repo("acme/lib", {"a": "1"})
        pull = repo.open_pull("fix", {"a": "2"})
        token = await stage.firstfail("token", "create", repo.full_name)
        idle, start = megabytes(app.process.pid, "VmRSS"), time.monotonic()
        words = ["--commit", pull.head_sha, "--job", "gpu", "--conclusion", "failure"]
        server = {"FIRSTFAIL_URL": app.url, "FIRSTFAIL_TOKEN": token}
        sending = asyncio.create_task(
            stage.firstfail("submit", *words, "--log", str(file), variables=server)
        )
        waits = []
        while not sending.done():
            sent = time.monotonic()
            assert await github.announce(repo.add_status("main", f"check {len(waits)}")) == 202
            waits.append(time.monotonic() - sent)
            await asyncio.sleep(0.1)
        await sending
        await app.settle()
        seconds, peak = time.monotonic() - start, megabytes(app.process.pid, "VmHWM")
        workers = [megabytes(pid, "VmHWM") for pid in children(app.process.pid)]
        print(f"1 GB to the comment in {seconds:.1f} s")
        print(f"server: {idle:.0f} MB idle, {peak:.0f} MB at most; worker: {max(workers):.0f} MB")
        print(f"{len(waits)} webhooks stored meanwhile, the slowest in {max(waits) * 1000:.0f} ms")
        assert HALF in pull.comments[0].body
        return max(peak, *workers) < MAX_MB and max(waits) < MAX_WEBHOOK_SECONDS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not asyncio.run(main(Path(temporary))))

"""A Jenkins behind a firewall sends its result, and the pull request gets its comment."""

from pathlib import Path
from tempfile import TemporaryDirectory

from bot.demo.stage import Stage, run_python, sample


async def play(stage: Stage) -> None:
    stage.say("A result from outside GitHub Actions\n")
    repo = stage.github.add_repo("acme/gemm", {"test_nn.py": sample("test_nn.py")})
    pull = repo.open_pull("tiles", {"tiles.py": "TILE = 128\n"}, fork=repo.fork())
    token = await stage.firstfail("token", "create", repo.full_name)
    stage.say(f"  The operator runs: firstfail token create {repo.full_name}")

    passed, log = await run_python(repo, f"refs/pull/{pull.number}/head", ["test_nn.py"])
    conclusion = "success" if passed else "failure"
    result = ["--commit", pull.head_sha[:12], "--job", "mi300", "--conclusion", conclusion]
    stage.say(f"  Jenkins tests #{pull.number}, and runs: firstfail submit {' '.join(result)} ...")
    with TemporaryDirectory() as folder:
        (file := Path(folder, "console.txt")).write_text(
            log.partition("##[endgroup]\n")[2], "utf-8"
        )
        server = {"FIRSTFAIL_URL": stage.app.url, "FIRSTFAIL_TOKEN": token}
        stage.show(await stage.firstfail("submit", *result, "--log", str(file), variables=server))
    await stage.app.settle()
    for comment in pull.comments:
        stage.say(f"  {comment.author} comments on #{pull.number}:")
        stage.show(comment.body)

"""A test that depends on the order of a sum fails now and then, and the history knows it."""

from itertools import count

from bot.demo.stage import Stage, run_python, sample
from bot.demo.standin import Run

_COMMITS = 6
_FIRST_SEED = 158  # from here, the test fails three times on main and then on the pull request


async def play(stage: Stage) -> None:
    stage.say("A flaky test, and the status page\n")
    repo = stage.github.add_repo("acme/norms", {"test_norm.py": sample("test_norm.py")})
    seeds = count(_FIRST_SEED)

    async def test(run: Run) -> bool:
        passed, log = await run_python(repo, run.sha, ["test_norm.py", str(next(seeds))])
        jobs = [job for job in run.jobs if not job.conclusion] or [run.start_job("test (mi300)")]
        jobs[0].finish("success" if passed else "failure", log=log)
        await stage.github.announce(run)
        return passed

    for number in range(_COMMITS):
        repo.commit("main", {"VERSION": f"1.{number}\n"}, f"Release 1.{number}")
        run = repo.add_run("main", "Tests")
        while not await test(run):
            stage.say(f"  The test fails on main at {run.sha[:7]}, and a maintainer re-runs it.")
            await stage.app.settle()
            run.rerun(run.jobs)
    await stage.app.settle()

    pull = repo.open_pull("docs", {"README.md": "# Norms\n"}, title="Add a README")
    run = repo.add_run(pull, "Tests")
    stage.say(
        f"  #{pull.number} only adds a README. Its test {'passes' if await test(run) else 'fails'}."
    )
    await stage.app.settle()
    for comment in pull.comments:
        stage.say(f"  {comment.author} comments on #{pull.number}:")
        stage.show(comment.body)
    stage.say(f"  The status page is at {stage.app.url}/status/{repo.full_name}\n")

"""A skip that someone wrote by hand is tried every night, until the App opens its removal."""

from bot.demo.stage import Stage, checkout_of, python_in, sample

_FILE = "test_gemm.py"
_NIGHTS = 3
_CONFIG = f'skips:\n  trial_workflows: ["Skip trial"]\n  retire_after: {_NIGHTS}\n'


async def play(stage: Stage) -> None:
    stage.say("A hand-written skip that is no longer needed\n")
    files = {_FILE: sample(_FILE), ".github/firstfail.yml": _CONFIG}
    repo = stage.github.add_repo("acme/blas", files)
    async with checkout_of(repo, "main") as folder:
        lifted = await stage.firstfail("skip", "lift", "--on", "rocm", cwd=folder)
        stage.say(f"  The scheduled workflow runs `firstfail skip lift --on rocm`: {lifted}")
        for night in range(1, _NIGHTS + 1):
            passed, log = await python_in(folder, repo, [_FILE, "-v"])
            run = repo.add_run("main", "Skip trial", event="schedule")
            run.add_job("trial (rocm)", "success" if passed else "failure", log=log)
            stage.say(f"  Night {night}: the test {'passes' if passed else 'fails'} on ROCm.")
            await stage.announce(run)
    removal = stage.opened(repo, "main")
    stage.say("  The skip that states a need stays:")
    stage.show_change(removal, _FILE)

"""A tracked accuracy failure is skipped on the main branch, then on the release branch."""

import re
import shlex

from bot.demo.stage import Stage, run_python, sample
from bot.demo.standin import Repo

RELEASE = "release/2.6"
TEST = "test_batchnorm_3D_train_NCHW_vs_native_mixed_float16"

_CONFIG = 'tickets:\n  links:\n    SWDEV: "https://jira.example.com/browse/{key}"\n'
_STYLE = "[flake8]\nmax-line-length = 120\n"


async def play(stage: Stage) -> None:
    stage.say("A skip, and its cherry-pick\n")
    repo = _project(stage)
    issue = repo.open_issue(
        "Native batch norm drifts in float16",
        f"`test_nn.py::TestNN.{TEST}` misses its tolerance. See SWDEV-541024.",
        labels=["accuracy"],
    )
    stage.say(f"  Issue #{issue.number}, labelled accuracy: {issue.body}")

    passed, log = await run_python(repo, RELEASE, ["test_nn.py", "-v"])
    run = repo.add_run(RELEASE, "Tests")
    run.add_job("nn-tests", "success" if passed else "failure", log=log).labels = ["self-hosted"]
    stage.say(f"  CI runs test_nn.py on {RELEASE}: {log.splitlines()[-1]}")
    await stage.announce(run)
    skip = stage.opened(repo, "main")
    stage.say("  It adds these lines, and the ledger's entries:")
    stage.show_change(skip, "test_nn.py")

    skip.merge("squash")
    stage.say(f"  A maintainer merges #{skip.number}.")
    await stage.announce(skip, "closed")
    pick = stage.opened(repo, RELEASE)

    for command in re.findall(r"^python .*", pick.body or "", re.MULTILINE):
        stage.say(f"  On {pick.head}, the command from its description prints:")
        _, log = await run_python(repo, pick.head, shlex.split(command)[1:])
        stage.show(log.partition("##[endgroup]")[2])
    _, log = await run_python(repo, pick.head, ["test_nn.py", "-v", "-k", "3D_train"])
    stage.say("  Its siblings still run:")
    stage.show(re.sub(r" \(__main__\S+", "", log.partition("##[endgroup]")[2]))


def _project(stage: Stage) -> Repo:
    """The main branch has moved on since the release was cut."""
    tests = sample("test_nn.py")
    repo = stage.github.add_repo("acme/nn", {"test_nn.py": tests, ".flake8": _STYLE})
    repo.branch(RELEASE)
    newer = tests.replace("[2, 3]", "[1, 2, 3]")
    repo.commit("main", {"test_nn.py": newer, ".github/firstfail.yml": _CONFIG}, "Test 1D inputs")
    return repo

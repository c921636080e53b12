"""Hand-written skips, from trial runs to their removal."""

import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import pytest
import yaml

from bot.demo.stage import run_python
from tests.support.app import our_pulls, ours
from tests.support.commands import ask, merge
from tests.support.samples import DOUBLE, HALF, OPS, TEST_FILE, junit, log
from tests.support.skipping import commit

CONFIG = "skips: {trial_workflows: ['Skip trial'], retire_after: 2}\n"
ON_ROCM = '@unittest.skipIf(TEST_WITH_ROCM, "wrong results")'
ON_BOTH = '@unittest.skipIf(TEST_WITH_ROCM or TEST_WITH_CUDA, "wrong results")'
CRASHES = '    @unittest.skip("crashes")\n    def test_crash(self):\n        os._exit(139)\n'


def skipping(decorator, source=OPS):
    return source.replace("    def test_half", f"    {decorator}\n    def test_half")


def trial(repo, branch="main", event="schedule", **broken):
    """A job for each platform given, in which the named tests fail."""
    run = repo.add_run(branch, "Skip trial", event=event)
    for platform, tests in broken.items():
        run.add_job(f"trial ({platform})", "failure" if tests else "success", log=log(tests))
    return run


def reported(repo, job, reports):
    run = repo.add_run("main", "Skip trial", event="schedule")
    uploaded = (
        f"has been successfully uploaded! Artifact ID is {run.add_artifact('junit', reports).id}"
    )
    run.add_job(job, "success", log=f"Artifact junit.zip {uploaded}\n")
    return run


@cache
def documented_trial(source):
    """Really run the manual's workflow step, and return its reports."""
    page = (Path(__file__).parents[3] / "docs/retire.md").read_text("utf-8")
    workflow = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    script = workflow["jobs"]["trial"]["steps"][2]["run"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {"PLATFORM": "rocm", "LIMIT": "5m", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    with TemporaryDirectory() as name:
        folder = commit(Path(name), {TEST_FILE: source})
        environment = os.environ | variables | {"PATH": path}
        subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, check=True)
        return {report.name: report.read_text() for report in folder.glob("trial/*")}


async def test_a_hand_written_skip_from_trial_runs_to_its_removal(world, new_repo):
    crashing = OPS.replace("    def test_crash(self):\n", CRASHES)
    source = skipping('@unittest.skipIf(environ.get("TEST_WITH_ROCM"), "wrong")', crashing)
    repo = new_repo(
        {TEST_FILE: source.replace("unittest\n", "unittest\nfrom os import environ\n", 1)}, CONFIG
    )
    repo.branch("release/1")
    runs = []
    for _ in range(2):
        assert our_pulls(repo) == []
        runs.append(reported(repo, "trial (rocm)", documented_trial(repo.read(TEST_FILE))))
        await world.tell(runs[-1])

    [removal] = our_pulls(repo)
    assert (removal.base, removal.title) == ("main", "Stop skipping TestSum::test_half")
    assert all(run.url in removal.body for run in runs)
    await merge(world, removal)
    assert repo.read(TEST_FILE) == crashing
    passed, output = await run_python(repo, "main", [TEST_FILE, "-v"])
    assert (passed, output.count("... ok")) == (True, 2)
    assert our_pulls(repo, state="open") == []


async def test_a_skip_is_narrowed_to_the_platform_that_still_fails(world, new_repo):
    repo = new_repo({TEST_FILE: skipping(ON_BOTH)}, CONFIG)
    for _ in range(2):
        await world.tell(trial(repo, rocm="half", cuda=""), delayed=True)
    [narrowing] = our_pulls(repo)
    assert narrowing.title == "Stop skipping TestSum::test_half on cuda"
    assert repo.read(TEST_FILE, narrowing.head) == skipping(ON_ROCM)
    assert repo.check_runs == []


@pytest.mark.parametrize(
    "nights",
    [
        [{"rocm": "half"}, {"rocm": ""}],
        [{"rocm": ""}, {"rocm": "half"}],
        [{"cuda": ""}, {"cuda": ""}],
        [{"rocm": "", "mi200": "half"}] * 2,
    ],
    ids=["failed before", "failed last", "another platform", "one kind of machine fails"],
)
async def test_without_passes_in_a_row_where_it_is_skipped_nothing_is_opened(
    world, new_repo, nights
):
    repo = new_repo({TEST_FILE: skipping(ON_ROCM)}, CONFIG)
    repo.open_issue("Half drifts", f"`{HALF}` is off.", labels=["accuracy"])
    for night in nights:
        await world.tell(trial(repo, **night), delayed=True)
    assert (our_pulls(repo), repo.check_runs) == ([], [])


async def test_a_green_job_that_does_not_list_the_test_proves_nothing(world, new_repo):
    repo = new_repo({TEST_FILE: skipping(ON_ROCM)}, CONFIG)
    for _ in range(2):
        run = repo.add_run("main", "Skip trial", event="schedule")
        run.add_job("trial (rocm)", "success", log="All done.\n")
        await world.tell(run)
    assert our_pulls(repo) == []


async def test_passes_from_before_the_skip_was_written_do_not_count(world, new_repo):
    repo = new_repo({TEST_FILE: OPS}, CONFIG)
    await world.tell(trial(repo, rocm=""))
    repo.commit("main", {TEST_FILE: skipping(ON_ROCM)})
    await world.tell(trial(repo, rocm=""))
    assert our_pulls(repo) == []


async def test_a_removal_that_a_person_closed_is_not_opened_again(world, new_repo):
    repo = new_repo({TEST_FILE: skipping(ON_ROCM)}, CONFIG)
    for _ in range(3):
        await world.tell(trial(repo, rocm=""))
    [removal] = our_pulls(repo)
    removal.close()
    await world.tell(removal, action="closed")
    await world.tell(trial(repo, rocm=""))
    assert our_pulls(repo) == [removal]
    assert removal.state == "closed"


async def test_a_release_branch_is_judged_by_its_own_runs(world, new_repo):
    repo = new_repo({TEST_FILE: skipping(ON_ROCM)}, CONFIG)
    repo.branch("release/1")
    for _ in range(2):
        await world.tell(trial(repo, "release/1", "workflow_dispatch", rocm=""))
    [removal] = our_pulls(repo)
    assert (removal.base, repo.read(TEST_FILE, removal.head)) == ("release/1", OPS)


async def test_our_own_skip_is_retired_with_its_ledger_entry(world, new_repo):
    repo = new_repo({TEST_FILE: OPS}, CONFIG)
    repo.open_issue("Half drifts", f"`{HALF}` is off.", labels=["accuracy"])
    run = repo.add_run("main")
    run.add_job("test", "failure", log=log("half"))
    await world.tell(run)
    await merge(world, *our_pulls(repo))
    for _ in range(2):
        await world.tell(reported(repo, "trial", junit()))
    [removal] = our_pulls(repo, state="open")
    assert repo.read(TEST_FILE, removal.head) == OPS
    assert repo.read(".github/skips/issue-1.yml", removal.head) is None


@pytest.mark.parametrize("spelling", ["#1", "{name}#1", "https://github.com/{full}/issues/1"])
async def test_closing_its_ticket_opens_the_removal(world, new_repo, spelling):
    repo = new_repo({TEST_FILE: OPS})
    cited = spelling.format(full=repo.full_name, name=repo.full_name.partition("/")[2])
    repo.commit("main", {TEST_FILE: skipping(f'@unittest.skip("see {cited}")')})
    issue = repo.open_issue("Half drifts", "It does.")
    issue.close()
    await world.tell(issue, action="closed")
    [removal] = our_pulls(repo)
    assert removal.title == "Stop skipping TestSum::test_half (#1)"
    assert repo.read(TEST_FILE, removal.head) == OPS


async def test_unskip_takes_out_a_hand_written_skip(world, new_repo):
    need = '@unittest.skipIf(SMALL, "needs 80 GB")'
    repo = new_repo({TEST_FILE: skipping(ON_ROCM, skipping(need))})
    reply = await ask(world, repo.open_pull("change", {"a": "b"}), f"/unskip {HALF}")
    [removal] = our_pulls(repo)
    assert f"#{removal.number}" in reply
    assert "seems to state a requirement" in reply
    assert (repo.read(TEST_FILE, removal.head), ours(removal)) == (skipping(need), [])


async def test_a_release_branch_keeps_its_skip_until_it_has_the_fix(world, new_repo):
    repo = new_repo({TEST_FILE: skipping('@unittest.skip("see #1")')})
    repo.branch("release/1")
    issue = repo.open_issue("Half drifts", "It does.")
    fix = repo.open_pull("fix", {"lib.py": "x = 2\n"}, body="Fixes #1")
    await merge(world, fix)
    await world.tell(issue, action="closed")
    assert [pull.base for pull in our_pulls(repo)] == ["main"]


async def test_removals_are_capped_apart_from_new_skips(world, new_repo):
    config = CONFIG.replace("}", ", max_open_pulls: 1}")
    repo = new_repo({TEST_FILE: skipping(ON_ROCM)}, config)
    for _ in range(2):
        await world.tell(trial(repo, rocm=""))
    repo.open_issue("Double drifts", f"`{DOUBLE}` is off.", labels=["accuracy"])
    run = repo.add_run("main")
    run.add_job("test", "failure", log=log("double"))
    await world.tell(run)
    assert [pull.title.split()[0] for pull in our_pulls(repo, state="open")] == ["Stop", "Skip"]


async def test_a_trials_failure_does_not_make_main_look_red(world, new_repo):
    repo = new_repo({TEST_FILE: skipping(ON_ROCM)}, CONFIG)
    run = repo.add_run("main")
    run.add_job("test (rocm)", "success")
    await world.tell(run, trial(repo, rocm="half"), delayed=True)
    async with aiohttp.request("GET", f"{world.app.url}/status/{repo.full_name}") as reply:
        page = await reply.text()
    assert ("test (rocm)" in page, "trial (rocm)" in page) == (True, False)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('@skip_on_devices("cuda", "rocm")', '@skip_on_devices("rocm")'),
        ('@unittest.skip("wrong results")', ON_ROCM),
    ],
)
async def test_a_list_or_a_skip_for_everywhere_is_narrowed_too(world, new_repo, before, after):
    source = OPS.replace(
        "import unittest\n", "import unittest\n\nfrom utils import TEST_WITH_ROCM\n"
    )
    source = source.replace("    def test_crash", f"    {ON_ROCM}\n    def test_crash")
    repo = new_repo({TEST_FILE: skipping(before, source)}, CONFIG)
    for _ in range(2):
        await world.tell(trial(repo, rocm="half crash", cuda=""))
    [narrowing] = our_pulls(repo)
    assert repo.read(TEST_FILE, narrowing.head) == skipping(after, source)


@pytest.mark.parametrize(
    ("results", "is_removed"),
    [
        ({"TestSumCUDA::test_half_cuda_float16": "PASSED", "TestSum::test_half_all": "FAILED"}, 1),
        ({"TestSum::test_half0": "PASSED", "TestSum::test_half1": "PASSED"}, 1),
        ({"TestSum::test_half[a]": "PASSED", "TestSum::test_half[b]": "SKIPPED"}, 0),
        ({"TestSumCUDA::test_half_all_cuda": "PASSED"}, 0),
        ({"TestOther::test_half": "PASSED"}, 0),
    ],
)
async def test_generated_names_count_for_their_own_function(world, new_repo, results, is_removed):
    repo = new_repo({TEST_FILE: skipping(ON_ROCM).replace("test_double", "test_half_all")}, CONFIG)
    outcome = {"PASSED": "", "FAILED": "<failure/>", "SKIPPED": "<skipped/>"}
    cases = (
        '<testcase classname="tests.test_ops.{}" name="{}">'.format(*test.split("::"))
        + f"{outcome[status]}</testcase>"
        for test, status in results.items()
    )
    report = {"junit.xml": f"<testsuite>{''.join(cases)}</testsuite>"}
    for _ in range(2):
        await world.tell(reported(repo, "trial (rocm)", report))
    assert len(our_pulls(repo)) == is_removed

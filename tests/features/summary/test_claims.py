"""The comment excuses a failure, or calls it resolved, only on evidence about that failure."""

import pytest

from bot.demo.standin.runs import EXIT_CODE, Step
from tests.support.app import ours
from tests.support.samples import HALF, junit, log

EXCUSED = "probably not this change"
NO_TESTS = [Step("Set up job"), Step("Run tests", "skipped"), Step("Complete job")]
TOO_LONG = ["The job has exceeded the maximum execution time of 60m0s"]


@pytest.fixture
def repo(new_repo):
    return new_repo()


def open_pull(repo):
    return repo.open_pull("change", {"lib.py": "x = 2\n"})


async def comment_on(world, repo, on_main, on_pull, conclusion="failure", **options):
    await world.tell(repo.add_run("main").add_job("gpu", conclusion, log=on_main, **options).run)
    pull = open_pull(repo)
    await world.tell(repo.add_run(pull).add_job("gpu", conclusion, log=on_pull, **options).run)
    return ours(pull)[0]


@pytest.mark.parametrize(
    "later", ['a.cu(3): error: identifier "x" is undefined', "ci.sh: line 9: 77 Segmentation fault"]
)
async def test_a_new_error_is_not_hidden_behind_a_test_that_main_fails_too(world, repo, later):
    comment = await comment_on(world, repo, log("half"), f"{log('half')}{later}\n")
    assert "the base branch has 1 of the 2 errors too" in comment
    assert comment.index(later) < comment.index(HALF)


@pytest.mark.parametrize(("error", "is_same"), [("0.00151", True), ("4123.55127", False)])
async def test_a_scripts_mismatch_is_compared_by_its_size(world, repo, error, is_same):
    said = "ERROR: max abs error {} exceeds tolerance 0.001"
    comment = await comment_on(world, repo, said.format("0.00123"), said.format(error))
    assert (EXCUSED in comment, "**Far worse than**" in comment) == (is_same, not is_same)


@pytest.mark.parametrize(("test", "is_same"), [("test_zoo", True), ("test_new", False)])
async def test_timeouts_are_the_same_only_at_the_same_place(world, repo, test, is_same):
    stood = "tests/test_a.py::{} \n##[error]The operation was canceled."
    logs = stood.format("test_zoo"), stood.format(test)
    comment = await comment_on(world, repo, *logs, "cancelled", errors=TOO_LONG)
    assert "The same job also timed out" in comment
    assert (EXCUSED in comment, "at another point" in comment) == (is_same, not is_same)


async def test_a_job_that_skipped_the_step_has_not_passed_it(world, repo):
    await world.tell(repo.add_run("main").start_job("gpu").finish(steps=NO_TESTS).run)
    pull = open_pull(repo)
    await world.tell(repo.add_run(pull).add_job("gpu", "failure", log=log("half")).run)
    assert "The step that failed was skipped" in ours(pull)[0]
    assert "unknown whether this change is the cause" in ours(pull)[0]

    repo.commit("change", {"notes.md": "1"})
    await world.tell(repo.add_run(pull).start_job("gpu").finish(steps=NO_TESTS).run)
    assert "hasn't passed on this commit" in ours(pull)[0]
    repo.commit("change", {"notes.md": "2"})
    await world.tell(repo.add_run(pull).add_job("gpu").run)
    assert "Resolved" in ours(pull)[0]


async def test_a_pull_requests_own_run_does_not_resolve_the_merge_queues_failure(world, repo):
    pull = open_pull(repo)
    queue = f"gh-readonly-queue/main/pr-{pull.number}-{repo.sha()}"
    repo.commit(queue, {"lib.py": "x = 2\n"})
    run = repo.add_run(queue, event="merge_group")
    await world.tell(run.add_job("gpu", "failure", log=log("half")).run)
    repo.commit("change", {"notes.md": "1"})
    await world.tell(repo.add_run(pull).add_job("gpu").run)
    assert "### The runs pass" in ours(pull)[0]


@pytest.mark.parametrize(
    ("said", "headline"),
    [
        ("Aborting: build of the JIT kernel failed", "2 jobs failed"),
        ("Slurm: previous training job 8812 failed, aborting", "2 jobs failed"),
        ("Aborting: build failed", "1 job failed and cancelled 1 other"),
    ],
)
async def test_a_job_is_a_victim_only_if_it_blames_another_job(world, repo, said, headline):
    run = repo.add_run(pull := open_pull(repo))
    run.start_job("build").finish("failure", log="a.c:1:1: error: no", seconds=10)
    run.start_job("nightly").finish("failure", errors=[said, EXIT_CODE], seconds=900)
    await world.tell(run)
    assert f"### {headline}:" in ours(pull)[0]


async def test_the_command_starts_in_the_workflows_working_directory(world, new_repo):
    workflow = (
        "on: pull_request\ndefaults: {run: {working-directory: rust}}\n"
        "jobs: {gpu: {runs-on: x, steps: [{name: Run tests, run: cargo clippy}]}}\n"
    )
    pull = open_pull(new_repo({".github/workflows/ci.yml": workflow}))
    output = "##[group]Run cargo clippy\ncargo clippy\nshell: sh\n##[endgroup]\nerror[E0425]: no x"
    await world.tell(pull.repo.add_run(pull).add_job("gpu", "failure", log=output).run)
    assert "`cd rust && cargo clippy`" in ours(pull)[0]


async def test_a_report_of_the_first_try_does_not_bring_back_a_test_that_passed(world, repo):
    output = f"{log('half')}Retrying what failed\n{log()}a.c:1:1: error: no\n"
    run = repo.add_run(pull := open_pull(repo)).add_job("gpu", "failure", log=output).run
    artifact = run.add_artifact("junit", junit("half"))
    run.job("gpu").log += f"Artifact ID is {artifact.id}\n".encode()
    await world.tell(run)
    assert "a.c:1:1: error: no" in ours(pull)[0]
    assert "test_half" not in ours(pull)[0]


@pytest.mark.parametrize(
    ("error", "headline"),
    [("manifest for cuda:99 not found", "1 job failed"), ("i/o timeout", "1 job hit an infra")],
)
async def test_a_misspelt_image_is_no_infrastructure_fault(world, repo, error, headline):
    steps = [Step("Set up job"), Step("Initialize containers", "failure")]
    job = repo.add_run(pull := open_pull(repo)).start_job("gpu")
    said = {"log": f"Error response from daemon: {error}", "errors": ["Docker pull failed"]}
    await world.tell(job.finish("failure", steps=steps, **said).run)
    assert f"### {headline}" in ours(pull)[0]

"""Where a failing test passed, from artifacts and logs."""

import pytest

from tests.support.app import ours
from tests.support.samples import HALF, junit, log

GPUS = {"gpu": ["mi300", "navi", "v100", "a100"]}
BY_NAME = 'reports:\n  jobs:\n    "junit-{gpu}": "test ({gpu})"\n'


@pytest.fixture
def matrix(new_repo):
    def matrix(config=None, root_log=None):
        pull = new_repo(config=config).open_pull("change", {"lib.py": "x = 2\n"})
        run = pull.repo.add_run(pull)
        run.add_matrix("test", GPUS, log=log("half") if root_log is None else root_log, passed=1)
        return pull, run

    return matrix


WHERE = "It passed in `test (navi)`; it has no result from 2 cancelled jobs."


async def test_artifacts_are_tied_to_jobs_by_a_name_pattern(world, matrix):
    pull, run = matrix(BY_NAME)
    run.add_artifact("junit-mi300", junit("half"))
    run.add_artifact("junit-navi", junit())
    wheel = run.add_artifact("wheels", {"a.whl": "x"})
    await world.tell(run)
    assert WHERE in ours(pull)[0]
    assert not any(f"artifacts/{wheel.id}" in request.path for request in world.github.requests)


async def test_or_by_the_id_in_a_jobs_log(world, matrix):
    pull, run = matrix()
    for job, broken in zip(run.jobs, ["half", ""], strict=False):
        artifact = run.add_artifact(f"junit-{job.id}", junit(broken))
        job.log += f"Artifact junit has been uploaded! Artifact ID is {artifact.id}\n".encode()
    await world.tell(run)
    assert WHERE in ours(pull)[0]


async def test_an_artifact_that_nothing_ties_keeps_its_own_name(world, matrix):
    pull, run = matrix()
    run.add_artifact("junit-one", junit("half"))
    run.add_artifact("junit-two", junit()["junit.xml"].encode())
    await world.tell(run)
    assert "It passed in `junit-two`;" in ours(pull)[0]


async def test_without_artifacts_the_logs_tell(world, matrix):
    pull, run = matrix()
    run.job("test (navi)").finish(log=log())
    await world.tell(run)
    assert WHERE in ours(pull)[0]


async def test_a_job_that_passed_is_no_proof_that_the_test_did(world, matrix):
    pull, run = matrix()
    await world.tell(run)
    assert "passed in `" not in ours(pull)[0]


async def test_a_report_names_the_failure_that_a_quiet_log_does_not(world, matrix):
    pull, run = matrix(BY_NAME, root_log="see the report")
    run.add_artifact("junit-mi300", junit("half"))
    run.add_artifact("junit-navi", junit())
    await world.tell(run)
    assert "test_half`, a numerical mismatch: 5× the tolerance" in ours(pull)[0]
    assert WHERE in ours(pull)[0]


async def test_a_report_replaces_the_names_that_a_script_gave(world, matrix):
    pull, run = matrix(BY_NAME, root_log="Failed tests:\n  half precision\n")
    run.add_artifact("junit-mi300", junit("half"))
    await world.tell(run)
    assert "test_half`" in ours(pull)[0] and "half precision" not in ours(pull)[0]


async def test_a_failure_in_an_unknown_jobs_report_is_not_pinned_on_a_root(world, matrix):
    pull, run = matrix()
    run.add_artifact("junit", junit("crash"))
    await world.tell(run)
    of_root, rest = ours(pull)[0].split("**Next:**")
    assert HALF in of_root
    assert "test_crash" not in of_root
    assert "test_crash` failed in a report that names no job." in rest


async def test_an_earlier_attempts_artifact_is_not_this_ones_result(world, matrix):
    pull, run = matrix(BY_NAME)
    run.add_artifact("junit-mi300", junit("crash"))
    run.rerun()
    for job in run.jobs[1:]:
        job.finish()
    run.jobs[0].finish("failure", log=log("half"))
    await world.tell(run)
    assert "test_crash" not in ours(pull)[0]


async def test_a_harmful_artifact_is_refused_and_the_comment_says_so(world, matrix):
    pull, run = matrix()
    run.add_artifact("junit", {"../../escape.xml": "<testsuite/>"})
    await world.tell(run)
    assert HALF in ours(pull)[0]
    assert "> The artifact junit couldn't be read: " in ours(pull)[0]

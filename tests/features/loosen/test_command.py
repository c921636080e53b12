"""`/loosen`, through the real server, with real runs before and after."""

import pytest

from tests.support.app import our_pulls, ours
from tests.support.commands import ask, merge
from tests.support.samples import HALF, OPS, TEST_FILE, log

NEAR = OPS.replace("1.5 if", "1.15 if")
FAR = OPS.replace("1.5 if", "9.5 if")


async def failing_pull(world, repo, source, jobs=("test",), *, on_main=True):
    pull = repo.open_pull("change", {"a": "b"})
    runs = [repo.add_run("main"), repo.add_run(pull)]
    for run in runs:
        fails = on_main or run is runs[1]
        for job in jobs:
            run.add_job(job, "failure" if fails else "success", log=log("half" * fails, source))
    await world.tell(runs[1])
    return pull


async def test_a_near_miss_is_offered_loosened_and_picked(world, new_repo):
    repo = new_repo({TEST_FILE: NEAR})
    repo.branch("release/1")
    pull = await failing_pull(world, repo, NEAR, ["test (mi300)", "test (h100)"])
    assert "loosen" in ours(pull)[0]
    assert our_pulls(repo) == []

    for _ in range(2):
        reply = await ask(world, pull, "/loosen")
    [wider] = our_pulls(repo)
    assert f"#{wider.number}" in reply
    edited = repo.read(TEST_FILE, wider.head)
    assert edited == NEAR.replace("1.0, delta=0.1", "1.0, delta=0.2")
    assert "3 passed" in log("half", edited)
    assert "| `delta` | 0.1 | 0.2 |" in wider.body
    assert "later comparison" not in wider.body
    assert all(job in wider.body for job in ("test (mi300)", "test (h100)"))

    await merge(world, wider)
    await ask(world, wider, "/cherry-pick release/1")
    [pick] = our_pulls(repo, "release/1")
    assert repo.read(TEST_FILE, pick.head) == edited


async def test_one_that_is_merged_while_it_is_asked_for_again_is_not_doubled(world, new_repo):
    repo = new_repo({TEST_FILE: NEAR})
    pull = await failing_pull(world, repo, NEAR)
    await ask(world, pull, "/loosen")
    [wider] = our_pulls(repo)
    looking = world.github.fail("GET .*/pulls$", "hang", query={"head": f"acme:{wider.head}"})
    await world.github.announce(pull.comment("/loosen"))
    await looking.reached()
    wider.merge()
    looking.release()
    await world.settle(delayed=True)
    assert our_pulls(repo) == [wider]


@pytest.mark.parametrize(("source", "on_main"), [(FAR, True), (NEAR, False)], ids=["far", "new"])
async def test_it_is_offered_only_for_a_near_miss_that_main_has_too(
    world, new_repo, source, on_main
):
    pull = await failing_pull(world, new_repo({TEST_FILE: source}), source, on_main=on_main)
    assert "loosen" not in ours(pull)[0]


async def test_a_far_miss_is_refused_with_its_cause(world, new_repo):
    repo = new_repo({TEST_FILE: FAR})
    reply = await ask(world, await failing_pull(world, repo, FAR), f"/loosen {HALF}")
    assert "85× the tolerance" in reply
    assert our_pulls(repo) == []


async def test_a_skips_pull_request_offers_it_and_takes_the_command(world, new_repo):
    repo = new_repo({TEST_FILE: NEAR})
    repo.open_issue("Half drifts", f"`{HALF}` is off.", labels=["accuracy"])
    run = repo.add_run("main")
    run.add_job("test", "failure", log=log("half", NEAR))
    await world.tell(run)
    [skip] = our_pulls(repo)
    assert "comment `/loosen`" in skip.body
    await ask(world, skip, "/loosen")
    [_, wider] = our_pulls(repo)
    assert "1.0, delta=0.2" in repo.read(TEST_FILE, wider.head)

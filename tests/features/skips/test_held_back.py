"""What maintainers are told when a tracked failure gets no skip, through the real server."""

import pytest

from tests.support.app import our_pulls, ours
from tests.support.commands import ask, merge
from tests.support.samples import HALF, OPS, TEST_FILE, log

LEDGER = ".github/skips/issue-1.yml"


@pytest.fixture
def repo(new_repo):
    repo = new_repo({TEST_FILE: OPS})
    repo.open_issue("Half precision drifts", HALF, labels=["accuracy"])
    return repo


def failed(repo, job="test", workflow="CI", text=None, on="main"):
    return repo.add_run(on, workflow).add_job(job, "failure", log=text or log("half")).run


async def test_a_worse_failure_is_reported_once_and_can_be_skipped_by_hand(world, repo):
    await world.tell(failed(repo, "test (mi300)"))
    await merge(world, our_pulls(repo)[0])
    worse = log("half", OPS.replace("1.5", "900.5"))
    for _ in range(2):
        await world.tell(failed(repo, "test (h100)", text=worse))
    [notice] = ours(issue := repo.issues[0])
    assert "may be a regression" in notice and "900.5 != 1.0" in notice and "h100" in notice
    assert our_pulls(repo, state="open") == []

    await ask(world, issue, notice.split("`")[-2].replace("PLATFORM", "h100"))
    assert "h100" in repo.read(LEDGER, our_pulls(repo, state="open")[0].head)


async def test_a_name_that_only_a_script_gave_starts_no_skip(world, repo):
    error = "AssertionError: 1.5 != 1.0 within 0.1 delta (0.5 difference)"
    await world.tell(failed(repo, text=f"FAIL {HALF}: {error}\n1 test failed\n"))
    assert our_pulls(repo) == []


async def test_a_job_of_another_workflow_that_passed_the_test_keeps_it(world, repo):
    repo.add_run("main", "Wheels").start_job("smoke").finish(log=log(), step="Try the wheel")
    await world.tell(failed(repo))
    assert our_pulls(repo) == [] and "disable the test in smoke" in ours(repo.issues[0])[0]

    await world.tell(failed(repo, workflow="ROCm"))
    assert "rocm" in repo.read(LEDGER, our_pulls(repo)[0].head)


async def test_a_skip_that_had_no_effect_is_reported(world, repo):
    before = repo.sha()
    await world.tell(failed(repo, "test (rocm)"))
    await merge(world, our_pulls(repo)[0])
    await world.tell(
        repo.add_run("main", sha=before).add_job("rocm", "failure", log=log("half")).run
    )
    assert ours(repo.issues[0]) == []

    await world.tell(failed(repo, "test (rocm)"))
    assert "**The skip had no effect:**" in ours(repo.issues[0])[0]


async def test_without_an_issue_to_tell_it_goes_in_a_check_run(world, new_repo):
    entry = f'ticket: GPU-7\nskips: [{{test: "{HALF}", reason: off by 0.0001}}]\n'
    repo = new_repo({TEST_FILE: OPS, ".github/skips/GPU-7.yml": entry})
    await world.tell(failed(repo))
    [check] = [each for each in repo.check_runs if each.name == "firstfail skips (CI)"]
    assert "(GPU-7)" in check.summary and "may be a regression" in check.summary
    assert our_pulls(repo) == []


async def test_a_skip_is_proposed_while_the_summary_cannot_be_posted(world, repo):
    world.github.fail(f"POST /repos/{repo.full_name}/check-runs", 502, times=100)
    await world.tell(failed(repo))
    assert len(our_pulls(repo)) == 1


async def test_a_release_keeps_its_skip_until_it_gets_the_fix(world, repo):
    await world.tell(failed(repo))
    await merge(world, our_pulls(repo)[0])
    repo.branch("release/1")
    fix = repo.open_pull("fix", {"lib.py": "fixed = True\n"}, body="Fixes #1")
    fix.merge()
    await world.tell(repo.issues[0], action="closed")
    assert [pull.base for pull in our_pulls(repo, state="open")] == ["main"]
    assert f"`release/1` | refused. It lacks {fix.landed[-1][:12]}" in ours(repo.issues[0])[0]

    await ask(world, fix, "/cherry-pick release/1")
    await merge(world, our_pulls(repo, "release/1")[0])
    [removal] = our_pulls(repo, "release/1", "open")
    assert repo.read(TEST_FILE, removal.head) == OPS


async def test_a_skip_that_a_merge_bot_landed_is_picked_and_was_not_turned_down(world, repo):
    repo.branch("release/1")
    await world.tell(failed(repo, "test (rocm)", on="release/1"))
    [skip] = our_pulls(repo)
    files = {path: repo.read(path, skip.head) for path in (TEST_FILE, LEDGER)}
    repo.commit("main", files, f"Skip it\n\nPull Request resolved: {skip.url}")
    skip.close()
    await world.tell(skip, action="closed")
    await world.tell(failed(repo, "test (cuda)"))
    assert [pull.base for pull in our_pulls(repo, state="open")] == ["release/1", "main"]


async def test_a_private_repositorys_issue_is_neither_read_nor_written(world, repo):
    vault = world.github.add_repo(f"{repo.full_name}-vault", private=True)
    vault.open_issue("Done").close()
    entry = f'ticket: "{vault.full_name}#2"\nskips: [{{test: A.B, reason: r, added: 2020-01-01}}]\n'
    secret = vault.open_issue("Open")
    repo.commit("main", {".github/skips/vault.yml": entry})
    reply = await ask(world, repo.issues[0], f"/skip --ticket {vault.full_name}#1")
    (trigger := repo.open_issue("Another")).close()
    await world.tell(trigger, action="closed")
    assert "| opened" in reply and not secret.comments


async def test_a_tickets_title_does_nothing_in_the_commit_message(world, repo):
    repo.issues[0].title = "Drifts [CI skip] ***NO_CI***, ask @acme/gpu or a@b.org"
    await world.tell(failed(repo))
    assert (
        "Drifts (CI skip) (NO_CI), ask acme/gpu or a@b.org" in our_pulls(repo)[0].commits[0].message
    )

"""Nothing that was acknowledged is lost, and nothing is posted twice."""

import time
from itertools import count

import pytest

from tests.support.app import open_world, our_pulls, ours
from tests.support.samples import HALF, OPS, TEST_FILE, log

_accounts = count(1)


def tracked_failures(github):
    """A red pull request, and a red main branch whose test an issue tracks, in a new account."""
    repo = github.add_repo(f"troubled{next(_accounts)}/lib", {TEST_FILE: OPS})
    repo.open_issue("Drifts", HALF, labels=["accuracy"])
    pull = repo.open_pull("change", {"a": "b"})
    runs = [repo.add_run(pull), repo.add_run("main")]
    for run in runs:
        run.add_matrix("test", {"python": ["3.11", "3.12"]}, log=log("half"))
    return pull, runs


def assert_one_of_each(pull):
    assert [HALF in comment for comment in ours(pull)] == [True]
    assert len(pull.repo.check_runs) == 1
    assert len(our_pulls(pull.repo)) == 1


async def test_deliveries_sent_twice(world):
    pull, runs = tracked_failures(world.github)
    for guid in ("same", "same", None):
        for run in runs:
            assert await world.github.announce(run, guid=guid and f"{guid}-{run.id}") == 202
    await world.settle()
    assert_one_of_each(pull)


@pytest.mark.parametrize(
    ("requests", "how"),
    [
        (["GET .*/actions/runs$", r"GET .*/actions/runs/\d+$"], "hang"),
        (["POST .*/comments", "POST .*/pulls"], "late"),
        (["POST .*/check-runs"], "late"),
        (["POST .*/comments", "POST .*/git-receive-pack"], "late"),
    ],
    ids=["before any work", "after the posts", "after the check run", "after the push"],
)
async def test_a_server_killed_after_its_202(own_world, requests, how):
    github, app = own_world.github, own_world.app
    pull, runs = tracked_failures(github)
    faults = [github.fail(request, how) for request in requests]
    for run in runs:
        assert await github.announce(run) == 202
    for fault in faults:
        await fault.reached()
    await app.stop(kill=True)
    for fault in faults:
        fault.release()

    await app.start()
    await own_world.settle(delayed=True)
    assert_one_of_each(pull)


async def test_writes_whose_replies_are_lost(world):
    github = world.github
    pull, runs = tracked_failures(github)
    faults = [
        github.fail(f"POST .*/{path}$", "lost") for path in ("comments", "check-runs", "pulls")
    ]
    await world.tell(*runs, delayed=True)
    assert [fault.hits for fault in faults] == [1, 1, 1]
    assert_one_of_each(pull)


async def test_a_post_that_lands_after_its_repeat_is_deleted(world):
    github = world.github
    pull, [run, _] = tracked_failures(github)
    await world.tell(run)
    pull.comment(ours(pull)[0], by=pull.comments[0].author)
    await world.tell(run)
    assert len(ours(pull)) == 1


async def test_server_errors_and_an_expired_token(world):
    github = world.github
    pull, runs = tracked_failures(github)
    await world.tell(runs[0])
    github.expire_tokens()
    faults = [github.fail("graphql", 502, times=2), github.fail("GET .*/jobs", 520)]
    await world.tell(*runs, delayed=True)
    assert [fault.hits for fault in faults] == [2, 1]
    assert_one_of_each(pull)


@pytest.mark.parametrize(
    ("request_", "how"),
    [("GET .*/jobs", "primary"), ("graphql", "primary"), ("POST .*/comments", "secondary")],
)
async def test_a_rate_limit_is_waited_out(world, request_, how, monkeypatch):
    github = world.github
    pull, [run, _] = tracked_failures(github)
    fault = github.fail(request_, how, wait=2)
    asked = []
    observers = [*github.observers, lambda _: asked.append(time.time())]
    monkeypatch.setattr(github, "observers", observers)
    await github.announce(run)
    await fault.reached()
    limited = time.time()
    await world.settle(delayed=True)
    assert len(ours(pull)) == 1
    assert asked[-1] >= limited + 1


async def test_tokens_and_unchanged_replies_are_cached(world):
    github = world.github
    _, [run, _] = tracked_failures(github)
    await world.tell(run)
    await world.tell(run)  # the comment changed the pull request
    github.requests.clear()
    await world.tell(run)
    assert {request.status for request in github.requests if request.kind == "rest"} == {304}


async def test_a_missing_permission_parks_the_work_and_names_it(world):
    pull, [run, _] = tracked_failures(world.github)
    pull.repo.installation.permissions.update(pull_requests="read", issues="read")
    await world.tell(run, parks=1)
    [parked] = world.logged("task parked", pull.repo)
    assert "403 to POST" in parked["error"]


async def test_work_for_an_uninstalled_app_is_dropped(world):
    github = world.github
    pull, [run, _] = tracked_failures(github)
    fault = github.fail("access_tokens", "hang", times=9)
    await github.announce(run)
    await fault.reached()
    github.uninstall(pull.repo.full_name.partition("/")[0])
    fault.release()
    await world.settle(delayed=True)
    assert ours(pull) == []


async def test_a_dry_run_of_the_whole_app_writes_nothing(tmp_path):
    async with open_world(tmp_path, FIRSTFAIL_DRY_RUN="1") as world:
        pull, runs = tracked_failures(world.github)
        await world.tell(*runs)
        writes = [line["write"] for line in world.logged("dry run", pull.repo)]
        assert {write.split(f"/{pull.repo.full_name}/")[-1] for write in writes} == {
            "check-runs",
            f"issues/{pull.number}/comments",
            "git push firstfail/skip/issue-1/main",
            "pulls",
        }
        assert world.github.writes == []


async def test_a_payload_without_its_fields_is_refused_by_name(world, monkeypatch):
    monkeypatch.setattr(world.github, "observers", [])  # it breaks GitHub's schema on purpose
    payload = {"action": "completed", "installation": {"id": 1}, "repository": {"full_name": "a/b"}}
    assert await world.github.deliver("workflow_run", payload) == 400
    assert "no field 'workflow_run'" in world.github.deliveries[-1].reply


async def test_jobs_that_github_cannot_list_by_the_hundred_are_asked_for_in_small_pages(world):
    github = world.github
    pull, [run, _] = tracked_failures(github)
    fault = github.fail("GET .*/jobs", 502, share=1, query={"per_page": "100"})
    await world.tell(run)
    assert fault.hits > 0
    assert [HALF in comment for comment in ours(pull)] == [True]


@pytest.mark.parametrize(
    ("config", "parks"),
    [
        ("dry_run: true\nskps: {}\n".encode("utf-16"), 0),
        ("{dry_run: true, skps: {}}", 0),
        ("skips:\n  dry_run: true\n", 0),
        ("Dry-Run: 'yes'\n", 0),
        ("skips: [\n", 1),
        ("dry_run: true\n" + "# filler\n" * 70_000, 1),
    ],
    ids=["UTF-16", "one line", "indented", "misspelt", "not YAML", "too large"],
)
async def test_a_broken_config_never_turns_writes_on(world, new_repo, config, parks):
    repo = new_repo(config=config)
    pull = repo.open_pull("change", {"a": "b"})
    await world.tell(pull.comment("/help"), parks=parks)
    assert [str(each) for each in world.github.writes if repo.full_name in each.path] == []
    assert bool(world.logged("dry run", repo)) == (not parks)

"""The one comment on a pull request, through the real server."""

import asyncio
from itertools import permutations

import pytest

from bot.demo.standin import payloads
from tests.support.app import ours
from tests.support.samples import HALF, log

PYTHONS = {"python": ["3.11", "3.12", "3.13"]}
CHANGE = {"lib.py": "x = 2\n"}
SUPERSEDED = "Canceling since a higher priority waiting request for ci-refs/pull/1/merge exists"


@pytest.fixture
def repo(new_repo):
    return new_repo()


@pytest.fixture
def pull(repo):
    return repo.open_pull("change", CHANGE)


def red(on, repo=None, name="CI", broken="half"):
    run = (repo or on.repo).add_run(on, name)
    run.add_matrix("test", PYTHONS, log=log(broken), exit_codes=1)
    return run


def green(on, repo=None, name="CI"):
    run = (repo or on.repo).add_run(on, name)
    for python in PYTHONS["python"]:
        run.add_job(f"test ({python})")
    return run


def headline(pull):
    [comment] = ours(pull)
    line = comment.split("\n")[1].removeprefix("### ")
    return line.removesuffix(": unknown whether this change is the cause")


@pytest.mark.parametrize("from_fork", [False, True])
async def test_the_comment_names_the_root_with_its_lines_tests_and_victims(world, repo, from_fork):
    pull = repo.open_pull("change", CHANGE, fork=repo.fork() if from_fork else None)
    run = red(pull)
    await world.tell(run)

    assert headline(pull) == "1 job failed and cancelled 2 others"
    [comment] = ours(pull)
    assert f"[`test (3.11)`]({run.jobs[0].url}#step:2:1) failed in `{HALF}`" in comment
    assert "AssertionError: 1.5 != 1.0 within 0.1 delta" in comment
    assert "a numerical mismatch: 5× the tolerance." in comment
    assert "No ledger entry or open issue labelled `accuracy` names it." in comment
    assert f"**Next:** Reproduce it with `pytest {HALF}`" in comment
    assert "<summary>2 cancelled jobs, 2 runner minutes lost" in comment
    assert "base branch" not in comment


async def test_it_is_posted_when_the_first_root_ends_and_edited_as_victims_follow(world, pull):
    run = pull.repo.add_run(pull)
    root, sibling = run.start_job("test (3.11)"), run.start_job("test (3.12)")
    await world.tell(root.finish("failure", log=log("half")))
    assert headline(pull) == "1 job failed"
    assert "still running" in ours(pull)[0]
    first = pull.comments[0]

    sibling.finish("cancelled", errors=['The job was canceled because "_3_11" failed.'])
    await world.tell(run)
    assert headline(pull) == "1 job failed and cancelled 1 other"
    assert "still running" not in ours(pull)[0]
    assert pull.comments == [first]


async def test_a_timeout_is_reported_early_though_it_ends_as_cancelled(world, pull):
    run = pull.repo.add_run(pull)
    run.start_job("slow")
    limit = "The job has exceeded the maximum execution time of 20m0s"
    await world.tell(run.add_job("hung", "cancelled", errors=[limit]), delayed=True)
    assert headline(pull) == "1 job timed out"


async def test_a_burst_of_victims_is_one_update_with_no_request_for_any_victim(world):
    github = world.github
    pull = github.add_repo("acme/big", CHANGE).open_pull("change", {"a": "b"})
    run = pull.repo.add_run(pull)
    run.add_matrix("test", {"shard": list(range(256))}, log=log("half"))
    github.requests.clear()
    await world.tell(*run.jobs[1:20], delayed=True)

    assert headline(pull) == "1 job failed and cancelled 255 others"
    assert len(github.writes) == 1
    assert (
        sum("/logs" in request.path for request in github.requests if request.kind == "rest") == 1
    )
    assert not any("annotations" in request.path for request in github.requests)


async def test_one_comment_covers_every_workflow(world, pull):
    lint = pull.repo.add_run(pull, "Lint")
    lint.add_job("ruff", "failure", log="lib.py:1:1: F821 Undefined name `y`\nFound 1 error.")
    await world.tell(red(pull), lint)
    assert headline(pull) == "2 jobs failed and cancelled 2 others"
    assert "F821 Undefined name" in ours(pull)[0]


@pytest.mark.parametrize("order", list(permutations(range(3))))
async def test_it_is_about_the_newest_commit_whatever_the_order(world, pull, order):
    old = payloads.about(red(pull))
    sha = pull.repo.commit("change", {"lib.py": "x = 3\n"})
    deliveries = [
        old,
        payloads.about(pull, "synchronize"),
        payloads.about(red(pull, broken="crash")),
    ]
    for index in order:
        assert await world.github.deliver(*deliveries[index]) == 202
        await world.settle()
    [comment] = ours(pull)
    assert sha[:7] in comment
    assert "test_crash" in comment
    assert "test_half" not in comment


async def test_it_follows_a_new_commit_and_is_resolved_when_every_run_passes(world, pull):
    await world.tell(red(pull))
    pull.repo.commit("change", {"lib.py": "x = 3\n"})
    await world.tell(pull, action="synchronize")
    assert headline(pull) == "No workflow has run on the newest commit yet"

    docs = pull.repo.add_run(pull, "Docs")
    building = docs.start_job("build")
    await world.tell(green(pull))
    assert headline(pull) == "Running: no job has failed so far"

    building.finish()
    await world.tell(docs)
    assert headline(pull) == "Resolved: the runs pass"


async def test_a_job_that_passes_on_a_rerun_is_named(world, pull):
    run = red(pull)
    await world.tell(run)
    run.rerun()
    for job in run.jobs:
        job.finish()
    await world.tell(run)
    assert headline(pull) == "Resolved: the runs pass"
    [flaky] = [line for line in ours(pull)[0].split("\n") if "passed on a re-run" in line]
    assert "test (3.11)" in flaky
    assert "test (3.12)" not in flaky


async def test_carried_over_jobs_keep_the_evidence_of_their_own_attempt(world, pull):
    run = red(pull)
    docs = run.add_job("docs", "failure")
    run.rerun([docs])
    run.job("docs").finish()
    await world.tell(run)
    assert headline(pull) == "1 job failed and cancelled 2 others"
    assert 'because "test.\\_3_11" failed' in ours(pull)[0]
    assert HALF in ours(pull)[0]


async def test_passing_superseded_and_deliberately_cancelled_runs_start_no_comment(world, pull):
    superseded, stopped = pull.repo.add_run(pull, "A"), pull.repo.add_run(pull, "B")
    superseded.start_job("test")
    superseded.cancel(reason=SUPERSEDED)
    gate = superseded.start_job("all green")
    gate.started_at = superseded.job("test").completed_at
    gate.finish("failure", step="Check results", seconds=2)
    stopped.start_job("test")
    stopped.cancel()
    await world.tell(green(pull), superseded, gate, stopped)
    assert ours(pull) == []


async def test_a_cancel_with_no_reason_is_called_unknown(world, pull):
    run = pull.repo.add_run(pull)
    run.add_job("docs", "cancelled")
    await world.tell(run)
    assert headline(pull) == "1 job didn't succeed, and the cause is unknown"


async def test_a_workflow_that_could_not_start(world, pull):
    await world.tell(pull.repo.add_run(pull, conclusion="startup_failure"))
    assert headline(pull) == "1 workflow couldn't start"


async def test_the_workflow_file_tells_gates_dependants_and_allowed_failures(world, new_repo):
    workflow = """
        jobs:
          test: {runs-on: x, steps: [run: make]}
          canary: {runs-on: x, continue-on-error: true, steps: [run: make]}
          deploy: {needs: test, runs-on: x, steps: [run: make]}
          finish:
            needs: [test]
            if: always()
            steps: [{name: Run tests, run: "test ${{ needs.test.result }} = success"}]
    """
    pull = new_repo({".github/workflows/ci.yml": workflow}).open_pull("change", CHANGE)
    run = pull.repo.add_run(pull)
    await world.tell(run.add_job("canary", "failure"))
    assert ours(pull) == []

    run.add_job("test", "failure", log=log("half"))
    run.add_job("deploy", "skipped")
    run.add_job("finish", "failure")
    await world.tell(run)
    assert headline(pull) == "1 job failed"
    assert "`deploy` didn't run, because `test` didn't succeed." in ours(pull)[0]
    assert "`finish` failed only because `test` did." in ours(pull)[0]
    assert "failed under `continue-on-error`" in ours(pull)[0]


async def test_a_failure_that_the_base_branch_has_too_offers_a_skip(world, repo, pull):
    base = red("main", repo)
    await world.tell(red(pull))
    assert headline(pull).endswith(": broken on the base branch too, so probably not this change")
    assert f"The same failure is [on `main`]({base.jobs[0].url})" in ours(pull)[0]
    assert f"`/skip {HALF} --ticket new`" in ours(pull)[0]


async def test_a_failure_that_is_new_offers_none(world, repo, pull):
    base = green("main", repo)
    await world.tell(red(pull))
    assert f"The same job passed [on `main`]({base.jobs[0].url})" in ours(pull)[0]
    assert "/skip" not in ours(pull)[0]


@pytest.mark.parametrize(("before", "is_new"), [(red, False), (green, True)])
async def test_a_failure_that_main_may_have_fixed_since_is_not_new(
    world, repo, pull, before, is_new
):
    before("main", repo)
    run = red(pull)
    repo.commit("main", {"fix.txt": "fixed"})
    green("main", repo)
    await world.tell(run)
    assert (": new" in headline(pull)) is is_new
    assert ("was failing when this run began" in ours(pull)[0]) is not is_new


async def test_an_equal_exit_code_or_a_forks_main_is_not_the_same_failure(world, repo, pull):
    repo.add_run("main").add_job("build", "failure", log="working")
    namesake = repo.open_pull("main", {"a": "b"}, fork=repo.fork())
    repo.add_run(namesake).add_job("build")
    run = repo.add_run(pull)
    run.add_job("build", "failure", log="working")
    await world.tell(run)
    assert headline(pull) == "1 job failed"
    assert "the errors say too little to be compared" in ours(pull)[0]


async def test_a_specific_message_matches_the_base_where_there_are_no_tests(world, repo, pull):
    error = "src/ops.c:12:5: error: 'half' undeclared (first use in this function)"
    repo.add_run("main").add_job("build", "failure", log=error)
    run = repo.add_run(pull)
    run.add_job("build", "failure", log=error)
    await world.tell(run)
    assert headline(pull).endswith("on the base branch too, so probably not this change")


async def test_forks_with_one_branch_name_get_their_own_comments(world, repo):
    forks = [repo.fork(f"user{number}") for number in range(12)]
    pulls = [repo.open_pull("patch-1", {"a": fork.owner}, fork=fork) for fork in forks]
    await world.tell(red(pulls[0]))
    assert [len(ours(pull)) for pull in pulls] == [1] + [0] * 11


async def test_a_run_that_ends_after_the_merge_is_still_explained(world, pull):
    run = red(pull)
    pull.merge("squash")
    await world.tell(run)
    assert headline(pull) == "1 job failed and cancelled 2 others"


async def test_other_ci_is_listed_and_keeps_the_comment_from_being_resolved(world, pull):
    repo = pull.repo
    run = red(pull)
    await world.tell(run)
    status = repo.add_status("change", "jenkins/rocm", url="https://ci.example.com/7")
    check = repo.add_check("change", "buildkite", url="https://ci.example.com/8")
    await world.tell(status, check, delayed=True)
    assert "- [`jenkins/rocm`](https://ci.example.com/7)" in ours(pull)[0]
    assert "- [`buildkite`](https://ci.example.com/8)" in ours(pull)[0]

    await world.tell(green(pull))
    assert headline(pull) == "2 checks failed outside GitHub Actions"


async def test_a_pasted_marker_is_not_our_comment_and_ours_is_found_among_many(world, pull):
    forged = pull.comment("<!-- firstfail:summary v1 -->\nmine", by="contributor")
    for number in range(100):
        pull.comment(f"comment {number}")
    run = red(pull)
    await world.tell(run)
    await world.tell(run)
    assert len(ours(pull)) == 1
    assert forged.body.endswith("mine")


async def test_a_comment_that_is_already_right_is_not_written_again(world, pull):
    run = red(pull)
    await world.tell(run)
    await world.tell(run)
    assert len(world.logged("writing", pull.repo)) == 1


async def test_a_log_that_lags_is_added_later(world, pull):
    run = red(pull)
    run.jobs[0].log_lag = 1
    await world.tell(run.jobs[0])
    assert "wasn't available from GitHub" in ours(pull)[0]
    await world.settle(delayed=True)
    assert HALF in ours(pull)[0]
    assert "wasn't available" not in ours(pull)[0]


async def test_an_expired_log_is_said_to_be(world, pull):
    run = red(pull)
    run.jobs[0].log_expired = True
    await world.tell(run)
    assert "The log of test (3.11) has expired." in ours(pull)[0]


@pytest.mark.parametrize("event", ["push", "schedule", "merge_group"])
async def test_a_run_without_a_pull_request_gets_one_neutral_check_run(world, repo, event):
    run = repo.add_run("main", event=event)
    run.add_matrix("test", PYTHONS, log=log("half"))
    await world.tell(run, run.jobs[0])
    [check] = repo.check_runs
    assert (check.name, check.conclusion) == ("firstfail", "neutral")
    assert check.title == "1 job failed and cancelled 2 others: unknown whether it is new"
    assert HALF in check.summary

    run.rerun()
    for job in run.jobs:
        job.finish()
    await world.tell(run)
    assert [check.title for check in repo.check_runs] == ["Resolved: the runs pass"]


async def test_a_push_to_main_is_not_the_run_of_a_pull_request_from_main(world, repo):
    repo.branch("release/1")
    repo.commit("main", CHANGE)
    forward = repo.open_pull("main", base="release/1")
    await world.tell(red("main", repo))
    assert (ours(forward), len(repo.check_runs)) == ([], 1)


async def test_a_broken_config_is_named_and_the_comment_still_comes(world, new_repo):
    pull = new_repo(config="summary:\n  coment: true\n").open_pull("change", CHANGE)
    await world.tell(red(pull))
    assert headline(pull) == "1 job failed and cancelled 2 others"
    assert (
        "firstfail.yml:2: summary: unknown key 'coment'. Did you mean 'comment'?" in ours(pull)[0]
    )


async def test_the_config_comes_from_the_default_branch_and_not_the_pull_request(world, repo):
    pull = repo.open_pull("change", {".github/firstfail.yml": "summary: {comment: false}"})
    await world.tell(red(pull))
    assert len(ours(pull)) == 1


async def test_comments_can_be_turned_off(world, new_repo):
    pull = new_repo(config="summary: {comment: false}").open_pull("change", CHANGE)
    await world.tell(red(pull))
    assert (ours(pull), pull.repo.check_runs) == ([], [])


@pytest.mark.parametrize("config", ["dry_run: true", "dry_run: true\nskps: []"])
async def test_a_dry_run_shows_the_comment_and_posts_none(world, new_repo, config):
    pull = new_repo(config=config).open_pull("change", CHANGE)
    await world.tell(red(pull))
    [shown] = world.logged("dry run", pull.repo)
    assert "1 job failed and cancelled 2 others" in shown["data"]["body"]
    assert ours(pull) == []


async def test_a_repositorys_own_log_rule_is_used(world, new_repo):
    config = "logs:\n  rules:\n    - {name: rig, pattern: 'rig \\d+ overheated', after: 0}\n"
    pull = new_repo(config=config).open_pull("change", CHANGE)
    run = pull.repo.add_run(pull)
    run.add_job("soak", "failure", log="rig 7 overheated\n" + "cooling down\n" * 200)
    await world.tell(run)
    assert "rig 7 overheated" in ours(pull)[0]


async def test_256_different_failures_fit_the_limit(world, pull):
    run = pull.repo.add_run(pull)
    for number in range(256):
        lines = (
            f"src/k{number}.cu:{n}:1: error: no member 'm{number}' {'é' * 200}" for n in range(30)
        )
        run.add_job(f"build ({number}, {'x' * 80})", "failure", log="\n".join(lines))
    await world.tell(run)
    assert headline(pull) == "256 jobs failed"
    assert "<summary>253 more failures</summary>" in ours(pull)[0]
    assert "no member 'm0'" in ours(pull)[0]


async def test_a_config_and_a_ledger_saved_as_utf_16_are_read(world, new_repo):
    ledger = f"format: 1\r\nticket: GPU-1\r\nskips: [{{test: '{HALF}', reason: drifts}}]"
    config = "tickets: {links: {GPU: 'https://example.com/{key}'}}".encode("utf-16")
    repo = new_repo({".github/skips/GPU-1.yml": ledger.encode("utf-16")}, config)
    pull = repo.open_pull("change", CHANGE)
    await world.tell(red(pull))
    assert "Tracked in [GPU-1](https://example.com/GPU-1)" in ours(pull)[0]


async def test_a_comment_that_was_deleted_is_posted_anew(world, pull):
    run = red(pull)
    await world.tell(run)
    pull.comments.clear()
    await world.tell(run)
    assert len(ours(pull)) == 1


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        ("make -j8", "Reproduce it with `make -j8`"),
        ("cd build\nmake", "Reproduce it with:\n\n```sh\ncd build\nmake\n```"),
        ("make TOKEN=***", None),
        ("make\n" * 9 + "make", None),
    ],
)
async def test_a_failure_without_tests_is_reproduced_by_its_steps_script(
    world, pull, script, shown
):
    steps = [
        f"##[group]Run {text.splitlines()[0]}\n{text}\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]"
        for text in ("pip install .", script)
    ]
    run = pull.repo.add_run(pull)
    run.add_job("build", "failure", log="\n".join([*steps, "ops.c:1:1: error: expected ';'"]))
    await world.tell(run)
    assert shown in ours(pull)[0] if shown else "Reproduce" not in ours(pull)[0]


async def test_a_crash_is_not_the_same_failure_as_a_mismatch_of_that_test(world, repo, pull):
    repo.add_run("main").add_job("gpu", "failure", log=log("half"))
    run = repo.add_run(pull)
    run.add_job("gpu", "failure", log=log("half-crashes"))
    run.add_job("cpu", "failure", log=log("half"))
    await world.tell(run)
    crash, mismatch, _ = ours(pull)[0].split("\n---\n")
    assert headline(pull) == "2 jobs failed: the base branch has 1 of the 2 errors too"
    assert "illegal memory access" in crash
    assert "but in another way" in crash
    assert "The same failure is" in mismatch
    assert "/skip" not in ours(pull)[0]


@pytest.mark.parametrize(("again", "said"), [("skipped", "1 job failed"), ("success", "Resolved")])
async def test_a_later_run_clears_a_failure_only_by_running_that_job(world, pull, again, said):
    first = pull.repo.add_run(pull)
    first.add_job("test", "failure", log=log("half"))
    await world.tell(first)
    labelled = pull.repo.add_run(pull)
    labelled.add_job("triage")
    labelled.add_job("test", again)
    await world.tell(labelled)
    assert headline(pull).startswith(said)


async def test_two_pull_requests_from_one_branch_are_told_that_the_runs_are_shared(world, repo):
    repo.branch("release/1")
    first, second = repo.open_pull("change", CHANGE), repo.open_pull("change", base="release/1")
    await world.tell(red(first), green(second))
    assert headline(first) == "1 job failed and cancelled 2 others"
    assert "doesn't say which one a run is for" in ours(second)[0]


async def test_no_secret_is_quoted_from_a_name_or_a_status(world, repo, pull):
    token = "ghp_" + "a1B2" * 9
    run = repo.add_run(pull)
    run.start_job(f"test ({token})").finish("failure", step=f"Run login {token}")
    run.add_artifact(
        "junit", {"a.xml": f'<testcase name="test_login[{token}]"><failure/></testcase>'}
    )
    repo.add_status("change", "jenkins", description=f"bad token {token}")
    await world.tell(run)
    assert "bad token" in ours(pull)[0]
    assert token not in ours(pull)[0]


async def test_an_early_comment_is_not_edited_when_the_rest_adds_nothing(world, repo):
    pull = repo.open_pull("change", CHANGE)
    held = world.github.fail("GET .*/artifacts", "hang", times=100)
    await world.github.announce(red(pull))
    async with asyncio.timeout(60):
        while not ours(pull):
            await asyncio.sleep(0.05)
    early = ours(pull)
    held.release()
    world.github.faults.clear()
    await world.settle()
    assert ours(pull) == early

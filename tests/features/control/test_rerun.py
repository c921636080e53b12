"""`/rerun`, through the real server and the stand-in."""

import asyncio

import pytest

from bot.core.base.errors import RefusedError
from bot.features.control.reruns import PullRun, advance
from bot.features.registry import DISPATCHER
from bot.work.context import Origin
from tests.support.app import ours
from tests.support.control import (
    LOST,
    ask,
    calls,
    live,
    push,
    reply_to,
    until,
    visit,
    withhold_actions,
    without_a_server,
)

CPU, GPU = "cpu (3.11)", "gpu (a100)"


@pytest.fixture
def pull(new_repo):
    return fork_pull(new_repo())


@pytest.fixture
def run(pull):
    return two_cascades(pull)


def fork_pull(repo):
    return repo.open_pull("fix", {"lib.py": "x = 2\n"}, fork=repo.fork())


def two_cascades(pull):
    """Two roots, each with two victims, and a job that passed."""
    run = pull.repo.add_run(pull)
    run.add_matrix("cpu", {"python": ["3.11", "3.12", "3.13"]})
    run.add_matrix("gpu", {"card": ["a100", "h100", "mi300"]})
    run.add_job("docs")
    return run


def queued(run):
    return [job.name for job in run.jobs if job.status == "queued"]


async def end(world, run, conclusion="success"):
    """End the live jobs, and deliver that twice."""
    for job in run.jobs:
        if job.status != "completed":
            job.finish(conclusion)
    await world.github.announce(run)
    await world.tell(run)


def alerts(pull):
    return [body for body in ours(pull) if "@maintainer" in body]


async def test_roots_go_one_at_a_time_and_then_the_victims(world, pull, run):
    reply = await ask(world, pull, "/rerun")
    assert f"Re-running `{CPU}` of [`CI`]({run.url}). If it passes, next: `{GPU}`" in reply.body
    assert queued(run) == [CPU]
    await end(world, run)
    assert queued(run) == [GPU]
    await end(world, run)
    assert len(queued(run)) == 4
    await end(world, run)
    assert calls(run) == [CPU, GPU, "rerun-failed-jobs"]
    assert reply.body.count(f"[`CI`]({run.url}) passed on attempt 4.") == 1
    assert (len(ours(pull)), alerts(pull)) == (2, [])  # the reply and the summary


async def test_some_words_of_a_jobs_name_will_do(world, pull, run):
    await ask(world, pull, "/rerun a100 gpu")
    assert calls(run) == [GPU]


@pytest.mark.parametrize("words", ["", "all", "Tests"])
@pytest.mark.parametrize(
    ("conclusion", "said"),
    [("action_required", "is waiting for approval"), ("startup_failure", "couldn't start")],
)
async def test_a_run_that_never_started_is_explained(world, pull, words, conclusion, said):
    run = pull.repo.add_run(pull, "Tests", conclusion=conclusion)
    assert said in (await ask(world, pull, f"/rerun {words}")).body
    assert calls(run) == []


async def test_a_root_that_fails_again_stops_it_and_mentions_the_person(world, pull, run):
    await ask(world, pull, "/rerun roots")
    await end(world, run, "failure")
    await world.run_delayed("control.rerun", pull.repo)
    [alert] = alerts(pull)
    assert f"`{CPU}` failed on attempt 2" in alert
    assert calls(run) == [CPU]


async def test_a_victim_that_fails_is_not_re_run_again(world, pull):
    run = pull.repo.add_run(pull)
    run.add_matrix("cpu", {"python": ["3.11", "3.12"]})
    await ask(world, pull, "/rerun")
    await end(world, run)
    await end(world, run, "failure")
    assert "`cpu (3.12)` failed on attempt 3" in alerts(pull)[0]
    assert calls(run) == [CPU, "rerun-failed-jobs"]


async def test_it_waits_for_the_runs_end_and_says_so(world, pull, run):
    run.start_job("slow")
    healthy = live(pull.repo, pull, "Docs")
    reply = await ask(world, pull, "/rerun")
    assert "is still running" in reply.body
    assert calls(run) == []
    await end(world, run)
    await end(world, healthy, "failure")
    assert (calls(run), calls(healthy)) == ([CPU], [])


async def test_a_run_whose_end_is_never_delivered_is_looked_at_again(world, pull):
    run = live(pull.repo, pull)
    await ask(world, pull, "/rerun all")
    run.job("test").finish()
    assert await world.run_delayed("control.rerun", pull.repo) == [120]
    assert calls(run) == ["rerun"]


@pytest.mark.parametrize(
    ("words", "call", "jobs"),
    [
        ("FAILED", "rerun-failed-jobs", 6),
        ("--failed", "rerun-failed-jobs", 6),
        ("all.", "rerun", 7),
        ("all", "rerun", 7),
        ("CI / gpu (a100) (pull_request)", GPU, 1),
        ("ci / gpu", GPU, 1),
        ("`GPU (a100)`", GPU, 1),
        ("gpu", GPU, 1),
        ("docs", "docs", 1),
        ("ci.yml", CPU, 1),
    ],
)
async def test_what_each_argument_re_runs(world, pull, run, words, call, jobs):
    await ask(world, pull, f"/rerun {words}")
    assert (calls(run), len(queued(run))) == ([call], jobs)


async def test_one_job_is_all_that_is_re_run_for_its_name(world, pull, run):
    reply = await ask(world, pull, f"/rerun {GPU}")
    await end(world, run)
    assert f"`{GPU}` passed on attempt 2" in reply.body
    assert calls(run) == [GPU]


async def test_a_typo_gets_the_nearest_job(world, pull, run):
    assert f"Did you mean '{GPU}'" in (await ask(world, pull, "/rerun gpu (a10)")).body
    assert calls(run) == []


async def test_it_says_why_there_is_nothing_to_re_run(world, pull):
    assert "No workflow has run" in (await ask(world, pull, "/rerun")).body
    pull.repo.add_run(pull).add_job("test")
    assert "nothing to re-run on" in (await ask(world, pull, "/rerun")).body
    pull.close()
    assert "is closed" in (await ask(world, pull, "/rerun all")).body
    assert calls(pull.repo.runs[0]) == []


async def test_a_green_workflow_says_nothing_of_the_others(world, pull, run):
    pull.repo.add_run(pull, "Manual").add_job("build")
    assert "nothing to re-run in `Manual` on" in (await ask(world, pull, "/rerun Manual")).body


@pytest.mark.parametrize("name", ["build (gcc, -O2)", "test (-m gpu, --cov=lib)", "build -Werror"])
async def test_a_matrix_value_is_no_option(world, pull, name):
    (run := pull.repo.add_run(pull)).add_job(name, "failure")
    await ask(world, pull, f"/rerun {name}")
    assert calls(run) == [name]


async def test_a_late_delivery_re_runs_no_newer_commit(world, pull, run):
    comment = pull.comment("/rerun")
    push(pull)
    (newer := pull.repo.add_run(pull)).add_job("test", "failure")
    await world.tell(comment)
    assert calls(run) == calls(newer) == []
    assert "started after your comment" in reply_to(comment).body


async def test_without_a_server_a_job_that_is_run_again_repeats_no_re_run(world, pull, run):
    await without_a_server(world, comment := pull.comment("/rerun all"))
    reply_to(comment).delete()  # as if the job had failed before it
    await end(world, run)
    await without_a_server(world, comment)
    assert calls(run) == ["rerun"]


async def test_it_needs_write_permission(world, pull, run):
    assert "write permission" in (await ask(world, pull, "/rerun", by=pull.author)).body
    assert calls(run) == []


@pytest.mark.parametrize(
    ("happens", "said"),
    [
        (lambda pull, run: push(pull), "A newer commit arrived"),
        (lambda pull, run: pull.close(), "The pull request is closed"),
        (lambda pull, run: (run.job(CPU).finish(), run.rerun()), "started again"),
        (lambda pull, run: live(pull.repo, pull), "started again"),
        (lambda pull, run: run.cancel("ann"), "ended without a result"),
    ],
    ids=["new commit", "close", "a person's re-run", "newer run", "cancel"],
)
async def test_it_is_dropped_quietly(world, pull, run, happens, said):
    reply = await ask(world, pull, "/rerun")
    happens(pull, run)
    await end(world, run)
    assert said in reply.body
    assert (calls(run), alerts(pull)) == ([CPU], [])


async def test_a_run_follows_the_newest_comments_first_request(world, pull, run):
    await ask(world, pull, "/rerun")
    reply = await ask(world, pull, "/rerun failed\n/rerun all")
    assert "is already being re-run for another request" in reply.body
    await end(world, run)
    await end(world, run)
    assert calls(run) == [CPU, "rerun-failed-jobs"]


async def test_a_request_comes_before_the_retry_policy(world, new_repo):
    repo = new_repo(config="policies: {retry_infrastructure: {enabled: true}}")
    pull = repo.open_pull("fix", {"lib.py": "x = 2\n"})
    run = live(repo, pull)
    await ask(world, pull, "/rerun all")
    run.job("test").finish("failure", errors=[LOST])
    await world.tell(run)
    assert calls(run) == ["rerun"]


@pytest.mark.parametrize("how", ["lost", 502])
async def test_a_call_that_goes_wrong_makes_one_attempt(world, pull, run, how):
    world.github.fail(f"POST .*/{run.id}/rerun", how)
    await world.tell(comment := pull.comment("/rerun failed"))
    await until(lambda: ours(pull))
    assert "Re-running the failed and cancelled jobs" in reply_to(comment).body
    await end(world, run, "failure")
    assert len(run.attempts) == 2


async def test_a_kill_after_the_call_repeats_no_step(own_world):
    world = own_world  # a restart reviews every repository, which on a shared server is hundreds
    pull = fork_pull(world.github.add_repo("acme/lib", {"lib.py": "x = 1\n"}))
    run = two_cascades(pull)
    reply = await ask(world, pull, "/rerun")
    fault = world.github.fail("POST .*/jobs/.*/rerun", "late")
    await world.github.announce(run.job(CPU).finish().run)
    await asyncio.wait_for(fault.reached(), 60)
    await world.app.stop(kill=True)
    fault.release()
    run.job(GPU).finish()
    await world.app.start()
    await until(lambda: len(run.attempts) == 4)
    await end(world, run)
    assert calls(run) == [CPU, GPU, "rerun-failed-jobs"]
    assert "passed on attempt 4" in reply.body


async def test_an_accepted_call_is_not_repeated_while_its_attempt_is_unseen(world, pull, run):
    await ask(world, pull, "/rerun")
    run.attempts.pop()
    await world.tell(run)
    assert calls(run) == [CPU]


async def test_a_re_run_that_somebody_beats_us_to_is_not_repeated(world, pull, run):
    fault = world.github.fail(f"POST .*/{run.id}/rerun", "hang")
    await world.github.announce(comment := pull.comment("/rerun all"))
    await asyncio.wait_for(fault.reached(), 60)
    run.rerun()
    fault.release()
    await until(lambda: ours(pull))
    await end(world, run)
    assert (len(run.attempts), alerts(pull)) == (2, [])
    assert "passed on attempt 2" in reply_to(comment).body


async def test_a_refusal_midway_is_told(world, pull, run):
    await ask(world, pull, "/rerun")
    world.github.fail("POST .*/jobs/.*/rerun", 403)
    await end(world, run)
    [alert] = alerts(pull)
    assert "couldn't be re-run: GitHub answered 403" in alert
    assert len(run.attempts) == 2


async def test_a_missing_permission_is_named(world):
    repo = world.github.add_repo("wary2/lib", {"lib.py": ""})
    withhold_actions(repo)
    pull = repo.open_pull("fix", {"lib.py": "x = 2\n"})
    repo.add_run(pull).add_job("test", "failure")
    await ask(world, pull, "/rerun")
    [alert] = alerts(pull)
    assert "lacks the permission 'actions: write' on wary2/lib" in alert


async def test_a_dry_run_leaves_nothing_to_do_later(world, new_repo):
    repo = new_repo(config="dry_run: true")
    pull = repo.open_pull("fix", {"lib.py": "x = 2\n"})
    (run := repo.add_run(pull)).add_job("test", "failure")
    await world.tell(pull.comment("/rerun"))
    assert any(line["write"].endswith("/rerun") for line in world.logged("dry run", repo))
    repo.commit("main", {".github/firstfail.yml": "dry_run: false"})
    await world.tell(run)
    assert (calls(run), await world.run_delayed("control.rerun", repo)) == ([], [])


async def test_the_first_stored_format_is_read_and_a_newer_one_refused(world, pull, run):
    note = {"version": 1, "comment": 1, "words": "", "login": "maintainer", "pull": pull.number}
    note |= {"run": run.id, "scope": "roots", "attempt": 1, "step": "job", "jobs": [GPU]}
    key = f"rerun:{pull.repo.full_name}:{run.id}"
    origin = Origin(pull.repo.installation.id, pull.repo.full_name)
    task = advance.task(origin, PullRun(pull.number, run.id))
    async with visit(world) as edges:
        await edges.store.put(key, note | {"version": 2})
        with pytest.raises(RefusedError, match="has format 2"):
            await DISPATCHER.perform(task, edges)
        await edges.store.put(key, note)
        await DISPATCHER.perform(task, edges)
    assert calls(run) == [GPU]


async def test_without_a_server_it_takes_one_step_and_never_waits(world, pull, run):
    await without_a_server(world, pull.comment("/rerun"))
    await without_a_server(world, second := pull.comment("/rerun all"))
    assert calls(run) == ["rerun-failed-jobs"]
    assert "Ask again when it ends" in reply_to(second).body

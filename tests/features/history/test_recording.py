"""The history through the real server: what is stored, and what the comment makes of it."""

import json

import pytest

from bot.core.history.lines import write_line
from bot.demo.standin import payloads
from tests.support.app import BOT, our_pulls, ours
from tests.support.history import attempt, flake_on, on_main, run_on, stored
from tests.support.outside import in_thread, new_token, submit
from tests.support.samples import DOUBLE, HALF, OPS, TEST_FILE, log
from tests.support.schemas import checked_standin


@pytest.fixture
def project(new_repo):
    return lambda config=None: new_repo({TEST_FILE: OPS}, config)


def open_pull(repo, fork=None):
    name = f"change-{len(repo.pulls)}"
    return repo.open_pull(name, {name: "x"}, fork=fork and repo.fork(f"{fork}-{repo.name}"))


async def comment_on(world, repo, broken="half", pull=None):
    pull = pull or open_pull(repo)
    await world.tell(run_on(repo, pull, broken))
    return ours(pull)[0]


async def test_each_attempt_is_stored_once_with_its_cause(world, project):
    repo = project()
    run = repo.add_run("main")
    run.add_job("lint")
    run.add_matrix("test", {"gpu": ["a", "b"]}, log=log("half"))
    late = payloads.about(run)
    await world.tell(run, run)
    run.rerun([run.job("test (a)"), run.job("test (b)")])
    for job in run.jobs:
        if not job.conclusion:
            job.finish()
    await world.tell(run)
    await world.github.deliver(*late)
    await world.settle()
    found = sorted(stored(world, repo), key=lambda each: (each.attempt, each.job))
    assert [(a.job, a.attempt, a.cause, a.is_result, a.because) for a in found] == [
        ("lint", 1, "passed", True, None),
        ("test (a)", 1, "failed", True, None),
        ("test (b)", 1, "fail_fast", False, "test (a)"),
        ("test (a)", 2, "passed", True, None),
        ("test (b)", 2, "passed", True, None),
    ]
    [fault] = found[1].faults
    assert (fault.test, fault.size.error, found[1].branch) == (HALF, 0.5, "main")


async def test_a_failed_runs_jobs_are_paid_for_once_and_by_its_comment(world, project):
    repo = project()
    run = run_on(repo, open_pull(repo), "half")
    await world.tell(run)
    own = (r for r in world.github.requests if r.path.startswith(f"/repos/{repo.full_name}/"))
    order = [r.status for r in own if r.path.endswith((f"/{run.id}/jobs", "/comments"))]
    assert order == [200, 201, 304]
    assert [fault.test for each in stored(world, repo) for fault in each.faults] == [HALF]


async def test_a_green_run_costs_one_request_for_each_100_jobs(world, project):
    repo = project()
    run = repo.add_run("main")
    for number in range(150):
        run.add_job(f"test ({number})")
    await world.tell(run)
    asked = [
        r.path for r in world.github.requests if f"/{repo.name}/" in r.path and r.kind == "rest"
    ]
    assert [path for path in asked if str(run.id) in path] == [
        f"/repos/{repo.full_name}/actions/runs/{run.id}/jobs"
    ] * 2
    assert len(stored(world, repo)) == 150


async def test_the_headline_says_new_flaky_broken_or_unknown(world, project):
    repo = project()
    assert "failed: unknown whether this change is the cause" in await comment_on(
        world, repo, "crash"
    )
    await world.tell(run_on(repo), flake_on(repo), run_on(repo), flake_on(repo))

    flaky = await comment_on(world, repo)
    assert "### 1 job failed: flaky, so probably not this change" in flaky
    assert "**Flaky:** it failed like this in 2 of the last 4 runs on `main`" in flaky
    assert "passed on the same code 2 times" in flaky
    assert "**Next:** Comment `/rerun`." in flaky
    crashed = await comment_on(world, repo, "half-crashes")
    assert "### 1 job failed: new" in crashed
    assert "**New:** it failed like this in 0 of the last 4 runs on `main`" in crashed

    first = run_on(repo, broken="double")
    await world.tell(first)
    assert repo.check_runs[-1].title == "1 job failed: new on this branch, and unconfirmed"
    await world.tell(run_on(repo, broken="double"))
    broken = await comment_on(world, repo, "double")
    assert f"failed: broken on main since {first.sha[:7]}, so probably not this change" in broken
    assert f"It began with {first.sha[:10]}, whose parent passed." in broken


async def test_a_commit_without_a_run_makes_it_a_range(world, project):
    repo = project()
    green = run_on(repo)
    repo.commit("main", {"untested": "1"})
    red = run_on(repo, broken="half")
    await world.tell(green, red)
    assert f"in the range {green.sha[:10]}...{red.sha[:10]}" in await comment_on(world, repo)


async def test_a_forks_main_is_not_ours_and_starts_no_ticket_or_rerun(world, project):
    config = "history: {tickets: true, failures_in_a_row: 2}\n"
    repo = project(
        config + "policies: {retry_infrastructure: {enabled: true, proved_flakes: true}}"
    )
    await world.tell(run_on(repo))
    for owner in "abc":
        pull = repo.open_pull("main", {owner: "x"}, fork=repo.fork(f"{owner}-{repo.name}"))
        await world.tell(flake_on(repo, pull))
    assert {each.branch for each in stored(world, repo) if each.fork} == {None}
    run = run_on(repo, open_pull(repo), "half")
    await world.tell(run)
    assert (len(run.attempts), repo.issues) == (1, [])

    await world.tell(flake_on(repo))
    run, other = run_on(repo, open_pull(repo), "half"), run_on(repo, open_pull(repo), "half double")
    await world.tell(run, other)
    run.job("test").finish("failure", log=log("half"))
    await world.tell(run)
    assert ([each.actor for each in run.attempts[1:]], len(other.attempts)) == ([BOT], 1)


async def test_a_lasting_failure_gets_one_ticket_which_starts_no_skip_by_itself(world, project):
    repo = project("history: {tickets: true, failures_in_a_row: 2, max_open_tickets: 1}")
    await world.tell(run_on(repo), run_on(repo, broken="half"))
    assert repo.issues == []
    await world.tell(run_on(repo, broken="half"))
    [ticket] = repo.issues
    assert (ticket.title, ticket.labels) == (f"{HALF} fails on main", [])
    assert "failed in the last 2 runs on `main`" in ticket.body
    ticket.body += "\n\nWe are on it."

    ticket.label("accuracy", by="labeller[bot]")
    for _ in range(2):
        await world.tell(run_on(repo, broken="half double"))
    assert (repo.issues, our_pulls(repo)) == ([ticket], [])
    assert "failed in the last 4 runs" in ticket.body
    assert ticket.body.endswith("We are on it.")

    ticket.unlabel("accuracy")
    ticket.label("accuracy")
    await world.tell(run_on(repo, broken="half double"))
    assert len(our_pulls(repo)) == 1

    ticket.close("not_planned")
    await world.tell(run_on(repo, broken="half double"))
    [_, second] = repo.issues
    assert DOUBLE in second.title
    await world.tell(run_on(repo))
    assert "no current result on `main` has this failure" in second.body
    assert second.state == "open"


async def test_submitted_and_imported_results_count_too(world, project, firstfail):
    repo = project()
    lines = b"".join(map(write_line, on_main(".F..F..F.", HALF)))
    words = ("history", "import", repo.full_name, "-")
    assert (await in_thread(firstfail, *words, stdin=lines, env=world.app.environment)).stderr == ""
    assert "failed: seems flaky, so probably not" in await comment_on(world, repo)

    token, pull = new_token(world, repo, trusted=True), open_pull(repo)
    await submit(world, token, repo.sha("main"), log=log("double"))
    await submit(world, token, repo.sha("main"), "success")
    await submit(world, token, pull.head_sha, log=log("double"))
    assert "failed: flaky, so probably not" in ours(pull)[0]


async def test_an_uninstalled_repositorys_rows_go(world):
    github = world.github
    repo = github.add_repo("leaving/lib", {"a": "1"})
    await world.tell(run_on(repo, broken="half"))
    await github.deliver(
        "installation", payloads.installation(github, repo.installation, "deleted")
    )
    await world.settle()
    assert len(stored(world, repo)) == 1  # a late delivery, since GitHub says that it is installed
    await github.deliver("installation", payloads.installation(github, github.uninstall("leaving")))
    await world.settle()
    assert stored(world, repo) == []


@pytest.fixture
async def github(tmp_path):
    """GitHub with no server, which the command line needn't have."""
    async with checked_standin(tmp_path / "github") as github:
        yield github


async def test_backfill_leaves_room_in_the_rate_limit_and_resumes(github, firstfail):
    repo = github.add_repo("acme/lib", {TEST_FILE: OPS})
    pull = repo.open_pull("a", {"a": "1"})
    runs = [flake_on(repo), *(run_on(repo, on) for on in ["main", pull] * 12)]
    env = {"GH_API_URL": github.api_url, "GH_TOKEN": github.user_token()}

    async def run(*words):
        return await in_thread(firstfail, *words, "acme/LIB", env=env)

    async def exported():
        return [json.loads(line) for line in (await run("history", "export")).stdout.splitlines()]

    # 8 requests are left above the reserve, which has room for the runs that are under way.
    github.rate_limit = 400
    github.budgets.use_up("maintainer", 292)
    cut = await run("history", "backfill")
    assert (cut.returncode, "requests for live work" in cut.stderr) == (1, True), cut.stderr
    early = {line["run"] for line in await exported()}
    assert runs[-2].id in early
    assert early < {each.id for each in runs if each.branch == "main"}
    assert not [request for request in github.requests if request.status == 403]

    github.rate_limit = 5000
    github.requests.clear()
    assert f"Added {len(runs) - len(early)} runs" in (await run("history", "backfill")).stdout
    assert not [r for r in github.requests if any(str(id) in r.path for id in early)]
    lines = await exported()
    assert [line.get("failed") for line in lines if line["run"] == runs[0].id] == [[HALF], None]
    status = json.loads((await run("status", "--json")).stdout)
    assert (status["state"], status["flakes"][0]["test"], status["skips"]) == ("green", HALF, [])
    assert github.writes == []


def test_an_export_is_what_was_imported(firstfail, tmp_path):
    history = [*on_main(".FF"), attempt(True, pull=7, seconds=12), attempt(conclusion="cancelled")]
    text = b"".join(map(write_line, history)).decode()
    (tmp_path / "saved.jsonl").write_text(text.replace("\n", "\r\n"), "utf-16", newline="")
    (tmp_path / "bad.jsonl").write_text(f'{write_line(attempt()).decode()}{{"job": "a"}}')
    done = firstfail("history", "import", "a/b", "bad.jsonl", *["saved.jsonl"] * 2, cwd=tmp_path)
    assert (done.returncode, "bad.jsonl: line 2 is not" in done.stderr) == (1, True)
    assert "added 5 of 5 job attempts.\nsaved.jsonl: added 0 of 5" in done.stdout
    assert firstfail("history", "export", "A/B").stdout == text

    said = json.loads(firstfail("history", "replay", tmp_path / "saved.jsonl", "--json").stdout)
    assert [(each["line"], each["verdict"], each["excused"]) for each in said["verdicts"]] == [
        (2, "new", False),
        (3, "broken", True),
        (4, "new", False),
    ]
    assert "a/b: main is red since" in firstfail("status").stdout
    assert "firstfail history backfill a/c" in firstfail("status", "a/c").stdout

"""`firstfail explain URL`, against the stand-in."""

import asyncio
import json

import pytest

from tests.support.samples import HALF, log
from tests.support.schemas import checked_standin

WORKFLOW = """
jobs:
  test: {strategy: {matrix: {python: ["3.11", "3.12"]}}}
  deploy: {needs: test}
"""


@pytest.fixture
async def github(tmp_path):
    async with checked_standin(tmp_path / "github") as github:
        yield github


@pytest.fixture
def pull(github):
    repo = github.add_repo("acme/lib", {".github/workflows/ci.yml": WORKFLOW})
    return repo.open_pull("change", {"a": "b"}, fork=repo.fork())


@pytest.fixture
def run(pull):
    run = pull.repo.add_run(pull)
    run.add_matrix("test", {"python": ["3.11", "3.12"]}, log=log("half"), exit_codes=1)
    run.add_job("deploy", "skipped")
    return run


@pytest.fixture
def explain(github, firstfail):
    async def explain(*arguments, token=True):
        env = {"GH_API_URL": github.api_url}
        if token:
            env["GH_TOKEN"] = github.user_token("maintainer")
        return await asyncio.to_thread(firstfail, "explain", *arguments, env=env)

    return explain


def causes(done):
    return [(job["name"], job["cause"], job["because"]) for job in json.loads(done.stdout)["jobs"]]


CAUSES = [
    ("test (3.11)", "failed", None),
    ("test (3.12)", "fail_fast", "test (3.11)"),
    ("deploy", "dependency", "test (3.11)"),
]


async def test_the_urls_of_a_run_a_job_and_a_pull_request(explain, github, pull, run):
    urls = [
        run.url,
        f"{run.url}/attempts/1",
        f"{run.jobs[1].url}?pr=1#step:2:1",
        f"{pull.url}/checks",
    ]
    for url in urls:
        done = await explain(url, "--json")
        assert (done.returncode, causes(done)) == (0, CAUSES)
        assert json.loads(done.stdout)["jobs"][0]["tests"][0]["id"] == HALF
    assert github.writes == []


async def test_a_jobs_url_leads_with_that_job(explain, run):
    done = await explain(run.jobs[1].url)
    assert done.stdout.startswith("test (3.12): cancelled because test (3.11) failed\n")


async def test_an_earlier_attempt_is_explained_as_it_was(explain, run):
    run.rerun()
    for job in run.jobs:
        job.finish()
    assert causes(await explain(f"{run.url}/attempts/1", "--json")) == CAUSES
    assert {cause for _, cause, _ in causes(await explain(run.url, "--json"))} == {"passed"}


async def test_without_a_token_it_says_what_it_could_not_read(explain, run):
    done = await explain(run.url, "--json", token=False)
    assert causes(done) == CAUSES
    assert "Without a token, logs" in json.loads(done.stdout)["unread"][0]


async def test_past_the_anonymous_limit_the_rest_is_inferred_and_said_to_be(explain, github, run):
    github.fail("annotations", "primary", times=9, wait=3000)
    answer = json.loads((await explain(run.url, "--json", token=False)).stdout)
    assert answer["roots"] == ["test (3.11)"]
    assert "The annotations of 2 jobs couldn't be read." in answer["unread"]


async def test_a_saved_run_explains_the_same_offline(explain, run, tmp_path):
    online = await explain(run.url, "--json", "--save", tmp_path / "run.json")
    offline = await explain(tmp_path / "run.json", "--json")
    assert json.loads(offline.stdout)["jobs"] == json.loads(online.stdout)["jobs"]


async def test_markdown_is_the_apps_comment(explain, pull, run):
    pull.repo.open_issue("Drifts", HALF, labels=["accuracy"])
    done = await explain(pull.url, "--markdown")
    assert done.stdout.startswith("<!-- firstfail:summary v1 -->\n### 1 job failed and cancelled 1")
    assert "Tracked in #2" in done.stdout


async def test_a_url_that_cannot_be_read_spoils_only_itself(explain, github, run):
    sources = [
        f"{github.url}/acme/lib/actions/runs/1",
        f"{github.url}/acme/lib/wiki",
        "https://ghe.example.com/acme/lib/pull/1",
        run.url,
    ]
    done = await explain(*sources, "--json", token=False)
    missing, other, elsewhere, good = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert "404" in missing["error"]
    assert "needs GH_TOKEN" in missing["error"]
    assert other["error"] == "not the URL of a run, a job, a pull request or a numbered build"
    assert "set GH_API_URL=https://ghe.example.com/api/v3" in elsewhere["error"]
    assert good["roots"] == ["test (3.11)"]

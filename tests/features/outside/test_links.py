"""Builds that a status links to, through the real server and stand-ins for their services."""

import json

import pytest
from aiohttp import web

from tests.support.app import our_pulls, ours
from tests.support.other_ci import buildkite_job, redirect, stage
from tests.support.outside import LOG_LINE, RELEASE, check_skip_and_pick, in_thread
from tests.support.samples import HALF, junit, log

CASE = {
    "className": "tests.test_ops.TestSum",
    "name": "test_half",
    "status": "REGRESSION",
    "errorStackTrace": f"AssertionError: {LOG_LINE} (0.5 difference)",
}


def buildkite_jobs():
    return [
        buildkite_job(":pytest: unit", "failed", log=log("half")),
        buildkite_job("docs", "failed", soft_failed=True, log="boom"),
        buildkite_job("slow", "canceled", ended=110),
        buildkite_job("upload", "waiting_failed"),
        {"id": "w", "type": "waiter"},
    ]


def jenkins_stages():
    cells = [stage("unit", "failure", log=log("half")), stage("slow", "aborted", ended=110)]
    return [stage("Build"), stage("Test", "failure", children=cells), stage("Ship", "not_built")]


async def test_buildkite_from_a_red_job_to_the_comment_the_skip_and_its_pick(world, ci, repo, pull):
    about = {"commit": pull.head_sha, "pull_request": {"id": str(pull.number)}}
    link = ci.add_buildkite(repo.name, buildkite_jobs(), **about)
    for job in ("unit", "slow"):
        await world.tell(repo.add_status(pull.head_sha, f"buildkite/{job}", url=f"{link}#{job}"))
    [comment] = ours(pull)
    assert "### 1 job failed and cancelled 1 other" in comment
    assert f"failed in `{HALF}`" in comment
    assert '*Inferred.* It was cancelled just after "unit" failed.' in comment
    assert "`upload` didn't run, because `unit` didn't succeed" in comment
    assert "as a soft failure" in comment
    assert "outside GitHub Actions" not in comment
    assert LOG_LINE not in comment
    assert len(ci.buildkite.asked(f"/{repo.name}/.*log.txt")) == 1
    assert our_pulls(repo) == []

    link = ci.add_buildkite(repo.name, buildkite_jobs(), commit=repo.sha(RELEASE), branch=RELEASE)
    await world.tell(repo.add_check(RELEASE, "buildkite", url=link))
    await check_skip_and_pick(world, repo)


@pytest.mark.parametrize(("is_soft", "skips"), [(False, 1), (True, 0)])
async def test_a_soft_failure_starts_no_skip(world, ci, repo, is_soft, skips):
    jobs = [
        buildkite_job("unit", "failed", soft_failed=is_soft, junit=junit("half")["junit.xml"]),
        buildkite_job("docs", "failed", log="boom"),
    ]
    link = ci.add_buildkite(repo.name, jobs, commit=repo.sha())
    await world.tell(repo.add_status(repo.sha(), "buildkite", url=link))
    assert len(our_pulls(repo)) == skips


async def test_jenkins_from_a_red_job_to_the_comment_the_skip_and_its_pick(world, ci, repo, pull):
    repo.private = True
    link = ci.add_jenkins(f"job/{repo.name}/job/PR-{pull.number}", pull.head_sha, jenkins_stages())
    await world.tell(repo.add_status(pull.head_sha, "jenkins", "error", f"{link}display/redirect"))
    [comment] = ours(pull)
    assert "### 1 job failed and cancelled 1 other" in comment
    assert "[`Test / unit`]" in comment
    assert LOG_LINE in comment
    assert "outside GitHub Actions" not in comment

    job = f"job/{repo.name}/job/release%252F2.6"
    number = ci.add_jenkins(job, repo.sha(RELEASE), jenkins_stages()).split("/")[-2]
    blue = f"{ci.jenkins.url}/ci/blue/organizations/jenkins/{repo.name}/detail/release%2F2.6"
    await world.tell(repo.add_status(RELEASE, "jenkins", "error", f"{blue}/{number}//pipeline"))
    await check_skip_and_pick(world, repo)


async def test_a_report_is_downloaded_without_the_token_and_a_public_log_is_quoted(
    world, ci, repo, pull
):
    jobs = [
        buildkite_job("a", "failed", log="it broke", junit=junit("half")["junit.xml"]),
        buildkite_job("b", junit=junit()["junit.xml"]),
    ]
    public = {"name": "Lib", "visibility": "public"}
    link = ci.add_buildkite(repo.name, jobs, commit=pull.head_sha, pipeline=public)
    await world.tell(repo.add_status(pull.head_sha, "buildkite", url=link))
    assert LOG_LINE in ours(pull)[0]
    assert "It passed in `b`" in ours(pull)[0]
    assert {credential for _, credential in ci.storage.requests} == {None}
    assert our_pulls(repo) == []  # its branch is called `main`, but the commit isn't on ours


async def test_a_log_that_was_denied_is_read_once_the_token_may(world, ci, repo, pull):
    repo.private = True
    job = buildkite_job("unit", "failed", log=log("half"))
    link = ci.add_buildkite(repo.name, [job], commit=pull.head_sha)
    path = job["raw_log_url"].removeprefix(ci.buildkite.url)
    text, ci.buildkite.pages[path] = ci.buildkite.pages[path], lambda _: web.Response(status=403)
    await world.tell(repo.add_status(pull.head_sha, "buildkite", url=link))
    assert "Buildkite answered 403" in ours(pull)[0]

    ci.buildkite.pages[path] = text
    await world.tell(repo.add_status(pull.head_sha, "buildkite", url=link))
    assert HALF in ours(pull)[0]


async def test_only_the_repositorys_own_pipelines_are_asked(world, ci, repo, pull):
    sha, own = pull.head_sha, f"{ci.jenkins.url}/ci/job/{repo.name}"
    links = [
        ci.add_buildkite("secret", buildkite_jobs(), commit=sha),
        ci.add_jenkins("job/secret", sha, jenkins_stages()),
        f"{own}/1/../../secret/1/",
        f"{own}/job/%2e%2e/job/secret/1/",
        f"{own}-secret/1/",
        f"{ci.storage.url}/ci/job/{repo.name}/1/?secret",
        ci.add_buildkite(repo.name, buildkite_jobs(), commit="b" * 40),
    ]
    await world.tell(*(repo.add_status(sha, link[-50:], url=link) for link in links))
    assert ours(pull) == []

    jobs = buildkite_jobs()
    jobs.append(
        buildkite_job("more", "failed", type="trigger", triggered_build={"web_url": links[0]})
    )
    link = ci.add_buildkite(repo.name, jobs, commit=sha)
    path = jobs[0]["raw_log_url"].removeprefix(ci.buildkite.url)
    ci.buildkite.pages[path] = redirect(f"{ci.jenkins.url}/secret")
    await world.tell(repo.add_status(sha, "own", url=link))
    assert "redirected outside the pipelines" in ours(pull)[0]
    assert [site.asked("secret") for site in (ci.buildkite, ci.jenkins, ci.storage)] == [[], [], []]


async def test_what_a_green_jenkins_build_caught_starts_no_comment(world, ci, repo, pull):
    stages = [stage("unit", "unstable"), stage("slow", "aborted", ended=900)]
    suites = [{"name": "pytest", "enclosingBlocks": [stages[0]["id"]], "cases": [CASE]}]
    link = ci.add_jenkins(f"job/{repo.name}/job/PR-1", pull.head_sha, stages, "SUCCESS", suites)
    await world.tell(repo.add_status(pull.head_sha, "jenkins", "success", link), delayed=True)
    assert ci.jenkins.asked(f"/{repo.name}/.*/tree")
    assert ours(pull) == []


async def test_a_triggered_build_is_read_and_a_lost_one_is_a_gap(world, ci, repo, pull):
    sha = pull.head_sha
    child = ci.add_buildkite(repo.name, [buildkite_job("unit", "failed")], commit=sha)
    triggers = [
        buildkite_job(name, "failed", type="trigger", triggered_build={"web_url": url})
        for name, url in (("gpu", child), ("lost", f"{child}000"))
    ]
    parent = ci.add_buildkite(repo.name, triggers, commit=sha)
    await world.tell(repo.add_status(sha, "buildkite", url=parent))
    assert "[`gpu / unit`]" in ours(pull)[0]
    assert "The build that lost triggered couldn't be read" in ours(pull)[0]


async def test_a_child_with_a_status_of_its_own_is_counted_once(world, ci, repo, pull):
    sha, folder = pull.head_sha, f"job/{repo.name}/job"
    child = ci.add_jenkins(f"{folder}/gpu", sha, [stage("unit", "failure")])
    listed = [{"jobName": "gpu", "result": "FAILURE", "url": child.partition("/ci/")[2]}]
    parent = ci.add_jenkins(f"{folder}/all", sha, _class="MultiJobBuild", subBuilds=listed)
    await world.tell(*(repo.add_status(sha, url[-9:], url=url) for url in (child, parent)))
    assert "### 1 job failed" in ours(pull)[0]
    assert "outside GitHub Actions" not in ours(pull)[0]


async def test_a_child_that_the_token_may_not_read_keeps_its_result(world, ci, repo, pull):
    sha, folder = pull.head_sha, f"job/{repo.name}/job"
    child = ci.add_jenkins(f"{folder}/gpu", sha).partition("/ci/")[2]
    ci.jenkins.pages[f"/ci/{child}api/json"] = lambda _: web.Response(status=403)
    listed = [{"jobName": "gpu", "result": "FAILURE", "url": child}]
    parent = ci.add_jenkins(f"{folder}/all", sha, _class="MultiJobBuild", subBuilds=listed)
    await world.tell(repo.add_status(sha, "jenkins", url=parent))
    assert "[`gpu`]" in ours(pull)[0]


async def test_a_running_builds_test_results_are_read_again_as_stages_end(world, ci, repo, pull):
    stages = [stage("first", "failure"), stage("second", "running")]
    suites = [{"name": "pytest", "enclosingBlocks": [stages[0]["id"]], "cases": [CASE]}]
    job = f"job/{repo.name}/job/PR-1"
    link = ci.add_jenkins(job, pull.head_sha, stages, None, suites, building=True)
    await world.tell(repo.add_status(pull.head_sha, "first", url=link))
    assert "test_half" in ours(pull)[0]

    stages[1]["state"] = "failure"
    later = CASE | {"name": "test_later"}
    suites.append({"name": "pytest", "enclosingBlocks": [stages[1]["id"]], "cases": [later]})
    await world.tell(repo.add_status(pull.head_sha, "second", url=link))
    assert "test_later" in ours(pull)[0]

    build = ci.jenkins.pages[f"{link.removeprefix(ci.jenkins.url)}api/json"]
    build |= {"building": False, "result": "FAILURE"}
    await world.settle(delayed=True)
    assert "still running" not in ours(pull)[0]


async def test_a_rate_limit_is_waited_out_and_a_running_build_is_read_again(world, ci, repo, pull):
    jobs = [buildkite_job("a", "failed", log=log("half")), buildkite_job("b", "running")]
    link = ci.add_buildkite(repo.name, jobs, commit=pull.head_sha, state="failing")
    path = jobs[0]["raw_log_url"].removeprefix(ci.buildkite.url)
    answers = [ci.buildkite.pages[path], web.Response(status=429, headers={"RateLimit-Reset": "1"})]
    ci.buildkite.pages[path] = lambda _: answers.pop()
    await world.tell(repo.add_status(pull.head_sha, "buildkite", url=link))
    [delay] = [each for each in world.tasks() if each.error]
    assert "rate limit" in delay.error
    await world.run_delayed("builds.read", repo)
    assert "still running" in ours(pull)[0]

    ci.buildkite.pages[path.partition("/jobs/")[0]]["state"] = "failed"
    jobs[1] |= buildkite_job("b", "failed", exit_status=-1, id=jobs[1]["id"])
    await world.settle(delayed=True)
    assert "### 1 job failed and 1 hit an infrastructure fault" in ours(pull)[0]
    assert "still running" not in ours(pull)[0]


async def test_explain_takes_a_build_and_what_it_saved(world, ci, repo, firstfail, tmp_path):
    stages = jenkins_stages()
    unit = stages[1]["children"][0]
    unit["log"] = "ERROR: script returned exit code 1"
    suites = [{"name": "pytest", "enclosingBlocks": [unit["id"]], "cases": [CASE]}]
    link = ci.add_jenkins("job/any/job/main", "a" * 40, stages, suites=suites)

    async def explain(*words, env=world.app.environment):
        return await in_thread(firstfail, "explain", *words, env=env, cwd=tmp_path)

    assert "FAILED tests.test_ops.TestSum.test_half" in (await explain(link)).stdout
    link = ci.add_buildkite("any", buildkite_jobs())
    live = json.loads((await explain(link, "--json", "--save", "build.json")).stdout)
    assert live["jobs"][0]["tests"][0]["id"] == HALF
    assert json.loads((await explain("build.json", "--json")).stdout) | {"source": link} == live

    refused = await explain(ci.add_jenkins("job/any", "a" * 40), env={})
    assert (refused.returncode, "Jenkins answered 403" in refused.stderr) == (1, True)
    unknown = await explain(link, env={"BUILDKITE_API_TOKEN": "only for buildkite.com"})
    assert "not a build of buildkite.com" in unknown.stderr


async def test_jenkins_with_the_older_plugin_or_with_children(world, ci, firstfail):
    link = ci.add_jenkins("job/old", "a" * 40)
    path, error = link.removeprefix(ci.jenkins.url), {"type": "hudson.AbortException"}
    stages = [
        {"id": "5", "name": "Test", "status": "FAILED", "error": error},
        {"id": "9", "name": "Ship", "status": "FAILED", "error": error},
    ]
    step = {"id": "6", "name": "Shell Script", "status": "FAILED"}
    ci.jenkins.pages |= {
        f"{path}wfapi/describe": {"id": "1", "name": "#1", "status": "FAILED", "stages": stages},
        f"{path}execution/node/5/wfapi/describe": stages[0] | {"stageFlowNodes": [step]},
        f"{path}execution/node/9/wfapi/describe": stages[1] | {"stageFlowNodes": []},
        f"{path}execution/node/6/wfapi/log": {"text": "<b>KeyError</b>: &#39;a&#39; &lt;b&gt;\n"},
    }
    child = {"jobName": "old", "result": "FAILURE", "url": path.removeprefix("/ci/")}
    gone = {"jobName": "gone", "result": "SUCCESS", "url": "job/gone/1/", "duration": "4 min"}
    parent = ci.add_jenkins("job/all", "a" * 40, _class="MultiJobBuild", subBuilds=[child, gone])
    done = await in_thread(firstfail, "explain", parent, "--json", env=world.app.environment)
    answer = json.loads(done.stdout)
    assert [(job["name"], job["cause"], job["because"]) for job in answer["jobs"]] == [
        ("old / Test", "failed", None),
        ("old / Ship", "dependency", "old / Test"),
        ("gone", "passed", None),
    ]
    assert answer["jobs"][0]["excerpt"][0]["text"] == "KeyError: 'a' <b>"
    assert answer["unread"] == ["Only the end of the log of old / Test is available."]

"""Causes from a saved reply of each service, and the links that lead to a build."""

import json

import msgspec
import pytest

import bot
from bot.core.builds.choosing import newest
from bot.core.builds.explain import explain_build
from bot.core.builds.hosts import Host
from bot.core.builds.model import Build, BuildJob
from bot.core.builds.saved import read_build
from bot.core.builds.sources.registry import SOURCES, host_of, read_hosts
from bot.core.runs.model import Run
from tests.support.other_ci import at, buildkite_build, buildkite_job, stage


def causes(reply):
    jobs = bot.explain(json.dumps(reply))["jobs"]
    return {job["name"]: (job["cause"], job["because"], job["inferred"]) for job in jobs}


def test_buildkite_jobs():
    retry = buildkite_job("flaky")
    jobs = [
        buildkite_job(":docker: root", "failed", ended=500, promised_exit_status_at=at(100)),
        buildkite_job("victim", "canceled", ended=110),
        buildkite_job("by hand", "canceled", ended=50),
        buildkite_job("flaky", "failed", ended=10, soft_failed=True, retried_in_job_id=retry["id"]),
        retry,
        buildkite_job("lost", "failed", ended=800, exit_status=-1),
        buildkite_job("waited", "expired"),
        buildkite_job("hung", "timed_out", ended=800),
        buildkite_job("filtered", "broken"),
        buildkite_job("blocked", "scheduled"),
        *(buildkite_job(":ruby:", parallel_group_index=index) for index in (1, 0)),
    ]
    assert causes(buildkite_build(jobs)) == {
        "root": ("failed", None, False),
        "victim": ("fail_fast", "root", True),
        "by hand": ("unknown", None, False),
        "flaky": ("passed", None, False),
        "lost": ("infrastructure", None, False),
        "waited": ("infrastructure", None, False),
        "hung": ("timeout", None, False),
        "filtered": ("skipped", None, False),
        "blocked": ("skipped", None, False),
        "ruby (2)": ("passed", None, False),
        "ruby (1)": ("passed", None, False),
    }


def test_a_soft_failure_cancels_nothing_and_a_cancelled_build_has_no_victims():
    jobs = [buildkite_job("soft", "failed", soft_failed=True), buildkite_job("b", "canceled")]
    assert causes({"items": jobs, "links": {}})["b"][0] == "unknown"
    jobs[0]["soft_failed"] = False
    assert causes(buildkite_build(jobs, "canceled"))["b"][0] == "cancelled_by_actor"


def test_no_two_buildkite_jobs_share_a_name():
    labels = [":linux: test", ":windows: test", "shard", "shard", "shard (1)"]
    jobs = [buildkite_job(label, "failed", parallel_group_index=0) for label in labels]
    names = [":linux: test", ":windows: test", "shard (2)", "shard (3)", "shard (1)"]
    assert list(causes(buildkite_build(jobs))) == names


def view(name, status, start=0, duration=60_000, **more):
    times = {"startTimeMillis": 1_700_000_000_000 + start, "durationMillis": duration}
    return {"id": name, "name": name, "status": status, **times, **more}


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (view("#1", "IN_PROGRESS", stages=[view("A", "SUCCESS")]), "in_progress"),
        ({"data": {"complete": False, "stages": [stage("A")]}}, "in_progress"),
        ({"items": [buildkite_job("a")], "links": {"next": "more"}}, None),
        (buildkite_build([buildkite_job("a")], "blocked"), "completed"),
    ],
)
def test_a_reply_says_whether_it_shows_the_whole_of_a_build_that_ended(reply, status):
    assert read_build(json.dumps(reply)).run.status == status


def test_a_jenkins_build_may_fail_outside_its_stages():
    assert causes(view("#1", "FAILED", stages=[view("A", "SUCCESS")]))["build"][0] == "failed"


def test_a_stage_that_jenkins_skipped_after_an_abort_never_ran():
    error = {"type": "FlowInterruptedException"}
    stages = [view("A", "ABORTED", error=error), view("B", "ABORTED", 60_000, 40, error=error)]
    assert causes(view("#1", "ABORTED", stages=stages))["B"][0] == "dependency"


@pytest.mark.parametrize(
    ("tests", "post", "cause"),
    [
        ("failure", "unstable", ("gate", "Test", True)),
        ("success", "unstable", ("failed", None, False)),
        ("failure", "failure", ("failed", None, False)),
    ],
)
def test_publishing_failed_tests_is_no_second_failure(tests, post, cause):
    stages = [stage("Test", tests), stage("Post Actions", post)]
    assert causes({"data": {"stages": stages}})["Post Actions"] == cause


def test_only_a_rebuild_replaces_a_build():
    def build(job, number):
        url = f"https://ci/job/lib/job/{job}/{number}/"
        return Build(Run(path="jenkins:lib", url=url, number=number))

    first, rebuild, of_branch = build("PR-7", 1), build("PR-7", 2), build("fix", 9)
    assert newest([rebuild, of_branch, first]) == [rebuild, of_branch]


def test_a_typed_link_may_hold_no_password():
    with pytest.raises(bot.RefusedError, match="leave the credentials out"):
        host_of("https://me:secret@ci.example/job/a/1/", [])


def test_jenkins_stages():
    cells = [
        stage("A", "failure", children=[stage("Build"), stage("Test", "failure")]),
        stage("B", "aborted", ended=105),
        stage("C", "unstable", ended=400),
        stage("D", "failure", children=[stage("Test")], ended=400),
    ]
    assert causes({"data": {"stages": [stage("All", "failure", children=cells)]}}) == {
        "All / A / Build": ("passed", None, False),
        "All / A / Test": ("failed", None, False),
        "All / B": ("fail_fast", "All / A / Test", True),
        "All / C": ("failed", None, False),
        "All / D": ("failed", None, False),
        "All / D / Test": ("passed", None, False),
    }


@pytest.mark.parametrize(
    ("reason", "cause"),
    [
        ("TimeoutStepExecution$ExceededTimeout", "timeout"),
        ("CauseOfInterruption$UserInterruption", "cancelled_by_actor"),
        ("ExecutorStepExecution$RemovedNodeCause", "infrastructure"),
        ("milestone.CancelledCause", "superseded"),
        ("Other", "unknown"),
    ],
)
def test_why_jenkins_aborted_a_build(reason, cause):
    action = {"_class": "jenkins.model.InterruptedBuildAction", "causes": [{"_class": reason}]}
    reply = {"_class": "FreeStyleBuild", "result": "ABORTED", "actions": [action, None]}
    assert causes(reply)["build"][0] == cause


def test_a_jenkins_build_that_a_newer_one_stopped_did_not_pass():
    action = {"_class": "InterruptedBuildAction", "causes": [{"_class": "CancelledCause"}]}
    reply = {"_class": "WorkflowRun", "result": "NOT_BUILT", "actions": [action]}
    assert causes(reply)["build"][0] == "superseded"


@pytest.mark.parametrize(
    ("reply", "conclusion"),
    [
        ({"_class": "WorkflowRun", "result": "NOT_BUILT"}, "skipped"),
        ({"data": {"complete": True, "stages": [stage("A", "not_built")]}}, "skipped"),
        ({"data": {"complete": True, "stages": [stage("A"), stage("B", "unknown")]}}, None),
        ({"data": {"complete": True, "stages": [stage("A"), stage("B", "skipped")]}}, "success"),
    ],
)
def test_a_build_passes_only_if_its_jobs_ran_and_passed(reply, conclusion):
    assert explain_build(read_build(json.dumps(reply))).run.conclusion == conclusion


def test_a_matrix_lists_the_cells_of_older_builds_too():
    runs = [
        {"number": number, "result": "FAILURE", "url": f"https://ci/job/m/os={name}/{number}/"}
        for name, number in (("new", 7), ("retired", 3))
    ]
    assert list(causes({"_class": "MatrixBuild", "result": "FAILURE", "runs": runs})) == ["os=new"]
    bare = [{"number": run["number"], "url": run["url"]} for run in runs]
    assert causes({"_class": "MatrixBuild", "result": "FAILURE", "runs": bare}) == {
        "build": ("failed", None, False)
    }


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("job/a/job/PR-7/12/display/redirect?page=tests", "job/a/job/PR-7/12/"),
        ("view/all/job/a/12/console", "job/a/12/"),
        ("job/a/nodes=x86,gcc=9/12/", "job/a/nodes=x86,gcc=9/12/"),
        ("blue/organizations/jenkins/a%2Fb/detail/b/12/pipeline", "job/a/job/b/12/"),
        ("blue/organizations/jenkins/a/detail/rel%2F1/12//pipeline", "job/a/job/rel%252F1/12/"),
        ("job/a/", None),
        ("job/a/job/../12/", None),
        ("job/a/12/..;/secret", None),
        ("job/a%2F..%2Fb/12/", None),
    ],
)
def test_jenkins_links(path, page):
    jenkins, host = SOURCES["jenkins"], Host("jenkins", "https://ci.example/x")
    link = jenkins.link(f"https://ci.example/x/{path}", host)
    assert (link and link.url) == (page and f"https://ci.example/x/{page}")
    for root in ("http://ci.example/x", "https://ci.example@evil/x", "https://ci.example/xy"):
        assert jenkins.link(f"{root}/{path}", host) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- source: jenkin\n", "ci.yml:1: 0: unknown source 'jenkin'. Did you mean 'jenkins'"),
        ("- source: jenkins\n", "needs the server's `url`"),
        ("- source: buildkite\n  token: abc\n", "ci.yml:2: 0: unknown key 'token'"),
    ],
)
def test_a_mistake_in_the_operators_file_is_named(text, cause):
    with pytest.raises(bot.RefusedError, match=cause):
        read_hosts(text, "ci.yml")


def test_a_stored_build_is_still_understood():
    """Add to this sample, and change nothing in it."""
    log = {"excerpt": [{"number": 3, "text": "boom"}], "tests": [{"id": "t", "message": "m"}]}
    job = {"name": "a", "conclusion": "failure", "attempt": 1, "labels": ["mi300"]}
    stored = {"key": "k", "verdict": {"job": job, "cause": "failed"}, "script": "s", "log": log}
    found = msgspec.convert(stored, BuildJob)
    assert (found.verdict.job.labels, found.log.tests[0].message) == (("mi300",), "m")
    header = {"run": {"source": "submitted", "path": "p"}, "branch": "main", "is_private": False}
    build = msgspec.convert(header, Build)
    assert (build.run.source, build.branch, build.is_private) == ("submitted", "main", False)

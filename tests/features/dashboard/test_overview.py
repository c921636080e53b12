"""What the status says of a history."""

import pytest
from msgspec.structs import replace

from bot.core.runs.verdicts import Cause
from bot.edges.store.database import open_database
from bot.edges.store.history import add
from bot.features.dashboard import words
from bot.features.dashboard.overview import Skips, overview_of
from bot.features.dashboard.rows import read_rows
from tests.support.history import attempt, on_main


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('overview')}/history.db"
    with open_database(url, serving=False, create=True) as database:
        yield database


@pytest.fixture
def status(database, request):
    def after(*history):
        with database.transaction() as connection:
            for each in history:
                add(connection, request.node.name, [each])
            return overview_of(read_rows(connection, request.node.name, "main"), is_public=True)

    return after


def days_later(days, each):
    return replace(each, time=each.time + days * 86_400, queued=each.queued + days * 86_400)


def cells(overview):
    return [[cell.state for cell in row.cells] for row in overview.grid.rows]


def test_time_alone_turns_nothing_green(status):
    red, nightly = attempt("t"), attempt(job="nightly")
    quiet = [days_later(20, attempt(pull=1)), days_later(20, replace(nightly, commit=red.commit))]
    assert status(red, *quiet).state == "red"
    assert status(days_later(21, attempt(job="renamed"))).state == "green"


def test_cancelled_commits_hide_no_result(status):
    assert status(attempt(), *on_main("." * 31, conclusion="cancelled")).state == "green"


def test_a_job_is_red_since_its_last_pass_whichever_tests_fail(status):
    history = [attempt(), attempt("a"), attempt("b"), attempt("c")]
    since = words.moment(history[1].started)
    assert words.verdict(status(*history)) == f"main is red since {since}"


def test_a_pass_of_a_job_with_the_same_name_hides_no_failure(status):
    failed = attempt(True)
    passed = replace(failed, conclusion="success")
    overview = status(failed, passed, replace(passed, time=passed.time + 1))
    assert (overview.state, cells(overview)) == ("red", [["failed"]])


def test_two_workflows_with_one_name_stay_apart(status):
    failed = attempt(True, path="a.yml")
    overview = status(failed, attempt(True, path="b.yml"), attempt(path="b.yml"))
    assert (overview.red_jobs, len(overview.grid.rows)) == (1, 2)


def test_runs_without_a_commit_are_not_the_same_code(status):
    assert cells(status(*on_main("F.", commit=None))) == [["passed", "failed"]]


def test_a_fork_does_not_name_a_workflow(status):
    forked = attempt(pull=1, fork="eve", path="ci.yml", workflow="forged")
    assert status(forked, attempt(path="ci.yml")).last_result.workflow == "CI"


def test_the_text_counts_what_it_leaves_out(status):
    odd = attempt(conclusion="cancelled", cause=Cause.SKIPPED, seconds=-600)
    overview = status(odd, *(attempt(True, job=f"job {n}") for n in range(22)))
    assert "... and 2 more failures." in words.as_text("a/b", overview, Skips())
    assert [each.minutes for each in overview.waste.by_cause] == [0, 0]

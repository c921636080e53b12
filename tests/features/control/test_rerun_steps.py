"""The steps of a request to re-run."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from bot.core.base.errors import RefusedError
from bot.core.runs.model import Job, Run
from bot.core.runs.verdicts import Cause, Explanation, Verdict
from bot.features.control import words
from bot.features.control.model import End, Ending, Rerun, Scope
from bot.features.control.rerun_choice import choose
from bot.features.control.rerun_steps import next_step

ASKED = Rerun(comment=1, words="", login="ann", pull=1, run=1, scope=Scope.ROOTS, attempt=1)
FAILED, PASSED, VICTIM = Cause.FAILED, Cause.PASSED, Cause.FAIL_FAST


def ended(causes, attempt=1, conclusion=None):
    verdicts = tuple(Verdict(Job(name), cause) for name, cause in causes.items())
    run = Run(
        jobs=tuple(verdict.job for verdict in verdicts),
        name="CI",
        status="completed",
        conclusion=conclusion or ("success" if set(causes.values()) == {PASSED} else "failure"),
        attempt=attempt,
    )
    return Explanation(run, verdicts)


@given(st.lists(st.booleans(), min_size=1, max_size=6))
def test_no_root_runs_twice_and_victims_run_only_after_all_pass(recovers):
    roots = {f"root {number}": passes for number, passes in enumerate(recovers)}
    causes = dict.fromkeys(roots, FAILED) | {"victim": VICTIM}
    state, ran = ASKED, []
    while isinstance(state := next_step(state, ended(causes, len(ran) + 1)), Rerun):
        assert next_step(state, ended(causes, len(ran) + 1)) == state  # until its attempt shows
        ran.append(name := state.jobs[0] if state.step is Scope.JOB else "victim")
        causes[name] = PASSED if roots.get(name, True) else FAILED
    if all(recovers):
        assert (ran, state) == ([*roots, "victim"], Ending(End.PASSED))
    else:
        assert ran == list(roots)[: recovers.index(False) + 1]
        assert state == Ending(End.FAILED, (ran[-1],))


def test_a_job_that_fails_once_its_need_has_passed_is_not_re_run():
    first = next_step(ASKED, ended({"build": FAILED, "test": Cause.DEPENDENCY}))
    after = ended({"build": PASSED, "test": FAILED}, 2)
    assert next_step(first, after) == Ending(End.FAILED, ("test",))


def test_a_root_that_passed_along_with_another_gets_no_attempt():
    first = next_step(ASKED, ended({"build": FAILED, "report": FAILED, "victim": VICTIM}))
    after = ended({"build": PASSED, "report": PASSED, "victim": VICTIM}, 2)
    assert next_step(first, after).step is Scope.FAILED


def test_a_run_without_roots_or_jobs_takes_one_step():
    assert next_step(ASKED, ended({"test": Cause.CANCELLED_BY_ACTOR})).step is Scope.FAILED
    assert next_step(ASKED, ended({}, conclusion="cancelled")).step is Scope.ALL


def test_a_run_that_passed_while_we_waited_is_left():
    explanation = ended({"test": PASSED})
    ending = next_step(ASKED, explanation)
    assert words.ending(ending, explanation.run) == "`CI` passed, so it wasn't re-run."


@pytest.mark.parametrize(("attempt", "fits"), [(1, True), (2, False)])
def test_more_roots_than_github_has_re_runs_for_are_refused_at_once(attempt, fits):
    explanation = ended({f"test {number}": FAILED for number in range(49)}, attempt)
    state = next_step(replace(ASKED, attempt=attempt), explanation)
    assert isinstance(state, Rerun) is fits
    assert fits or "`CI` has 49 jobs to re-run" in words.ending(state, explanation.run)


@pytest.mark.parametrize("conclusion", ["action_required", "skipped", "startup_failure"])
def test_a_run_that_never_ran_is_not_started_by_a_re_run(conclusion):
    assert choose("all", [ended({}, conclusion=conclusion)]) == []


def test_a_matrixs_name_means_its_roots_and_not_its_victims():
    run = ended({"test (a)": FAILED, "test (b)": VICTIM, "test (c)": FAILED, "tests": FAILED})
    assert choose("Test", [run]) == [(run, Scope.JOB, ("test (a)", "test (c)"))]
    with pytest.raises(RefusedError, match="No job of the matrix 'test' has failed"):
        choose("test", [ended({"test (a)": PASSED})])


def test_a_name_in_two_runs_means_the_one_that_failed():
    red, green = ended({"lint": FAILED}), ended({"lint": PASSED})
    assert choose("lint", [green, red]) == [(red, Scope.JOB, ("lint",))]


def test_names_and_refusals_stay_text():
    run = Run(name="a`b\n/close", attempt=2)
    assert words.ending(Ending(End.FAILED, ("{run} @all",)), run).startswith(
        "`{run} @all` failed on attempt 2 of ``a`b /close``"
    )
    assert "@all" not in words.ending(Ending(End.REFUSED, refusal="@all"), run)

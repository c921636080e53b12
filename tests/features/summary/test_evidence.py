"""What the comment may say of a failure, given the base branch and the history. No server runs."""

from dataclasses import replace

import pytest

from bot.features.summary.memory import Memory
from tests.support.comments import found, green, printed, red, said
from tests.support.runs import INTERRUPTED, job, stopped

EXCUSED = "probably not this change"
LID, SHAPE = "test_a - KeyError: 'lid'", "test_b - ValueError: bad shape"
SHUT_DOWN = "The runner has received a shutdown signal."
AGAIN = {"run_attempt": 2, "start": 200, "end": 300}
QUEUE = {"event": "merge_group", "head_branch": "gh-readonly-queue/main/pr-7-abc"}


def late(name, log):
    limit = "The job has exceeded the maximum execution time of 60m0s"
    return stopped(name, limit, log=f"{log}\n##[error]{INTERRUPTED}")


def on_main(pattern, failure):
    return [found(failure if mark == "F" else green("t")) for mark in pattern]


def in_test(message):
    return red("t", printed(f"test_a - {message}"))


def next_step(comment):
    return comment.partition("**Next:** ")[2].partition("\n")[0]


@pytest.mark.parametrize(
    ("known", "new", "is_same"),
    [
        (in_test("RuntimeError: took 11 ms"), in_test("RuntimeError: took 14 ms"), True),
        (in_test("RuntimeError: took 11 ms"), in_test("RuntimeError: took 9500 ms"), False),
        (in_test("KeyError: 'lid'"), in_test("assert False"), False),
        (in_test("assert False"), in_test("KeyError: 'lid'"), False),
        (*[in_test("worker 'gw1' crashed while running 'test_a'")] * 2, False),
        (*[red("t", "a.c:1:1: error: no such thing here")] * 2, True),
        (red("t", "a.c:1:1: error: no such thing here"), red("t", "giving up"), False),
        (late("t", "test_zoo"), late("t", "test_zoo"), True),
        (late("t", "test_zoo"), late("t", "test_new"), False),
        (late("t", ""), late("t", ""), False),
    ],
)
def test_the_history_and_the_base_branch_agree_on_what_is_the_same(known, new, is_same):
    history = on_main(".F..F.F..F..", known)
    assert (EXCUSED in said(found(new), history=history)) == is_same
    assert (EXCUSED in said(found(new), base=[found(known)])) == is_same


def test_a_failure_is_not_new_beside_others_that_cannot_be_compared():
    history = on_main(".F.F..", in_test("assert False"))
    comment = said(found(in_test("KeyError: 'lid'")), history=history)
    assert "**Unknown:** it failed in 2 of the last 6 runs on `main`, but the errors" in comment


@pytest.mark.parametrize(
    "end", [late("t", printed(LID) + "docs"), job("t", "failure", SHUT_DOWN, log=printed(LID))]
)
def test_a_test_that_failed_before_its_job_was_stopped_is_a_failure_of_its_own(end):
    comment = said(found(end), base=[found(late("t", "docs"))])
    assert "`t` failed in `tests/test_x.py::test_a`." in comment
    assert next_step(comment).startswith("Reproduce") and EXCUSED not in comment


def test_only_the_test_that_was_running_timed_out():
    limit = "The action 'Test' has timed out after 5 minutes."
    log = f"collected 3 items\n\na.py::test_a FAILED [ 10%]\na.py::test_b \n##[error]{limit}"
    comment = said(found(job("t", "failure", limit, log=log)))
    assert "failed in `a.py::test_a`" in comment and "timed out in `a.py::test_b`" in comment


def test_tests_that_failed_on_a_full_disk_are_its_doing():
    log = printed("test_a - OSError: [Errno 28] No space left on device")
    assert next_step(said(found(red("t", log)))).startswith("Make room")


@pytest.mark.parametrize(
    ("own", "is_excused"),
    [
        ([red("cuda", printed(LID))], False),
        ([job("cuda", None), green("cuda")], False),
        ([job("cuda", None)], True),
    ],
)
def test_another_platforms_failure_excuses_only_a_job_with_no_result(own, is_excused):
    base = [found(each, red("rocm", printed(SHAPE))) for each in own]
    assert (EXCUSED in said(found(red("cuda", printed(SHAPE))), base=base)) == is_excused


@pytest.mark.parametrize(
    ("step", "on_base", "is_excused"),
    [("Docs", "success", False), ("Docs", "failure", True), ("Publish results", "success", True)],
)
def test_a_known_failure_does_not_excuse_another_step(step, on_base, is_excused):
    here, there = (
        found(red("t", printed(LID), steps={step: result, "Test": "failure"}))
        for result in ("failure", on_base)
    )
    comment = said(here, base=[there])
    assert (EXCUSED in comment, "`Docs`" in next_step(comment)) == (is_excused, not is_excused)


def test_an_error_is_not_put_down_to_the_first_of_two_failed_steps():
    steps = {"Lint": "failure", "Build": "failure"}
    comment = said(found(red("t", "a.c:1:1: error: no such thing", steps=steps)))
    assert "at the steps `Lint` and `Build`" in comment


def test_a_flake_that_hit_the_newest_run_is_no_breakage():
    def comment(pattern):
        history = on_main(pattern, red("t", printed(LID)))
        return said(found(red("t", printed(LID))), base=history[-1:], history=history)

    assert next_step(comment(".F..F..F")) == "Comment `/rerun`."
    assert "broken on main since" in comment(".F..F..FF")


def test_a_run_from_before_the_fix_is_not_new():
    history = on_main("....FFF", red("t", printed(LID)))
    before, fixed, after = (
        found(each) for each in (red("t", printed(LID)), green("t"), red("t", printed(LID)))
    )
    early, again = (said(each, base=[fixed], history=[*history, fixed]) for each in (before, after))
    assert ": new" not in early and next_step(early).startswith("Update this branch:")
    assert ": new" in again and next_step(again).startswith("Reproduce")


def test_a_pass_on_a_rerun_does_not_make_a_failure_new():
    base = found(green("t", **AGAIN), red("t", printed(LID), run_attempt=1))
    comment = said(found(red("t", printed(LID))), base=[base])
    assert "only on a re-run" in comment and ": new" not in comment


@pytest.mark.parametrize(
    ("first", "step"),
    [(red("t", printed(LID)), "Comment"), (job("t", "failure", SHUT_DOWN), "A re-run didn't")],
)
def test_the_runner_is_blamed_only_if_it_failed_twice(first, step):
    run = found(job("t", "failure", SHUT_DOWN, **AGAIN), {**first, "run_attempt": 1})
    assert next_step(said(run)).startswith(step)


@pytest.mark.parametrize(
    ("here", "there"),
    [
        ([red("t", printed(LID)), red("b", printed(SHAPE))], [in_test("assert False"), green("b")]),
        ([red("t", printed(LID, "test_b - KeyError: 'lid'"))], [red("t", printed(LID))]),
    ],
)
def test_the_next_step_is_about_what_is_new(here, there):
    assert "test_b" in next_step(said(found(*here), base=[found(*there)]))


@pytest.mark.parametrize(
    ("first", "second", "failures"),
    [
        (*(f"ERROR: max abs error {n} exceeds tolerance 0.001" for n in (0.00123, 0.00151)), 1),
        (*(f"ERROR: max abs error {n} exceeds tolerance 0.001" for n in (0.00123, 412.5512)), 2),
        (*(printed(f"{t} - Fatal Python error: Segmentation fault") for t in ("t_a", "t_b")), 2),
        (*(printed(f"t_a - Command '/tmp/tmp{n}abcde/a' exit status 2") for n in (1, 2)), 1),
        (*(printed(f"t_a - assert torch.allclose(tensor({n}), y)") for n in (1.5, 1.6)), 1),
        (printed("t_a - assert 1 == 2"), printed("t_a - assert 1 == 2").replace("/", "\\"), 1),
    ],
)
def test_one_error_is_shown_once_and_two_are_two(first, second, failures):
    assert said(found(red("a", first), red("b", second))).count("```text") == failures


def test_lost_runners_are_one_failure():
    lost = "The self-hosted runner: {} lost communication with the server."
    comment = said(found(*(job(name, "failure", lost.format(name)) for name in "ab")))
    assert "`a` and `b` hit an infrastructure fault" in comment


def test_a_test_is_not_shown_with_another_tests_error():
    comment = said(found(red("t", printed("test_c - assert False", LID))))
    assert comment.count("KeyError") == comment.count("assert False") == 1


def test_an_excuse_does_not_hide_a_workflow_that_could_not_start():
    broken = found(green("lint"))
    broken = replace(broken, explanation=replace(broken.explanation, run_error="Invalid"))
    comment = said(found(red("t", printed(LID))), broken, base=[found(red("t", printed(LID)))])
    assert f"{EXCUSED}; 1 workflow couldn't start" in comment


def test_rerun_is_not_offered_for_a_run_that_it_does_not_take():
    assert "/rerun" in next_step(said(found(stopped("t"))))
    assert not next_step(said(found(stopped("t"), **QUEUE)))


def test_a_failure_in_the_merge_queue_is_not_resolved_with_an_older_one():
    memory = Memory()
    for run in (found(red("t", "")), found(green("t")), found(red("t", ""), **QUEUE)):
        memory = memory.after([run.explanation])
    assert not memory.after([found(green("t")).explanation]).has_failed


def test_a_steps_red_report_is_not_said_to_be_outside_actions():
    comment = said(found(green("t"), job("Test results", "failure", steps={})))
    assert "### 1 test report failed" in comment and "outside" not in comment


@pytest.mark.parametrize(("log", "is_excused"), [(None, True), ("b.c:1:1: error: no type", False)])
def test_a_job_lacks_an_error_only_if_its_log_shows_another(log, is_excused):
    error = "a.c:1:1: error: no such thing here"
    base = found({**red("cuda", ""), "log": log}, red("rocm", error))
    assert (EXCUSED in said(found(red("cuda", error)), base=[base])) == is_excused

"""What a job's past says of a failure, and of the branch."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from bot.core.accuracy.model import Mismatch
from bot.core.base.errors import RefusedError
from bot.core.history.breakages import breakages_in
from bot.core.history.flakes import flakes_in
from bot.core.history.lines import read_lines, write_line
from bot.core.history.model import Fault, Share
from bot.core.history.replay import replay
from bot.core.history.sightings import Past
from bot.core.history.waste import Loss, waste_in
from bot.core.history.words import onset
from bot.core.runs.verdicts import Cause
from tests.support.history import attempt, on_main


def last(*history):
    return list(replay(enumerate(history)))[-1][2]


def mine(fails="t", **fields):
    return attempt(fails, pull=1, **fields)


def test_new_needs_passes_to_compare_with():
    assert last(mine()).standing == "unknown"
    gaps = [attempt(conclusion="cancelled"), attempt(True, cause=Cause.INFRASTRUCTURE)]
    assert last(*gaps, attempt(True), mine()).standing == "unknown"
    said = last(*on_main("..."), *gaps, mine())
    assert (said.standing, said.is_excused, said.on_branch) == ("new", False, Share(0, 3))


def test_a_streak_on_the_branch_excuses_only_the_same_error():
    known = Fault("t", identity="a", size=Mismatch(factor=2))
    history = on_main("..FF", known)
    assert last(*history, mine(known)).standing == "broken"
    for other in (replace(known, size=Mismatch(factor=900)), Fault("t", identity="b"), Fault("u")):
        assert not last(*history, mine(other)).is_excused
    assert not last(*history, mine(faults=(known, Fault("u")))).is_excused
    assert not last(*history, replace(mine(known), time=history[-1].time + 8 * 86400)).streak


def test_a_reverted_change_that_comes_back_is_not_excused():
    history = [*on_main("..FF"), *(attempt("t", pull=n) for n in range(2, 9)), *on_main("FF.")]
    assert last(*history, mine()).standing == "new"


def test_a_flake_is_excused_until_it_repeats_on_the_pull_request():
    history = on_main("..F...F....F..")
    said = last(*history, mine())
    assert (said.standing, said.on_branch, said.proofs) == ("flaky", Share(3, 14), 0)
    assert last(*history, mine(), mine()).standing == "unknown"
    assert last(*on_main("..F...F....F..", True), mine(True)).standing == "unknown"


def test_an_author_has_one_vote_and_none_for_their_own_failure():
    def from_forks(*owners):
        return [attempt("t", pull=10 + at, fork=owner) for at, owner in enumerate(owners)]

    history = on_main("....")
    assert last(*history, *from_forks("a", "b"), mine()).standing == "flaky"
    assert last(*history, *from_forks(*"aaaaaa"), mine()).on_pulls == Share(1, 1)
    assert not last(*history, *from_forks(*"aaaaaa"), mine()).is_excused
    assert not last(*history, *from_forks("a", "b"), mine(fork="b")).is_excused


def test_a_first_red_on_the_branch_is_never_excused():
    assert last(*on_main("..F")).standing == "new"
    assert last(*on_main("F.F.F.F.F")).standing == "unknown"
    assert last(*on_main("..FF")).standing == "broken"
    *before, first = on_main("..F")
    assert not last(*before, first, attempt("t", run=first.run, attempt=2)).is_excused


def test_the_branch_is_ordered_by_commit_and_not_by_when_a_run_ended():
    slow, fixed = attempt("t"), attempt()
    assert not last(*on_main(".."), fixed, replace(slow, time=fixed.time + 9), mine()).streak


def test_a_test_is_followed_across_shards_but_not_across_platforms():
    def history(here, there):
        failures = on_main("FF", job=there)
        return [
            *failures,
            *(replace(f, job=here, conclusion="success", faults=()) for f in failures),
        ]

    assert last(*history("unit (1)", "unit (2)"), mine(job="unit (1)")).standing == "broken"
    assert last(*history("cuda 11", "cuda 12"), mine(job="cuda 11")).standing == "new"


def test_one_commit_is_named_only_when_its_parent_passed():
    green, red, later = on_main(".FF")

    def began(*results):
        [breakage] = breakages_in([Past("main", [*results, later])])
        return onset(breakage.streak)

    assert "whose parent passed" in began(green, replace(red, parent=green.commit))
    assert f"range {green.commit[:10]}...{red.commit[:10]}" in began(
        green, replace(red, parent="f")
    )
    assert "No commit caused it" in began(green, replace(red, commit=green.commit))
    assert "or earlier" in began(red)


def test_flakes_leave_out_streaks_and_what_only_a_fork_saw():
    failed = attempt("proved", seconds=120)
    forked = attempt("forged", pull=3, fork="x")
    reruns = [attempt(run=failed.run, attempt=2), attempt(pull=3, fork="x", run=forked.run)]
    history = [*on_main(".F..F.", "twice"), *on_main("FFF.FFF.", "broken"), failed, forked, *reruns]
    found = [
        (f.test, f.failed_runs, f.proofs, f.minutes) for f in flakes_in([Past("main", history)])
    ]
    assert found == [("twice", 2, 0, None), ("proved", 1, 1, 2)]


def test_a_victims_minutes_are_charged_to_its_root():
    root = attempt(True, job="a", cause=Cause.TIMEOUT, seconds=600)
    victim = replace(root, job="b", conclusion="cancelled", cause=Cause.FAIL_FAST, because="a")
    waste = waste_in([root, victim, victim, attempt(conclusion="cancelled", seconds=60)])
    assert waste.by_cause == (Loss("timeout", 1, 10, 2, 20), Loss("unknown", 1, 1, 0, 0))
    assert waste.by_job == (Loss("a", 1, 10, 2, 20),)


_NAMES = st.text(st.characters(min_codepoint=1, exclude_categories=["Cs"]), max_size=8)
_SIZES = st.none() | st.builds(Mismatch, error=st.floats(0, 9))


@given(
    st.lists(st.builds(Fault, _NAMES, st.none() | _NAMES, st.none() | _NAMES, _SIZES), max_size=3),
    st.none() | st.builds(Fault, st.none(), _NAMES, _NAMES),
)
def test_a_line_holds_all_of_an_attempt(of_tests, of_job):
    faults = (*of_tests, *filter(None, [of_job]))
    own = attempt(True, faults=faults, cause=Cause.TIMEOUT, seconds=1.5, private=True)
    assert list(read_lines([write_line(own)])) == [(1, own)]


def read(**fields):
    line = {"time": "2026-03-02T09:14:07Z", "job": "a", "conclusion": "failure"} | fields
    return list(read_lines([json.dumps(line).encode()]))


def test_a_line_from_jq_or_pandas_reads_like_a_clean_one():
    assert read(run="12", pull=7.0, retried=None, allowed=None) == read(run=12, pull=7)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"conclusion": "timed_out"}, "must be success, failure or cancelled"),
        ({"branch": "main", "fork": "eve"}, "no `pull` or `fork`"),
        ({"queued": "0001-01-01T00:00:00Z"}, "`queued` is in the year 1"),
        ({"seconds": 10**400}, "seconds"),
    ],
)
def test_a_bad_line_is_refused_with_its_cause(fields, cause):
    with pytest.raises(RefusedError, match=f"line 1 .*{cause}"):
        read(**fields)


def test_replay_excuses_no_more_than_the_app():
    assert last(*on_main("...."), *on_main("FF", branch="topic")).standing == "new"
    assert last(*on_main("...."), *on_main(".FF", branch="release/1")).standing == "broken"
    assert not last(*on_main(".FF"), mine(more_faults=1)).is_excused
    with pytest.raises(RefusedError, match="Sort the lines"):
        last(attempt("t"), replace(mine(), time=1e9))


def test_tests_that_always_fail_do_not_crowd_out_a_flake():
    history = on_main("FFFF", faults=tuple(Fault(f"broken_{n}") for n in range(18)))
    [flake] = flakes_in([Past("main", [attempt(retried=("flaky",)), *history])])
    assert (flake.test, flake.minutes) == ("flaky", None)


def test_a_failure_that_says_nothing_may_be_the_one_before_it():
    [breakage] = breakages_in([Past("main", [*on_main(".F"), attempt(True)])])
    assert onset(breakage.streak).endswith("or earlier.")


def test_only_a_later_attempt_proves_a_flake():
    def proofs(job, **fields):
        failures = on_main("FF", job="unit (1)")
        own = {"job": job, "conclusion": "success", "faults": (), **fields}
        passes = [replace(each, time=each.time + 1, **own) for each in failures]
        return last(*failures, *passes, mine(job=job)).proofs

    assert proofs("unit (1)", attempt=2) == 2
    assert proofs("unit (1)") == 0  # another job of the same name
    assert proofs("unit (2)") == 0  # another shard, which didn't have the test


def test_a_flake_is_not_excused_when_its_rerun_fails_too():
    history, first = on_main("..F...F....F.."), mine()
    assert last(*history, first).is_excused
    assert not last(*history, first, mine(run=first.run, attempt=2)).is_excused


def test_runs_that_are_no_pull_requests_are_not_called_so():
    assert last(attempt(branch="release"), *on_main(".."), mine()).counts_branches
    queued = [attempt("t", branch=None) for _ in range(2)]
    assert not last(*on_main(".."), *queued).repeats

"""Order, fairness, merging and retries, on a server that stays up."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.core.base.errors import RefusedError, UnavailableError
from bot.server.engine.limits import EngineLimits
from tests.server.harness import task, until


def test_a_lane_runs_one_task_at_a_time_in_order(site, server):
    names = [f"t{number}" for number in range(20)]
    server.deliver(*[task(name, "pull/1") for name in names[:10]])
    for name in names[10:]:
        server.deliver(task(name, "pull/1"))
    server.settle()
    assert site.story() == [f"{what} {name}" for name in names for what in ("start", "end")]


def test_other_lanes_and_repositories_do_not_wait(site, server):
    server.deliver(task("held", "pull/1", gate="gate"), task("behind", "pull/1"))
    server.deliver(task("lane", "pull/2"), task("repo", "pull/1", repo="octo/other"))
    server.settle(running=1, waiting=1)
    assert sorted(site.names("end")) == ["lane", "repo"]


def test_busy_installations_do_not_starve_the_rest(site, server):
    for busy in (8, 16):
        where = {"installation": busy, "repo": f"busy{busy}/lib"}
        server.deliver(*[task(f"busy{n}", **where, gate="gate") for n in range(12)])
    server.settle(running=16, waiting=8)
    for quiet in range(20, 40):
        server.deliver(task("quiet", installation=quiet, repo=f"quiet{quiet}/lib"))
    site.wait_for("end", "quiet", times=20)
    assert set(site.names("end")) == {"quiet"}


def test_a_delayed_task_waits_without_holding_its_lane(site, server):
    sent = time.time()
    server.deliver(task("never", "x", delay=3600), task("soon", "x", delay=0.5), task("now", "x"))
    server.settle(delayed=1)
    starts = {event.name: event.time for event in site.journal() if event.what == "start"}
    assert set(starts) == {"soon", "now"}
    assert starts["soon"] >= sent + 0.5


def test_the_depth_is_never_zero_between_a_task_and_its_follow_ups(site, server):
    chain = task("t0")
    for number in range(1, 15):
        chain = task(f"t{number}", installation=number, then=[chain])
    server.deliver(chain)
    while server.depth():
        pass
    assert site.names("end") == [f"t{number}" for number in reversed(range(15))]


def test_a_burst_merges_into_a_task_that_has_not_started(site, server):
    same = task("comment", gate="gate", run=1, attempt=2)
    server.deliver(same)
    server.settle(running=1)
    reordered = task("comment", attempt=2, run=1, gate="gate", delay=0.0)
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(server.deliver, [same, reordered] * 127)
    assert set(results) == {"stored"}
    assert server.depth() == {"running": 1, "waiting": 1}  # the running one may have looked already
    server.deliver(task("comment", gate="gate", run=2, attempt=2))
    assert server.depth() == {"running": 1, "waiting": 2}
    site.open("gate")
    server.settle()
    assert [event.args["run"] for event in site.journal() if event.what == "end"] == [1, 1, 2]


def test_equal_delayed_tasks_merge(server):
    for _ in range(3):
        server.deliver(task("remind", delay=3600))
    assert server.depth() == {"delayed": 1}


def test_a_long_wait_frees_the_lane_and_takes_in_no_new_work(site, server):
    limited = task("a", "one", fail=["limited"])
    server.deliver(limited, task("b", "one"))
    server.settle(delayed=1)
    assert site.names("end") == ["b"]
    assert server.logged("task put off")[-1]["wait"] >= 3600
    server.deliver(limited)
    site.wait_for("end", "a")


def test_failures_are_retried_or_parked_by_their_kind(site, server):
    server.deliver(
        task("passes", fail=["unavailable"] * 3, then=[task("next")]),
        task("lasts", fail=["unavailable"] * 9),
        task("refused", fail=["refused"]),
        task("bug", fail=["bug"] * 9),
        task("socket", fail=["timeout"] * 9),
    )
    server.settle(parked=4)
    rows = site.sql("SELECT task, tries, error FROM firstfail_tasks")
    assert {json.loads(text)["name"]: rest for text, *rest in rows} == {
        "lasts": [4, "GitHub answered 502"],
        "refused": [1, "grant the App `contents: write`"],
        "bug": [2, "a bug: KeyError('head_sha')"],
        "socket": [2, 'a bug: TimeoutError("a socket\'s own")'],
    }
    assert site.names("end") == ["passes", "next"]
    traced = {line["task"] for line in server.logged("task parked") if "traceback" in line}
    assert traced == {"bug", "socket"}


def test_parked_equals_do_not_pile_up_and_a_success_clears_them(site, server):
    for tries, left in [(1, {"parked": 1}), (2, {"parked": 1}), (3, {})]:
        server.deliver(task("poll", fail=["refused"] * 2))
        server.settle(**left)
        assert len(site.names("start")) == tries


def test_a_task_whose_workflow_ended_without_it_is_queued_again(site, server):
    server.deliver(task("a", delay=3600))
    table = "workflow_status" if site.url.startswith("sqlite") else "dbos.workflow_status"
    site.sql(f"UPDATE {table} SET status = 'ERROR' WHERE status = 'DELAYED'")
    site.wait_for("end", "a")
    until(lambda: site.sql(f"SELECT count(*) FROM {table}") == [(0,)])


def test_old_deliveries_and_notes_are_pruned(site):
    for days in (6.9, 7.1, 89, 91):
        at = time.time() - days * 86400
        site.sql("INSERT INTO firstfail_deliveries VALUES (:id, :at)", id=f"age {days}", at=at)
        site.sql("INSERT INTO firstfail_notes VALUES (:id, '1', :at)", id=f"age {days}", at=at)
    site.sql("UPDATE firstfail_timers SET fired_at = fired_at - 3600")
    until(lambda: site.sql("SELECT count(*) FROM firstfail_notes") == [(3,)])
    assert site.sql("SELECT key FROM firstfail_notes WHERE key = 'age 91'") == []
    assert site.sql("SELECT id FROM firstfail_deliveries WHERE id LIKE 'age %'") == [("age 6.9",)]


@pytest.mark.parametrize("chance", [0, 1])
def test_waits_grow_to_a_limit_and_outlast_an_outage(chance):
    limits = EngineLimits()
    waits = [limits.wait_after(UnavailableError("502"), n, chance) for n in range(1, limits.tries)]
    assert waits == sorted(waits)
    assert waits[0] <= 1
    assert waits[-1] <= 30 * 60
    assert 4 * 3600 < sum(waits) < 7 * 3600
    assert limits.wait_after(UnavailableError("502"), limits.tries, chance) is None
    assert limits.wait_after(UnavailableError("limit", 7200), 1, chance) >= 7200
    assert limits.wait_after(RefusedError("no"), 1, chance) is None

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from bot.core.base.errors import RefusedError, UnavailableError
from bot.demo.standin import Delivery
from bot.edges.environment import load_settings
from bot.edges.outside import open_edges
from bot.edges.store import MemoryStore
from bot.features.install.feature import FEATURE
from bot.features.install.missed import WAITS, Progress
from bot.features.install.model import DeliveryAttempt
from bot.features.registry import DISPATCHER
from tests.support.app import ours
from tests.support.install import failed_run, github
from tests.support.quick import QuickApp

__all__ = ["github"]

((SWEEP, _),) = FEATURE.periodic


@pytest.fixture
async def edges(github, tmp_path):
    settings = load_settings({**github.environment, "FIRSTFAIL_DATA": str(tmp_path)})
    async with open_edges(settings, MemoryStore()) as edges:
        yield edges


def sent(github, guid, status, *, event="issues", action="closed", minutes_ago=0):
    at = datetime.now(UTC) - timedelta(minutes=minutes_ago)
    github.deliveries.append(Delivery(event, {"action": action}, guid, at, False, status))


def asked(github):
    guids = {str(each.id): each.guid for each in github.deliveries}
    return [guids[each.path.split("/")[-2]] for each in github.writes]


async def test_a_server_catches_up_on_its_downtime(github, tmp_path):
    pull, run = failed_run(github.add_repo("acme/lib"))
    assert await github.announce(run) == 0
    listing = github.fail("GET /app/hook/deliveries", "hang")  # until the stand-in knows the port
    async with QuickApp(github, tmp_path / "data") as app:
        listing.release()
        async with asyncio.timeout(180):
            while not github.deliveries[-1].redelivery:
                await asyncio.sleep(0.05)
        await app.settle()
        await app.stop()
        await app.start()
        await app.settle()
    assert "1 job failed" in ours(pull)[0]
    assert [each.status for each in github.deliveries] == [0, 202]


async def test_only_what_could_still_cause_work_is_asked_for(github, edges):
    github.observers.clear()
    for guid, status in (("down", 0), ("unstored", 503), ("malformed", 400), ("huge", 413)):
        sent(github, guid, status)
    sent(github, "wrong secret", 401)
    sent(github, "made up for", 503)
    sent(github, "made up for", 202)
    sent(github, "idle", 0, event="workflow_job", action="queued")
    sent(github, "unrouted", 0, event="check_suite", action="completed")
    await DISPATCHER.perform(SWEEP, edges)
    assert asked(github) == ["down", "unstored", "wrong secret"]
    for _ in range(3):  # each attempt fails again, as nothing listens
        await DISPATCHER.perform(SWEEP, edges)
    assert asked(github).count("down") == 2


async def test_a_sweep_reads_only_what_is_new(github, edges):
    for number in range(350):
        sent(github, str(number), 202, minutes_ago=350 - number)
    await DISPATCHER.perform(SWEEP, edges)
    assert sum("deliveries" in each.path for each in github.requests) == 4
    github.requests.clear()
    await DISPATCHER.perform(SWEEP, edges)
    assert list(map(str, github.requests)) == ["GET /app/hook/deliveries"]


async def test_many_are_asked_for_in_batches_that_survive_trouble(github, edges):
    github.observers.clear()
    github.redeliver = lambda delivery: None
    for number in range(130):
        sent(github, str(number), 0, minutes_ago=200 - number)
    github.fail(f"/{github.deliveries[3].id}/attempts", 422)
    github.fail(f"/{github.deliveries[10].id}/attempts", 502)
    with pytest.raises(UnavailableError):
        await DISPATCHER.perform(SWEEP, edges)
    assert (await DISPATCHER.perform(SWEEP, edges)).follow_ups == [replace(SWEEP, delay=60)]
    assert not (await DISPATCHER.perform(SWEEP, edges)).follow_ups
    assert asked(github) == list(map(str, [*range(11), *range(10, 130)]))


async def test_a_dry_run_asks_for_nothing_and_forgets_nothing(github, edges):
    github.observers.clear()
    sent(github, "down", 0, minutes_ago=60)
    sent(github, "fine", 202)
    async with open_edges(replace(edges.settings, dry_run=True), edges.store) as dry:
        await DISPATCHER.perform(SWEEP, dry)
    assert asked(github) == []
    await DISPATCHER.perform(SWEEP, edges)
    assert asked(github) == ["down"]


async def test_a_newer_note_is_refused(github, edges):
    await edges.store.put(f"redelivery:{github.app.id}", {"format": 2})
    with pytest.raises(RefusedError, match="Upgrade"):
        await DISPATCHER.perform(SWEEP, edges)


def test_a_delivery_that_keeps_failing_is_given_up_and_forgotten():
    ids, progress, requests = count(), Progress(), []
    listed = [DeliveryAttempt(next(ids), "guid", 0, "issues", "closed", 503, "")]
    for now in range(0, 10 * 24 * 3600, 600):
        progress = progress.after([each for each in listed if not progress.has_seen(each)], now)
        if due := progress.due(now):
            progress = progress.requested(due)
            requests.append(now)
            listed.insert(0, replace(listed[0], id=next(ids), at=now))
    assert len(requests) == len(WAITS)
    assert 24 * 3600 < requests[-1] < 3 * 24 * 3600
    assert not progress.missed

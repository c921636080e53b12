"""Which failures are a ticket's, and where their skip applies."""

import pytest

from bot.core.accuracy.identity import identify
from bot.core.base.tickets import Ticket
from bot.core.config.read import read_config
from bot.core.logs.model import FailingTest
from bot.core.reports.model import Status
from bot.core.runs.model import Job
from bot.edges import shipped
from bot.features.skips.conditions import as_ledger_platforms
from bot.features.skips.deciding import Action, TrackedFailure, decide
from bot.features.skips.held_back import Why
from bot.features.skips.matching import JobFailure, TicketFacts, platforms_in_title
from bot.features.skips.scope import OtherJob, conditions_for, obstacle
from bot.work.machines import machine_of

PLATFORMS = read_config(None, shipped.defaults()).platforms
STEP = frozenset({"Test"})


def off_by(error):
    return (
        "AssertionError: Tensor-likes are not close!\n\nMismatched elements: 3 / 4096 (0.1%)\n"
        f"Greatest absolute difference: {error} at index (1,) (up to 0.001 allowed)\n"
        f"Greatest relative difference: {error} at index (1,) (up to 0.001 allowed)"
    )


def machine(name, labels=(), workflow="CI"):
    return machine_of(Job(name, labels=labels), workflow, PLATFORMS)


def decision(jobs, title="Drifts", body="", earlier=(), message=None):
    sizes = tuple(identify(each).mismatch for each in earlier)
    named = platforms_in_title(title, PLATFORMS)
    ticket = TicketFacts(Ticket(number=1), title, f"{title}\n{body}", sizes, named)
    error = identify(message or off_by(0.002))
    failures = tuple(JobFailure(machine(job), FailingTest("t"), error, STEP) for job in jobs)
    return decide(TrackedFailure("t", failures, (ticket,)), PLATFORMS, of_pull=False)


@pytest.mark.parametrize(
    ("name", "labels", "workflow", "platforms"),
    [
        ("unit", ["self-hosted", "linux.rocm.gpu.gfx942.2"], "CI", "linux mi300 rocm"),
        ("unit", ["ubuntu-latest"], "ROCm", "linux rocm"),
        ("unit (cpu)", ["ubuntu-latest"], "ROCm", "linux"),
        ("unit", [], "CUDA and ROCm", ""),
        ("unit (h100)", [], "ROCm nightly", "cuda h100"),
        ("unit (rocm, windows)", ["ubuntu-latest", "mi250"], "CI", "mi200 rocm windows"),
    ],
)
def test_a_jobs_platforms(name, labels, workflow, platforms):
    assert sorted(machine(name, labels, workflow).platforms) == platforms.split()


@pytest.mark.parametrize(
    ("job", "ticket", "message", "why"),
    [
        ("t", {"body": off_by(0.003)}, off_by(0.002), None),
        ("t", {"body": off_by(0.003)}, off_by(0.9), Why.WORSE),
        ("t", {"body": off_by(0.9)}, off_by(0.002), Why.MILDER),
        ("t", {"body": "The max error is 0.003."}, off_by("nan"), Why.WORSE),
        ("t", {"body": off_by(0.003)}, "KeyError: 'w'", Why.DIFFERENT),
        ("t", {"earlier": [off_by(0.003)]}, off_by(0.9), Why.WORSE),
        ("t", {"earlier": [off_by(0.003)], "body": off_by(0.8)}, off_by(0.9), None),
        ("t", {}, off_by("nan"), Why.UNEXPECTED_NAN),
        ("t", {"title": "Returns NaN"}, off_by("nan"), None),
        ("t", {}, "KeyError: 'w'", Why.NOT_NUMERICAL),
        ("t (h100)", {"title": "Drifts on MI300."}, None, Why.OTHER_PLATFORM),
        ("t (mi250)", {"title": "[ROCm] Drifts on MI300"}, None, Why.OTHER_PLATFORM),
        ("t (linux)", {"title": "Drifts on Windows"}, None, Why.OTHER_PLATFORM),
        ("t (rocm)", {"title": "Drifts on MI300"}, None, None),
        ("t (rocm)", {"title": "torch.cuda.amp: test_add_cuda drifts"}, None, None),
        ("t (h100)", {"title": "Drifts on MI300", "body": off_by(0.003)}, None, None),
    ],
)
def test_only_the_tickets_own_failure_is_skipped(job, ticket, message, why):
    found = decision([job], message=message, **ticket)
    assert [held.why for held in found.held_back] == ([why] if why else [])
    assert found.action is (Action.NOTHING if why else Action.SKIP)


@pytest.mark.parametrize(
    ("failed", "green", "title", "result"),
    [
        ("t (mi300)", "t (mi250); t (h100)", "Drifts", "mi300"),
        ("t (mi300)", "t (h100)", "Drifts on ROCm", "rocm"),
        ("t (mi300)", "t (mi250)", "Drifts on ROCm", "mi300"),
        ("t (mi300); t (rocm); t (h100)", "", "Drifts", "h100 rocm"),
        ("t (rocm, linux)", "t (rocm, windows)", "Drifts", "linux+rocm"),
        ("t (macos, arm64)", "t (linux)", "Drifts", "arm64+macos"),
        ("t", "lint", "Drifts", ""),
        ("t (shard 1)", "t (shard 2)", "Drifts", ""),
        ("t (rocm, core)", "t (rocm, extras)", "Drifts", "rocm"),
        ("t (rocm, nightly)", "t (rocm, stable)!", "Drifts", Why.PASSES_THERE),
        ("t (shard 1)", "t (shard 2)!", "Drifts", Why.PASSES_THERE),
        ("t (3.11)", "t (3.12)", "Drifts", Why.PASSES_THERE),
        ("t (linux, avx2)", "t (avx512)", "Drifts", Why.PASSES_THERE),
        ("t (linux, tpu)", "t (windows)", "Drifts", Why.UNKNOWN_PLATFORM),
    ],
)
def test_a_job_that_passed_the_test_keeps_it(failed, green, title, result):
    """A green job with `!` has a result that lists the test."""
    others = [
        OtherJob(machine(name.rstrip("!")), STEP, Status.PASSED if "!" in name else None)
        for name in filter(None, green.split("; "))
    ]
    found = decision(failed.split("; "), title)
    conditions = conditions_for(found, [job.machine for job in others], PLATFORMS)
    obstacles = [obstacle(*pair, found, others) for pair in conditions.items()]
    if isinstance(result, Why):
        assert [why for why, _ in obstacles] == [result]
    else:
        assert not any(obstacles)
        assert as_ledger_platforms(conditions.values(), PLATFORMS) == tuple(result.split())

"""What `needs` explains: jobs that never ran because another didn't succeed."""

import re
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from bot.core.runs.causes.expressions import UNKNOWN, truth
from bot.core.runs.causes.facts import Facts, Verdicts, earliest
from bot.core.runs.causes.places import Level
from bot.core.runs.model import Run
from bot.core.runs.verdicts import Cause, Verdict

_STATUS = re.compile(r"\b(?:always|failure|cancelled|success)\(\)", re.IGNORECASE)
_FINE = (Cause.PASSED, Cause.SKIPPED, Cause.RUNNING)


class Needs:
    def __init__(self, verdicts: Verdicts) -> None:
        self._jobs: dict[tuple[str, str], list[Facts]] = defaultdict(list)
        for facts in verdicts:
            for level in facts.place:
                self._jobs[level.scope, level.spec.id.lower()].append(facts)

    def named(self, level: Level, name: str) -> list[Facts]:
        return self._jobs.get((level.scope, name.lower()), [])

    def direct(self, facts: Facts) -> list[Facts]:
        return [
            job
            for level in facts.place
            for name in level.spec.needs
            for job in self.named(level, name)
        ]

    def upstream(self, facts: Facts) -> list[Facts]:
        found = dict.fromkeys(queue := self.direct(facts))
        expanded = set()
        for job in queue:
            if (spec := _definition(job)) not in expanded:
                expanded.add(spec)
                fresh = [other for other in self.direct(job) if other not in found]
                found.update(dict.fromkeys(fresh))
                queue += fresh
        return [job for job in found if job is not facts]


def fails_dependants(facts: Facts, verdict: Verdict) -> bool:
    """Whether the jobs that need this one see a result other than success."""
    if verdict.cause is Cause.UNKNOWN:
        return facts.interrupted or facts.job.conclusion is not None
    return verdict.cause not in _FINE and not verdict.allowed


def runs_regardless(facts: Facts) -> bool:
    return any(
        _STATUS.search(level.spec.condition.replace("success()", "", 1))
        or "!success()" in level.spec.condition.replace(" ", "")
        for level in facts.place
    )


def find_dependants(verdicts: Verdicts, needs: Needs, run: Run) -> None:
    waiting = [
        facts
        for facts, verdict in verdicts.items()
        if facts.place
        and not facts.job.steps
        and (
            verdict.cause is Cause.SKIPPED
            or (verdict.cause is Cause.UNKNOWN and facts.interrupted and facts.job.never_ran)
        )
    ]
    rows: dict[Hashable, list[Facts]] = defaultdict(list)
    for facts in waiting:
        rows[_definition(facts)].append(facts)
    # A job has more upstream than any that it needs, so each is settled before its dependants.
    for same in sorted(rows.values(), key=lambda same: len(needs.upstream(same[0]))):
        blockers = (_blocker(level, needs, verdicts, run) for level in same[0].place)
        if blocker := next(filter(None, blockers), None):
            why = f'It needs "{blocker.name}", which didn\'t succeed.'
            for facts in same:
                verdicts[facts] = Verdict(facts.job, Cause.DEPENDENCY, blocker.name, (why,), True)


def _definition(facts: Facts) -> Hashable:
    """What the rows of one matrix share: their job in the workflow file, and its callers."""
    return tuple((level.scope, level.spec.id) for level in facts.place)


def _blocker(level: Level, needs: Needs, verdicts: Verdicts, run: Run) -> Facts | None:
    """Find the job that kept this one from running.

    A need is to blame if the job's `if:` is false now, but might have held had all passed.
    """
    bad = {
        name: [job for job in needs.named(level, name) if fails_dependants(job, verdicts[job])]
        for name in level.spec.needs
    }
    culprits = [job for jobs in bad.values() for job in jobs]
    if not culprits:
        return None
    condition = level.spec.condition.strip().removeprefix("${{").removesuffix("}}") or "true"
    results = {name: _result(jobs) if jobs else UNKNOWN for name, jobs in bad.items()}
    now = truth(condition, _context(run, results)) if _STATUS.search(condition) else False
    hoped = truth(condition, _context(run, dict.fromkeys(bad, "success")))
    if now is not False or hoped is False:
        return None
    return earliest([job for job in culprits if verdicts[job].cause.is_root] or culprits)


def _result(jobs: list[Facts]) -> str:
    conclusions = {job.job.conclusion for job in jobs}
    return next((word for word in ("failure", "cancelled") if word in conclusions), "skipped")


def _context(run: Run, results: dict[str, Any]) -> dict[str, Any]:
    passed = all(result == "success" for result in results.values())
    return {
        "github": {"event_name": run.event or UNKNOWN},
        "needs": {name: {"result": result} for name, result in results.items()},
        "always()": True,
        "success()": passed,
        "failure()": not passed and ("failure" in results.values() or UNKNOWN),
        "cancelled()": not passed and run.conclusion == "cancelled",
    }

"""Decide from trial runs on which platforms a skip can go."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.core.config.platforms import Platforms, holds
from bot.core.ledger.model import split_test
from bot.core.logs.model import FailingTest
from bot.core.reports.model import Result, Status
from bot.core.reports.names import name_parts, same_ending
from bot.work.findings.tracking import lists
from bot.work.machines import Machine
from bot.work.proposals.model import Passes, StoredSkip

_VARIANT = r"(?:[\[_].*|\d+)"
_DEVICE = re.compile(r"(?<=.)(?:CPU|CUDA|XPU|MPS)$")
"""PyTorch makes the class `TestSumCUDA` from `TestSum`."""


@dataclass(frozen=True, slots=True)
class TriedSkip:
    entry: StoredSkip
    namesakes: frozenset[str] = frozenset()
    """Its file's definitions that only look generated from it, as `test_sum_all` by `test_sum`."""


@dataclass(frozen=True, slots=True)
class TrialRun:
    url: str
    results: Mapping[Machine, Sequence[Result]]
    """For each job that ran tests, or was meant to, what it lists of the skipped ones."""


Series = Sequence[TrialRun]
"""One trial workflow's last runs, newest first."""


@dataclass(frozen=True, slots=True)
class Retirement:
    entry: StoredSkip
    passes: tuple[Passes, ...]


def retirement(
    candidate: TriedSkip,
    trials: Sequence[Series],
    needed: int,
    in_use: Collection[str],
    platforms: Platforms,
) -> Retirement | None:
    """Decide where a skip can go.

    `in_use` are the kinds of GPU that the project's ordinary CI has.
    """
    entry = candidate.entry
    machines = {machine for series in trials for run in series for machine in run.results}
    conditions: Sequence[str | None] = entry.platforms or [None]
    passed = {each: _passes(candidate, each, trials, needed, platforms) for each in conditions}
    if not entry.platforms:
        kinds = {_family(name, platforms) for machine in machines for name in machine.hardware}
        if not (passed[None] and kinds >= set(in_use)):
            # It can stay on just some GPUs only if it passed on every machine without one.
            plain = [[_without_gpus(run) for run in series] for series in trials]
            has_plain = any(run.results for series in plain for run in series)
            if has_plain and not _passes(candidate, None, plain, needed, platforms):
                return None
            passed = {
                k: _passes(candidate, k, trials, needed, platforms)
                for k in sorted({*kinds, *in_use})
            }
    stays = tuple(each for each, urls in passed.items() if each and not urls)
    found = tuple(Passes(entry.test, each, urls) for each, urls in passed.items() if urls)
    return Retirement(replace(entry, stays=stays), found) if found else None


def _passes(
    candidate: TriedSkip,
    condition: str | None,
    trials: Sequence[Series],
    needed: int,
    platforms: Platforms,
) -> tuple[str, ...]:
    """Return the runs that prove it, if each workflow that runs there passed it enough."""
    urls: list[str] = []
    for series in trials:
        there = [_by_kind(run, condition, platforms) for run in series[:needed]]
        if not any(there):
            continue
        kinds = {kind for run in there for kind in run}
        is_proved = all(
            _has_passed(candidate, run.get(kind, ())) for run in there for kind in kinds
        )
        if len(there) < needed or not is_proved:
            return ()
        urls += [run.url for run in series[:needed]]
    return tuple(urls)


def _by_kind(
    run: TrialRun, condition: str | None, platforms: Platforms
) -> dict[frozenset[str], list[Result]]:
    """Jobs on one kind of machine may be shards, of which only one has the test.

    A condition with a version holds nowhere here, since a job's versions aren't known.
    """
    kinds: dict[frozenset[str], list[Result]] = defaultdict(list)
    for machine, results in run.results.items():
        if condition is None or holds(condition, machine.platforms, platforms):
            kinds[machine.platforms] += results
    return kinds


def _has_passed(candidate: TriedSkip, results: Sequence[Result]) -> bool:
    """Every listed variant must pass at once. One that was skipped may be the very one at issue."""
    own = [result for result in results if _covers(candidate, result)]
    return bool(own) and all(r.status is Status.PASSED and not r.flaky for r in own)


def _covers(candidate: TriedSkip, result: Result) -> bool:
    """A hand-written skip covers every test that its function, class or file makes."""
    entry = candidate.entry
    if not entry.by_hand:
        return lists(entry.skip(), FailingTest(result.id, path=result.file))
    *scope, name = name_parts(entry.test)
    is_function = name.startswith("test") and split_test(entry.test)[0] is not None
    parts = tuple(
        part if part in candidate.namesakes else _DEVICE.sub("", part)
        for part in name_parts(result.id)
    )
    for at, part in enumerate(parts):
        is_made = is_function and re.fullmatch(rf"{re.escape(name)}{_VARIANT}", part)
        if is_made and any(re.match(rf"{n}(?:$|{_VARIANT})", part) for n in candidate.namesakes):
            continue
        if (part == name or is_made) and same_ending(tuple(scope), parts[:at]):
            return True
    return False


def _without_gpus(run: TrialRun) -> TrialRun:
    return replace(run, results={m: own for m, own in run.results.items() if not m.hardware})


def _family(name: str, platforms: Platforms) -> str:
    return platforms[name].family or name

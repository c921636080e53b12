"""Judge each failure of a history from the lines before it alone."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import partial

from bot.core.base.errors import RefusedError
from bot.core.base.job_names import shards_beside
from bot.core.config.model import Config
from bot.core.history.judge import judge, weakest
from bot.core.history.model import Attempt, Judgement, Standing
from bot.core.history.sightings import BRANCH_RESULTS, OTHER_RESULTS, Past
from bot.core.runs.verdicts import Cause

_DISORDER = 24 * 3600
"""A file may list jobs run by run. One that goes back further would judge from the future."""
_DEFAULTS = Config()


class _JobResults:
    """What the database would give for one job."""

    def __init__(self) -> None:
        self.by_branch: dict[str | None, deque[Attempt]] = defaultdict(
            partial(deque, maxlen=BRANCH_RESULTS)
        )
        self.newest: deque[Attempt] = deque(maxlen=OTHER_RESULTS)

    def add(self, result: Attempt) -> None:
        self.newest.append(result)
        if result.branch:
            self.by_branch[result.branch].append(result)

    def beside(self, branch: str | None) -> list[Attempt]:
        others = (r for r in self.newest if r.branch != branch or branch is None)
        return [*self.by_branch[branch], *(r for r in others if r.base in (None, branch))]


def replay(lines: Iterable[tuple[int, Attempt]]) -> Iterator[tuple[int, Attempt, Judgement]]:
    """Judge each failure from the lines before it.

    A pull request that names no base is taken to be for the branch with the most results.
    """
    workflows: dict[str | None, dict[str, _JobResults]] = defaultdict(dict)
    branches: Counter[str] = Counter()
    latest = 0.0
    for number, attempt in lines:
        latest = max(latest, attempt.time)
        if attempt.time < latest - _DISORDER:
            raise RefusedError(
                f"line {number} ended more than a day before an earlier line. "
                "Sort the lines by `time`, oldest first"
            )
        jobs = workflows[attempt.path or attempt.workflow]
        own = jobs.get(attempt.job) or jobs.setdefault(attempt.job, _JobResults())
        if attempt.conclusion == "failure":
            main = branches.most_common(1)[0][0] if branches else None
            yield number, attempt, _judged(attempt, jobs, _compared_with(attempt, main))
        if attempt.is_result:
            own.add(attempt)
        if attempt.branch:
            branches[attempt.branch] += 1


def _compared_with(failed: Attempt, main: str | None) -> str | None:
    """Name the branch to compare a failure with.

    A push to a topic branch is judged like a pull request. Only a trunk's has a `parent`.
    """
    is_trunk = failed.branch and (failed.parent or _DEFAULTS.is_release(failed.branch))
    return failed.branch if is_trunk else failed.base or main


def _judged(failed: Attempt, jobs: dict[str, _JobResults], branch: str | None) -> Judgement:
    if not (failed.is_result or failed.cause is Cause.INFRASTRUCTURE):
        return Judgement(Standing.UNKNOWN)
    shards = shards_beside(failed.job, jobs) if any(f.test for f in failed.faults) else []
    moved = [each for name in shards for each in jobs[name].beside(branch) if each.faults]
    judged = judge(failed, Past(branch, jobs[failed.job].beside(branch), moved)).values()
    unlisted = [Judgement(Standing.UNKNOWN)] if failed.more_faults else []
    return weakest([*judged, *unlisted])

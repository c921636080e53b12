"""Judge each failure of a history from the lines before it alone."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import partial

from bot.core.base.job_names import shards_beside
from bot.core.history.judge import judge, weakest
from bot.core.history.model import Attempt, Judgement, Standing
from bot.core.history.sightings import BRANCH_RESULTS, OTHER_RESULTS, Past
from bot.core.runs.verdicts import Cause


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
    """A pull request that names no base is taken to be for the branch with the most results."""
    workflows: dict[str | None, dict[str, _JobResults]] = defaultdict(dict)
    branches: Counter[str] = Counter()
    for number, attempt in lines:
        jobs = workflows[attempt.path or attempt.workflow]
        own = jobs.get(attempt.job) or jobs.setdefault(attempt.job, _JobResults())
        if attempt.conclusion == "failure":
            main = branches.most_common(1)[0][0] if branches else None
            yield number, attempt, _judged(attempt, jobs, attempt.branch or attempt.base or main)
        if attempt.is_result:
            own.add(attempt)
        if attempt.branch:
            branches[attempt.branch] += 1


def _judged(failed: Attempt, jobs: dict[str, _JobResults], branch: str | None) -> Judgement:
    if not (failed.is_result or failed.cause is Cause.INFRASTRUCTURE):
        return Judgement(Standing.UNKNOWN)
    shards = shards_beside(failed.job, jobs) if any(f.test for f in failed.faults) else []
    moved = [each for name in shards for each in jobs[name].beside(branch) if each.faults]
    return weakest(judge(failed, Past(branch, jobs[failed.job].beside(branch), moved)).values())

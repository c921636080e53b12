"""Read one repository's history. Each question reads a bounded number of its newest rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import msgspec
import sqlalchemy as sa

from bot.core.accuracy.model import Mismatch
from bot.core.base.job_names import shards_beside
from bot.core.history.model import Attempt, Fault
from bot.core.history.sightings import BRANCH_RESULTS, OTHER_RESULTS, Past, order_on_branch
from bot.core.runs.verdicts import Cause
from bot.edges.store.history import JOB_FIELDS, OWN_FIELDS, key_of
from bot.edges.store.schema import attempts, faults, history_jobs

_of = attempts.c
_ROWS = sa.select(_of.id, _of.job_id, _of.is_trouble, *(_of[name] for name in OWN_FIELDS))
_RESULTS = _ROWS.where(_of.job_id == sa.bindparam("job"), _of.is_result == sa.true())
_NEWEST = _RESULTS.order_by(_of.time.desc()).limit(OTHER_RESULTS)
_ON_BRANCH = (
    _RESULTS.where(_of.branch == sa.bindparam("branch"))
    .order_by(_of.started.desc())
    .limit(sa.bindparam("limit"))
)
_FAULTS = faults.select().where(faults.c.attempt_id.in_(sa.bindparam("ids", expanding=True)))
_SIZES = msgspec.msgpack.Decoder(Mismatch)
_BATCH = 2_000
_MAX_SHARDS = 32


class HistoryReader:
    def __init__(self, connection: sa.Connection, repo: str) -> None:
        """`repo` is a key from `repositories.py`."""
        self._connection, self._repo = connection, repo
        self._own = _ROWS.where(_of.repo == self._repo)
        self._failures: dict[tuple[int, str | None], list[Attempt]] = {}

    def past(self, of: Attempt, branch: str | None, *, shards: bool = False) -> Past:
        """Return the newest results of an attempt's job, and if asked those of its other shards."""
        ids = self._ids_in_workflow(of)
        results = [each for id in ids.get(of.job, ()) for each in self._results(id, branch)]
        beside = shards_beside(of.job, ids)[:_MAX_SHARDS] if shards else []
        moved = [each for name in beside for id in ids[name] for each in self._red(id, branch)]
        return Past(branch, results, moved)

    def newest_result(self, of: Attempt, branch: str) -> Attempt | None:
        found = [
            each
            for id in self._ids_in_workflow(of).get(of.job, ())
            for each in self._read(_ON_BRANCH, job=id, branch=branch, limit=10)
        ]
        return max(found, key=order_on_branch, default=None)

    def on_branch(self, branch: str, commits: int, limit: int) -> list[Attempt]:
        """Return every attempt for the branch's newest commits, up to `limit` of them."""
        return self._of_newest_commits(commits, limit, _of.branch == branch)

    def at_tip(self, branch: str, limit: int) -> list[Attempt]:
        """Return the results of the branch's newest commit that has any."""
        return self._of_newest_commits(1, limit, _of.branch == branch, _of.is_result == sa.true())

    def troubles(self, since: float, limit: int) -> list[Attempt]:
        """Return the attempts that didn't simply pass, newest first."""
        query = self._own.where(_of.is_trouble == sa.true(), _of.time >= since)
        return self._read(query.order_by(_of.time.desc()).limit(limit))

    def of_test(self, test: str, limit: int) -> list[Attempt]:
        """Return the newest attempts in which a test failed."""
        query = sa.select(faults.c.attempt_id).where(faults.c.test_key == key_of(self._repo, test))
        ids = self._connection.scalars(query.order_by(faults.c.time.desc()).limit(limit)).all()
        return self._read(_ROWS.where(_of.id.in_(ids)))

    def newest_time(self) -> float | None:
        times = (
            sa.select(sa.func.max(_of.time)).where(_of.repo == self._repo, _of.is_trouble == kind)
            for kind in (sa.true(), sa.false())
        )
        return max(filter(None, map(self._connection.scalar, times)), default=None)

    def busiest_branch(self) -> str | None:
        """Return the branch with the most passes lately, for where GitHub can't be asked."""
        for kind in (sa.false(), sa.true()):
            query = sa.select(_of.branch).where(_of.repo == self._repo, _of.is_trouble == kind)
            names = self._connection.scalars(query.order_by(_of.time.desc()).limit(5_000))
            if counts := Counter(filter(None, names)):
                return counts.most_common(1)[0][0]
        return None

    def newest_attempts(self, runs: Sequence[int]) -> dict[int | None, int]:
        """Return the highest attempt that is stored of each of these runs of Actions."""
        query = sa.select(_of.run, sa.func.max(_of.attempt)).group_by(_of.run)
        own = query.where(_of.repo == self._repo, _of.run.in_(runs))
        return {run: attempt or 1 for run, attempt in self._connection.execute(own)}

    def everything(self) -> Iterator[Attempt]:
        """Yield all attempts, in the order in which they ended."""
        query = sa.select(_of.id).where(_of.repo == self._repo).order_by(_of.time, _of.id)
        ids = iter(self._connection.scalars(query).all())
        while batch := list(islice(ids, _BATCH)):
            yield from self._read(_ROWS.where(_of.id.in_(batch)).order_by(_of.time, _of.id))

    @cached_property
    def _jobs(self) -> dict[int, dict[str, Any]]:
        query = history_jobs.select().where(history_jobs.c.repo == self._repo)
        rows = self._connection.execute(query)
        return {row.id: {name: getattr(row, name) for name in JOB_FIELDS} for row in rows}

    def _of_newest_commits(
        self, commits: int, limit: int, *where: sa.ColumnElement[bool]
    ) -> list[Attempt]:
        query = self._own.where(*where).order_by(_of.started.desc()).limit(limit)
        oldest: dict[object, float] = {}
        places = query.with_only_columns(_of.commit, _of.run, _of.started)
        with self._connection.execute(places) as rows:
            for commit, run, started in rows:
                if (code := commit or run or started) not in oldest and len(oldest) == commits:
                    break
                oldest[code] = started
        return self._read(query.where(_of.started >= min(oldest.values(), default=0)))

    def _ids_in_workflow(self, of: Attempt) -> dict[str, list[int]]:
        """An imported history knows a workflow by its name alone."""
        ids = defaultdict(list)
        for id, job in self._jobs.items():
            if (
                job["path"] == of.path
                if job["path"] and of.path
                else job["workflow"] == of.workflow
            ):
                ids[job["job"]].append(id)
        return ids

    def _results(self, job: int, branch: str | None) -> list[Attempt]:
        own = self._read(_ON_BRANCH, job=job, branch=branch, limit=BRANCH_RESULTS) if branch else []
        others = (r for r in self._read(_NEWEST, job=job) if branch is None or r.branch != branch)
        return [*own, *(each for each in others if each.base in (None, branch))]

    def _red(self, job: int, branch: str | None) -> list[Attempt]:
        if (job, branch) not in self._failures:
            self._failures[job, branch] = [r for r in self._results(job, branch) if r.faults]
        return self._failures[job, branch]

    def _read(self, query: sa.Select[*tuple[Any, ...]], **values: Any) -> list[Attempt]:
        rows = self._connection.execute(query, values).all()
        own, retried = defaultdict(list), defaultdict(list)
        ids = [row[0] for row in rows if row[2]]
        for start in range(0, len(ids), _BATCH):
            found = self._connection.execute(_FAULTS, {"ids": ids[start : start + _BATCH]})
            for each in sorted(found, key=lambda each: each.place):
                if each.is_retried:
                    retried[each.attempt_id].append(each.test)
                else:
                    size = _SIZES.decode(each.size) if each.size else None
                    own[each.attempt_id].append(Fault(each.test, each.message, each.identity, size))
        if any(row[1] not in self._jobs for row in rows):  # another task has just added one
            del self._jobs
        return [self._attempt(row, own.get(row[0], ()), retried.get(row[0], ())) for row in rows]

    def _attempt(self, row: Sequence[Any], own: Sequence[Fault], retried: Sequence[Any]) -> Attempt:
        fields = dict(zip(OWN_FIELDS, row[3:], strict=True))
        fields["cause"] = fields["cause"] and Cause(fields["cause"])
        return Attempt(**fields, **self._jobs[row[1]], faults=tuple(own), retried=tuple(retried))

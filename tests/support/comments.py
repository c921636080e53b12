"""The comment for runs that are described in place, with no server."""

from dataclasses import replace
from itertools import count

from msgspec import structs

from bot.core.config.model import Config
from bot.core.history.model import Attempt
from bot.core.history.sightings import Past
from bot.features.summary.comment.layout import comment
from bot.features.summary.offline import findings_in
from bot.features.summary.summarize import Subject, summarize
from bot.work.findings.model import BaseRun
from bot.work.history.attempts import attempts_of, judge_each
from tests.support.runs import EXIT, failed, job, saved

_ids = count(1)


def printed(*failures):
    """What pytest prints for failures such as `test_a - KeyError: 'x'`."""
    lines = [f"FAILED tests/test_x.py::{each}" for each in failures]
    total = f"=== {len(lines)} failed, 9 passed in 2.00s ==="
    return "\n".join(["=== short test summary info ===", *lines, total, ""])


def red(name, log, **fields):
    return failed(name, log=f"{log}\n##[error]{EXIT}\n", **fields)


def green(name, **fields):
    return job(name, "success", **fields)


def found(*jobs, **run):
    """The findings of a run of these jobs."""
    own = findings_in(saved(*({"id": next(_ids), **each} for each in jobs)).encode())
    run = replace(own.explanation.run, **{"id": next(_ids), "head_branch": "main"} | run)
    return replace(own, explanation=replace(own.explanation, run=run))


def with_past(own, on_main):
    """Judge a pull request's run by the main branch's, oldest first."""

    def attempts(each, **where):
        id = each.explanation.run.id
        common = Attempt(job="", conclusion="success", time=0, run=id, commit=f"{id:07}", **where)
        return attempts_of(each, structs.replace(common, queued=id))

    past = [each for run in on_main for each in attempts(run, branch="main").values()]
    mine = attempts(own, pull=1)
    failures = {root.job: mine[root.job] for root in own.explanation.roots}
    pasts = {
        job: Past("main", [each for each in (*past, *mine.values()) if each.job == job.name])
        for job in failures
    }
    return replace(own, judgements=judge_each(failures, pasts))


def said(*runs, base=(), history=None):
    """`base` has the main branch's current runs, newest first."""
    bases = tuple(BaseRun(each, behind) for behind, each in enumerate(base))
    runs = [replace(each, base_runs=bases) for each in runs]
    runs = runs if history is None else [with_past(each, history) for each in runs]
    return comment(summarize(Subject(), runs), Config())

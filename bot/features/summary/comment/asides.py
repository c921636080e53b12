"""What the comment says beside the failures: re-runs, other CI, limits and gaps."""

from collections.abc import Iterator, Sequence

from bot.core.base import markdown as md
from bot.core.base.plain import count, listing
from bot.features.summary.comment.detail import Detail
from bot.features.summary.comment.failures import job_link, test_name
from bot.features.summary.comment.headline import ROOT_VERBS
from bot.features.summary.comment.stopped import evidence
from bot.features.summary.model import Summary

_INLINE = 3
_UNFOLDED_GAPS = 2


def asides(summary: Summary, detail: Detail) -> Iterator[str]:
    if unread := summary.unread_tests:
        cut = listing([md.code(job.name) for job in unread], _INLINE)
        more = count(sum(unread.values()), "more failing test")
        yield f"Only the first failures of {cut} were read, which leaves out {more}."
    for run, error in summary.run_errors[: detail.items]:
        yield f"{md.link(md.code(run.name or 'The workflow'), run.url)} couldn't start:"
        yield md.fence(error.splitlines()[:5])
    if summary.loose_tests:
        names = [test_name(test.id) for test in summary.loose_tests[:_INLINE]]
        others = len(summary.loose_tests) - len(names) + summary.more_loose_tests
        tests = listing([*names, f"{others:,} more"] if others else names)
        yield f"{tests} failed in a report that names no job."
    yield from _second_tries(summary)
    of_builds = {job for run in summary.runs if run.source for job in run.jobs}
    for how, is_build in (("under `continue-on-error`", False), ("as a soft failure", True)):
        if jobs := [job_link(v) for v in summary.allowed if (v.job in of_builds) is is_build]:
            yield f"{listing(jobs, _INLINE)} failed {how}, which doesn't fail the run."
    if reports := [md.link(md.code(job.name), job.url) for job in summary.red_reports]:
        yield f"{listing(reports, _INLINE)} failed. A step's report doesn't fail the run."
    if summary.other_checks:
        yield "Failed outside GitHub Actions:"
        yield "\n".join(_other_checks(summary, detail))


def gaps_block(gaps: Sequence[str], detail: Detail) -> str:
    lines = [md.text(gap[:400]) for gap in gaps[: detail.items]]
    if len(gaps) <= _UNFOLDED_GAPS:
        return "\n".join(f"> {line}  " for line in lines)
    lines += [f"and {len(gaps) - len(lines)} more"] if len(gaps) > len(lines) else []
    title = f"{count(len(gaps), 'note')} on what couldn't be read"
    return md.details(title, "\n".join(f"- {line}" for line in lines))


def footer(summary: Summary, detail: Detail) -> str:
    red = [run for run in summary.runs if run.conclusion not in ("success", "skipped")]
    parts = [
        md.link(md.code(run.name), run.url)
        + (f", attempt {run.attempt}" if (run.attempt or 1) > 1 else "")
        for run in (red or summary.runs)[: detail.items]
        if run.name
    ]
    parts += [f"commit {md.code(summary.sha[:7])}"] if summary.sha else []
    parts += ["still running, and this text will be updated"] if summary.live else []
    return f"<sub>{' · '.join(parts)}</sub>" if parts else ""


def _second_tries(summary: Summary) -> Iterator[str]:
    for cause, verb in ROOT_VERBS.items():
        if roots := [root for root in summary.rerunning if root.cause is cause]:
            jobs = listing([job_link(root) for root in roots], _INLINE)
            again = "is running again" if len(roots) == 1 else "are running again"
            yield f"{jobs} {verb} in an earlier attempt, and {again}. {evidence(roots)}".strip()
    if summary.passed_on_rerun:
        links = [md.link(md.code(job.name), job.url) for job in summary.passed_on_rerun]
        yield f"{listing(links, _INLINE)} failed, then passed on a re-run of the same commit."
    if summary.retried_tests:
        tests = listing([test_name(test) for test in summary.retried_tests], _INLINE)
        yield f"{tests} failed, then passed on a retry in the same job."
    if summary.memory.unresolved and not (summary.failures or summary.run_errors or summary.live):
        names = [md.code(job or path.rpartition("/")[2]) for path, job in summary.memory.unresolved]
        jobs = listing(names, _INLINE)
        yield f"{jobs} went wrong earlier, and the step that failed hasn't passed in any run since."


def _other_checks(summary: Summary, detail: Detail) -> Iterator[str]:
    for check in summary.other_checks[: detail.items]:
        about = f": {md.text(check.description)}" if check.description else ""
        yield f"- {md.link(md.code(check.name), check.url)}{about}"
    if (more := len(summary.other_checks) - detail.items) > 0:
        yield f"- and {more} more"

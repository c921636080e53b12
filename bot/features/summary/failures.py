"""Describe each group of failing jobs and tests: its error, tickets and base branch."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from functools import cache, partial
from itertools import islice
from urllib.parse import quote

from bot.core.history.model import Standing
from bot.core.ledger.model import Tracking
from bot.core.logs.commands import in_folder
from bot.core.logs.model import LogFacts
from bot.core.logs.noise import is_ruler
from bot.core.reports.model import FAILING, Status
from bot.core.reports.names import same_test
from bot.core.runs.verdicts import Cause, Verdict
from bot.core.runs.wordings import Message, MessageKind, messages_of
from bot.features.summary.baseline import Baseline, combined, newest_comparison
from bot.features.summary.grouping import Occurrence, by_error
from bot.features.summary.model import Failure, OnBase, TestNote
from bot.features.summary.standing import past_of, standing_of
from bot.work.findings.failing import RunTests
from bot.work.findings.tracking import TicketIndex
from bot.work.history.attempts import stored_name

MAX_TESTS = 30
"""The most tests of one failure that are named."""

_ERROR_LINES = 20
_FROM_THE_ROOT = ("ctest", "gtest")
"""The runners whose commands name their folder from the checkout's root."""


def failures_in(runs: Sequence[RunTests], tracking: Tracking | None) -> list[Failure]:
    describe = _Describer(runs, tracking)
    return _in_reading_order([describe(group) for group in by_error(runs)])


class _Describer:
    def __init__(self, runs: Sequence[RunTests], tracking: Tracking | None) -> None:
        self._elsewhere = cache(partial(_results_of, runs))
        self._tickets = tracking and TicketIndex(tracking)
        self._baselines = {run: list(map(Baseline, run.found.base_runs)) for run in runs}
        self._capped = {job for r in runs for job in r.failing if not r.knows_every_failure(job)}
        self._victims: dict[tuple[RunTests, str | None], list[str]] = defaultdict(list)
        for run in runs:
            for verdict in run.found.explanation.verdicts:
                if verdict.cause is Cause.FAIL_FAST:
                    self._victims[run, verdict.because].append(verdict.job.name)

    def __call__(self, group: Sequence[Occurrence]) -> Failure:
        compared = {each: newest_comparison(each, self._baselines[each.run]) for each in group}
        known = {each for each, found in compared.items() if found and found.state is OnBase.SAME}
        group = sorted(group, key=known.__contains__)  # the command is for a test that may be new
        first = group[0]
        by_test: dict[str, list[Occurrence]] = defaultdict(list)
        for each in group:
            if each.test:
                by_test[each.test.id].append(each)
        quotable = [each for each in group if not each.run.found.is_withheld]
        error = _error_lines(quotable[0]) if quotable else ()
        log = quotable[0].log if quotable else LogFacts()
        roots = tuple({id(each.root): each.root for each in group}.values())
        base = combined(list(compared.values()))
        past, page = past_of(group), first.run.found.status_page
        if page and first.test:
            page += f"/test?name={quote(stored_name(first.test.id), safe='')}"
        return Failure(
            run=first.run.found.explanation.run,
            roots=roots,
            cause=first.cause,
            error=error,
            excerpt=log.excerpt if not error and quotable and _owns_excerpt(quotable[0]) else (),
            tests=tuple(map(self._note, list(by_test.values())[:MAX_TESTS])),
            test_count=len(by_test),
            may_have_more=bool(by_test) and any(e.root.job in self._capped for e in group),
            command=_command(quotable),
            base=base,
            past=past,
            standing=standing_of(first, base, past),
            page=page,
            said=_shared_messages(roots),
            repeated=all(e.run.found.explanation.ended_before(e.root.job, e.cause) for e in group),
        )

    def _note(self, same_test: Sequence[Occurrence]) -> TestNote:
        """Say what became of the test in the other jobs. Only a result that lists it counts."""
        test = same_test[0].test
        assert test
        passed_in, skipped_in, has_result = self._elsewhere(test.id)
        victims = (self._victims.get((e.run, e.root.job.name), ()) for e in same_test)
        return TestNote(
            test=test,
            mismatch=same_test[0].error.mismatch,
            tickets=self._tickets.tickets_of(test) if self._tickets else None,
            passed_in=passed_in,
            skipped_in=skipped_in,
            no_result_in=_without((name for names in victims for name in names), has_result),
        )


def _results_of(
    runs: Sequence[RunTests], test: str
) -> tuple[tuple[str, ...], tuple[str, ...], set[str]]:
    """Return the jobs in which a test passed, those that skipped it, and all that list it."""
    outcomes = [outcome for run in runs for outcome in run.outcomes[test]]
    failed = {job.name for run in runs for job, _ in run.failures[test]}
    failed |= {results.label for results, status in outcomes if status in FAILING}
    passed = [results.label for results, status in outcomes if status is Status.PASSED]
    listed = [results.label for results, _ in outcomes]
    return _without(passed, failed), _without(listed, {*failed, *passed}), {*failed, *listed}


def _command(group: Sequence[Occurrence]) -> str | None:
    """Return the first test's command, or else the failed step's script."""
    for each in group:
        if each.test and each.test.command:
            knows_folder = each.test.runner in _FROM_THE_ROOT
            return in_folder(each.test.command, "" if knows_folder else each.root.folder)
    script = group[0].log.script if group else None
    return script and in_folder(script, group[0].root.folder)


def _error_lines(each: Occurrence) -> tuple[str, ...]:
    if each.cause is not Cause.FAILED:
        return ()
    is_quoted = each.error.key or not _owns_excerpt(each)
    text = each.error.text if is_quoted else "\n".join(dict.fromkeys(each.annotations))
    lines = (line.rstrip() for line in text.split("\n") if line.strip() and not is_ruler(line))
    return tuple(islice(lines, _ERROR_LINES))


def _owns_excerpt(each: Occurrence) -> bool:
    """Whether to quote the job's excerpt here. It covers the whole job, so it is shown once."""
    if not each.test or each.cause is not Cause.FAILED:
        return True
    first, *others = each.run.failing[each.root.job]
    is_first = each.root.cause is Cause.FAILED and same_test(first.id, each.test.id)
    return is_first and not any(test.message for test in others)


def _shared_messages(roots: Sequence[Verdict]) -> dict[MessageKind, Message]:
    first, *others = (messages_of(root.job)[0] for root in roots)
    return {
        kind: message
        for kind, message in first.items()
        if all(kind in own and own[kind].detail == message.detail for own in others)
    }


def _in_reading_order(failures: Sequence[Failure]) -> list[Failure]:
    """What the change may have broken comes first, and each job's first error before its others."""
    seen: Counter[int] = Counter()
    ranks = []
    for failure in failures:
        is_known = failure.standing in (Standing.BROKEN, Standing.FLAKY)
        excused = (
            is_known,
            failure.cause is Cause.INFRASTRUCTURE,
            failure.standing is not Standing.NEW,
        )
        ranks.append((excused, seen[id(failure.roots[0])], -len(failure.roots)))
        seen[id(failure.roots[0])] += 1
    return [failures[at] for at in sorted(range(len(failures)), key=ranks.__getitem__)]


def _without(labels: Iterable[str], unwanted: Set[str]) -> tuple[str, ...]:
    return tuple(label for label in dict.fromkeys(labels) if label not in unwanted)

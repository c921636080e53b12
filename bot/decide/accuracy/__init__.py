"""Tell a numerical mismatch from any other failure.

A skip is proposed only for a mismatch, so a wrong yes hides a regression. Whatever can't be told
is a no.
"""

import re
from collections.abc import Iterable

from bot.decide.accuracy.comparisons import compared
from bot.decide.accuracy.cutting import failures_in
from bot.decide.accuracy.evidence import by_evidence
from bot.decide.accuracy.failure import Failure
from bot.decide.accuracy.libraries import is_library_report, library_mismatch
from bot.decide.accuracy.nonfinite import nonfinite_result
from bot.decide.accuracy.timings import arrays_measure_the_run, measures_the_run
from bot.decide.accuracy.vetoes import is_another_check, not_about_values
from bot.model.accuracy import Mismatch, Reading
from bot.model.reports import FAILING, Diagnosis, Report

_NOT_ZERO = re.compile(r" [!=]= 0(?![.\d])")  # as a count of NaNs should be


def mismatch(message: str | None) -> Mismatch | None:
    """Judge a bare message, pytest's report of a failure, or a whole traceback."""
    return _verdict(failures_in(message or ""))


def diagnose(reports: Iterable[Report]) -> dict[str, Diagnosis]:
    """By message, since generated tests often fail in the same words."""
    failing = (test for report in reports for test in report.tests if test.status in FAILING)
    return {message: _diagnosis(message) for message in {t.message for t in failing} if message}


def _diagnosis(message: str) -> Diagnosis:
    failures = failures_in(message)
    found = _verdict(failures)
    worst = next((failure for failure in failures if found or not _judge(failure)), failures[0])
    return Diagnosis(worst.text, found)


def _verdict(failures: list[Failure]) -> Mismatch | None:
    """A skip would hide all of a test's failures, so each must be a mismatch."""
    first = _judge(failures[0])
    return first if first and all(map(_judge, failures[1:])) else None


def _judge(failure: Failure) -> Mismatch | None:
    """From the surest reading to the least sure."""
    if not_about_values(failure):
        return None
    if is_library_report(failure):
        return None if arrays_measure_the_run(failure) else library_mismatch(failure)
    if measures_the_run(failure):
        return None
    reading = compared(failure) if failure.is_assertion else Reading.OPEN
    if isinstance(reading, Mismatch):
        return reading
    if reading is Reading.NO:
        return nonfinite_result(failure) if _NOT_ZERO.search(failure.text) else None
    if found := nonfinite_result(failure):
        return found
    return None if is_another_check(failure) else by_evidence(failure)

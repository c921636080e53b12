"""From a test's name in a comment to its branch, and to the runs in which it failed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from bot.core.accuracy.identity import identify
from bot.core.accuracy.words import describe
from bot.core.base.errors import RefusedError, did_you_mean
from bot.core.base.plain import listing
from bot.core.base.pulls import Issue, Pull
from bot.core.edit.finding import locate, locate_glob
from bot.core.ledger.model import Located, NoSuchTestError, Skip
from bot.core.ledger.words import doubts
from bot.core.logs.model import FailingTest
from bot.core.reports.names import short_name
from bot.work.findings.failing import RunTests
from bot.work.findings.model import Findings
from bot.work.findings.tracking import lists, tests_in
from bot.work.proposals.branch import Branch
from bot.work.proposals.model import SeenFailure

_PROSE = re.compile(r"(?:[A-Z]?[a-z'\u2019]+|[A-Z]+)[.:!?]*|[^\w*?]+")


def _is_prose(word: str) -> bool:
    """It would pass for a test that isn't Python: `flaky`, or the `FAILED` and `-` of a paste."""
    return bool(_PROSE.fullmatch(word)) and not word.lower().startswith("test")


def only_test_in(issue: Issue) -> tuple[str, ...]:
    """Return the test that an issue is about, if it names just one."""
    tests = tests_in(issue)
    if len(tests) > 1:
        raise RefusedError(f"this issue names {listing(tests, 5)}. Say which tests to skip.")
    return tuple(tests)


@dataclass(frozen=True, slots=True)
class _Failed:
    test: FailingTest
    job: str
    run_url: str
    branch: str
    is_withheld: bool


@dataclass(frozen=True, slots=True)
class NamedTests:
    """The failing tests of a pull request's runs, and of the base branch's runs beside them."""

    failed: Sequence[_Failed]
    in_issue: Sequence[str] = ()
    """On an issue there are no runs, but the names that it gives in full complete short ones."""

    @classmethod
    def of(cls, findings: Sequence[Findings], pull: Pull) -> Self:
        """Collect the failed tests. One that fails in the pull request may not be on its base."""
        runs = [(found, f"#{pull.number}") for found in findings]
        runs += [(found.base, pull.base) for found in findings if found.base]
        return cls(
            [
                _Failed(test, job.name, found.explanation.run.url or "", branch, found.is_withheld)
                for found, branch in runs
                for job, tests in RunTests(found).failing.items()
                for test in tests
            ]
        )

    def locate(self, typed: str, branches: Sequence[Branch], glob: bool) -> tuple[Branch, Located]:
        """Find the first branch that has the test. A failure gives the rest of a short name."""
        tests = {name: FailingTest(name) for name in self.in_issue}
        tests |= {each.test.id: each.test for each in self.failed}
        fitting = [test for test in tests.values() if typed in (test.id, short_name(test.id))]
        name, hint = (fitting[0].id, fitting[0].path) if len(fitting) == 1 else (typed, None)
        if not fitting and _is_prose(typed):
            raise RefusedError(f"{typed!r} doesn't look like a test. A reason follows the options.")
        refusals = []
        for branch in branches:
            try:
                tree = branch.tree
                return branch, locate_glob(tree, typed) if glob else locate(tree, name, hint)
            except NoSuchTestError as refusal:
                refusals.append(f"on {branch.name}, {refusal}")
        raise RefusedError(
            refusals[0] + ("" if "Did you mean" in refusals[0] else self._near(typed))
        )

    def sightings(self, skip: Skip) -> list[tuple[SeenFailure, FailingTest]]:
        """One for each branch on which the test failed, with the first of its failures."""
        mine = [each for each in self.failed if lists(skip, each.test)]
        found = []
        for branch in dict.fromkeys(each.branch for each in mine):
            first = next(each for each in mine if each.branch == branch)
            jobs = tuple(dict.fromkeys(e.job for e in mine if e.run_url == first.run_url))
            how = identify(first.test.message).mismatch
            figures = describe(how) if how else None
            runner = first.test.runner
            seen = SeenFailure(skip.test, branch, first.run_url, jobs[:5], figures, runner, how)
            found.append((seen, FailingTest(first.test.id) if first.is_withheld else first.test))
        return found

    def cautions(self, located: Located, skip: Skip) -> list[str]:
        """What the source leaves in doubt. A failure shows that the name is spelt right."""
        if self.sightings(skip) and located.path:
            return []
        near = "" if self.sightings(skip) or skip.glob else self._near(located.test)
        return [doubt + ("" if at else near) for at, doubt in enumerate(doubts(located))]

    def _near(self, name: str) -> str:
        return did_you_mean(short_name(name), {short_name(each.test.id) for each in self.failed})

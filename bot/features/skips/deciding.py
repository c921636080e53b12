"""Decide what to do about a tracked test that failed. A skip must never hide a regression."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from bot.core.accuracy.words import describe
from bot.core.base.plain import listing
from bot.core.base.tickets import Ticket
from bot.core.config.platforms import Platforms
from bot.core.ledger.model import Skip
from bot.features.skips.held_back import HeldBack, Why
from bot.features.skips.matching import JobFailure, TicketFacts, match
from bot.work.machines import applies

_QUOTED = 2_000


@dataclass(frozen=True, slots=True)
class TrackedFailure:
    """A failing test, with what its tickets and the branches say about it."""

    test: str
    failures: tuple[JobFailure, ...]
    tickets: tuple[TicketFacts, ...]
    """Those that may start a skip."""
    untrusted: tuple[Ticket, ...] = ()
    """Issues that name the test, by people who can't write to the repository."""
    skips_in_run: tuple[Skip, ...] = ()
    """The skips in force on the commit that failed."""
    skips_on_branch: tuple[Skip, ...] = ()
    skips_on_main: tuple[Skip, ...] = ()
    may_be_fixed: bool = False
    """Something since the commit that failed may have been the fix."""


class Action(Enum):
    NOTHING = auto()
    PICK = auto()
    SKIP = auto()


@dataclass(frozen=True, slots=True)
class Decision:
    action: Action
    held_back: tuple[HeldBack, ...] = ()
    failures: tuple[JobFailure, ...] = ()
    """Those that the skip or the pick is for."""
    tickets: tuple[TicketFacts, ...] = ()


def decide(case: TrackedFailure, platforms: Platforms, *, of_pull: bool) -> Decision:
    """Decide whether to skip a failing test.

    Each job's failure is judged alone, so one test can be both skipped and held back.
    """
    objections: dict[Why, list[JobFailure]] = defaultdict(list)
    fitting: dict[JobFailure, tuple[TicketFacts, ...]] = {}
    unfixed = [s for s in case.skips_on_main if s.ticket in {t.ticket for t in case.tickets}]
    for failure in case.failures:
        found = match(failure, case.tickets, platforms)
        if applies(case.skips_in_run, failure.machine, platforms):
            is_python = case.skips_in_run[0].path
            objections[Why.SKIP_HAD_NO_EFFECT if is_python else Why.NOT_EXPORTED].append(failure)
        elif applies(case.skips_on_branch, failure.machine, platforms):
            continue
        elif why := _objection(case, found.objection):
            objections[why].append(failure)
        elif failure.error.mismatch or applies(unfixed, failure.machine, platforms):
            fitting[failure] = found.tickets
        else:
            objections[Why.NOT_NUMERICAL].append(failure)
    held = tuple(_explained(case, why, failures) for why, failures in objections.items())
    tickets = tuple(dict.fromkeys(each for found in fitting.values() for each in found))
    if not tickets:
        action = Action.NOTHING
    elif all(applies(unfixed, failure.machine, platforms) for failure in fitting):
        action = Action.PICK
    else:
        action = Action.NOTHING if of_pull else Action.SKIP
    # A pull request's failure may be its own doing, which is no news for the ticket.
    return Decision(action, () if of_pull else held, tuple(fitting), tickets)


def held_back(
    test: str, why: Why, tickets: Iterable[Ticket], failures: Sequence[JobFailure], detail: str = ""
) -> HeldBack:
    error = failures[0].error
    return HeldBack(
        test,
        why,
        tuple(dict.fromkeys(map(str, tickets))),
        tuple(dict.fromkeys(failure.machine.job for failure in failures)),
        detail,
        describe(error.mismatch) if error.mismatch else None,
        error.text[:_QUOTED],
        error.key,
    )


def _objection(case: TrackedFailure, to_failure: Why | None) -> Why | None:
    if not case.tickets:
        return Why.UNTRUSTED_ISSUE if case.untrusted else None
    return to_failure or (Why.MAY_BE_FIXED if case.may_be_fixed else None)


def _explained(case: TrackedFailure, why: Why, failures: Sequence[JobFailure]) -> HeldBack:
    if why in (Why.SKIP_HAD_NO_EFFECT, Why.NOT_EXPORTED):
        where = sorted({name for skip in case.skips_in_run for name in skip.platforms})
        detail = f"on {listing(where)}" if where else "everywhere"
        return held_back(case.test, why, (s.ticket for s in case.skips_in_run), failures, detail)
    tickets = [each.ticket for each in case.tickets] or case.untrusted
    named = sorted({name for each in case.tickets for name in each.platforms})
    return held_back(case.test, why, tickets, failures, listing(named))

"""Decide whether a skip hides a fault or states a requirement. Every command asks here."""

import re

from bot.core.audit.constructs import Alternative
from bot.core.audit.model import SourceSkip

_SPEAKS_OF_A_FAULT = re.compile(
    r"flak[ey]|\b(fail(s|ing|ed|ures?)?\b(?! to (import|load|find))|broken|bugs?\b|buggy|crash"
    r"|hang(s|ing)?\b|segfault|todo|fix(me)?\b|regress|mismatch|inaccura|incorrect|wrong|temporar"
    r"|drift|diverge|discrepan|deadlock|sporadic|intermittent|investigat|not close"
    r"|not (yet )?working|(numeric|accuracy|precision|correctness|known)\w* "
    r"(issue|problem|error|loss|diff))",
    re.IGNORECASE,
)
_NAMES_A_SYMPTOM = re.compile(
    r"\b(numeric(al\w*|s)\b|toleran|[ar]tol\b|nans?\b|infs?\b|accura|imprecis|rounding|unstable"
    r"|(lo[sw]\w*|poor|worse|insufficient)( of| in)? precision|(ov|und)erflow|differ(s|ences?)\b"
    r"|(different|bad) (results?|values?|outputs?)|(not|n't) (match|converge|pass)|nondetermin"
    r"|non-determin|ooms?\b|times? out|timeouts?\b|timing out|\w*errors?\b|issues?\b|abort)",
    re.IGNORECASE,
)
_STATES_A_NEED = re.compile(
    r"\b(requir|need|only\b|must\b|incompatible"
    r"|(un|not (\w+ )?|n't (\w+ )?)(support|availab|install|implement|applica)"
    r"|(has|have) no |no (\w+ )?(device|gpu|driver|memory)|not a test"
    r"|can('t|not) (find|import|load)"
    r"|not enough|at least|no support|no module|specific test|cannot be (used|run)"
    r"|(does not|doesn't) (support|have|exist))",
    re.IGNORECASE,
)
_FILLED_IN = re.compile(r"\{[^{}]*\}")


def hides_a_fault(skip: SourceSkip) -> bool:
    """Whether the skip itself shows a fault, and so should have a ticket.

    A symptom such as NaN means a fault, except in a requirement such as "requires NaN support".
    """
    cause = _FILLED_IN.sub("{}", skip.cause)
    if _SPEAKS_OF_A_FAULT.search(cause):
        return True
    is_said = skip.xfail or skip.is_cited or bool(_NAMES_A_SYMPTOM.search(cause))
    return (is_said or not skip.conditional) and not _states_a_need(skip)


def may_hide_a_fault(skip: SourceSkip, case: Alternative) -> bool:
    """Whether this case is worth a trial. So is a whole platform's that states no requirement."""
    is_unexplained = bool(case.on) and not (case.versions or _states_a_need(skip))
    return not case.asks_for_equipment and (hides_a_fault(skip) or is_unexplained)


def _states_a_need(skip: SourceSkip) -> bool:
    return bool(_STATES_A_NEED.search(_FILLED_IN.sub("{}", skip.reason)))

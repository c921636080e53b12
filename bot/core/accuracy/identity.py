"""One identity for a failure's error, by which failures are grouped and compared."""

import math
import re
from dataclasses import dataclass
from hashlib import sha256

from bot.core.accuracy.cutting import EXCEPTION, errors_in, is_wrapper
from bot.core.accuracy.judge import judge
from bot.core.accuracy.model import Likeness, Mismatch
from bot.core.accuracy.numbers import NUMBER
from bot.core.accuracy.printed import PrintedError
from bot.core.accuracy.sizes import are_far_apart, compare_sizes
from bot.core.accuracy.steady import figures, steady

_LINES = 12
"""Further down come dumps and logs, which differ for one error."""
_SHOWN = 200
_QUALIFIER = re.compile(r"\A(?:AssertionError(?:: |:?$)|(?:\w+\.)+(?=[A-Z]\w*(?::|$)))", re.M)
_ADVICE = re.compile(r"Use -v+ to |\[\+\d+ more lines?;|\.\.\.Full output truncated")
_SAYS_NOTHING = re.compile(
    r"(?:assert (?:False|None|0|not True)|False is not true|True is not false|(?:\w+ )?failed"
    r"|.{0,200}see (?:the )?(?:root cause|errors?|exceptions?|traceback) above.{0,200}"
    r"|[\w.]*Assertion\w* at \S+"  # all that Gradle prints by default
    r"|.{0,40}worker (?:\S+ )?crashed while .*"  # pytest-xdist's words for any death
    r"|Assert\.\w+ failed|(?:unknown|unexpected|internal) error|Error compiling objects for \w+"
    r"|.{0,600}(?:exit(?:ed with)? (?:error )?(?:code|status)) -?\d+(?: and exception)?)?[.!: ]*",
    re.IGNORECASE,
)
_ABOUT_ONE_TEST = re.compile(
    r"assert |.{1,80} [!=]= |Expected|Value of|(?:Failed: )?DID NOT "
    r"|.{0,40}\b(?:Timeout|Segmentation fault|Aborted|access violation|SIG[A-Z]{3,4})\b"
)
_CUT_SHORT = "..."


@dataclass(frozen=True, slots=True)
class ErrorIdentity:
    """What went wrong in a failure, whichever test, job or run it happened in."""

    text: str
    """The innermost error as it was printed, without frames or wrappers."""
    mismatch: Mismatch | None
    """Its size, if every error of the failure is a numerical mismatch."""
    lines: tuple[str, ...]
    """What is compared: its steady words. Empty where unrelated failures would share them."""

    @property
    def key(self) -> str | None:
        """A short, readable text that is equal for equal errors. None if the error says nothing."""
        if not self.lines:
            return None
        first, whole = self.lines[0][:_SHOWN], "\n".join(self.lines)
        digest = "" if first == whole else sha256(whole.encode(errors="replace")).hexdigest()[:12]
        note = ", ".join(filter(None, [_order_of_size(self.mismatch or Mismatch()), digest]))
        return f"{first} [{note}]" if note else first

    def group(self, test: str) -> tuple[str | None, str | None]:
        """Return a key that failures share if they should be shown as one.

        An `ImportError` is one error in any number of tests. `assert 3 == 4`, a mismatch, a crash
        and an error that says nothing are each test's own.
        """
        is_own = not self.lines or self.mismatch or _ABOUT_ONE_TEST.match(self.lines[0])
        return self.key, test if is_own else None


def identify(message: str | None) -> ErrorIdentity:
    """Identify a bare message, pytest's report of a failure, or a whole traceback."""
    errors = errors_in(message or "")
    sizes = list(map(judge, errors))
    others = [error for error, size in zip(errors, sizes, strict=True) if not size]
    if others:  # a test that also crashed didn't only miss a value
        said = sorted(set(map(_steady_lines, others)))
        lines = tuple(line for each in said for line in each) if all(said) else ()
        return ErrorIdentity(_innermost(others[0]).text, None, lines)
    worst = max(range(len(errors)), key=lambda n: _severity(sizes[n] or Mismatch()))
    error = _innermost(errors[worst])
    headline = _QUALIFIER.sub("", error.text).strip().partition("\n")[0] or error.statement
    return ErrorIdentity(error.text, sizes[worst], (re.sub(NUMBER, "#", steady(headline)),))


def compare(new: ErrorIdentity, known: ErrorIdentity) -> Likeness:
    """Compare a test's failure with another of the same test, such as that on the base branch."""
    if not (new.lines and known.lines):
        return Likeness.UNKNOWN
    if new.mismatch and known.mismatch:
        likeness = compare_sizes(new.mismatch, known.mismatch)
        if likeness is Likeness.WORSE or _is_one_check(new, known):
            return likeness
        return Likeness.UNKNOWN if _opens_alike(new, known) else Likeness.DIFFERENT
    if new.lines == known.lines and not (new.mismatch or known.mismatch):
        return compare_figures(new, known)
    return Likeness.UNKNOWN if _opens_alike(new, known) else Likeness.DIFFERENT


def compare_figures(new: ErrorIdentity, known: ErrorIdentity) -> Likeness:
    """Compare two errors whose words are the same: `took 11 ms` isn't `took 9500 ms`."""
    if new.mismatch and known.mismatch:
        return compare_sizes(new.mismatch, known.mismatch)
    firsts = (figures(each.text.partition("\n")[0]) for each in (new, known))
    return Likeness.DIFFERENT if are_far_apart(*firsts) else Likeness.SAME


def _is_one_check(new: ErrorIdentity, known: ErrorIdentity) -> bool:
    """Say whether two mismatches can come from one assertion, of the several that a test has."""
    a, b = new.mismatch or Mismatch(), known.mismatch or Mismatch()
    stated = [(a.elements, b.elements), (a.relative_tolerance, b.relative_tolerance)]
    return new.lines == known.lines and all(x == y or None in (x, y) for x, y in stated)


def _opens_alike(new: ErrorIdentity, known: ErrorIdentity) -> bool:
    """Say whether one may be the other cut short, as in pytest's summary."""
    short, long = sorted(("\n".join(each.lines) for each in (new, known)), key=len)
    return long.startswith(short.removesuffix(_CUT_SHORT) if _CUT_SHORT in short else f"{short}\n")


def _innermost(error: PrintedError) -> PrintedError:
    return _innermost(error.cause) if error.cause and _steady_lines(error.cause) else error


def _steady_lines(error: PrintedError) -> tuple[str, ...]:
    """Return the words of an error's cause, then its own. With no message, its source stands in."""
    said = filter(None, _QUALIFIER.sub("", error.text).split("\n"))
    lines = [steady(line) for line in said if not _ADVICE.match(line)][:_LINES]
    if is_wrapper(error):
        lines = []
    elif len(lines) < 2 and _SAYS_NOTHING.fullmatch(EXCEPTION.sub("", "".join(lines)).strip()):
        is_telling = error.is_assertion and error.statement
        lines = [*lines, steady(error.statement)] if is_telling else []
    return (*(_steady_lines(error.cause) if error.cause else ()), *lines)


def _severity(size: Mismatch) -> tuple[bool, float, float]:
    return bool(size.nonfinite), size.factor or 0, size.error or 0


def _order_of_size(size: Mismatch) -> str | None:
    if size.nonfinite:
        return size.nonfinite
    if size.factor:
        return f"over 1e{math.floor(math.log10(size.factor))} times the tolerance"
    return f"off by over 1e{math.floor(math.log10(size.error))}" if size.error else None

"""Compare the sizes of two numerical mismatches."""

from collections.abc import Sequence

from bot.core.accuracy.model import Likeness, Mismatch

_ORDER = 10
"""Random inputs and other hardware move an error by less than this factor."""
_WIDESPREAD = 0.1
"""Under this share of the elements, the number that are off is mostly chance."""


def compare_sizes(new: Mismatch, known: Mismatch) -> Likeness:
    """Compare by the figures that both give. With none in common, the answer is unknown."""
    if new.nonfinite and not known.nonfinite:
        return Likeness.UNKNOWN if known == Mismatch() else Likeness.WORSE
    if known.nonfinite and not new.nonfinite:
        return Likeness.UNKNOWN if new == Mismatch() else Likeness.DIFFERENT
    if new.share and known.share and new.share > max(_WIDESPREAD, _ORDER * known.share):
        return Likeness.WORSE
    if new.nonfinite:
        return Likeness.SAME
    growth = _growth(new, known)
    if growth is None:
        return Likeness.UNKNOWN
    if growth > _ORDER:
        return Likeness.WORSE
    return Likeness.MILDER if growth < 1 / _ORDER else Likeness.SAME


def are_far_apart(new: Sequence[float], known: Sequence[float]) -> bool:
    """Compare the figures of two messages that are alike otherwise."""
    return any(0 < min(pair) * _ORDER < max(pair) for pair in zip(new, known, strict=False))


def _growth(new: Mismatch, known: Mismatch) -> float | None:
    """Return how many times larger the new one is, by the best figure that both have."""
    pairs = [
        (new.factor, known.factor),
        (new.error, known.error),
        (new.relative_error, known.relative_error),
        (_shortfall(new), _shortfall(known)),
    ]
    return next((a / b for a, b in pairs if a and b), None)


def _shortfall(size: Mismatch) -> float | None:
    """Return how far a score is from its threshold. Misses within 1% of that are all alike."""
    if size.score is None or size.threshold is None:
        return None
    return max(abs(size.score - size.threshold), abs(size.threshold) / 100)

"""Say what a reviewer of the edits should know, in the terminal and in a pull request alike."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from bot.core.base.plain import listing, one_line
from bot.core.loosen.edits import Loosened
from bot.core.reports.names import short_name

_MAX_NAMES = 5


def notes_on(done: Sequence[Loosened], code: Callable[[str], str]) -> Iterator[str]:
    """Yield whole sentences. `code` marks a name up."""

    def names(tests: Sequence[str]) -> str:
        own = dict.fromkeys(short_name(test).partition("[")[0] for test in tests)
        return listing([code(one_line(name, 200)) for name in own], _MAX_NAMES)

    ignoring: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for each in done:
        ignoring[each.ignores].append(each.test)
    for ignored, tests in ignoring.items():
        if ignored:
            yield (
                f"In {names(tests)}, the new tolerance also applies to any case that differs only "
                f"in {listing([code(one_line(each, 200)) for each in ignored])}."
            )
    if unfinished := [each.test for each in done if each.compares_later]:
        yield f"In {names(unfinished)}, a later comparison may fail next."

"""Which of the lines that look like commands are meant for us."""

from collections.abc import Collection, Iterable, Mapping
from difflib import SequenceMatcher, get_close_matches

from bot.core.config.model import CONFIG_PATH, CommandsConfig
from bot.work.commands.model import PREFIX, Called, Typed

_OTHERS = ("/ship", "/who")  # one slip away from ours, but words that other bots answer to


def ours(lines: Iterable[Typed], config: CommandsConfig, names: Collection[str]) -> list[Called]:
    """Return the commands that are meant for us, each once, in the order typed."""
    aliases = {_spelling(alias): meaning.split() for alias, meaning in config.aliases.items()}
    called = (_resolve(line, aliases, config.short, names) for line in lines)
    return list(dict.fromkeys(filter(None, called)))


def _resolve(
    line: Typed, aliases: Mapping[tuple[str, ...], list[str]], short: bool, names: Collection[str]
) -> Called | None:
    if line.name == PREFIX:
        return _in_full(line.words or ("help",), names)
    lowered = (line.name, *map(str.lower, line.words))
    for alias in sorted(aliases, key=len, reverse=True):
        if lowered[: len(alias)] == alias and aliases[alias]:
            return _aliased(alias, (*aliases[alias], *line.words[len(alias) - 1 :]), names)
    shorts = [f"/{name}" for name in names] if short else []
    if line.name in shorts:
        return Called(line.name[1:], line.words)
    known = [PREFIX, *shorts, *(alias[0] for alias in aliases if len(alias) == 1)]
    near = [name for name in known if line.name not in _OTHERS and _is_typo(line.name, name)]
    if not near:
        return None
    meant = get_close_matches(line.name, near, n=1, cutoff=0)[0]
    return Called(line.name[1:], problem=f"there is no command {line.name}. Did you mean {meant}?")


def _in_full(words: tuple[str, ...], names: Collection[str]) -> Called:
    name = words[0].lower().lstrip("/-").rstrip(".,:!?").replace("\u2013", "-")
    if name in names:
        return Called(name, words[1:])
    near = get_close_matches(name[:80], names, n=1)
    advice = f"Did you mean {PREFIX} {near[0]}?" if near else f"{PREFIX} help lists them."
    return Called(name[:80], problem=f"there is no command {name[:80]!r}. {advice}")


def _aliased(alias: tuple[str, ...], words: tuple[str, ...], names: Collection[str]) -> Called:
    called = _in_full(words, names)
    if not called.problem:
        return called
    where = f"{CONFIG_PATH} makes {' '.join(alias)} an alias of {called.name!r}"
    return Called(called.name, problem=f"{where}, but {called.problem}")


def _spelling(alias: str) -> tuple[str, ...]:
    """As `Typed` has it. An alias without a sign is typed with a slash."""
    first, *rest = alias.lower().replace("! ", "!").split() or [""]
    return (first if first.startswith(("/", "!")) else f"/{first}", *rest)


def _is_typo(typed: str, name: str) -> bool:
    """Whether one letter is wrong, missing, extra or swapped, or two in a long name."""
    if typed[0] != name[0] or abs(len(typed) - len(name)) > 2:
        return False
    at = next((at for at in range(len(name)) if typed[at : at + 1] != name[at]), len(name))
    a, b = typed[at:], name[at:]
    one_slip = a[1:] in (b, b[1:]) or a == b[1:] or (a[:2], a[2:]) == (b[:2][::-1], b[2:])
    return one_slip or (len(name) > 8 and SequenceMatcher(None, typed, name).ratio() > 0.85)

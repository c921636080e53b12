"""A rule is what the source says about a test: the ledger's entries that act alike, as one."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from bot.core.ledger.model import Skip

PREFIX = "_firstfail"
"""Every name that we add to a module holds this."""

_OPERATORS = {"__3e__3d": "ge", "__3c__3d": "le", "__3d__3d": "eq", "__3e": "gt", "__3c": "lt"}
_COMPARISON = re.compile(rf"({'|'.join(_OPERATORS)})(\d+(?:__2e\d+)*)")


@dataclass(frozen=True, slots=True, order=True)
class Rule:
    name: str
    glob: bool
    conditions: tuple[str, ...]
    """The platforms' functions. One of them must hold, if there are any."""
    xfail: bool
    message: str
    """`TICKET, TICKET: reason`."""
    on: tuple[str, ...] = field(default=(), compare=False)
    """The conditions as the ledger spells them. A rule that was read from a block has none."""

    @property
    def tickets(self) -> list[str]:
        return tickets_of(self.message)

    def is_for(self, skip: Skip) -> bool:
        """Whether it was written for this test and ticket, though perhaps with other details."""
        same_test = (self.name, self.glob) == (skip.name, skip.glob)
        return same_test and str(skip.ticket).lower() in self.tickets

    def carries(self, skip: Skip) -> bool:
        return self.is_for(skip) and replace(self, message="") == _action(skip)


def tickets_of(message: str) -> list[str]:
    return message.partition(": ")[0].lower().split(", ")


def rules_for(skips: Iterable[Skip]) -> list[Rule]:
    """Turn skips into rules, sorted so that any order of adds gives the same bytes."""
    groups: dict[Rule, list[Skip]] = defaultdict(list)
    for skip in sorted(skips, key=lambda skip: (str(skip.ticket), skip.reason)):
        groups[_action(skip)].append(skip)
    return sorted(replace(action, message=_message(group)) for action, group in groups.items())


def condition_name(platform: str) -> str:
    """Name the block's function for a condition. Two conditions never share one."""
    spelt = re.sub(r"[^A-Za-z0-9-]", lambda found: f"__{ord(found[0]):x}", platform)
    return in_words(f"{PREFIX}_on_{spelt.replace('-', '_')}")


def in_words(name: str) -> str:
    """Replace the hex codes of `+` and of a comparison, which older blocks still have."""
    name = _COMPARISON.sub(lambda m: f"__{_OPERATORS[m[1]]}_{m[2].replace('__2e', '_')}", name)
    return name.replace("__2b", "__and__")


def _action(skip: Skip) -> Rule:
    conditions = tuple(sorted(set(map(condition_name, skip.platforms))))
    return Rule(skip.name, skip.glob, conditions, skip.xfail, "", tuple(sorted(skip.platforms)))


def _message(group: list[Skip]) -> str:
    tickets = dict.fromkeys(str(skip.ticket) for skip in group)
    reasons = dict.fromkeys(skip.reason for skip in group)
    return f"{', '.join(tickets)}: {'; '.join(reasons)}"

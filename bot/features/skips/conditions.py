"""Choose where a skip applies: on the machines that failed, and on as few others as possible."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.core.config.platforms import Platforms, with_families
from bot.work.machines import GENERAL, SYSTEMS, Machine


@dataclass(frozen=True, slots=True)
class Condition:
    """Platforms that must all hold. With none, it holds everywhere."""

    names: frozenset[str]

    def __str__(self) -> str:
        return "+".join(sorted(self.names))

    @property
    def names_hardware(self) -> bool:
        return bool(self.names - GENERAL)

    def may_hold_on(self, machine: Machine) -> bool:
        """Whether the condition may hold on a job's machine.

        A job that names no operating system may run on any.
        """
        unknown = frozenset() if machine.platforms & SYSTEMS else SYSTEMS
        return self.names <= machine.platforms | unknown


def narrowest(
    failed: Machine, others: Sequence[Machine], in_ticket: Collection[str], platforms: Platforms
) -> Condition:
    """Start from the machine's GPU, and add each platform that spares one of the other jobs.

    `in_ticket` are the platforms that the ticket names. One about ROCm gets a skip on `rocm`
    rather than `mi300`, if no other ROCm job would lose the test.
    """
    if not failed.hardware:
        return Condition(failed.platforms)

    def reach(names: Collection[str]) -> int:
        return sum(map(Condition(frozenset(names)).may_hold_on, others))

    families = {platforms[name].family for name in failed.hardware}
    # A repository's own platforms are defined last, and win a tie.
    models = [name for name in reversed(list(platforms)) if name in failed.hardware - families]
    model = min(models or sorted(failed.hardware), key=lambda name: reach([name]))
    family = platforms[model].family
    is_family = family in in_ticket and model not in in_ticket
    names = {family if family and is_family and not reach([family]) else model}
    for name in sorted(failed.platforms):
        if reach({*names, name}) < reach(names):
            names.add(name)
    return Condition(frozenset(names))


def as_ledger_platforms(conditions: Collection[Condition], platforms: Platforms) -> tuple[str, ...]:
    """Spell conditions as the ledger does, without those that a wider one includes."""
    implied = {each: with_families(each.names, platforms) for each in conditions}
    needed = (a for a in implied if not any(implied[b] < implied[a] for b in implied))
    return tuple(sorted(filter(None, map(str, needed))))

"""Give each hand-written skip its platforms and versions."""

from collections.abc import Iterable
from dataclasses import replace

from bot.core.audit.constructs import Constructs
from bot.core.audit.model import SourceSkip
from bot.core.audit.versions import floors_of, is_impossible
from bot.core.base.tickets import HomeRepo
from bot.core.config.platforms import Platform, Platforms, checked, terms, with_families
from bot.core.edit.idioms.machines import OTHER_DEVICES
from bot.core.edit.modules import Codebase


class SkipPlatforms:
    def __init__(self, project: Codebase, platforms: Platforms, home: HomeRepo) -> None:
        self._constructs = Constructs(project, platforms, home)
        self._floors = floors_of(project.tree)

    def described(self, skip: SourceSkip) -> SourceSkip:
        if not (skip.conditional and (construct := self._constructs.of(skip))):
            return skip
        cases = construct.cases
        return replace(
            construct.skip,
            on=construct.on,
            versions=tuple(sorted({str(each) for case in cases for each in case.versions})),
            is_dead=all(any(is_impossible(v, self._floors) for v in c.versions) for c in cases),
        )


def places_named(conditions: Iterable[str], platforms: Platforms) -> tuple[str, ...]:
    """Check what `--on` was given. A hand-written skip may name a device that no config defines."""
    return checked(conditions, {**dict.fromkeys(OTHER_DEVICES, Platform("False")), **platforms})


def is_about(conditions: Iterable[str], wanted: Iterable[str], platforms: Platforms) -> bool:
    """Whether any condition concerns a wanted platform.

    `mi300` and `rocm` are about each other, but `mi300` is not about `mi200`.
    """

    def names(condition: str) -> frozenset[str]:
        return frozenset(each for each in terms(condition, platforms) if isinstance(each, str))

    return any(
        own and (own <= with_families(asked, platforms) or asked <= with_families(own, platforms))
        for own in map(names, conditions)
        for asked in map(names, wanted)
    )

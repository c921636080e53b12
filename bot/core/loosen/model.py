"""An edit that has been chosen, and is yet to be written."""

import ast
from dataclasses import dataclass

from bot.core.base.errors import RefusedError
from bot.core.edit.short.selectors import Selector
from bot.core.loosen.calls import Slot
from bot.core.loosen.figures import Widening
from bot.core.loosen.flow import Guard


@dataclass(frozen=True, slots=True)
class Choice:
    widening: Widening
    slot: Slot
    selector: Selector
    """When it applies. Empty for always."""
    node: ast.expr | None = None
    """The expression to replace. Without one, the slot's keyword is added to its call."""
    key: str = ""
    """With one, the tolerance is a new entry: of `node` if that is a table, else of a new one."""
    rest: str = ""
    """The code that serves all other cases: the keyword's default, or a new table's other part."""
    form: str = "{}"
    """The new code, with `{}` for the figure."""
    keeps_old: bool = False
    """The expression may be wider elsewhere, so the wider of it and the new figure applies."""
    guards: tuple[Guard, ...] = ()
    """The source's own conditions for using `node`."""


class ChangedError(RefusedError):
    """The source gives another tolerance than the one that failed."""

    def __init__(self, slot: Slot, widening: Widening) -> None:
        super().__init__(
            f"the source no longer matches the log, where `{slot.keyword}` was {widening.old:.3g}"
        )

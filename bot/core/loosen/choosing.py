"""Choose, for one failure, the narrowest place in the source to give a wider tolerance."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from bot.core.base.errors import RefusedError
from bot.core.edit.imports import names_in
from bot.core.edit.modules import Codebase
from bot.core.edit.python import Function, arguments_of
from bot.core.edit.short.selectors import Selector
from bot.core.edit.splice import code_of
from bot.core.loosen import tables
from bot.core.loosen.calls import ANY_TOLERANCE, Slot, slot_of
from bot.core.loosen.figures import AssertionForm, Miss, Widening, round_up, spelt
from bot.core.loosen.literals import Leaf, is_dedicated, leaves_of
from bot.core.loosen.model import ChangedError, Choice
from bot.core.loosen.names import loop_names, scopes_of, sources_of
from bot.core.loosen.steps import SourceFrame
from bot.core.loosen.variants import Variant

_APPROX_DEFAULTS = {"rel": 1e-6, "abs": 1e-12}
_TORCH_DEFAULTS = ((1e-3, 1e-5), (1.6e-2, 1e-5), (1.3e-6, 1e-5), (1e-7, 1e-7))
"""`rtol` and `atol`, for each dtype."""
_OF_DTYPES = re.compile(r"(?i)dtype|\.(?:b?float|half|double|complex)\d*\b(?!\()")


def choose(
    project: Codebase, variant: Variant, steps: Sequence[SourceFrame], miss: Miss
) -> list[Choice]:
    """Take the first of the miss's options that the source has a place for, and what it needs."""
    refusals = []
    for widening in miss.options:
        try:
            if choice := tables.in_override(variant, miss, widening):
                return [choice]
            slot = slot_of(project, variant, steps, miss.form, widening.keyword)
            own = _unscaled(miss, widening, slot, steps) if slot.is_scaled else widening
            if miss.form is AssertionForm.TORCH and not slot.value:
                _check_defaults(miss, slot, steps)
            choice = (_given if slot.value else _added)(variant, miss, own, slot)
            return [choice, *_partner(variant, miss, choice)]
        except RefusedError as refusal:
            refusals.append(refusal)
            if isinstance(refusal, ChangedError) and miss.form is not AssertionForm.APPROX:
                break
    raise refusals[0]


def _check_defaults(miss: Miss, slot: Slot, steps: Sequence[SourceFrame]) -> None:
    """torch's defaults go by dtype, so figures in their place may be tighter for another one."""
    if ((default := _default(slot)) and not _is_none(default)) or slot.starred:
        return
    if miss.is_of_item or any(map(_loops_over_dtypes, steps)):
        raise RefusedError(
            "the call compares several values, whose default tolerances may differ by dtype"
        )
    printed = miss.printed["rtol"], miss.printed["atol"]
    if slot.name == "assert_close" and not slot.callee and printed not in _TORCH_DEFAULTS:
        raise RefusedError("the tolerance in the log is neither at the call nor torch's default")


def _loops_over_dtypes(step: SourceFrame) -> bool:
    loops = (each for each in ast.walk(step.function) if isinstance(each, ast.For))
    around = (each for each in loops if step.statement in ast.walk(each))
    return any(_OF_DTYPES.search(ast.unparse(ast.Tuple([e.target, e.iter]))) for e in around)


def _given(variant: Variant, miss: Miss, widening: Widening, slot: Slot) -> Choice:
    """Edit the number that failed if it serves nothing else, and otherwise the argument."""
    assert slot.value
    leaves = leaves_of(slot.value, variant, widening.widest.__name__)
    if len(leaves) == 1 and isinstance(leaves[0].node, ast.Dict):
        return tables.in_table(variant, miss, widening, slot, leaves[0])
    numbers = [leaf.number for leaf in leaves if leaf.number is not None]
    same = [leaf for leaf in leaves if miss.has_printed(leaf.number, widening)]
    is_read = len(numbers) == len(leaves)
    if not same and (is_read or widening.new in numbers):
        raise ChangedError(slot, widening)
    if not (same or slot.call or _names_a_limit(slot.value, variant)):
        raise RefusedError(f"line {slot.value.lineno} has no fixed limit on its right")
    if is_read and (table := tables.as_table(variant, miss, widening, slot)):
        return table
    if len(same) == 1 and _is_editable(same[0], variant, slot):
        return Choice(widening, slot, {}, same[0].node, guards=same[0].guards)
    scope = scopes_of(slot.value, variant.file.source.tree)[0]
    behind = [*sources_of(slot.value, scope), *(test for leaf in leaves for test, _ in leaf.guards)]
    names = {name for each in behind for name in names_in(each)}
    if isinstance(scope, Function) and names & loop_names(scope):
        raise RefusedError("the tolerance changes in a loop, and no one number of it is to blame")
    deciding = names.intersection(arguments_of(variant.function))
    selector = _selector(variant, slot, is_uniform=deciding <= set(variant.by_dtype or ()))
    if len(leaves) == len(same) == 1 and not slot.call and _is_local(same[0], variant):
        return Choice(widening, slot, selector, same[0].node)  # an assert has no room for it
    is_wider = widening.widest([*numbers, widening.new]) != widening.new
    is_number = is_read or _is_number(slot, miss, leaves)
    has_table = any(isinstance(leaf.node, ast.Dict) for leaf in leaves)
    if not is_number and (is_wider or slot.is_decorator or (has_table and not selector)):
        raise RefusedError("the tolerance may be a table, or wider elsewhere, and can't be read")
    keeps_old = is_wider or (is_number and not is_read and not selector)
    return Choice(widening, slot, selector, slot.value, keeps_old=keeps_old)


def _is_editable(leaf: Leaf, variant: Variant, slot: Slot) -> bool:
    """A platform's test is written only where the comparison is, and so runs only with it."""
    return is_dedicated(leaf, variant) and not (variant.on_platform and leaf.node is not slot.value)


def _is_local(leaf: Leaf, variant: Variant) -> bool:
    scope = scopes_of(leaf.node, variant.file.source.tree)[0]
    return scope is variant.function and not leaf.is_shared


def _names_a_limit(node: ast.expr, variant: Variant) -> bool:
    """The right of `after < before` is a result, and that of `sqnr > self.threshold` is not."""
    code = ast.unparse(node)
    return code in arguments_of(variant.function) or bool(ANY_TOLERANCE.search(code.split(".")[-1]))


def _is_number(slot: Slot, miss: Miss, leaves: Sequence[Leaf]) -> bool:
    """A wrapper may take a table, and torch takes `None`."""
    is_direct = slot.is_known and not (slot.callee or slot.takes_none or slot.is_decorator)
    is_scalar = miss.form not in (AssertionForm.NUMPY, AssertionForm.TORCH) or is_direct
    return all(
        leaf.number is not None
        or isinstance(leaf.node, ast.BinOp)
        or (is_scalar and not isinstance(leaf.node, ast.Constant | ast.Dict))
        for leaf in leaves
    )


def _added(variant: Variant, miss: Miss, widening: Widening, slot: Slot) -> Choice:
    """The call doesn't name this tolerance."""
    if slot.starred:
        return _starred(variant, miss, widening, slot, slot.starred[-1])
    if not _takes(slot):
        raise RefusedError(f"nothing shows that {slot.name} takes `{slot.keyword}`")
    if (
        miss.form is AssertionForm.ALMOST_EQUAL
        and widening.keyword == "delta"
        and "places" in miss.printed
    ):
        return _for_places(variant, miss, widening, slot)
    default = _default(slot)
    number = Leaf(default).number if default else _APPROX_DEFAULTS.get(slot.keyword)
    is_off = slot.keyword == "rel" and slot.beside("abs").value  # `abs` alone switches it off
    if is_off or (number is not None and not miss.has_printed(number, widening)):
        raise ChangedError(slot, widening)
    if table := tables.as_table(variant, miss, widening, slot):
        return table
    rest = _rest(miss, widening, slot)
    return Choice(widening, slot, _selector(variant, slot, is_uniform=rest != "None"), rest=rest)


def _rest(miss: Miss, widening: Widening, slot: Slot) -> str:
    """Return what stands for the default. Only the libraries that take `None` have several."""
    if default := _default(slot):
        return "None" if _is_none(default) else spelt(widening.old, slot.keyword)
    takes_none = slot.takes_none or miss.form in (AssertionForm.TORCH, AssertionForm.APPROX)
    return "None" if takes_none else spelt(widening.old, slot.keyword)


def _starred(
    variant: Variant, miss: Miss, widening: Widening, slot: Slot, table: ast.expr
) -> Choice:
    """The tolerances come as `**table`."""
    entry = ast.copy_location(ast.Subscript(table, ast.Constant(slot.keyword)), table)
    leaves = leaves_of(entry, variant, widening.widest.__name__)
    if len(leaves) == 1 and miss.has_printed(leaves[0].number, widening):
        if _is_editable(leaves[0], variant, slot):
            return Choice(widening, slot, {}, leaves[0].node, guards=leaves[0].guards)
        key = f"{variant.file.style.quote}{slot.keyword}{variant.file.style.quote}"
        if variant.selector == {} and not isinstance(table, ast.Dict):
            return Choice(
                widening, slot, {}, table, key, f"**{code_of(table, variant.file.source)}"
            )
    raise RefusedError("the comparison takes its tolerances from `**`, with no entry of its own")


def _partner(variant: Variant, miss: Miss, choice: Choice) -> list[Choice]:
    """Mend the other keyword: torch wants both, unittest one, and `abs` alone turns `rel` off."""
    slot = choice.slot
    if "places" in miss.printed and slot.keyword == "delta" and not slot.replaces:
        other, unset = slot.beside("places"), Widening("places", 0, 0)
        return (
            [Choice(unset, other, choice.selector, other.value, form="None")] if other.value else []
        )
    if (
        miss.form is AssertionForm.APPROX
        and slot.keyword == "abs"
        and not (slot.value or choice.node)
    ):
        name, value = "rel", _APPROX_DEFAULTS["rel"]
    elif miss.form is AssertionForm.TORCH and slot.keyword in miss.printed:
        name, value = next(each for each in miss.printed.items() if each[0] != slot.keyword)
    else:
        return []
    other, kept = slot.beside(name), Widening(name, value, value)
    if choice.node is not slot.value:  # a number that was given, so its partner was too
        return []
    if other.value:
        is_unset = any(_is_none(leaf.node) for leaf in leaves_of(other.value, variant, "max"))
        return [Choice(kept, other, choice.selector, other.value)] if is_unset else []
    default = _default(other)
    if (default and not _is_none(default)) or (other.callee and not _takes(other)):
        return []
    return [Choice(kept, other, choice.selector, rest="None")]


def _for_places(variant: Variant, miss: Miss, widening: Widening, slot: Slot) -> Choice:
    """`delta` is finer than `places`, and takes its place. The two can't be given together."""
    places = slot.beside("places").value
    leaves = leaves_of(places, variant, "min") if places else []
    if slot.callee or any(leaf.number != miss.printed["places"] for leaf in leaves):
        raise RefusedError("`places` no longer matches the log, or can't make way for `delta`")
    is_last = places is None or (slot.call and places not in slot.call.args[:-1])
    if variant.selector == {} and is_last and not variant.on_platform:
        return Choice(widening, replace(slot, replaces=places), {})
    if widening.growth > 2:  # it rounds up to what one place fewer allows
        raise RefusedError("`delta` can't take the place of `places` here")
    return Choice(widening, slot, _selector(variant, slot), rest="None")


def _unscaled(miss: Miss, widening: Widening, slot: Slot, steps: Sequence[SourceFrame]) -> Widening:
    """The message has a multiple of the figure, so only the logged source shows it unchanged."""
    given = slot.value or _default(slot)
    number = Leaf(given).number if given else None
    is_shown = all(step.is_shown for step in steps if slot.call in list(ast.walk(step.statement)))
    if not (number and is_shown and miss.form is AssertionForm.NUMPY):
        raise RefusedError(
            f"{slot.name} scales `{slot.keyword}`, and the log doesn't show from what"
        )
    return replace(widening, old=number, new=round_up(number * widening.growth))


def _selector(variant: Variant, slot: Slot, *, is_uniform: bool = False) -> Selector:
    """The dtype is enough only if all of its cases have one tolerance. Else it may tighten some."""
    selector = variant.by_dtype if is_uniform and variant.by_dtype is not None else variant.selector
    if selector is None or (selector and slot.is_decorator):
        why = "firstfail can't write a condition that picks only this one"
        if variant.unread:
            why = f"firstfail can't tell which argument `{variant.unread[0]}` in the id stands for"
        raise RefusedError(f"the test's other cases may use this tolerance too, and {why}")
    return selector


def _takes(slot: Slot) -> bool:
    if slot.callee is None:
        return slot.is_known
    return bool(slot.callee.args.kwarg) or slot.keyword in arguments_of(slot.callee)


def _default(slot: Slot) -> ast.expr | None:
    if slot.callee is None:
        return None
    spec = slot.callee.args
    pairs = [
        *zip(reversed([*spec.posonlyargs, *spec.args]), reversed(spec.defaults), strict=False),
        *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
    ]
    return next((value for each, value in pairs if each.arg == slot.keyword), None)


def _is_none(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is None

"""Choose, for one failure, the narrowest place in the source to give a wider tolerance."""

import ast
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.core.base.errors import RefusedError
from bot.core.edit.python import Function, last_name
from bot.core.edit.short.selectors import Selector
from bot.core.loosen import calls
from bot.core.loosen.calls import Slot, Step
from bot.core.loosen.figures import Form, Miss, Widening
from bot.core.loosen.literals import Leaf, is_dedicated, leaves_of
from bot.core.loosen.variants import Variant, same_value

_OVERRIDES = ("precisionOverride", "toleranceOverride")
_APPROX_DEFAULT = 1e-6


@dataclass(frozen=True, slots=True)
class Choice:
    """Exactly one of `node`, `table` and `slot.call` takes the new value."""

    widening: Widening
    slot: Slot
    selector: Selector
    """When it applies. Empty for always."""
    node: ast.expr | None = None
    """An expression to replace."""
    table: tuple[ast.expr, str] | None = None
    """A table by dtype, or a number that becomes one, and the key to add."""
    partner: tuple[str, float] | None = None
    """Another keyword that must then be given too, with the value that it had by default."""


def choose(variant: Variant, steps: Sequence[Step], miss: Miss) -> Choice:
    """Take the first of the miss's options that the source has a place for."""
    refusals = []
    for widening in miss.options:
        try:
            return _override(variant, miss, widening) or _choose(variant, steps, miss, widening)
        except RefusedError as refusal:
            refusals.append(refusal)
            if isinstance(refusal, _ChangedError) and miss.form is not Form.APPROX:
                break
    raise refusals[0]


class _ChangedError(RefusedError):
    """The source gives another tolerance than the one that failed."""


def _choose(variant: Variant, steps: Sequence[Step], miss: Miss, widening: Widening) -> Choice:
    if steps:
        slot = calls.slot_of(steps, miss.form, widening.keyword, variant.selector == {})
    else:
        slot = calls.decorator_slot(variant.function, widening.keyword)
    if slot.value is None:
        return _added(variant, miss, widening, slot)
    holders = (step.function for step in steps if slot.value in ast.walk(step.function))
    leaves = leaves_of(slot.value, variant, next(holders, variant.function))
    for leaf in leaves if len(leaves) == 1 else ():
        if isinstance(leaf.node, ast.Dict) and not leaf.is_shared:
            return _in_table(variant, miss, widening, slot, leaf.node)
    same = [leaf for leaf in leaves if _is_printed(leaf.number, widening, miss)]
    if not same and all(leaf.number is not None for leaf in leaves):
        raise _changed(slot, widening)
    if table := _as_table(variant, miss, slot):
        return Choice(widening, slot, {}, table=table)
    if len(same) == 1 and _is_editable(same[0], variant, slot):
        return Choice(widening, slot, {}, same[0].node)
    return Choice(widening, slot, _selector(variant, slot), slot.value)


def _is_editable(leaf: Leaf, variant: Variant, slot: Slot) -> bool:
    """A platform's test is written only where the comparison is, and so runs only with it."""
    return is_dedicated(leaf, variant) and not (variant.on_platform and leaf.node is not slot.value)


def _added(variant: Variant, miss: Miss, widening: Widening, slot: Slot) -> Choice:
    """The call leaves this tolerance to its default."""
    if any(not each.arg for each in (slot.call.keywords if slot.call else ())):
        raise RefusedError("the comparison takes its tolerances from `**`, which can't be read")
    if miss.form is Form.ALMOST_EQUAL and widening.keyword == "delta" and "places" in miss.printed:
        return _for_places(variant, miss, widening, slot)
    default = _default(slot.callee, slot.keyword)
    if default is not None and not _is_printed(default, widening, miss):
        raise _changed(slot, widening)
    partner = None
    if miss.form is Form.TORCH and slot.keyword in miss.printed:
        other = "atol" if slot.keyword == "rtol" else "rtol"
        is_given = calls.argument(slot, other) or _default(slot.callee, other) is not None
        partner = None if is_given else (other, miss.printed[other])
    if miss.form is Form.APPROX:
        partner = _for_approx(widening, slot)
    if table := _as_table(variant, miss, slot):
        return Choice(widening, slot, {}, table=table)
    return Choice(widening, slot, _selector(variant, slot), partner=partner)


def _for_places(variant: Variant, miss: Miss, widening: Widening, slot: Slot) -> Choice:
    """`delta` is finer than `places`, and takes its place. The two can't be given together."""
    places = calls.argument(slot, "places")
    is_last = places is None or (slot.call and places not in slot.call.args[:-1])
    if slot.callee or variant.selector != {} or variant.on_platform or not is_last:
        raise RefusedError("`delta` can't take the place of `places` here")
    if isinstance(places, ast.Constant) and places.value != miss.printed["places"]:
        raise _changed(slot, miss.options[-1])
    return Choice(widening, replace(slot, replaces=places), {})


def _for_approx(widening: Widening, slot: Slot) -> tuple[str, float] | None:
    """Given only `abs`, it has no relative tolerance. So adding `abs` must bring the default."""
    if widening.keyword == "abs":
        return None if calls.argument(slot, "rel") else ("rel", _APPROX_DEFAULT)
    if calls.argument(slot, "abs") or not math.isclose(widening.old, _APPROX_DEFAULT, rel_tol=0.06):
        raise _changed(slot, widening)
    return None


def _in_table(
    variant: Variant, miss: Miss, widening: Widening, slot: Slot, table: ast.Dict
) -> Choice:
    """The project's wrapper looks the arrays' dtype up, and has a default for a missing one."""
    entries = [(key, value) for key, value in zip(table.keys, table.values, strict=True) if key]
    dtype = miss.dtype or variant.inputs.get("dtype", "").rpartition(".")[2]
    own = [value for key, value in entries if dtype and same_value(dtype, key)]
    same = [v for v in own or table.values if _is_printed(Leaf(v).number, widening, miss)]
    if len(same) == 1 and (own or not dtype):
        return Choice(widening, slot, {}, same[0])
    if own and Leaf(own[0]).number is not None:
        raise _changed(slot, widening)
    module = next((ast.unparse(k.value) for k, _ in entries if isinstance(k, ast.Attribute)), None)
    if own or not (dtype and module) or variant.on_platform:
        return Choice(widening, slot, _selector(variant, slot), slot.value)
    return Choice(widening, slot, {}, table=(table, f"{module}.{dtype}"))


def _as_table(variant: Variant, miss: Miss, slot: Slot) -> tuple[ast.expr, str] | None:
    """CuPy's decorators run a test for many dtypes, and take a table with a `default`."""
    numpy = variant.file.module.imported_as("numpy")
    is_cupy = slot.is_decorator and slot.call and last_name(slot.call).startswith("numpy_cupy_")
    if not (is_cupy and slot.call and miss.dtype and numpy) or variant.on_platform:
        return None
    return slot.value or slot.call, f"{numpy}.{miss.dtype}"


def _override(variant: Variant, miss: Miss, widening: Widening) -> Choice | None:
    """PyTorch's decorators hold for a whole test, so they are edited only if it compares once."""
    function, dtype = variant.function, variant.inputs.get("dtype")
    asserts = sum(
        last_name(n).startswith("assert") for n in ast.walk(function) if isinstance(n, ast.Call)
    )
    for decorator in function.decorator_list if dtype and asserts == 1 else ():
        match decorator:
            case ast.Call(args=[ast.Dict() as table]) if last_name(decorator) in _OVERRIDES:
                for key, value in zip(table.keys, table.values, strict=True):
                    if key and same_value(dtype or "", key) and (own := _part(value, widening)):
                        slot = Slot(decorator, widening.keyword, own, is_decorator=True)
                        if (Leaf(own).number or 0) >= widening.new:
                            raise _changed(slot, widening)
                        if (
                            _is_printed(Leaf(own).number, widening, miss)
                            and not variant.on_platform
                        ):
                            return Choice(widening, slot, {}, own)
    return None


def _part(entry: ast.expr, widening: Widening) -> ast.expr | None:
    if not isinstance(entry, ast.Call):
        return entry if widening.keyword == "atol" else None
    parts = dict(zip(("atol", "rtol"), entry.args, strict=False))
    return (parts | {each.arg or "": each.value for each in entry.keywords}).get(widening.keyword)


def _selector(variant: Variant, slot: Slot) -> Selector:
    if variant.selector is None or (variant.selector and slot.is_decorator):
        raise RefusedError(
            "the tolerance serves the test's other parameters too, and can't tell them apart"
        )
    return variant.selector


def _default(function: Function | None, name: str) -> float | None:
    if function is None:
        return None
    spec = function.args
    pairs = [
        *zip(reversed([*spec.posonlyargs, *spec.args]), reversed(spec.defaults), strict=False),
        *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
    ]
    return next((Leaf(value).number for each, value in pairs if each.arg == name and value), None)


def _is_printed(value: float | None, widening: Widening, miss: Miss) -> bool:
    """`pytest.approx` prints two digits of its tolerance, and NumPy six."""
    slack = 0.06 if miss.form is Form.APPROX else 1e-5
    return value is not None and math.isclose(value, widening.old, rel_tol=slack)


def _changed(slot: Slot, widening: Widening) -> _ChangedError:
    return _ChangedError(
        f"the source no longer matches the log, where `{slot.keyword}` was {widening.old:.3g}"
    )

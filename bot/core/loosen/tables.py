"""Choose an entry in a table of tolerances by dtype, as JAX, CuPy and PyTorch have."""

import ast

from bot.core.base.errors import RefusedError
from bot.core.edit.python import arguments_of, dotted, last_name
from bot.core.edit.splice import code_of
from bot.core.loosen.calls import Slot
from bot.core.loosen.figures import AssertionForm, Miss, Widening, spelt
from bot.core.loosen.literals import Leaf
from bot.core.loosen.model import ChangedError, Choice
from bot.core.loosen.variants import Variant, same_value

_OVERRIDES = ("precisionOverride", "toleranceOverride")
_WIDEST_DEFAULT = {"float32": 3e-4, "complex64": 3e-4, "float64": 1e-8, "complex128": 1e-8}
"""Half of the type's digits. JAX compares bfloat16 as float32, which a wider default betrays."""


def in_table(variant: Variant, miss: Miss, widening: Widening, slot: Slot, leaf: Leaf) -> Choice:
    """Edit a table of tolerances by dtype.

    The project's wrapper looks the arrays' dtype up, and has a default for a missing one.
    """
    assert isinstance(leaf.node, ast.Dict) and slot.value
    pairs = zip(leaf.node.keys, leaf.node.values, strict=True)
    entries, dtype = {key: Leaf(value) for key, value in pairs if key}, _dtype(variant, miss)
    module = next((ast.unparse(k.value) for k in entries if isinstance(k, ast.Attribute)), None)
    default = [entries[key] for key in entries if same_value("'default'", key)]
    module = module or (_numpy(variant) if default else None)
    is_by_dtype = dtype and module
    own = [key for key in entries if not is_by_dtype or same_value(dtype, key)]
    same = [key for key in own if miss.has_printed(entries[key].number, widening)]
    if own and not same:
        raise ChangedError(slot, widening)
    is_default = any(miss.has_printed(each.number, widening) for each in default)
    if len(same) != 1 and not (is_by_dtype and (is_default or _may_add(variant, miss, widening))):
        raise RefusedError("the message doesn't show which of the table's entries failed")
    key = ast.unparse(same[0]) if same else f"{module}.{dtype}"
    if leaf.is_shared or (variant.on_platform and leaf.node is not slot.value):
        rest = f"**{code_of(slot.value, variant.file.source)}"
        return Choice(widening, slot, {}, slot.value, key, rest)
    if same:
        return Choice(widening, slot, {}, entries[same[0]].node)
    return Choice(widening, slot, {}, leaf.node, key)


def as_table(variant: Variant, miss: Miss, widening: Widening, slot: Slot) -> Choice | None:
    """Start a table for a test of many dtypes. CuPy's has a `default`, and JAX's needs none."""
    numpy, dtype, quote = _numpy(variant), _dtype(variant, miss), variant.file.style.quote
    if not any("dtype" in name for name in arguments_of(variant.function)):
        return None
    if slot.is_decorator and slot.name.startswith("numpy_cupy_"):
        if not (numpy and miss.dtype):
            raise RefusedError("the message doesn't show which dtype failed")
        old = code_of(slot.value, variant.file.source) if slot.value else spelt(widening.old)
        rest = f"{quote}default{quote}: {old}"
        return Choice(widening, slot, {}, slot.value, f"{numpy}.{dtype}", rest)
    is_unset = numpy and slot.is_jax(variant.file.module) and not slot.value
    if is_unset and dtype != "bfloat16" and _may_add(variant, miss, widening):
        return Choice(widening, slot, {}, key=f"{numpy}.{dtype}")
    return None


def in_override(variant: Variant, miss: Miss, widening: Widening) -> Choice | None:
    """Edit PyTorch's tolerance decorator, which covers a whole test, if that compares once."""
    function, dtype = variant.function, variant.inputs.get("dtype")
    calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)]
    asserts = [dotted(call) for call in calls if last_name(call).startswith("assert")]
    overrides = [call for call in calls if last_name(call) in _OVERRIDES and call.args]
    if not dtype or asserts != ["self.assertEqual"] or len(overrides) != 1:
        return None
    [call], table = overrides, overrides[0].args[0]
    if (
        not isinstance(table, ast.Dict)
        or not all(table.keys)
        or miss.form is not AssertionForm.TORCH
    ):
        return None
    slot, pairs = (
        Slot(call, widening.keyword, table, is_decorator=True),
        zip(table.keys, table.values, strict=True),
    )
    if entry := next((value for key, value in pairs if key and same_value(dtype, key)), None):
        number = Leaf(own).number if (own := _part(entry, widening)) else None
        if (number or 0) >= widening.new:
            raise ChangedError(slot, widening)
        is_editable = miss.has_printed(number, widening) and not variant.on_platform
        return Choice(widening, slot, {}, own) if is_editable else None
    model = table.values[0] if table.values else None
    if variant.on_platform or not model or not _part(model, widening):
        return None
    both = {name: spelt(old) for name, old in miss.printed.items()} | {widening.keyword: "{}"}
    form = f"{dotted(model)}(atol={both['atol']}, rtol={both['rtol']})"
    return Choice(
        widening, slot, {}, table, dtype, form=form if isinstance(model, ast.Call) else "{}"
    )


def _part(entry: ast.expr, widening: Widening) -> ast.expr | None:
    if not isinstance(entry, ast.Call):
        return entry if widening.keyword == "atol" else None
    parts = dict(zip(("atol", "rtol"), entry.args, strict=False))
    return (parts | {each.arg or "": each.value for each in entry.keywords}).get(widening.keyword)


def _dtype(variant: Variant, miss: Miss) -> str:
    given = _given_dtype(variant)
    return given if (given, miss.dtype) == ("bfloat16", "float32") else miss.dtype or given


def _given_dtype(variant: Variant) -> str:
    return variant.inputs.get("dtype", "").strip("'").rpartition(".")[2]


def _may_add(variant: Variant, miss: Miss, widening: Widening) -> bool:
    """Whether a new entry for the dtype is the one that the wrapper will look up."""
    dtype = _dtype(variant, miss)
    is_likely = dtype == _given_dtype(variant) or widening.old <= _WIDEST_DEFAULT.get(dtype, 1)
    return bool(dtype) and is_likely


def _numpy(variant: Variant) -> str | None:
    return variant.file.module.imported_as("numpy") or variant.file.module.imported_as("cupy")

"""Read a test's arguments from the name that PyTorch gives it, such as `test_mm_n_4_cuda_int8`."""

import ast
import re

from bot.core.edit.modules import Module
from bot.core.edit.python import Function, arguments_of, dotted, last_name
from bot.core.edit.short.constants import NotLiteralError, items_of, value_of
from bot.core.edit.short.parameters import ParameterRow, crossed, inputs_of, row_of
from bot.core.edit.short.selectors import Selector

_UTILS = "torch.testing._internal.common_utils"
_DTYPE = r"(?:b?float|u?int|complex)\d+(?:_e\dm\d[a-z]*)?|bool"
_ALIASES = {
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "cfloat": "complex64",
    "cdouble": "complex128",
}


def by_parameters(function: Function, module: Module, ending: str) -> Selector | None:
    """Return None if the def has no such decorator. Their names are joined from the top down."""
    if not (marks := _marks(function, module)):
        return None
    rows = crossed([_column(mark, module, ending) for mark in marks], "".join)
    return inputs_of(rows, function, ending, glob=False)


def by_device(function: Function, module: Module, ending: str, device: str) -> Selector:
    """Select a test by the device and dtype that a device class adds to its name.

    The test's `device` is `cuda:0`, so the selector asks for `self.device_type`, which is `cuda`.
    """
    found = re.fullmatch(rf"(.*)_{re.escape(device)}(?:_({_DTYPE}))?", ending)
    if not found or module.imported_as("torch") != "torch":
        raise NotLiteralError
    parameters = by_parameters(function, module, found[1])
    dtype = {"dtype": (f"torch.{found[2]}",)} if found[2] else {}
    told = {"self", "device", *dtype, *(parameters or ())}
    arguments = arguments_of(function)
    if (found[1] and not parameters) or set(arguments) != told:
        raise NotLiteralError
    return {"self.device_type": (repr(device),), **(parameters or {}), **dtype}


def _marks(function: Function, module: Module) -> list[ast.Call]:
    bound = {each.bound: each.target for each in module.imports}
    marks = []
    for decorator in function.decorator_list:
        first, dot, rest = dotted(decorator).partition(".")
        if f"{bound.get(first)}{dot}{rest}" == f"{_UTILS}.parametrize":
            if (
                not isinstance(decorator, ast.Call)
                or len(decorator.args) != 2
                or decorator.keywords
            ):
                raise NotLiteralError
            marks.append(decorator)
    return marks


def _column(mark: ast.Call, module: Module, ending: str) -> list[ParameterRow]:
    names = re.findall(r"\w+", str(value_of(mark.args[0], module)))
    try:
        items = items_of(mark.args[1], module)
    except NotLiteralError:
        # A list such as `_DEVICES` is made at run time, but only a string is printed as a word.
        words = re.findall(rf"_{names[0]}_([a-z]+)(?=_|$)", ending) if len(names) == 1 else []
        if len(words) != 1 or words[0] in ("inf", "nan"):
            raise
        items = [ast.Constant(words[0])]
    return [_row(at, item, names, module) for at, item in enumerate(items)]


def _row(at: int, item: ast.expr, names: list[str], module: Module) -> ParameterRow:
    own_name = None
    if isinstance(item, ast.Call) and last_name(item) == "subtest" and len(item.args) == 1:
        given = (value_of(each.value, module) for each in item.keywords if each.arg == "name")
        own_name, item = next(given, None), item.args[0]
    values = [item] if len(names) == 1 else items_of(item, module)
    if len(values) != len(names):
        raise NotLiteralError
    case = dict(zip(names, values, strict=True))
    printed = own_name or "_".join(_printed(at, *each, module) for each in case.items())
    return row_of((f"_{printed}",), case, module)


def _printed(at: int, name: str, node: ast.expr, module: Module) -> str:
    package, _, attribute = dotted(node).partition(".")
    dtype = _ALIASES.get(attribute, attribute)
    if package == "torch" and isinstance(node, ast.Attribute) and re.fullmatch(_DTYPE, dtype):
        return dtype
    try:
        value = value_of(node, module)
    except NotLiteralError:
        return f"{name}{at}"
    is_shown = isinstance(value, int | float | str)
    return f"{name}_{str(value).replace('.', '_')}" if is_shown else f"{name}{at}"

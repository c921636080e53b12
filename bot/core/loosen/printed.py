"""Turn the arguments that pytest printed for a failing test into code."""

import re
from collections.abc import Iterator, Mapping

from bot.core.edit.modules import Module

_DTYPE = r"b?(?:float|complex|u?int|bool)\w*"
_TORCH = re.compile(rf"torch\.({_DTYPE})")
_NUMPY = re.compile(rf"(?:<class 'numpy\.|dtype\(')({_DTYPE})'[>)]")
_DEVICE = re.compile(r"device\(type=('\w+')(?:, index=\d+)?\)")


def printed_inputs(printed: Mapping[str, str], module: Module) -> Iterator[tuple[str, str]]:
    """Yield each dtype, device and string as the two sides of an `==` that the module can run."""
    for name, value in printed.items():
        if device := _DEVICE.fullmatch(value):
            yield f"{name}.type", device[1]
        elif re.fullmatch(r"'\w+'", value):
            yield name, value
        for library, pattern in (("torch", _TORCH), ("numpy", _NUMPY)):
            if (dtype := pattern.fullmatch(value)) and (alias := module.imported_as(library)):
                yield name, f"{alias}.{dtype[1]}"

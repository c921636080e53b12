"""Read the arguments that pytest prints above a failing test's source."""

import re
from collections.abc import Iterator, Mapping, Sequence

from bot.core.edit.modules import Module

_SOURCE = re.compile(r" {4,}(?:@|(?:async )?def )")
_ARGUMENT = re.compile(r"(?:^|, )(\w+) = (.*?)(?=, \w+ = |$)")
_DTYPE = r"b?(?:float|complex|u?int|bool)\w*"
_TORCH = re.compile(rf"torch\.({_DTYPE})")
_NUMPY = re.compile(rf"(?:<class 'numpy\.|dtype\(')({_DTYPE})'[>)]")
_DEVICE = re.compile(r"device\(type=('\w+')(?:, index=\d+)?\)")


def arguments_in(traceback: Sequence[str]) -> dict[str, str]:
    """Return the `repr` of each argument of the outermost frame."""
    end = next((at for at, line in enumerate(traceback) if _SOURCE.match(line)), 0)
    return dict(pair for line in traceback[:end] for pair in _ARGUMENT.findall(line))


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

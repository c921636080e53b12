"""Small libraries for the cases. NumPy and torch are stand-ins that print the real messages."""

NUMPY = """
import sys

float32, float64, testing = "float32", "float64", sys.modules[__name__]
ndarray, bool_, isscalar = type("ndarray", (), {}), bool, lambda each: True  # for `approx`

def assert_allclose(got, want, rtol=1e-7, atol=0, dtype="float64", shown=5):
    got, want = (each if isinstance(each, list) else [each] for each in (got, want))
    off = [(g, w) for g, w in zip(got, want) if not abs(g - w) <= atol + rtol * abs(w)]
    if not off:
        return
    ending = "" if dtype == "float64" else f", dtype={dtype}"
    raise AssertionError("\\n".join([
        f"\\nNot equal to tolerance rtol={rtol:g}, atol={atol:g}\\n",
        f"Mismatched elements: {len(off)} / {len(got)} ({len(off) / len(got):.0%})",
        "Mismatch at indices:",
        *(f" [{n}]: {g} (ACTUAL), {w} (DESIRED)" for n, (g, w) in enumerate(off[:shown])),
        f"Max absolute difference among violations: {max(abs(g - w) for g, w in off):.8e}",
        "Max relative difference among violations: "
        f"{max((abs(g / w - 1) for g, w in off if w), default=float('inf')):.8e}",
        *(
            f"{name}: array({str(own[:shown]).replace(']', ', ...]' if own[shown:] else ']')}"
            f"{ending})"
            for name, own in ((" ACTUAL", got), (" DESIRED", want))
        ),
    ]))
"""

TORCH = """
import sys

float16, float32, testing = "float16", "float32", sys.modules[__name__]

def assert_close(got, want, *, rtol=None, atol=None):
    if (rtol is None) != (atol is None):
        raise ValueError("Both 'rtol' and 'atol' must be either specified or omitted")
    rtol, atol = (1.3e-6, 1e-5) if rtol is None else (rtol, atol)
    error = abs(got - want)
    if error > atol + rtol * abs(want):
        raise AssertionError(
            "Tensor-likes are not close!\\n\\nMismatched elements: 1 / 8 (12.5%)\\n"
            f"Greatest absolute difference: {error} at index (0,) (up to {atol} allowed)\\n"
            f"Greatest relative difference: {error / want if want else float('inf')} "
            f"at index (0,) (up to {rtol} allowed)"
        )

class tensor(float):
    def __repr__(self):
        return f"tensor({self:.4f})"
"""

HELPERS = """
import numpy as np

def _compare(got, want, atol=None, rtol=None, dtype=None):
    given = {"atol": atol, "rtol": rtol}
    np.testing.assert_allclose(got, want, dtype=dtype, **given)

def _entry(dtype, table):
    table = {} if table is None else table
    return table.get(dtype, table.get("default", 1e-9)) if isinstance(table, dict) else table

def assertAllClose(got, want, dtype=np.float64, atol=None, rtol=None):
    atol = _entry(dtype, atol)
    rtol = _entry(dtype, rtol)
    _compare(got, want, atol=atol, rtol=rtol, dtype=dtype)

def numpy_cupy_allclose(rtol=1e-7, atol=0):
    def decorate(test):
        def compared():
            for dtype in (np.float32, np.float64):
                assertAllClose(test(dtype), 1, dtype, atol, rtol)
        return compared
    return decorate

def hidden_close(got, want, tol=1e-6):
    __tracebackhide__ = True
    np.testing.assert_allclose(got, want, rtol=0, atol=tol)

def fixed_close(got, want):
    __tracebackhide__ = True
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-6)

def capped(got, want, atol=1e-6):
    np.testing.assert_allclose(got, want, rtol=0, atol=min(atol, 1e-6))

def scaled(got, want, atol):
    np.testing.assert_allclose(got, want, rtol=0, atol=atol * 4)
"""

FILES = {
    "venv/site-packages/numpy.py": NUMPY,
    "venv/site-packages/torch.py": TORCH,
    "helpers.py": HELPERS,
    "pyproject.toml": "[tool.ruff]\nline-length = 120\n[tool.ruff.format]\n",
}
HEADER = """\
import unittest
import helpers as jtu
import numpy as np
import pytest
import torch
from absl.testing import parameterized
from numpy import assert_allclose
from pytest import approx, mark
"""

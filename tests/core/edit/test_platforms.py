"""The ready platforms: which jobs they claim, and what their conditions answer."""

import sys

import pytest

from bot.core.base.tickets import Ticket
from bot.core.config.platforms import Platform
from bot.core.config.read import read_config
from bot.core.edit import editing
from bot.core.ledger.model import Skip
from bot.edges import shipped
from tests.support import skip_cases as cases
from tests.support.skipping import Files, as_bytes, run_scripts

READY = read_config(None, shipped.defaults()).platforms

TORCH = """
    import os
    from types import SimpleNamespace as Bag

    hip, name = os.environ["HIP"] or None, os.environ["DEVICE"]
    version = Bag(hip=hip, cuda=None if hip else "12.8")
    cuda = Bag(is_available=lambda: bool(name))
    if name:
        cuda.get_device_name = lambda index: name
        cuda.get_device_properties = lambda index: Bag(gcnArchName=name)
"""


@pytest.mark.parametrize(
    ("job", "platforms"),
    [
        ("test (3.12, windows-latest)", "windows"),
        ("win-vs2022-cuda12.6-py3 / test", "windows cuda"),
        ("build (x86_64-apple-darwin)", "macos"),
        ("wheels (cp312, macosx_arm64)", "macos arm64"),
        ("test (ubuntu-24.04-arm)", "linux arm64"),
        (
            "linux-jammy-rocm-py3.10-mi300 / test (1, 6, linux.rocm.gpu.gfx942.1)",
            "linux rocm mi300",
        ),
        ("test (MI250X)", "mi200"),
        ("test (cu128, A100-80GB)", "cuda a100"),
        ("linux.g5.4xlarge.nvidia.gpu (a10g)", "linux cuda a10g"),
        ("unit (l40s)", "l40s"),
        ("test-gh200", ""),
        ("test (no-cuda)", ""),
        ("barracuda, twine, unwind, machine, warm-up, ship, test4, level4, posx, procmon", ""),
    ],
)
def test_job_names(job, platforms):
    assert {name for name in READY if READY[name].runs(job)} == set(platforms.split())


def holding(folder, platforms, **variables):
    source = cases.LOOP.replace(b'("tan",', repr(tuple(platforms)).encode() + b' + ("tan",')
    files = Files({"test_a.py": source})
    ticket = Ticket.parse("#1")
    skips = [Skip(f"test_a.py::TestA::test_{name}", ticket, "x", (name,)) for name in platforms]
    files.apply(editing.add(files, (), skips, platforms))
    files["torch.py"] = as_bytes(TORCH if variables else "raise ImportError")
    outcomes = run_scripts(files.write(folder / "repo"), ["test_a.py"], **variables)
    assert len(outcomes) > len(platforms)
    return {
        name for name in platforms if outcomes[f"test_a.py::TestA::test_{name}"][0] == "skipped"
    }


@pytest.mark.parametrize(
    ("variables", "gpus"),
    [
        ({}, set()),
        ({"HIP": "", "DEVICE": ""}, set()),
        ({"HIP": "", "DEVICE": "NVIDIA A100-SXM4-80GB"}, {"cuda", "a100"}),
        ({"HIP": "", "DEVICE": "NVIDIA L40S"}, {"cuda", "l40s"}),
        ({"HIP": "6.4", "DEVICE": "gfx942:sramecc+:xnack-"}, {"rocm", "mi300"}),
    ],
)
def test_conditions_with_an_imitation_of_torch(tmp_path, variables, gpus):
    system = {"linux": "linux", "win32": "windows", "darwin": "macos"}[sys.platform]
    assert holding(tmp_path, READY, **variables) - {"arm64"} == {system, *gpus}


def test_any_expression_and_any_name_can_be_a_platform(tmp_path):
    platforms = {
        "a-b": Platform(when="(\n  1  # one\n  and 'µ'\n)"),
        "a_b": Platform(when="0  # never"),
        "é x": Platform(when="os.path.sep", imports=("os.path", "json")),
    }
    assert holding(tmp_path, platforms) == {"a-b", "é x"}

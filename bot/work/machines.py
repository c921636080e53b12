"""Tell which platforms a job ran on, from its name, its runner labels and its workflow's name."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.core.config.platforms import Platforms, holds, with_families
from bot.core.ledger.model import Skip
from bot.core.runs.model import Job

SYSTEMS = frozenset({"linux", "windows", "macos"})
GENERAL = SYSTEMS | {"arm64"}
"""The platforms that say nothing about an accelerator. All others count as hardware."""

_EXCLUSIVE = (SYSTEMS, frozenset({"cuda", "rocm"}))
_CPU = re.compile(r"(?<![a-z])(?:cpu|no[-_]?(?:gpu|cuda))(?![a-z])", re.IGNORECASE)
_ACCELERATOR = re.compile(
    r"(?<![a-z])(?:(?:multi)?[ghntx]pus?|mps|mlu|gaudi|metal|vulkan|sycl|opencl|radeon|rtx"
    r"|sm_?\d\d+a?)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Machine:
    """What is known about where a job ran."""

    job: str
    platforms: frozenset[str]
    """With their families: `mi300` comes with `rocm`."""
    has_accelerator: bool = False
    """A name says so, as `gpu` or `tpu` does, whether or not a platform stands for it."""

    @property
    def hardware(self) -> frozenset[str]:
        return self.platforms - GENERAL


def machine_of(job: Job, workflow: str | None, platforms: Platforms) -> Machine:
    """Work out a job's platforms.

    The job's name is believed first, then its labels, then the workflow's name. A workflow called
    `ROCm` says nothing about its job `unit (cpu)`, and one called `CUDA and ROCm` says nothing
    about any job.
    """
    sources = [[job.name], job.labels, [workflow or ""]]
    on_cpu = bool(_CPU.search(job.name))
    known: frozenset[str] = frozenset()
    for at, names in enumerate(sources):
        found = platforms_named(names, platforms)
        known |= _consistent(found & GENERAL if at and on_cpu else found, known, platforms)
    said = (name for names in sources for name in names)
    return Machine(job.name, known, not on_cpu and any(map(_ACCELERATOR.search, said)))


def platforms_named(names: Sequence[str], platforms: Platforms) -> frozenset[str]:
    found = (name for name, platform in platforms.items() if any(map(platform.runs, names)))
    return with_families(found, platforms)


def applies(skips: Iterable[Skip], machine: Machine, platforms: Platforms) -> bool:
    """Whether one of the skips is meant for the machine. A version is taken to hold."""
    return any(
        not skip.platforms
        or any(holds(each, machine.platforms, platforms) is not False for each in skip.platforms)
        for skip in skips
    )


def _consistent(found: frozenset[str], known: frozenset[str], platforms: Platforms) -> set[str]:
    """Drop the platforms that rule out each other, or one that is known already."""
    clashing = {name for group in _EXCLUSIVE if len(group & (found | known)) > 1 for name in group}
    return {name for name in found if not clashing & with_families([name], platforms)}

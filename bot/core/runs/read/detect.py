"""A run, from GitHub's replies or from what a person saved or pasted."""

import re

from bot.core.base.errors import RefusedError
from bot.core.base.escapes import without_escapes
from bot.core.runs.model import Run
from bot.core.runs.read.gh import read_gh
from bot.core.runs.read.page import read_page
from bot.core.runs.read.saved import read_saved
from bot.core.runs.read.wrapped import unwrap

_MAX_LINES = 50_000
# A page can start with a bracket too: `[build](https://...)`, or a job named `[linux] test`.
_JSON = re.compile(r"\s*+(?:\{|\[\s*+(?:[\[\]{\"]|$))")
_FENCE = re.compile(r"\A\s*+```\w*+|```\Z")
_INVISIBLE = re.compile(r"[\ufeff\u200b]")


def read_run(text: str) -> Run:
    """Read a saved run, the text of `gh run view`, or the text of a run's page."""
    text = _INVISIBLE.sub("", without_escapes(text))
    if _JSON.match(bare := _FENCE.sub("", text.rstrip())):
        return read_saved(bare)
    if text.count("\n") > _MAX_LINES:
        raise RefusedError(
            f"pasted text is limited to {_MAX_LINES:,} lines. For a log, use `firstfail log`"
        )
    lines = list(unwrap([line.rstrip() for line in text.replace("\xa0", " ").splitlines()]))
    if run := read_gh(lines) or read_page(lines):
        return run
    raise RefusedError(
        f"{'no run was found in it' if text.strip() else 'it is empty'}. Give a saved run (JSON), "
        "what `gh run view` prints, or the text of a run's page with its annotations"
    )

"""The text of the files that `firstfail init` writes."""

import json
import re
from collections.abc import Sequence

import jinja2

from bot.core.base.job_names import matches
from bot.core.config.model import ReportsConfig
from bot.features.install.init.survey import CheckoutFacts

WORKFLOW_PATH = ".github/workflows/firstfail.yml"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
# JSON is YAML, and keeps any name a string on one line.
_TEMPLATES.filters["yaml"] = lambda value: json.dumps(value, ensure_ascii=False)


def config_text(found: CheckoutFacts) -> str:
    defaults = ReportsConfig().artifacts
    is_known = all(matches(name, defaults) for name in found.artifacts)
    newest = found.releases(found.release_globs)[:1]
    return _TEMPLATES.get_template("firstfail.yml.jinja").render(
        found=found,
        artifacts=[] if is_known else found.artifacts,
        untested_releases=[name for name in newest if not found.testing(name)],
        never_cancelled=[
            each.file_name
            for each in found.tests
            if each.runs_on_pulls and "cancel-in-progress" not in each.text
        ],
    )


def workflow_text(workflows: Sequence[str], branches: Sequence[str], action: str) -> str:
    """Write the action's workflow.

    GitHub reads the workflows' names as patterns, so the `+` of "C++" must be escaped.
    """
    return _TEMPLATES.get_template("workflow.yml.jinja").render(
        workflows=[re.sub(r"[*+?!\[\]\\]", r"\\\g<0>", name) for name in dict.fromkeys(workflows)],
        branches=branches,
        action=action,
    )

"""The `config/` folder that ships with firstfail."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from bot.core.base.yamlfile import load_yaml


def folder() -> Traversable:
    """Return the folder of the shipped config files.

    A wheel holds it as `bot/_config`; an editable install reads the checkout's.
    """
    packaged = files("bot") / "_config"
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "config"


@cache
def defaults() -> Mapping[str, Any]:
    """The part of every config that ships as a file: the ready-made platforms."""
    name = "platforms.yml"
    return dict(load_yaml((folder() / name).read_text("utf-8"), name))

"""What the process that `forked.py` forks has loaded, so that none of its children has to."""

import gc
from importlib import import_module

from _pytest.config import default_plugins

from bot.cli import COMMANDS

gc.disable()
for name in (
    *(f"bot.cli.{name}" for name in COMMANDS),
    *(f"_pytest.{name}" for name in default_plugins),
    "psycopg",
    "pygments.lexers.python",
    "tests.support.quick",
):
    import_module(name)
gc.freeze()  # or a collection would copy every page that the modules are on
gc.set_threshold(20_000)
gc.enable()

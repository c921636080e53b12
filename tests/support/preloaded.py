"""What the process that `forked.py` forks has loaded, so that none of its children has to."""

import gc
import inspect
from importlib import import_module

from _pytest.config import default_plugins

from bot.cli import COMMANDS
from bot.core.base.text import read_text
from bot.edges import processes

gc.disable()
for name in (
    *(f"bot.cli.{name}" for name in COMMANDS),
    *(f"_pytest.{name}" for name in default_plugins),
    "anyio._backends._asyncio",
    "bot.core.logs.scanner",
    "psycopg",
    "pygments.lexers.python",
    "tests.support.quick",
):
    import_module(name)
read_text(b"caf\xe9", limit=100)  # chardet loads its models on first use
inspect.getmodule(compile("", "", "exec"))  # or each pytest would index all these modules
processes._MAX_WORKERS = 1  # a second would take half a second to start, and do a few calls
gc.freeze()  # or a collection would copy every page that the modules are on
gc.set_threshold(100_000)
gc.enable()

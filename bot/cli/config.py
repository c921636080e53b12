"""`firstfail config`: check a repository's config as the App would read it."""

import argparse
import json
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from bot.cli.inputs import open_input, print_json, warn
from bot.cli.terminal import show
from bot.core.base.documents import decoded, refusal
from bot.core.base.errors import RefusedError
from bot.core.base.plain import one_line
from bot.core.config.model import CONFIG_PATH, Config
from bot.core.config.platforms import Platform, checked
from bot.core.config.read import MAX_BYTES, read_config
from bot.core.config.schema import config_schema
from bot.core.ledger.read import is_ledger_file, read_ledger
from bot.edges import shipped
from bot.edges.checkout import Checkout
from bot.features.install.idle import idle_settings
from bot.features.install.init.workflows import read_workflows

CheckedFile = tuple[str, str | None]
"""A file, and what is wrong with it."""

_NEAR_MISSES = (".github/firstfail.yaml", ".firstfail.yml", "firstfail.yml")


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    summary = "check a config file, or this checkout's config and ledger"
    check = actions.add_parser("check", help=summary, description=summary)
    check.add_argument("files", nargs="*", metavar="FILE", help="a config; - for standard input")
    check.add_argument("--json", action="store_true", help="print one JSON object for each file")
    actions.add_parser("schema", help="print the config's JSON Schema, for editors")


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "schema":
        print(json.dumps(config_schema(shipped.defaults()["platforms"]), indent=2))
        return 0
    status = 0
    for source, problem in map(_file, arguments.files) if arguments.files else _checkout():
        status |= problem is not None
        if arguments.json:
            print_json({"source": source, **({"error": problem} if problem else {"valid": True})})
        elif problem:
            warn(problem)
        else:
            show(f"{one_line(source)}: ok", good="ok$")
    return status


def _file(source: str) -> CheckedFile:
    try:
        with open_input(source) as stream:
            data = stream.read(MAX_BYTES + 4)
        _refuse_idle(read_config(data, shipped.defaults(), source), data, source, workflows=[])
    except OSError as error:
        return source, f"{source}: {error.strerror}"
    except RefusedError as error:
        return source, str(error)
    return source, None


def _checkout() -> Iterator[CheckedFile]:
    checkout = Checkout.around(Path.cwd())
    data, platforms = checkout.read(CONFIG_PATH), None
    try:
        config = read_config(data, shipped.defaults())
        platforms = config.platforms
        names = [name for each in read_workflows(checkout) for name in (each.name, each.file_name)]
        _refuse_idle(config, data or b"", CONFIG_PATH, names)
    except RefusedError as error:
        yield CONFIG_PATH, str(error)
    else:
        yield from _absent(checkout) if data is None else [(CONFIG_PATH, None)]
    for path, ledger in checkout.read_many(filter(is_ledger_file, checkout.paths())):
        yield path, _ledger_problem(path, ledger, platforms)


def _refuse_idle(config: Config, data: bytes, name: str, workflows: Sequence[str]) -> None:
    commands: Collection[str] = ()
    if config.commands.aliases:
        from bot.features.registry import DISPATCHER  # slow to load

        commands = DISPATCHER.commands
    if first := next(idle_settings(config, commands, workflows), None):
        raise refusal(decoded(data, MAX_BYTES, name), name, *first)


def _absent(checkout: Checkout) -> list[CheckedFile]:
    """Report a config that is in a place or form where the App won't find it."""
    if os.path.lexists(checkout.root / CONFIG_PATH):
        return [(CONFIG_PATH, f"{CONFIG_PATH}: it must be a plain file, not a link or a folder")]
    misplaced: list[CheckedFile] = [
        (path, f"{path}: firstfail doesn't read this file. Rename it to {CONFIG_PATH}.")
        for path in _NEAR_MISSES
        if checkout.read(path) is not None
    ]
    if not misplaced:
        warn(f"{checkout.root} has no {CONFIG_PATH}, so the defaults apply")
    return misplaced


def _ledger_problem(path: str, data: bytes, platforms: Mapping[str, Platform] | None) -> str | None:
    """`platforms` is None where a broken config leaves them unknown."""
    try:
        skips = read_ledger({path: data})
    except RefusedError as error:
        return str(error)
    if platforms is None:
        return None
    for skip in skips:
        try:
            checked(skip.platforms, platforms)
        except RefusedError as error:
            return f"{path}:{skip.origin[1] if skip.origin else 1}: {error}"
    return None

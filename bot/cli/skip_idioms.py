"""`firstfail skip idioms`: show how the checkout's own tests skip on each platform."""

import argparse
from dataclasses import asdict
from pathlib import Path

from bot.cli.inputs import print_json
from bot.cli.skip_audit import platforms_of
from bot.cli.terminal import progress, show
from bot.core.base.errors import RefusedError
from bot.core.config.platforms import unknown_platform
from bot.core.config.read import read_config
from bot.core.edit.survey import survey, survey_text
from bot.edges import shipped
from bot.edges.checkout import Checkout


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, help="learn from the tests around this file")
    parser.add_argument(
        "--on", action="append", default=[], metavar="PLATFORM", help="only this; may be repeated"
    )
    parser.add_argument("--json", action="store_true", help="print JSON Lines")


def run(checkout: Checkout, arguments: argparse.Namespace) -> int:
    platforms = platforms_of(checkout)
    if unknown := [name for name in arguments.on if name not in platforms]:
        raise unknown_platform(unknown[0], platforms)
    built_in = read_config(None, shipped.defaults()).platforms
    with progress("Reading the tests"):
        near = _from_root(checkout, arguments.file)
        found = survey(checkout, platforms, built_in, arguments.on, near)
    if arguments.json:
        for each in found:
            print_json(asdict(each))
    else:
        show("\n".join(survey_text(found)), strong=r"^\S+", dim=r"^ {6}.*")
    return 0


def _from_root(checkout: Checkout, file: Path | None) -> str:
    if file and not (file.is_file() and file.resolve().is_relative_to(checkout.root)):
        raise RefusedError(f"{file} is not a file of this checkout")
    return file.resolve().relative_to(checkout.root).as_posix() if file else ""

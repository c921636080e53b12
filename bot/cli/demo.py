"""`firstfail demo`: the real server, against a stand-in for GitHub."""

import argparse
import asyncio
from pathlib import Path

from bot.cli.inputs import print_json
from bot.core.base.errors import RefusedError
from bot.demo.play import played
from bot.edges.git.process import git_version


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", action="store_true", help="print the App's comments and pull requests as JSON"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the repositories in DIR")
    parser.add_argument("--stay", action="store_true", help="keep serving, to show the status page")


def run(arguments: argparse.Namespace) -> int:
    git_version()
    keep: Path | None = arguments.keep and arguments.keep.absolute()
    if keep and (keep / "acme").exists():
        raise RefusedError(f"{keep} holds an earlier demo's repositories. Choose another folder.")

    def say(line: str) -> None:
        if not arguments.json:
            print(line, flush=True)

    async def main() -> None:
        async with played(keep, say) as record:
            if arguments.json:
                print_json(record)
            if keep:
                say(f"The repositories are in {keep}.")
            if arguments.stay:
                say("The status page is up. Press Ctrl-C to stop.")
                await asyncio.Event().wait()
            else:
                say("To see the status page, run: firstfail demo --stay")

    asyncio.run(main())
    return 0

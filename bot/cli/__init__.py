"""The command line. Each command is a module with `configure` and `run`, imported on use."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.plain import clean

COMMANDS = {
    "explain": "say which jobs of a run really failed, and why the others stopped",
    "log": "find the lines and tests that explain a job's log",
    "report": "read test results, and compare machines",
    "skip": "add, remove and audit test skips in this checkout",
    "loosen": "widen the tolerance that a test just missed, in this checkout",
    "status": "say whether the main branch is red, since when, and what is flaky",
    "history": "fill, export, import and replay the history of a repository's jobs",
    "submit": "send a job's result to the App, from CI outside GitHub Actions",
    "token": "create, list and revoke the tokens that `submit` uses",
    "init": "write a config that suits this checkout, and say what the App would do",
    "serve": "run the GitHub App",
    "handle": "do the App's work for one event inside GitHub Actions, with no server",
    "doctor": "check the App's key, permissions, events, database and git",
    "config": "check a repository's config, or print its JSON Schema",
    "queue": "show the App's waiting and failed tasks, and retry them",
    "demo": "watch the App work against a GitHub stand-in",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = _parser(chosen=words[0] if words else None).parse_args(words)
    try:
        status: int = arguments.command_module.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (RefusedError, UnavailableError, OSError) as error:
        print(f"firstfail: {clean(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if os.environ.get("FIRSTFAIL_DEBUG"):
            raise
        print(f"firstfail: a bug: {error!r}. FIRSTFAIL_DEBUG=1 shows where.", file=sys.stderr)
        return 1
    return status


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="firstfail", description="Name the CI job that really failed, and manage test skips."
    )
    parser.add_argument("--version", action="version", version=f"firstfail {version('firstfail')}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = import_module(f"bot.cli.{name}")
            module.configure(command)
            command.set_defaults(command_module=module)
    return parser

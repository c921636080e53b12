"""`firstfail submit`: send a job's result to the App."""

import argparse
import asyncio
import os
import re
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from bot.cli.inputs import print_json, warn
from bot.core.base.errors import RefusedError
from bot.edges.report_files import files_in
from bot.features.outside.sending import send

_FIELDS = ("commit", "job", "conclusion", "branch", "workflow", "url", "runner", "seconds")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It sends to the server at FIRSTFAIL_URL, with the token in FIRSTFAIL_TOKEN."
    add = parser.add_argument
    add("--commit", required=True, metavar="SHA", help="the commit that was tested")
    add("--job", required=True, metavar="NAME", help="the same on every commit")
    add("--conclusion", required=True, choices=["success", "failure", "cancelled"])
    add("--branch", metavar="NAME", help="the branch that was tested")
    add("--workflow", metavar="NAME", help="groups the jobs of one pipeline")
    add("--url", help="the job's page")
    add("--log", metavar="FILE", help="the job's log, or - for standard input")
    add("--report", action="append", default=[], metavar="PATH", help="a file, zip or folder")
    add("--label", action="append", default=[], help="says where it ran, such as mi300")
    add("--runner", metavar="NAME", help="the machine's name")
    add("--seconds", metavar="N", help="how long it ran")
    add("--json", action="store_true", help="print the server's answer")


def run(arguments: argparse.Namespace) -> int:
    url, token = (os.environ.get(f"FIRSTFAIL_{name}", "").strip() for name in ("URL", "TOKEN"))
    if not re.fullmatch(r"https?://[^\s/@]+(?:/\S*)?", url):
        raise RefusedError(
            "set FIRSTFAIL_URL to the server's address alone, such as https://example.com"
        )
    if not re.fullmatch(r"[!-~]+", token):
        raise RefusedError("set FIRSTFAIL_TOKEN to a token from `firstfail token create`")
    fields = [(name, value) for name in _FIELDS if (value := getattr(arguments, name))]
    fields += [("label", label) for label in arguments.label]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="firstfail-")))
        files = [("log", _log(arguments.log, folder))] if arguments.log else []
        for number, name in enumerate(arguments.report):
            files += [("report", path) for path in _report(Path(name), folder / str(number))]
        answer = asyncio.run(send(url, token, fields, files))
    for warning in answer.get("warnings", ()):
        warn(warning)
    if arguments.json:
        print_json(answer)
    else:
        done = "Stored" if answer["result"] == "stored" else "Already stored"
        on = f", on {answer['branch']}" if answer["branch"] else ""
        print(f"{done} as attempt {answer['attempt']} for {answer['commit'][:12]}{on}.")
    return 0


def _log(name: str, folder: Path) -> Path:
    """Send a copy: the file may still be growing, and a pipe can't be read again for a retry."""
    with ExitStack() as stack, (folder / "job.log").open("wb") as copy:
        try:
            source = sys.stdin.buffer if name == "-" else stack.enter_context(Path(name).open("rb"))
        except OSError as error:
            raise RefusedError(f"{name}: {error.strerror}") from None
        shutil.copyfileobj(source, copy)
    return folder / "job.log"


def _report(path: Path, folder: Path) -> list[Path]:
    """List a report's files. A missing one is only a warning, as a crashed job leaves none."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        warn(f"{path}: there is no such report, so the result is sent without it")
        return []
    folder.mkdir()
    packed = folder / f"{path.resolve().name}.zip"
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for file in files_in(path):
            # With a fixed date, the same reports are the same bytes, and so are seen as a repeat.
            entry = archive.open(file.relative_to(path).as_posix(), "w", force_zip64=True)
            with entry, file.open("rb") as source:
                shutil.copyfileobj(source, entry)
    return [packed]

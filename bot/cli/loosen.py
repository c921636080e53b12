"""`firstfail loosen`: widen the tolerances that a failing run missed."""

import argparse
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryFile

from bot.cli.inputs import open_input, print_json, warn
from bot.cli.skip_audit import platforms_of
from bot.cli.terminal import show
from bot.core.accuracy.judge import mismatch
from bot.core.base.errors import RefusedError
from bot.core.base.plain import clean
from bot.core.base.text import CHUNK
from bot.core.config.platforms import checked
from bot.core.logs.model import FailingTest
from bot.core.logs.runners.failures import MAX_TESTS
from bot.core.loosen.edits import Loosening, loosen
from bot.core.loosen.figures import message_of
from bot.core.reports.model import FAILING, Report
from bot.core.reports.names import is_meant
from bot.core.reports.read.limits import NotAReportError
from bot.edges.checkout import Checkout
from bot.edges.log_files import read_logs
from bot.edges.log_rules import log_rules
from bot.edges.report_files import read_folder, read_stream


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tests", nargs="*", metavar="TEST", help="default: every numerical mismatch")
    add(
        "--from",
        dest="files",
        nargs="+",
        action="extend",
        required=True,
        metavar="FILE",
        help="a failing job's log or test report. Of several, the greatest error counts",
    )
    add("--on", action="append", default=[], metavar="PLATFORM", help="only there, as in skip add")
    add("--json", action="store_true", help="print one JSON object for each test")


def run(arguments: argparse.Namespace) -> int:
    checkout = Checkout.around(Path.cwd())
    platforms = platforms_of(checkout)
    failures = [test for name in arguments.files for test in _failures_in(name)]
    chosen = [test for test in failures if mismatch(message_of(test))]
    if arguments.tests:
        chosen = [t for t in failures if any(is_meant(name, t.id) for name in arguments.tests)]
    absent = [name for name in arguments.tests if not any(is_meant(name, t.id) for t in chosen)]
    if not (chosen or absent):
        raise RefusedError("these files show no test that failed with a numerical mismatch")
    with checkout.locked():
        result = loosen(checkout, chosen, platforms, checked(arguments.on, platforms))
        refused = dict.fromkeys(absent, "these files show no failure of it") | result.refused
        if not refused:
            checkout.apply(result.changes)
    _print(result, refused, as_json=arguments.json)
    return int(bool(refused))


def _print(result: Loosening, refused: dict[str, str], *, as_json: bool) -> None:
    if refused:
        untouched = "it could be loosened, but another test was refused, so no file was changed"
        for test, cause in (refused | {each.test: untouched for each in result.done}).items():
            print_json({"test": test, "error": cause}) if as_json else warn(f"{test}: {cause}")
        return
    for each in result.done:
        if as_json:
            print_json(asdict(each))
        else:
            signed = (("-", each.before), ("+", each.after))
            lines = [f"{sign}{line}" for sign, text in signed for line in text.splitlines()]
            show(
                clean("\n".join([f"{each.test}, line {each.line}:", *lines])),
                bad="^-.*",
                good=r"^\+.*",
            )
    if not as_json:
        print("A later comparison in these tests hasn't run yet, so run them again.")


def _failures_in(name: str) -> list[FailingTest]:
    """A pipe can be read only once, so each input is copied first."""
    try:
        if Path(name).is_dir():
            return list(_reported(read_folder(Path(name))))
        with open_input(name) as stream, TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy, CHUNK)
            copy.seek(0)
            logs = []
            with suppress(RefusedError):  # a zip of reports holds no log
                logs = [job.facts for job in read_logs(copy, log_rules())]
            logged = [test for log in logs for test in log.tests]
            if any(test.frames for test in logged):
                if any(log.test_count > len(log.tests) >= MAX_TESTS for log in logs):
                    raise RefusedError(f"over {MAX_TESTS} tests failed. Give a log of fewer")
                return logged
            with suppress(NotAReportError):
                return list(_reported(read_stream(copy, name)))
            return []
    except (RefusedError, OSError) as error:
        raise RefusedError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def _reported(reports: list[Report]) -> Iterator[FailingTest]:
    for test in (test for report in reports for test in report.tests if test.status in FAILING):
        yield FailingTest(test.id, test.message, path=test.file)

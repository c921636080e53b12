"""`firstfail loosen`: widen the tolerances that a failing run missed."""

import argparse
import shlex
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryFile

from bot.cli.inputs import open_input, print_json, warn
from bot.cli.skip_audit import platforms_of
from bot.cli.terminal import show
from bot.core.accuracy.judge import mismatch
from bot.core.base.errors import RefusedError
from bot.core.base.plain import clean, count
from bot.core.base.text import CHUNK
from bot.core.config.platforms import checked
from bot.core.logs.model import FailingTest
from bot.core.logs.runners.failures import MAX_TESTS
from bot.core.loosen.edits import Loosened, loosen
from bot.core.loosen.figures import message_of
from bot.core.loosen.notes import notes_on
from bot.core.reports.model import FAILING, Report
from bot.core.reports.names import is_meant, short_name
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
        raise RefusedError(
            "these files show no failure that firstfail recognises as a numerical mismatch"
        )
    with checkout.locked():
        result = loosen(checkout, chosen, platforms, checked(arguments.on, platforms))
        refused = dict.fromkeys(absent, "these files show no failure of it") | result.refused
        if not refused:
            checkout.apply(result.changes)
    if arguments.json:
        _print_json(result.done, refused)
    elif refused:
        _print_refusals(result.done, refused, failures, arguments)
    else:
        _print_edits(result.done)
    return int(bool(refused))


def _print_json(done: Sequence[Loosened], refused: dict[str, str]) -> None:
    untouched = "it could be loosened, but another test was refused, so no file was changed"
    for test, cause in refused.items():
        print_json({"test": test, "error": cause})
    for each in done:
        print_json({"test": each.test, "error": untouched} if refused else asdict(each))


def _print_refusals(
    done: Sequence[Loosened],
    refused: dict[str, str],
    failures: Sequence[FailingTest],
    arguments: argparse.Namespace,
) -> None:
    """Give each cause, and the command that loosens the other tests."""
    for test, cause in refused.items():
        warn(f"{test}: {cause}")
    if not done:
        return
    tests = [each.test for each in done]
    own = {short_name(test) for test in tests}
    left = [*refused, *(each.id for each in failures if short_name(each.id) not in own)]
    wholes = {test: test.partition("[")[0] for test in tests}  # each stands for all its parameters
    names = (
        t if any(is_meant(whole, each) for each in left) else whole for t, whole in wholes.items()
    )
    on = (word for platform in arguments.on for word in ("--on", platform))
    words = ["firstfail", "loosen", *dict.fromkeys(names), *on, "--from", *arguments.files]
    warn(f"no file was changed. To loosen the other {count(len(done), 'test')}, run:")
    print(f"  {clean(shlex.join(words))}", file=sys.stderr)


def _print_edits(done: Sequence[Loosened]) -> None:
    """Show each edit once, with the tests that needed it."""
    edits: dict[tuple[str, int], list[Loosened]] = defaultdict(list)
    for each in done:
        edits[each.path, each.line].append(each)
    for first, *others in edits.values():
        more = f" and {len(others)} more" if others else ""
        signed = (("-", first.before), ("+", first.after))
        lines = [f"{sign}{line}" for sign, text in signed for line in text.splitlines()]
        heading = f"{first.test}{more}, line {first.line}:"
        show(clean("\n".join([heading, *lines])), bad="^-.*", good=r"^\+.*")
    for note in notes_on(done, "`{}`".format):
        print(note)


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

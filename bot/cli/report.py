"""`firstfail report`: test results, and how they differ between machines."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from bot.cli.inputs import open_input, print_json, warn
from bot.cli.terminal import progress, show
from bot.core.base.errors import RefusedError
from bot.core.reports.align import by_file
from bot.core.reports.matrix import compare
from bot.core.reports.merge import by_label
from bot.core.reports.model import Comparison, Report, Unread
from bot.core.reports.render import json, markdown, text, words
from bot.edges.report_files import read_folder, read_stream

_STYLES = {
    "bad": r"\b(?:FAILED|ERROR)(?=  )|[\d,]+ (?:failed|errors?)\b|not read$",
    "good": r"(?<=  )passed(?=  )",
    "warning": r"^Warning:|(?<=  )flaky(?=  )",
    "strong": r"^\w.* \([\d,]+ (?:test|file)s?\)$",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="[LABEL=]PATH",
        help="a file, a folder, a zip, or - for standard input; the label names its machine",
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object for each input")
    form.add_argument("--markdown", action="store_true", help="print Markdown")
    parser.add_argument(
        "--by",
        choices=("test", "file"),
        help="what a row is (default: test, or file where a machine names no tests)",
    )
    parser.add_argument(
        "--all", action="store_true", help="show every row, not only failures and differences"
    )
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page to FILE")


def run(arguments: argparse.Namespace) -> int:
    # All is read before any is printed: one input may hold the shard that another lacks.
    outcomes = [_read(*_split(argument)) for argument in arguments.inputs]
    reports = [report for each in outcomes if isinstance(each, list) for report in each]
    unread = [each for each in outcomes if isinstance(each, Unread)]
    labelled = any(report.label for report in reports) or any(each.label for each in unread)

    def machine(report: Report) -> str | None:
        """Name a report's machine.

        Inputs without labels are one run's shards, unless others have labels.
        """
        return report.label or (report.source if labelled else None)

    comparison = compare(by_label([replace(r, label=machine(r)) for r in reports], ""), unread)
    if arguments.html:  # first, since the reader of a pipe may stop early
        from bot.core.reports.render import html  # Jinja2 is slow to load

        arguments.html.write_text(html.render(comparison), encoding="utf-8")
    if not arguments.json:
        _print(comparison, arguments)
        return int(bool(unread))
    for warning in words.warnings(replace(comparison, unread=())):
        warn(warning)
    for outcome in outcomes:
        if isinstance(outcome, Unread):
            print_json({"source": outcome.source, "error": outcome.cause})
        for report in outcome if isinstance(outcome, list) else ():
            print_json(json.answer(report, by_file(report), comparison, machine(report)))
    return int(bool(unread))


def _print(comparison: Comparison, arguments: argparse.Namespace) -> None:
    for each in comparison.unread:
        warn(f"{each.source}: {each.cause}")
    if not comparison.machines:
        return
    names_tests = all(machine.tests or not machine.unnamed for machine in comparison.machines)
    by = arguments.by or ("test" if names_tests else "file")
    if arguments.markdown:
        print(markdown.render(comparison, by, everything=arguments.all))
    else:
        show(text.render(comparison, by, everything=arguments.all), **_STYLES)


def _split(argument: str) -> tuple[str | None, str]:
    """Split `LABEL=PATH`. A path may hold `=` itself, as in `gpu=a100/junit.xml`."""
    label, sign, path = argument.partition("=")
    if not (sign and label and path) or os.path.lexists(argument):
        return None, argument
    return label, path


def _read(label: str | None, source: str) -> list[Report] | Unread:
    try:
        if source != "-" and Path(source).is_dir():
            with progress(f"Reading {source}"):
                reports = read_folder(Path(source))
        else:
            with open_input(source) as stream:
                reports = read_stream(stream, source)
    except (RefusedError, OSError) as error:
        return Unread(label, source, getattr(error, "strerror", None) or str(error))
    if all(report.cut_short and not report.totals() for report in reports):
        notes = [note for report in reports for note in report.notes]
        return Unread(label, source, "; ".join(["no test results found", *notes[:3]]))
    return [
        replace(report, label=": ".join(filter(None, [label, report.label])) or None)
        for report in by_label(reports, source)
    ]

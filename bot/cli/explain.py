"""`firstfail explain`: which jobs really failed, and why the others stopped."""

import argparse
from dataclasses import replace
from pathlib import Path

from bot.cli.inputs import for_each, open_input, print_json
from bot.cli.terminal import progress, show
from bot.core.base.errors import RefusedError
from bot.core.base.plain import one_line
from bot.core.builds.saved import saved_build
from bot.core.builds.sources.registry import looks_like_build
from bot.core.config.read import read_config
from bot.core.runs.choosing import is_for_pull, is_green
from bot.core.runs.links import Link, is_link, read_link
from bot.core.runs.saving import saved_run
from bot.edges import shipped
from bot.features.summary.answer import as_json, as_text
from bot.features.summary.comment.layout import comment
from bot.features.summary.model import Explained
from bot.features.summary.offline import findings_in
from bot.features.summary.summarize import Subject, summarize
from bot.work.findings.model import Findings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="the URL of a run, job, pull request, or Jenkins or Buildkite build; or a file (- for "
        "standard input) with a saved run or build, the text of a run's page, or what "
        "`gh run view` prints",
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object for each source")
    form.add_argument("--markdown", action="store_true", help="print the App's comment")
    parser.add_argument(
        "--save", type=Path, metavar="FILE", help="also save the run, to explain it offline"
    )
    parser.set_defaults(usage_error=parser.error)


def run(arguments: argparse.Namespace) -> int:
    if arguments.save and len(arguments.sources) > 1:
        arguments.usage_error("--save takes one source")
    return for_each(arguments.sources, lambda s: _explain(s, arguments), as_json=arguments.json)


def _explain(source: str, arguments: argparse.Namespace) -> None:
    link = read_link(source) if is_link(source) and not looks_like_build(source) else None
    explained = (
        _fetch(link or source, to_save=bool(arguments.save)) if is_link(source) else _read(source)
    )
    if arguments.save and explained.build:
        arguments.save.write_bytes(saved_build(explained.build))
    elif arguments.save:
        run = _the_run(explained).explanation.run
        arguments.save.write_bytes(saved_run(run, explained.workflows, explained.log_texts))
    if arguments.json:
        print_json({"source": source, **as_json(explained.findings, explained.summary)})
    elif arguments.markdown:
        print(comment(explained.summary, explained.config))
    else:
        verdicts = (v for found in explained.findings for v in found.explanation.verdicts)
        asked = next((v for v in verdicts if link and link.job and v.job.id == link.job), None)
        text = as_text(explained.summary, asked)
        text = f"==> {one_line(source)} <==\n{text}\n" if len(arguments.sources) > 1 else text
        show(text, strong=r"\A.*|^==> .*", bad=r"^  FAILED", dim=r"^[ \d]{9}\|", warning="^Note:")


def _read(source: str) -> Explained:
    with open_input(source) as stream:
        found = findings_in(stream)
    run = found.explanation.run
    config = read_config(None, shipped.defaults())
    summary = summarize(Subject(run.head_sha, on_pull=is_for_pull(run)), [found])
    return Explained([found], summary, config, run.workflow_files)


def _fetch(link: Link | str, *, to_save: bool) -> Explained:
    import asyncio  # a file is explained without loading any of this

    from bot.edges.environment import load_settings
    from bot.edges.outside import open_edges
    from bot.edges.store import MemoryStore
    from bot.features.summary.explain import fetch, fetch_build

    async def main() -> Explained:
        settings = replace(load_settings(), app_id=None, private_key=None)
        async with open_edges(settings, MemoryStore()) as edges:
            if isinstance(link, str):
                return await fetch_build(link, edges)
            return await fetch(link, edges, to_save=to_save)

    with progress("Reading the run"):
        return asyncio.run(main())


def _the_run(explained: Explained) -> Findings:
    """Choose the one run to save, since a pull request may have several."""
    if explained.findings[0].explanation.run.source:
        raise RefusedError("this build is saved already. --save takes its URL")
    red = [found for found in explained.findings if not is_green(found.explanation.run)]
    candidates = red or explained.findings
    if len(candidates) > 1:
        urls = ", ".join(found.explanation.run.url or "" for found in candidates)
        raise RefusedError(f"--save takes one run, and this pull request has several: {urls}")
    return candidates[0]

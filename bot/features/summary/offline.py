"""Explaining a run without GitHub, for programs and for the command line."""

from dataclasses import replace
from typing import IO, Any

from bot.core.base.text import read_text
from bot.core.builds.saved import read_build
from bot.core.runs.causes.explain import explain
from bot.core.runs.read.detect import read_run
from bot.features.summary.answer import as_json
from bot.features.summary.summarize import Subject, summarize
from bot.work.builds.findings import findings_of
from bot.work.findings.model import Findings

MAX_RUN_BYTES = 512 << 20


def answer(source: bytes | IO[bytes]) -> dict[str, Any]:
    found = findings_in(source)
    return as_json([found], summarize(Subject(), [found]))


def findings_in(source: bytes | IO[bytes]) -> Findings:
    text = read_text(source, MAX_RUN_BYTES)
    if build := read_build(text):
        return findings_of(build)
    found = Findings(explain(read_run(text)))
    texts = {root.job: root.job.log for root in found.explanation.roots if root.job.log}
    if not texts:
        return found
    # Compiling the rules takes longer than explaining a run, and few runs come with logs.
    from bot.core.logs.scan import scan
    from bot.edges.log_rules import log_rules

    logs = {job: scan([text.encode(errors="replace")], log_rules()) for job, text in texts.items()}
    return replace(found, logs=logs)

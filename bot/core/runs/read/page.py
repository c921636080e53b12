"""The text of a run's page, or of one job's, as a browser copies it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.core.runs.model import Annotation, Job, Run
from bot.core.runs.read.durations import seconds
from bot.core.runs.read.entries import PastedLine, counts, entries
from bot.core.runs.wordings import STOPPED, MessageKind, recognize

_LINK = re.compile(r"\[(.{1,400}?)\]\((https?://[^\s)]{1,400})\)")
_JOB_URL = re.compile(r"(https://[^#?]+/runs/(\d{1,19}))(?:/jobs?/(\d{1,19}))?")
_FURNITURE = re.compile(r"|```\w*|[-|: ]+|Show (?:more|less)|@?github-actions|GitHub Actions")
_BULLET = re.compile(r"^(?:[-*•]|\d{1,3}\.) ")
_CODE = re.compile(r"`([^`]++)`(|[: ].*)")
_LOGGED = re.compile(r"^(?:Error: |##\[error\])")
_RUNNERS_STEPS = {"Set up job", "Complete job"}
_CHECK = re.compile(r"(?:GitHub Actions|github-actions)? ?/ (.+)")
_GAP = re.compile(r": | [|\u2013\u2014-] |\t|(?<=\)) ")
_ENDED = re.compile(r"(failed|succeeded|cancell?ed|skipped) .{1,40} in (\d[\dhms ]{1,15})")
_CHECK_ENDED = re.compile(f" {_ENDED.pattern}$")
_TITLE = re.compile(r"(.+) #(\d{1,9})")
_EVENT = re.compile(r"on: (\w+)|Triggered via (pull request|\w+)")
_STATUS = re.compile(r"^Status\s(Success|Failure|Cancelled|Startup failure|In progress)$", re.M)
_ENDINGS = {"failed": "failure", "succeeded": "success", "skipped": "skipped"}


def read_page(raw: Sequence[str]) -> Run | None:
    """Return None for text that isn't such a page."""
    lines = [line for text in raw for line in _clean(text)]
    texts = [line.text for line in lines]
    start = next((i for i, text in enumerate(texts) if _opens_annotations(text)), None)
    top = texts if start is None else texts[:start]
    run = _summary(top)
    if job := _single_job(lines, start):
        return replace(run, jobs=(job,))
    if problem := _start_error(texts):
        return replace(run, annotations=(problem,))
    if run.conclusion == "startup_failure":
        said = [text for text in texts[len(top) :] if not _opens_annotations(text)][:2]
        return replace(run, annotations=(Annotation("\n".join(said)),) if said else ())
    graph = _graph(top)
    closed = bool(graph) and not any(text.startswith("Matrix: ") for text in top)
    jobs = _jobs(lines[start or 0 :], graph, closed)
    outages = [job for job in jobs if job.name not in graph and _only_outage(job)]
    if len(outages) < len(jobs):
        jobs = [job for job in jobs if job.name in graph or not _only_outage(job)]
        run = replace(run, annotations=tuple(n for job in outages for n in job.annotations or ()))
    named = {job.name for job in jobs}
    jobs += [Job(name, seconds=took) for name, took in graph.items() if name not in named]
    if not jobs:  # the page doesn't show that there were none, only that none was copied
        return replace(run, conclusion=None) if run.status else None
    links = (found for line in lines if (found := _JOB_URL.match(line.url or "")) and found[3])
    if link := next(links, None):
        run = replace(run, url=link[1], id=int(link[2]))
    return replace(run, jobs=tuple(jobs))


def _only_outage(job: Job) -> bool:
    """Whether all its annotations are about an outage.

    GitHub puts its own server errors on the run, so their heading may not be a job.
    """
    said = (recognize(note.message) for note in job.annotations or ())
    return all(message and message.kind is MessageKind.OUTAGE for message in said)


def _clean(raw: str) -> Iterator[PastedLine]:
    """Take off the Markdown that an issue adds, and part a heading from a message on its line."""
    text = raw.lstrip("> \t#").strip("| \t").removeprefix("❌").removeprefix("⚠️").strip()
    text = _BULLET.sub("", text)
    if code := _CODE.fullmatch(text):
        text = code[1] + code[2]
    if text.startswith("**"):
        text = text.replace("**", "", 2)
    if _FURNITURE.fullmatch(text):
        return
    if (link := _LINK.match(text)) and (link.end() == len(text) or _JOB_URL.match(link[2])):
        yield PastedLine(re.sub(r"\\(\W|_)", r"\1", link[1]).strip("*"), url=link[2])
        if rest := text[link.end() :].strip(":| "):
            yield PastedLine(rest)
    elif check := _CHECK.fullmatch(text):
        name = _CHECK_ENDED.sub("", check[1][:400])
        yield PastedLine(name, url="")
    else:
        yield from _split(text, indented=raw.startswith((" ", "\t")))


def _split(text: str, indented: bool) -> Iterator[PastedLine]:
    # These come from GitHub's service and not from a log, so the line above names the job.
    if (said := recognize(bare := _LOGGED.sub("", text))) and said.kind in STOPPED:
        text = bare
    for gap in () if recognize(text) else _GAP.finditer(text[:200]):
        name, message = text[: gap.start()], text[gap.end() :].strip("`")
        found = recognize(message)
        # A log's `Error: ...` and a tool's `write x: No space left` name no job.
        if found and found.kind is not MessageKind.DISK_FULL and not name.lower().endswith("error"):
            yield from (PastedLine(name), PastedLine(message))
            return
    yield PastedLine(text, indented=indented)


def _opens_annotations(text: str) -> bool:
    return text.rstrip(":").lower() == "annotations" or counts(text) is not None


def _summary(top: Sequence[str]) -> Run:
    status = _STATUS.search("\n".join(top))
    word = status[1].lower().replace(" ", "_") if status else None
    event = next((found for text in reversed(top) if (found := _EVENT.match(text))), None)
    titles = (_TITLE.fullmatch(text) for text in top if not text.startswith("Back to "))
    title = next(filter(None, titles), None) if status or event or "Run details" in top else None
    return Run(
        name=next((text for text in top if re.fullmatch(r"[\w.-]{1,100}\.ya?ml", text)), None),
        event=(event[1] or event[2]).replace(" ", "_") if event else None,
        status=word if word in (None, "in_progress") else "completed",
        conclusion=None if word == "in_progress" else word,
        title=title[1] if title else None,
        number=int(title[2]) if title else None,
    )


def _graph(top: Sequence[str]) -> dict[str, float | None]:
    """The boxes under `on: <event>`: each job outside a matrix, with how long it took."""
    start = next((i for i, text in enumerate(top) if text.startswith("on: ")), len(top))
    return {
        name: took
        for name, after in zip(top[start + 1 :], top[start + 2 :], strict=False)
        if (took := seconds(after)) is not None and seconds(name) is None
    }


def _start_error(texts: Sequence[str]) -> Annotation | None:
    for index, text in enumerate(texts):
        if (found := recognize(text)) and found.kind is MessageKind.INVALID_WORKFLOW:
            return Annotation("\n".join(texts[index : index + 2]), "failure")
    return None


def _single_job(lines: Sequence[PastedLine], start: int | None) -> Job | None:
    """A job's own page: its annotations, its name, `failed 2 minutes ago in 5s`, then its log."""
    for index, line in enumerate(lines):
        if index and (ended := _ENDED.fullmatch(line.text)):
            log = [after.text for after in lines[index + 1 :]]
            notes = [entry.annotation for entry in entries(lines[start or 0 : index - 1], set())]
            notes += [
                Annotation(text.removeprefix("Error: "), "failure")
                for text in log
                if text.startswith("Error: ") and recognize(text.removeprefix("Error: "))
            ]
            return Job(
                name=lines[index - 1].text,
                status="completed",
                conclusion=_ENDINGS.get(ended[1], "cancelled"),
                annotations=tuple(notes) or None,
                log="\n".join(log) or None,
                seconds=seconds(ended[2]),
            )
    return None


def _jobs(lines: Sequence[PastedLine], graph: dict[str, float | None], closed: bool) -> list[Job]:
    """`closed` says that the graph names every job, so that any other heading is a title."""
    found = list(entries(lines, set(graph)))
    names = {entry.heading for entry in found if entry.surely_job} | set(graph)
    if not closed:
        names |= {entry.heading for entry in found if entry.maybe_job}
    # A heading with a place in a file may be a test's title. It is safe to take it for a job's
    # name where it only has warnings, and it is all that we have where nothing else is named.
    blamed = {entry.heading for entry in found if entry.annotation.level != "warning"}
    names |= {e.heading for e in found if e.plain and (not names or e.heading not in blamed)}
    names -= _RUNNERS_STEPS - blamed  # a job's page heads its warnings with a step's name
    notes: dict[str, list[Annotation]] = defaultdict(list)
    links: dict[str, re.Match[str]] = {}
    for entry in found:
        if entry.heading in names:
            notes[entry.heading].append(entry.annotation)
            if (link := _JOB_URL.match(entry.url or "")) and link[3]:
                links[entry.heading] = link
    return [
        Job(
            name=name,
            id=int(links[name][3]) if name in links else None,
            url=links[name][0] if name in links else None,
            annotations=tuple(annotations),
            seconds=graph.get(name),
        )
        for name, annotations in notes.items()
    ]

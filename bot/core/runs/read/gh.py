"""What `gh run view` and `gh run watch` print, whole or in part."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from bot.core.runs.model import RED, Annotation, Job, Run, Step
from bot.core.runs.read.durations import seconds
from bot.core.runs.wordings import STOPPED, MessageKind, recognize

# The odd ones are a tick that a Windows console decoded with the wrong code page.
_TICKS = ("✓", "✔", "√", "Γ£ô", "âœ“", "Ô£ô")
_CONCLUSIONS = {"X": RED, "✗": RED, "-": "skipped", "*": None} | dict.fromkeys(_TICKS, "success")
_LEVELS = {"X": "failure", "✗": "failure", "!": "warning", "-": "notice"}

_MARK = "|".join(map(re.escape, _CONCLUSIONS))
_JOB = re.compile(rf"({_MARK}) (.+) \(ID (\d{{1,19}})\)")
_STEP = re.compile(rf"\s++({_MARK}) (.+)")
_HEADER = re.compile(
    rf"({_MARK}) (\S++) (.+) (?:·|Â·|┬╖) (\d{{1,19}})(?: \(Attempt #(\d{{1,4}})\))?"
)
_PULL = re.compile(r" (?:[\w.-]++/[\w.-]++)?#\d++$")
_PLACE = re.compile(r"(.+): ((?:(?!: ).)*)(?<! )#\d++")
_OWN_PLACE = re.compile(r".+: \.github#\d++")
_WATCHED = re.compile(r"\(\d++\) (?:has already )?completed with '(\w++)'$", re.MULTILINE)
_SECTION = re.compile(r"(JOBS|ANNOTATIONS|ARTIFACTS):?")
_FOOTERS = ("To see ", "For more information", "View this run on GitHub")
_URL = re.compile(r"(?:View this run on GitHub|For more information, see): (https://\S+)")
_NO_START = "This run likely failed because of a workflow file issue."


def read_gh(lines: Sequence[str]) -> Run | None:
    """Return None for text that `gh` didn't print."""
    lines = _last_frame(_dedent(lines))
    run, jobs, notes = _header(lines), _jobs(lines), list(_annotations(lines))
    if not jobs and not any(name for name, _ in notes) and run.id is None:
        return None
    text = "\n".join(lines)
    if _NO_START in text:
        return replace(run, conclusion="failure", annotations=(Annotation(_NO_START, "failure"),))
    read = "requesting annotations returned 403" not in text and bool(notes or run.url)
    jobs = _attach(jobs, notes, read)
    if not jobs:
        run = replace(run, annotations=tuple(note for _, note in notes))
    return replace(run, jobs=tuple(_settle(jobs, text)), conclusion=_run_conclusion(run, text))


def _dedent(lines: Sequence[str]) -> list[str]:
    """Undo the indent or the quote marks that the text got in an issue."""
    for line in lines:
        bare = line.lstrip("> \t")
        if _JOB.fullmatch(bare) or _SECTION.fullmatch(bare) or _OWN_PLACE.fullmatch(bare):
            margin = line.removesuffix(bare)
            return [other.removeprefix(margin) if other.strip("> ") else "" for other in lines]
    return list(lines)


def _last_frame(lines: list[str]) -> list[str]:
    """Keep the last of the screens that `gh run watch` prints."""
    starts = [index for index, line in enumerate(lines) if _HEADER.fullmatch(line)]
    return lines[starts[-1] :] if starts else lines


def _header(lines: Sequence[str]) -> Run:
    url = next((found[1] for line in lines if (found := _URL.match(line))), None)
    event = next((line.split()[2] for line in lines if line.startswith("Triggered via ")), None)
    if not lines or not (found := _HEADER.fullmatch(lines[0])):
        return Run(url=url, event=event)
    mark, branch, name, number, attempt = found.groups()
    return Run(
        id=int(number),
        name=_PULL.sub("", name),
        url=url,
        event=event,
        status="in_progress" if mark == "*" else "completed",
        conclusion=_CONCLUSIONS[mark],
        attempt=int(attempt) if attempt else None,
        head_branch=branch,
    )


def _run_conclusion(run: Run, text: str) -> str | None:
    """Read the run's conclusion, which the advice at the end gives away."""
    if watched := _WATCHED.search(text):
        return watched[1]
    if "To see what failed, try" in text:
        return "failure"
    if run.conclusion == RED:
        return "cancelled" if "job, try: gh run view --job=" in text else None
    return run.conclusion


def _jobs(lines: Sequence[str]) -> list[Job]:
    jobs: list[tuple[Job, list[Step]]] = []
    listing = False
    for line in lines:
        if (section := _SECTION.fullmatch(line)) and section[1] != "JOBS":
            break
        mark, _, title = line.partition(" ")
        if found := _JOB.fullmatch(line):
            jobs.append((_job(found[1], found[2], int(found[3])), []))
        elif (found := _STEP.fullmatch(line)) and jobs:
            jobs[-1][1].append(Step(found[2], _CONCLUSIONS[found[1]]))
        elif listing and mark in _CONCLUSIONS and title:
            if jobs and jobs[-1][0].id:  # a step that lost its indent
                jobs[-1][1].append(Step(title, _CONCLUSIONS[mark]))
            else:
                jobs.append((_job(mark, title, None), []))
        listing = bool(section) or (listing and bool(line))
    return [replace(job, steps=tuple(steps)) for job, steps in jobs]


def _job(mark: str, title: str, number: int | None) -> Job:
    name, _, took = title.rpartition(" in ")
    duration = seconds(took) if name else None
    return Job(
        name=title if duration is None else name,
        id=number,
        status="in_progress" if mark == "*" else "completed",
        conclusion=_CONCLUSIONS[mark],
        seconds=duration,
    )


def _annotations(lines: Sequence[str]) -> Iterator[tuple[str | None, Annotation]]:
    """Yield each with its job's name, which stands under the message unless it was cut off."""
    level, message = None, list[str]()
    for line, after in pairwise([*lines, "ARTIFACTS", ""]):
        mark, _, rest = line.partition(" ")
        if level and (place := _PLACE.fullmatch(line)):
            yield place[1], Annotation("\n".join(message).strip(), level, path=place[2])
            level = None
        elif _JOB.fullmatch(line) or _HEADER.fullmatch(line) or line.startswith("ANNOTATIONS"):
            level = None
        elif line == "ARTIFACTS" or (line.startswith(_FOOTERS) and "gh run view" in line):
            if level:
                yield None, Annotation("\n".join(message).strip(), level)
            return
        elif mark in _LEVELS and (not level or recognize(rest)):
            if level:
                yield None, Annotation("\n".join(message).strip(), level)
            level, message = _LEVELS[mark], [rest]
        elif level:
            message.append(line)
        elif _OWN_PLACE.fullmatch(after) and (said := recognize(line)):  # its mark wasn't copied
            level, message = "warning" if said.kind is MessageKind.LOW_DISK else "failure", [line]


def _attach(jobs: list[Job], notes: list[tuple[str | None, Annotation]], read: bool) -> list[Job]:
    by_name: dict[str, list[int]] = defaultdict(list)
    for index, job in enumerate(jobs):
        by_name[job.name].append(index)
    red = [job.name for job in jobs if job.conclusion == RED]
    held: dict[int, list[Annotation]] = defaultdict(list)
    for name, note in notes:
        if not (name := name or (red[0] if len(red) == 1 else None)):
            continue
        if name not in by_name:
            by_name[name].append(len(jobs))
            jobs.append(Job(name))
        for index in _owners(note, by_name[name], jobs):
            held[index].append(note)
    return [
        replace(job, annotations=tuple(held[index]) if read else None)
        for index, job in enumerate(jobs)
    ]


def _owners(note: Annotation, namesakes: list[int], jobs: list[Job]) -> list[int]:
    """Of jobs that share a name, a cancellation is about those that list no steps."""
    message = recognize(note.message)
    cancelled = message is not None and message.kind in (*STOPPED, MessageKind.INTERRUPTED)
    fitting = [index for index in namesakes if bool(jobs[index].steps) != cancelled]
    return fitting or namesakes


def _settle(jobs: list[Job], text: str) -> Iterator[Job]:
    """Tell a failed `X` from a cancelled one: without `--verbose`, only the first lists steps."""
    verbose = any(job.steps and job.conclusion != RED for job in jobs)
    listed = any(job.steps for job in jobs)
    for job in jobs:
        ran = any(
            message.kind is MessageKind.EXIT_CODE
            for note in job.annotations or ()
            if (message := recognize(note.message))
        )
        if job.conclusion != RED:
            yield job
        elif "To see the full job log" in text or (listed and ran and not job.steps):
            yield replace(job, conclusion="cancelled")
        elif "To see the logs for the failed steps" in text or (job.steps and not verbose):
            yield replace(job, conclusion="failure")
        else:
            yield job

"""`firstfail handle`: the event of a GitHub Actions job, through the App's own routes and tasks."""

import argparse
import asyncio
import json
import logging
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from bot.cli.inputs import open_input
from bot.core.base.errors import RefusedError
from bot.core.base.plain import clean, one_line
from bot.core.base.secrets import redact
from bot.core.base.settings import Settings
from bot.core.base.text import read_text
from bot.edges.environment import load_settings
from bot.edges.github.client import APP
from bot.edges.github.repo import Repo
from bot.edges.outside import open_edges
from bot.edges.store import MemoryStore
from bot.features.install import github
from bot.features.install.merges import merged_by
from bot.features.registry import DISPATCHER
from bot.features.skips.review import AllSkips, review
from bot.work.context import Origin
from bot.work.sequential import Turn, run_sequentially
from bot.work.task import Task

_MAX_BYTES = 25 << 20
_REVIEWS = ("schedule", "workflow_dispatch")
_NOT_EXTRA = {*vars(logging.makeLogRecord({})), "message"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object for each task")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = """\
settings, from the environment:
  GITHUB_EVENT_NAME, GITHUB_EVENT_PATH  the event and its payload, as Actions sets them
  GH_TOKEN or GITHUB_TOKEN              who acts; else the App of GH_APP_ID and GH_PRIVATE_KEY
  GH_API_URL or GITHUB_API_URL          GitHub's REST root
  FIRSTFAIL_DRY_RUN                     1 prints each write to GitHub instead of making it
"""


def run(arguments: argparse.Namespace) -> int:
    event, payload = _required("GITHUB_EVENT_NAME"), _payload(_required("GITHUB_EVENT_PATH"))
    tasks = _tasks(event, payload)
    settings = replace(_identity(load_settings()), own_workflow=_own_workflow())
    if event == "push":
        tasks += asyncio.run(_merge_tasks(payload, settings))
    if not (tasks or arguments.json):
        _say(f"This {one_line(event)} event needs no work.")
    return asyncio.run(_perform(tasks, settings, as_json=arguments.json))


def _required(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise RefusedError(f"{name} isn't set. `firstfail handle` runs in a GitHub Actions job.")
    return value


def _payload(path: str) -> dict[str, Any]:
    try:
        with open_input(path) as stream:
            payload = json.loads(read_text(stream, _MAX_BYTES))
    except OSError as error:
        raise RefusedError(f"GITHUB_EVENT_PATH, {path}: {error.strerror}") from None
    except (ValueError, RecursionError, RefusedError) as error:
        raise RefusedError(f"GITHUB_EVENT_PATH, {path}, can't be read as JSON: {error}") from None
    if not isinstance(payload, dict):
        raise RefusedError(f"GITHUB_EVENT_PATH, {path}, must hold a JSON object")
    return payload


def _tasks(event: str, payload: Mapping[str, Any]) -> list[Task]:
    if event not in _REVIEWS:
        return DISPATCHER.route(
            event.removesuffix("_target"), {**payload, "installation": {"id": APP}}
        )
    repository = payload.get("repository")  # which a schedule's payload may lack
    name = repository.get("full_name") if isinstance(repository, dict) else None
    return [review.task(Origin(APP, str(name or _required("GITHUB_REPOSITORY"))), AllSkips())]


async def _merge_tasks(push: Mapping[str, Any], settings: Settings) -> list[Task]:
    async with open_edges(settings, MemoryStore()) as edges:
        name = _required("GITHUB_REPOSITORY")
        installation = (
            await github.installation_on(edges.github, name) if edges.github.is_app else APP
        )
        merges = await merged_by(push, Repo(edges.github.client(installation), name))
    return [task for payload in merges for task in _tasks("pull_request", payload)]


def _own_workflow() -> str | None:
    found = re.search(r"\.github/workflows/[^@]+", os.environ.get("GITHUB_WORKFLOW_REF", ""))
    return found[0] if found else None


def _identity(settings: Settings) -> Settings:
    if settings.token:
        return replace(settings, app_id=None, private_key=None)
    if not (settings.app_id and settings.private_key):
        raise RefusedError("set GITHUB_TOKEN: in a workflow's `env`, to ${{ github.token }}")
    return settings


async def _perform(tasks: list[Task], settings: Settings, *, as_json: bool) -> int:
    journal, status = _Journal(), 0
    logging.getLogger("bot").addHandler(journal)
    logging.getLogger("bot").setLevel(logging.INFO)
    async with open_edges(settings, MemoryStore()) as edges:
        if tasks and edges.github.is_app:
            installation = await github.installation_on(edges.github, tasks[0].repo)
            tasks = [replace(task, installation=installation) for task in tasks]
        async for turn in run_sequentially(tasks, DISPATCHER, edges):
            status |= turn.result == "failed"
            record = journal.close_turn(turn)
            _say(json.dumps(record) if as_json else "\n".join(_lines(record, turn)), as_json)
    return status


class _Journal(logging.Handler):
    """Collects what a task logs: its writes, and what it decided or couldn't do."""

    def __init__(self) -> None:
        super().__init__()
        self._writes: list[dict[str, Any]] = []
        self._notes: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        extra = {key: value for key, value in vars(record).items() if key not in _NOT_EXTRA}
        if "write" in extra:
            held = {"dry_run": "data" in extra, "data": extra.get("data")}
            self._writes.append({"write": extra["write"], **held})
        else:
            fields = (f"{key}={value}" for key, value in extra.items())
            self._notes.append(redact(" ".join([record.getMessage(), *fields])))

    def close_turn(self, turn: Turn) -> dict[str, Any]:
        writes, notes, self._writes, self._notes = self._writes, self._notes, [], []
        return {
            "task": turn.task.name,
            "repo": turn.task.repo,
            "args": turn.task.args,
            "result": turn.result,
            "error": turn.error and redact(turn.error),
            "writes": writes,
            "notes": notes,
        }


def _lines(record: Mapping[str, Any], turn: Turn) -> Iterator[str]:
    ending = {
        "done": "done" if record["writes"] else "done, with nothing to write",
        "failed": f"failed: {record['error']}",
        "left": f"left undone, as it would have to wait {turn.task.delay:g} s",
    }[turn.result]
    yield one_line(f"{record['task']} in {record['repo']}: {ending}")
    for write in record["writes"]:
        yield f"  - {'would ' if write['dry_run'] else ''}{one_line(write['write'])}"
        for key, value in (write["data"] or {}).items():
            shown = value if isinstance(value, str) else json.dumps(value)
            yield from (f"    | {line}" for line in clean(f"{key}: {shown}").split("\n"))
    yield from (f"  - {one_line(note)}" for note in record["notes"])


def _say(text: str, is_json: bool = False) -> None:
    """Print a line that the runner can't take for a command.

    It obeys `##[command]` anywhere in a line, and we quote logs. No line starts with `::`.
    """
    print(re.sub(r"##\[", r"##\\u005b" if is_json else "## [", text), flush=True)

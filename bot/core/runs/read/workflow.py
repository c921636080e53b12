"""A workflow file, read for evidence only: whatever doesn't fit is left out, never refused."""

import json
from collections.abc import Mapping
from typing import Any

from bot.core.base.errors import RefusedError
from bot.core.base.yamlfile import load_yaml
from bot.core.runs.workflows import JobSpec, Matrix, StepSpec, Workflow, scalar_text

_MAX_DEPTH = 10  # GitHub's own limit for workflows that call workflows


def read_workflow(text: str, others: Mapping[str, str | None]) -> Workflow | None:
    """Parse a workflow file. `others` holds the text of local reusable workflows, by path."""
    texts = {_local(path): other or "" for path, other in others.items()}
    parsed: dict[str, Workflow | None] = {}

    def parse(source: str, depth: int) -> Workflow | None:
        document = _load(source)
        folder = _default_folder(document)
        jobs = [
            _job(_text(name), job, called(_local(_text(job.get("uses"))), depth + 1), folder)
            for name, job in _mapping(document.get("jobs")).items()
            if isinstance(job, dict)
        ]
        return Workflow(tuple(jobs), _group(document)) if jobs else None

    def called(path: str, depth: int) -> Workflow | None:
        if path in texts and path not in parsed and depth < _MAX_DEPTH:
            parsed[path] = None  # so that a file which calls itself ends here
            parsed[path] = parse(texts[path], depth)
        return parsed.get(path)

    return parse(text, 0)


def _local(uses: str) -> str:
    """`./` and `$/` both start the path of a workflow in the same repository."""
    return uses.removeprefix("./").removeprefix("$/")


def _load(text: str) -> dict[Any, Any]:
    try:
        return _mapping(load_yaml(text, "workflow", workflow=True))
    except RefusedError:
        return {}


def _job(name: str, job: dict[Any, Any], called: Workflow | None, folder: str) -> JobSpec:
    strategy, folder = _mapping(job.get("strategy")), _default_folder(job) or folder
    needs, minutes = job.get("needs") or [], job.get("timeout-minutes")
    return JobSpec(
        id=name,
        name=_text(job.get("name")) or None,
        needs=tuple(map(_text, needs if isinstance(needs, list) else [needs])),
        condition=_text(job.get("if")),
        has_matrix="matrix" in strategy,
        matrix=_matrix(strategy.get("matrix")),
        fail_fast=_text(strategy.get("fail-fast")) != "false",
        continue_on_error=_text(job.get("continue-on-error")),
        timeout_minutes=minutes if isinstance(minutes, float) else None,
        concurrency=_group(job),
        env=_values(job.get("env")),
        steps=tuple(_step(step, folder) for step in _mappings(job.get("steps"))),
        uses=_text(job.get("uses")) or None,
        called=called,
    )


def _matrix(matrix: Any) -> Matrix | None:
    if not isinstance(matrix, dict) or not all(isinstance(v, list) for v in matrix.values()):
        return None
    if "${{" in json.dumps(matrix, default=str, skipkeys=True):
        return None
    return Matrix(
        {_text(key): tuple(v) for key, v in matrix.items() if key not in ("include", "exclude")},
        _mappings(matrix.get("include")),
        _mappings(matrix.get("exclude")),
    )


def _step(step: dict[Any, Any], folder: str) -> StepSpec:
    uses, script = _text(step.get("uses")), _text(step.get("run"))
    first_line = script.partition("\n")[0]
    return StepSpec(
        name=_text(step.get("name")) or f"Run {uses or first_line}",
        condition=_text(step.get("if")),
        uses=uses,
        code="\n".join([script, _values(step.get("with")), _values(step.get("env"))]).strip(),
        folder=(_text(step.get("working-directory")) or folder) if script else "",
    )


def _default_folder(owner: dict[Any, Any]) -> str:
    return _text(_mapping(_mapping(owner.get("defaults")).get("run")).get("working-directory"))


def _group(owner: dict[Any, Any]) -> str | None:
    value = owner.get("concurrency")
    return _text(value.get("group") if isinstance(value, dict) else value) or None


def _values(mapping: Any) -> str:
    return "\n".join(map(_text, _mapping(mapping).values()))


def _mapping(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _mappings(value: Any) -> tuple[dict[Any, Any], ...]:
    return tuple(v for v in value if isinstance(v, dict)) if isinstance(value, list) else ()


def _text(value: Any) -> str:
    return scalar_text(value).strip()

"""Find a job in its workflow file. GitHub's replies give only the name that it shows."""

from dataclasses import dataclass

from bot.core.runs.causes.expressions import fill, fits
from bot.core.runs.causes.matrix import MatrixRow, default_name, rows
from bot.core.runs.workflows import JobSpec, Workflow

_UNCUT = 90  # characters of a name that GitHub never cuts off


@dataclass(frozen=True, slots=True)
class Level:
    spec: JobSpec
    row: MatrixRow | None
    scope: str
    """The name of the calling job and ` / `, or nothing in the run's own workflow."""


Place = tuple[Level, ...]
"""From the run's own workflow down through those that it calls. Empty if the job wasn't found."""


class JobFinder:
    def __init__(self, workflow: Workflow) -> None:
        self._exact: dict[str, list[tuple[JobSpec, MatrixRow | None]]] = {}
        self._loose: list[tuple[list[str], JobSpec, MatrixRow | None]] = []
        self._called: dict[str, JobFinder] = {}
        self._unexpanded = [spec for spec in workflow.jobs if spec.matrix]
        for spec in workflow.jobs:
            self._add(spec)

    def find(self, name: str, scope: str = "") -> Place:
        self._expand(name)
        direct = self._match(name, scope, calls=False)
        if direct and name in self._exact:
            return (direct,)
        parts = name.split(" / ", 10)
        for index in range(1, len(parts)):
            caller = " / ".join(parts[:index])
            if level := self._match(caller, scope, calls=True):
                rest = " / ".join(parts[index:])
                return level, *self._inside(level.spec, rest, f"{scope}{caller} / ")
        return (direct,) if direct else ()

    def _inside(self, spec: JobSpec, name: str, scope: str) -> Place:
        if not spec.called:
            return ()
        if spec.id not in self._called:
            self._called[spec.id] = JobFinder(spec.called)
        return self._called[spec.id].find(name, scope)

    def _expand(self, name: str) -> None:
        """Work out the rows of each matrix that `name` may be from. No other matrix is expanded."""
        specs, self._unexpanded = self._unexpanded, []
        for spec in specs:
            title = spec.name or spec.id
            start = title.partition("${{")[0] if "${{" in title else f"{title} ("
            if not (spec.matrix and name.startswith(start.strip()[:_UNCUT])):
                self._unexpanded.append(spec)
                continue
            for row in rows(spec.matrix):
                if "${{" in title:
                    self._name(fill(title, {"matrix": row.values}), spec, row)
                else:
                    self._name([default_name(title, row.shown)], spec, row)

    def _add(self, spec: JobSpec) -> None:
        title = spec.name or spec.id
        # A matrix that was skipped is one job, named with its expressions as they are written.
        for raw in {title, title.replace("${{", "").replace("}}", "").strip()}:
            self._name([raw], spec, None)
        if "${{" in title:
            self._name(fill(title, {}), spec, None)
        if spec.has_matrix:
            *head, last = fill(title, {})
            self._name([*head, f"{last} (", ""], spec, None)

    def _name(self, pieces: list[str], spec: JobSpec, row: MatrixRow | None) -> None:
        if len(pieces) == 1:
            self._exact.setdefault(default_name(pieces[0].strip(), ()), []).append((spec, row))
        elif row or not spec.matrix or "".join(pieces).strip(" ("):
            self._loose.append((pieces, spec, row))

    def _match(self, name: str, scope: str, calls: bool) -> Level | None:
        """Take the closest fit. Where several are as close, keep only what they agree on."""
        found = [(s, row) for s, row in self._exact.get(name, ()) if s.uses or not calls]
        if not found:
            loose = [
                (len("".join(pieces)), spec, row)
                for pieces, spec, row in self._loose
                if (spec.uses or not calls) and fits(pieces, name)
            ]
            best = max((length for length, _, _ in loose), default=0)
            found = [(spec, row) for length, spec, row in loose if length == best]
        if len({spec.id for spec, _ in found}) != 1:
            return None
        return Level(found[0][0], found[0][1] if len(found) == 1 else None, scope)

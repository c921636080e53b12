"""Which of a commit's builds count, so that no job is lost and none is shown twice."""

from collections.abc import Iterable, Sequence

from bot.core.builds.model import Build


def newest(builds: Iterable[Build]) -> list[Build]:
    """Keep the newest build of each pipeline and commit, in whatever order they were reported.

    A rebuild's page differs only in the number. Jenkins may also build one commit as `PR-7` and as
    a branch, and numbers the two apart: neither replaces the other.
    """
    found = {}
    for build in sorted(builds, key=lambda each: each.run.number or 0):
        run = build.run
        found[run.path, run.head_sha, (run.url or "").rstrip("/").rpartition("/")[0]] = build
    return list(found.values())


def outermost(builds: Sequence[Build]) -> list[Build]:
    """Leave out a child build that set a status of its own, if its parent has all its jobs."""
    adopted = [(parent, _adopted(parent)) for parent in builds]

    def is_child(build: Build) -> bool:
        own = {job.key for job in build.jobs}
        return bool(own) and any(own <= keys for parent, keys in adopted if parent is not build)

    return [build for build in builds if not is_child(build)]


def _adopted(parent: Build) -> set[str]:
    """Return the keys of the jobs that came from child builds. Their pages are the child's."""
    page = parent.run.url or ""
    return {job.key for job in parent.jobs if not (job.verdict.job.url or page).startswith(page)}

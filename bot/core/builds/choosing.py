"""Which of a commit's builds count, so that no job is lost and none is shown twice."""

from collections.abc import Iterable, Sequence

from bot.core.builds.model import Build


def newest(builds: Iterable[Build]) -> list[Build]:
    """A rebuild replaces the build before it, even if that is reported later.

    Its page differs only in the number. Jenkins may also build one commit as `PR-7` and as a
    branch, and numbers the two apart: neither replaces the other.
    """
    found = {}
    for build in sorted(builds, key=lambda each: each.run.number or 0):
        run = build.run
        found[run.path, run.head_sha, (run.url or "").rstrip("/").rpartition("/")[0]] = build
    return list(found.values())


def outermost(builds: Sequence[Build]) -> list[Build]:
    """Leave out a child build that set a status of its own, if its parent has all its jobs."""
    return [build for build in builds if not any(_is_child(build, of=other) for other in builds)]


def _is_child(build: Build, of: Build) -> bool:
    """A child's jobs keep their keys in the parent, and their pages stay below the child's."""
    page = of.run.url or ""
    adopted = {job.key for job in of.jobs if not (job.verdict.job.url or page).startswith(page)}
    return build is not of and bool(build.jobs) and all(job.key in adopted for job in build.jobs)

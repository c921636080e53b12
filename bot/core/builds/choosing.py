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
    keys = [{job.key for job in build.jobs} for build in builds]
    return [
        build
        for at, (build, own) in enumerate(zip(builds, keys, strict=True))
        if not own or not (own in keys[:at] or any(own < other for other in keys))
    ]

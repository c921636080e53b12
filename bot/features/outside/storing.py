"""Check a submitted result against GitHub, read its files, and store what they say."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from hashlib import sha256

import msgspec
import sqlalchemy as sa

from bot.core.base.errors import RefusedError
from bot.core.logs.model import LogFacts
from bot.edges.github import commits
from bot.edges.log_rules import scan_file
from bot.edges.processes import run_limited
from bot.edges.store import builds
from bot.edges.store.database import Database
from bot.edges.store.tokens import SubmitToken
from bot.features.outside import submission as submissions
from bot.features.outside.submission import ResultUse, Submission
from bot.features.outside.upload import Upload
from bot.work.builds.stored import pack
from bot.work.context import Project
from bot.work.findings.digest import Digest, digest_file


class UnknownCommitError(RefusedError):
    pass


@dataclass(frozen=True, slots=True)
class StoredResult:
    build: int
    sha: str
    branch: str | None
    place: int
    """Among the build's results."""
    attempt: int
    is_new: bool
    warnings: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Evidence:
    log: LogFacts | None
    digests: list[Digest]
    gaps: tuple[str, ...]


async def store(
    project: Project, database: Database, token: SubmitToken, upload: Upload
) -> StoredResult:
    submission = submissions.read_fields(upload.fields)
    if not (sha := await commits.resolve(project.repo, submission.commit)):
        raise UnknownCommitError(
            f"GitHub knows no commit {submission.commit} in {project.repo.name}. If the job merged "
            "a pull request by itself, send the pull request's head commit"
        )
    standing = await _standing(project, token, submission, sha)
    evidence = await _read(project, submission, upload)
    now = datetime.now(UTC)
    header = submissions.new_build(submission, sha, standing, now)
    # A branch's results are a build of its own, where no untrusted result can replace them.
    name = repr((sha, submission.workflow, standing.branch))
    files = sorted((kind, file.digest) for kind in upload.files for file in upload.files[kind])
    digest = sha256(msgspec.json.encode([submission, files])).hexdigest()[:32]
    reports = pack(evidence.digests) if evidence.digests else None
    warnings = (*filter(None, [standing.note]), *evidence.gaps)

    def add(connection: sa.Connection) -> StoredResult:
        build = builds.find_or_add(connection, project.key, name, header)
        same = submissions.repeated(build, submission.job, digest, has_files=bool(files))
        job = same or submissions.next_attempt(build, submission, digest, now)
        id, place = build.run.id or 0, build.jobs.index(same) if same else len(build.jobs)
        if not same:
            job = replace(job, log=evidence.log, gaps=evidence.gaps)
            builds.add_job(connection, id, place, job, reports)
        attempt = job.verdict.job.attempt or 1
        return StoredResult(id, sha, standing.branch, place, attempt, not same, warnings)

    return await database.write(add)


async def _standing(
    project: Project, token: SubmitToken, submission: Submission, sha: str
) -> ResultUse:
    """Decide whether the result counts for a branch.

    A fork's branch may be called `main` too, so such a result is kept, for its pull request.
    """
    named = submissions.branch_named(submission)
    branch, for_pull = named or project.main, ResultUse(None, not token.quote_logs)
    if not project.is_trunk(branch):
        return for_pull
    if token.trusted and await commits.is_on_branch(project.repo, sha, branch):
        return replace(for_pull, branch=branch)
    why = "the commit isn't on it" if token.trusted else "the token isn't a trusted one"
    return replace(for_pull, note=named and f"The result doesn't count for {branch}: {why}.")


async def _read(project: Project, submission: Submission, upload: Upload) -> _Evidence:
    """Read the log and reports. An unreadable file is a gap, and the result is still stored."""
    log, digests, gaps = None, [], []
    for file in upload.files["log"] if submission.conclusion == "failure" else ():
        try:
            log = await run_limited(scan_file, file.path, project.config.logs.rules)
        except RefusedError as error:
            gaps.append(f"The log of {submission.job} couldn't be read: {error}.")
    for file in upload.files["report"]:
        try:
            digests.append(await run_limited(digest_file, file.path, file.name))
            gaps += [f"The report {file.name}: {note}" for note in digests[-1].notes]
        except RefusedError as error:
            gaps.append(f"The report {file.name} couldn't be read: {error}.")
    for file in upload.files["log"] if not digests else ():
        with suppress(RefusedError):  # most logs list no passing tests
            digests.append(replace(await run_limited(digest_file, file.path, "job.log"), notes=()))
    return _Evidence(log, digests, tuple(gaps))

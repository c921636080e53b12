"""The workflow file that a run really used, and the files that it calls."""

import re

from bot.core.base.errors import RefusedError
from bot.core.base.pulls import Pull
from bot.edges.github import files
from bot.edges.github.actions import Document
from bot.edges.github.errors import UninstalledError
from bot.edges.github.repo import Repo
from bot.edges.store.cache import Cached
from bot.work.concurrency import for_each
from bot.work.context import Project
from bot.work.findings.gather.downloads import AT_ONCE

MAX_FILES = 20

_FILES = Cached("workflows", dict[str, str])
_PATH = r"\.github/workflows/[^\s'\"#@,}/]{1,200}"
_CALL = re.compile(rf"uses: {{1,40}}['\"]?[.$]/({_PATH})")


async def workflow_files(project: Project, run: Document, pull: Pull | None) -> dict[str, str]:
    """Return the texts by path. They are cached, since the refs that hold them move on."""
    refs = _refs(run, pull, project.main)

    async def read() -> dict[str, str]:
        for ref in refs:
            if texts := await _with_called(project.repo, run["path"], ref):
                return texts
        return {}

    if not run["path"].startswith(".github/workflows/") or "@" in run["path"]:
        return {}  # GitHub's own workflows, such as CodeQL's, and those of an organisation
    key = f"{project.repo.name}:{run['id']}:{refs[0]}"
    return await project.edges.cache.get_or_make(_FILES, key, read)


def _refs(run: Document, pull: Pull | None, main: str) -> list[str]:
    """Where to look, in order. A pull request that is closed or in conflict has no merge ref."""
    if run["event"] == "pull_request_target":
        return [main or "HEAD"]
    heads = {each["number"]: each["head"]["sha"] for each in run.get("pull_requests") or () if each}
    heads = {pull.number: pull.head_sha} if pull else heads
    current = [number for number, sha in heads.items() if sha == run["head_sha"]]
    merges = current[:1] if run["event"].startswith("pull_request") else []
    return [*(f"refs/pull/{number}/merge" for number in merges), run["head_sha"]]


async def _with_called(repo: Repo, path: str, ref: str) -> dict[str, str]:
    async def read(path: str) -> str:
        try:
            return (await files.read(repo, path, ref) or b"").decode(errors="replace")
        except UninstalledError:
            raise
        except RefusedError:  # too large, or not ours to see: the file is only evidence
            return ""

    texts: dict[str, str] = {}
    wanted = [path]
    while wanted := [each for each in wanted if each not in texts][: MAX_FILES - len(texts)]:
        fresh = await for_each(wanted, read, AT_ONCE)
        texts.update(zip(wanted, fresh, strict=True))
        wanted = list(dict.fromkeys(_CALL.findall("\n".join(fresh))))
    return {path: text for path, text in texts.items() if text}

"""What `firstfail explain URL` reads: the same as the App, as far as its token reaches."""

from dataclasses import replace
from urllib.parse import urlsplit

from bot.core.base.errors import RefusedError
from bot.core.base.pulls import Pull, PullState
from bot.core.base.text import utf8_chunks
from bot.core.builds.sources.registry import host_of
from bot.core.config.read import read_config
from bot.core.runs.choosing import is_for_pull, is_of_other_ref, newest, pulls_of
from bot.core.runs.links import Link
from bot.core.runs.model import Job
from bot.edges import shipped
from bot.edges.ci import CiClient, load_hosts
from bot.edges.github import actions, pulls, views
from bot.edges.github.actions import Document
from bot.edges.github.errors import GitHubError
from bot.edges.github.repo import Repo
from bot.edges.outside import Edges
from bot.features.summary.gather import Gathering, verdicts_of_runs
from bot.features.summary.model import Explained
from bot.features.summary.summarize import Subject, summarize
from bot.work.builds.fetch import with_evidence
from bot.work.builds.findings import by_job, findings_of
from bot.work.context import Context, Origin
from bot.work.findings.gather.results import with_digests
from bot.work.findings.gather.runs import header, runs_of
from bot.work.findings.gather.workflows import workflow_files


async def fetch(link: Link, edges: Edges, *, to_save: bool) -> Explained:
    if link.host != urlsplit(edges.settings.web_url).hostname:
        raise RefusedError(
            f"{link.host} is not the GitHub that is set up, {edges.settings.web_url}. "
            f"To use it, set GH_API_URL={link.api_url}"
        )
    context = Context(edges, Origin(0, link.repo))
    try:
        documents, pull = await _runs(context, link)
    except GitHubError as error:
        hint = ". A private repository needs GH_TOKEN" if edges.github.anonymous else ""
        raise RefusedError(f"{error}{hint if error.absent else ''}") from None
    context = Context(edges, Origin(0, documents[0]["repository"]["full_name"]))
    sha = documents[0]["head_sha"]
    view = await _view(context, sha)
    project = await context.project_or_defaults(view.setup)
    project = replace(project, repo=context.reader)
    subject = Subject(sha, view.other_checks, on_pull=pull is not None)
    verdicts = await verdicts_of_runs(project, subject, documents, pull, every_job=True)
    await (gathering := Gathering(project, subject, verdicts, pull)).finish()
    explained = Explained(gathering.findings, await gathering.summary(), project.config)
    if not to_save:
        return explained
    workflows = [await workflow_files(project, document, pull) for document in documents]
    jobs = [job for found in explained.findings for job in found.logs]
    return replace(
        explained,
        workflows={path: text for each in workflows for path, text in each.items()},
        log_texts={job: await _log_text(project.repo, job) for job in jobs},
    )


async def fetch_build(url: str, edges: Edges) -> Explained:
    """Explain a build of another CI.

    A person typed this link, so any of its server's pipelines may be read.
    """
    host = host_of(url, load_hosts(edges.settings.ci_file))
    client = host and CiClient(edges.github, host, ["*"])
    if not (client and (link := client.link(url))):
        raise RefusedError("not a build of buildkite.com, or of a server that FIRSTFAIL_CI lists")
    config = read_config(None, shipped.defaults())
    fetched = await with_evidence(client, await client.source.read(link, client, None), config)
    found = findings_of(fetched.build)
    found = await with_digests(found, by_job(found.explanation.run, fetched.digests))
    summary = summarize(Subject(fetched.build.run.head_sha, on_pull=False), [found])
    return Explained([found], summary, config, build=fetched.build)


async def _log_text(repo: Repo, job: Job) -> str:
    async with actions.download_log(repo, job) as file:
        return b"".join(utf8_chunks(file)).decode(errors="replace")


async def _runs(context: Context, link: Link) -> tuple[list[Document], Pull | None]:
    repo = context.reader
    if link.pull:
        pull = await pulls.get(repo, link.pull)
        listed = await runs_of(repo, pull.head_sha)
        tagged = {run for run in listed if is_of_other_ref(run, repo.name)}
        tagged = tagged if pull.state is PullState.OPEN else set()
        runs = newest(run for run in listed if run.head_branch == pull.head_branch or run in tagged)
        if not runs:
            raise RefusedError(f"no workflow has run on the newest commit, {pull.head_sha[:7]}")
        return [listed[run] for run in runs], pull
    run_id, attempt = link.run, link.attempt
    if link.job:
        job = await repo.get("/actions/jobs/{id}", id=link.job)
        run_id, attempt = job["run_id"], job.get("run_attempt")
    document = await actions.run(repo, run_id or 0, attempt)
    run = header(document)
    if not (is_for_pull(run) and run.head_branch and run.head_repository):
        return [document], None
    candidates = await pulls.from_branch(repo, run.head_branch, run.head_repository.split("/")[0])
    return [document], next(iter(pulls_of(run, candidates, on_trunk=False)), None)


async def _view(context: Context, sha: str) -> views.CommitView:
    if context.edges.github.anonymous:  # GraphQL needs a token
        return views.CommitView(views.Setup("", None), (), ())
    return await views.commit(context.reader, sha, "", (), closed_too=False)

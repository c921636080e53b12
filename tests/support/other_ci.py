"""Stand-ins for Buildkite and Jenkins, with the replies that their API docs describe."""

import json
import re
from base64 import b64encode
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count

from aiohttp import web

BUILDKITE_TOKEN, JENKINS_TOKEN = "buildkite-secret", "jenkins-secret"
_START = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
_numbers = count(1)


@dataclass
class Site:
    """Answers each path with what a test put there, and 404 otherwise."""

    credential: str | None
    refusal: int = 401
    url: str = ""
    pages: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)

    async def answer(self, request):
        self.requests.append((request.raw_path, request.headers.get("Authorization")))
        if self.credential and request.headers.get("Authorization") != self.credential:
            return web.Response(status=self.refusal)
        page = self.pages.get(request.raw_path, self.pages.get(request.rel_url.raw_path))
        page = page(request) if callable(page) else page
        if page is None or isinstance(page, web.Response):
            return web.Response(status=404) if page is None else page
        return web.Response(text=page) if isinstance(page, str) else web.json_response(page)

    def asked(self, pattern):
        return [path for path, _ in self.requests if re.search(pattern, path)]


def redirect(url):
    return lambda _: web.Response(status=302, headers={"Location": url})


def at(seconds):
    return (_START + timedelta(seconds=seconds)).isoformat().replace("+00:00", ".000Z")


def buildkite_job(name, state="passed", ended=100, **more):
    ran = state not in ("waiting_failed", "expired", "broken", "scheduled")
    return {
        "id": f"0190-{next(_numbers)}",
        "type": "script",
        "name": name,
        "state": state,
        "command": "pytest",
        "agent_query_rules": [],
        "soft_failed": False,
        "exit_status": {"passed": 0, "failed": 1}.get(state),
        "signal_reason": "cancel" if state in ("canceled", "timed_out") else None,
        "retried": False,
        "retried_in_job_id": None,
        "started_at": at(0) if ran else None,
        "finished_at": at(ended) if ran and state != "running" else None,
        **more,
    }


def buildkite_build(jobs, state="failed", **more):
    return {
        "number": next(_numbers),
        "web_url": "https://buildkite.com/acme/lib/builds/1",
        "state": state,
        "commit": "a" * 40,
        "branch": "main",
        "source": "webhook",
        "pull_request": None,
        "cancel_reason": None,
        "created_at": at(0),
        "finished_at": at(900) if state in ("passed", "failed", "canceled") else None,
        "pipeline": {"name": "Lib", "slug": "lib", "visibility": "private"},
        "jobs": jobs,
        **more,
    }


def stage(name, state="success", ended=100, children=(), **more):
    return {
        "id": str(next(_numbers)),
        "name": name,
        "state": state,
        "type": "STAGE",
        "startTimeMillis": int(_START.timestamp() * 1000),
        "totalDurationMillis": ended * 1000,
        "children": list(children),
        "agent": None,
        **more,
    }


@dataclass
class OtherCi:
    buildkite: Site
    jenkins: Site
    storage: Site

    def settings(self, folder, **more):
        """Each `acme/libN` has the pipelines of its own name."""
        names = [f"lib{number}" for number in range(1, 1000)]
        hosts = [
            {
                "source": "buildkite",
                "url": self.buildkite.url,
                "api_url": f"{self.buildkite.url}/v2",
                "download_hosts": ["localhost"],
                "pipelines": {f"acme/{name}": [f"acme/{name}"] for name in names},
            },
            {
                "source": "jenkins",
                "url": f"{self.jenkins.url}/ci",
                "user": "bot",
                "token_variable": "JENKINS_TOKEN",
                "pipelines": {f"acme/{name}": [name] for name in names},
            },
        ]
        (folder / "ci.yml").write_text(json.dumps([host | more for host in hosts]))
        tokens = {"BUILDKITE_API_TOKEN": BUILDKITE_TOKEN, "JENKINS_TOKEN": JENKINS_TOKEN}
        return {"FIRSTFAIL_CI": str(folder / "ci.yml"), **tokens}

    def add_buildkite(self, pipeline, jobs, /, **about):
        """A job's `log` and `junit` are served apart. Pages hold two jobs. Returns the link."""
        site, build = self.buildkite, buildkite_build([], **about)
        page = f"{site.url}/acme/{pipeline}/builds/{build['number']}"
        api = f"/v2/organizations/acme/pipelines/{pipeline}/builds/{build['number']}"
        site.pages[api], site.pages[f"{api}/artifacts"] = build | {"web_url": page}, []
        for job in jobs:
            own = f"{api}/jobs/{job['id']}"
            job |= {"web_url": f"{page}#{job['id']}", "raw_log_url": f"{site.url}{own}/log.txt"}
            lines = job.pop("log", "").splitlines()
            site.pages[f"{own}/log.txt"] = "".join(f"\x1b_bk;t=17\x07{x}\r\n" for x in lines)
            if junit := job.pop("junit", None):
                self.storage.pages[f"/{job['id']}"] = junit
                download = f"{own}/artifacts/1/download"
                site.pages[download] = redirect(f"{self.storage.url}/{job['id']}")
                artifact = {"job_id": job["id"], "path": "out/junit.xml", "state": "finished"}
                site.pages[f"{api}/artifacts"] += [artifact | {"download_url": site.url + download}]

        def list_jobs(request):
            end = int(request.query.get("after", 0)) + 2
            more = f"{site.url}{api}/jobs?after={end}" if end < len(jobs) else None
            return {"items": jobs[end - 2 : end], "links": {"next": more}}

        site.pages[f"{api}/jobs"] = list_jobs
        return page

    def add_jenkins(self, job, sha, stages=None, result="FAILURE", suites=None, **about):
        """`job` is a path such as `job/lib/job/main`. A stage's `log` is served apart."""
        site, number = self.jenkins, next(_numbers)
        path = f"/ci/{job}/{number}/"
        action = {"_class": "jenkins.scm.api.SCMRevisionAction", "revision": {"hash": sha}}
        site.pages[f"{path}api/json"] = {
            "_class": "org.jenkinsci.plugins.workflow.job.WorkflowRun",
            "actions": [{}, action],
            "building": False,
            "number": number,
            "result": result,
            "timestamp": int(_START.timestamp() * 1000),
            "duration": 900_000,
            **about,
        }
        if stages is not None:
            tree = {"status": "ok", "data": {"complete": True, "stages": stages}}
            site.pages[f"{path}stages/tree"] = tree
        if suites:
            site.pages[f"{path}testReport/api/json"] = {"suites": suites}
        waiting = list(stages or ())
        for each in waiting:
            waiting += each["children"]
            site.pages[f"{path}stages/log?nodeId={each['id']}"] = each.pop("log", "")
        return site.url + path


@asynccontextmanager
async def other_ci():
    basic = "Basic " + b64encode(f"bot:{JENKINS_TOKEN}".encode()).decode()
    sites = OtherCi(Site(f"Bearer {BUILDKITE_TOKEN}"), Site(basic, refusal=403), Site(None))
    async with AsyncExitStack() as stack:
        for site in (sites.buildkite, sites.jenkins, sites.storage):
            runner = web.ServerRunner(web.Server(site.answer, access_log=None), shutdown_timeout=1)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            host = "localhost" if site is sites.storage else "127.0.0.1"
            site.url = f"http://{host}:{runner.addresses[0][1]}"
        yield sites

"""Start real servers in their own processes, and talk to them as GitHub and an operator do."""

import hmac
import json
import os
import subprocess
import time
import uuid
from collections import namedtuple
from http.client import HTTPConnection
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.server import scripted
from tests.support.forked import Forked
from tests.support.postgres import connect, execute

ROOT = Path(__file__).parents[2]
SECRET = "correct horse battery staple"
QUICK = {"beat": 0.25, "poll": 0.1, "first_wait": 0.01, "tries": 4, "bug_tries": 2, "in_flight": 0}

Reply = namedtuple("Reply", "status body")
Event = namedtuple("Event", "what name pid time args")


def task(name, lane=None, *, installation=1, repo="octo/lib", delay=0, priority=2, **args):
    where = {"installation": installation, "repo": repo, "lane": lane or name}
    return {"name": name, **where, "args": args, "delay": delay, "priority": priority}


def sign(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


def until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class Server:
    def __init__(self, process, log):
        self._log = log
        self.process, self.pid = process, process.pid

    def lines(self):
        return self._log.read_text().split("\n")[:-1]

    def logged(self, event):
        """Also checks that every line is JSON."""
        return [line for line in map(json.loads, self.lines()) if line["event"] == event]

    def wait_until_listening(self):
        until(lambda: self.process.poll() is not None or '"listening"' in "".join(self.lines()))
        assert '"listening"' in "".join(self.lines()), "\n".join(self.lines())
        (line,) = [line for line in self.lines() if '"listening"' in line]
        self.url = json.loads(line[line.index("{") :])["url"]
        self.port = int(self.url.rpartition(":")[2])
        return self

    def request(self, method, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            data = response.read().decode()
        finally:
            connection.close()
        is_json = response.headers.get_content_type() == "application/json"
        return Reply(response.status, json.loads(data) if is_json else data)

    def post(self, body, **changes):
        """A signed delivery. `changes` replace headers, and None leaves one out."""
        headers = {
            "Content-Type": "application/json",
            "X-GitHub-Event": "workflow_run",
            "X-GitHub-Delivery": str(uuid.uuid4()),
            "X-Hub-Signature-256": sign(body),
            **{name.replace("_", "-"): value for name, value in changes.items()},
        }
        sent = {name: value for name, value in headers.items() if value is not None}
        return self.request("POST", "/webhook", body, sent)

    def deliver(self, *tasks, delivery=None):
        body = json.dumps({"tasks": tasks}).encode()
        reply = self.post(body, X_GitHub_Delivery=delivery or str(uuid.uuid4()))
        assert reply.status == 202, reply
        return reply.body["result"]

    def metrics(self):
        families = text_string_to_metric_families(self.request("GET", "/metrics").body)
        samples = (sample for family in families for sample in family.samples)
        return {(each.name, *each.labels.values()): each.value for each in samples}

    def depth(self):
        """The states that have tasks."""
        found = {k[1]: n for k, n in self.metrics().items() if k[0] == "firstfail_queue_depth"}
        assert set(found) == {"waiting", "delayed", "running", "parked"}
        return {state: number for state, number in found.items() if number}

    def settle(self, **left):
        until(lambda: self.depth() == left)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(120)


class Site:
    """One database, and the servers that use it."""

    def __init__(self, folder, url):
        self.folder = folder
        self.url = url
        self.is_sqlite = url.startswith("sqlite")
        self.servers = []
        self.env = {
            "DATABASE_URL": url,
            "FIRSTFAIL_DATA": str(folder),
            "HOST": "127.0.0.1",
            "PORT": "0",
            "GH_APP_ID": "1",
            "GH_PRIVATE_KEY": "unused by scripted tasks",
            "GH_SECRET": SECRET,
        }
        (folder / "journal").touch()

    def launch(self, command, env):
        log, env = self._new_log(), {**os.environ, **env}
        with log.open("w") as stream:
            process = subprocess.Popen(command, env=env, cwd=ROOT, stdout=stream, stderr=stream)
        self.servers.append(Server(process, log))
        return self.servers[-1]

    def spawn(self, periodic=(), **limits):
        log, env = self._new_log(), {**os.environ, **self.env}
        process = Forked(scripted.main, periodic, QUICK | limits, env=env, stdout=log, stderr=log)
        self.servers.append(Server(process, log))
        return self.servers[-1]

    def _new_log(self):
        log = self.folder / f"server-{len(self.servers)}.log"
        log.touch()
        return log

    def start(self, **options):
        return self.spawn(**options).wait_until_listening()

    def start_replicas(self, number, **options):
        """All at once, so that they race to create the tables."""
        servers = [self.spawn(**options) for _ in range(number)]
        return [server.wait_until_listening() for server in servers]

    def journal(self):
        lines = (self.folder / "journal").read_text().split("\n")[:-1]
        return [Event(*json.loads(line)) for line in lines]

    def names(self, what):
        return [event.name for event in self.journal() if event.what == what]

    def story(self):
        return [f"{event.what} {event.name}" for event in self.journal()]

    def wait_for(self, what, name, times=1):
        until(lambda: self.names(what).count(name) >= times)

    def open(self, gate):
        (self.folder / gate).touch()

    def connect(self):
        return connect(self.url)

    def sql(self, statement, **parameters):
        return execute(self.url, statement, **parameters)

    def close(self):
        for server in self.servers:
            server.kill()

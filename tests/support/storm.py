"""Work for the App while GitHub fails and servers are killed.

The test suite plays a small storm, and `benchmarks/faults.py` a large one.
"""

import asyncio
import random
import time
import uuid
from collections import Counter
from dataclasses import dataclass, field

from bot.demo.standin import payloads
from bot.edges.environment import load_settings
from bot.edges.store.database import open_database
from bot.server.engine.entries import entries
from tests.support.app import BOT, our_pulls, ours
from tests.support.stories import STORIES

_ACCOUNTS = 10
_HELD = 12  # deliveries that wait to be sent, in any order


@dataclass
class Results:
    deliveries: int = 0
    requests: int = 0
    failed_requests: int = 0
    pulls_opened: int = 0
    parked: int = 0
    doubled: list = field(default_factory=list)
    wrong: list = field(default_factory=list)


class Storm:
    def __init__(self, github, apps, seed=0, patience=600):
        self.github, self.apps, self.patience = github, apps, patience
        self.dice = random.Random(seed)
        self.results = Results()
        self._checks = []

    async def play(self, *, pulls, runs, stories, kills):
        """Play `runs` runs over `pulls` pull requests, and beside them each story so many times."""
        github, results = self.github, self.results
        github.rate_limit = None
        faults = [
            github.fail("^(GET|POST|PATCH) ", 502, share=0.07, seed=self.dice.random()),
            github.fail("^(GET|POST|PATCH) ", "lost", share=0.035, seed=self.dice.random()),
        ]
        try:
            for app in self.apps:
                await app.start()
            async with asyncio.TaskGroup() as group:
                await self._play_runs(group, pulls, runs, STORIES * stories, kills)
            depths = await self.apps[0].settle(patience=self.patience)
            while await self._is_retrying():
                await asyncio.sleep(0.5)
                depths = await self.apps[0].settle(patience=self.patience)
        finally:
            for app in self.apps:
                await app.stop()
        results.parked = depths["parked"]
        results.requests = len(github.requests)
        results.failed_requests = sum(fault.hits for fault in faults)
        results.pulls_opened = sum(len(our_pulls(repo)) for repo in github.repos.values())
        results.wrong += [what for what, holds in self._checks if not holds()]
        results.doubled += _doubled(github)
        return results

    async def tell(self, subject, action=None):
        """Deliver a webhook now, and one time in five again."""
        delivery = _delivery(subject, action)
        for _ in range(self._copies()):
            await self._send(delivery)

    def expect(self, what, holds):
        """`holds()` must be true once all work has ended."""
        self._checks.append((what, holds))

    async def wait_for(self, what, holds):
        """Like `expect`, but wait until it holds, as a person would before the next step."""
        self.expect(what, holds)
        async with asyncio.timeout(self.patience):
            while not holds():
                await asyncio.sleep(0.05)

    async def _play_runs(self, group, pulls, runs, stories, kills):
        add_repo, dice = self.github.add_repo, self.dice
        repos = [add_repo(f"org{n}/lib", {"a": ""}) for n in range(min(pulls, _ACCOUNTS))]
        opened = [repos[n % len(repos)].open_pull(f"b{n}", {"a": "0"}) for n in range(pulls)]
        starts = {runs * n // len(stories): story for n, story in enumerate(stories)}
        assert len(starts) == len(stories), "each story starts with a run of its own"
        kill_at = set(dice.sample(range(runs), kills))
        expected, held = {}, []
        for number in range(runs):
            if number in starts:
                name = f"org{number % _ACCOUNTS}/story{number}"
                group.create_task(self._play_story(starts[number], name))
            pull = opened[number] if number < pulls else dice.choice(opened)
            # Each pull request starts red, and only with its comment there can it be resolved.
            passes = bool(ours(pull)) and dice.random() < 0.25
            expected[pull], deliveries = _push_and_run(pull, number, passes)
            held += [each for each in deliveries for _ in range(self._copies())]
            dice.shuffle(held)
            while len(held) > (_HELD if number < runs - 1 else 0):
                await self._send(held.pop())
            if number in kill_at:
                await asyncio.sleep(dice.uniform(0, 0.2))
                victim = dice.choice(self.apps)
                await victim.stop(kill=True)
                await victim.start()
        for pull, words in expected.items():
            self.expect(f"{pull.url}: a summary with {words}", _says(pull, words))

    async def _play_story(self, story, name):
        try:
            await story(self, name)
        except TimeoutError:
            self.results.wrong.append(f"{name}: {story.__name__} got stuck")

    async def _is_retrying(self):
        """Tasks that are only due later, such as a forced cancel, needn't be waited for."""
        tasks = await asyncio.to_thread(_stored_tasks, self.apps[0])
        return any(
            each.state != "parked" and (each.error or each.state != "delayed") for each in tasks
        )

    def _copies(self):
        return 2 if self.dice.random() < 0.2 else 1

    async def _send(self, delivery):
        """Only an acknowledged delivery is promised not to be lost."""
        async with asyncio.timeout(self.patience):
            while True:
                self.github.webhook_url = f"{self.dice.choice(self.apps).url}/webhook"
                if await self.github.deliver(*delivery) == 202:
                    break
                await asyncio.sleep(0.2)
        self.results.deliveries += 1


def _delivery(subject, action=None):
    return *payloads.about(subject, action), str(uuid.uuid4())


def _push_and_run(pull, number, passes):
    """Return what the comment must then say, and the deliveries that tell of it."""
    sha = pull.repo.commit(pull.head, {"a": f"run {number}"})
    run = pull.repo.add_run(pull)
    log = f"FAILED t.py::test_{number}_ - KeyError: {number}\n=== 1 failed in 0.1s ==="
    root = run.add_matrix("test", {"python": ["3.11", "3.12", "3.13"]}, log=log, exit_codes=1)
    words = ["1 job failed and cancelled 2 others", f"`t.py::test_{number}_`"]
    if passes:
        words = ["Resolved"]
        for job in run.jobs:
            job.finish()
    return [*words, sha[:7]], [_delivery(pull, "synchronize"), _delivery(root), _delivery(run)]


def _says(pull, words):
    return lambda: [all(word in body for word in words) for body in ours(pull)] == [True]


def _doubled(github):
    """What the App made twice. A second comment counts even if it was deleted again."""
    made = Counter(r.path for r in github.writes if (r.method, r.status) == ("POST", 201))
    for repo in github.repos.values():
        for number, thread in repo.threads.items():
            markers = {body.partition("\n")[0] for body in ours(thread)}
            if made[f"/repos/{repo.full_name}/issues/{number}/comments"] > len(markers):
                yield f"{thread.url}: a comment"
        things = Counter(f"the pull request from {pull.head}" for pull in our_pulls(repo))
        things.update(f"the issue {each.title}" for each in repo.issues if each.author == BOT)
        things.update(f"the check {each.name} on {each.head_sha}" for each in repo.check_runs)
        yield from (f"{repo.url}: {thing}" for thing, times in things.items() if times > 1)


def _stored_tasks(app):
    url = load_settings(app.environment).database_url
    with open_database(url, serving=False) as database, database.connection() as connection:
        return entries(connection, time.time())

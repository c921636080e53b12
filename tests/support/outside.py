"""Submitting results, and following a red outside job to its skip."""

import asyncio

import aiohttp

from bot.demo.stage import run_python
from bot.edges.environment import load_settings
from bot.edges.store import tokens
from bot.edges.store.database import open_database
from tests.support.app import our_pulls, ours
from tests.support.commands import merge
from tests.support.samples import TEST_FILE

RELEASE = "release/2.6"
LOG_LINE = "1.5 != 1.0 within 0.1 delta"


def new_token(world, repo, trusted=False, quote_logs=False):
    url = load_settings(world.app.environment).database_url
    with open_database(url, serving=False) as database, database.transaction() as connection:
        return tokens.create(connection, repo.full_name, trusted=trusted, quote_logs=quote_logs)


async def post(world, token, sha, conclusion="failure", job="test", log=None, report=None, **more):
    """Send what `curl --form` would, and return the status and the answer."""
    fields = {"commit": sha, "job": job, "conclusion": conclusion, **more}
    form = aiohttp.FormData(fields, default_to_multipart=True)
    for name, text in (("log", log), ("report", report)):
        if text is not None:
            form.add_field(name, text if isinstance(text, bytes) else text.encode(), filename=name)
    headers = {"Authorization": f"Bearer {token}"}
    async with aiohttp.request("POST", f"{world.app.url}/results", data=form, headers=headers) as r:
        return r.status, await r.json()


async def submit(world, *arguments, **options):
    status, answer = await post(world, *arguments, **options)
    assert status == 202, answer
    await world.settle()
    return answer


async def in_thread(firstfail, *arguments, **options):
    """The stand-ins serve on the test's own loop, which a command would otherwise hold up."""
    return await asyncio.to_thread(firstfail, *arguments, **options)


def everything_written(repo):
    threads = [*repo.pulls, *repo.issues]
    texts = [text for each in threads for text in (each.title, each.body or "", *ours(each))]
    return "\n".join([*texts, *(check.summary or "" for check in repo.check_runs)])


async def check_skip_and_pick(world, repo):
    """After a tracked failure on the release branch: the skip goes to main, and is then picked."""
    [skip] = our_pulls(repo)
    assert skip.base == "main"
    await merge(world, skip)
    [pick] = our_pulls(repo, base=RELEASE)
    assert f"Cherry-pick of #{skip.number}" in pick.body
    _, output = await run_python(repo, pick.head, [TEST_FILE, "-v"])
    assert [line.split()[0] for line in output.splitlines() if "... skipped" in line] == [
        "test_half"
    ]

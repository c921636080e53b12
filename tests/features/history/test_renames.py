"""What is stored follows a repository, and never its name."""

import aiohttp
import pytest

from bot.demo.standin import payloads
from tests.support.history import run_on
from tests.support.outside import in_thread, new_token, post, submit
from tests.support.samples import DOUBLE, HALF, OPS, TEST_FILE, log


def rename(repo, name):
    repos = repo.world.repos
    repos[name] = repos.pop(repo.full_name)
    repo.full_name = name


async def page(world, name, path=""):
    async with aiohttp.request("GET", f"{world.app.url}/status/{name}{path}") as reply:
        assert reply.status == 200
        return await reply.text()


@pytest.fixture
async def published(world, request):
    """A private repository with a red main, whose name a public one has just taken."""
    owner = request.node.name[5:35].replace("_", "-")
    private = world.github.add_repo(f"{owner}/lib", {TEST_FILE: OPS}, private=True)
    public = world.github.add_repo(f"{owner}/lib-open", {TEST_FILE: OPS})
    await world.tell(run_on(private, broken="half", job="secret job"))
    token = new_token(world, private, trusted=True, quote_logs=True)
    await world.tell(run_on(public, broken="double"))
    rename(private, f"{owner}/lib-internal")
    rename(public, f"{owner}/lib")
    return private, public, token


async def test_each_repository_keeps_its_own_history(world, published, firstfail):
    private, public, _ = published
    shown = await page(world, public.full_name)
    assert (DOUBLE in shown, HALF in shown, "secret job" in shown) == (True, False, False)
    assert "secret job" not in await page(world, public.full_name, f"/test?name={HALF}")

    await world.tell(run_on(private, job="green job"))
    assert "green job" not in await page(world, public.full_name)
    env = {"FIRSTFAIL_DATA": world.app.environment["FIRSTFAIL_DATA"]}
    export = await in_thread(firstfail, "history", "export", private.full_name.upper(), env=env)
    assert [job in export.stdout for job in ("secret job", "green job", DOUBLE)] == [
        True,
        True,
        False,
    ]


async def test_a_token_stays_with_its_repository(world, published):
    private, public, token = published
    status, answer = await post(world, token, public.sha("main"), log=log("half"))
    assert (status, "no longer called" in answer["error"]) == (403, True)
    await world.tell(run_on(private))
    assert (await submit(world, token, private.sha("main"), "success"))["branch"] == "main"


async def test_an_uninstall_finds_a_history_under_a_former_name(world, published, firstfail):
    private, public, _ = published
    payload = payloads.installation(world.github, private.installation)
    removed = [each for each in payload.pop("repositories") if each["id"] == private.id]
    payload |= {"action": "removed", "repositories_added": [], "repositories_removed": removed}
    payload |= {"repository_selection": "selected", "requester": None}
    private.installation.repos.remove(private)
    private.installation = None
    await world.github.deliver("installation_repositories", payload)
    await world.settle()
    with world.app.database.connection() as connection:
        kept = connection.exec_driver_sql("SELECT repo FROM firstfail_attempts").scalars()
        assert [key for key in kept if key.startswith(public.owner)] == [f"{public.owner}/lib-open"]

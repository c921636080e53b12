"""The tables of tokens, builds and the history, in Postgres. The other tests use SQLite."""

import aiohttp

from tests.support.app import open_world, ours
from tests.support.outside import new_token, submit
from tests.support.postgres import needs_postgres, new_database
from tests.support.samples import HALF, junit, log


@needs_postgres
async def test_submitted_results_reach_the_comment_and_the_status_page(tmp_path):
    with new_database("postgres", tmp_path) as url:
        async with open_world(tmp_path, DATABASE_URL=url) as world:
            repo = world.github.add_repo("acme/lib", {"lib.py": "x = 1\n"})
            token = new_token(world, repo, trusted=True)
            red = {"log": f"\0\n{log('half')}", "report": junit("half")["junit.xml"]}
            await submit(world, token, repo.sha(), "success", branch="main")
            for number in range(3):
                repo.commit("main", {"VERSION": str(number)})
                await submit(world, token, repo.sha(), branch="main", **red)
            pull = repo.open_pull("fix", {"lib.py": "x = 2\n"})
            answers = [await submit(world, token, pull.head_sha, **red) for _ in range(2)]

            assert [answer["attempt"] for answer in answers] == [1, 1]
            [comment] = ours(pull)
            assert "### 1 job failed: broken on main since" in comment
            async with aiohttp.request("GET", f"{world.app.url}/status/acme/lib") as reply:
                assert HALF.rpartition("::")[2] in await reply.text()

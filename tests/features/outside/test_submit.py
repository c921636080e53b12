"""Results that jobs send, through the real server."""

import asyncio
import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.edges.store.rates import Rate
from tests.support.app import open_world, our_pulls, ours
from tests.support.commands import ask
from tests.support.outside import (
    LOG_LINE,
    RELEASE,
    check_skip_and_pick,
    everything_written,
    in_thread,
    new_token,
    post,
    submit,
)
from tests.support.quick import PACING
from tests.support.samples import DOUBLE, HALF, junit, log


async def test_from_a_red_job_to_the_comment_the_skip_and_its_pick(
    world, repo, pull, firstfail, tmp_path
):
    async def run(*words, token="", stdin=b""):
        env = world.app.environment | {"FIRSTFAIL_URL": world.app.url, "FIRSTFAIL_TOKEN": token}
        done = await in_thread(firstfail, *words, env=env, cwd=tmp_path, stdin=stdin)
        await world.settle()
        return done

    token = (await run("token", "create", repo.full_name.upper(), "--trusted")).stdout.strip()
    (tmp_path / "job.log.gz").write_bytes(gzip.compress(log("half").encode()))
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / "junit.xml").write_text(junit("half")["junit.xml"])
    red = ["submit", "--job", "test", "--conclusion", "failure", "--url", "https://ci.example/7"]

    files = ["--log", "job.log.gz", "--report", "results", "--report", "gone.xml"]
    first = await run(*red, "--commit", pull.head_sha[:10], *files, token=token)
    assert (first.returncode, first.stdout[:19]) == (0, "Stored as attempt 1"), first.stderr
    assert "gone.xml: there is no such report" in first.stderr
    [comment] = ours(pull)
    assert "### 1 job failed" in comment
    assert f"[`test`](https://ci.example/7) failed in `{HALF}`" in comment
    assert "Tracked in #1" in comment
    again = await run(*red, "--commit", pull.head_sha[:10], *files, token=token)
    assert again.stdout.startswith("Already stored as attempt 1")
    assert (ours(pull), our_pulls(repo)) == ([comment], [])

    on_release = ["--commit", repo.sha(RELEASE), "--branch", f"origin/{RELEASE}", "--log", "-"]
    done = await run(*red, *on_release, token=token, stdin=log("half").encode())
    assert done.stdout.endswith(f", on {RELEASE}.\n")
    assert [check.name for check in repo.check_runs] == [f"firstfail ({RELEASE})"]
    await check_skip_and_pick(world, repo)

    listed = map(json.loads, (await run("token", "list", "--json")).stdout.splitlines())
    [own] = [each for each in listed if each["repo"].lower() == repo.full_name]
    with closing(
        sqlite3.connect(Path(world.app.environment["FIRSTFAIL_DATA"], "firstfail.sqlite"))
    ) as db:
        assert token[4:] not in str(db.execute("SELECT * FROM firstfail_tokens").fetchall())
    assert (await run("token", "revoke", own["id"])).returncode == 0
    refused = await run(*red, "--commit", pull.head_sha, *files, token=token)
    assert (refused.returncode, "wrong or revoked" in refused.stderr) == (1, True)
    assert (await run("token", "revoke", own["id"])).returncode == 1


async def test_only_a_trusted_token_speaks_for_a_branch_and_only_for_its_commits(world, repo, pull):
    trusted, untrusted = new_token(world, repo, trusted=True), new_token(world, repo)
    leaked = await submit(world, untrusted, repo.sha("main"), log=log("half"), branch="main")
    forked = await submit(world, trusted, pull.head_sha, log=log("half"), branch="main")
    assert (leaked["branch"], forked["branch"]) == (None, None)
    assert "isn't a trusted one" in leaked["warnings"][0]
    assert "the commit isn't on it" in forked["warnings"][0]
    assert (our_pulls(repo), repo.check_runs) == ([], [])
    assert "base branch" not in ours(pull)[0]

    old = repo.sha("main")
    repo.commit("main", {"other.py": "y = 1\n"})
    assert (await submit(world, trusted, old, log=log("double")))["branch"] == "main"
    await submit(world, untrusted, old, "success", branch="main")
    await submit(world, trusted, pull.head_sha, log=log("double"))
    assert "The same failure is on `main` (1 commit behind its tip)" in ours(pull)[0]


async def test_a_later_result_is_a_new_attempt_and_a_repeat_is_none(world, repo, pull):
    token = new_token(world, repo)

    async def attempt(conclusion, **options):
        answer = await submit(world, token, pull.head_sha, conclusion, **options)
        return answer["result"], answer["attempt"]

    assert await attempt("success", job="lint") == ("stored", 1)
    assert ours(pull) == []
    assert await attempt("failure", log=log("half")) == ("stored", 1)
    assert await attempt("cancelled", job="other") == ("stored", 1)
    assert "### 1 job failed and cancelled 1 other" in ours(pull)[0]
    assert "*Inferred.* It was cancelled just after" in ours(pull)[0]
    assert await attempt("success") == ("stored", 2)
    assert await attempt("success", job="other") == ("stored", 2)
    assert await attempt("failure", log=log("half")) == ("duplicate", 1)
    [comment] = ours(pull)
    assert "### Resolved" in comment
    assert "`test` failed, then passed on a re-run" in comment
    assert await attempt("failure", log=log("double")) == ("stored", 3)
    assert DOUBLE in ours(pull)[0]
    assert await attempt("success") == ("stored", 4)


async def test_a_private_log_is_quoted_nowhere_in_a_public_repository(world, repo, pull):
    token = new_token(world, repo, trusted=True)
    await submit(world, token, repo.sha("main"), log=log("half-crashes"))
    await submit(world, token, pull.head_sha, log=log("half"), report=junit("half")["junit.xml"])
    await submit(world, token, pull.head_sha, job="build", log="error: /srv/hidden.c is gone\n")
    await ask(world, pull, "/why test")
    await ask(world, pull, "/why build")
    await ask(world, pull, f"/skip {HALF} --ticket new")
    written = everything_written(repo)
    for shown in (HALF, "5× the tolerance", "Not skipped", "isn't quoted in a public repository"):
        assert shown in written
    for hidden in (LOG_LINE, "illegal memory access", "hidden.c"):
        assert hidden not in written


@pytest.mark.parametrize("how", ["private repository", "allowed"])
async def test_a_log_is_quoted_where_that_is_safe(world, repo, pull, how):
    repo.private = how == "private repository"
    token = new_token(world, repo, quote_logs=how == "allowed")
    await submit(world, token, pull.head_sha, log=log("half"))
    assert LOG_LINE in ours(pull)[0]


async def test_tokens_with_other_rights_lose_no_result_and_show_no_secret(world, repo, pull):
    quoting, private = new_token(world, repo, quote_logs=True), new_token(world, repo)
    await submit(world, quoting, pull.head_sha, job="a", url="https://me:hidden@ci.example/7")
    await submit(world, private, pull.head_sha, job="b", log="error: hidden.c is gone\n")
    [comment] = ours(pull)
    assert "### 2 jobs failed" in comment
    assert "(https://ci.example/7)" in comment
    assert "hidden" not in comment


@pytest.mark.parametrize(
    ("url", "token", "wrong"),
    [("http://me:secret@127.0.0.1", "fft_0", "URL"), ("http://127.0.0.1", "fft_0\nx", "TOKEN")],
)
def test_a_setting_that_cannot_be_sent_is_named(firstfail, url, token, wrong):
    words = ["submit", "--commit", "a" * 40, "--job", "a", "--conclusion", "failure"]
    done = firstfail(*words, env={"FIRSTFAIL_URL": url, "FIRSTFAIL_TOKEN": token})
    assert (done.returncode, f"set FIRSTFAIL_{wrong}" in done.stderr) == (1, True)


async def test_a_job_that_passed_the_test_keeps_it(world, repo):
    token, sha = new_token(world, repo, trusted=True), repo.sha("main")
    await submit(world, token, sha, "success", job="b", label="mi250", log=log())
    await submit(world, token, sha, job="a", label="mi300", log=log("half"))
    [skip] = our_pulls(repo)
    assert "`mi300`" in skip.body


async def test_actions_and_outside_jobs_share_one_comment(world, repo, pull):
    run = repo.add_run(pull)
    run.add_job("cpu", "failure", log=log("double"))
    await world.tell(run)
    repo.add_status(pull.head_sha, "gpu", url="https://ci.example/7")
    token = new_token(world, repo)
    await submit(world, token, pull.head_sha, log=log("half"), url="https://ci.example/7")
    [comment] = ours(pull)
    assert "### 2 jobs failed" in comment
    assert "outside GitHub Actions" not in comment


async def test_bad_requests_get_their_cause_and_store_nothing(world, repo, pull):
    token, sha = new_token(world, repo), pull.head_sha
    elsewhere = world.github.add_repo(f"strangers/{repo.name}", {"a": "a"}, installed=False)
    for expected, cause, arguments, options in [
        (401, "wrong or revoked", ("fft_0", sha), {}),
        (403, "isn't installed", (new_token(world, elsewhere), sha), {}),
        (422, "knows no commit", (token, "0" * 40), {}),
        (400, "must be a commit's hash", (token, "main"), {}),
        (400, "conclusion", (token, sha, "red"), {}),
        (400, "missing required field `job`", (token, sha), {"job": ""}),
        (400, "unknown field `jobs`", (token, sha), {"jobs": "a"}),
        (400, "url must be an http", (token, sha), {"url": "javascript:alert(1)"}),
        (413, "limit of 8 KiB", (token, sha), {"runner": "x" * 9000}),
    ]:
        status, answer = await post(world, *arguments, **options)
        assert (status, cause in answer["error"]) == (expected, True), answer

    part = '--b\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'
    fields = {"commit": sha, "job": "test", "conclusion": "failure", "log": "cut " * 1000}
    cut = "".join(part.format(*each) for each in fields.items())
    for length, expected in [(len(cut), b"cut short"), (3 << 30, b"may have 2 GiB")]:
        reader, writer = await asyncio.open_connection(*world.app.url[7:].split(":"))
        head = f"POST /results HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n"
        head += f"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: {length}\r\n"
        writer.write(f"{head}\r\n{cut}".encode())
        assert expected in await asyncio.wait_for(reader.readuntil(b"}"), 30)
        writer.close()
    await world.settle()
    assert ours(pull) == []

    damaged = await submit(world, token, sha, log=log("half"), report=b"\x00\x01")
    assert "couldn't be read" in damaged["warnings"][0]
    assert HALF in ours(pull)[0]


async def test_a_kill_after_the_reply_loses_nothing_and_the_rate_is_limited(tmp_path):
    pacing = PACING._replace(results=Rate(burst=1, interval=3600))
    async with open_world(tmp_path, pacing) as world:
        repo = world.github.add_repo("acme/lib", {"lib.py": "x = 1\n"})
        pull, token = repo.open_pull("fix", {"lib.py": "x = 2\n"}), new_token(world, repo)
        held = world.github.fail("/commits/.*/pulls", "hang", times=100)
        assert (await post(world, token, pull.head_sha, log=log("half")))[0] == 202
        await world.app.stop(kill=True)
        held.release()
        world.github.faults.clear()
        await world.app.start()
        await world.settle(delayed=True)
        [comment] = ours(pull)
        assert HALF in comment
        status, answer = await post(world, token, pull.head_sha, "success")
        assert (status, "too many results" in answer["error"]) == (429, True)

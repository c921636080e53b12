"""Who is answered, and how often; and `/why` and `/help`."""

import pytest

from bot.demo.standin import payloads
from bot.edges.store.rates import Rate
from bot.features.summary.model import MARKER
from bot.work.commands.read import candidates
from tests.support.app import BOT, open_world, our_pulls, ours
from tests.support.commands import ask, replies_to
from tests.support.quick import PACING
from tests.support.samples import HALF, OPS, TEST_FILE, log


@pytest.fixture
def new_pull(new_repo):
    def new_pull(config=None):
        repo = new_repo({TEST_FILE: OPS}, config)
        return repo.open_pull("work", {"lib.py": "x = 2\n"}, fork=repo.fork("ann"))

    return new_pull


@pytest.fixture
def pull(new_pull):
    return new_pull()


def cascade(pull):
    run = pull.repo.add_run(pull)
    run.add_matrix("test", {"python": ["3.11", "3.12", "3.13"]}, fails=1, log=log("half"), passed=1)
    return run


async def test_anyone_gets_help_and_no_line_of_it_is_a_command(world, pull):
    reply = await ask(world, pull, "/help", by="stranger")
    for name in ("why", "rerun", "cancel", "skip", "unskip", "cherry-pick", "skips", "help"):
        assert f"| `/{name}" in reply
    assert not candidates(reply) and "@" not in reply


async def test_what_is_not_for_us_gets_silence(world, pull):
    edited = pull.comment("Soon")
    edited.edit("/help")
    deleted = pull.comment("/help")
    stale = payloads.issue_comment(deleted)
    deleted.delete()
    quiet = [
        pull.comment("/lgtm\n/retest\n/hold\n/usr/bin/env\n!cherry-pick release/1"),
        pull.comment("> /help\n\n```\n/help\n```"),
        pull.comment("/help", by="other[bot]"),
        pull.repo.open_issue("Not a pull request").comment("/help"),
        edited,
    ]
    writes = len(world.github.writes)
    for comment in quiet:
        assert await world.github.announce(comment) in (200, 202, 204)
    await world.github.deliver("issue_comment", stale)
    await world.settle()
    assert world.github.writes[writes:] == []


async def test_an_edit_can_take_a_command_back_but_adds_none(world, pull):
    comment = pull.comment("/help\n/why")
    created = payloads.issue_comment(comment)
    comment.edit("/why\n/skips")
    await world.github.deliver("issue_comment", created)
    await world.settle()
    [reply] = replies_to(comment)
    assert reply.split("\n")[1:] == [
        f"No workflow has run on the newest commit, `{pull.head_sha[:7]}`."
    ]


async def test_the_author_is_the_one_whom_github_names(world, pull):
    comment = pull.comment(f"/skip {HALF} --ticket new", by="stranger")
    payload = payloads.issue_comment(comment)
    payload["comment"]["user"]["login"] = "maintainer"
    await world.github.deliver("issue_comment", payload)
    await world.settle()
    assert not ours(pull) and not pull.repo.issues


@pytest.mark.parametrize("login", ["ann", "triager"])
async def test_a_change_needs_write_permission(world, pull, login):
    pull.repo.roles["triager"] = "triage"
    pull.repo.branch("release/1")
    body = f"/skip {HALF} --ticket new\n/unskip {HALF}\n/cherry-pick release/1\n/rerun\n/cancel"
    reply = await ask(world, pull, body, by=login)
    assert reply.count("needs write permission") == 5 and f"@{login} " in reply
    assert "pick-wish" not in reply and not our_pulls(pull.repo) and not pull.repo.issues


async def test_why_is_for_the_author_and_writers(world, pull):
    assert "is for this pull request's author" in await ask(world, pull, "/why", by="stranger")
    assert "No workflow has run" in await ask(world, pull, "/why", by="ann")


async def test_several_commands_get_one_reply_with_the_failure_first(world, pull):
    reply = await ask(world, pull, "Hm.\r\n/HELP\r\n/skps\r\n/lgtm\r\n/firstfail bisect @all")
    assert reply.index("Did you mean /skips?") < reply.index("no command 'bisect'")
    assert reply.index("no command 'bisect'") < reply.index("| command |")
    assert reply.split("\n")[1].startswith("@maintainer ") and "lgtm" not in reply


async def test_commands_past_the_limit_are_named_as_not_done(world, pull):
    reply = await ask(world, pull, "\n".join(f"/skips {n}" for n in range(12)))
    assert reply.count("is empty") == 10 and "One comment takes 10" in reply


async def test_short_forms_can_be_turned_off_and_aliased(world, new_pull):
    pull = new_pull("commands:\n  short: false\n  aliases: {'!commands': help}\n")
    await world.tell(pull.comment("/help\n/hlep"))
    assert not ours(pull)
    assert "`/firstfail why [JOB]`" in await ask(world, pull, "/firstfail help")
    assert "`!commands` for `help`" in await ask(world, pull, "! commands")


@pytest.mark.parametrize("text", ["/why", "!cherry-pick release/1"])
async def test_a_broken_config_is_named_with_its_line(world, new_pull, text):
    pull = new_pull("dry_run: false\npicks:\n  brnches: []\n")
    assert "firstfail.yml:3" in await ask(world, pull, text)


async def test_a_dry_run_writes_nothing(world, new_pull):
    pull = new_pull("dry_run: true\n")
    pull.repo.branch("release/1")
    pull.merge()
    writes = len(world.github.writes)
    await world.tell(pull.comment(f"/skip {HALF} --ticket new\n/cherry-pick release/1"))
    assert world.github.writes[writes:] == []
    held = [line["write"].rpartition("/")[2] for line in world.logged("dry run", pull.repo)]
    assert held == ["reactions", "issues", "main", "pulls", "1", "pulls", "comments"]


async def test_repeated_deliveries_get_one_reaction_and_one_reply(world, pull):
    comment = pull.comment(f"/skip {HALF} --ticket new")
    await world.tell(comment, comment, comment)
    [skip], [issue] = our_pulls(pull.repo), pull.repo.issues
    assert len(comment.reactions) == 1 and ours(pull) == replies_to(comment)
    assert f"| opened: #{skip.number} |" in ours(pull)[0] and len(ours(pull)) == 1

    skip.close()
    issue.close("not_planned")
    writes = len(world.github.writes)
    await world.tell(comment)
    assert world.github.writes[writes:] == []


@pytest.mark.parametrize("write", ["issues", "pulls", r"issues/\d+/comments"])
async def test_a_write_whose_answer_is_lost_is_not_made_twice(world, pull, write):
    fault = world.github.fail(f"POST /repos/{pull.repo.full_name}/{write}$", "lost")
    await world.tell(pull.comment(f"/skip {HALF} --ticket new"), delayed=True)
    assert fault.hits == 1
    assert (len(pull.repo.issues), len(our_pulls(pull.repo)), len(ours(pull))) == (1, 1, 1)


async def test_kills_lose_nothing_and_repeat_nothing(own_world):
    github, app = own_world.github, own_world.app
    repo = github.add_repo("acme/lib", {TEST_FILE: OPS})
    pull = repo.open_pull("work", {"lib.py": ""})
    cascade(pull)
    faults = [github.fail(f"POST .*/{write}$", "late") for write in ("issues", "comments")]
    comment = pull.comment(f"/skip {HALF} --ticket new\n/why")
    await github.announce(comment)
    for fault in faults:
        await fault.reached()
        await app.stop(kill=True)
        fault.release()
        await app.start()
    await own_world.settle(delayed=True)
    assert (len(repo.issues), len(our_pulls(repo)), len(comment.reactions)) == (1, 1, 1)
    reply, summary = ours(pull)
    assert replies_to(comment) == [reply] and summary.startswith(MARKER)


async def test_a_strangers_copy_of_the_marker_is_no_answer(world, pull):
    comment = pull.comment("/help")
    pull.comment(f"<!-- firstfail:reply v1 {comment.id} -->", by="stranger")
    await world.tell(comment)
    assert len(replies_to(comment)) == 1


async def test_a_refused_reaction_stops_nothing(world, pull):
    world.github.fail(f"POST /repos/{pull.repo.full_name}/.*/reactions", 403)
    await world.tell(comment := pull.comment("/help"))
    assert len(replies_to(comment)) == 1


async def test_why_keeps_the_one_summary_even_where_none_would_be_started(world, pull):
    pull.repo.add_run(pull).add_job("test")
    assert "The runs pass" in await ask(world, pull, "/why")
    cascade(pull)
    assert "1 job failed and cancelled 1 other" in await ask(world, pull, "/why")
    [summary] = [c for c in pull.comments if c.author == BOT and c.body.startswith(MARKER)]
    assert HALF in summary.body and "The runs pass" in summary.earlier_bodies[0]


async def test_why_tells_of_one_job_in_full(world, pull):
    run = cascade(pull)
    run.add_job("lint", "failure", log="lib.py:1:1: E225 missing whitespace around operator")
    root = await ask(world, pull, "/why `test (3.12)`")
    assert HALF in root and "Lines from the log" in root and "1.5 != 1.0 within 0.1" in root
    assert "1 cancelled job" in root and "E225" not in root
    assert "E225" in await ask(world, pull, "/why CI / Lint")
    assert ") passed." in await ask(world, pull, "/why CI / test (3.11) (pull_request)")
    assert "after the failure of `test (3.12)`" in await ask(world, pull, "/why 3.13")
    assert ") passed." in await ask(world, pull, "/why test 3.11")
    assert "fits several jobs" in await ask(world, pull, "/why test")
    assert "Did you mean 'lint'?" in await ask(world, pull, "/why lnit")
    assert not any(body.startswith(MARKER) for body in ours(pull))


async def test_people_without_write_permission_have_an_allowance(tmp_path):
    pacing = PACING._replace(one_outsider=Rate(2, 3600), all_outsiders=Rate(3, 3600))
    async with open_world(tmp_path, pacing) as world:
        pull = world.github.add_repo("acme/lib").open_pull("fix", {"a": "b"})
        await world.tell(*(pull.comment("/retest", by="ann") for _ in range(3)))  # not ours
        world.github.fail(f"GET .*/pulls/{pull.number}$", 502, times=4)  # a retry isn't counted
        asking = ["ann"] * 3 + ["bob"] * 2 + ["maintainer"]
        asked = [pull.comment("/help", by=login) for login in asking]
        await world.tell(*asked, delayed=True)
    assert [len(replies_to(each)) for each in asked] == [1, 1, 0, 1, 0, 1]
    assert [len(each.reactions) for each in asked] == [1, 1, 0, 1, 0, 1]

"""A database of an earlier release is migrated, and its queued work is finished."""

import time

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from bot.core.base.errors import UnavailableError
from bot.edges.store import history, repositories, schema, tokens
from bot.edges.store.database import open_database
from bot.edges.store.history_reader import HistoryReader
from bot.edges.store.sql import SqlStore
from tests.server import release_0_1
from tests.server.harness import task
from tests.server.tasks_0_1 import OldWork
from tests.support.app import World
from tests.support.history import attempt
from tests.support.quick import QuickApp
from tests.support.schemas import checked_standin

SHA256_OF_KEY = "2c70e12b7a0646f92279f427c7b38e7334d8e5389cff167a1dc30e73f826b683"


def test_a_queue_left_by_release_0_1_is_finished(fresh):
    fresh.start().kill()
    release_0_1.create_tables(fresh)
    release_0_1.add_queued_work(fresh)
    fresh.open("gate")
    server = fresh.start()
    server.settle(parked=1)
    ended = fresh.names("end")
    assert sorted(ended) == ["delayed", "running", "waiting"]
    assert ended.index("running") < ended.index("waiting")

    # A new task must find the old one's lane.
    (lane,) = {row["lane"] for row in release_0_1.ROWS["firstfail_tasks"]}
    server.deliver(task("new", "pull/7", delay=3600))
    assert fresh.sql("SELECT DISTINCT lane FROM firstfail_tasks") == [(lane,)]


async def test_every_kind_of_task_that_release_0_1_queued_has_its_effect(fresh, tmp_path):
    fresh.start().kill()
    release_0_1.create_tables(fresh)
    async with checked_standin(tmp_path / "github") as github:
        work = OldWork(github)
        for number, each in enumerate(work.tasks, 1):
            release_0_1.add_task(fresh, number, each)
        for key, value in work.notes.items():
            release_0_1.add_note(fresh, key, value, time.time())
        if not fresh.is_sqlite:
            fresh.sql("SELECT setval('firstfail_tasks_id_seq', :last)", last=len(work.tasks))
        async with QuickApp(github, tmp_path / "data", {"DATABASE_URL": fresh.url}) as app:
            await World(github, app).settle()
    done = {line["task_id"] for line in app.log if line["event"] == "task done"}
    assert done >= set(range(1, len(work.tasks) + 1))
    assert len({each["name"] for each in work.tasks}) == 21
    assert [name for name, happened in work.effects if not happened()] == []


async def test_the_migrations_lead_to_the_present_tables_and_keep_the_notes(fresh):
    release_0_1.create_tables(fresh)
    fresh.sql("INSERT INTO firstfail_notes VALUES (:key, '[7]', 1)", key=SHA256_OF_KEY)
    with open_database(fresh.url, serving=True) as database:
        assert await SqlStore(database).get("key") == [7]
    with fresh.connect() as connection:
        options = {"version_table": "firstfail_alembic"}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []
    assert fresh.sql("SELECT version FROM firstfail_version") == [(schema.VERSION,)]


def test_what_was_stored_under_a_name_goes_to_the_repository_that_has_it(fresh):
    with open_database(fresh.url, serving=True) as database, database.transaction() as connection:
        history.add(connection, "acme/lib", [attempt("t")])
        secret = tokens.create(connection, "Acme/App", trusted=False, quote_logs=False)
    for back_to_format_5 in (
        "DROP TABLE firstfail_repositories",
        "ALTER TABLE firstfail_tokens DROP COLUMN repo_key",
        "UPDATE firstfail_version SET version = 5",
    ):
        fresh.sql(back_to_format_5)
    with open_database(fresh.url, serving=True) as database, database.transaction() as connection:
        assert repositories.with_history(connection) == ["acme/lib"]
        key = repositories.identify(connection, "acme/lib", 7)
        assert len([*HistoryReader(connection, key).everything()]) == 1
        assert repositories.identify(connection, "acme/lib", 8) != key
        assert tokens.find(connection, secret).repo_key == repositories.find(
            connection, "acme/app", 9
        )


def test_only_the_task_that_the_ids_replace_is_dropped(fresh):
    fresh.start().kill()
    release_0_1.create_tables(fresh)
    release_0_1.add_task(fresh, 1, task("history.forget_namesake", names=["a/b"]))
    release_0_1.add_task(fresh, 2, task("other", branch="history.forget_namesake"))
    with open_database(fresh.url, serving=True):
        assert fresh.sql("SELECT id FROM firstfail_tasks") == [(2,)]


def test_a_migration_that_fails_changes_nothing(fresh):
    release_0_1.create_tables(fresh)
    fresh.sql("CREATE INDEX ix_firstfail_tasks_lane ON firstfail_tasks (error)")
    with pytest.raises(UnavailableError, match="exists"), open_database(fresh.url, serving=True):
        pass
    assert fresh.sql("SELECT version FROM firstfail_version") == [(1,)]
    fresh.sql("DROP INDEX ix_firstfail_tasks_lane")
    with open_database(fresh.url, serving=True):
        assert fresh.sql("SELECT priority FROM firstfail_tasks") == []


def test_the_queue_command_works_on_an_older_database(fresh, firstfail):
    fresh.start().kill()
    release_0_1.create_tables(fresh)
    release_0_1.add_queued_work(fresh)
    assert "grant the App" in firstfail("queue", env=fresh.env).stdout
    assert firstfail("queue", "retry", "--all", env=fresh.env).stdout == "Retried 1 task.\n"

import asyncio
import socket
import threading

import pytest

from bot.core.base.errors import RefusedError, UnavailableError
from bot.core.base.pulls import Comment
from bot.edges.environment import load_settings
from bot.edges.store import MemoryStore
from bot.edges.store.cache import Cache, Cached
from bot.edges.store.database import open_database
from bot.edges.store.rates import Rate
from bot.edges.store.schema import timers
from bot.edges.store.sql import SqlStore

ODD_KEY = "test_x[\0\ud800" + "".join(map(chr, range(256, 4000)))


async def test_notes_behave_as_in_memory_and_outlive_the_process(fresh):
    note = {"run": 2**40, "why": ["superseded\0", None, 1.5]}
    with open_database(fresh.url, serving=True) as database:
        for store in (MemoryStore(), SqlStore(database)):
            await store.put(ODD_KEY, "first")
            await store.put(ODD_KEY, note)
            await store.put("gone", False)
            assert await store.get("gone") is False
            await store.delete("gone")
            await store.delete("never there")
            assert [await store.get(key) for key in (ODD_KEY, "gone")] == [note, None]
    with open_database(fresh.url, serving=True) as database:
        assert await SqlStore(database).get(ODD_KEY) == note


async def test_the_cache_is_typed_and_expires_and_a_value_is_made_once(fresh):
    kind, made = Cached("comment", Comment), []

    async def make():
        await asyncio.sleep(0)
        made.append(Comment(len(made), "naïve\0"))
        return made[-1]

    with open_database(fresh.url, serving=True) as database:
        for store in (MemoryStore(), SqlStore(database)):
            made.clear()
            cache = Cache(store)
            values = await asyncio.gather(*(cache.get_or_make(kind, ODD_KEY, make) for _ in "abc"))
            assert values == [Comment(0, "naïve\0")] * 3
            assert await Cache(store).get_many(kind, [ODD_KEY, "absent"]) == {ODD_KEY: made[0]}
            assert await cache.get_many(Cached("comment", int), [ODD_KEY]) == {}
            await cache.put(Cached("comment", Comment, keep=-1), ODD_KEY, made[0])
            assert await cache.get_many(kind, [ODD_KEY]) == {}


async def test_waiting_writes_share_a_commit_and_a_faulty_one_fails_alone(fresh):
    busy, release, transactions = threading.Event(), threading.Event(), {}

    def hold(connection):
        busy.set()
        release.wait()

    def add(connection, name):
        connection.execute(timers.insert().values(name=name, fired_at=0))
        transactions[name] = connection.get_transaction()
        if name == "faulty":
            raise KeyError(name)
        return name

    with open_database(fresh.url, serving=True) as database:
        held = asyncio.create_task(database.write(hold))
        await asyncio.to_thread(busy.wait)
        writes = [database.write(add, name) for name in ("a", "faulty", "b")]
        together = asyncio.gather(held, *writes, return_exceptions=True)
        await asyncio.sleep(0)
        release.set()
        _, a, faulty, b = await together
    assert (a, type(faulty), b) == ("a", KeyError, "b")
    assert transactions["a"] is transactions["b"]
    assert fresh.sql("SELECT name FROM firstfail_timers ORDER BY name") == [("a",), ("b",)]


async def test_a_rate_limit_is_shared_and_a_refused_use_is_not_counted(fresh):
    rate = Rate(burst=2, interval=1000)
    with open_database(fresh.url, serving=True) as database:
        for stores in ([MemoryStore()] * 2, [SqlStore(database), SqlStore(database)]):
            waits = [await each.book("a", rate, only_now=True) for each in stores * 2]
            waits += [await each.book("a", rate) for each in stores]
            assert waits == pytest.approx([0, 0, 1000, 1000, 1000, 2000], abs=100)
            assert await stores[0].book("b", rate) == 0


def test_the_default_database_is_in_the_data_folder_whatever_its_name(tmp_path):
    folder = tmp_path / "a%2Fb?c#d"
    with open_database(load_settings({"FIRSTFAIL_DATA": str(folder)}).database_url, serving=True):
        assert (folder / "firstfail.sqlite").stat().st_size


def test_a_commit_waits_for_the_disk(fresh):
    query, expected = "PRAGMA synchronous", 2
    if not fresh.url.startswith("sqlite"):
        ((name,),) = fresh.sql("SELECT current_database()")
        fresh.sql(f"ALTER DATABASE {name} SET synchronous_commit = off")
        query, expected = "SHOW synchronous_commit", "on"
    with open_database(fresh.url, serving=True) as database, database.transaction() as connection:
        assert connection.exec_driver_sql(query).scalar() == expected


@pytest.mark.parametrize("serving", [True, False])
def test_a_newer_format_is_refused(fresh, serving):
    with open_database(fresh.url, serving=True):
        fresh.sql("UPDATE firstfail_version SET version = 99")
    with pytest.raises(RefusedError, match="format 99"), open_database(fresh.url, serving=serving):
        pass


@pytest.mark.parametrize(
    "url",
    [
        "firstfail.sqlite",
        "mysql://user:hunter2@127.0.0.1/db",
        "postgres://user:hunter2@127.0.0.1:port/db",
        "sqlite://",
        "sqlite:///:memory:",
        "sqlite://two/slashes.sqlite",
    ],
)
def test_an_unusable_url_is_refused_without_its_password(url):
    with (
        pytest.raises(RefusedError, match="DATABASE_URL") as caught,
        open_database(url, serving=True),
    ):
        pass
    assert "hunter2" not in str(caught.value)


def test_a_server_that_is_down_is_named_without_the_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgres://user:hunter2@127.0.0.1:{closed.getsockname()[1]}/db"
        with (
            pytest.raises(UnavailableError, match=r"127\.0\.0\.1") as caught,
            open_database(url, serving=True),
        ):
            pass
    assert "hunter2" not in str(caught.value)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("my notes\n" * 100)
    with (
        pytest.raises(UnavailableError, match="not a database"),
        open_database(f"sqlite:///{path}", serving=True),
    ):
        pass
    assert path.read_text() == "my notes\n" * 100

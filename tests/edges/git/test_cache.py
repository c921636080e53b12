import os
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from select import select

import pytest

from bot.core.base.commits import Conflict
from bot.core.base.errors import RefusedError, UnavailableError
from bot.edges.git import folders
from bot.edges.git.clone import GitCache
from bot.edges.git.process import git_version
from tests.edges.git.origin import BOT, Origin, downloads, git, numbered, script

GIT = shutil.which("git")
PICK = """
import sys
from pathlib import Path
from bot.core.base.commits import Person
from bot.edges.git.clone import GitCache

folder, url, name = sys.argv[1:]
with GitCache(Path(folder)).open(url, "", Person("Bot", "bot@example.com")) as clone:
    picked = clone.pick(clone.show(clone.fetch("main")), clone.fetch("release"), name)
    clone.push(picked.sha, f"firstfail/{name}", None)
"""


def diverge(origin):
    base = origin.commit({"f": numbered("f")})
    origin.commit({"f": numbered("f", n1="picked")})
    origin.switch("release", base)
    origin.commit({"f": numbered("f", n18="release")})


def pick_in_a_process(tmp_path, origin, name):
    return subprocess.Popen([sys.executable, "-c", PICK, tmp_path / "cache", origin.url, name])


def assert_picked(origin, name):
    shown = git(origin.bare, "show", f"firstfail/{name}:f")
    assert shown == numbered("f", n1="picked", n18="release").strip()


def repositories(tmp_path):
    return {head.parent for head in (tmp_path / "cache").glob("*/*/HEAD")}


def test_opening_touches_nothing_and_a_closed_clone_stays_closed(cache, origin, tmp_path):
    clone = cache.open(origin.url, "", BOT)
    clone.close()
    clone.close()
    with pytest.raises(ValueError, match="closed"):
        clone.branches()
    assert not (tmp_path / "cache").exists()


def test_threads_and_processes_share_a_cold_cache(cache, origin, tmp_path):
    diverge(origin)

    def pick(name):
        with cache.open(origin.url, "", BOT) as clone:
            picked = clone.pick(clone.show(clone.fetch("main")), clone.fetch("release"), name)
            clone.push(picked.sha, f"firstfail/{name}", None)

    processes = [pick_in_a_process(tmp_path, origin, name) for name in "abc"]
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(pick, "defgh"))
    assert [process.wait() for process in processes] == [0, 0, 0]
    for name in "abcdefgh":
        assert_picked(origin, name)
    assert len(repositories(tmp_path)) == 1


def test_a_second_clone_downloads_nothing_again(cache, origin, tmp_path):
    origin.commit({"a": "1"})
    for _ in range(2):
        with cache.open(origin.url, "", BOT) as clone:
            assert clone.tree(clone.fetch("main")).read("a") == b"1"
        assert downloads(tmp_path) == 2


def test_the_least_recently_used_that_nobody_has_open_is_evicted(tmp_path):
    cache = GitCache(tmp_path / "cache", max_bytes=350_000)  # room for three
    origins, homes = {}, {}

    def use(name):
        if name not in origins:
            origins[name] = Origin(tmp_path / name)
            origins[name].commit({"f": os.urandom(100_000)})
        before = repositories(tmp_path)
        clone = cache.open(origins[name].url, "", BOT)
        clone.tree(clone.fetch("main")).read("f")
        homes.update(dict.fromkeys(repositories(tmp_path) - before, name))
        return clone

    with use("open"):
        for name in ("again", "once", "again", "new"):
            use(name).close()
        assert {homes[home] for home in repositories(tmp_path)} == {"open", "again", "new"}
    use("once").close()
    assert {homes[home] for home in repositories(tmp_path)} == {"again", "new", "once"}


def test_eviction_spares_work_in_flight(tmp_path):
    cache = GitCache(tmp_path / "cache", max_bytes=0)
    origins = [Origin(tmp_path / name) for name in "ab"]
    for origin in origins:
        origin.commit({"f": origin.url})

    def read(origin):
        with cache.open(origin.url, "", BOT) as clone:
            return clone.tree(clone.fetch("main")).read("f").decode()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(read, origins * 8)) == [origin.url for origin in origins * 8]


def test_a_process_killed_in_a_fetch_leaves_nothing_in_the_way(origin, tmp_path, monkeypatch):
    diverge(origin)
    hooks = tmp_path / "hooks"
    # This hook runs while git holds the ref's lock, and kills git and its caller.
    script(hooks / "reference-transaction", '[ "$1" != prepared ] || kill -9 $CALLER $PPID')
    script(tmp_path / "bin/git", f'CALLER=$PPID exec {GIT} -c core.hooksPath={hooks} "$@"')
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
        assert pick_in_a_process(tmp_path, origin, "a").wait() == -signal.SIGKILL
    (home,) = repositories(tmp_path)
    assert list(home.glob("refs/*/*.lock"))
    unfinished = home / "objects/pack/tmp_pack_x"
    unfinished.write_bytes(b"PACK")

    assert pick_in_a_process(tmp_path, origin, "a").wait() == 0
    assert_picked(origin, "a")
    assert not unfinished.exists()


@pytest.mark.parametrize("lost", ["HEAD", "objects", "users", "."])
def test_a_half_made_folder_is_made_again(cache, origin, tmp_path, lost):
    tip = origin.commit({"a": "1"})
    with cache.open(origin.url, "", BOT) as clone:
        clone.fetch("main")
    (home,) = repositories(tmp_path)
    (home / lost).rename(home.with_name("left.trash"))
    with cache.open(origin.url, "", BOT) as clone:
        assert clone.tree(tip).read("a") == b"1"


@pytest.mark.parametrize("kind", ["*.pack", "*.idx"])
def test_a_corrupt_cache_costs_one_retry_at_most(cache, origin, tmp_path, kind):
    origin.commit({"a": "1"})

    def read():
        with cache.open(origin.url, "", BOT) as clone:
            return clone.tree(clone.fetch("main")).read("a")

    read()
    for path in (tmp_path / "cache").rglob(kind):
        path.unlink()
        path.touch()  # as after a power cut
    try:
        data = read()
    except UnavailableError:
        data = read()
    assert data == b"1"


def test_packs_do_not_pile_up(cache, origin, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_PACKS", 2)
    counts = []
    for number in range(4):
        tip = origin.commit({"a": str(number)})
        with cache.open(origin.url, "", BOT) as clone:
            assert clone.fetch("main") == tip
        counts.append(downloads(tmp_path))
    assert counts == [1, 2, 3, 1]
    assert len(repositories(tmp_path)) == 1


def test_a_folder_that_cannot_be_made_is_named(origin, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UnavailableError, match=r"git cache can't be used.*file"):
        GitCache(tmp_path / "file").open(origin.url, "", BOT).fetch("main")


def test_a_silent_server_ends_in_a_time_out_with_no_process_left(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.git"
        clone = GitCache(tmp_path / "cache", timeout=1).open(url, "", BOT)
        with clone, pytest.raises(UnavailableError, match="ls-remote took over 1 seconds"):
            clone.branches()
        if not select([server], [], [], 0)[0]:
            pytest.skip("git was ended before it could connect")
        with server.accept()[0] as connection:
            connection.settimeout(30)
            assert connection.makefile("rb").read().startswith(b"GET /a.git")  # read to its close


def test_nothing_of_the_users_or_the_repositorys_is_obeyed(origin, clone, tmp_path, monkeypatch):
    attributes = "* merge=mine filter=mine diff=mine\nu merge=union\n"
    base = origin.commit({".gitattributes": attributes, "f": "1\n", "u": "1\n"})
    sha = origin.commit({"f": "2\n", "u": "2\n"})
    origin.switch("release", base)
    release = origin.commit({"f": "3\n", "u": "3\n"})

    home, run = tmp_path / "home", tmp_path / "home/hooks/pre-push"
    for hook in ("pre-push", "reference-transaction"):
        script(home / "hooks" / hook, f"touch {tmp_path}/ran")
    (home / "git").mkdir()
    (home / "git/attributes").write_text(attributes)
    (home / ".gitconfig").write_text(
        f'[core]\nhooksPath={home}/hooks\n[merge "mine"]\ndriver={run}\n'
        f'[filter "mine"]\nclean={run}\n[url "file:///nowhere/"]\ninsteadOf=file:///\n'
    )
    for name in ("HOME", "XDG_CONFIG_HOME", "GIT_OBJECT_DIRECTORY", "GIT_TEMPLATE_DIR"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'include.path={home}/.gitconfig'")
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "ran"))

    assert clone.pick(clone.show(sha), release, "x") == Conflict(("f", "u"))
    clone.push(clone.commit(release, {"f": b"4"}, "x"), "firstfail/x", None)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("body", "message"),
    [("echo git version 2.34.1", r"2\.39 or later is needed, not 2\.34\.1"), (None, "installed")],
)
def test_an_old_or_missing_git_is_named(clone, tmp_path, monkeypatch, body, message):
    if body:
        script(tmp_path / "bin/git", body)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    git_version.cache_clear()
    with pytest.raises(RefusedError, match=message):
        clone.fetch("main")

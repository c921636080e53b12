import pytest

from bot.edges.git.clone import GitCache
from tests.edges.git.origin import BOT, Origin


@pytest.fixture
def origin(tmp_path):
    return Origin(tmp_path / "origin")


@pytest.fixture
def cache(tmp_path):
    return GitCache(tmp_path / "cache")


@pytest.fixture
def clone(cache, origin):
    with cache.open(origin.url, "", BOT) as clone:
        yield clone

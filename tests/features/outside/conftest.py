import pytest

from tests.support.outside import RELEASE
from tests.support.samples import HALF, OPS, TEST_FILE


@pytest.fixture
def repo(new_repo):
    """A public repository with a release branch, and an issue that tracks one test."""
    repo = new_repo({TEST_FILE: OPS})
    repo.branch(RELEASE)
    repo.open_issue("Half precision drifts", f"`{HALF}` is off.", labels=["accuracy"])
    return repo


@pytest.fixture
def pull(repo):
    return repo.open_pull("main", {"lib.py": "x = 2\n"}, fork=repo.fork(f"fork-of-{repo.name}"))

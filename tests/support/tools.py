"""Tests that need a tool are skipped without it, except in CI, where they must run."""

import os

import pytest

IN_CI = bool(os.environ.get("REQUIRE_TEST_TOOLS"))


def needs(found, what):
    return pytest.mark.skipif(not (found or IN_CI), reason=f"needs {what}")

"""Small projects, and logs from really running their tests."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.forked import python

TEST_FILE = "tests/test_ops.py"
HALF, DOUBLE, CRASH = (f"{TEST_FILE}::TestSum::test_{name}" for name in ("half", "double", "crash"))
OPS = """\
import os
import unittest

BROKEN = os.environ.get("BROKEN", "").split()


class TestSum(unittest.TestCase):
    def test_half(self):
        if "half-crashes" in BROKEN:
            raise RuntimeError("illegal memory access")
        self.assertAlmostEqual(1.5 if "half" in BROKEN else 1.0, 1.0, delta=0.1)

    def test_double(self):
        self.assertAlmostEqual(2.5 if "double" in BROKEN else 2.0, 2.0, delta=0.1)

    def test_crash(self):
        if "crash" in BROKEN:
            raise RuntimeError("illegal memory access")


if __name__ == "__main__":
    unittest.main()
"""


@cache
def run_pytest(broken="", source=OPS):
    """Return the log and the JUnit report of a run in which the `broken` tests fail."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, TEST_FILE)).parent.mkdir()
        path.write_text(source)
        done = python(
            *("-m", "pytest", "-v", "--junitxml=junit.xml", "--rootdir=."),
            cwd=folder,
            env={"BROKEN": broken, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "120"},
        )
        return done.stdout, Path(folder, "junit.xml").read_text()


def log(broken="", source=OPS):
    return run_pytest(broken, source)[0]


def junit(broken=""):
    return {"junit.xml": run_pytest(broken)[1]}

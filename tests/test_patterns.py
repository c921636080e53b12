"""Regular expressions must work on every Python that firstfail supports."""

import re
from pathlib import Path

import bot


def test_no_group_is_repeated_possessively():
    """Before 3.11.5, as on Debian 12, `(?:ab)*+` can lose its place. Write `(?>(?:ab)*)`."""
    possessive = re.compile(r"(?<!\\)\)(?:[*?+]|\{+[\d,]+\}+)\+")
    sources = Path(bot.__file__).parent.rglob("*.py")
    assert [str(path) for path in sources if possessive.search(path.read_text("utf-8"))] == []

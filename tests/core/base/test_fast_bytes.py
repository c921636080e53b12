from hypothesis import example, given
from hypothesis import strategies as st

from bot.core.base.fast_bytes import count_lines, without

CODE = b"\x1b[0m"
logs = st.lists(st.sampled_from([CODE, b"\x1b[", b"0m", b"\n", b"\0\xff", b"x" * 61])).map(b"".join)


@given(logs)
@example(b"")
@example(CODE * 1000)
def test_deleting_gives_what_replace_does(data):
    assert without(data, CODE) == data.replace(CODE, b"")


@given(logs, st.integers(0, 300), st.integers(0, 300))
@example(b"\n" * 200, 150, 20)
def test_counting_gives_what_count_does(data, start, end):
    assert count_lines(data, start, end) == data.count(b"\n", start, end)

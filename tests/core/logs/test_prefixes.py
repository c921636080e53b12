import pytest

from bot.core.base.console import as_printed, plain_bytes

PRINTED = ["Traceback (most recent call last):", '  File "a.py", line 2', "", "KeyError: 'x'"]


@pytest.mark.parametrize(
    "prefix",
    [
        "",
        "2026-01-02T03:04:05.6789012Z ",
        "\ufeff2026-01-02T03:04:05.6789012Z ##[error]",
        "unit (3.12)\tRun tests\t2026-01-02T03:04:05.6789012Z ^[[31m",
        "2026-01-02T03:04:05.678901Z 01E ",
        "[2026-01-02T03:04:05.678Z] ",
        "03:04:05 ",
        "03:04:05  ",
        "\x1b[8mha:////4Kx+/AAAA=\x1b[0m",
        "\x1b_bk;t=1767323045678\x07",
        "\x1b]8;;https://example.com\x1b\\\x1b[38:5:196m",
        "2026-01-02T03:04:05.6789012Z #7 12.34 ",
        "gpu-1  | ",
        "[rank3]: ",
        "[1,0]<stderr>:",
        "@shop/web:test:unit: ",
        "packages/web test: ",
        "    [junit] ",
    ],
)
def test_lines_read_the_same_behind_any_prefix(prefix):
    lines = [prefix + line for line in PRINTED]
    assert [as_printed(line) for line in lines] == PRINTED
    assert as_printed("\n".join(lines)) == "\n".join(PRINTED)
    plain = plain_bytes("\n".join(lines).encode()).decode()
    assert "\x1b" not in plain
    assert as_printed(plain) == "\n".join(PRINTED)


@pytest.mark.parametrize(
    "line", ["at 03:04:05 it stopped", "a\tb\tc", "3: three", "##[group]Run a", "go test: ^[a-z]"]
)
def test_a_programs_own_text_is_kept(line):
    assert as_printed(line) == line


def test_a_no_break_space_is_a_space():
    assert as_printed("03:04:05\xa0FAILED\xa0a.py::test_a") == "FAILED a.py::test_a"


def test_a_colour_on_every_line_is_removed_like_a_rare_one():
    passed = "test_a.py::test_ok \x1b[32mPASSED\x1b[0m\n" * 200
    plain = plain_bytes(f"{passed}\x1b[31mFAILED\x1b[0m Key\x1b[32mError\n".encode())
    assert plain == b"test_a.py::test_ok PASSED\n" * 200 + b"FAILED KeyError\n"


def test_a_log_with_many_colours_loses_them_all():
    lines = "".join(f"\x1b[38;5;{colour}mx\x1b[K\x1b[m\n" for colour in range(256))
    assert plain_bytes(lines.encode()) == b"x\n" * 256


def test_a_jenkins_note_is_removed_though_its_ending_is_on_every_line():
    line, note = b"\x1b[32mPASSED\x1b[0m\n", b"\x1b[8mha:////AAAA\x1b[0m"
    assert plain_bytes((note + line) * 50) == b"PASSED\n" * 50
    assert plain_bytes((line + note) * 50) == b"PASSED\n" * 50
